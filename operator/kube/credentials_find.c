#include "operator/kube/credentials_find.h"

#include "base/buf.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FILE_BYTES_MAX = 8 << 20, READ_BYTES = 4096, REREAD_MS = 60000 };

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return text_is_empty(value) ? NULL : value;
}

struct credentials_options credentials_from_environment(void)
{
    return (struct credentials_options){
        .kubeconfig_list = variable("KUBECONFIG"),
        .service_host = variable("KUBERNETES_SERVICE_HOST"),
        .service_port = variable("KUBERNETES_SERVICE_PORT"),
        .service_account_directory = "/var/run/secrets/kubernetes.io/serviceaccount",
        .home = variable("HOME"),
        .reread_ms = REREAD_MS,
    };
}

/* Returns NULL on failure. */
static char *read_file(struct arena *arena, const char *path, size_t *bytes, struct error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        error_set(err, "read %s: %s", path, strerror(errno));
        return NULL;
    }
    struct buf buf = {0};
    char piece[READ_BYTES];
    ssize_t got = 0;
    while (buf.length <= FILE_BYTES_MAX && (got = read(fd, piece, sizeof piece)) > 0)
        buf_add(&buf, piece, (size_t)got);
    if (got != 0)
        error_set(err, "read %s: %s", path, got < 0 ? strerror(errno) : "it is larger than 8 MiB");
    close(fd);
    *bytes = buf.length;
    char *text = got == 0 ? arena_copy(arena, buf_text(&buf), buf.length) : NULL;
    buf_free(&buf);
    return text;
}

int credentials_read(const char **text, struct arena *arena, const struct kubeconfig_value *value, struct error *err)
{
    *text = value->text;
    if (value->path == NULL)
        return 0;
    size_t bytes = 0;
    char *content = read_file(arena, value->path, &bytes, err);
    if (content == NULL)
        return -1;
    while (bytes > 0 && isspace((unsigned char)content[bytes - 1]))
        content[--bytes] = '\0';
    *text = content + strspn(content, " \t\r\n");
    return **text != '\0' ? 0 : error_set(err, "%s is empty", value->path);
}

static int load_kubeconfigs(struct kubeconfig *config, struct arena *arena, const names *paths, const char *context,
                            struct error *err)
{
    /* The files' text holds every other cluster's credentials too, and is not kept. */
    struct arena scratch = {0};
    struct kubeconfig_file *files = ARENA_ARRAY(&scratch, struct kubeconfig_file, paths->count);
    int result = 0;
    for (int i = 0; i < paths->count && result == 0; i++) {
        files[i].path = paths->items[i];
        files[i].text = read_file(&scratch, files[i].path, &files[i].bytes, err);
        result = files[i].text != NULL ? 0 : -1;
    }
    if (result == 0)
        result = kubeconfig_parse(config, arena, files, paths->count, context, err);
    arena_free(&scratch);
    return result;
}

static void add_if_present(struct arena *arena, names *paths, const char *path)
{
    if (access(path, F_OK) == 0 || errno != ENOENT)
        names_add(arena, paths, path);
}

static int list_kubeconfigs(names *paths, struct arena *arena, const struct credentials_options *options,
                            struct error *err)
{
    if (options->kubeconfig != NULL) {
        names_add(arena, paths, options->kubeconfig);
        return 0;
    }
    if (options->kubeconfig_list != NULL) {
        for (char *rest = arena_string(arena, options->kubeconfig_list); rest != NULL;)
            add_if_present(arena, paths, strsep(&rest, ":"));
        /* Looking further could lead to a cluster that the user did not mean. */
        return paths->count > 0 ? 0 : error_set(err, "no file in KUBECONFIG exists: %s", options->kubeconfig_list);
    }
    if (options->home != NULL)
        add_if_present(arena, paths, arena_printf(arena, "%s/.kube/config", options->home));
    if (paths->count == 0)
        return error_set(err, "found no kubeconfig: pass --kubeconfig, set KUBECONFIG or create ~/.kube/config");
    return 0;
}

static struct kubeconfig_value account_file(struct arena *arena, const struct credentials_options *options,
                                            const char *name)
{
    return (struct kubeconfig_value){.path = arena_printf(arena, "%s/%s", options->service_account_directory, name)};
}

static struct kubeconfig describe_service_account(struct arena *arena, const struct credentials_options *options)
{
    const char *host = options->service_host;
    if (strchr(host, ':') != NULL)
        host = arena_printf(arena, "[%s]", host);
    return (struct kubeconfig){
        .server = arena_printf(arena, "https://%s:%s", host, text_or(options->service_port, "443")),
        .proxy_url = "",
        .ca = account_file(arena, options, "ca.crt"),
        .token = account_file(arena, options, "token"),
    };
}

/* Returns NULL outside a pod, and in one that has no service account mounted. */
static const char *pod_namespace(struct arena *arena, const struct credentials_options *options)
{
    if (options->service_host == NULL)
        return NULL;
    struct kubeconfig_value file = account_file(arena, options, "namespace");
    const char *name = NULL;
    struct error ignored;
    return credentials_read(&name, arena, &file, &ignored) == 0 ? name : NULL;
}

int credentials_find(struct kubeconfig *config, struct arena *arena, const struct credentials_options *options,
                     struct error *err)
{
    bool wants_kubeconfig = options->kubeconfig != NULL || options->kubeconfig_list != NULL || options->context != NULL;
    names paths = {0};
    if (options->service_host != NULL && !wants_kubeconfig)
        *config = describe_service_account(arena, options);
    else if (list_kubeconfigs(&paths, arena, options, err) != 0 ||
             load_kubeconfigs(config, arena, &paths, options->context, err) != 0)
        return -1;
    if (config->namespace == NULL || options->prefers_pod_namespace)
        config->namespace = text_or(pod_namespace(arena, options), text_or(config->namespace, "default"));
    return 0;
}

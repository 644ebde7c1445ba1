#include "operator/kube/kubeconfig.h"

#include "base/encode.h"
#include "base/yaml.h"

#include <string.h>

#define EXEC_GROUP "client.authentication.k8s.io"

/* This holds the parsed files. */
struct sources {
    struct arena *arena;
    const struct kubeconfig_file *files;
    json_t *documents; /* There is one for each file. */
    struct error *err;
};

/* Reads the fields of one cluster, user or context. It keeps the first error, so callers check once, at the end. */
struct entry {
    struct arena *arena;
    const json_t *fields;
    const char *kind, *name, *file;
    struct error *err;
    bool failed;
};

static void refuse(struct entry *entry, const char *field, const char *problem)
{
    if (!entry->failed)
        error_set(entry->err, "%s: %s \"%s\": %s %s", entry->file, entry->kind, entry->name, field, problem);
    entry->failed = true;
}

static bool is_set(const json_t *value)
{
    return value != NULL && !json_is_null(value) && !text_equal(json_string_value(value), "");
}

static const char *read_text(struct entry *entry, const char *field)
{
    const json_t *value = json_at(entry->fields, field);
    if (!is_set(value))
        return NULL;
    if (!json_is_string(value))
        refuse(entry, field, "must be a string");
    return arena_string(entry->arena, json_string_value(value));
}

static bool read_flag(struct entry *entry, const char *field)
{
    const json_t *value = json_at(entry->fields, field);
    if (is_set(value) && !json_is_boolean(value))
        refuse(entry, field, "must be true or false");
    return json_is_true(value);
}

static const json_t *read_list(struct entry *entry, const char *field)
{
    const json_t *value = json_at(entry->fields, field);
    if (is_set(value) && !json_is_array(value))
        refuse(entry, field, "must be a list");
    return value;
}

static const char *resolve_path(const struct entry *entry, const char *path)
{
    const char *slash = strrchr(entry->file, '/');
    if (path == NULL || path[0] == '/' || slash == NULL)
        return path;
    return arena_printf(entry->arena, "%.*s/%s", (int)(slash - entry->file), entry->file, path);
}

/* Reads a value from FIELD-data or, without that, from the file that FIELD names. */
static struct kubeconfig_value read_pem(struct entry *entry, const char *field)
{
    const char *data_field = arena_printf(entry->arena, "%s-data", field);
    const char *encoded = read_text(entry, data_field);
    if (encoded == NULL)
        return (struct kubeconfig_value){.path = resolve_path(entry, read_text(entry, field))};

    /* Some tools wrap the text in lines. */
    char *joined = arena_alloc(entry->arena, strlen(encoded) + 1);
    for (char *end = joined; *encoded != '\0'; encoded++) {
        if (*encoded != '\n' && *encoded != '\r')
            *end++ = *encoded;
    }
    const char *pem = base64_decode(entry->arena, joined, NULL);
    if (pem == NULL || strstr(pem, "-----BEGIN ") == NULL)
        refuse(entry, data_field, "must be PEM in base64");
    return (struct kubeconfig_value){.text = pem};
}

static bool is_given(const struct kubeconfig_value *value)
{
    return value->text != NULL || value->path != NULL;
}

static bool is_proxy_url(const char *url)
{
    return text_starts(url, "http://") || text_starts(url, "https://") || text_starts(url, "socks5://");
}

static void read_cluster(struct entry *entry, struct kubeconfig *config)
{
    config->server = read_text(entry, "server");
    config->tls_server_name = read_text(entry, "tls-server-name");
    config->proxy_url = read_text(entry, "proxy-url");
    config->insecure = read_flag(entry, "insecure-skip-tls-verify");
    config->ca = read_pem(entry, "certificate-authority");
    const json_t *extension = json_find(json_at(entry->fields, "extensions"), "name", EXEC_GROUP "/exec");
    config->exec.cluster_config_json = json_print(entry->arena, json_at(extension, "extension"));

    if (!text_starts(config->server, "https://") && !text_starts(config->server, "http://"))
        refuse(entry, "server", "must be a URL that starts with https:// or http://");
    if (config->proxy_url != NULL && !is_proxy_url(config->proxy_url))
        refuse(entry, "proxy-url", "must start with http://, https:// or socks5://");
    if (config->insecure && is_given(&config->ca))
        refuse(entry, "insecure-skip-tls-verify", "cannot be combined with a certificate-authority");
}

static void read_exec_lists(struct entry *entry, struct kubeconfig_exec *exec)
{
    const json_t *arguments = read_list(entry, "exec.args");
    const json_t *variables = read_list(entry, "exec.env");
    size_t index;
    const json_t *item;
    json_array_foreach (arguments, index, item) {
        if (!json_is_string(item))
            refuse(entry, "exec.args", "must hold only strings");
        *LIST_ADD(entry->arena, exec->arguments) = arena_string(entry->arena, json_string_value(item));
    }
    json_array_foreach (variables, index, item) {
        const char *name = json_text_at(item, "name");
        const char *value = json_text_at(item, "value");
        if (text_is_empty(name) || value == NULL)
            refuse(entry, "exec.env", "needs a name and a value in each item, both strings");
        else
            *LIST_ADD(entry->arena, exec->environment) = arena_printf(entry->arena, "%s=%s", name, value);
    }
}

static void read_exec(struct entry *entry, struct kubeconfig_exec *exec)
{
    exec->command = read_text(entry, "exec.command");
    exec->api_version = read_text(entry, "exec.apiVersion");
    exec->install_hint = read_text(entry, "exec.installHint");
    exec->wants_cluster = read_flag(entry, "exec.provideClusterInfo");
    read_exec_lists(entry, exec);

    if (exec->command == NULL)
        refuse(entry, "exec.command", "is missing");
    else if (strchr(exec->command, '/') != NULL)
        exec->command = resolve_path(entry, exec->command);
    if (!text_equal(exec->api_version, EXEC_GROUP "/v1") && !text_equal(exec->api_version, EXEC_GROUP "/v1beta1"))
        refuse(entry, "exec.apiVersion", "must be " EXEC_GROUP "/v1 or v1beta1");
    if (text_equal(read_text(entry, "exec.interactiveMode"), "Always"))
        refuse(entry, "exec.interactiveMode", "Always is not supported: the plugin gets no terminal");
}

/* Ignoring any of these would act as someone other than the file says. */
static void refuse_unsupported_logins(struct entry *entry)
{
    static const char no_impersonation[] = "is not supported: Drover does not impersonate";
    static const char no_passwords[] = "is not supported: use a token, a client certificate or an exec plugin";
    static const struct {
        const char *field, *problem;
    } unsupported[] = {
        {"auth-provider", "is not supported: use the provider's exec plugin"},
        {"username", no_passwords},
        {"password", no_passwords},
        {"as", no_impersonation},
        {"as-uid", no_impersonation},
        {"as-groups", no_impersonation},
    };
    for (size_t i = 0; i < COUNT_OF(unsupported); i++) {
        if (is_set(json_at(entry->fields, unsupported[i].field)))
            refuse(entry, unsupported[i].field, unsupported[i].problem);
    }
}

static void read_user(struct entry *entry, struct kubeconfig *config)
{
    refuse_unsupported_logins(entry);
    config->cert = read_pem(entry, "client-certificate");
    config->key = read_pem(entry, "client-key");
    if (is_given(&config->cert) != is_given(&config->key))
        refuse(entry, "client-certificate", "and client-key must be given together");
    config->token.path = resolve_path(entry, read_text(entry, "tokenFile"));
    if (config->token.path == NULL)
        config->token.text = read_text(entry, "token");
    /* As in kubectl, a token or certificate that is written down wins over a plugin. */
    if (is_set(json_at(entry->fields, "exec")) && !is_given(&config->token) && !is_given(&config->cert))
        read_exec(entry, &config->exec);
}

static int find_entry(struct entry *entry, const struct sources *sources, const char *kind, const char *name)
{
    const char *list = arena_printf(sources->arena, "%ss", kind);
    *entry = (struct entry){.arena = sources->arena, .kind = kind, .name = name, .err = sources->err};
    size_t index;
    const json_t *document;
    json_array_foreach (sources->documents, index, document) {
        const json_t *item = json_find(json_at(document, list), "name", name);
        if (item == NULL)
            continue;
        entry->file = sources->files[index].path;
        entry->fields = json_at(item, kind);
        if (is_set(entry->fields) && !json_is_object(entry->fields))
            refuse(entry, kind, "must be a mapping");
        return entry->failed ? -1 : 0;
    }
    return error_set(sources->err, "the kubeconfig has no %s \"%s\"", kind, name);
}

static const char *current_context(const struct sources *sources)
{
    size_t index;
    const json_t *document;
    json_array_foreach (sources->documents, index, document) {
        const char *name = json_text_at(document, "current-context");
        if (!text_is_empty(name))
            return name;
    }
    return NULL;
}

static int read_context(struct kubeconfig *config, const struct sources *sources, const char *name)
{
    if (name == NULL)
        return error_set(sources->err, "the kubeconfig has no current-context: choose one with --context");
    struct entry entry;
    if (find_entry(&entry, sources, "context", name) != 0)
        return -1;
    config->context = arena_string(sources->arena, name);
    config->namespace = read_text(&entry, "namespace");
    const char *cluster = read_text(&entry, "cluster");
    const char *user = read_text(&entry, "user");
    if (cluster == NULL)
        refuse(&entry, "cluster", "is missing");
    if (entry.failed || find_entry(&entry, sources, "cluster", cluster) != 0)
        return -1;
    read_cluster(&entry, config);
    if (entry.failed)
        return -1;

    /* As in kubectl, credentials never travel in the clear. */
    if (user == NULL || !text_starts(config->server, "https://"))
        return 0;
    if (find_entry(&entry, sources, "user", user) != 0)
        return -1;
    read_user(&entry, config);
    return entry.failed ? -1 : 0;
}

static int add_document(struct sources *sources, const struct kubeconfig_file *file)
{
    json_t *documents = yaml_read(file->text, file->bytes, sources->err);
    if (documents == NULL)
        return error_wrap(sources->err, "%s", file->path);
    json_t *first = json_array_get(documents, 0);
    bool usable = first == NULL || json_is_object(first);
    json_array_append(sources->documents, first != NULL ? first : json_null());
    json_decref(documents);
    return usable ? 0 : error_set(sources->err, "%s: a kubeconfig must be a mapping", file->path);
}

int kubeconfig_parse(struct kubeconfig *config, struct arena *arena, const struct kubeconfig_file *files, int count,
                     const char *context, struct error *err)
{
    *config = (struct kubeconfig){0};
    struct sources sources = {.arena = arena, .files = files, .documents = json_array(), .err = err};
    int result = 0;
    for (int i = 0; i < count && result == 0; i++)
        result = add_document(&sources, &files[i]);
    if (result == 0)
        result = read_context(config, &sources, context != NULL ? context : current_context(&sources));
    json_decref(sources.documents);
    return result;
}

static json_t *describe_cluster(struct arena *arena, const struct kubeconfig *config, const char *ca_pem)
{
    const char *ca_data = ca_pem != NULL ? base64_encode(arena, ca_pem, strlen(ca_pem)) : NULL;
    json_t *cluster =
        json_pack("{s:s, s:s*, s:s*, s:s*}", "server", config->server, "tls-server-name", config->tls_server_name,
                  "proxy-url", config->proxy_url, "certificate-authority-data", ca_data);
    json_put(cluster, "insecure-skip-tls-verify", config->insecure ? json_true() : NULL);
    json_put(cluster, "config", json_reparse(config->exec.cluster_config_json));
    return cluster;
}

char *kubeconfig_exec_info(struct arena *arena, const struct kubeconfig *config, const char *ca_pem)
{
    json_t *info = json_pack("{s:s, s:s, s:{s:b}}", "apiVersion", config->exec.api_version, "kind", "ExecCredential",
                             "spec", "interactive", false);
    if (config->exec.wants_cluster)
        json_put(info, "spec.cluster", describe_cluster(arena, config, ca_pem));
    char *text = json_print(arena, info);
    json_decref(info);
    return text;
}

static const char *copy_text(struct arena *arena, const json_t *root, const char *path)
{
    const char *text = json_text_at(root, path);
    return text_is_empty(text) ? NULL : arena_string(arena, text);
}

static int read_credential(struct exec_credential *credential, struct arena *arena, const char *api_version,
                           const json_t *root, struct error *err)
{
    const json_t *expiry = json_at(root, "status.expirationTimestamp");
    *credential = (struct exec_credential){
        .token = copy_text(arena, root, "status.token"),
        .cert_pem = copy_text(arena, root, "status.clientCertificateData"),
        .key_pem = copy_text(arena, root, "status.clientKeyData"),
        .expires_unix_ms = time_parse(json_string_value(expiry)),
    };
    if (!text_equal(json_text_at(root, "kind"), "ExecCredential") ||
        !text_equal(json_text_at(root, "apiVersion"), api_version))
        return error_set(err, "its output is not an ExecCredential of %s", api_version);
    if ((credential->cert_pem == NULL) != (credential->key_pem == NULL))
        return error_set(err, "status.clientCertificateData and status.clientKeyData must be given together");
    if (credential->token == NULL && credential->cert_pem == NULL)
        return error_set(err, "status has neither a token nor a client certificate");
    if (is_set(expiry) && credential->expires_unix_ms == 0)
        return error_set(err, "status.expirationTimestamp is not a time");
    return 0;
}

int kubeconfig_parse_credential(struct exec_credential *credential, struct arena *arena, const char *api_version,
                                const char *text, size_t bytes, struct error *err)
{
    json_t *root = json_parse(text, bytes, err);
    if (root == NULL)
        return error_wrap(err, "its output");
    int result = read_credential(credential, arena, api_version, root, err);
    json_decref(root);
    return result;
}

/* `drover run`: reads the flags, and joins the loop, the credentials, the probes and the operator. */
#include "base/log.h"
#include "operator/cli/cli.h"
#include "operator/cli/site_flags.h"
#include "operator/io/loop.h"
#include "operator/io/server.h"
#include "operator/kube/credentials.h"
#include "operator/reconcile/operator.h"

#include <getopt.h>
#include <inttypes.h>
#include <limits.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    PROBE_PORT_IN_POD = 8081,
    NAMESPACE_BYTES_MAX = 63,
    MMAP_THRESHOLD_BYTES = 128 << 10,
    TRIM_MS = 10000,
    STATUS_OK = 200,
    STATUS_UNAVAILABLE = 503,
};

#define SYNOPSIS "Usage: drover run [FLAGS]\n"

static const char USAGE[] =
    SYNOPSIS "\n"
             "Runs the operator until SIGTERM or SIGINT. In a pod it needs no flags.\n\n"
             "  --kubeconfig FILE        default: KUBECONFIG, else the pod's service account, else ~/.kube/config\n"
             "  --context NAME           default: the kubeconfig's current context\n"
             "  --namespaces A,B         the namespaces to manage; default: all\n"
             "  --operator-namespace NS  where the Lease lives; default: the pod's, else the context's, else default\n"
             "  --probe-port N           serves /healthz and /readyz, 0 for off; default: 8081 in a pod, else off\n"
             "  --log-level LEVEL        debug, info, warning or error; default: info\n"
             "  --opt-in                 touch only resources annotated drover.operator/managed=true, as beside "
             "ECK\n\n" SITE_FLAGS_HELP "\n"
             "Example:\n"
             "  drover run --context staging --namespaces search,logs\n";

static const struct option FLAGS[] = {
    {"kubeconfig", required_argument, NULL, 'k'},
    {"context", required_argument, NULL, 'c'},
    {"namespaces", required_argument, NULL, 'n'},
    {"operator-namespace", required_argument, NULL, 'o'},
    {"probe-port", required_argument, NULL, 'p'},
    {"log-level", required_argument, NULL, 'l'},
    {"opt-in", no_argument, NULL, 'i'},
    {"metrics-port", optional_argument, NULL, 'm'},
    SITE_FLAGS,
    {"help", no_argument, NULL, 'h'},
    {0},
};

struct run {
    struct arena arena;
    struct credentials_options credentials_options;
    struct operator_options operator_options;
    int probe_port; /* 0 for none */
    bool wants_help;

    struct io *io;
    struct credentials *credentials;
    struct io_timer *trim;
    struct server *probes;
    struct drover *drover;
    bool stopping;
};

static int check_namespace(const char *flag, const char *name, struct error *err)
{
    size_t bytes = strlen(name);
    if (bytes == 0 || bytes > NAMESPACE_BYTES_MAX || strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-") != bytes ||
        name[0] == '-' || name[bytes - 1] == '-')
        return error_set(err, "%s: \"%s\" is not a namespace's name", flag, name);
    return 0;
}

static int read_namespaces(struct run *run, const char *list, struct error *err)
{
    for (char *rest = arena_string(&run->arena, list); rest != NULL;) {
        const char *name = strsep(&rest, ",");
        if (check_namespace("--namespaces", name, err) != 0)
            return -1;
        names_add(&run->arena, &run->operator_options.namespaces, name);
    }
    return 0;
}

static int read_probe_port(struct run *run, const char *text, struct error *err)
{
    char *end = NULL;
    long port = strtol(text, &end, 10);
    if (end == text || *end != '\0' || port < 0 || port > UINT16_MAX)
        return error_set(err, "--probe-port: \"%s\" is not a number from 0 to 65535", text);
    run->probe_port = (int)port;
    return 0;
}

static int read_log_level(const char *text, struct error *err)
{
    static const char *const levels[] = {
        [LOG_DEBUG] = "debug", [LOG_INFO] = "info", [LOG_WARNING] = "warning", [LOG_ERROR] = "error"};
    for (enum log_level level = LOG_DEBUG; level <= LOG_ERROR; level++) {
        if (text_equal(text, levels[level])) {
            log_set_level(level);
            return 0;
        }
    }
    return error_set(err, "--log-level: \"%s\" is not debug, info, warning or error", text);
}

/* `word` is the flag as it was typed. */
static int read_flag(struct run *run, int flag, const char *word, const char *value, struct error *err)
{
    switch (flag) {
    case 'k':
        run->credentials_options.kubeconfig = value;
        return value[0] != '\0' ? 0 : error_set(err, "--kubeconfig needs a value");
    case 'c':
        run->credentials_options.context = value;
        return value[0] != '\0' ? 0 : error_set(err, "--context needs a value");
    case 'n':
        return read_namespaces(run, value, err);
    case 'o':
        run->operator_options.lease_namespace = value;
        return check_namespace("--operator-namespace", value, err);
    case 'p':
        return read_probe_port(run, value, err);
    case 'l':
        return read_log_level(value, err);
    case 'h':
        run->wants_help = true;
        return 0;
    case 'i':
        run->operator_options.opt_in = true;
        return 0;
    case 'm':
        return error_set(err, "--metrics-port is not supported yet");
    case ':':
        return error_set(err, "%s needs a value", word);
    case '?':
        return error_set(err, "unknown flag \"%s\"", word);
    default:
        return site_read_flag(&run->arena, &run->operator_options.site, flag, value, err);
    }
}

static int read_flags(struct run *run, int argc, char **argv, struct error *err)
{
    run->credentials_options = credentials_from_environment();
    run->probe_port = run->credentials_options.service_host != NULL ? PROBE_PORT_IN_POD : 0;
    optind = 0; /* makes getopt start afresh */
    for (int at = 1, flag; (flag = getopt_long(argc, argv, "+:h", FLAGS, NULL)) != -1; at = optind) {
        if (read_flag(run, flag, argv[at], text_or(optarg, ""), err) != 0)
            return -1;
    }
    return optind == argc ? site_check(&run->operator_options.site, err)
                          : error_set(err, "unexpected argument \"%s\"", argv[optind]);
}

/* That the loop answers is the whole test: a restart would not mend an API server that is down. */
static int write_health(void *context, struct buf *body)
{
    (void)context;
    buf_add_text(body, "ok\n");
    return STATUS_OK;
}

static int write_readiness(void *context, struct buf *body)
{
    const struct run *run = context;
    bool ready = !run->stopping && operator_is_ready(run->drover);
    buf_add_text(body, ready ? "ok\n" : "not ready\n");
    return ready ? STATUS_OK : STATUS_UNAVAILABLE;
}

static int start_probes(struct run *run, struct error *err)
{
    static const struct server_page pages[] = {
        {.path = "/healthz", .write = write_health},
        {.path = "/readyz", .write = write_readiness},
    };
    if (run->probe_port == 0)
        return 0;
    struct server_options options = {
        .port = run->probe_port, .pages = pages, .page_count = COUNT_OF(pages), .context = run};
    run->probes = server_start(run->io, &options, err);
    return run->probes != NULL ? 0 : error_wrap(err, "--probe-port");
}

static void on_stopped(void *context)
{
    struct run *run = context;
    loop_stop(run->io);
}

static void on_signal(void *context)
{
    struct run *run = context;
    log_at(LOG_INFO, "operator", "stopping; a second signal exits at once");
    run->stopping = true;
    operator_stop(run->drover, on_stopped, run);
}

/* A restarted container keeps its host name, and must not take the earlier process's Lease for its own. */
static const char *new_identity(struct run *run)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    text_make_utf8(host);
    uint64_t suffix;
    io_random(run->io, &suffix, sizeof suffix);
    return arena_printf(&run->arena, "%s_%016" PRIx64, host, suffix);
}

/* The worker thread gets no heap of its own. Fixing the threshold, which glibc would otherwise raise, returns the
 * memory of each large reply to the system. */
static void keep_heap_small(void)
{
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_THRESHOLD, MMAP_THRESHOLD_BYTES);
}

static void trim_heap(void *context)
{
    const struct run *run = context;
    malloc_trim(0);
    io_timer_set(run->trim, TRIM_MS);
}

static int serve(struct run *run, struct error *err)
{
    keep_heap_small();
    run->io = loop_new(&(struct loop_options){0}, err);
    if (run->io == NULL || loop_catch_signals(run->io, on_signal, run, err) != 0)
        return -1;
    run->credentials = credentials_open(run->io, &run->credentials_options, err);
    if (run->credentials == NULL || start_probes(run, err) != 0)
        return -1;

    struct operator_options *options = &run->operator_options;
    options->identity = new_identity(run);
    options->lease_namespace = text_or(options->lease_namespace, credentials_namespace(run->credentials));
    if (check_namespace("the context's namespace", options->lease_namespace, err) != 0)
        return -1;
    log_at(LOG_INFO, "operator", "Drover %s starts as %s against %s, with its Lease in namespace %s", DROVER_VERSION,
           options->identity, credentials_server(run->credentials), options->lease_namespace);
    run->trim = io_timer_new(run->io, trim_heap, run);
    io_timer_set(run->trim, TRIM_MS);
    run->drover = operator_start(run->io, options);
    return loop_run(run->io, err);
}

int cli_run(int argc, char **argv)
{
    struct run run = {0};
    struct error err;
    int status = EXIT_SUCCESS;
    if (read_flags(&run, argc, argv, &err) != 0) {
        fprintf(stderr, "drover run: %s\n" SYNOPSIS "`drover run --help` lists the flags.\n", err.message);
        status = EXIT_MISUSE;
    } else if (run.wants_help) {
        fputs(USAGE, stdout);
    } else if (serve(&run, &err) != 0) {
        fprintf(stderr, "drover run: %s\n", err.message);
        status = EXIT_FAILURE;
    }
    io_timer_free(run.trim);
    server_free(run.probes);
    operator_free(run.drover);
    credentials_free(run.credentials);
    loop_free(run.io);
    arena_free(&run.arena);
    return status;
}

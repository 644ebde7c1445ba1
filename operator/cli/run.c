/* `drover run`: reads the flags, and joins the loop, the credentials, the probes and the operator. */
#include "base/json.h"
#include "base/log.h"
#include "crd/field.h"
#include "operator/cli/endpoints.h"
#include "operator/cli/flags.h"
#include "operator/cli/site_flags.h"
#include "operator/io/loop.h"
#include "operator/kube/credentials.h"
#include "operator/kube/other_leases.h"
#include "operator/reconcile/fleet/operator.h"

#include <inttypes.h>
#include <limits.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    METRICS_PORT_IN_POD = 8080,
    PROBE_PORT_IN_POD = 8081,
    MMAP_THRESHOLD_BYTES = 128 << 10,
    TRIM_MS = 10000,
    REPLY_BYTES_MAX = 32 << 20, /* The state of a cluster with 500 nodes and 100,000 shards is 18 MiB. */
    ENGINE_BYTES_MAX = 48 << 20,
    TREE_BYTES_MAX = 32 << 20,
};

static const char USAGE[] =
    "Usage: drover run [FLAGS]\n"
    "\n"
    "Runs the operator until SIGTERM or SIGINT. In a pod it needs no flags. Elsewhere it refuses to act\n"
    "beside another Drover, unless --operator-namespace is given.\n\n"
    "  --kubeconfig FILE        default: KUBECONFIG, else the pod's service account, else ~/.kube/config\n"
    "  --context NAME           default: the kubeconfig's current context\n"
    "  --namespaces A,B         the namespaces to manage; default: all\n"
    "  --operator-namespace NS  where the Lease lives; default: the pod's, else the context's, else default\n"
    "  --probe-port N           serves /healthz and /readyz, 0 for off; default: 8081 in a pod, else off\n"
    "  --metrics-port N         serves /metrics, 0 for off; default: 8080 in a pod, else off\n"
    "  --log-format FORMAT      text or json; default: text\n"
    "  --log-level LEVEL        debug, info, warning or error; default: info\n"
    "  --opt-in                 touch only resources annotated drover.operator/managed=true, as beside ECK\n"
    "  -h, --help               print this text\n"
    "\n" SITE_FLAGS_HELP "\n"
    "Example:\n"
    "  drover run --context staging --namespaces search,logs\n";

struct run {
    struct arena arena;
    struct credentials_options credentials_options;
    struct operator_options operator_options;
    struct endpoints endpoints;

    struct io *io;
    struct credentials *credentials;
    struct io_timer *trim;
    struct other_leases others;
    const char *conflict;  /* why it may not act, or NULL */
    struct drover *drover; /* NULL until it may act */
};

static int check_namespace(const char *flag, const char *name, struct error *err)
{
    if (!field_is_dns_label(name))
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

static int read_port(const char *flag, const char *text, int *out, struct error *err)
{
    char *end = NULL;
    long port = strtol(text, &end, 10);
    if (end == text || *end != '\0' || port < 0 || port > UINT16_MAX)
        return error_set(err, "%s: \"%s\" is not a number from 0 to 65535", flag, text);
    *out = (int)port;
    return 0;
}

static int read_log_level(const char *text, struct error *err)
{
    for (enum log_level level = LOG_DEBUG; level <= LOG_ERROR; level++) {
        if (text_equal(text, log_level_names[level])) {
            log_set_level(level);
            return 0;
        }
    }
    return error_set(err, "--log-level: \"%s\" is not debug, info, warning or error", text);
}

static int read_log_format(const char *text, struct error *err)
{
    if (!text_equal(text, "text") && !text_equal(text, "json"))
        return error_set(err, "--log-format: \"%s\" is not text or json", text);
    log_set_sink(text_equal(text, "json") ? log_as_json : log_as_text);
    return 0;
}

static int apply_flag(struct run *run, enum flag flag, const char *value, struct error *err)
{
    switch (flag) {
    case FLAG_KUBECONFIG:
        run->credentials_options.kubeconfig = value;
        return 0;
    case FLAG_CONTEXT:
        run->credentials_options.context = value;
        return 0;
    case FLAG_NAMESPACES:
        return read_namespaces(run, value, err);
    case FLAG_OPERATOR_NAMESPACE:
        run->operator_options.lease_namespace = value;
        return check_namespace("--operator-namespace", value, err);
    case FLAG_PROBE_PORT:
        return read_port("--probe-port", value, &run->endpoints.probe_port, err);
    case FLAG_METRICS_PORT:
        return read_port("--metrics-port", value, &run->endpoints.metrics_port, err);
    case FLAG_LOG_FORMAT:
        return read_log_format(value, err);
    case FLAG_LOG_LEVEL:
        return read_log_level(value, err);
    case FLAG_OPT_IN:
        run->operator_options.opt_in = text_equal(value, "true");
        return 0;
    default:
        return site_read_flag(&run->arena, &run->operator_options.site, flag, value, err);
    }
}

static int configure(struct run *run, const struct flags *flags, struct error *err)
{
    if (flags->arguments.count > 0)
        return error_set(err, "unexpected argument \"%s\"", flags->arguments.items[0]);
    run->credentials_options = credentials_from_environment();
    run->credentials_options.prefers_pod_namespace = true;
    if (run->credentials_options.service_host != NULL)
        run->endpoints = (struct endpoints){.probe_port = PROBE_PORT_IN_POD, .metrics_port = METRICS_PORT_IN_POD};
    EACH (given, flags->given) {
        if (apply_flag(run, given->flag, given->value, err) != 0)
            return -1;
    }
    return site_check(&run->operator_options.site, err);
}

static void on_stopped(void *context)
{
    struct run *run = context;
    loop_stop(run->io);
}

static void stop(struct run *run)
{
    if (run->endpoints.stopping)
        return;
    run->endpoints.stopping = true;
    if (run->drover != NULL)
        operator_stop(run->drover, on_stopped, run);
    else
        loop_stop(run->io);
}

static void on_signal(void *context)
{
    log_at(LOG_INFO, "operator", "stopping; a second signal exits at once");
    stop(context);
}

static void on_conflict(void *context, const char *why)
{
    struct run *run = context;
    char *text = arena_string(&run->arena, why);
    text_blank_controls(text);
    run->conflict = text;
    stop(run);
}

static void start(void *context)
{
    struct run *run = context;
    run->endpoints.drover = run->drover = operator_start(run->io, &run->operator_options);
}

/* An installed operator's Lease is in its own namespace. Any other process only guesses where its Lease belongs. */
static bool knows_its_lease_namespace(const struct run *run)
{
    const struct credentials_options *options = &run->credentials_options;
    return run->operator_options.lease_namespace != NULL ||
           (options->service_host != NULL && options->kubeconfig == NULL && options->kubeconfig_list == NULL &&
            options->context == NULL);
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
#ifdef __GLIBC__
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_THRESHOLD, MMAP_THRESHOLD_BYTES);
#endif
}

static void trim_heap(void *context)
{
    const struct run *run = context;
#ifdef __GLIBC__
    malloc_trim(0);
#endif
    io_timer_set(run->trim, TRIM_MS);
}

static int serve(struct run *run, struct error *err)
{
    keep_heap_small();
    json_limit_trees(TREE_BYTES_MAX);
    run->io =
        loop_new(&(struct loop_options){.reply_bytes_max = REPLY_BYTES_MAX, .engine_bytes_max = ENGINE_BYTES_MAX}, err);
    if (run->io == NULL || loop_catch_signals(run->io, on_signal, run, err) != 0)
        return -1;
    run->credentials = credentials_open(run->io, &run->credentials_options, err);
    if (run->credentials == NULL || endpoints_start(&run->endpoints, run->io, err) != 0)
        return -1;

    struct operator_options *options = &run->operator_options;
    bool guessed = !knows_its_lease_namespace(run);
    options->identity = new_identity(run);
    options->kubernetes = credentials_cluster_hash(run->credentials);
    options->lease_namespace = text_or(options->lease_namespace, credentials_namespace(run->credentials));
    if (check_namespace("the context's namespace", options->lease_namespace, err) != 0)
        return -1;
    log_at(LOG_INFO, "operator", "Drover %s starts as %s against %s, with its Lease in namespace %s", DROVER_VERSION,
           options->identity, credentials_server(run->credentials), options->lease_namespace);
    run->trim = io_timer_new(run->io, trim_heap, run);
    io_timer_set(run->trim, TRIM_MS);
    run->others = (struct other_leases){.io = run->io,
                                        .own_namespace = options->lease_namespace,
                                        .on_clear = start,
                                        .on_conflict = on_conflict,
                                        .context = run};
    if (guessed)
        other_leases_start(&run->others);
    else
        start(run);
    if (loop_run(run->io, err) != 0)
        return -1;
    return run->conflict != NULL ? error_set(err, "%s", run->conflict) : 0;
}

static int run_operator(int argc, char **argv)
{
    struct run run = {0};
    struct error err;
    struct flags flags;
    int status = flags_read(&run_command, argc, argv, &flags);
    if (status == GO_ON && configure(&run, &flags, &err) != 0)
        status = flags_misuse(&flags, "%s", err.message);
    if (status == EXIT_MISUSE)
        flags_print_help(stderr, "`drover run --help` lists the flags.\n");
    if (status == GO_ON)
        status = serve(&run, &err) == 0 ? EXIT_SUCCESS : flags_fail(&flags, err.message);
    other_leases_stop(&run.others);
    io_timer_free(run.trim);
    endpoints_stop(&run.endpoints);
    operator_free(run.drover);
    credentials_free(run.credentials);
    loop_free(run.io);
    arena_free(&run.arena);
    arena_free(&flags.arena);
    return status;
}

const struct cli_command run_command = {
    "run",
    "Run the operator",
    USAGE,
    run_operator,
    {FLAG_KUBECONFIG, FLAG_CONTEXT, FLAG_NAMESPACES, FLAG_OPERATOR_NAMESPACE, FLAG_PROBE_PORT, FLAG_METRICS_PORT,
     FLAG_LOG_FORMAT, FLAG_LOG_LEVEL, FLAG_OPT_IN, FLAG_HELP, SITE_FLAGS},
};

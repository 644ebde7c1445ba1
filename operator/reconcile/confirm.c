/* Carries out the checks that a change of CA asks for, on one running node after another, beside the passes. */
#include "base/log.h"
#include "operator/reconcile/cluster.h"

#include <stdlib.h>
#include <string.h>

enum { RETRY_MS = 3000, HANDSHAKE_MS = 8000 };

static void ask_from(struct confirmation *confirmation, const char *name, bool inclusive);

static bool is_of_http(const struct confirmation *confirmation)
{
    return confirmation == &confirmation->cluster->http_confirmation;
}

static const struct node_check *check_of(const struct confirmation *confirmation)
{
    const struct secrets_report *report = &confirmation->cluster->upkeep.report;
    return is_of_http(confirmation) ? &report->http_check : &report->check;
}

static void on_reply(void *context, const struct http_reply *reply)
{
    struct confirmation *confirmation = context;
    const struct cluster *cluster = confirmation->cluster;
    confirmation->call = NULL;
    if (http_ok(reply) && confirmation->id == check_of(confirmation)->id) {
        ask_from(confirmation, confirmation->pod, false);
        return;
    }
    log_at(LOG_DEBUG, cluster->key, "handshake with %s: %s", confirmation->pod, text_or(reply->failure, "outdated"));
    confirmation->retry_at_ms = io_now_ms(cluster->drover->io) + RETRY_MS;
}

/* A node that is not running reads the files as it starts. */
static void ask_from(struct confirmation *confirmation, const char *name, bool inclusive)
{
    struct cluster *cluster = confirmation->cluster;
    const struct node_check *check = check_of(confirmation);
    bool http = is_of_http(confirmation);
    EACH_CACHED (pod, &cluster->cache, KIND_POD) {
        if (strcmp(pod->name, name) < (inclusive ? 0 : 1) || !pod->pod.running || pod->pod.address == NULL ||
            (http && !pod->tls))
            continue;
        struct arena arena = {0};
        struct io_peer peer = {.address = pod->pod.address,
                               .tls = true,
                               .ca_pem = check->trusted_pem,
                               .cert_pem = check->cert_pem,
                               .key_pem = check->key_pem,
                               .any_name = true,
                               .handshake = true,
                               .http_port = http};
        if (http && pod->wants_client_cert)
            served_add_client_certificate(cluster, &arena, pod, &peer);
        const struct http_request request = {.method = "GET", .path = "/", .timeout_ms = HANDSHAKE_MS};
        free(confirmation->pod);
        confirmation->pod = mem_string(pod->name);
        confirmation->call = io_call_engine(cluster->drover->io, &peer, &request, on_reply, confirmation);
        arena_free(&arena);
        return;
    }
    confirmation->confirmed = confirmation->id;
    schedule_wake(&cluster->schedule, 0);
}

static void stop(struct confirmation *confirmation)
{
    io_call_cancel(confirmation->call);
    free(confirmation->pod);
    *confirmation = (struct confirmation){0};
}

static void start(struct cluster *cluster, struct confirmation *confirmation, uint64_t id, unsigned family)
{
    if (id != 0 && id != confirmation->id) {
        uint64_t confirmed = confirmation->confirmed;
        stop(confirmation);
        *confirmation = (struct confirmation){.cluster = cluster, .id = id, .confirmed = confirmed};
    }
    /* A stage's Secrets are made from the last confirmation, so nothing moves on until they are written. */
    if ((cluster->upkeep.written_families & family) == 0)
        return;
    if (id == 0)
        stop(confirmation);
    else if (confirmation->call == NULL && confirmation->confirmed != id &&
             io_now_ms(cluster->drover->io) >= confirmation->retry_at_ms)
        ask_from(confirmation, text_or(confirmation->pod, ""), true);
}

void confirm_start(struct cluster *cluster)
{
    start(cluster, &cluster->confirmation, cluster->upkeep.report.check.id, FAMILY_TRANSPORT);
    start(cluster, &cluster->http_confirmation, cluster->upkeep.report.http_check.id, FAMILY_HTTP);
}

static const char *describe(struct cluster *cluster, const struct confirmation *confirmation,
                            const struct node_check *check, const char *how)
{
    return arena_printf(&cluster->pass.arena,
                        "Waiting for %s to %s. It does once its kubelet has refreshed the volume, or it has restarted. "
                        "Drover checks with %s",
                        text_or(confirmation->pod, "every node"), check->claim, how);
}

const char *confirm_describe(struct cluster *cluster)
{
    const struct secrets_report *report = &cluster->upkeep.report;
    if (report->check.id != 0)
        return describe(cluster, &cluster->confirmation, &report->check, "TLS 1.2 on port 9300");
    if (report->http_check.id != 0)
        return describe(cluster, &cluster->http_confirmation, &report->http_check, "TLS on port 9200");
    return report->ca_step;
}

void confirm_stop(struct cluster *cluster)
{
    stop(&cluster->confirmation);
    stop(&cluster->http_confirmation);
}

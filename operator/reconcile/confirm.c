/* Carries out the check that a change of transport CA asks for, on one running node after another, beside the passes.
 */
#include "base/log.h"
#include "operator/reconcile/cluster.h"

#include <stdlib.h>
#include <string.h>

enum { RETRY_MS = 3000, HANDSHAKE_MS = 8000 };

static void ask_from(struct cluster *cluster, const char *name, bool inclusive);

static void on_reply(void *context, const struct http_reply *reply)
{
    struct cluster *cluster = context;
    struct confirmation *confirmation = &cluster->confirmation;
    confirmation->call = NULL;
    if (http_ok(reply) && confirmation->id == cluster->upkeep.report.check.id) {
        ask_from(cluster, confirmation->pod, false);
        return;
    }
    log_at(LOG_DEBUG, cluster->key, "handshake with %s: %s", confirmation->pod, text_or(reply->failure, "outdated"));
    confirmation->retry_at_ms = io_now_ms(cluster->drover->io) + RETRY_MS;
}

/* A node that is not running reads the files as it starts. */
static void ask_from(struct cluster *cluster, const char *name, bool inclusive)
{
    struct confirmation *confirmation = &cluster->confirmation;
    const struct node_check *check = &cluster->upkeep.report.check;
    EACH_CACHED (pod, &cluster->cache, KIND_POD) {
        if (strcmp(pod->name, name) < (inclusive ? 0 : 1) || !pod->pod.running || pod->pod.address == NULL)
            continue;
        const struct io_peer peer = {.address = pod->pod.address,
                                     .tls = true,
                                     .ca_pem = check->trusted_pem,
                                     .cert_pem = check->cert_pem,
                                     .key_pem = check->key_pem,
                                     .any_name = true,
                                     .handshake = true};
        const struct http_request request = {.method = "GET", .path = "/", .timeout_ms = HANDSHAKE_MS};
        free(confirmation->pod);
        confirmation->pod = mem_string(pod->name);
        confirmation->call = io_call_engine(cluster->drover->io, &peer, &request, on_reply, cluster);
        return;
    }
    confirmation->confirmed = confirmation->id;
    cluster_wake(cluster, 0);
}

void confirm_start(struct cluster *cluster)
{
    struct confirmation *confirmation = &cluster->confirmation;
    uint64_t id = cluster->upkeep.report.check.id;
    if (id != 0 && id != confirmation->id) {
        uint64_t confirmed = confirmation->confirmed;
        confirm_stop(cluster);
        *confirmation = (struct confirmation){.id = id, .confirmed = confirmed};
    }
    /* A stage's Secrets are made from the last confirmation, so nothing moves on until they are written. */
    if (cluster->upkeep.secrets_digest == 0)
        return;
    if (id == 0)
        confirm_stop(cluster);
    else if (confirmation->call == NULL && confirmation->confirmed != id &&
             io_now_ms(cluster->drover->io) >= confirmation->retry_at_ms)
        ask_from(cluster, text_or(confirmation->pod, ""), true);
}

const char *confirm_describe(struct cluster *cluster)
{
    const struct node_check *check = &cluster->upkeep.report.check;
    if (check->id == 0)
        return NULL;
    return arena_printf(&cluster->pass.arena,
                        "Waiting for %s to %s. It does once its kubelet has refreshed the volume, or it has restarted. "
                        "Drover checks with TLS 1.2 on port 9300",
                        text_or(cluster->confirmation.pod, "every node"), check->claim);
}

void confirm_stop(struct cluster *cluster)
{
    io_call_cancel(cluster->confirmation.call);
    free(cluster->confirmation.pod);
    cluster->confirmation = (struct confirmation){0};
}

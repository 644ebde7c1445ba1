#include "operator/reconcile/tasks/ca_check.h"

#include "base/log.h"
#include "operator/reconcile/read/dial.h"

#include <stdlib.h>
#include <string.h>

enum { RETRY_MS = 3000, HANDSHAKE_MS = 8000 };

static void ask_from(struct ca_check *task, const char *name, bool inclusive);

static const struct node_check *check_of(const struct ca_check *task)
{
    return task->http ? &task->secrets->report.http_check : &task->secrets->report.check;
}

static uint64_t *confirmed_of(const struct ca_check *task)
{
    return task->http ? &task->secrets->http_confirmed : &task->secrets->transport_confirmed;
}

static void on_reply(void *context, const struct http_reply *reply)
{
    struct ca_check *task = context;

    task->call = NULL;
    if (http_ok(reply) && task->id == check_of(task)->id) {
        ask_from(task, task->pod, false);
        return;
    }
    log_at(LOG_DEBUG, task->resource->key, "handshake with %s: %s", task->pod, text_or(reply->failure, "outdated"));
    task->retry_at_ms = io_now_ms(task->resource->io) + RETRY_MS;
}

/* A node that is not running reads the files as it starts. */
static void ask_from(struct ca_check *task, const char *name, bool inclusive)
{

    const struct node_check *check = check_of(task);
    bool http = task->http;
    EACH_CACHED (pod, &task->resource->cache, KIND_POD) {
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
            dial_add_client_certificate(&arena, task->resource, pod, &peer);
        const struct http_request request = {.method = "GET", .path = "/", .timeout_ms = HANDSHAKE_MS};
        free(task->pod);
        task->pod = mem_string(pod->name);
        task->call = io_call_engine(task->resource->io, &peer, &request, on_reply, task);
        arena_free(&arena);
        return;
    }
    *confirmed_of(task) = task->id;
    schedule_wake(task->resource->schedule, 0);
}

void ca_check_stop(struct ca_check *task)
{
    io_call_cancel(task->call);
    free(task->pod);
    task->call = NULL;
    task->pod = NULL;
    task->id = 0;
    task->retry_at_ms = 0;
}

void ca_check_start(struct ca_check *task)
{
    uint64_t id = check_of(task)->id;
    unsigned family = task->http ? FAMILY_HTTP : FAMILY_TRANSPORT;
    if (id != 0 && id != task->id) {
        ca_check_stop(task);
        task->id = id;
    }
    /* A stage's Secrets are made from the last confirmation, so nothing moves on until they are written. */
    if ((task->secrets->written_families & family) == 0)
        return;
    if (id == 0) {
        ca_check_stop(task);
        *confirmed_of(task) = 0;
    } else if (task->call == NULL && *confirmed_of(task) != id && io_now_ms(task->resource->io) >= task->retry_at_ms) {
        ask_from(task, text_or(task->pod, ""), true);
    }
}

const char *ca_check_describe(struct arena *arena, const struct ca_check *task)
{
    if (check_of(task)->id == 0)
        return NULL;
    return arena_printf(arena,
                        "Waiting for %s to %s. It does once its kubelet has refreshed the volume, or it has restarted. "
                        "Drover checks with %s",
                        text_or(task->pod, "every node"), check_of(task)->claim,
                        task->http ? "TLS on port 9200" : "TLS 1.2 on port 9300");
}

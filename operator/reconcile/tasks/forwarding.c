#include "operator/reconcile/tasks/forwarding.h"

#include "base/log.h"
#include "budget/facts/move.h"
#include "operator/reconcile/state/move_watch.h"

#include <stdlib.h>
#include <string.h>

enum { RETRY_MS = 2000 };

/* Nodes must find each other before any of them can be ready. */
static endpoint_list endpoints_for(struct arena *arena, const struct resource_state *resource, enum forwarded which)
{
    endpoint_list endpoints = {0};
    EACH_CACHED (pod, &resource->cache, KIND_POD) {
        bool serves = which != FORWARDED_HTTP || pod->pod.ready;

        if (serves && pod->pod.address != NULL && !pod->terminating && !pod->finished)
            *LIST_ADD(arena, endpoints) =
                (struct endpoint){pod->pod.address, pod->pod.host, pod->pod.group, pod->pod.roles};
    }
    return endpoints;
}

static void on_written(void *context, const struct http_reply *reply)
{
    struct forwarding *task = context;
    struct resource_state *resource = task->resource;
    struct error err;
    task->call = NULL;
    task->written[task->sending] = http_ok(reply) ? task->sent : 0;
    resource->runtime->work.writes[TARGET_API][!http_ok(reply)]++;
    free(task->failure);
    task->failure = NULL;
    if (!http_ok(reply) && kube_read_failure(reply, &err) != 0) {
        log_at(LOG_WARNING, resource->key, "Cannot write an EndpointSlice for the old Services: %s", err.message);
        task->failure = http_is_refusal(reply->status) ? mem_string(err.message) : NULL;
        task->retry_at_ms = io_now_ms(resource->io) + RETRY_MS;
        resource_note_lost_write(resource, LEASE_LANDING_MS);
    }
    schedule_wake(resource->schedule, http_ok(reply) ? 0 : RETRY_MS);
}

static void send_slice(struct arena *arena, struct forwarding *task, enum forwarded which, json_t *slice)
{
    struct resource_state *resource = task->resource;
    const char *path =
        slices_path(arena, json_text_at(slice, "metadata.namespace"), json_text_at(slice, "metadata.name"));
    struct http_request request = kube_apply(arena, path, slice, (struct precondition){0});
    task->sending = which;
    task->sent = task->wanted[which];
    task->call = io_call_api(resource->io, &request, resource->runtime->lease->deadline_ms, on_written, task);
}

void forwarding_start(struct forwarding *task)
{
    struct resource_state *resource = task->resource;
    const struct other_side side = move_watch_side(resource);
    if (resource->spec->lineage.source == NULL || !move_is_agreed(&side)) {
        forwarding_stop(task);
        return;
    }
    struct arena arena = {0};
    const struct other_resource *source = resource->other_resource->other;
    int64_t wait_ms = task->retry_at_ms - io_now_ms(resource->io);
    for (enum forwarded which = 0; which < FORWARDED_COUNT; which++) {
        endpoint_list endpoints = endpoints_for(&arena, resource, which);
        json_t *slice = slices_render(source->spec, source->uid, which, resource->spec, &endpoints);
        task->wanted[which] = json_hash(HASH_START, slice);
        if (task->wanted[which] != task->written[which] && task->call == NULL && wait_ms <= 0 &&
            resource_is_managed(resource))
            send_slice(&arena, task, which, slice);
        json_decref(slice);
    }
    arena_free(&arena);
}

struct other_side forwarding_other_side(const struct forwarding *task)
{
    struct other_side side = move_watch_side(task->resource);
    side.is_forwarded =
        task->wanted[FORWARDED_HTTP] != 0 && memcmp(task->wanted, task->written, sizeof(task->wanted)) == 0;
    side.forwarding_failure = task->failure;
    return side;
}

void forwarding_stop(struct forwarding *task)
{
    io_call_cancel(task->call);
    free(task->failure);
    *task = (struct forwarding){.resource = task->resource};
}

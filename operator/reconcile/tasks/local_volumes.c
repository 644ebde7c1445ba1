#include "operator/reconcile/tasks/local_volumes.h"

#include "base/buf.h"
#include "base/log.h"
#include "operator/reconcile/state/taints.h"

#include <stdlib.h>

enum { CHECK_MS = 5000 };

static void finish(struct local_volumes *task, bool node_deleted)
{
    struct object *claim = cache_find(&task->resource->cache, KIND_CLAIM, task->claim);
    int64_t now_ms = io_now_ms(task->resource->io);
    free(task->claim);
    task->call = NULL;
    task->claim = NULL;
    if (task->is_awaited)
        schedule_wake(task->resource->schedule, 0);
    task->is_awaited = false;
    if (claim == NULL)
        return;
    claim->volume_checked_ms = now_ms;
    if (!node_deleted || claim->node_deleted_since_ms == 0)
        claim->node_deleted_since_ms = node_deleted ? now_ms : 0;
    claim->claim.node_deleted_ms = node_deleted ? now_ms - claim->node_deleted_since_ms : 0;
    local_volumes_start(task);
}

/* Returns the reply's body, which the caller releases. On a failure it logs a line and returns NULL. */
static json_t *body_of(struct local_volumes *task, const struct http_reply *reply)
{
    struct error err;
    task->forbidden = reply->status == HTTP_FORBIDDEN;
    json_t *body = http_ok(reply) ? json_parse(reply->body, reply->body_bytes, &err) : NULL;
    if (body == NULL && kube_read_failure(reply, &err) != 0)
        log_at(LOG_WARNING, task->resource->key, "Cannot find the Node of claim %s: %s", task->claim, err.message);
    return body;
}

static void on_nodes(void *context, const struct http_reply *reply)
{
    json_t *list = body_of(context, reply);
    const json_t *items = json_object_get(list, "items");
    bool none = json_is_array(items) && json_array_size(items) == 0;
    const struct local_volumes *task = context;
    struct object *claim = cache_find(&task->resource->cache, KIND_CLAIM, task->claim);
    const char *host = json_text_at(json_array_get(items, 0), "metadata.name");
    if (claim != NULL && host != NULL && !text_equal(host, claim->volume_host))
        claim->volume_host = arena_printf(&claim->arena, "%.253s", host);
    json_decref(list);
    finish(context, none);
}

/* A zone with no Node left is not a lost disk, so only the keys by which drivers name one host count. */
static bool names_a_host(const char *key)
{
    return text_ends(key, "/hostname") || text_ends(key, "/node") || text_ends(key, "/nodename");
}

/* Returns the node affinity requirement that ties a volume to one Node, or NULL. */
static const json_t *host_requirement(const json_t *volume)
{
    const json_t *terms = json_at(volume, "spec.nodeAffinity.required.nodeSelectorTerms");
    size_t index;
    json_t *item;
    json_array_foreach (json_object_get(json_array_get(terms, 0), "matchExpressions"), index, item) {
        const json_t *values = json_object_get(item, "values");
        if (json_array_size(terms) == 1 && names_a_host(json_text_of(item, "key")) &&
            text_equal(json_text_of(item, "operator"), "In") && json_array_size(values) == 1 &&
            json_is_string(json_array_get(values, 0)))
            return item;
    }
    return NULL;
}

static void send_get(struct local_volumes *task, struct buf *path, io_reply_fn *on_reply)
{
    struct http_request request = kube_get(buf_text(path));
    task->call = io_call_api(task->resource->io, &request, 0, on_reply, task);
    buf_free(path);
}

static void on_volume(void *context, const struct http_reply *reply)
{
    json_t *volume = body_of(context, reply);
    const json_t *requirement = host_requirement(volume);
    const struct local_volumes *task = context;
    struct object *claim = cache_find(&task->resource->cache, KIND_CLAIM, task->claim);
    const struct object *pod = claim != NULL ? cache_find(&task->resource->cache, KIND_POD, claim->claim.pod) : NULL;
    /* A volume that Drover may not read is left to Kubernetes. */
    if (claim != NULL && (volume != NULL || reply->status == HTTP_FORBIDDEN || reply->status == HTTP_NOT_FOUND))
        claim->claim.locality = requirement != NULL ? VOLUME_LOCAL : VOLUME_FOLLOWS;
    if (requirement == NULL || pod == NULL || !pod->pod.unschedulable) {
        finish(context, false);
    } else {
        struct buf path = {0};
        buf_add_text(&path, "/api/v1/nodes?labelSelector=");
        buf_add_url_escaped(&path, json_text_of(requirement, "key"));
        buf_add_text(&path, "%3D");
        buf_add_url_escaped(&path, json_string_value(json_array_get(json_object_get(requirement, "values"), 0)));
        send_get(context, &path, on_nodes);
    }
    json_decref(volume);
}

static bool is_stranded(const struct resource_state *resource, const struct object *pod)
{
    return pod != NULL && pod->pod.unschedulable &&
           (resource->spec->lost_node_ms > 0 || taints_vacate_any(resource->runtime->taints, resource->spec));
}

void local_volumes_start(struct local_volumes *task)
{
    const struct resource_state *resource = task->resource;
    if (resource->spec->lost_node_ms == 0 && json_object_size(resource->runtime->taints) == 0)
        return;
    EACH_CACHED (claim, &resource->cache, KIND_CLAIM) {
        const struct object *pod = cache_find(&resource->cache, KIND_POD, claim->claim.pod);
        bool is_tainted = pod != NULL && claim->claim.locality == VOLUME_UNKNOWN &&
                          taints_to_vacate(resource->runtime->taints, resource->spec, pod->pod.host) != 0;
        if (!is_stranded(resource, pod))
            claim->node_deleted_since_ms = claim->claim.node_deleted_ms = 0;
        if ((is_tainted || is_stranded(resource, pod)) && claim->volume != NULL && task->call == NULL &&
            io_now_ms(resource->io) - claim->volume_checked_ms >= CHECK_MS) {
            struct buf path = {0};
            buf_printf(&path, "/api/v1/persistentvolumes/%s", claim->volume);
            task->claim = mem_string(claim->name);
            task->is_awaited = is_tainted && claim->volume_checked_ms == 0;
            send_get(task, &path, on_volume);
        }
    }
}

bool local_volumes_are_awaited(const struct local_volumes *task)
{
    return task->is_awaited;
}

void local_volumes_stop(struct local_volumes *task)
{
    io_call_cancel(task->call);
    free(task->claim);
}

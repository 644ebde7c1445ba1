#include "operator/reconcile/tasks/lost_volumes.h"

#include "base/buf.h"
#include "base/log.h"

#include <stdlib.h>

enum { CHECK_MS = 5000 };

static void finish(struct lost_volumes *task, bool node_deleted)
{
    struct object *claim = cache_find(&task->resource->cache, KIND_CLAIM, task->claim);
    int64_t now_ms = io_now_ms(task->resource->io);
    free(task->claim);
    task->call = NULL;
    task->claim = NULL;
    if (claim == NULL)
        return;
    claim->volume_checked_ms = now_ms;
    if (!node_deleted || claim->node_deleted_since_ms == 0)
        claim->node_deleted_since_ms = node_deleted ? now_ms : 0;
    claim->claim.node_deleted_ms = node_deleted ? now_ms - claim->node_deleted_since_ms : 0;
    lost_volumes_start(task);
}

/* Returns the reply's body, which the caller releases. On a failure it logs a line and returns NULL. */
static json_t *body_of(struct lost_volumes *task, const struct http_reply *reply)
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

static void send_get(struct lost_volumes *task, struct buf *path, io_reply_fn *on_reply)
{
    struct http_request request = kube_get(buf_text(path));
    task->call = io_call_api(task->resource->io, &request, 0, on_reply, task);
    buf_free(path);
}

static void on_volume(void *context, const struct http_reply *reply)
{
    json_t *volume = body_of(context, reply);
    const json_t *requirement = host_requirement(volume);
    if (requirement == NULL) {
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

void lost_volumes_start(struct lost_volumes *task)
{
    if (task->resource->spec->lost_node_ms == 0)
        return;
    EACH_CACHED (claim, &task->resource->cache, KIND_CLAIM) {
        const struct object *pod = cache_find(&task->resource->cache, KIND_POD, claim->claim.pod);
        if (pod == NULL || !pod->pod.unschedulable || claim->volume == NULL) {
            claim->node_deleted_since_ms = claim->claim.node_deleted_ms = 0;
        } else if (task->call == NULL && io_now_ms(task->resource->io) - claim->volume_checked_ms >= CHECK_MS) {
            struct buf path = {0};
            buf_printf(&path, "/api/v1/persistentvolumes/%s", claim->volume);
            task->claim = mem_string(claim->name);
            send_get(task, &path, on_volume);
        }
    }
}

void lost_volumes_stop(struct lost_volumes *task)
{
    io_call_cancel(task->call);
    free(task->claim);
}

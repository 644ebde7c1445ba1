/* For spec.recovery.lostNodeTimeout: finds out whether the volume of a pod that cannot be scheduled is tied to one
 * Node, and for how long that Node has been gone. The answer is kept on the cached claim, so a restart only delays it.
 */
#include "base/buf.h"
#include "base/log.h"
#include "operator/reconcile/cluster.h"

#include <stdlib.h>

enum { CHECK_MS = 5000 };

static void finish(struct cluster *cluster, bool homeless)
{
    struct object *claim = cache_find(&cluster->cache, KIND_CLAIM, cluster->volume_check.name);
    int64_t now_ms = io_now_ms(cluster->drover->io);
    free(cluster->volume_check.name);
    cluster->volume_check = (struct errand){0};
    if (claim == NULL)
        return;
    claim->volume_checked_ms = now_ms;
    if (!homeless || claim->node_deleted_since_ms == 0)
        claim->node_deleted_since_ms = homeless ? now_ms : 0;
    claim->claim.node_deleted_ms = homeless ? now_ms - claim->node_deleted_since_ms : 0;
    lost_volumes_check(cluster);
}

/* The caller releases it. NULL, with a line in the log, for a failure. */
static json_t *body_of(struct cluster *cluster, const struct http_reply *reply)
{
    struct error err;
    cluster->volumes_forbidden = reply->status == HTTP_FORBIDDEN;
    json_t *body = http_ok(reply) ? json_parse(reply->body, reply->body_bytes, &err) : NULL;
    if (body == NULL && kube_read_failure(reply, &err) != 0)
        log_at(LOG_WARNING, cluster->key, "Cannot find the Node of claim %s: %s", cluster->volume_check.name,
               err.message);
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

/* The requirement that ties a volume to one Node, or NULL. */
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

static void send_get(struct cluster *cluster, struct buf *path, io_reply_fn *on_reply)
{
    struct http_request request = kube_get(buf_text(path));
    cluster->volume_check.call = io_call_api(cluster->drover->io, &request, 0, on_reply, cluster);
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

void lost_volumes_check(struct cluster *cluster)
{
    if (cluster->spec->lost_node_ms == 0)
        return;
    EACH_CACHED (claim, &cluster->cache, KIND_CLAIM) {
        const struct object *pod = cache_find(&cluster->cache, KIND_POD, claim->claim.pod);
        if (pod == NULL || !pod->pod.unschedulable || claim->volume == NULL) {
            claim->node_deleted_since_ms = claim->claim.node_deleted_ms = 0;
        } else if (cluster->volume_check.call == NULL &&
                   io_now_ms(cluster->drover->io) - claim->volume_checked_ms >= CHECK_MS) {
            struct buf path = {0};
            buf_printf(&path, "/api/v1/persistentvolumes/%s", claim->volume);
            cluster->volume_check.name = mem_string(claim->name);
            send_get(cluster, &path, on_volume);
        }
    }
}

void lost_volumes_stop(struct cluster *cluster)
{
    io_call_cancel(cluster->volume_check.call);
    free(cluster->volume_check.name);
}

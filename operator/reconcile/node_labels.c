/* Copies labels from a pod's Node to the pod's annotations, for which its init container waits. This runs beside the
 * passes, because a cluster whose pods all wait has no engine to ask, and Nodes are read one by one, not cached. */
#include "base/log.h"
#include "crd/names.h"
#include "operator/reconcile/cluster.h"

#include <stdlib.h>
#include <string.h>

static void start_after(struct cluster *cluster, const char *last);

/* The spec's check is not enough: a pod may be from an older template, or have had its annotations edited. */
static bool asks_only_for_exposed_labels(const struct site *site, const struct object *pod)
{
    bool exposed = true;
    char *keys = mem_string(pod->awaited_labels);
    for (char *rest = keys; exposed && rest != NULL;)
        exposed = site_exposes_label(site, strsep(&rest, ","));
    free(keys);
    return exposed;
}

static bool waits_for_labels(const struct cluster *cluster, const struct object *pod)
{
    return pod != NULL && pod->awaited_labels != NULL && pod->pod.host != NULL && !pod->terminating &&
           asks_only_for_exposed_labels(&cluster->drover->options.site, pod);
}

static void go_on(struct cluster *cluster)
{
    char *last = cluster->labelling.name;
    cluster->labelling = (struct errand){0};
    start_after(cluster, last);
    free(last);
}

static void on_patched(void *context, const struct http_reply *reply)
{
    struct cluster *cluster = context;
    struct error err;
    struct object *pod =
        http_ok(reply) ? object_read(KIND_POD, (struct span){reply->body, reply->body_bytes}, &err) : NULL;
    if (pod != NULL) {
        fleet_take_reply(cluster, pod);
        schedule_wake(&cluster->schedule, 0);
    } else if (kube_read_failure(reply, &err) != 0) {
        log_at(LOG_WARNING, cluster->key, "Cannot copy Node labels to pod %s: %s", cluster->labelling.name,
               err.message);
        int64_t lands_by_ms = io_now_ms(cluster->drover->io) + LEASE_LANDING_MS;
        cluster->doubt_until_ms = lands_by_ms > cluster->doubt_until_ms ? lands_by_ms : cluster->doubt_until_ms;
    }
    go_on(cluster);
}

/* NULL if it would change nothing. */
static json_t *annotations_for(const struct object *pod, const json_t *labels)
{
    json_t *annotations = json_object();
    const char *missing = NULL;
    char *keys = mem_string(pod->awaited_labels);
    for (char *rest = keys; rest != NULL;) {
        const char *key = strsep(&rest, ",");
        if (json_object_set(annotations, key, json_object_get(labels, key)) != 0)
            missing = key;
    }
    bool news = json_object_size(annotations) > 0 || !text_equal(missing, pod->missing_label);
    json_object_set_new(annotations, ANNOTATION_MISSING_LABEL, missing != NULL ? json_string(missing) : json_null());
    free(keys);
    if (news)
        return annotations;
    json_decref(annotations);
    return NULL;
}

static void on_node(void *context, const struct http_reply *reply)
{
    struct cluster *cluster = context;
    struct drover *drover = cluster->drover;
    struct error err;
    struct object *pod = cache_find(&cluster->cache, KIND_POD, cluster->labelling.name);
    if (reply->status == HTTP_FORBIDDEN && waits_for_labels(cluster, pod))
        pod->pod.problem = "it waits for its Node's labels, and Drover may not read Nodes";
    struct span metadata = scan_member((struct span){reply->body, reply->body_bytes}, "metadata");
    json_t *node = http_ok(reply) && metadata.at != NULL ? json_parse(metadata.at, metadata.bytes, &err) : NULL;
    if (node == NULL && kube_read_failure(reply, &err) != 0)
        log_at(LOG_WARNING, cluster->key, "Cannot read the Node of pod %s: %s", cluster->labelling.name, err.message);
    bool wanted = waits_for_labels(cluster, pod) && text_equal(pod->pod.host, json_text_at(node, "name")) &&
                  operator_may_act(drover, cluster->namespace);
    json_t *annotations = wanted ? annotations_for(pod, json_object_get(node, "labels")) : NULL;
    json_decref(node);
    if (annotations == NULL) {
        go_on(cluster);
        return;
    }
    struct arena arena = {0};
    json_t *patch = json_pack("{s:{s:o}}", "metadata", "annotations", annotations);
    struct http_request request = kube_merge(&arena, kind_path(&arena, KIND_POD, cluster->namespace, pod->name), patch,
                                             (struct precondition){.uid = pod->uid});
    cluster->labelling.call = io_call_api(drover->io, &request, drover->lease.deadline_ms, on_patched, cluster);
    json_decref(patch);
    arena_free(&arena);
}

static void start_after(struct cluster *cluster, const char *last)
{
    EACH_CACHED (pod, &cluster->cache, KIND_POD) {
        if (!waits_for_labels(cluster, pod) || strcmp(pod->name, last) <= 0 ||
            !operator_may_act(cluster->drover, cluster->namespace))
            continue;
        char *path = mem_printf("/api/v1/nodes/%s", pod->pod.host);
        struct http_request request = kube_get(path);
        cluster->labelling.name = mem_string(pod->name);
        cluster->labelling.call = io_call_api(cluster->drover->io, &request, 0, on_node, cluster);
        free(path);
        return;
    }
}

void node_labels_copy(struct cluster *cluster)
{
    EACH_CACHED (pod, &cluster->cache, KIND_POD) {
        if (pod->awaited_labels != NULL && !asks_only_for_exposed_labels(&cluster->drover->options.site, pod))
            pod->pod.problem = "it waits for a Node label that Drover's --exposed-node-labels does not allow";
    }
    if (cluster->labelling.call == NULL)
        start_after(cluster, "");
}

void node_labels_stop(struct cluster *cluster)
{
    io_call_cancel(cluster->labelling.call);
    free(cluster->labelling.name);
}

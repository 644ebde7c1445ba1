#include "operator/reconcile/tasks/node_labels.h"

#include "base/log.h"
#include "crd/names.h"
#include "operator/kube/object_read.h"

#include <stdlib.h>
#include <string.h>

static void start_after(struct node_labels *task, const char *last);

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

static bool waits_for_labels(const struct node_labels *task, const struct object *pod)
{
    return pod != NULL && pod->awaited_labels != NULL && pod->pod.host != NULL && !pod->terminating &&
           asks_only_for_exposed_labels(&task->resource->options->site, pod);
}

static void go_on(struct node_labels *task)
{
    char *last = task->pod;
    task->call = NULL;
    task->pod = NULL;
    start_after(task, last);
    free(last);
}

static void on_patched(void *context, const struct http_reply *reply)
{
    struct node_labels *task = context;
    struct error err;
    struct object *pod =
        http_ok(reply) ? object_read(KIND_POD, (struct span){reply->body, reply->body_bytes}, &err) : NULL;
    if (pod != NULL) {
        resource_take_reply(task->resource, pod);
        schedule_wake(task->resource->schedule, 0);
    } else if (kube_read_failure(reply, &err) != 0) {
        log_at(LOG_WARNING, task->resource->key, "Cannot copy Node labels to pod %s: %s", task->pod, err.message);
        resource_note_lost_write(task->resource, LEASE_LANDING_MS);
    }
    go_on(task);
}

/* Returns the annotations to merge into the pod, or NULL if they would change nothing. */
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
    bool changes = json_object_size(annotations) > 0 || !text_equal(missing, pod->missing_label);
    json_object_set_new(annotations, ANNOTATION_MISSING_LABEL, missing != NULL ? json_string(missing) : json_null());
    free(keys);
    if (changes)
        return annotations;
    json_decref(annotations);
    return NULL;
}

static void on_node(void *context, const struct http_reply *reply)
{
    struct node_labels *task = context;

    struct error err;
    struct object *pod = cache_find(&task->resource->cache, KIND_POD, task->pod);
    if (reply->status == HTTP_FORBIDDEN && waits_for_labels(task, pod))
        pod->pod.problem = "it waits for its Node's labels, and Drover may not read Nodes";
    struct span metadata = scan_member((struct span){reply->body, reply->body_bytes}, "metadata");
    json_t *node = http_ok(reply) && metadata.at != NULL ? json_parse(metadata.at, metadata.bytes, &err) : NULL;
    if (node == NULL && kube_read_failure(reply, &err) != 0)
        log_at(LOG_WARNING, task->resource->key, "Cannot read the Node of pod %s: %s", task->pod, err.message);
    bool wanted = waits_for_labels(task, pod) && text_equal(pod->pod.host, json_text_at(node, "name")) &&
                  resource_may_act(task->resource);
    json_t *annotations = wanted ? annotations_for(pod, json_object_get(node, "labels")) : NULL;
    json_decref(node);
    if (annotations == NULL) {
        go_on(task);
        return;
    }
    struct arena arena = {0};
    json_t *patch = json_pack("{s:{s:o}}", "metadata", "annotations", annotations);
    struct http_request request = kube_merge(&arena, kind_path(&arena, KIND_POD, task->resource->namespace, pod->name),
                                             patch, (struct precondition){.uid = pod->uid});
    task->call =
        io_call_api(task->resource->io, &request, task->resource->runtime->lease->deadline_ms, on_patched, task);
    json_decref(patch);
    arena_free(&arena);
}

static void start_after(struct node_labels *task, const char *last)
{
    EACH_CACHED (pod, &task->resource->cache, KIND_POD) {
        if (!waits_for_labels(task, pod) || strcmp(pod->name, last) <= 0 || !resource_may_act(task->resource))
            continue;
        char *path = mem_printf("/api/v1/nodes/%s", pod->pod.host);
        struct http_request request = kube_get(path);
        task->pod = mem_string(pod->name);
        task->call = io_call_api(task->resource->io, &request, 0, on_node, task);
        free(path);
        return;
    }
}

void node_labels_start(struct node_labels *task)
{
    EACH_CACHED (pod, &task->resource->cache, KIND_POD) {
        if (pod->awaited_labels != NULL && !asks_only_for_exposed_labels(&task->resource->options->site, pod))
            pod->pod.problem = "it waits for a Node label that Drover's --exposed-node-labels does not allow";
    }
    if (task->call == NULL)
        start_after(task, "");
}

void node_labels_stop(struct node_labels *task)
{
    io_call_cancel(task->call);
    free(task->pod);
}

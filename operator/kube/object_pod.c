#include "operator/kube/object_pod.h"

#include "base/encode.h"
#include "crd/names.h"

#include <string.h>

static const char *container_problem(struct arena *arena, const json_t *container)
{
    const char *waiting = json_text_at(container, "state.waiting.reason");
    int64_t code = json_int_at(container, "state.terminated.exitCode", 0);
    if (code == 0 &&
        (waiting == NULL || text_equal(waiting, "ContainerCreating") || text_equal(waiting, "PodInitializing")))
        return NULL;
    const char *name = text_or(json_text_at(container, "name"), "?");
    /* Kubernetes swaps between two words for each of these as it retries. */
    if (code != 0 || text_equal(waiting, "CrashLoopBackOff"))
        return arena_printf(arena, "container %s keeps exiting: see its log", name);
    if (text_equal(waiting, "ErrImagePull") || text_equal(waiting, "ImagePullBackOff"))
        return arena_printf(arena, "image %.200s cannot be pulled", text_or(json_text_at(container, "image"), name));
    return arena_printf(arena, "container %s: %s", name, waiting);
}

/* A container counts from its first failure until its pod is Ready, unless it is running again after a long run. */
static void read_crash(struct object *object, const json_t *container)
{
    const json_t *now = json_at(container, "state.terminated");
    const json_t *exit = now != NULL ? now : json_at(container, "lastState.terminated");
    if (object->pod.crashing != NULL || object->pod.ready || json_int_at(exit, "exitCode", 0) == 0)
        return;
    int64_t ran_ms = time_parse(json_text_of(exit, "finishedAt")) - time_parse(json_text_of(exit, "startedAt"));
    if (json_at(container, "state.running") != NULL && ran_ms >= 5 * MINUTE_MS)
        return;
    object->pod.crashing = parts_copy_name(&object->arena, json_text_at(container, "name"));
    object->exits = (int)(json_int_at(container, "restartCount", 0) % INT32_MAX) + 1;
    object->ran_out_of_memory = text_equal(json_text_of(exit, "reason"), "OOMKilled");
    if (object->ran_out_of_memory)
        object->pod.last_error = "OOMKilled: it used more memory than its limit allows";
}

static void read_crashes(struct object *object, const json_t *status)
{
    size_t index;
    json_t *init;
    json_array_foreach (json_object_get(status, "initContainerStatuses"), index, init) {
        if (!json_true_at(init, "ready"))
            read_crash(object, init);
    }
    read_crash(object, json_find(json_object_get(status, "containerStatuses"), "name", ENGINE_CONTAINER));
}

static void read_pod_status(struct arena *arena, const json_t *status, struct pod *pod)
{
    const json_t *conditions = json_object_get(status, "conditions");
    const json_t *ready = json_find(conditions, "type", "Ready");
    const json_t *scheduled = json_find(conditions, "type", "PodScheduled");
    const json_t *engine = json_find(json_object_get(status, "containerStatuses"), "name", ENGINE_CONTAINER);
    pod->address = arena_string(arena, json_text_at(status, "podIP"));
    pod->ready = text_equal(json_text_at(ready, "status"), "True");
    pod->ready_changed_ms = ready != NULL ? time_parse(json_text_at(ready, "lastTransitionTime")) : pod->created_ms;
    pod->running = json_at(engine, "state.running") != NULL;
    pod->running_since_ms = time_parse(json_text_at(engine, "state.running.startedAt"));
    pod->has_crashed = json_at(engine, "state.terminated") != NULL || json_at(engine, "lastState.terminated") != NULL ||
                       json_int_at(engine, "restartCount", 0) > 0;
    pod->ever_started = pod->running || pod->has_crashed;
    pod->unschedulable = text_equal(json_text_at(scheduled, "reason"), "Unschedulable");
    if (pod->unschedulable)
        pod->problem = arena_printf(arena, "unschedulable: %.300s", text_or(json_text_at(scheduled, "message"), ""));
    size_t index;
    json_t *init;
    json_array_foreach (json_object_get(status, "initContainerStatuses"), index, init)
        pod->problem = pod->problem != NULL ? pod->problem : container_problem(arena, init);
    if (pod->problem == NULL)
        pod->problem = container_problem(arena, engine);
}

/* The first label that a pod asks for is its zone, whatever the key. */
static void read_node_labels(struct object *object, struct parts *parts)
{
    struct arena *arena = &object->arena;
    names awaited = {0};
    char *rest = arena_string(arena, annotation(&parts->metadata, ANNOTATION_NODE_LABELS));
    for (bool first = true; rest != NULL; first = false) {
        const char *key = strsep(&rest, ",");
        if (annotation(&parts->metadata, key) == NULL)
            *LIST_ADD(arena, awaited) = key;
        else if (first && object->pod.zone == NULL)
            object->pod.zone = arena_string(arena, annotation(&parts->metadata, key));
    }
    if (awaited.count == 0)
        return;
    object->awaited_labels = names_join(arena, &awaited, ",");
    object->missing_label = arena_string(arena, annotation(&parts->metadata, ANNOTATION_MISSING_LABEL));
    if (object->missing_label != NULL)
        object->pod.problem = arena_printf(arena, "its Node has no label %.320s", object->missing_label);
}

void object_read_pod(struct object *object, struct parts *parts)
{
    const struct object_metadata *metadata = &parts->metadata;
    struct pod *pod = &object->pod;
    *pod = (struct pod){
        .name = object->name,
        .uid = object->uid,
        .set = text_or(object->set_name, ""),
        .group = arena_string(&object->arena, label(metadata, LABEL_GROUP)),
        .ordinal = name_ordinal(object->name),
        .ephemeral = text_equal(annotation(metadata, ANNOTATION_EPHEMERAL), "true"),
        .grace_ends_ms = time_parse(metadata->deleted),
        .grace_ms = metadata->grace_s % INT32_MAX * SECOND_MS,
        .revision = hash_parse(annotation(metadata, ANNOTATION_REVISION)),
        .controller_revision = hash_text(HASH_START, label(metadata, "controller-revision-hash")),
        .roles = metadata_roles(metadata),
        .zone = arena_string(&object->arena, text_or(annotation(metadata, LABEL_ZONE), label(metadata, LABEL_ZONE))),
        .created_ms = time_parse(metadata->created),
    };
    version_parse(label(metadata, LABEL_VERSION), &pod->version);
    object->wants_client_cert = text_equal(annotation(metadata, ANNOTATION_CLIENT_CERTS), "true");
    object->tls = !text_equal(label(metadata, LABEL_SCHEME), "http");
    json_t *status =
        PARSE_ONLY(parts, parts->status, "phase", "podIP", "conditions", "containerStatuses", "initContainerStatuses");
    read_pod_status(&object->arena, status, pod);
    read_crashes(object, status);

    object->finished =
        text_equal(json_text_at(status, "phase"), "Failed") || text_equal(json_text_at(status, "phase"), "Succeeded");
    json_decref(status);
    read_node_labels(object, parts);
    json_t *spec = PARSE_ONLY(parts, parts->spec, "nodeName");
    pod->host = parts_copy_name(&object->arena, json_text_at(spec, "nodeName"));
    json_decref(spec);

    uint64_t digest = hash_text(hash_text(hash_text(HASH_START, pod->address), pod->problem), pod->zone);
    digest = hash_number(digest,
                         (uint64_t)(pod->ready | pod->running << 1 | pod->ever_started << 2 | object->finished << 3));
    object->digest = hash_number(hash_text(digest, object->awaited_labels != NULL ? pod->host : NULL),
                                 (uint64_t)pod->running_since_ms);
}

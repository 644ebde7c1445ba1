#include "operator/kube/object.h"

#include "base/encode.h"
#include "crd/names.h"
#include "crd/quantity.h"

#include <stdlib.h>
#include <string.h>

enum { ORDINAL_MAX = 999000000 };

/* The top-level parts of an object's text. Only `metadata`, less its managedFields, is always parsed. */
struct parts {
    json_t *metadata;
    struct span labels, annotations, spec, status, data;
    bool broken;
};

static json_t *parse(struct parts *parts, struct span text)
{
    struct error ignored;
    json_t *value = text.at != NULL ? json_parse(text.at, text.bytes, &ignored) : NULL;
    parts->broken |= text.at != NULL && value == NULL;
    return value;
}

static json_t *parse_member(struct parts *parts, struct span text)
{
    struct span inner = span_inside(text);
    return inner.at != NULL && span_is_plain(inner) ? json_stringn_nocheck(inner.at, inner.bytes) : parse(parts, text);
}

/* Labels and annotations are most of what is read, and their plain text needs no lexer. */
static json_t *parse_map(struct parts *parts, struct span text)
{
    json_t *map = json_object();
    struct scan scan = scan_open(text);
    struct span key;
    struct span value;
    bool plain = true;
    while (plain && scan_next(&scan, &key, &value)) {
        plain = span_is_plain(key);
        json_object_setn_new_nocheck(map, key.at, key.bytes, parse_member(parts, value));
    }
    if (plain && !scan.broken)
        return map;
    json_decref(map);
    return parse(parts, text);
}

/* The named members of an object, parsed. `keys` ends with NULL. */
static json_t *parse_only(struct parts *parts, struct span text, const char *const *keys)
{
    json_t *object = json_object();
    struct scan scan = scan_open(text);
    struct span key;
    struct span value;
    while (scan_next(&scan, &key, &value)) {
        for (const char *const *wanted = keys; *wanted != NULL; wanted++) {
            if (span_is(key, *wanted))
                json_object_set_new_nocheck(object, *wanted,
                                            *value.at == '{' ? parse_map(parts, value) : parse_member(parts, value));
        }
    }
    parts->broken |= text.at != NULL && scan.broken;
    return object;
}

#define PARSE_ONLY(parts, text, ...) parse_only(parts, text, (const char *const[]){__VA_ARGS__, NULL})

static const char *label(const json_t *metadata, const char *key)
{
    return json_text_of(json_object_get(metadata, "labels"), key);
}

static const char *annotation(const json_t *metadata, const char *key)
{
    return json_text_of(json_object_get(metadata, "annotations"), key);
}

/* Names and UIDs go into URLs and JSON as they are. */
static const char *copy_name(struct arena *arena, const char *name)
{
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._";
    return !text_is_empty(name) && name[strspn(name, allowed)] == '\0' ? arena_string(arena, name) : NULL;
}

static int bounded(int64_t number, int most)
{
    if (number < 0)
        return 0;
    return number > most ? most : (int)number;
}

static unsigned roles_of(const json_t *metadata)
{
    unsigned roles = 0;
    const char *key;
    json_t *value;
    json_object_foreach (json_object_get(metadata, "labels"), key, value) {
        if (text_starts(key, LABEL_ROLE_PREFIX) && text_equal(json_string_value(value), "true"))
            roles |= role_parse(key + strlen(LABEL_ROLE_PREFIX));
    }
    return roles;
}

static void read_resource(struct object *object, struct parts *parts)
{
    const struct span none = {"{}", 2};
    struct span annotations = parts->annotations.at != NULL ? parts->annotations : none;
    struct span labels = parts->labels.at != NULL ? parts->labels : none;
    struct span spec = parts->spec.at != NULL ? parts->spec : none;
    object->cluster = object->name;
    object->resource.generation = json_int_at(parts->metadata, "generation", 0);
    object->resource.manifest =
        arena_printf(&object->arena,
                     "{\"apiVersion\":\"" API_VERSION "\",\"kind\":\"Elasticsearch\",\"metadata\":{\"name\":\"%s\","
                     "\"namespace\":\"%s\",\"uid\":\"%s\",\"labels\":%.*s,\"annotations\":%.*s},\"spec\":%.*s}",
                     object->name, object->namespace, object->uid, (int)labels.bytes, labels.at, (int)annotations.bytes,
                     annotations.at, (int)spec.bytes, spec.at);
    if (parts->status.at != NULL)
        object->resource.status = arena_copy(&object->arena, parts->status.at, parts->status.bytes);
    enum { JOURNAL, PHASE, GENERATION, FIELDS };
    struct span status[FIELDS] = {0};
    struct scan scan = scan_open(parts->status);
    SCAN_PICK(&scan, status, "journal", "phase", "observedGeneration");
    struct span counter = scan_member(status[JOURNAL], "counter");
    object->resource.journal_counter = counter.at != NULL ? strtoll(counter.at, NULL, 10) : 0;
    object->resource.manifest_hash = hash_text(HASH_START, object->resource.manifest);
    struct span bucket = span_inside(scan_member(labels, LABEL_BUCKET));
    object->labelled = bucket.at != NULL;
    object->resource.mislabelled =
        object->labelled && span_count(bucket) != (int)name_bucket(object->namespace, object->name);
    object->resource.at_rest =
        span_is(status[PHASE], "\"Ready\"") && span_count(status[GENERATION]) == object->resource.generation;
    object->digest = object->version;
}

static void read_set(struct object *object, struct parts *parts)
{
    struct arena *arena = &object->arena;
    json_t *spec = PARSE_ONLY(parts, parts->spec, "replicas", "ordinals", "updateStrategy", "volumeClaimTemplates");
    json_t *status = PARSE_ONLY(parts, parts->status, "observedGeneration", "currentRevision", "updateRevision");
    struct span template_text = scan_member(scan_member(parts->spec, "template"), "metadata");
    json_t *template = PARSE_ONLY(parts, template_text, "labels", "annotations");
    struct set *set = &object->set;
    *set = (struct set){
        .name = object->name,
        .group = arena_string(arena, text_or(label(parts->metadata, LABEL_GROUP), "")),
        .replicas = bounded(json_int_at(spec, "replicas", 1), REPLICAS_MAX),
        .first_ordinal = bounded(json_int_at(spec, "ordinals.start", 0), ORDINAL_MAX),
        .deployment = object->kind == KIND_DEPLOYMENT,
        .created_ms = time_parse(json_text_at(parts->metadata, "creationTimestamp")),
        .settled = json_int_at(status, "observedGeneration", 0) >= json_int_at(parts->metadata, "generation", 0),
        .partition = text_equal(json_text_at(spec, "updateStrategy.type"), "RollingUpdate")
                         ? bounded(json_int_at(spec, "updateStrategy.rollingUpdate.partition", 0), REPLICAS_MAX)
                         : ON_DELETE,
        .current_revision = hash_text(HASH_START, json_text_at(status, "currentRevision")),
        .update_revision = hash_text(HASH_START, json_text_at(status, "updateRevision")),
        .revision = hash_parse(annotation(template, ANNOTATION_REVISION)),
        .roles = roles_of(template),
        .storage_shape = hash_parse(annotation(parts->metadata, ANNOTATION_STORAGE)),
        .ephemeral = text_equal(annotation(template, ANNOTATION_EPHEMERAL), "true"),
    };
    version_parse(label(template, LABEL_VERSION), &set->version);
    size_t index;
    json_t *item;
    json_array_foreach (json_object_get(spec, "volumeClaimTemplates"), index, item) {
        struct claim_template *claim = LIST_ADD(arena, set->claims);
        claim->name = arena_string(arena, json_text_at(item, "metadata.name"));
        quantity_parse(json_text_at(item, "spec.resources.requests.storage"), &claim->bytes);
    }
    object->claim_templates = json_print(arena, json_object_get(spec, "volumeClaimTemplates"));
    parts->broken |= template_text.at == NULL;
    uint64_t generation = (uint64_t)json_int_at(parts->metadata, "generation", 0);
    object->digest = hash_number(hash_number(HASH_START, generation), set->settled);
    object->digest = hash_number(object->digest, set->current_revision);
    json_decref(spec);
    json_decref(status);
    json_decref(template);
}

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
    char *rest = arena_string(arena, annotation(parts->metadata, ANNOTATION_NODE_LABELS));
    for (bool first = true; rest != NULL; first = false) {
        const char *key = strsep(&rest, ",");
        if (annotation(parts->metadata, key) == NULL)
            *LIST_ADD(arena, awaited) = key;
        else if (first && object->pod.zone == NULL)
            object->pod.zone = arena_string(arena, annotation(parts->metadata, key));
    }
    if (awaited.count == 0)
        return;
    object->awaited_labels = names_join(arena, &awaited, ",");
    object->missing_label = arena_string(arena, annotation(parts->metadata, ANNOTATION_MISSING_LABEL));
    if (object->missing_label != NULL)
        object->pod.problem = arena_printf(arena, "its Node has no label %.320s", object->missing_label);
}

static void read_pod(struct object *object, struct parts *parts)
{
    const json_t *metadata = parts->metadata;
    struct pod *pod = &object->pod;
    *pod = (struct pod){
        .name = object->name,
        .uid = object->uid,
        .set = text_or(object->set_name, ""),
        .group = arena_string(&object->arena, label(metadata, LABEL_GROUP)),
        .ordinal = name_ordinal(object->name),
        .ephemeral = text_equal(annotation(metadata, ANNOTATION_EPHEMERAL), "true"),
        .grace_ends_ms = time_parse(json_text_at(metadata, "deletionTimestamp")),
        .revision = hash_parse(annotation(metadata, ANNOTATION_REVISION)),
        .controller_revision = hash_text(HASH_START, label(metadata, "controller-revision-hash")),
        .roles = roles_of(metadata),
        .zone = arena_string(&object->arena, text_or(annotation(metadata, LABEL_ZONE), label(metadata, LABEL_ZONE))),
        .created_ms = time_parse(json_text_at(metadata, "creationTimestamp")),
    };
    version_parse(label(metadata, LABEL_VERSION), &pod->version);
    object->wants_client_cert = text_equal(annotation(metadata, ANNOTATION_CLIENT_CERTS), "true");
    object->tls = !text_equal(label(metadata, LABEL_SCHEME), "http");
    json_t *status =
        PARSE_ONLY(parts, parts->status, "phase", "podIP", "conditions", "containerStatuses", "initContainerStatuses");
    read_pod_status(&object->arena, status, pod);
    object->finished =
        text_equal(json_text_at(status, "phase"), "Failed") || text_equal(json_text_at(status, "phase"), "Succeeded");
    json_decref(status);
    read_node_labels(object, parts);
    if (object->awaited_labels != NULL || pod->grace_ends_ms != 0) {
        json_t *spec = PARSE_ONLY(parts, parts->spec, "nodeName");
        pod->host = copy_name(&object->arena, json_text_at(spec, "nodeName"));
        json_decref(spec);
    }

    uint64_t digest = hash_text(hash_text(hash_text(HASH_START, pod->address), pod->problem), pod->zone);
    digest = hash_number(digest,
                         (uint64_t)(pod->ready | pod->running << 1 | pod->ever_started << 2 | object->finished << 3));
    object->digest = hash_number(hash_text(digest, object->awaited_labels != NULL ? pod->host : NULL),
                                 (uint64_t)pod->running_since_ms);
}

static bool is_resource_reference(const json_t *owner)
{
    return text_equal(json_text_at(owner, "kind"), "Elasticsearch") &&
           text_starts(json_text_at(owner, "apiVersion"), API_GROUP "/");
}

static void read_growth(struct arena *arena, const json_t *status, struct claim *claim)
{
    const json_t *conditions = json_object_get(status, "conditions");
    const json_t *pending = json_find(conditions, "type", "FileSystemResizePending");
    const json_t *error = json_find(conditions, "type", "ControllerResizeError");
    error = error != NULL ? error : json_find(conditions, "type", "NodeResizeError");
    const char *state = json_text_at(status, "allocatedResourceStatuses.storage");
    quantity_parse(json_text_at(status, "capacity.storage"), &claim->capacity);
    claim->remount_since_ms = time_parse(json_text_at(pending, "lastTransitionTime"));
    if (error != NULL || text_ends(state, "Infeasible") || text_ends(state, "Failed"))
        claim->growth_failure =
            arena_printf(arena, "%.300s", text_or(json_text_at(error, "message"), text_or(state, "see its events")));
}

static void read_claim(struct object *object, struct parts *parts)
{
    struct arena *arena = &object->arena;
    json_t *spec = PARSE_ONLY(parts, parts->spec, "volumeName", "resources");
    json_t *status = PARSE_ONLY(parts, parts->status, "phase", "capacity", "conditions", "allocatedResourceStatuses");
    struct claim *claim = &object->claim;
    object->volume = copy_name(arena, json_text_at(spec, "volumeName"));
    *claim = (struct claim){
        .name = object->name,
        .uid = object->uid,
        .set = text_or(object->set_name, ""),
        .group = arena_string(arena, text_or(label(parts->metadata, LABEL_GROUP), "")),
        .pod = name_of_pod(arena, text_or(object->set_name, ""), name_ordinal(object->name)),
        .cluster_uuid = arena_string(arena, annotation(parts->metadata, ANNOTATION_CLUSTER_UUID)),
        .storage_shape = hash_parse(annotation(parts->metadata, ANNOTATION_STORAGE)),
        .bound = object->volume != NULL || text_equal(json_text_at(status, "phase"), "Bound"),
        .created_ms = time_parse(json_text_at(parts->metadata, "creationTimestamp")),
    };
    if (text_ends(claim->name, claim->pod) && strlen(claim->name) > strlen(claim->pod))
        claim->template = arena_copy(arena, claim->name, strlen(claim->name) - strlen(claim->pod) - 1);
    quantity_parse(json_text_at(spec, "resources.requests.storage"), &claim->requested);
    read_growth(arena, status, claim);
    json_t *others = json_array();
    size_t index;
    json_t *owner;
    object->owner_uid = NULL;
    json_array_foreach (json_object_get(parts->metadata, "ownerReferences"), index, owner) {
        if (is_resource_reference(owner))
            object->owner_uid = arena_string(arena, json_text_at(owner, "uid"));
        else
            json_array_append(others, owner);
    }
    object->other_owners = json_array_size(others) > 0 ? json_print(arena, others) : NULL;
    const int64_t numbers[] = {claim->bound, claim->requested, claim->capacity, claim->remount_since_ms};
    object->digest = hash_text(hash_text(HASH_START, claim->cluster_uuid), claim->growth_failure);
    object->digest = hash_bytes(object->digest, numbers, sizeof(numbers));
    json_decref(others);
    json_decref(spec);
    json_decref(status);
}

static void read_content(struct object *object, struct parts *parts)
{
    struct span text = object->kind == KIND_SERVICE ? parts->spec : parts->data;
    json_t *content = text.at != NULL ? parse_map(parts, text) : json_object();
    object->revision = hash_parse(annotation(parts->metadata, ANNOTATION_REVISION));
    object->content_hash = json_hash(HASH_START, content);
    if (object->revision == 0)
        object->content = text.at != NULL ? arena_copy(&object->arena, text.at, text.bytes) : "{}";
    struct span ingress = scan_member(scan_member(parts->status, "loadBalancer"), "ingress");
    object->ingress = ingress.at != NULL ? arena_copy(&object->arena, ingress.at, ingress.bytes) : NULL;
    object->digest = hash_text(hash_number(object->content_hash, object->applied), object->ingress);
    json_decref(content);
}

static void read_budget(struct object *object, struct parts *parts)
{
    json_t *spec = PARSE_ONLY(parts, parts->spec, "minAvailable");
    object->budget = (struct disruption_budget){
        .name = object->name,
        .classes = strtoul(text_or(annotation(parts->metadata, ANNOTATION_CLASSES), "0"), NULL, 10) % CLASS_END,
        .min_available = bounded(json_int_at(spec, "minAvailable", REPLICAS_MAX), REPLICAS_MAX),
        .applied = object->applied,
    };
    object->digest = hash_number(object->applied, json_int_at(parts->metadata, "generation", 0));
    json_decref(spec);
}

uint64_t metadata_version(struct span metadata)
{
    struct span quoted = scan_member(metadata, "resourceVersion");
    return quoted.bytes > 2 && quoted.at[0] == '"' && quoted.at[quoted.bytes - 1] == '"'
               ? strtoull(quoted.at + 1, NULL, 10)
               : 0;
}

static void read_metadata(struct object *object, const json_t *metadata)
{
    struct arena *arena = &object->arena;
    object->namespace = copy_name(arena, json_text_at(metadata, "namespace"));
    object->name = copy_name(arena, json_text_at(metadata, "name"));
    object->uid = copy_name(arena, json_text_at(metadata, "uid"));
    object->cluster = copy_name(arena, label(metadata, LABEL_CLUSTER));
    object->set_name = copy_name(arena, label(metadata, LABEL_SET));
    object->labelled = label(metadata, LABEL_BUCKET) != NULL;
    object->applied = hash_parse(annotation(metadata, ANNOTATION_APPLIED));
    size_t index;
    json_t *owner;
    json_array_foreach (json_object_get(metadata, "ownerReferences"), index, owner) {
        if (json_true_at(owner, "controller"))
            object->owner_uid = arena_string(arena, json_text_at(owner, "uid"));
    }
}

static struct span split(struct span text, struct parts *parts)
{
    struct span metadata = {0};
    struct scan scan = scan_open(text);
    struct span key;
    struct span value;
    while (scan_next(&scan, &key, &value)) {
        if (span_is(key, "metadata"))
            metadata = value;
        else if (span_is(key, "spec"))
            parts->spec = value;
        else if (span_is(key, "status"))
            parts->status = value;
        else if (span_is(key, "data"))
            parts->data = value;
    }
    parts->broken = scan.broken;
    return metadata;
}

struct object *object_read(enum kind kind, struct span text, struct error *err)
{
    static void (*const readers[KIND_COUNT])(struct object *, struct parts *) = {
        [KIND_RESOURCE] = read_resource, [KIND_SET] = read_set,         [KIND_POD] = read_pod,
        [KIND_CLAIM] = read_claim,       [KIND_SERVICE] = read_content, [KIND_SECRET] = read_content,
        [KIND_CONFIGMAP] = read_content, [KIND_BUDGET] = read_budget,   [KIND_DEPLOYMENT] = read_set,
        [KIND_GRANT] = read_content,
    };
    struct parts parts = {0};
    struct span metadata = split(text, &parts);
    if (kind == KIND_RESOURCE) {
        parts.labels = scan_member(metadata, "labels");
        parts.annotations = scan_member(metadata, "annotations");
        parts.metadata = PARSE_ONLY(&parts, metadata, "name", "namespace", "uid", "generation", "deletionTimestamp");
    } else {
        parts.metadata = PARSE_ONLY(&parts, metadata, "name", "namespace", "uid", "generation", "deletionTimestamp",
                                    "creationTimestamp", "labels", "annotations", "ownerReferences");
    }

    struct arena arena = {.tight = true};
    struct object *object = arena_alloc(&arena, sizeof(*object));
    *object = (struct object){.arena = arena, .kind = kind, .version = metadata_version(metadata)};
    read_metadata(object, parts.metadata);
    parts.broken |= object->namespace == NULL || object->name == NULL || object->uid == NULL || object->version == 0;
    if (!parts.broken)
        readers[kind](object, &parts);
    object->digest = hash_text(hash_text(object->digest, object->uid), object->owner_uid);
    if (json_text_at(parts.metadata, "deletionTimestamp") != NULL)
        object_set_terminating(object);
    json_decref(parts.metadata);
    if (parts.broken) {
        object_free(object);
        error_set(err, "the server sent a malformed %s", kind_name(kind));
        return NULL;
    }
    return object;
}

void object_set_terminating(struct object *object)
{
    if (object->terminating)
        return;
    object->terminating = true;
    object->digest = hash_text(object->digest, "terminating");
    if (kind_is_set(object->kind))
        object->set.terminating = true;
    else if (object->kind == KIND_POD)
        object->pod.terminating = true;
    else if (object->kind == KIND_CLAIM)
        object->claim.terminating = true;
}

void object_free(struct object *object)
{
    if (object != NULL)
        arena_free(&object->arena);
}

#include "operator/kube/object_read.h"

#include "base/buf.h"
#include "base/encode.h"
#include "crd/names.h"
#include "crd/quantity.h"
#include "operator/kube/object_claim.h"
#include "operator/kube/object_pack.h"
#include "operator/kube/object_pod.h"

#include <stdlib.h>
#include <string.h>

enum { ORDINAL_MAX = 999000000, SMALL_FIELD_TREE_BYTES = 256 << 10 };

static int bounded(int64_t number, int most)
{
    if (number < 0)
        return 0;
    return number > most ? most : (int)number;
}

static bool is_another_bucket(const struct object *object, struct span bucket)
{
    return bucket.at != NULL && object->cluster != NULL && object->namespace != NULL &&
           span_count(bucket) != (int)name_bucket(object->namespace, object->cluster);
}

/* The result has no version, so it is an invalid spec. What goes on under one, such as backups, keeps its fields. */
static struct span small_fields_of(struct arena *arena, struct span spec)
{
    struct buf kept = {0};
    buf_add_char(&kept, '{');
    struct scan scan = scan_open(spec);
    size_t total = 0;
    for (struct span key, value; total < SPEC_TREE_BYTES_MAX / 2 && scan_next(&scan, &key, &value);) {
        size_t bytes = json_tree_bytes(value.at, value.bytes);
        if (span_is(key, "version") || bytes > SMALL_FIELD_TREE_BYTES)
            continue;
        buf_printf(&kept, "%s\"%.*s\":%.*s", total > 0 ? "," : "", (int)key.bytes, key.at, (int)value.bytes, value.at);
        total += bytes;
    }
    buf_add_char(&kept, '}');
    size_t length = kept.length;
    return (struct span){buf_move_to(&kept, arena), length};
}

static void read_resource(struct object *object, struct parts *parts)
{
    const struct span none = {"{}", 2};
    struct span annotations = parts->metadata.annotations_text.at != NULL ? parts->metadata.annotations_text : none;
    struct span labels = parts->metadata.labels_text.at != NULL ? parts->metadata.labels_text : none;
    struct span spec = parts->spec.at != NULL ? parts->spec : none;
    object->resource.too_large = json_tree_bytes(spec.at, spec.bytes) > SPEC_TREE_BYTES_MAX;
    if (object->resource.too_large)
        spec = small_fields_of(&parts->scratch, spec);
    object->cluster = object->name;
    object->resource.generation = parts->metadata.generation;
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
    object->mislabelled = is_another_bucket(object, bucket);
    object->resource.at_rest =
        span_is(status[PHASE], "\"Ready\"") && span_count(status[GENERATION]) == object->resource.generation;
    object->digest = object->version;
}

static void read_set(struct object *object, struct parts *parts)
{
    struct arena *arena = &object->arena;
    json_t *spec = PARSE_ONLY(parts, parts->spec, "replicas", "ordinals", "updateStrategy", "volumeClaimTemplates");
    json_t *status = PARSE_ONLY(parts, parts->status, "observedGeneration", "currentRevision", "updateRevision");
    struct span template_text = scan_member(scan_rest_from(parts->spec, "template"), "metadata");
    struct object_metadata template;
    parts->broken |=
        !metadata_read(&parts->scratch, template_text, &template) || !metadata_read_entries(&parts->scratch, &template);
    struct set *set = &object->set;
    *set = (struct set){
        .name = object->name,
        .group = arena_string(arena, text_or(label(&parts->metadata, LABEL_GROUP), "")),
        .replicas = bounded(json_int_at(spec, "replicas", 1), REPLICAS_MAX),
        .first_ordinal = bounded(json_int_at(spec, "ordinals.start", 0), ORDINAL_MAX),
        .deployment = object->kind == KIND_DEPLOYMENT,
        .created_ms = time_parse(parts->metadata.created),
        .observed = json_int_at(status, "observedGeneration", 0) >= parts->metadata.generation,
        .partition = text_equal(json_text_at(spec, "updateStrategy.type"), "RollingUpdate")
                         ? bounded(json_int_at(spec, "updateStrategy.rollingUpdate.partition", 0), REPLICAS_MAX)
                         : ON_DELETE,
        .current_revision = hash_text(HASH_START, json_text_at(status, "currentRevision")),
        .update_revision = hash_text(HASH_START, json_text_at(status, "updateRevision")),
        .revision = hash_parse(annotation(&template, ANNOTATION_REVISION)),
        .roles = metadata_roles(&template),
        .storage_shape = hash_parse(annotation(&parts->metadata, ANNOTATION_STORAGE)),
        .ephemeral = text_equal(annotation(&template, ANNOTATION_EPHEMERAL), "true"),
    };
    version_parse(label(&template, LABEL_VERSION), &set->version);
    size_t index;
    json_t *item;
    json_array_foreach (json_object_get(spec, "volumeClaimTemplates"), index, item) {
        struct claim_template *claim = LIST_ADD(arena, set->claims);
        claim->name = arena_string(arena, json_text_at(item, "metadata.name"));
        quantity_parse(json_text_at(item, "spec.resources.requests.storage"), &claim->bytes);
    }
    object->claim_templates = json_print(arena, json_object_get(spec, "volumeClaimTemplates"));
    parts->broken |= template_text.at == NULL;
    uint64_t generation = (uint64_t)parts->metadata.generation;
    object->digest = hash_number(hash_number(HASH_START, generation), set->observed);
    object->digest = hash_number(object->digest, set->current_revision);
    json_decref(spec);
    json_decref(status);
}

static void read_content(struct object *object, struct parts *parts)
{
    struct span text = object->kind == KIND_SERVICE ? parts->spec : parts->data;
    json_t *content = text.at != NULL ? parts_parse_map(parts, text) : json_object();
    object->revision = hash_parse(annotation(&parts->metadata, ANNOTATION_REVISION));
    object->seeds_hash = hash_parse(annotation(&parts->metadata, ANNOTATION_JOIN_SEEDS));
    object->content_hash = json_hash(HASH_START, content);
    if (object->revision == 0)
        object->content = text.at != NULL ? arena_copy(&object->arena, text.at, text.bytes) : "{}";
    struct span ingress = scan_member(scan_member(parts->status, "loadBalancer"), "ingress");
    object->ingress = ingress.at != NULL ? arena_copy(&object->arena, ingress.at, ingress.bytes) : NULL;
    object->digest = hash_text(hash_number(object->content_hash, object->applied), object->ingress);
    if (object->kind == KIND_SECRET) {
        object->has_owner =
            parts_read_owners(object, parts) != NULL || label(&parts->metadata, LABEL_ECK_OWNER "name") != NULL;
        object->digest = hash_number(object->digest, object->has_owner);
    }
    if (object->kind == KIND_CREDENTIAL) {
        object->eck_guest_namespace = arena_string(&object->arena, label(&parts->metadata, LABEL_ECK_REMOTE_NAMESPACE));
        object->digest = hash_text(object->digest, object->eck_guest_namespace);
    }
    json_decref(content);
}

static void read_budget(struct object *object, struct parts *parts)
{
    json_t *spec = PARSE_ONLY(parts, parts->spec, "minAvailable", "unhealthyPodEvictionPolicy");
    object->budget = (struct disruption_budget){
        .name = object->name,
        .classes = strtoul(text_or(annotation(&parts->metadata, ANNOTATION_CLASSES), "0"), NULL, 10) % CLASS_END,
        .min_available = bounded(json_int_at(spec, "minAvailable", REPLICAS_MAX), REPLICAS_MAX),
        .keeps_unready = text_equal(json_text_at(spec, "unhealthyPodEvictionPolicy"), "IfHealthyBudget"),
        .applied = object->applied,
    };
    object->digest = hash_number(object->applied, parts->metadata.generation);
    json_decref(spec);
}

static void read_scale(struct object *object, struct parts *parts)
{
    json_t *spec = PARSE_ONLY(parts, parts->spec, "replicas");
    json_t *status = PARSE_ONLY(parts, parts->status, "replicas", "selector");
    object->scale.asked = bounded(json_int_at(spec, "replicas", 0), REPLICAS_MAX);
    object->scale.accepted = bounded(json_int_at(status, "replicas", 0), REPLICAS_MAX);
    object->scale.selector = arena_printf(&object->arena, "%.300s", text_or(json_text_at(status, "selector"), ""));
    json_decref(spec);
    json_decref(status);
}

static void read_node(struct object *object, struct parts *parts)
{
    json_t *spec = PARSE_ONLY(parts, parts->spec, "taints");
    size_t index;
    json_t *taint;
    json_array_foreach (json_object_get(spec, "taints"), index, taint) {
        if (json_text_of(taint, "key") != NULL && !text_equal(json_text_of(taint, "effect"), "PreferNoSchedule"))
            *LIST_ADD(&object->arena, object->taints) = arena_string(&object->arena, json_text_of(taint, "key"));
    }
    json_decref(spec);
}

uint64_t metadata_version(struct span metadata)
{
    struct span digits = span_inside(scan_member(metadata, "resourceVersion"));
    return digits.bytes > 0 ? strtoull(digits.at, NULL, 10) : 0;
}

static void read_metadata(struct object *object, struct parts *parts)
{
    const struct object_metadata *metadata = &parts->metadata;
    struct arena *arena = &object->arena;
    object->namespace = parts_copy_name(arena, metadata->namespace);
    object->name = parts_copy_name(arena, metadata->name);
    object->uid = parts_copy_name(arena, metadata->uid);
    object->cluster = parts_copy_name(arena, label(metadata, LABEL_CLUSTER));
    object->set_name = parts_copy_name(arena, label(metadata, LABEL_SET));
    const char *bucket = label(metadata, LABEL_BUCKET);
    object->labelled = bucket != NULL;
    object->mislabelled = bucket != NULL && is_another_bucket(object, (struct span){bucket, strlen(bucket)});
    object->applied = hash_parse(annotation(metadata, ANNOTATION_APPLIED));
    if (object->kind != KIND_RESOURCE)
        parts->broken |= !metadata_read_controller(arena, metadata, &object->owner_uid);
}

static struct span split(struct span text, struct parts *parts)
{
    enum { METADATA, SPEC, STATUS, DATA, FIELDS };
    struct span at[FIELDS] = {0};
    struct scan scan = scan_open(text);
    SCAN_PICK(&scan, at, "metadata", "spec", "status", "data");
    *parts = (struct parts){.spec = at[SPEC], .status = at[STATUS], .data = at[DATA], .broken = scan.broken};
    return at[METADATA];
}

struct object *object_read(enum kind kind, struct span text, struct error *err)
{
    static void (*const readers[KIND_END])(struct object *, struct parts *) = {
        [KIND_RESOURCE] = read_resource,  [KIND_SET] = read_set,         [KIND_POD] = object_read_pod,
        [KIND_CLAIM] = object_read_claim, [KIND_SERVICE] = read_content, [KIND_SECRET] = read_content,
        [KIND_CONFIGMAP] = read_content,  [KIND_BUDGET] = read_budget,   [KIND_DEPLOYMENT] = read_set,
        [KIND_CREDENTIAL] = read_content, [KIND_SCALE] = read_scale,     [KIND_NODE] = read_node,
    };
    struct parts parts = {0};
    struct span metadata = split(text, &parts);
    parts.broken |= !metadata_read(&parts.scratch, metadata, &parts.metadata);
    if (kind != KIND_RESOURCE)
        parts.broken |= !metadata_read_entries(&parts.scratch, &parts.metadata);

    struct object *object = arena_alloc(&parts.scratch, sizeof(*object));
    *object = (struct object){.kind = kind, .version = parts.metadata.version};
    read_metadata(object, &parts);
    parts.broken |= (object->namespace == NULL && kind != KIND_NODE) || object->name == NULL || object->uid == NULL ||
                    object->version == 0;
    if (!parts.broken)
        readers[kind](object, &parts);
    object->digest = hash_text(hash_text(object->digest + object->mislabelled, object->uid), object->owner_uid);
    if (parts.metadata.deleted != NULL)
        object_set_terminating(object);
    if (parts.broken)
        error_set(err, "the server sent a malformed %s", kind_name(kind));
    struct object *packed = parts.broken ? NULL : object_pack(object);
    arena_free(&object->arena);
    arena_free(&parts.scratch);
    return packed;
}

struct object *object_read_identity(enum kind kind, struct span text)
{
    struct parts parts = {0};
    struct span metadata = split(text, &parts);
    struct object object = {.kind = kind, .version = metadata_version(metadata)};
    struct arena *own = &object.arena;
    const char *name = span_text(own, scan_member(metadata, "name"));
    const char *cluster = span_text(own, scan_member(scan_member(metadata, "labels"), LABEL_CLUSTER));
    object.namespace = parts_copy_name(own, span_text(own, scan_member(metadata, "namespace")));
    object.cluster = parts_copy_name(own, kind == KIND_RESOURCE ? name : cluster);
    char *shown = arena_printf(own, "%.253s", text_or(name, ""));
    text_make_utf8(shown);
    text_blank_controls(shown);
    object.name = shown;
    bool is_known = !parts.broken && name != NULL && object.namespace != NULL && object.version != 0;
    struct object *packed = is_known ? object_pack(&object) : NULL;
    arena_free(own);
    return packed;
}

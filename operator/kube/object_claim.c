#include "operator/kube/object_claim.h"

#include "base/encode.h"
#include "crd/names.h"
#include "crd/quantity.h"

#include <string.h>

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

void object_read_claim(struct object *object, struct parts *parts)
{
    struct arena *arena = &object->arena;
    json_t *spec = PARSE_ONLY(parts, parts->spec, "volumeName", "resources", "storageClassName");
    json_t *status = PARSE_ONLY(parts, parts->status, "phase", "capacity", "conditions", "allocatedResourceStatuses");
    struct claim *claim = &object->claim;
    object->volume = parts_copy_name(arena, json_text_at(spec, "volumeName"));
    *claim = (struct claim){
        .name = object->name,
        .uid = object->uid,
        .set = text_or(object->set_name, ""),
        .group = arena_string(arena, text_or(label(&parts->metadata, LABEL_GROUP), "")),
        .pod = name_of_pod(arena, text_or(object->set_name, ""), name_ordinal(object->name)),
        .cluster_uuid = arena_string(arena, annotation(&parts->metadata, ANNOTATION_CLUSTER_UUID)),
        .storage_class = parts_copy_name(arena, json_text_at(spec, "storageClassName")),
        .storage_shape = hash_parse(annotation(&parts->metadata, ANNOTATION_STORAGE)),
        .restored = arena_string(arena, annotation(&parts->metadata, ANNOTATION_RESTORED)),
        .bound = object->volume != NULL || text_equal(json_text_at(status, "phase"), "Bound"),
        .created_ms = time_parse(parts->metadata.created),
    };
    if (text_ends(claim->name, claim->pod) && strlen(claim->name) > strlen(claim->pod))
        claim->template = arena_copy(arena, claim->name, strlen(claim->name) - strlen(claim->pod) - 1);
    quantity_parse(json_text_at(spec, "resources.requests.storage"), &claim->requested);
    version_parse(annotation(&parts->metadata, ANNOTATION_JOINED_VERSION), &claim->version);
    read_growth(arena, status, claim);
    object->owner_uid = parts_read_owners(object, parts);
    const int64_t numbers[] = {
        claim->bound,         claim->requested,     claim->capacity,      claim->remount_since_ms,
        claim->version.major, claim->version.minor, claim->version.patch, claim->restored != NULL};
    object->digest = hash_text(hash_text(HASH_START, claim->cluster_uuid), claim->growth_failure);
    object->digest = hash_bytes(hash_text(object->digest, claim->storage_class), numbers, sizeof(numbers));
    json_decref(spec);
    json_decref(status);
}

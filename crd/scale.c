/* A group's `scale`, and spec.recovery.vacateOnTaints. */
#include "crd/names.h"
#include "crd/parts.h"
#include "crd/quantity.h"

enum { TAINTS_MAX = 32 };

static const struct shape_rule scale_rules[] = {
    {"scale", SHAPE_OBJECT},
    {"scale.min", SHAPE_COUNT},
    {"scale.max", SHAPE_COUNT},
    {"scale.storage", SHAPE_OBJECT},
    {"scale.storage.max", SHAPE_QUANTITY},
};

void scale_read_bounds(struct reader *reader, struct field node_set, struct group *group)
{
    field_expect_all(reader, node_set, scale_rules, COUNT_OF(scale_rules));
    struct field min = field_at(reader, node_set, "scale.min");
    struct field max = field_at(reader, node_set, "scale.max");
    json_int_t least = json_integer_value(min.value);
    json_int_t most = json_integer_value(max.value);
    if (min.value == NULL && max.value == NULL)
        return;
    if (min.value == NULL || max.value == NULL) {
        field_error(reader, min.value == NULL ? min : max, "is required: set both min and max");
    } else if (most < 1 || most > GROUP_COUNT_MAX) {
        field_error(reader, max, "must be from 1 to %d", GROUP_COUNT_MAX);
    } else if (least < 0 || least > most) {
        field_error(reader, min, "must be from 0 to max");
    } else {
        group->scale.min = (int)least;
        group->scale.max = (int)most;
        group->count = group_clamp(group, group->count);
        group->count_left_out = false;
    }
}

static void read_storage_max(struct reader *reader, struct field max, struct group *group)
{
    if (max.value == NULL || !field_quantity(max.value, &group->scale.storage_max))
        return;
    bool has_data_claim = false;
    EACH (claim, group->claims) {
        if (!claim->holds_data)
            continue;
        has_data_claim = true;
        json_t *json = json_reparse(claim->json);
        if (claim->bytes > group->scale.storage_max)
            field_error(reader, max, "must be at least the size of claim %s, which is %s", claim->name,
                        quantity_format(&reader->scratch, claim->bytes));
        if (json_at(json, "spec.resources.limits.storage") != NULL)
            field_error(reader, max, "cannot be used with a storage limit: remove that from claim %s", claim->name);
        json_decref(json);
    }
    if (!has_data_claim)
        field_error(reader, max, "needs a claim in volumeClaimTemplates that holds the data directory");
    if ((group->roles & ROLES_HOLDING_SHARDS) == ROLE_DATA_FROZEN)
        field_error(reader, max, "cannot be used for the frozen tier, whose cache fills any disk");
}

/* A pod that tolerates the taint could be rebuilt on the same host, again and again. */
static uint32_t tolerated_taints(const struct spec *spec, const json_t *tolerations)
{
    uint32_t tolerated = 0;
    size_t index;
    json_t *toleration;
    json_array_foreach (tolerations, index, toleration) {
        const char *key = json_text_of(toleration, "key");
        const char *effect = json_text_of(toleration, "effect");
        bool allows_scheduling = text_is_empty(effect) || text_equal(effect, "NoSchedule");
        for (int i = 0; allows_scheduling && i < spec->vacate_taints.count; i++)
            tolerated |= text_is_empty(key) || text_equal(key, spec->vacate_taints.items[i]) ? UINT32_C(1) << i : 0;
    }
    return tolerated;
}

void scale_read_group(struct reader *reader, struct field node_set, struct group *group)
{
    struct field scale = field_key(reader, node_set, "scale");
    struct field storage = field_key(reader, scale, "storage");
    if (group_scales(group) && (group->roles & ROLE_MASTER) != 0)
        field_error(reader, field_key(reader, scale, "max"),
                    "is not for a group with the master role: give the masters a group of their own");
    if (group_scales(group) && group->scale.min == 0 && roles_keep_state(group->roles))
        field_error(reader, field_key(reader, scale, "min"), "must be 1 or more for a group that holds data");
    if (storage.value != NULL && json_object_get(storage.value, "max") == NULL)
        field_error(reader, field_key(reader, storage, "max"), "is required: it is the size up to which claims grow");
    read_storage_max(reader, field_key(reader, storage, "max"), group);
    reader->spec->has_scale |= group_scales(group) || group->scale.storage_max > 0;
    group->tolerated_taints = tolerated_taints(reader->spec, json_at(node_set.value, "podTemplate.spec.tolerations"));
}

/* An older CRD drops the fields that it does not know, unless the client asks for strict validation. */
void scale_warn_of_dropped_fields(struct reader *reader, struct field resource)
{
    static const char *const DROPPED = "was in the last applied manifest, and is not in the resource. Unless you "
                                       "removed it, apply this release's deploy/crd.yaml, and then the manifest again";
    const char *text = json_text_of(json_at(resource.value, "metadata.annotations"), ANNOTATION_LAST_APPLIED);
    if (text == NULL || (strstr(text, "\"scale\"") == NULL && strstr(text, "\"vacateOnTaints\"") == NULL))
        return;
    struct error ignored;
    json_t *applied = json_parse(text, strlen(text), &ignored);
    struct field taints = field_at(reader, resource, "spec.recovery.vacateOnTaints");
    if (taints.value == NULL && json_is_array(json_at(applied, "spec.recovery.vacateOnTaints")))
        field_warn(reader, taints, "%s", DROPPED);
    struct field node_sets = field_at(reader, resource, "spec.nodeSets");
    for (size_t i = 0; i < json_array_size(node_sets.value); i++) {
        const json_t *was = json_array_get(json_at(applied, "spec.nodeSets"), i);
        struct field node_set = field_item(reader, node_sets, i);
        if (json_object_size(json_object_get(was, "scale")) > 0 && json_object_get(node_set.value, "scale") == NULL &&
            text_equal(json_text_of(was, "name"), json_text_of(node_set.value, "name")))
            field_warn(reader, field_key(reader, node_set, "scale"), "%s", DROPPED);
    }
    json_decref(applied);
}

void scale_read_taints(struct reader *reader, struct field list)
{
    /* These are Karpenter's, since and before its version 1, and the cluster autoscaler's. */
    static const char *defaults[] = {"karpenter.sh/disrupted", "karpenter.sh/disruption",
                                     "ToBeDeletedByClusterAutoscaler"};
    struct spec *spec = reader->spec;
    spec->has_own_taints = list.value != NULL;
    if (list.value == NULL)
        spec->vacate_taints = (names){defaults, COUNT_OF(defaults), 0};
    if (!field_expect(reader, list, SHAPE_TEXT_LIST))
        return;
    if (json_array_size(list.value) > TAINTS_MAX)
        field_error(reader, list, "may have %d keys at most", TAINTS_MAX);
    for (size_t i = 0; i < json_array_size(list.value) && i < TAINTS_MAX; i++) {
        struct field item = field_item(reader, list, i);
        const char *key = text_or(json_string_value(item.value), "");
        if (!field_is_label_key(key))
            field_error(reader, item, "must be a taint's key alone, such as example.com/retire");
        /* Kubernetes sets these on a Node that is only restarting, or is short of something for a while. */
        else if (text_starts(key, "node.kubernetes.io/"))
            field_warn(reader, item, "is also set on Nodes that come back, whose pods are then rebuilt for nothing");
        names_add(&spec->arena, &spec->vacate_taints, arena_string(&spec->arena, key));
    }
}

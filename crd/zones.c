/* nodeSets[].zoneAwareness. One group's makes every node tell the engine its zone. */
#include "crd/names.h"
#include "crd/parts.h"

static const struct shape_rule rules[] = {{"topologyKey", SHAPE_TEXT}, {"zones", SHAPE_TEXT_LIST}};

void zones_check_exposed(struct reader *reader, struct field field, const char *key)
{
    if (site_exposes_label(&reader->spec->site, key))
        return;
    if (reader->spec->site.unknown)
        field_warn(reader, field, "names %.100s, which Drover refuses unless its --exposed-node-labels allows it", key);
    else
        field_error(reader, field,
                    "names %.100s, which Drover's --exposed-node-labels does not allow. A pod that needs this Node "
                    "label cannot start until the flag allows it",
                    key);
}

static void read_key(struct reader *reader, struct field awareness, const void *context)
{
    (void)context;
    struct spec *spec = reader->spec;
    if (!json_is_object(awareness.value))
        return;
    field_expect_all(reader, awareness, rules, COUNT_OF(rules));
    struct field field = field_key(reader, awareness, "topologyKey");
    const char *key = text_is_empty(json_string_value(field.value)) ? LABEL_ZONE : json_string_value(field.value);
    if (!field_is_label_key(key))
        field_error(reader, field, "must be a label's key, such as " LABEL_ZONE);
    else if (spec->zone_key != NULL && !text_equal(spec->zone_key, key))
        field_error(reader, field, "must be %s, as in another group: a cluster has one kind of zone", spec->zone_key);
    else
        spec->zone_key = arena_string(&spec->arena, key);
    if (text_equal(spec->zone_key, key))
        zones_check_exposed(reader, field, key);
}

void zones_read_key(struct reader *reader, struct field node_sets)
{
    field_each(reader, node_sets, "[].zoneAwareness", read_key, NULL);
}

/* Removes from `zones`, whose keys are names, those that an expression about the zone's label rules out. Returns what
 * is left, and takes `zones` over. */
static json_t *narrow(json_t *zones, const json_t *expression)
{
    const char *relation = json_text_of(expression, "operator");
    json_t *left = text_equal(relation, "In") ? json_object() : json_incref(zones);
    size_t index;
    json_t *value;
    json_array_foreach (json_object_get(expression, "values"), index, value) {
        const char *zone = text_or(json_string_value(value), "");
        if (text_equal(relation, "NotIn"))
            json_object_del(left, zone);
        else if (left != zones && json_object_get(zones, zone) != NULL)
            json_object_set_new(left, zone, json_true());
    }
    json_decref(zones);
    return left;
}

/* Returns true if a term of the user's Node affinity admits one of the zones, or any zone if there are none. */
static bool admits(const json_t *term, const char *key, const names *wanted)
{
    json_t *zones = json_object();
    EACH (zone, *wanted)
        json_object_set_new(zones, *zone, json_true());
    bool open = true;
    size_t index;
    json_t *expression;
    json_array_foreach (json_object_get(term, "matchExpressions"), index, expression) {
        if (!text_equal(json_text_of(expression, "key"), key))
            continue;
        open &= !text_equal(json_text_of(expression, "operator"), "DoesNotExist");
        zones = narrow(zones, expression);
    }
    open &= wanted->count == 0 || json_object_size(zones) > 0;
    json_decref(zones);
    return open;
}

static void check_affinity(struct reader *reader, struct field node_set, const struct group *group)
{
    const char *key = reader->spec->zone_key;
    struct field affinity = field_at(reader, node_set, "podTemplate.spec.affinity.nodeAffinity");
    const json_t *terms = json_at(affinity.value, "requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms");
    bool admitted = key == NULL || json_array_size(terms) == 0;
    for (size_t i = 0; !admitted && i < json_array_size(terms); i++)
        admitted = admits(json_array_get(terms, i), key, &group->zones);
    if (!admitted)
        field_error(reader, affinity, "rules out every zone that zoneAwareness allows, so no pod could be scheduled");
}

void zones_read_group(struct reader *reader, struct field node_set, struct group *group)
{
    struct arena *arena = &reader->spec->arena;
    size_t index;
    json_t *zone;
    group->spreads_over_zones = json_is_object(json_object_get(node_set.value, "zoneAwareness"));
    json_array_foreach (json_at(node_set.value, "zoneAwareness.zones"), index, zone)
        *LIST_ADD(arena, group->zones) = arena_string(arena, text_or(json_string_value(zone), ""));
    check_affinity(reader, node_set, group);
}

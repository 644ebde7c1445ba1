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

static bool rules_out(const json_t *expression, const char *zone)
{
    const char *relation = json_text_of(expression, "operator");
    bool listed = false;
    size_t index;
    json_t *value;
    json_array_foreach (json_object_get(expression, "values"), index, value)
        listed |= text_equal(json_string_value(value), zone);
    return text_equal(relation, "DoesNotExist") || (zone != NULL && text_equal(relation, listed ? "NotIn" : "In"));
}

/* Returns true if some term of the user's Node affinity admits the zone, or with NULL any zone. */
static bool admits(const json_t *terms, const char *key, const char *zone)
{
    size_t index;
    json_t *term;
    json_array_foreach (terms, index, term) {
        bool open = true;
        size_t at;
        json_t *expression;
        json_array_foreach (json_object_get(term, "matchExpressions"), at, expression)
            open &= !text_equal(json_text_of(expression, "key"), key) || !rules_out(expression, zone);
        if (open)
            return true;
    }
    return json_array_size(terms) == 0;
}

static void check_affinity(struct reader *reader, struct field node_set, const struct group *group)
{
    const char *key = reader->spec->zone_key;
    struct field affinity = field_at(reader, node_set, "podTemplate.spec.affinity.nodeAffinity");
    const json_t *terms = json_at(affinity.value, "requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms");
    bool admitted = key == NULL || (group->zones.count == 0 && admits(terms, key, NULL));
    EACH (zone, group->zones)
        admitted |= admits(terms, key, *zone);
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

/* nodeSets[].zoneAwareness. One group's makes every node tell the engine its zone. */
#include "crd/names.h"
#include "crd/parts.h"

static const struct shape_rule rules[] = {{"topologyKey", SHAPE_TEXT}, {"zones", SHAPE_TEXT_LIST}};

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
}

void zones_read_key(struct reader *reader, struct field node_sets)
{
    field_each(reader, node_sets, "[].zoneAwareness", read_key, NULL);
}

void zones_read_group(struct reader *reader, struct field node_set, struct group *group)
{
    struct arena *arena = &reader->spec->arena;
    size_t index;
    json_t *zone;
    group->spreads_over_zones = json_is_object(json_object_get(node_set.value, "zoneAwareness"));
    json_array_foreach (json_at(node_set.value, "zoneAwareness.zones"), index, zone)
        *LIST_ADD(arena, group->zones) = arena_string(arena, text_or(json_string_value(zone), ""));
}

#include "esclient/placement.h"

#include "esclient/replies.h"

const char *const ES_PLACEMENT_PATHS[PLACEMENT_PARTS] = {
    /* The probe's user has no privilege on any index, so it may not read _cat/shards. */
    [PLACEMENT_SIZES] =
        "/_nodes/stats/indices/store?level=shards&filter_path=nodes.*.indices.shards.*.*.store.size_in_bytes",
    [PLACEMENT_FILTERS] = "/_cluster/state/metadata?filter_path=metadata.indices.*.settings.index.routing.allocation",
    [PLACEMENT_ATTRIBUTES] = "/_cluster/state/nodes?filter_path=nodes.*.attributes",
};

/* The sum of a million such shards fits into 64 bits. */
#define SHARD_BYTES_MAX (INT64_C(1) << 43)

static void note_sizes(struct arena *arena, const char *index, const json_t *copies, json_t *sizes)
{
    size_t at;
    json_t *entry;
    json_array_foreach (copies, at, entry) {
        const char *number;
        json_t *copy;
        json_object_foreach (entry, number, copy) {
            const char *key = CONCAT(arena, number, "/", index);
            int64_t bytes = json_int_at(copy, "store.size_in_bytes", 0);
            if (bytes > json_integer_value(json_object_get(sizes, key)) && bytes <= SHARD_BYTES_MAX)
                json_object_set_new(sizes, key, json_integer(bytes));
        }
    }
}

/* Returns an object from "NUMBER/INDEX" to the bytes of the shard's largest copy. */
static json_t *sizes_by_shard(struct arena *arena, const json_t *stats)
{
    json_t *sizes = json_object();
    const char *id;
    json_t *node;
    json_object_foreach (json_object_get(stats, "nodes"), id, node) {
        const char *index;
        json_t *copies;
        json_object_foreach ((json_t *)json_at(node, "indices.shards"), index, copies)
            note_sizes(arena, index, copies, sizes);
    }
    return sizes;
}

static void read_filters(struct arena *arena, const json_t *allocation, struct shard_placement *shard)
{
    static const char *const kinds[] = {
        [FILTER_REQUIRE] = "require", [FILTER_INCLUDE] = "include", [FILTER_EXCLUDE] = "exclude"};
    for (unsigned kind = 0; kind < COUNT_OF(kinds); kind++) {
        const char *attribute;
        json_t *value;
        json_object_foreach (json_object_get(allocation, kinds[kind]), attribute, value) {
            const char *patterns = arena_string(arena, json_string_value(value));
            if (text_is_empty(patterns))
                continue;
            if (text_equal(attribute, "_tier_preference"))
                shard->tiers = patterns;
            else
                *LIST_ADD(arena, shard->filters) =
                    (struct allocation_filter){kind, arena_string(arena, attribute), patterns};
        }
    }
}

static void read_attributes(struct arena *arena, const json_t *nodes, struct placement *placement)
{
    const char *id;
    json_t *node;
    json_object_foreach ((json_t *)nodes, id, node) {
        const char *name;
        json_t *value;
        json_object_foreach (json_object_get(node, "attributes"), name, value)
            *LIST_ADD(arena, placement->attributes) = (struct node_attribute){
                arena_string(arena, id), arena_string(arena, name), arena_string(arena, json_string_value(value))};
    }
}

int es_read_placement(struct arena *arena, const struct http_reply replies[PLACEMENT_PARTS], struct engine *engine,
                      struct error *err)
{
    json_t *bodies[PLACEMENT_PARTS] = {0};
    int read = 0;
    while (read < PLACEMENT_PARTS && (bodies[read] = es_read_json(&replies[read], err)) != NULL)
        read++;
    if (read == PLACEMENT_PARTS) {
        struct placement *placement = arena_alloc(arena, sizeof(*placement));
        placement->shards = ARENA_ARRAY(arena, struct shard_placement, engine->shards.count);
        json_t *sizes = sizes_by_shard(arena, bodies[PLACEMENT_SIZES]);
        const json_t *indices = json_at(bodies[PLACEMENT_FILTERS], "metadata.indices");
        EACH (shard, engine->shards) {
            struct shard_placement *item = &placement->shards[shard - engine->shards.items];
            item->bytes =
                json_integer_value(json_object_get(sizes, arena_printf(arena, "%d/%s", shard->number, shard->index)));
            read_filters(arena, json_at(json_object_get(indices, shard->index), "settings.index.routing.allocation"),
                         item);
        }
        read_attributes(arena, json_object_get(bodies[PLACEMENT_ATTRIBUTES], "nodes"), placement);
        json_decref(sizes);
        engine->placement = placement;
    }
    for (int i = 0; i < read; i++)
        json_decref(bodies[i]);
    return read == PLACEMENT_PARTS ? 0 : -1;
}

/* The master's cluster state. It is scanned and never made a tree, because it has a part for every copy of a shard. */
#include "base/json.h"
#include "base/scan.h"
#include "esclient/replies.h"

#include <limits.h>
#include <string.h>

#define BLOCK_NOT_RECOVERED "1"

struct reading {
    struct arena *arena;
    struct engine *engine;
    json_t *node_indices; /* by ID */
    json_t *routed;       /* has the name of each index in the routing table */
    LIST(struct copy) copies;
    int shards_read;
    bool broken;
};

/* An object that is not there has no members. */
static struct scan open_or_empty(struct span text)
{
    return scan_open(text.at != NULL ? text : (struct span){"{}", 2});
}

static void pick(struct reading *reading, struct span object, struct span *values, const char *const *keys)
{
    struct scan scan = open_or_empty(object);
    scan_pick(&scan, keys, values);
    reading->broken |= scan.broken;
}
#define PICK(reading, object, values, ...) pick(reading, object, values, (const char *const[]){__VA_ARGS__, NULL})

static struct span member(struct reading *reading, struct span object, const char *key)
{
    struct span value = {0};
    PICK(reading, object, &value, key);
    return value;
}

static void read_nodes(struct reading *reading, struct span nodes)
{
    struct arena *arena = reading->arena;
    struct scan scan = open_or_empty(nodes);
    for (struct span key, value; scan_next(&scan, &key, &value);) {
        struct span at[2] = {0};
        PICK(reading, value, at, "name", "transport_address");
        struct node node = {span_key_text(arena, key), span_text(arena, at[0]),
                            es_read_address(arena, span_text(arena, at[1]))};
        if (node.id == NULL || node.name == NULL)
            continue;
        json_object_set_new(reading->node_indices, node.id, json_integer(reading->engine->nodes.count));
        *LIST_ADD(arena, reading->engine->nodes) = node;
    }
    reading->broken |= scan.broken;
}

static int node_index(const struct reading *reading, struct span quoted_id)
{
    struct span id = span_inside(quoted_id);
    const json_t *index = id.at != NULL ? json_object_getn(reading->node_indices, id.at, id.bytes) : NULL;
    if (index == NULL && id.at != NULL && !span_is_plain(id))
        index = json_object_get(reading->node_indices, span_text(reading->arena, quoted_id));
    return index != NULL ? (int)json_integer_value(index) : NO_NODE;
}

static void add_text(struct reading *reading, names *list, struct span value)
{
    const char *text = span_text(reading->arena, value);
    if (text != NULL)
        names_add(reading->arena, list, text);
}

static names read_texts(struct reading *reading, struct span array)
{
    names list = {0};
    struct scan scan = open_or_empty(array);
    for (struct span key, value; scan_next(&scan, &key, &value);)
        add_text(reading, &list, value);
    reading->broken |= scan.broken;
    return list;
}

static void read_voting(struct reading *reading, struct span coordination)
{
    enum { COMMITTED, ACCEPTED, EXCLUSIONS, FIELDS };
    struct engine *engine = reading->engine;
    struct span at[FIELDS] = {0};
    PICK(reading, coordination, at, "last_committed_config", "last_accepted_config", "voting_config_exclusions");
    engine->voters = read_texts(reading, at[COMMITTED]);
    names accepted = read_texts(reading, at[ACCEPTED]);
    engine->voters_changing = accepted.count != engine->voters.count;
    EACH (voter, accepted)
        engine->voters_changing |= !names_have(&engine->voters, *voter);

    struct scan scan = open_or_empty(at[EXCLUSIONS]);
    for (struct span key, exclusion; scan_next(&scan, &key, &exclusion);) {
        add_text(reading, &engine->voting_excluded, member(reading, exclusion, "node_id"));
        add_text(reading, &engine->voting_excluded, member(reading, exclusion, "node_name"));
    }
    reading->broken |= scan.broken;
}

static void read_running_snapshot(struct reading *reading, struct span custom)
{
    if (custom.at == NULL)
        return;
    struct scan scan = open_or_empty(member(reading, custom, "snapshots"));
    struct span key;
    struct span first;
    if (scan_next(&scan, &key, &first))
        reading->engine->running_snapshot =
            arena_printf(reading->arena, "%.255s",
                         text_or(span_text(reading->arena, member(reading, first, "snapshot")), "unknown"));
    reading->broken |= scan.broken;
}

/* The next three start after their value's key in `outer`. They return whether it had all that it should. */
static bool read_copy(struct reading *reading, struct scan *outer, struct copy *copy, bool *search_only)
{
    static const char *const states[] = {"UNASSIGNED", "INITIALIZING", "STARTED", "RELOCATING"};
    enum { STATE, PRIMARY, NODE, TARGET, SEARCH_ONLY, FIELDS };
    struct span at[FIELDS] = {0};
    struct scan scan = scan_enter(outer);
    SCAN_PICK(&scan, at, "state", "primary", "node", "relocating_node", "searchOnly");
    scan_leave(outer, &scan);
    *search_only = span_is(at[SEARCH_ONLY], "true");
    copy->primary = span_is(at[PRIMARY], "true");
    copy->node = node_index(reading, at[NODE]);
    copy->target = node_index(reading, at[TARGET]);
    for (enum copy_state state = COPY_UNASSIGNED; state <= COPY_RELOCATING; state++) {
        if (span_is(span_inside(at[STATE]), states[state])) {
            copy->state = state;
            /* A node that has just left can be missing from a state that still routes shards to it. */
            return (state == COPY_UNASSIGNED) == (span_inside(at[NODE]).at == NULL) &&
                   (state != COPY_RELOCATING || span_inside(at[TARGET]).at != NULL);
        }
    }
    return false;
}

/* OpenSearch's search replicas are left out: they are caches of a remote store, and never become primaries. So is a
 * shard that has no other copy. */
static bool read_shard(struct reading *reading, struct scan *outer, struct shard shard)
{
    int primaries = 0;
    int caches = 0;
    struct scan scan = scan_enter(outer);
    reading->copies.count = 0;
    for (struct span key; scan_key(&scan, &key);) {
        struct copy copy;
        bool search_only = false;
        if (!read_copy(reading, &scan, &copy, &search_only))
            return false;
        primaries += copy.primary && !search_only;
        caches += search_only;
        if (!search_only)
            *LIST_ADD(reading->arena, reading->copies) = copy;
    }
    scan_leave(outer, &scan);
    reading->shards_read++;
    shard.copy_count = reading->copies.count;
    if (shard.copy_count == 0)
        return caches > 0;
    shard.copies = arena_copy(reading->arena, reading->copies.items, sizeof(struct copy) * (size_t)shard.copy_count);
    *LIST_ADD(reading->arena, reading->engine->shards) = shard;
    return primaries == 1;
}

static bool read_index(struct reading *reading, struct scan *outer, const char *name)
{
    int before = reading->shards_read;
    struct scan index = scan_enter(outer);
    while (scan_to_key(&index, "shards")) {
        struct scan shards = scan_enter(&index);
        for (struct span key; scan_key(&shards, &key);) {
            struct shard shard = {.index = name, .number = span_count(key)};
            if (shard.number < 0 || !read_shard(reading, &shards, shard))
                return false;
        }
        scan_leave(&index, &shards);
    }
    scan_leave(outer, &index);
    return !index.broken && reading->shards_read > before;
}

static int read_routing(struct reading *reading, struct span table, struct error *err)
{
    struct scan scan = open_or_empty(table);
    while (scan_to_key(&scan, "indices")) {
        struct scan indices = scan_enter(&scan);
        for (struct span key; scan_key(&indices, &key);) {
            const char *name = span_key_text(reading->arena, key);
            if (name == NULL || !read_index(reading, &indices, name))
                return error_set(err, "its routing table for index %.200s is incomplete", text_or(name, "?"));
            json_object_set_new(reading->routed, name, json_true());
        }
        scan_leave(&scan, &indices);
    }
    reading->broken |= scan.broken;
    return 0;
}

/* auto_expand_replicas is "false", or a range of replicas such as "0-all". */
static void read_index_settings(struct reading *reading, const char *name, struct span index)
{
    struct span settings = member(reading, member(reading, index, "settings"), "index");
    struct span range = span_inside(member(reading, settings, "auto_expand_replicas"));
    const char *dash = range.at != NULL ? memchr(range.at, '-', range.bytes) : NULL;
    int least = dash != NULL ? span_count((struct span){range.at, (size_t)(dash - range.at)}) : -1;
    if (least >= 0 && least < INT_MAX)
        *LIST_ADD(reading->arena, reading->engine->expanding) = (struct expanding_index){name, least + 1};
    struct span enable = member(reading, member(reading, member(reading, settings, "routing"), "allocation"), "enable");
    if (enable.at != NULL && !span_is(enable, "\"all\""))
        *LIST_ADD(reading->arena, reading->engine->restricted) = name;
}

static int check_routing(struct reading *reading, struct span indices, struct error *err)
{
    struct engine *engine = reading->engine;
    struct scan scan = open_or_empty(indices);
    for (struct span key, index; engine->recovered && scan_next(&scan, &key, &index);) {
        const char *name = text_or(span_key_text(reading->arena, key), "?");
        read_index_settings(reading, name, index);
        if (json_object_get(reading->routed, name) != NULL)
            continue;
        if (!span_is(member(reading, index, "state"), "\"close\""))
            return error_set(err, "its routing table lacks index %.200s", name);
        engine->unrouted_index = name;
    }
    reading->broken |= scan.broken;
    /* An empty table is filtered away, so only the health can tell it from one that was left out. */
    if (reading->shards_read == 0 &&
        engine->health.active + engine->health.unassigned + engine->health.initializing > 0)
        return error_set(err, "its reply has no routing table");
    return 0;
}

static int read_state(struct reading *reading, struct span body, bool with_shards, struct error *err)
{
    enum {
        UUID,
        MASTER,
        MANAGER,
        BLOCKS,
        NODES,
        METADATA,
        ROUTING,
        SNAPSHOTS,
        COMMITTED,
        COORDINATION,
        INDICES,
        FIELDS
    };
    struct engine *engine = reading->engine;
    struct span at[FIELDS] = {0};
    PICK(reading, body, at, "cluster_uuid", "master_node", "cluster_manager_node", "blocks", "nodes", "metadata",
         "routing_table", "snapshots");
    if (reading->broken)
        return -1;
    PICK(reading, at[METADATA], at + COMMITTED, "cluster_uuid_committed", "cluster_coordination", "indices");
    read_nodes(reading, at[NODES]);
    engine->master = node_index(reading, span_inside(at[MANAGER]).at != NULL ? at[MANAGER] : at[MASTER]);
    engine->uuid = span_text(reading->arena, at[UUID]);
    engine->uuid_committed = (engine->zen1 || span_is(at[COMMITTED], "true")) && !text_equal(engine->uuid, "_na_");
    engine->recovered = member(reading, member(reading, at[BLOCKS], "global"), BLOCK_NOT_RECOVERED).at == NULL;
    read_voting(reading, at[COORDINATION]);
    read_running_snapshot(reading, at[SNAPSHOTS]);

    if (engine->master == NO_NODE)
        return error_set(err, "it knows no master");
    if (text_is_empty(engine->uuid) || (engine->voters.count == 0 && !engine->zen1))
        return error_set(err, "its state reply is incomplete");
    if (with_shards && (read_routing(reading, at[ROUTING], err) != 0 || check_routing(reading, at[INDICES], err) != 0))
        return -1;
    return 0;
}

int es_read_state(struct arena *arena, const struct http_reply *reply, bool with_shards, struct engine *engine,
                  struct error *err)
{
    if (!http_ok(reply))
        return es_read_failure(reply, err);
    struct reading reading = {.arena = arena, .engine = engine, .node_indices = json_object(), .routed = json_object()};
    int result = read_state(&reading, (struct span){reply->body, reply->body_bytes}, with_shards, err);
    json_decref(reading.node_indices);
    json_decref(reading.routed);
    return reading.broken ? error_set(err, "its state reply is cut short or malformed") : result;
}

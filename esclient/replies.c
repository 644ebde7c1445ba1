#include "esclient/replies.h"

#include "base/json.h"
#include "base/scan.h"
#include "base/sorted.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

int es_read_failure(const struct http_reply *reply, struct error *err)
{
    if (reply->status == 0)
        return error_set(err, "%s", text_or(reply->failure, "no reply"));
    struct error ignored;
    json_t *body = json_parse(reply->body, reply->body_bytes, &ignored);
    const char *type = json_text_at(body, "error.type");
    if (text_ends(type, "_not_discovered_exception"))
        error_set(err, "it knows no master");
    else
        error_set(err, "HTTP %d%s%.300s", reply->status, type != NULL ? ", " : "",
                  text_or(json_text_at(body, "error.reason"), text_or(type, "")));
    json_decref(body);
    return -1;
}

const char *es_read_address(struct arena *arena, const char *transport)
{
    const char *port = transport != NULL ? strrchr(transport, ':') : NULL;
    if (port == NULL)
        return NULL;
    size_t brackets = *transport == '[' && port - transport >= 2 ? 1 : 0;
    return arena_copy(arena, transport + brackets, (size_t)(port - transport) - 2 * brackets);
}

json_t *es_read_json(const struct http_reply *reply, struct error *err)
{
    if (!http_ok(reply)) {
        es_read_failure(reply, err);
        return NULL;
    }
    return json_parse(reply->body, reply->body_bytes, err);
}

int es_read_health(const struct http_reply *reply, struct engine *engine, struct error *err)
{
    static const char *const colors[] = {[COLOR_GREEN] = "green", [COLOR_YELLOW] = "yellow", [COLOR_RED] = "red"};
    enum { STATUS, NODES, ACTIVE, INITIALIZING, RELOCATING, UNASSIGNED, DELAYED, FETCHES, TASKS, FIELDS };
    if (!http_ok(reply))
        return es_read_failure(reply, err);
    const struct span zero = {"0", 1};
    struct span at[FIELDS] = {[DELAYED] = zero, [FETCHES] = zero, [TASKS] = zero};
    struct scan scan = scan_open((struct span){reply->body, reply->body_bytes});
    SCAN_PICK(&scan, at, "status", "number_of_nodes", "active_shards", "initializing_shards", "relocating_shards",
              "unassigned_shards", "delayed_unassigned_shards", "number_of_in_flight_fetch", "number_of_pending_tasks");
    struct health health = {
        .nodes = span_count(at[NODES]),
        .active = span_count(at[ACTIVE]),
        .initializing = span_count(at[INITIALIZING]),
        .relocating = span_count(at[RELOCATING]),
        .unassigned = span_count(at[UNASSIGNED]),
        .delayed = span_count(at[DELAYED]),
        .fetches = span_count(at[FETCHES]),
        .pending_tasks = span_count(at[TASKS]),
    };
    for (enum color color = COLOR_GREEN; color <= COLOR_RED; color++) {
        if (span_is(span_inside(at[STATUS]), colors[color]))
            health.color = color;
    }
    if (scan.broken || health.color == COLOR_UNKNOWN || health.nodes < 1 || health.active < 0 ||
        health.initializing < 0 || health.relocating < 0 || health.unassigned < 0)
        return error_set(err, "its health reply is incomplete");
    engine->health = health;
    return 0;
}

/* A list setting comes back as it was put: as text or as an array. */
static const char *setting_text(struct arena *arena, const json_t *value)
{
    if (!json_is_array(value))
        return arena_string(arena, json_string_value(value));
    names entries = {0};
    size_t index;
    json_t *entry;
    json_array_foreach (value, index, entry)
        *LIST_ADD(arena, entries) = text_or(json_string_value(entry), "");
    return names_join(arena, &entries, ",");
}

static void read_remotes(struct arena *arena, const json_t *values, struct engine *engine)
{
    static const char prefix[] = "cluster.remote.";
    static const char suffix[] = ".seeds";
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)values, key, value) {
        const char *rest = text_starts(key, prefix) ? key + strlen(prefix) : NULL;
        if (rest != NULL && text_ends(rest, suffix))
            *LIST_ADD(arena, engine->remotes) = (struct remote_setting){
                arena_copy(arena, rest, strlen(rest) - strlen(suffix)), setting_text(arena, value)};
        if (text_starts(key, METADATA_REMOTE_PREFIX))
            *LIST_ADD(arena, engine->metadata.remotes) = arena_string(arena, key + strlen(METADATA_REMOTE_PREFIX));
    }
}

static void read_archived(struct arena *arena, const json_t *values, struct engine *engine)
{
    enum { ARCHIVED_MAX = 50 };
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)values, key, value) {
        if (text_starts(key, "archived.") && engine->archived.count < ARCHIVED_MAX)
            *LIST_ADD(arena, engine->archived) =
                (struct archived_setting){arena_printf(arena, "%.200s", key),
                                          arena_printf(arena, "%.600s", text_or(setting_text(arena, value), ""))};
    }
}

static void read_recoveries(struct arena *arena, const json_t *body, struct engine *engine)
{
    static const char *const keys[] = {SETTINGS_OF_RECOVERIES};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        engine->recoveries[i] =
            arena_string(arena, text_or(json_text_of(json_object_get(body, "transient"), keys[i]),
                                        json_text_of(json_object_get(body, "persistent"), keys[i])));
}

int es_read_settings(struct arena *arena, const struct http_reply *reply, struct engine *engine, struct error *err)
{
    json_t *body = es_read_json(reply, err);
    if (body == NULL)
        return -1;
    bool whole = true;
    for (int layer = 0; layer < WRITABLE_LAYERS; layer++) {
        const json_t *values = json_object_get(body, layer == LAYER_TRANSIENT ? "transient" : "persistent");
        whole &= json_is_object(values) && json_object_get(values, "cluster") == NULL;
        engine->exclude[layer] = setting_text(arena, json_object_get(values, SETTING_EXCLUDE));
        engine->exclude_ids[layer] = setting_text(arena, json_object_get(values, SETTING_EXCLUDE_IDS));
        engine->metadata.exclude_ids[layer] = setting_text(arena, json_object_get(values, METADATA_EXCLUDE_IDS));
        engine->enable[layer] = setting_text(arena, json_object_get(values, SETTING_ENABLE));
        engine->metadata.exclude[layer] = setting_text(arena, json_object_get(values, METADATA_EXCLUDE));
        engine->metadata.enable[layer] = setting_text(arena, json_object_get(values, METADATA_ENABLE));
        engine->rebalance[layer] = setting_text(arena, json_object_get(values, SETTING_REBALANCE));
        engine->metadata.rebalance[layer] = setting_text(arena, json_object_get(values, METADATA_REBALANCE));
        long minimum = strtol(text_or(json_text_of(values, SETTING_MINIMUM_MASTERS), "0"), NULL, 10);
        engine->minimum_masters[layer] = minimum > 0 && minimum < INT_MAX ? (int)minimum : 0;
        read_archived(arena, values, engine);
    }
    const json_t *persistent = json_object_get(body, "persistent");
    engine->metadata.voter = setting_text(arena, json_object_get(persistent, METADATA_VOTER));
    engine->awareness = setting_text(arena, json_object_get(persistent, SETTING_AWARENESS));
    engine->metadata.lifted_awareness = json_object_get(persistent, METADATA_AWARENESS) != NULL;
    engine->metadata.move = setting_text(arena, json_object_get(persistent, METADATA_MOVE));
    engine->metadata.released = setting_text(arena, json_object_get(persistent, METADATA_RELEASED));
    read_remotes(arena, persistent, engine);
    read_recoveries(arena, body, engine);
    json_decref(body);
    return whole ? 0 : error_set(err, "its settings reply is incomplete");
}

int es_read_node_infos(struct arena *arena, const struct http_reply *reply, struct engine *engine, struct error *err)
{
    enum { NODES_MAX = 2000, PLUGINS_MAX = 100 };
    json_t *body = es_read_json(reply, err);
    if (body == NULL)
        return -1;
    const char *id;
    json_t *node;
    json_object_foreach (json_object_get(body, "nodes"), id, node) {
        const char *host = json_text_at(node, "attributes." HOST_ATTRIBUTE);
        struct node_info info = {.id = arena_string(arena, id),

                                 .host = host != NULL ? arena_printf(arena, "%.253s", host) : NULL};
        size_t index;
        json_t *item;
        /* filter_path leaves an empty list out. */
        json_array_foreach (json_object_get(node, "roles"), index, item)
            info.roles |= role_parse(text_or(json_string_value(item), ""));
        json_array_foreach (json_object_get(node, "plugins"), index, item) {
            if (json_text_of(item, "name") != NULL && info.plugins.count < PLUGINS_MAX)
                names_add(arena, &info.plugins, arena_printf(arena, "%.100s", json_text_of(item, "name")));
        }
        if (version_parse(json_text_of(node, "version"), &info.version) && engine->node_infos.count < NODES_MAX)
            *LIST_ADD(arena, engine->node_infos) = info;
    }
    const char *name = json_text_of(body, "cluster_name");
    engine->cluster_name = name != NULL ? arena_printf(arena, "%.255s", name) : NULL;
    json_decref(body);
    return name != NULL ? 0 : error_set(err, "its reply about the nodes is incomplete");
}

struct named_span {
    const char *name;
    struct span text;
};

static void read_stores_of(struct arena *arena, struct span text, struct shard *shard)
{
    struct error ignored;
    json_t *body = json_parse(text.at, text.bytes, &ignored);
    const json_t *stores = json_object_get(body, "stores");
    shard->stores_known = json_is_array(stores);
    size_t at;
    json_t *store;
    json_array_foreach (stores, at, store) {
        const char *key;
        json_t *value;
        json_object_foreach (store, key, value) {
            if (json_is_object(value))
                names_add(arena, &shard->stores, arena_string(arena, key));
        }
    }
    json_decref(body);
}

/* The reply has a part for each red shard, so only one of those is a tree at a time. */
int es_read_stores(struct arena *arena, const struct http_reply *reply, struct engine *engine, struct error *err)
{
    enum { INDICES, FAILURES, FIELDS };
    if (!http_ok(reply))
        return es_read_failure(reply, err);
    struct span at[FIELDS] = {{"{}", 2}, {"[]", 2}};
    struct span key;
    struct span value;
    struct scan body = scan_open((struct span){reply->body, reply->body_bytes});
    SCAN_PICK(&body, at, "indices", "failures");
    struct scan failures = scan_open(at[FAILURES]);
    bool every_node_answered = !scan_next(&failures, &key, &value) && !failures.broken;

    LIST(struct named_span) indices = {0};
    struct scan scan = scan_open(at[INDICES]);
    while (scan_next(&scan, &key, &value))
        *LIST_ADD(arena, indices) =
            (struct named_span){text_or(span_key_text(arena, key), ""), scan_member(value, "shards")};
    if (body.broken || scan.broken)
        return error_set(err, "its reply about shard stores is cut short or malformed");
    SORT(indices);
    EACH (shard, engine->shards) {
        const struct named_span *index = FIND(indices, shard->index);
        struct span text = index != NULL && index->text.at != NULL
                               ? scan_member(index->text, arena_printf(arena, "%d", shard->number))
                               : (struct span){0};
        if (text.at != NULL)
            read_stores_of(arena, text, shard);
        shard->stores_known &= every_node_answered;
    }
    return 0;
}

/* `enable` is among them because it may be Drover's own hold. */
static bool has_only_passing_refusals(const json_t *node)
{
    size_t index;
    json_t *decider;
    json_array_foreach (json_object_get(node, "deciders"), index, decider) {
        const char *rule = json_text_at(decider, "decider");
        if (text_equal(json_text_at(decider, "decision"), "NO") && !text_equal(rule, "disk_threshold") &&
            !text_equal(rule, "max_retry") && !text_equal(rule, "enable"))
            return false;
    }
    return true;
}

/* The same decider speaks for index.routing.allocation.enable, which is never Drover's hold. */
static bool is_refused_only_by_cluster_setting(const json_t *deciders)
{
    const json_t *enable = json_find(deciders, "decider", "enable");
    return json_array_size(deciders) == 1 && enable != NULL &&
           strstr(text_or(json_text_at(enable, "explanation"), ""), "index.routing.allocation.enable") == NULL;
}

int es_read_explanation(struct arena *arena, const struct http_reply *reply, const names *leaving,
                        struct explanation *explanation, struct error *err)
{
    enum { RULES_MAX = 8 };
    json_t *body = es_read_json(reply, err);
    if (body == NULL)
        return -1;
    bool is_replica = explanation->question.node == NULL;
    names rules = {0};
    const char *reason = NULL;
    size_t index;
    json_t *node;
    json_array_foreach (json_object_get(body, "node_allocation_decisions"), index, node) {
        if (is_replica ? !has_only_passing_refusals(node)
                       : names_have(leaving, text_or(json_text_of(node, "node_name"), "")))
            continue;
        const json_t *deciders = json_object_get(node, "deciders");
        explanation->placeable |= is_replica && is_refused_only_by_cluster_setting(deciders);
        size_t at;
        json_t *decider;
        json_array_foreach (deciders, at, decider) {
            const char *rule = json_text_at(decider, "decider");
            if (rule == NULL || !text_equal(json_text_at(decider, "decision"), "NO") || rules.count == RULES_MAX ||
                (is_replica && text_equal(rule, "enable")))
                continue;
            /* That a node has a copy already is rarely the whole story. */
            if (reason == NULL || (rules.count == 1 && names_have(&rules, "same_shard") && !names_have(&rules, rule)))
                reason = json_text_at(decider, "explanation");
            names_add(arena, &rules, arena_printf(arena, "%.40s", rule));
        }
    }
    const char *can_allocate = json_text_at(body, "can_allocate");
    explanation->placeable |= text_equal(can_allocate, "yes") || text_equal(can_allocate, "throttled") ||
                              text_equal(can_allocate, "awaiting_info");
    if (is_replica ? rules.count > 0 && text_equal(can_allocate, "no")
                   : text_equal(json_text_at(body, "can_move_to_other_node"), "no")) {
        explanation->rules = rules.count > 0 ? names_join(arena, &rules, ", ") : "the lack of another data node";
        explanation->reason = reason != NULL ? arena_printf(arena, "The engine says: %.300s", reason) : NULL;
    }
    json_decref(body);
    return 0;
}

int es_read_shutdowns(struct arena *arena, const struct http_reply *reply, struct engine *engine, struct error *err)
{
    /* An engine without that API has no route for it, or takes the word for a node's name and lists no node. */
    if (reply->status == 400 || reply->status == 404 || reply->status == 405) {
        engine->shutdowns_known = true;
        return 0;
    }
    json_t *body = es_read_json(reply, err);
    size_t index;
    json_t *record;
    json_array_foreach (json_object_get(body, "nodes"), index, record) {
        if (json_text_of(record, "node_id") != NULL)
            names_add(arena, &engine->shutdowns, arena_string(arena, json_text_of(record, "node_id")));
    }
    engine->shutdowns_known = body != NULL;
    json_decref(body);
    return engine->shutdowns_known ? 0 : -1;
}

#include "esclient/replies.h"

#include "base/json.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define BLOCK_NOT_RECOVERED "1"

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

static json_t *body_of(const struct http_reply *reply, struct error *err)
{
    if (!http_ok(reply)) {
        es_read_failure(reply, err);
        return NULL;
    }
    return json_parse(reply->body, reply->body_bytes, err);
}

static int count_at(const json_t *body, const char *key, int fallback)
{
    int64_t count = json_int_at(body, key, fallback);
    return count >= 0 && count <= INT_MAX / 8 ? (int)count : -1;
}

int es_read_health(const struct http_reply *reply, struct engine *engine, struct error *err)
{
    static const char *const colors[] = {[COLOR_GREEN] = "green", [COLOR_YELLOW] = "yellow", [COLOR_RED] = "red"};
    json_t *body = body_of(reply, err);
    if (body == NULL)
        return -1;
    struct health health = {
        .nodes = count_at(body, "number_of_nodes", -1),
        .active = count_at(body, "active_shards", -1),
        .initializing = count_at(body, "initializing_shards", -1),
        .relocating = count_at(body, "relocating_shards", -1),
        .unassigned = count_at(body, "unassigned_shards", -1),
        .delayed = count_at(body, "delayed_unassigned_shards", 0),
        .fetches = count_at(body, "number_of_in_flight_fetch", 0),
        .pending_tasks = count_at(body, "number_of_pending_tasks", 0),
    };
    for (enum color color = COLOR_GREEN; color <= COLOR_RED; color++) {
        if (text_equal(json_text_at(body, "status"), colors[color]))
            health.color = color;
    }
    json_decref(body);
    if (health.color == COLOR_UNKNOWN || health.nodes < 1 || health.active < 0 || health.initializing < 0 ||
        health.relocating < 0 || health.unassigned < 0)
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

int es_read_settings(struct arena *arena, const struct http_reply *reply, struct engine *engine, struct error *err)
{
    json_t *body = body_of(reply, err);
    if (body == NULL)
        return -1;
    bool whole = true;
    for (int layer = 0; layer < WRITABLE_LAYERS; layer++) {
        const json_t *values = json_object_get(body, layer == LAYER_TRANSIENT ? "transient" : "persistent");
        whole &= json_is_object(values) && json_object_get(values, "cluster") == NULL;
        engine->exclude[layer] = setting_text(arena, json_object_get(values, SETTING_EXCLUDE));
        engine->enable[layer] = setting_text(arena, json_object_get(values, SETTING_ENABLE));
        long minimum = strtol(text_or(json_text_of(values, SETTING_MINIMUM_MASTERS), "0"), NULL, 10);
        engine->minimum_masters[layer] = minimum > 0 && minimum < INT_MAX ? (int)minimum : 0;
    }
    json_decref(body);
    return whole ? 0 : error_set(err, "its settings reply is incomplete");
}

/* From "10.0.0.1:9300" or "[fd00::1]:9300". */
static const char *address_of(struct arena *arena, const char *transport)
{
    const char *port = transport != NULL ? strrchr(transport, ':') : NULL;
    if (port == NULL)
        return NULL;
    size_t brackets = *transport == '[' && port - transport >= 2 ? 1 : 0;
    return arena_copy(arena, transport + brackets, (size_t)(port - transport) - 2 * brackets);
}

/* Returns each node's index by its ID. */
static json_t *read_nodes(struct arena *arena, const json_t *body, struct engine *engine)
{
    json_t *index_of = json_object();
    const char *id;
    json_t *node;
    json_object_foreach (json_object_get(body, "nodes"), id, node) {
        if (json_text_at(node, "name") == NULL)
            continue;
        json_object_set_new(index_of, id, json_integer(engine->nodes.count));
        *LIST_ADD(arena, engine->nodes) = (struct node){
            .id = arena_string(arena, id),
            .name = arena_string(arena, json_text_at(node, "name")),
            .address = address_of(arena, json_text_at(node, "transport_address")),
        };
    }
    return index_of;
}

static int node_index(const json_t *index_of, const char *id)
{
    const json_t *index = id != NULL ? json_object_get(index_of, id) : NULL;
    return index != NULL ? (int)json_integer_value(index) : NO_NODE;
}

static void add_text(struct arena *arena, names *list, const char *text)
{
    if (text != NULL)
        names_add(arena, list, arena_string(arena, text));
}

static void read_voting(struct arena *arena, const json_t *coordination, struct engine *engine)
{
    const json_t *accepted = json_object_get(coordination, "last_accepted_config");
    size_t index;
    json_t *item;
    json_array_foreach (json_object_get(coordination, "last_committed_config"), index, item)
        add_text(arena, &engine->voters, json_string_value(item));
    engine->voters_changing = json_array_size(accepted) != (size_t)engine->voters.count;
    json_array_foreach (accepted, index, item)
        engine->voters_changing |= !names_have(&engine->voters, json_string_value(item));
    json_array_foreach (json_object_get(coordination, "voting_config_exclusions"), index, item) {
        add_text(arena, &engine->voting_excluded, json_text_at(item, "node_id"));
        add_text(arena, &engine->voting_excluded, json_text_at(item, "node_name"));
    }
}

static bool read_copy(const json_t *item, const json_t *index_of, struct copy *copy)
{
    static const char *const states[] = {"UNASSIGNED", "INITIALIZING", "STARTED", "RELOCATING"};
    copy->primary = json_true_at(item, "primary");
    copy->node = node_index(index_of, json_text_at(item, "node"));
    copy->target = node_index(index_of, json_text_at(item, "relocating_node"));
    for (enum copy_state state = COPY_UNASSIGNED; state <= COPY_RELOCATING; state++) {
        if (text_equal(json_text_at(item, "state"), states[state])) {
            copy->state = state;
            /* A node that has just left can be missing from a state that still routes shards to it. */
            return (state == COPY_UNASSIGNED) == (json_text_at(item, "node") == NULL) &&
                   (state != COPY_RELOCATING || json_text_at(item, "relocating_node") != NULL);
        }
    }
    return false;
}

static bool read_index(struct arena *arena, const char *name, json_t *shards, const json_t *index_of,
                       struct engine *engine)
{
    const char *index = arena_string(arena, name);
    const char *number;
    json_t *copies;
    json_object_foreach (shards, number, copies) {
        struct shard *shard = LIST_ADD(arena, engine->shards);
        shard->index = index;
        shard->number = (int)(strtol(number, NULL, 10) & INT_MAX);
        shard->copy_count = (int)json_array_size(copies);
        shard->copies = ARENA_ARRAY(arena, struct copy, shard->copy_count);
        int primaries = 0;
        for (int i = 0; i < shard->copy_count; i++) {
            if (!read_copy(json_array_get(copies, (size_t)i), index_of, &shard->copies[i]))
                return false;
            primaries += shard->copies[i].primary;
        }
        if (primaries != 1)
            return false;
    }
    return json_object_size(shards) > 0;
}

static int read_shards(struct arena *arena, const json_t *body, const json_t *index_of, struct engine *engine,
                       struct error *err)
{
    json_t *routed = json_at(body, "routing_table.indices");
    const char *name;
    json_t *index;
    json_object_foreach (routed, name, index) {
        if (!read_index(arena, name, json_object_get(index, "shards"), index_of, engine))
            return error_set(err, "its routing table for index %.200s is incomplete", name);
    }
    json_object_foreach (json_at(body, "metadata.indices"), name, index) {
        if (json_object_get(routed, name) != NULL || !engine->recovered)
            continue;
        if (!text_equal(json_text_at(index, "state"), "close"))
            return error_set(err, "its routing table lacks index %.200s", name);
        engine->unrouted_index = arena_string(arena, name);
    }
    /* An empty table is filtered away, so only the health can tell it from one that was left out. */
    if (engine->shards.count == 0 &&
        engine->health.active + engine->health.unassigned + engine->health.initializing > 0)
        return error_set(err, "its reply has no routing table");
    return 0;
}

int es_read_state(struct arena *arena, const struct http_reply *reply, bool with_shards, struct engine *engine,
                  struct error *err)
{
    json_t *body = body_of(reply, err);
    if (body == NULL)
        return -1;
    json_t *index_of = read_nodes(arena, body, engine);
    engine->master =
        node_index(index_of, text_or(json_text_at(body, "cluster_manager_node"), json_text_at(body, "master_node")));
    engine->uuid = arena_string(arena, json_text_at(body, "cluster_uuid"));
    engine->uuid_committed =
        (engine->zen1 || json_true_at(body, "metadata.cluster_uuid_committed")) && !text_equal(engine->uuid, "_na_");
    engine->recovered = json_at(body, "blocks.global." BLOCK_NOT_RECOVERED) == NULL;
    read_voting(arena, json_at(body, "metadata.cluster_coordination"), engine);

    int result = 0;
    if (engine->master == NO_NODE)
        result = error_set(err, "it knows no master");
    else if (text_is_empty(engine->uuid) || (engine->voters.count == 0 && !engine->zen1))
        result = error_set(err, "its state reply is incomplete");
    else if (with_shards)
        result = read_shards(arena, body, index_of, engine, err);
    json_decref(index_of);
    json_decref(body);
    return result;
}

int es_read_stores(struct arena *arena, const struct http_reply *reply, struct engine *engine, struct error *err)
{
    json_t *body = body_of(reply, err);
    if (body == NULL)
        return -1;
    bool every_node_answered = json_array_size(json_object_get(body, "failures")) == 0;
    EACH (shard, engine->shards) {
        const json_t *index = json_object_get(json_object_get(body, "indices"), shard->index);
        const json_t *stores =
            index != NULL ? json_at(index, arena_printf(arena, "shards.%d.stores", shard->number)) : NULL;
        shard->stores_known = every_node_answered && json_is_array(stores);
        size_t at;
        json_t *store;
        json_array_foreach (stores, at, store) {
            const char *key;
            json_t *value;
            json_object_foreach (store, key, value)
                add_text(arena, &shard->stores, json_is_object(value) ? key : NULL);
        }
    }
    json_decref(body);
    return 0;
}

int es_read_explanation(struct arena *arena, const struct http_reply *reply, struct explanation *explanation,
                        struct error *err)
{
    enum { RULES_MAX = 8 };
    json_t *body = body_of(reply, err);
    if (body == NULL)
        return -1;
    names rules = {0};
    const char *reason = NULL;
    size_t index;
    json_t *node;
    json_array_foreach (json_object_get(body, "node_allocation_decisions"), index, node) {
        size_t at;
        json_t *decider;
        json_array_foreach (json_object_get(node, "deciders"), at, decider) {
            const char *rule = json_text_at(decider, "decider");
            if (rule == NULL || !text_equal(json_text_at(decider, "decision"), "NO") || rules.count == RULES_MAX)
                continue;
            /* That a node has a copy already is rarely the whole story. */
            if (reason == NULL || (rules.count == 1 && names_have(&rules, "same_shard") && !names_have(&rules, rule)))
                reason = json_text_at(decider, "explanation");
            names_add(arena, &rules, arena_printf(arena, "%.40s", rule));
        }
    }
    if (text_equal(json_text_at(body, "can_move_to_other_node"), "no")) {
        explanation->rules = rules.count > 0 ? names_join(arena, &rules, ", ") : "the lack of another data node";
        explanation->reason = reason != NULL ? arena_printf(arena, "The engine says: %.300s", reason) : NULL;
    }
    json_decref(body);
    return 0;
}

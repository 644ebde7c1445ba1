/* An engine's replies. The lines are the bodies of its health, settings, state and shard stores, and of an error.
 * What is accepted must be safe for the planner to index. */
#include "esclient/last_error.h"
#include "esclient/replies.h"
#include "tests/fuzz/fuzz.h"

enum { HEALTH, SETTINGS, STATE, STORES, FAILURE, REPLY_COUNT };

static bool is_node_or_none(const struct engine *engine, int index)
{
    return index == NO_NODE || (index >= 0 && index < engine->nodes.count);
}

static void check_state(const struct engine *engine)
{
    CHECK(engine->master >= 0 && engine->master < engine->nodes.count);
    CHECK(!text_is_empty(engine->uuid) && (engine->zen1 || engine->voters.count > 0));
    EACH (node, engine->nodes)
        CHECK(node->id != NULL && node->name != NULL);
    EACH (shard, engine->shards) {
        int primaries = 0;
        for (const struct copy *copy = shard->copies; copy < shard->copies + shard->copy_count; copy++) {
            CHECK(is_node_or_none(engine, copy->node) && is_node_or_none(engine, copy->target));
            CHECK(copy->state != COPY_UNASSIGNED || copy->node == NO_NODE);
            primaries += copy->primary;
        }
        CHECK(shard->index != NULL && shard->number >= 0 && primaries == 1);
    }
}

static void read_all(const struct http_reply *replies, bool with_shards)
{
    struct arena arena = {0};
    struct error err = {0};
    struct engine engine = {.zen1 = replies[STATE].body_bytes % 4 == 0};
    es_last_error(&arena, replies[STORES].body);
    succeeded(es_read_explanation(&arena, &replies[STORES], &(names){0}, &engine.explanation, &err), &err);
    if (succeeded(es_read_health(&replies[HEALTH], &engine, &err), &err))
        CHECK(engine.health.color != COLOR_UNKNOWN && engine.health.nodes > 0 && engine.health.active >= 0);
    succeeded(es_read_settings(&arena, &replies[SETTINGS], &engine, &err), &err);
    if (succeeded(es_read_state(&arena, &replies[STATE], with_shards, &engine, &err), &err)) {
        check_state(&engine);
        CHECK(!with_shards || engine.health.active == 0 || engine.shards.count > 0);
        succeeded(es_read_stores(&arena, &replies[STORES], &engine, &err), &err);
    }
    CHECK(!succeeded(es_read_health(&replies[FAILURE], &engine, &err), &err));
    arena_free(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    struct span rest = {(const char *)data, bytes};
    struct http_reply replies[REPLY_COUNT];
    for (int i = 0; i < REPLY_COUNT; i++) {
        struct span line = take_line(&rest);
        replies[i] =
            (struct http_reply){.status = i == FAILURE ? 503 : 200, .body = copy_of(line), .body_bytes = line.bytes};
    }
    read_all(replies, false);
    read_all(replies, true);
    for (int i = 0; i < REPLY_COUNT; i++)
        free((char *)replies[i].body);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t bytes, size_t bytes_max, unsigned seed)
{
    return mutate_line(data, bytes, bytes_max, seed);
}

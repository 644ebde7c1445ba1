/* Reading what a real engine answered. replies/README.md says how it was recorded. Run from the project's root. */
#include "base/buf.h"
#include "base/json.h"
#include "esclient/last_error.h"
#include "esclient/replies.h"
#include "esclient/requests.h"
#include "tests/unit/check.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FOLDER "tests/unit/replies/elasticsearch-8.19/"

enum read { HEALTH, SETTINGS, MEMBERS, SHARDS, STORES, READ_COUNT };
static const char *const read_names[READ_COUNT] = {"health", "settings", "members", "shards", "stores"};

static struct arena arena;
static struct engine engine;
static struct error err;

static int clean_up(void **state)
{
    (void)state;
    engine = (struct engine){0};
    arena_free(&arena);
    return 0;
}

/* Without its final newline. */
static const char *file_text(const char *path)
{
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    struct buf text = {0};
    char chunk[4096];
    size_t bytes;
    do {
        bytes = fread(chunk, 1, sizeof(chunk), file);
        buf_add(&text, chunk, bytes);
    } while (bytes == sizeof(chunk));
    fclose(file);
    assert_true(text_ends(buf_text(&text), "\n"));
    char *copy = arena_copy(&arena, text.data, text.length - 1);
    buf_free(&text);
    return copy;
}

static const char *recorded(const char *scene, enum read read)
{
    return file_text(arena_printf(&arena, FOLDER "%s.%s.json", scene, read_names[read]));
}

static const char *without(const char *text, const char *parent, const char *key)
{
    json_t *body = json_reparse(text);
    assert_int_equal(json_object_del(parent != NULL ? json_at(body, parent) : body, key), 0);
    const char *rest = json_print(&arena, body);
    json_decref(body);
    return rest;
}

static int read_reply(enum read read, const struct http_reply *reply)
{
    switch (read) {
    case HEALTH:
        return es_read_health(reply, &engine, &err);
    case SETTINGS:
        return es_read_settings(&arena, reply, &engine, &err);
    case STORES:
        return es_read_stores(&arena, reply, &engine, &err);
    default:
        return es_read_state(&arena, reply, read == SHARDS, &engine, &err);
    }
}

/* The body is gone afterwards, so the sanitizer sees an engine that borrows from it. */
static int read_bytes(enum read read, int status, const char *text, size_t bytes)
{
    char *body = memcpy(mem_alloc(bytes + 1), text, bytes);
    err = (struct error){0};
    int result = read_reply(read, &(struct http_reply){.status = status, .body = body, .body_bytes = bytes});
    free(body);
    return result;
}

static int read_text(enum read read, const char *text)
{
    return read_bytes(read, 200, text, strlen(text));
}

static void see(const char *scene, enum read read)
{
    if (read_text(read, recorded(scene, read)) != 0)
        fail_msg("%s.%s: %s", scene, read_names[read], err.message);
}

static void assert_refused(enum read read, const char *text, const char *message)
{
    engine = (struct engine){.health = engine.health};
    assert_int_equal(read_text(read, text), -1);
    assert_string_equal(err.message, message);
}

static const struct shard *shard_of(const char *index)
{
    static const struct shard none;
    EACH (shard, engine.shards) {
        if (text_equal(shard->index, index))
            return shard;
    }
    fail_msg("no shard of %s", index);
    return &none;
}

static int copies_in(const struct shard *shard, enum copy_state state, bool primary)
{
    int count = 0;
    for (int i = 0; i < shard->copy_count; i++)
        count += shard->copies[i].state == state && shard->copies[i].primary == primary;
    return count;
}

static void the_recording_is_of_the_requests_that_drover_sends(void **state)
{
    (void)state;
    struct dialect dialect = {DISTRIBUTION_ELASTICSEARCH, {8, 19, 0}};
    const char *sent = arena_printf(&arena, "health %s\nsettings %s\nmembers %s\nshards %s\nstores %s",
                                    es_get_health(&arena, dialect).path, es_get_settings(&arena, dialect).path,
                                    es_get_state(&arena, dialect, false).path, es_get_state(&arena, dialect, true).path,
                                    es_get_stores().path);
    assert_string_equal(sent, file_text(FOLDER "requests.txt"));
}

static void health_has_a_color_and_counts(void **state)
{
    (void)state;
    see("green", HEALTH);
    assert_int_equal(engine.health.color, COLOR_GREEN);
    assert_int_equal(engine.health.nodes, 3);
    assert_int_equal(engine.health.active, 3);
    assert_int_equal(engine.health.initializing + engine.health.relocating + engine.health.unassigned, 0);

    see("node-away", HEALTH);
    assert_int_equal(engine.health.color, COLOR_RED);
    assert_int_equal(engine.health.nodes, 2);
    assert_int_equal(engine.health.active, 1);
    assert_int_equal(engine.health.unassigned, 2);
    assert_int_equal(engine.health.delayed, 2);
}

static void settings_are_kept_by_layer(void **state)
{
    (void)state;
    see("hidden", SETTINGS);
    assert_string_equal(engine.exclude[LAYER_TRANSIENT], "retired");
    assert_true(text_starts(engine.exclude[LAYER_PERSISTENT], "herd-es-main-"));
    assert_null(engine.enable[LAYER_PERSISTENT]);

    see("hidden-by-empty", SETTINGS);
    assert_true(text_equal(engine.exclude[LAYER_TRANSIENT], ""));

    see("node-away", SETTINGS);
    assert_string_equal(engine.enable[LAYER_PERSISTENT], "primaries");
    assert_null(engine.enable[LAYER_TRANSIENT]);

    see("empty", SETTINGS);
    for (int layer = 0; layer < WRITABLE_LAYERS; layer++) {
        assert_null(engine.exclude[layer]);
        assert_null(engine.enable[layer]);
    }
}

static void the_state_names_members_and_voters(void **state)
{
    (void)state;
    see("green", MEMBERS);
    json_t *body = json_reparse(recorded("green", MEMBERS));
    assert_string_equal(engine.uuid, json_text_at(body, "cluster_uuid"));
    assert_int_equal(engine.nodes.count, 3);
    assert_string_equal(engine.nodes.items[engine.master].id, json_text_at(body, "master_node"));
    EACH (node, engine.nodes) {
        const json_t *said = json_object_get(json_at(body, "nodes"), node->id);
        assert_string_equal(node->name, json_text_at(said, "name"));
        assert_string_equal(arena_printf(&arena, "%s:9300", node->address), json_text_at(said, "transport_address"));
        assert_true(names_have(&engine.voters, node->id));
    }
    json_decref(body);
    assert_true(engine.uuid_committed);
    assert_true(engine.recovered);
    assert_false(engine.voters_changing);
    assert_int_equal(engine.voting_excluded.count, 0);
}

static void an_excluded_voter_is_known_by_id_and_name(void **state)
{
    (void)state;
    see("voter-excluded", MEMBERS);
    assert_int_equal(engine.voters.count, 1);
    assert_string_equal(engine.voters.items[0], engine.nodes.items[engine.master].id);
    int excluded = 0;
    EACH (node, engine.nodes)
        excluded += names_have(&engine.voting_excluded, node->id) && names_have(&engine.voting_excluded, node->name);
    assert_int_equal(excluded, 1);
    assert_int_equal(engine.voting_excluded.count, 2);
}

static void started_copies_each_have_a_node(void **state)
{
    (void)state;
    see("green", HEALTH);
    see("green", SHARDS);
    const struct shard *shard = shard_of("index-0");
    assert_int_equal(engine.shards.count, 1);
    assert_int_equal(copies_in(shard, COPY_STARTED, true), 1);
    assert_int_equal(copies_in(shard, COPY_STARTED, false), 2);
    unsigned holders = 0;
    for (int i = 0; i < shard->copy_count; i++) {
        assert_in_range(shard->copies[i].node, 0, 2);
        assert_int_equal(shard->copies[i].target, NO_NODE);
        holders |= 1U << shard->copies[i].node;
    }
    assert_int_equal(holders, 7);
}

static void a_relocating_copy_has_a_source_and_a_target(void **state)
{
    (void)state;
    see("relocating", HEALTH);
    see("relocating", SHARDS);
    assert_int_equal(engine.health.relocating, 1);
    const struct shard *shard = shard_of("index-0");
    assert_int_equal(shard->copy_count, 1);
    assert_int_equal(copies_in(shard, COPY_RELOCATING, true), 1);
    for (int i = 0; i < shard->copy_count; i++) {
        assert_in_range(shard->copies[i].node, 0, 2);
        assert_in_range(shard->copies[i].target, 0, 2);
        assert_int_not_equal(shard->copies[i].node, shard->copies[i].target);
    }
}

static void an_absent_node_leaves_copies_unassigned_and_no_store(void **state)
{
    (void)state;
    see("node-away", HEALTH);
    see("node-away", SHARDS);
    see("node-away", STORES);
    assert_int_equal(engine.nodes.count, 2);
    assert_int_equal(engine.voters.count, 3);
    assert_int_equal(copies_in(shard_of("index-0"), COPY_UNASSIGNED, true), 1);
    assert_true(shard_of("index-0")->stores_known);
    assert_int_equal(shard_of("index-0")->stores.count, 0);
    assert_int_equal(copies_in(shard_of("index-1"), COPY_STARTED, true), 1);
    assert_int_equal(copies_in(shard_of("index-1"), COPY_UNASSIGNED, false), 1);
    assert_false(shard_of("index-1")->stores_known);
}

static void a_stale_copy_is_a_store(void **state)
{
    (void)state;
    see("stale-copy", HEALTH);
    see("stale-copy", SHARDS);
    see("stale-copy", STORES);
    const struct shard *shard = shard_of("index-1");
    assert_int_equal(copies_in(shard, COPY_UNASSIGNED, true), 1);
    assert_true(shard->stores_known);
    assert_int_equal(shard->stores.count, 1);
    int holders = 0;
    EACH (node, engine.nodes)
        holders += names_have(&shard->stores, node->id);
    assert_int_equal(holders, 1);
}

static void a_cluster_with_no_index_has_no_shards(void **state)
{
    (void)state;
    see("empty", HEALTH);
    see("empty", SHARDS);
    see("empty", STORES);
    assert_int_equal(engine.nodes.count, 3);
    assert_int_equal(engine.shards.count, 0);
}

static void a_node_with_no_master_says_so(void **state)
{
    (void)state;
    for (enum read read = HEALTH; read <= SHARDS; read++) {
        const char *text = recorded("no-master", read);
        assert_int_equal(read_bytes(read, 503, text, strlen(text)), -1);
        assert_string_equal(err.message, "it knows no master");
    }
}

static void an_empty_object_is_an_error(void **state)
{
    (void)state;
    assert_refused(HEALTH, "{}", "its health reply is incomplete");
    assert_refused(SETTINGS, "{}", "its settings reply is incomplete");
    assert_refused(MEMBERS, "{}", "it knows no master");
    assert_refused(SHARDS, "{}", "it knows no master");
}

static void an_empty_object_says_nothing_of_stores(void **state)
{
    (void)state;
    see("node-away", HEALTH);
    see("node-away", SHARDS);
    assert_int_equal(read_text(STORES, "{}"), 0);
    assert_false(shard_of("index-0")->stores_known);
}

static void every_truncation_is_an_error(void **state)
{
    (void)state;
    for (enum read read = HEALTH; read < READ_COUNT; read++) {
        glob_t files;
        assert_int_equal(glob(arena_printf(&arena, FOLDER "*.%s.json", read_names[read]), 0, NULL, &files), 0);
        for (size_t i = 0; i < files.gl_pathc; i++) {
            const char *text = file_text(files.gl_pathv[i]);
            for (size_t bytes = 0; text[bytes] != '\0'; bytes++) {
                engine = (struct engine){0};
                if (read_bytes(read, 200, text, bytes) != -1 || err.message[0] == '\0')
                    fail_msg("%s is accepted when cut to %zu bytes", files.gl_pathv[i], bytes);
            }
        }
        globfree(&files);
    }
}

static void a_missing_routing_table_is_an_error(void **state)
{
    (void)state;
    see("green", HEALTH);
    assert_refused(SHARDS, recorded("green", MEMBERS), "its reply has no routing table");
    assert_refused(SHARDS, recorded("empty", SHARDS), "its reply has no routing table");
    assert_refused(SHARDS, without(recorded("green", SHARDS), NULL, "routing_table"),
                   "its routing table lacks index index-0");
    assert_refused(SHARDS, without(recorded("node-away", SHARDS), "routing_table.indices", "index-1"),
                   "its routing table lacks index index-1");
}

/* Not a recording: OpenSearch has these only with a remote store, which the lab lacks. */
static void search_replicas_are_no_copies(void **state)
{
    (void)state;
    json_t *body = json_reparse(recorded("empty", SHARDS));
    json_put(body, "routing_table.indices.i.shards",
             json_reparse(double_quoted(&arena, "{'0':[{'state':'UNASSIGNED','primary':false,'searchOnly':true}],"
                                                "'1':[{'state':'UNASSIGNED','primary':false,'searchOnly':true},"
                                                "{'state':'UNASSIGNED','primary':true,'searchOnly':false}]}")));
    assert_int_equal(read_text(SHARDS, json_print(&arena, body)), 0);
    json_decref(body);
    assert_int_equal(engine.shards.count, 1);
    assert_int_equal(engine.shards.items[0].number, 1);
    assert_int_equal(engine.shards.items[0].copy_count, 1);
}

#define REFUSAL(rule) "{'decider':'" rule "','decision':'NO','explanation':'because'}"

static struct explanation explained(const char *can_allocate, const char *first, const char *second)
{
    const char *body = double_quoted(
        &arena,
        arena_printf(&arena, "{'can_allocate':'%s','node_allocation_decisions':[{'deciders':[%s]},{'deciders':[%s]}]}",
                     can_allocate, first, second));
    struct explanation explanation = {.question.index = "i"};
    assert_int_equal(es_read_explanation(&arena,
                                         &(struct http_reply){.status = 200, .body = body, .body_bytes = strlen(body)},
                                         &(names){0}, &explanation, &err),
                     0);
    return explanation;
}

static void a_stalled_drain_is_not_blamed_on_drovers_own_filter(void **state)
{
    (void)state;
    const char *body =
        double_quoted(&arena, "{'can_move_to_other_node':'no','node_allocation_decisions':["
                              "{'node_name':'d-1','deciders':[" REFUSAL(
                                  "filter") "]},{'node_name':'d-0','deciders':[" REFUSAL("same_shard") "]}]}");
    const struct http_reply reply = {.status = 200, .body = body, .body_bytes = strlen(body)};
    struct explanation explanation = {.question = {.index = "i", .node = "d-2"}};
    assert_int_equal(es_read_explanation(&arena, &reply, &(names){(const char *[]){"d-1"}, 1, 0}, &explanation, &err),
                     0);
    assert_string_equal(explanation.rules, "same_shard");
    assert_int_equal(es_read_explanation(&arena, &reply, &(names){0}, &explanation, &err), 0);
    assert_string_equal(explanation.rules, "filter, same_shard");
}

static void the_last_error_of_a_log_is_the_one_that_names_the_cause(void **state)
{
    (void)state;
    static const char *const logs[][2] = {
        {"{'log.level':'INFO','message':'starting'}\n"
         "{'log.level':'ERROR','message':'fatal exception while booting Elasticsearch',"
         "'error.type':'java.lang.IllegalArgumentException','error.message':'unknown setting [a.b]'}\n"
         "ERROR: Elasticsearch did not exit normally - check the logs\n\n"
         "ERROR: Elasticsearch died while starting up, with exit code 1\n",
         "unknown setting [a.b]"},
        {"org.opensearch.bootstrap.StartupException: java.lang.IllegalArgumentException: unknown setting [a.b]\r\n"
         "\tat org.opensearch.Main.main(Main.java:1)\r\nFor complete error details, refer to the log\r\n",
         "unknown setting [a.b]"},
        {"ERROR: [1] bootstrap checks failed\n[1]: vm.max_map_count is too low\nstopping ...\nclosed\n",
         "vm.max_map_count is too low"},
        {"{'log.level':'ERROR','message':'node validation exception\\n[1] bootstrap checks failed\\n"
         "bootstrap check failure [1] of [1]: too low'}\n{'log.level':'INFO','message':'closed'}\n",
         "bootstrap check failure [1] of [1]: too low"},
        {"Caused by: java.nio.file.AccessDeniedException: /data\n", "java.nio.file.AccessDeniedException: /data"},
        {"fetching\nsh: plugin: not found\n", "sh: plugin: not found"},
        {"[ERROR] fatal exception while booting Elasticsearchjava.lang.IllegalArgumentException: unknown setting\n",
         "unknown setting"},
        {"no\033[1m route\n+ curl -u admin:secret host\n", "no [1m route"},
    };
    for (size_t i = 0; i < COUNT_OF(logs); i++)
        assert_string_equal(es_last_error(&arena, double_quoted(&arena, logs[i][0])), logs[i][1]);
    assert_null(es_last_error(&arena, "\n \n"));
    assert_int_equal(strlen(es_last_error(&arena, arena_printf(&arena, "%0900d", 1))), 400);
}

static const char *rules_against_replica(const char *first, const char *second)
{
    return explained("no", first, second).rules;
}

static void a_replica_is_placeable_if_nothing_but_the_hold_refuses_it(void **state)
{
    (void)state;
    assert_true(explained("yes", REFUSAL("same_shard"), "").placeable);
    assert_true(explained("throttled", REFUSAL("same_shard"), "").placeable);
    assert_true(explained("no", REFUSAL("same_shard"), REFUSAL("enable")).placeable);
    const char *by_index =
        "{'decider':'enable','decision':'NO','explanation':'[index.routing.allocation.enable=none]'}";
    assert_false(explained("no", REFUSAL("same_shard"), by_index).placeable);
    assert_false(explained("no", REFUSAL("same_shard"), REFUSAL("enable") "," REFUSAL("filter")).placeable);
}

static void a_full_disk_counts_only_where_the_replica_could_otherwise_go(void **state)
{
    (void)state;
    const char *holder = REFUSAL("same_shard") "," REFUSAL("disk_threshold");
    assert_null(rules_against_replica(holder, REFUSAL("data_tier") "," REFUSAL("disk_threshold")));
    assert_null(rules_against_replica(holder, REFUSAL("enable")));
    assert_string_equal(rules_against_replica(holder, REFUSAL("enable") "," REFUSAL("disk_threshold")),
                        "disk_threshold");
}

static const char *edited(const char *text, const char *old, const char *new)
{
    const char *at = strstr(text, double_quoted(&arena, old));
    assert_non_null(at);
    return arena_printf(&arena, "%.*s%s%s", (int)(at - text), text, double_quoted(&arena, new), at + strlen(old));
}

static void a_shard_needs_its_primary_and_a_move_its_target(void **state)
{
    (void)state;
    const char *text = recorded("relocating", SHARDS);
    const char *message = "its routing table for index index-0 is incomplete";
    assert_refused(SHARDS, edited(text, "'primary':true", "'primary':false"), message);
    assert_refused(SHARDS, edited(text, "'relocating_node'", "'other'"), message);
}

static void a_state_shows_what_is_not_final_yet(void **state)
{
    (void)state;
    const char *text = recorded("green", MEMBERS);
    assert_int_equal(read_text(MEMBERS, edited(text, "'nodes'", "'blocks':{'global':{'1':{}}},'nodes'")), 0);
    assert_true(!engine.recovered && engine.uuid_committed && !engine.voters_changing);
    assert_int_equal(read_text(MEMBERS, edited(text, "_committed':true", "_committed':false")), 0);
    assert_true(engine.recovered && !engine.uuid_committed);
    assert_int_equal(read_text(MEMBERS, edited(text, "'last_accepted_config':['", "'last_accepted_config':['x")), 0);
    assert_true(engine.voters_changing);
}

static void stores_are_unknown_if_a_node_did_not_answer(void **state)
{
    (void)state;
    see("stale-copy", HEALTH);
    see("stale-copy", SHARDS);
    const char *text = edited(recorded("stale-copy", STORES), "'indices'", "'failures':[{'node':'a'}],'indices'");
    assert_int_equal(read_text(STORES, text), 0);
    assert_false(shard_of("index-1")->stores_known);
}

static void a_write_goes_to_its_layer_and_a_name_stays_text(void **state)
{
    (void)state;
    const struct dialect dialect = {DISTRIBUTION_ELASTICSEARCH, {8, 19, 0}};
    assert_string_equal(es_put_setting(&arena, LAYER_TRANSIENT, "a", NULL).body, "{\"transient\":{\"a\":null}}");
    assert_string_equal(es_put_setting(&arena, LAYER_PERSISTENT, "a", "b").body, "{\"persistent\":{\"a\":\"b\"}}");
    assert_string_equal(es_exclude_voter(&arena, dialect, "a", "b&c").path,
                        "/_cluster/voting_config_exclusions?node_ids=b%26c");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(the_recording_is_of_the_requests_that_drover_sends, clean_up),
        cmocka_unit_test_teardown(a_shard_needs_its_primary_and_a_move_its_target, clean_up),
        cmocka_unit_test_teardown(a_state_shows_what_is_not_final_yet, clean_up),
        cmocka_unit_test_teardown(stores_are_unknown_if_a_node_did_not_answer, clean_up),
        cmocka_unit_test_teardown(a_write_goes_to_its_layer_and_a_name_stays_text, clean_up),
        cmocka_unit_test_teardown(a_replica_is_placeable_if_nothing_but_the_hold_refuses_it, clean_up),
        cmocka_unit_test_teardown(a_stalled_drain_is_not_blamed_on_drovers_own_filter, clean_up),
        cmocka_unit_test_teardown(the_last_error_of_a_log_is_the_one_that_names_the_cause, clean_up),
        cmocka_unit_test_teardown(health_has_a_color_and_counts, clean_up),
        cmocka_unit_test_teardown(settings_are_kept_by_layer, clean_up),
        cmocka_unit_test_teardown(the_state_names_members_and_voters, clean_up),
        cmocka_unit_test_teardown(an_excluded_voter_is_known_by_id_and_name, clean_up),
        cmocka_unit_test_teardown(started_copies_each_have_a_node, clean_up),
        cmocka_unit_test_teardown(a_relocating_copy_has_a_source_and_a_target, clean_up),
        cmocka_unit_test_teardown(an_absent_node_leaves_copies_unassigned_and_no_store, clean_up),
        cmocka_unit_test_teardown(a_stale_copy_is_a_store, clean_up),
        cmocka_unit_test_teardown(a_cluster_with_no_index_has_no_shards, clean_up),
        cmocka_unit_test_teardown(a_node_with_no_master_says_so, clean_up),
        cmocka_unit_test_teardown(an_empty_object_is_an_error, clean_up),
        cmocka_unit_test_teardown(an_empty_object_says_nothing_of_stores, clean_up),
        cmocka_unit_test_teardown(every_truncation_is_an_error, clean_up),
        cmocka_unit_test_teardown(a_missing_routing_table_is_an_error, clean_up),
        cmocka_unit_test_teardown(search_replicas_are_no_copies, clean_up),
        cmocka_unit_test_teardown(a_full_disk_counts_only_where_the_replica_could_otherwise_go, clean_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

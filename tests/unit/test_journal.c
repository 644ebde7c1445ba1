/* The stored form of status.journal. */
#include "operator/reconcile/state/journal_json.h"
#include "operator/reconcile/state/status.h"
#include "tests/unit/check.h"

#include <string.h>

/* Running clusters hold documents like this one, so every release must read it. Never edit it: add another. */
static const char format_1[] =
    "{\"format\":1,\"counter\":5000000000,\"distribution\":\"opensearch\",\"security\":true,"
    "\"clusterUUID\":\"uuid\",\"initialMasters\":[\"m-1\",\"m-0\"],\"initialMastersFrozen\":true,"
    "\"startedVersion\":\"2.19.1\",\"members\":{\"a.b-0\":\"node-a\",\"m-0\":\"node-m\"},"
    "\"excluded\":{\"transient\":[\"d-1\"],\"persistent\":[\"d-2\",\"d-3\"]},\"retiringMaster\":\"m-2\","
    "\"releases\":{\"a.b-2\":{\"nodeID\":\"node-2\",\"claims\":{\"data-a.b-2\":\"claim-uid\"},\"recheck\":true},"
    "\"d-3\":{\"recheck\":false}},\"hold\":{\"layer\":\"persistent\",\"previous\":\"all\"},"
    "\"wave\":{\"pods\":{\"d-0\":\"pod-uid\"},\"deadline\":\"2030-01-02T03:04:05Z\","
    "\"lastEnded\":\"2030-01-02T03:03:05Z\"}}";

static struct arena arena;

static int free_arena(void **state)
{
    (void)state;
    arena_free(&arena);
    return 0;
}

/* What format_1 means. */
static struct journal full_journal(void)
{
    struct journal journal = {
        .counter = 5000000000,
        .distribution = DISTRIBUTION_OPENSEARCH,
        .security = true,
        .uuid = "uuid",
        .initial_masters_frozen = true,
        .retiring_master = "m-2",
        .hold = {.active = true, .layer = LAYER_PERSISTENT, .previous = "all"},
        .wave_deadline_ms = INT64_C(1893553445000),
        .wave_ended_ms = INT64_C(1893553385000),
    };
    assert_true(version_parse("2.19.1", &journal.started));
    names_add(&arena, &journal.initial_masters, "m-1");
    names_add(&arena, &journal.initial_masters, "m-0");
    named_set(&arena, &journal.members, "a.b-0", "node-a");
    named_set(&arena, &journal.members, "m-0", "node-m");
    names_add(&arena, &journal.excluded[LAYER_TRANSIENT], "d-1");
    names_add(&arena, &journal.excluded[LAYER_PERSISTENT], "d-2");
    names_add(&arena, &journal.excluded[LAYER_PERSISTENT], "d-3");
    struct removal release = {.pod = "a.b-2", .node_id = "node-2", .recheck = true};
    named_set(&arena, &release.claims, "data-a.b-2", "claim-uid");
    *LIST_ADD(&arena, journal.removals) = release;
    *LIST_ADD(&arena, journal.removals) = (struct removal){.pod = "d-3"};
    named_set(&arena, &journal.wave, "d-0", "pod-uid");
    return journal;
}

static const char *written(const struct journal *journal)
{
    json_t *json = journal_write(journal);
    const char *text = json_print(&arena, json);
    json_decref(json);
    return text;
}

/* The tree is gone afterwards, so the sanitizer sees a journal that borrows from it. */
static void expect_reads_as(const char *text, const struct journal *expected)
{
    struct error err = {0};
    struct journal journal = {0};
    json_t *json = json_reparse(text);
    int result = journal_read(&arena, json, &journal, &err);
    json_decref(json);
    if (result != 0)
        fail_msg("%s: %s", text, err.message);
    assert_string_equal(written(&journal), written(expected));
    assert_int_equal(journal.counter, expected->counter);
    assert_int_equal(journal_hash(&journal), journal_hash(expected));
}

/* Why format_1 is refused with that value at that path. */
static const char *refusal(const char *path, const char *value)
{
    struct error err;
    struct journal journal;
    json_t *json = json_reparse(format_1);
    json_put(json, path, json_reparse(value));
    int result = journal_read(&arena, json, &journal, &err);
    json_decref(json);
    return result != 0 ? arena_string(&arena, err.message) : arena_printf(&arena, "accepted %s: %s", path, value);
}

static void format_1_is_still_read(void **state)
{
    (void)state;
    struct journal expected = full_journal();
    expect_reads_as(format_1, &expected);
}

static void format_1_is_what_is_written(void **state)
{
    (void)state;
    struct journal journal = full_journal();
    assert_string_equal(written(&journal), format_1);
}

static void what_is_empty_is_left_out(void **state)
{
    (void)state;
    const char *text = "{\"format\":1,\"counter\":1,\"distribution\":\"elasticsearch\",\"security\":false}";
    struct journal journal = {.counter = 1, .distribution = DISTRIBUTION_ELASTICSEARCH};
    assert_string_equal(written(&journal), text);
    expect_reads_as(text, &journal);
}

static void a_hold_keeps_its_layer_and_tells_unset_from_empty(void **state)
{
    (void)state;
    static const char *const previous[] = {NULL, "", "new_primaries"};
    for (enum layer layer = 0; layer < WRITABLE_LAYERS; layer++) {
        for (size_t i = 0; i < COUNT_OF(previous); i++) {
            struct journal journal = {.counter = 1, .hold = {.active = true, .layer = layer, .previous = previous[i]}};
            expect_reads_as(written(&journal), &journal);
        }
    }
}

static void hibernation_and_an_abandoned_cluster_are_stored(void **state)
{
    (void)state;
    const char *text = "{\"format\":1,\"counter\":1,\"distribution\":\"elasticsearch\",\"security\":false,"
                       "\"abandonedUUID\":\"old\",\"hibernated\":{\"a.b\":3}}";
    struct journal journal = {.counter = 1, .abandoned_uuid = "old"};
    *LIST_ADD(&arena, journal.hibernated) = (struct hibernated_set){"a.b", 3};
    assert_string_equal(written(&journal), text);
    expect_reads_as(text, &journal);
}

static void another_format_is_refused(void **state)
{
    (void)state;
    assert_string_equal(refusal("format", "2"), "status.journal has format 2, and this release reads format 1");
    assert_true(text_starts(refusal("format", "\"1\""), "status.journal has format 0"));
    assert_true(text_starts(refusal("format", "4294967297"), "status.journal has format 4294967297"));
}

static void damage_is_refused_and_its_field_named(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"counter", "0"},
        {"counter", "\"7\""},
        {"clusterUUID", "7"},
        {"clusterUUID", "null"},
        {"initialMasters", "\"m-0\""},
        {"initialMasters", "[\"m-0\",1]"},
        {"members", "[]"},
        {"members", "{\"m-0\":null}"},
        {"excluded.transient", "{}"},
        {"excluded.persistent", "[[]]"},
        {"retiringMaster", "true"},
        {"releases", "[]"},
        {"releases.d-3.nodeID", "7"},
        {"releases.d-3.claims", "{\"data\":7}"},
        {"counter", "-1"},
        {"security", "\"true\""},
        {"distribution", "\"x\""},
        {"initialMastersFrozen", "1"},
        {"startedVersion", "\"x\""},
        {"excluded", "7"},
        {"wave", "7"},
        {"wave.deadline", "\"x\""},
        {"hold.layer", "\"x\""},
        {"releases", "{\"d-3\":7}"},
        {"releases.d-3.recheck", "\"true\""},
        {"hold", "true"},
        {"hibernated", "{\"a\":0}"},
        {"hold.previous", "7"},
        {"wave.pods", "[\"d-0\"]"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *message = refusal(cases[i][0], cases[i][1]);
        const char *field = text_or(strrchr(cases[i][0], '.'), cases[i][0]);
        if (!text_starts(message, "status.journal is damaged at ") || !text_ends(message, field + (*field == '.')))
            fail_msg("%s: %s", cases[i][0], message);
    }
}

static int read_status(const char *text, struct stored *stored)
{
    struct error err;
    json_t *status = json_reparse(text);
    int result = stored_read(&arena, status, stored, &err);
    json_decref(status);
    return result;
}

/* Taking an unreadable journal for a missing one would bootstrap the cluster a second time. */
static void only_a_missing_journal_reads_as_a_new_cluster(void **state)
{
    (void)state;
    struct stored stored;
    assert_int_equal(read_status(arena_printf(&arena, "{\"journal\":%s}", format_1), &stored), 0);
    assert_string_equal(stored.journal.uuid, "uuid");
    assert_int_equal(read_status("{\"phase\":\"Ready\"}", &stored), 0);
    assert_int_equal(stored.journal.counter, 0);
    assert_int_equal(read_status(NULL, &stored), 0);
    assert_int_equal(read_status("{\"journal\":{}}", &stored), -1);
    assert_int_equal(read_status("{\"journal\":\"x\"}", &stored), -1);
    assert_int_equal(read_status("{\"journal\":{\"format\":1}}", &stored), -1);
}

static void every_recent_voting_exclusion_is_stored(void **state)
{
    (void)state;
    struct journal journal = full_journal();
    journal_record_exclusion(&arena, &journal, (struct sent_exclusion){"m-2", "m-2", journal.wave_ended_ms});
    journal_record_exclusion(&arena, &journal, (struct sent_exclusion){"m-2", "node.2", journal.wave_deadline_ms});
    assert_int_equal(journal.sent_exclusions.count, 2);
    expect_reads_as(written(&journal), &journal);
    assert_string_equal(refusal("sentExclusions", "{\"node\":7}"), "status.journal is damaged at sentExclusions");
}

static void changing_the_counts_of_two_groups_at_once_changes_the_hash(void **state)
{
    (void)state;
    enum { COUNTS = 8 };
    uint64_t hashes[COUNTS * COUNTS];
    for (int i = 0; i < COUNTS * COUNTS; i++) {
        struct journal journal = {0};
        group_number_set(&arena, &journal.counts, "b", i / COUNTS);
        group_number_set(&arena, &journal.counts, "c", i % COUNTS);
        hashes[i] = journal_hash(&journal);
        for (int earlier = 0; earlier < i; earlier++)
            assert_int_not_equal(hashes[i], hashes[earlier]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(format_1_is_still_read),
        cmocka_unit_test(format_1_is_what_is_written),
        cmocka_unit_test(what_is_empty_is_left_out),
        cmocka_unit_test(a_hold_keeps_its_layer_and_tells_unset_from_empty),
        cmocka_unit_test(hibernation_and_an_abandoned_cluster_are_stored),
        cmocka_unit_test(every_recent_voting_exclusion_is_stored),
        cmocka_unit_test(changing_the_counts_of_two_groups_at_once_changes_the_hash),
        cmocka_unit_test(another_format_is_refused),
        cmocka_unit_test(damage_is_refused_and_its_field_named),
        cmocka_unit_test(only_a_missing_journal_reads_as_a_new_cluster),
    };
    return cmocka_run_group_tests(tests, NULL, free_arena);
}

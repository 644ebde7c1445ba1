/* The decisions about a repository and a restore, and the waits for a snapshot that no story reaches. */
#include "budget/facts/snapshots.h"
#include "budget/tasks/backup.h"
#include "budget/tasks/restore.h"
#include "tests/unit/planned.h"

#define DAY_MS (1440 * MINUTE_MS)

static struct backup_spec backup;
static struct backup_facts found;

static void start_backups(int keep, int64_t max_age_ms)
{
    run(MASTERS(1) "," DATA(3));
    backup = (struct backup_spec){.repository.hash = 1, .keep = keep, .max_age_ms = max_age_ms};
    found = (struct backup_facts){1, REGISTRATION_WRITABLE, .listed = true, .verified = true, .has_result = true};
    edit_spec()->backup = &backup;
    view.backup = &found;
    view.journal.backup.repository = 1;
}

/* Each is older than the one that was added before it. */
static struct snapshot *add_snapshot(int day, enum snapshot_state state)
{
    const char *name =
        snapshot_name(&arena, view.spec, &view.journal, day * DAY_MS, arena_printf(&arena, "day%d", day));
    struct snapshot *snapshot = LIST_ADD(&arena, found.snapshots);
    *snapshot = (struct snapshot){name, state, .start_ms = day * DAY_MS, .end_ms = day * DAY_MS};
    return snapshot;
}

static struct backup_request next_request(int day)
{
    return backup_next(&(struct backup_inputs){view.spec, &view.journal, &found, 7, day * DAY_MS});
}

/* Returns the labels of all that is deleted, in order. */
static const char *prune(void)
{
    names deleted = {0};
    for (struct backup_request next; (next = next_request(1000)).action == BACKUP_DELETE;) {
        const char *label = strstr(next.snapshot->name, "day");
        *LIST_ADD(&arena, deleted) = arena_copy(&arena, label, strcspn(label, "-"));
        ((struct snapshot *)next.snapshot)->name = "gone";
    }
    return names_join(&arena, &deleted, " ");
}

static void failures_cost_no_good_snapshot(void **state)
{
    (void)state;
    start_backups(0, 3 * DAY_MS);
    add_snapshot(90, SNAPSHOT_RUNNING);
    add_snapshot(80, SNAPSHOT_FAILED);
    add_snapshot(70, SNAPSHOT_FAILED);
    for (int day = 9; day > 4; day--)
        add_snapshot(day, SNAPSHOT_SUCCESS);
    backup.keep = 4;
    assert_string_equal(prune(), "day5 day70");
    backup.keep = 0;
    assert_string_equal(prune(), "day6");
}

static void nothing_expires_unasked_or_of_another_cluster(void **state)
{
    (void)state;
    start_backups(0, 0);
    add_snapshot(3, SNAPSHOT_SUCCESS);
    add_snapshot(2, SNAPSHOT_FAILED);
    view.journal.uuid = "lost";
    add_snapshot(1, SNAPSHOT_SUCCESS);
    view.journal.uuid = UUID;
    assert_string_equal(prune(), "");
    backup.keep = 1;
    assert_string_equal(prune(), "day2");
}

static void any_label_gives_a_name_that_the_engine_takes(void **state)
{
    (void)state;
    start_backups(0, 0);
    const char *name = snapshot_name(&arena, view.spec, &view.journal, DAY_MS + 61000, "Pre/Go Live,#2\xc3\xa9");
    assert_true(text_starts(name, "x-19700102-000101-pre-go-live--2---"));
    assert_true(snapshot_is_ours(view.spec, &view.journal, name));
}

static void another_writer_is_waited_for_until_it_is_known_to_be_gone(void **state)
{
    (void)state;
    start_backups(0, 0);
    struct snapshot_writer *writer = &add_snapshot(1, SNAPSHOT_SUCCESS)->writer;
    *writer = (struct snapshot_writer){7, "default", "source", "other", .next_ms = 2 * DAY_MS};
    assert_int_equal(next_request(9).action, BACKUP_FIND_WRITER);
    found.last_writer = WRITER_LIVES;
    assert_int_equal(next_request(9).action, BACKUP_REGISTER_READ_ONLY);
    found.registration = REGISTRATION_READ_ONLY;
    assert_int_equal(next_request(9).action, BACKUP_YIELD);
    found.last_writer = WRITER_GONE;
    assert_int_equal(next_request(1).action, BACKUP_REGISTER);

    found.last_writer = WRITER_UNASKED;
    writer->name = "x";
    assert_int_equal(next_request(1).action, BACKUP_REGISTER);
    writer->kubernetes = 8;
    assert_int_equal(next_request(3).action, BACKUP_YIELD);
    assert_int_equal(next_request(4).action, BACKUP_REGISTER);
    backup.takes_over = "other";
    assert_int_equal(next_request(1).action, BACKUP_REGISTER);
    add_snapshot(0, SNAPSHOT_SUCCESS)->writer.cluster_uuid = UUID;
    assert_int_equal(next_request(1).action, BACKUP_YIELD);
}

static void a_missed_snapshot_is_overdue_after_an_hour(void **state)
{
    (void)state;
    start_backups(0, 0);
    found.due_ms = view.now_ms;
    view.now_ms += 60 * MINUTE_MS;
    assert_true(backup_health(&arena, &view, &view.journal).healthy);
    view.now_ms++;
    assert_string_equal(backup_health(&arena, &view, &view.journal).reason, "Overdue");
    found.problem = "it is broken";
    assert_true(backup_health(&arena, &view, &view.journal).overdue);
}

static void a_drain_names_the_snapshot_that_slows_it(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(3));
    want(MASTERS(1) "," DATA(2));
    exclude("x-es-d-2");
    add_shard("d-2", "d-0");
    view.engine.explanation.question = (struct question){"logs", .node = "x-es-d-2"};
    view.engine.running_snapshot = "nightly";
    expect_wait("Draining", "Snapshot nightly slows this down");
}

static void no_pod_stops_between_recording_a_snapshot_and_its_start(void **state)
{
    (void)state;
    start_backups(0, 0);
    pod_of("d-2")->revision = 1;
    backup.request = "now";
    assert_string_equal(steps(), "record");
    assert_has(plan.message, "x-es-d-2 stops once snapshot x-");

    view.journal = plan.journal;
    found.pending = view.journal.backup.pending.name;

    expect_wait("Backups", "-now-");
    found.pending_age_ms = 3 * MINUTE_MS;
    assert_has(steps(), "enable primaries");
}

static void backups_go_on_while_the_rest_of_the_spec_is_invalid(void **state)
{
    (void)state;
    start_backups(0, 0);
    edit_spec()->valid = false;
    backup.request = "now";
    assert_string_equal(steps(), "record");
    assert_has(plan.journal.backup.pending.name, "-now-");
}

static void give_up_a_restored_cluster(void)
{
    static const struct restore_spec restore = {.snapshot = "first"};
    start_backups(0, 0);
    add_snapshot(1, SNAPSHOT_SUCCESS);
    view.journal.backup.last_success.name = found.snapshots.items[0].name;
    view.journal.restore = (struct restore_record){RESTORE_DONE, .snapshot = "first"};
    edit_spec()->restore = &restore;
    edit_spec()->rebootstrap = UUID;
}

static void a_rebootstrap_does_not_restore_what_first_filled_the_cluster(void **state)
{
    (void)state;
    give_up_a_restored_cluster();
    lose_the_master();
    steps();
    assert_has(plan.message, "is what first filled this cluster, but its newest snapshot is x-19700102");
}

static void nor_does_it_when_the_empty_masters_have_formed_a_cluster_unasked(void **state)
{
    (void)state;
    give_up_a_restored_cluster();
    view.engine.uuid = "formed-unasked";
    steps();
    assert_string_equal(plan.journal.uuid, UUID);
    assert_has(plan.message, "is what first filled this cluster");
    edit_spec()->restore = NULL;
    steps();
    assert_string_equal(plan.journal.uuid, "formed-unasked");
}

static void a_snapshot_that_is_gone_is_chosen_again_until_the_indices_have_begun(void **state)
{
    (void)state;
    static const struct restore_spec restore;
    static const struct restore_facts gone = {RESTORE_INDICES, .problem = "it is missing", .snapshot_is_gone = true};
    run(MASTERS(1) "," DATA(1));
    edit_spec()->restore = &restore;
    view.restore = &gone;
    view.journal.restore = (struct restore_record){RESTORE_INDICES, .snapshot = "first", .accepted = true};
    expect_wait("RestoreFailed", "it is missing");
    view.journal.restore.accepted = false;
    assert_string_equal(steps(), "record");
    assert_int_equal(plan.journal.restore.state, RESTORE_CHOOSING);
}

static struct snapshot_content content;
static struct live_indices live;

static names split(const char *text)
{
    names list = {0};
    for (char *rest = arena_string(&arena, text); rest != NULL;)
        *LIST_ADD(&arena, list) = strsep(&rest, " ");
    return list;
}

static void add_index(const char *name, const char *created, int started)
{
    *LIST_ADD(&arena, live.indices) = (struct live_index){name, created, 2, started, 2 - started};
}

static const char *compare(struct restore_record record)
{
    struct restore_progress progress = restore_compare(&arena, &content, &live, &record);
    return arena_printf(&arena, "missing %s; features %s; in the way %s; failed %s; outstanding %s",
                        names_join(&arena, &progress.missing, " "), names_join(&arena, &progress.missing_features, " "),
                        names_join(&arena, &progress.in_the_way, " "), names_join(&arena, &progress.failed, " "),
                        names_join(&arena, &progress.outstanding, " "));
}

static void data_streams_and_features_are_restored_whole_and_overwrite_nothing(void **state)
{
    (void)state;
    content =
        (struct snapshot_content){.end_ms = 100, .data_streams = split("logs-app logs ilm-history-7 .fleet-results")};
    content.indices =
        split(".security-7 .ds-logs-2030.01.01-000001 .ds-logs-app-2030.01.01-000001 .ds-logs-000002 notes early "
              ".ds-ilm-history-7-2030.01.01-000001 .kibana_1 .ds-.fleet-results-000001");
    *LIST_ADD(&arena, content.features) = (struct feature_state){.name = "fleet"};
    *LIST_ADD(&arena, content.features) = (struct feature_state){"security", split(".security-7")};
    live = (struct live_indices){.data_streams = split("logs-app ilm-history-7")};
    add_index(".security-7", "200", 2);
    add_index(".kibana_1", "200", 2);
    add_index("early", "50", 2);
    struct restore_record record = {.existing = restore_list_existing(&arena, &content, &live)};
    assert_string_equal(compare(record),
                        "missing logs notes; features fleet security; in the way .kibana_1 early logs-app; "
                        "failed ; outstanding .kibana_1 early logs-app");
}

static void only_what_failed_or_was_in_the_way_is_restored_again(void **state)
{
    (void)state;
    content = (struct snapshot_content){.end_ms = 100, .indices = split("expired failed freed whole")};
    live = (struct live_indices){0};
    add_index("failed", "50", 1);
    add_index("whole", "50", 2);
    struct restore_record record = {.accepted = true, .outstanding = split("whole freed")};
    assert_string_equal(compare(record),
                        "missing freed; features ; in the way ; failed failed; outstanding failed freed");
    live.restoring = true;
    assert_string_equal(compare(record), "missing freed; features ; in the way ; failed ; outstanding failed freed");
}

static void a_data_stream_that_lacks_its_failed_index_is_not_whole(void **state)
{
    (void)state;
    content = (struct snapshot_content){.end_ms = 100, .data_streams = split("logs")};
    content.indices = split(".ds-logs-000001 .ds-logs-000002");
    live = (struct live_indices){.data_streams = split("logs")};
    add_index(".ds-logs-000002", "50", 2);
    assert_string_equal(compare((struct restore_record){.accepted = true, .outstanding = split("logs")}),
                        "missing ; features ; in the way ; failed logs; outstanding logs");
}

static void only_a_good_snapshot_is_restored(void **state)
{
    (void)state;
    snapshot_list snapshots = {0};
    const char *problem = NULL;
    *LIST_ADD(&arena, snapshots) = (struct snapshot){"new", SNAPSHOT_FAILED, .state_text = "PARTIAL"};
    assert_null(restore_choose(&arena, &(struct restore_spec){0}, &snapshots, &problem));
    *LIST_ADD(&arena, snapshots) = (struct snapshot){"old", .state = SNAPSHOT_SUCCESS};
    assert_string_equal(restore_choose(&arena, &(struct restore_spec){0}, &snapshots, &problem), "old");
    assert_null(restore_choose(&arena, &(struct restore_spec){.snapshot = "new"}, &snapshots, &problem));
    assert_has(problem, "new is PARTIAL");
    assert_null(restore_choose(&arena, &(struct restore_spec){.snapshot = "typo"}, &snapshots, &problem));
    assert_has(problem, "no snapshot typo. Its newest good one is old");
    *LIST_ADD(&arena, snapshots) = (struct snapshot){"whole", SNAPSHOT_SUCCESS, .writer.cluster_uuid = UUID};
    assert_string_equal(restore_choose(&arena, &(struct restore_spec){0}, &snapshots, &problem), "whole");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(failures_cost_no_good_snapshot),
        TEST(nothing_expires_unasked_or_of_another_cluster),
        TEST(any_label_gives_a_name_that_the_engine_takes),
        TEST(another_writer_is_waited_for_until_it_is_known_to_be_gone),
        TEST(a_missed_snapshot_is_overdue_after_an_hour),
        TEST(a_drain_names_the_snapshot_that_slows_it),
        TEST(no_pod_stops_between_recording_a_snapshot_and_its_start),
        TEST(backups_go_on_while_the_rest_of_the_spec_is_invalid),
        TEST(data_streams_and_features_are_restored_whole_and_overwrite_nothing),
        TEST(only_what_failed_or_was_in_the_way_is_restored_again),
        TEST(a_data_stream_that_lacks_its_failed_index_is_not_whole),
        TEST(only_a_good_snapshot_is_restored),
        TEST(a_rebootstrap_does_not_restore_what_first_filled_the_cluster),
        TEST(nor_does_it_when_the_empty_masters_have_formed_a_cluster_unasked),
        TEST(a_snapshot_that_is_gone_is_chosen_again_until_the_indices_have_begun),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Snapshots and restores. */
#include "tests/sim/snapshots.h"
#include "tests/sim/story.h"

#include "operator/reconcile/fleet/drover.h"

#include <string.h>

#define THREE "a=3,master,data"

static void expect_stored(const char *words)
{
    const char *status = store_records[R_ELASTICSEARCH]->status;
    if (strstr(status, words) == NULL)
        violate("the status lacks '%s': %s", words, status);
}

static void take_by_hand(const char *name, int seconds)
{
    expect_true(snapshots_take(name, NULL, SECONDS(seconds)) != NULL, "the user's snapshot starts");
}

static void a_schedule_keeps_the_newest_and_the_users_own(void)
{
    repository.snapshot_ms = SECONDS(2);
    given(THREE " backup scheduled keep=2", "22");
    take_by_hand("by-hand", 1);
    wait_s(300);
    expect_true(user_sees_ready(), "the cluster stays Ready");
    converge(THREE " backup keep=2");
    wait_s(20);
    expect_true(snapshots_count(SUCCESS, "x-") == 2 && snapshots_count(DELETED, "x-") >= 3, "two of Drover's stay");
    expect_true(snapshots_count(SUCCESS, "by-hand") == 1, "the user's stays");
}

static void a_snapshot_that_cannot_be_deleted_holds_up_no_other(void)
{
    repository.snapshot_ms = SECONDS(2);
    repository.refuses_deletions = true;
    given(THREE " backup scheduled keep=1", "2");
    wait_s(600);
    expect_true(snapshots_count(SUCCESS, "x-") >= 10, "there is one for each minute");
    expect_stored("RetentionFailed");
    repository.refuses_deletions = false;
    converge(THREE " backup keep=1");
    wait_s(900);
    expect_stored("The newest snapshot is x-");
}

static void missed_times_give_one_snapshot(void)
{
    repository.snapshot_ms = SECONDS(1);
    given(THREE " backup", "2");
    process_kill(process_leader());
    wait_s(3 * 86400 + 3600);
    process_start();
    wait_s(3600);
    expect("snapshot");
    expect_stored("The newest snapshot is x-");
}

static bool a_snapshot_runs(void)
{
    return snapshots_count(IN_PROGRESS, "x-") > 0;
}

static void times_missed_after_a_snapshot_has_begun_give_another(void)
{
    repository.snapshot_ms = SECONDS(30);
    given(THREE " backup", "2");
    sim_run(SECONDS(86400), a_snapshot_runs);
    process_kill(process_leader());
    wait_s(3 * 86400 + 3600);
    process_start();
    wait_s(600);
    expect("snapshot; snapshot");
}

static void a_crash_after_any_write_gives_one_snapshot_for_a_request(void)
{
    given(THREE " backup", "2");
    for (int label = 1; label <= 12; label++) {
        apply(arena_printf(&sim.arena, THREE " backup label=%d", label));
        sim_run(label * label * 15, NULL);
        process_crash(process_leader());
        wait_s(120);
        expect("snapshot");
        expect_stored(arena_printf(&sim.arena, "\"lastRequest\":\"label%d\"", label));
    }
}

static bool a_write_may_land(void)
{
    return cluster_write_may_land(process_leader()->drover->fleet.clusters);
}

static void the_lease_is_kept_while_a_snapshot_may_be_starting(void)
{
    given(THREE " backup", "2");
    wait_s(10);
    expect_true(!a_write_may_land(), "an answered write holds nothing up");
    sim.late = "/_snapshot/drover/x-";
    apply(THREE " backup label=1");
    wait_s(5);
    expect_true(sim.late == NULL && a_write_may_land(), "an unanswered write holds the Lease");
    verdict_converges();
}

static void a_roll_and_a_scale_down_wait_for_the_users_snapshot(void)
{
    given("m=1,master d=3,data", "22");
    take_by_hand("nightly", 200);
    apply("m=1,master d=2,data,mark=1");
    wait_s(150);
    expect_status("once snapshot nightly has ended");
    converge("m=1,master d=2,data,mark=1");
    expect_true(snapshots_count(SUCCESS, "nightly") == 1, "the snapshot succeeds");
}

static void a_deployment_that_has_lost_a_pod_still_waits_for_a_snapshot(void)
{
    given("m=1,master d=1,data c=2,deployment", "1");
    take_by_hand("nightly", 200);
    apply("m=1,master d=1,data");
    wait_s(5);
    nature_apply((struct move){.kind = &fault_evict, .subject = node("c-0")});
    wait_s(100);
    expect("");
    converge("m=1,master d=1,data");
}

static void a_roll_goes_on_at_the_deadline_with_a_warning(void)
{
    given(THREE " impatient", "22");
    take_by_hand("endless", 100000);
    converge(THREE ",mark=1 impatient");
    expect_true(names_have(&sim.events, "SnapshotInterrupted"), "a Warning names the snapshot");
}

static void hibernation_waits_for_a_snapshot_and_suspension_does_not(void)
{
    given(THREE, "22");
    take_by_hand("nightly", 100);
    apply(THREE " hibernate");
    wait_s(60);
    expect("");
    expect_status("snapshot nightly");
    apply(THREE " suspend=a-2");
    wait_s(10);
    expect("stop a-2");
    converge(THREE);
}

static bool a_pod_has_stopped(void)
{
    return is_stopping(&sim.world, node("a-2")) || is_stopping(&sim.world, node("a-1"));
}

static void a_snapshot_that_falls_due_in_a_roll_is_taken_between_two_waves(void)
{
    given(THREE " backup", "22");
    apply(THREE ",mark=1 backup");
    sim_run(SECONDS(60), a_pod_has_stopped);
    converge(THREE ",mark=1 backup label=1");
    expect_did("allocate as usual; snapshot; allocate primaries");
}

static void an_upgrade_begins_with_a_snapshot(void)
{
    given(THREE " 8.17.0 backup", "22");
    converge(THREE " 8.19.0 backup");
    expect_true(text_equal(sim.actions.items[actions_seen], "snapshot"), "the snapshot comes first");
    expect_true(snapshots_count(SUCCESS, "-before-8.19.0-") == 1 && repository.snapshots.count == 1, "there is one");
}

static void a_broken_repository_holds_up_only_an_upgrade(void)
{
    given(THREE " 8.17.0 backup keep=1 label=1", "22");
    wait_s(90);
    repository.broken = true;
    converge(THREE ",mark=1 8.17.0 backup keep=1 label=2");
    expect_stored("RepositoryFailed");
    actions_seen = sim.actions.count;
    apply(THREE ",mark=1 8.19.0 backup keep=1 label=2");
    wait_s(600);
    expect("");
    expect_status("has s3.client.default.access_key");
    expect_status("set spec.backup.beforeUpgrade to false");
    expect_true(snapshots_count(SUCCESS, "label1") == 1, "the good snapshot stays");
    repository.broken = false;
    converge(THREE ",mark=1 8.19.0 backup keep=1 label=2");
    expect_true(snapshots_count(SUCCESS, "label2") == 1, "the request is served");
}

static void a_failed_snapshot_is_reported_and_taken_again(void)
{
    repository.snapshot_ms = SECONDS(30);
    given(THREE " backup", "222");
    apply(THREE " backup label=1");
    wait_s(5);
    nature_apply((struct move){.kind = &fault_crash, .subject = sim.world.engine.shards[0].copies[0].node});
    wait_s(40);
    expect_stored("it ended as PARTIAL: node left");
    expect_true(names_have(&sim.events, "SnapshotFailed"), "a Warning says so");
    wait_s(120);
    expect_stored("\"lastRequest\":\"label1\"");
    converge(THREE);
    wait_s(10);
}

static void add_snapshot_of_another(const char *kubernetes, const char *next)
{
    const char *metadata = CONCAT(&sim.arena, "{\"drover\":{\"kubernetes\":\"", kubernetes,
                                  "\",\"namespace\":\"n\",\"name\":\"source\",\"cluster_uuid\":\"other\"", next, "}}");
    *LIST_ADD(&sim.arena, repository.snapshots) =
        (struct model_snapshot){"source-1", metadata, SUCCESS, 1, 2, .shard_count = 3, .has_excludes = true};
}

static void a_writer_that_cannot_be_seen_keeps_the_repository_until_it_misses_a_snapshot(void)
{
    add_snapshot_of_another("00000000000000ff", ",\"next\":\"2030-03-17T18:00:00Z\"");
    given(THREE " backup keep=1 label=1", "2");
    wait_s(36 * 3600);
    expect("");
    expect_stored("n/source, which this Drover cannot see");
    expect_true(strstr(repository.backup_settings, "readonly") != NULL, "it is registered read-only");
    wait_s(1200);
    expect("snapshot");
}

static bool has_leader(void)
{
    return process_leader() != NULL;
}

static void a_restore_happens_once_whenever_drover_crashes(void)
{
    add_snapshot_of_another("0000000000000000", "");
    process_start();
    apply(THREE " restore backup label=1");
    for (int crashes = 0; crashes < 400 && !user_sees_ready(); crashes++) {
        sim_run(SECONDS(60), has_leader);
        sim_run(sim_between(0, 200 + 10 * crashes), NULL);
        process_crash(process_leader());
    }
    expect_true(user_sees_ready() && sim.world.engine.shard_count == 3, "Ready comes with every index");
    engine_delete_shard(&sim.world, 2);
    nature_changed(true);
    wait_s(200);
    expect_true(repository.restores == 1 && snapshots_count(SUCCESS, "label1") == 1,
                "one restore is followed by a backup");
    actions_seen = sim.actions.count;
    converge(THREE " backup label=1");
    expect("");
}

static void a_restore_waits_for_its_data_nodes_and_its_snapshot(void)
{
    process_start();
    apply("m=1,master d=1,data e=1,data,bad-image restore");
    wait_s(200);
    expect_status("once every data node is there: x-es-e-0");
    apply("m=1,master d=1,data e=1,data restore");
    wait_s(200);
    expect_status("the repository has no good snapshot");
    add_snapshot_of_another("0000000000000000", "");
    actions_seen = sim.actions.count;
    for (int i = 0; i < 60 && repository.restoring == 0; i++)
        wait_s(1);
    wait_s(10);
    expect_status("0 of 3 primaries have started, and 1.0 KiB of the 4.0 KiB");
    converge("m=1,master d=1,data e=1,data restore");
    expect("restore the global state; reset the allocation settings; restore 3 indices");
}

static bool is_restoring_indices(void)
{
    return repository.restoring != 0;
}

static void a_restore_that_is_given_up_is_never_called_done(void)
{
    add_snapshot_of_another("0000000000000000", "");
    process_start();
    apply(THREE " restore");
    sim_run(SECONDS(300), is_restoring_indices);
    wait_s(3);
    apply(THREE);
    wait_s(5);
    expect_status("once the engine has ended the indices that it has begun");
    apply(THREE " restore");
    wait_s(60);
    expect_status("spec.restore: fills only a new cluster");
    expect_true(strstr(store_records[R_ELASTICSEARCH]->status, "\"done\"") == NULL, "the status shows no restore");
    converge(THREE);
}

static void a_clients_index_is_not_overwritten(void)
{
    process_start();
    apply(THREE " restore");
    wait_s(100);
    user_create_index(1);
    add_snapshot_of_another("0000000000000000", "");
    wait_s(200);
    expect_did("restore 2 indices");
    expect_status("Cannot restore index-0, because the cluster already has");
    converge(THREE);
}

static void a_restore_is_refused_for_a_cluster_with_data(void)
{
    add_snapshot_of_another("0000000000000000", "");
    given(THREE " keep-claims", "2");
    apply(THREE " keep-claims restore");
    wait_s(60);
    expect_status("spec.restore: fills only a new cluster");
    user_delete();
    wait_s(60);
    apply(THREE " keep-claims restore");
    wait_s(200);
    expect_status("spec.restore: fills only a new cluster");
    expect_true(repository.global_restores == 0, "nothing is restored");
    converge(THREE " keep-claims");
}

static void the_same_manifest_brings_a_restored_cluster_back(void)
{
    process_start();
    apply(THREE " keep-claims restore");
    wait_s(100);
    user_delete();
    wait_s(60);
    add_snapshot_of_another("0000000000000000", "");
    converge(THREE " keep-claims restore");
    user_delete();
    wait_s(60);
    converge(THREE " keep-claims restore");
    expect_true(repository.restores == 1 && repository.global_restores == 1, "there was one restore");
    expect_stored("\"restore\":{\"snapshot\":\"source-1\",\"done\":true}");
}

static void a_lost_cluster_is_restored_in_place(void)
{
    given(THREE " backup keep=1", "");
    user_create_index(1);
    converge(THREE " backup keep=1 label=1");
    wait_s(90);
    nature_apply((struct move){.kind = &fault_masters_lost});
    wait_s(400);
    expect_status("The newest snapshot is x-");
    converge(THREE " backup keep=1 label=2 restore rebootstrap=1");
    wait_s(120);
    expect_true(sim.world.engine.cluster == 2 && repository.restores == 1, "the new cluster is filled");
    expect_true(snapshots_count(SUCCESS, "label") == 2, "the lost cluster's snapshot stays");
}

const struct story backup_stories[] = {
    {STORY(a_schedule_keeps_the_newest_and_the_users_own)},
    {STORY(a_snapshot_that_cannot_be_deleted_holds_up_no_other)},
    {STORY(missed_times_give_one_snapshot)},
    {STORY(times_missed_after_a_snapshot_has_begun_give_another)},
    {STORY(a_crash_after_any_write_gives_one_snapshot_for_a_request)},
    {STORY(the_lease_is_kept_while_a_snapshot_may_be_starting)},
    {STORY(a_roll_and_a_scale_down_wait_for_the_users_snapshot)},
    {STORY(a_deployment_that_has_lost_a_pod_still_waits_for_a_snapshot)},
    {STORY(a_roll_goes_on_at_the_deadline_with_a_warning)},
    {STORY(hibernation_waits_for_a_snapshot_and_suspension_does_not)},
    {STORY(a_snapshot_that_falls_due_in_a_roll_is_taken_between_two_waves)},
    {STORY(an_upgrade_begins_with_a_snapshot)},
    {STORY(a_broken_repository_holds_up_only_an_upgrade)},
    {STORY(a_failed_snapshot_is_reported_and_taken_again)},
    {STORY(a_writer_that_cannot_be_seen_keeps_the_repository_until_it_misses_a_snapshot)},
    {STORY(a_restore_happens_once_whenever_drover_crashes)},
    {STORY(a_restore_waits_for_its_data_nodes_and_its_snapshot)},
    {STORY(a_restore_that_is_given_up_is_never_called_done)},
    {STORY(a_clients_index_is_not_overwritten)},
    {STORY(a_restore_is_refused_for_a_cluster_with_data)},
    {STORY(the_same_manifest_brings_a_restored_cluster_back)},
    {STORY(a_lost_cluster_is_restored_in_place)},
    {0},
};

/* The planner's decisions, one view at a time. */
#include "tests/unit/planned.h"

static void a_settled_cluster_is_ready_with_no_step(void **state)
{
    (void)state;
    run(MASTERS(3) "," DATA(2));
    expect_wait("Ready", "Every pod");
    assert_int_equal(plan.phase, PHASE_READY);
}

static void the_initial_masters_are_recorded_before_any_exists(void **state)
{
    (void)state;
    want(MASTERS(3));
    assert_string_equal(steps(), "record; startup x-es-m-0,x-es-m-1,x-es-m-2; config x-es-m; set x-es-m");
    assert_int_equal(plan.journal.initial_masters.count, 3);
}

static void an_invalid_edit_changes_nothing(void **state)
{
    (void)state;
    run(MASTERS(3) "," DATA(2));
    want(DATA(2));
    expect_wait("Invalid", "spec.nodeSets");
}

static void growing_does_not_wait_for_the_engine(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(2));
    view.engine = (struct engine){0};
    want(MASTERS(1) "," DATA(4));
    assert_string_equal(steps(), "scale x-es-d");
    assert_int_equal(plan.steps.items[0].replicas, 4);
}

static void a_drain_keeps_the_users_excludes(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(2));
    want(MASTERS(1) "," DATA(1));
    view.engine.exclude[LAYER_TRANSIENT] = "theirs";
    assert_string_equal(steps(), "record; exclude x-es-d-1; exclude theirs,x-es-d-1");
    assert_int_equal(plan.steps.items[2].layer, LAYER_TRANSIENT);
}

static void a_pod_leaves_only_when_it_is_empty(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(2));
    want(MASTERS(1) "," DATA(1));
    exclude("x-es-d-1");
    add_shard("d-1", NULL);
    assert_string_equal(plan_next(&arena, &view).question.node, "x-es-d-1");
    view.engine.explanation.question = (struct question){"logs", 0, true, "x-es-d-1"};
    expect_wait("Draining", "index logs");
    view.engine.explanation.rules = "filter";
    expect_wait("DrainStalled", "filter");
    view.engine.shards.items[0].copies[0].node = index_of("d-0");
    assert_string_equal(steps(), "record; scale x-es-d");
    assert_string_equal(plan.journal.removals.items[0].claims.items[0].name, "data-x-es-d-1");
}

static void an_unassigned_primary_keeps_the_volume_unless_the_stores_clear_it(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(2));
    want(MASTERS(1) "," DATA(1));
    exclude("x-es-d-1");
    add_shard("nowhere", NULL);
    expect_wait("Data", "x-es-d-1");
    view.engine.shards.items[0].stores_known = true;
    assert_string_equal(steps(), "record; scale x-es-d");
    names_add(&arena, &view.engine.shards.items[0].stores, "id-x-es-d-1");
    expect_wait("Data", "x-es-d-1");
}

static void a_silent_or_foreign_engine_is_no_evidence(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(2));
    want(MASTERS(1) "," DATA(1));
    exclude("x-es-d-1");
    view.engine.uuid = "another";
    assert_string_equal(steps(), "record");
    assert_string_equal(plan.reason, "IdentityMismatch");
    view.engine = (struct engine){.asked = DEPTH_MEMBERS, .failure = "it knows no master"};
    expect_wait("NoMaster", "it knows no master");
}

static void a_master_gives_up_its_vote_first(void **state)
{
    (void)state;
    run(MASTERS(3) "," DATA(1));
    want(MASTERS(2) "," DATA(1));
    assert_string_equal(steps(), "record; unvote x-es-m-2");
    view.journal = plan.journal;
    names_add(&arena, &view.engine.voting_excluded, "id-x-es-m-2");
    expect_wait("Quorum", "give up its vote");
    view.engine.voters.count = 1;
    assert_string_equal(steps(), "record; scale x-es-m");
}

static void a_restart_holds_allocation_and_then_stops_one_pod(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(2));
    want(MASTERS(1) "," EDITED("d", 2, "data"));
    assert_string_equal(steps(), "record; config x-es-d; set x-es-d");
    write_templates();
    add_shard("d-0", "d-1");
    assert_string_equal(steps(), "record; enable primaries; flush");
    view.journal = plan.journal;
    view.engine.enable[LAYER_PERSISTENT] = "primaries";
    assert_string_equal(steps(), "record; stop x-es-d-1");
}

static void the_elected_master_restarts_last(void **state)
{
    (void)state;
    run(MASTERS(3) "," DATA(1));
    want(EDITED("m", 3, "master") "," DATA(1));
    write_templates();
    view.engine.master = index_of("m-2");
    assert_string_equal(steps(), "record; stop x-es-m-1");
}

static void an_outside_failure_uses_up_the_budget(void **state)
{
    (void)state;
    run(MASTERS(3) "," DATA(1));
    want(EDITED("m", 3, "master") "," DATA(1));
    write_templates();
    pod_of("d-0")->ready = false;
    expect_wait("Budget", "x-es-d-0");
}

static void pods_get_time_to_rejoin_a_master_that_has_just_come_back(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(1));
    want(MASTERS(1) "," EDITED("d", 1, "data"));
    write_templates();
    view.engine.nodes.count = 1;
    pod_of("d-0")->ready = false;
    pod_of("m-0")->ready_changed_ms = NOW_MS - 1000;
    expect_wait("WaitingForPod", "x-es-d-0");
    pod_of("m-0")->ready_changed_ms = 0;
    assert_string_equal(steps(), "record; stop x-es-d-0");
}

static void our_own_hold_does_not_block_a_shard_whose_replica_has_no_place(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(2));
    want(MASTERS(1) "," EDITED("d", 2, "data"));
    write_templates();
    add_shard("d-1", "nowhere");
    add_shard("d-0", "nowhere");
    view.engine.explanation.question.index = "logs";
    assert_string_equal(steps(), "record; enable primaries; flush");
    view.journal = plan.journal;
    view.engine.enable[LAYER_PERSISTENT] = "primaries";
    assert_string_equal(steps(), "record; stop x-es-d-1");
}

static void a_full_disk_that_refuses_replicas_holds_the_restart_back(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(2));
    want(MASTERS(1) "," EDITED("d", 2, "data"));
    write_templates();
    add_shard("d-1", "nowhere");
    add_shard("d-1", NULL);
    view.engine.explanation.question = plan_next(&arena, &view).question;
    assert_string_equal(view.engine.explanation.question.index, "logs");
    assert_int_equal(view.engine.explanation.question.shard, 0);
    assert_null(view.engine.explanation.question.node);
    view.engine.explanation.failed = true;
    expect_wait("Shards", "does not say why");
    view.engine.explanation.failed = false;
    view.engine.explanation.rules = "disk_threshold";
    expect_wait("Shards", "refused by: disk_threshold");
    assert_int_equal(plan.phase, PHASE_STALLED);
}

static void the_restart_that_grows_a_disk_goes_ahead_of_one_that_waits_for_space(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(2));
    want(MASTERS(1) "," EDITED("d", 2, "data"));
    write_templates();
    add_shard("d-1", "nowhere");
    view.engine.explanation = (struct explanation){.question.index = "logs", .rules = "disk_threshold"};
    expect_wait("Shards", "refused by: disk_threshold");
    claim_of("d-0")->template = DATA_VOLUME;
    claim_of("d-0")->remount_since_ms = NOW_MS / 2;
    assert_string_equal(steps(), "record; enable primaries; flush");
    view.journal = plan.journal;
    view.engine.enable[LAYER_PERSISTENT] = "primaries";
    view.engine.explanation.rules = NULL;
    assert_string_equal(steps(), "record; stop x-es-d-0");
}

static void a_pod_with_a_role_that_its_group_lacks_is_drained_or_stays(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(1) "," EDITED("i", 1, "ingest"));
    want(MASTERS(1) "," DATA(1));
    view.engine.asked = DEPTH_MEMBERS;
    assert_int_equal(plan_next(&arena, &view).need, DEPTH_SHARDS);
    view.engine.asked = DEPTH_SHARDS;
    assert_string_equal(steps(), "record; scale x-es-i");
    names_add(&arena, &view.engine.voters, "id-x-es-i-0");
    expect_wait("HiddenRole", "x-es-i-0 stays, because it has a vote");
    view.engine.voters.count--;
    add_shard("i-0", NULL);
    assert_string_equal(steps(), "record; exclude x-es-i-0");
}

static void a_pod_with_shards_is_not_restarted_without_the_data_role(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(1) ",{\"name\":\"i\",\"count\":1,\"config\":{\"node.roles\":\"\"}}");
    want(MASTERS(1) "," DATA(1) "," EDITED("i", 1, "ingest"));
    write_templates();
    add_shard("i-0", "d-0");
    expect_wait("HiddenRole", "x-es-i-0");
}

static void a_stalled_drain_names_the_pod_that_stays_out(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(2) "," EDITED("e", 1, "data"));
    want(MASTERS(1) "," DATA(1) "," EDITED("e", 1, "data"));
    exclude("x-es-d-1");
    add_shard("d-1", "d-0");
    view.engine.nodes.count--;
    pod_of("e-0")->ready = false;
    pod_of("e-0")->ready_changed_ms = NOW_MS - 1000;
    view.engine.explanation = (struct explanation){{"logs", 0, true, "x-es-d-1"}, .rules = "same_shard"};
    expect_wait("Draining", "index logs");
    pod_of("e-0")->ready_changed_ms = 0;
    expect_wait("DrainStalled", "x-es-e-0");
}

static void a_primary_on_a_node_that_is_no_pod_is_named(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(2));
    want(MASTERS(1) "," DATA(1));
    exclude("x-es-d-1");
    add_shard("d-0", NULL);
    view.engine.shards.items[0].copies[0].node = view.engine.nodes.count;
    *LIST_ADD(&arena, view.engine.nodes) = (struct node){"id", "visitor", "elsewhere"};
    expect_wait("Data", "node visitor, which is no pod");
}

static void a_pod_whose_data_would_go_with_it_is_not_restarted(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(1));
    want(MASTERS(1) "," EDITED("d", 1, "data"));
    write_templates();
    pod_of("d-0")->ephemeral = true;
    assert_string_equal(steps(), "record; config x-es-d-93f93; set x-es-d-93f93");
}

static void a_budget_of_0_in_the_middle_of_a_roll_starts_a_successor(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(2));
    want(MASTERS(1) "," EDITED("d", 2, "data"));
    write_templates();
    ((struct spec *)view.spec)->max_unavailable = 0;
    assert_string_equal(steps(), "record; config x-es-d-93f93; set x-es-d-93f93");
}

static void no_master_leaves_while_its_heirs_wait_for_their_turn_in_an_upgrade(void **state)
{
    (void)state;
    run(MASTERS(3) "," DATA(1));
    want(EDITED("n", 3, "master") "," DATA(1));
    ((struct spec *)view.spec)->version.patch++;
    ((struct set *)view.sets.items[1])->version.patch++;
    pod_of("d-0")->revision++;
    assert_string_equal(steps(), "record; stop x-es-d-0");
}

static void masters_that_break_in_an_upgrade_get_their_cure(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(1));
    want(EDITED("m", 1, "master") "," DATA(1));
    ((struct spec *)view.spec)->version.patch++;
    ((struct set *)view.sets.items[1])->version.patch++;
    claim_of("d-0")->version.patch = ++pod_of("d-0")->version.patch;
    pod_of("d-0")->ready = pod_of("m-0")->ready = false;
    assert_string_equal(steps(), "record; config x-es-m; set x-es-m");
}

static void an_engine_before_7_8_is_not_asked_to_exclude_a_master_that_is_away(void **state)
{
    (void)state;
    run(DATA(1) "," MASTERS(3));
    want(DATA(1) "," MASTERS(2));
    view.engine.master = index_of("m-0");
    view.engine.nodes.count--;
    pod_of("m-2")->ready = false;
    assert_string_equal(steps(), "record; unvote x-es-m-2");
    view.journal.started = ((struct spec *)view.spec)->version = (struct version){7, 7, 0};
    EACH (pod, view.pods)
        ((struct pod *)*pod)->version = view.spec->version;
    assert_string_equal(steps(), "record; scale x-es-m");
}

static void run_under_eck(void)
{
    run(MASTERS(1) "," DATA(2));
    ((struct spec *)view.spec)->handover.uuid = UUID;
    view.journal = (struct journal){0};
    view.startup.suspended = "";
    view.set_objects.count = 0;
    EACH (set, view.sets)
        ((struct set *)*set)->revision = 0;
    EACH (pod, view.pods)
        ((struct pod *)*pod)->revision = 0;
}

static void a_takeover_never_bootstraps_and_waits_for_the_engine(void **state)
{
    (void)state;
    run_under_eck();
    view.engine.answered = false;
    assert_string_equal(steps(), "record");
    assert_string_equal(plan.journal.uuid, UUID);
    assert_int_equal(plan.journal.initial_masters.count, 0);
    view.journal = plan.journal;
    expect_wait("NoMaster", "elected master");
}

static void a_takeover_over_kept_claims_names_no_initial_master(void **state)
{
    (void)state;
    run_under_eck();
    view.sets.count = view.pods.count = 0;
    view.engine = (struct engine){0};
    EACH (claim, view.claims) {
        ((struct claim *)*claim)->cluster_uuid = NULL;
        ((struct claim *)*claim)->group = text_ends((*claim)->set, "m") ? "m" : "d";
    }
    assert_string_equal(steps(), "record");
    view.journal = plan.journal;
    assert_has(steps(), "set x-es-m");
    assert_string_equal(plan.journal.uuid, UUID);
    assert_int_equal(plan.journal.initial_masters.count, 0);
    view.journal = (struct journal){0};
    ((struct claim *)view.claims.items[0])->cluster_uuid = "later";
    steps();
    assert_string_equal(plan.journal.uuid, "later");
}

static void a_takeover_clears_ecks_leftovers_and_then_recreates_the_sets(void **state)
{
    (void)state;
    run_under_eck();
    view.engine.exclude[LAYER_TRANSIENT] = "none_excluded,theirs";
    view.engine.enable[LAYER_TRANSIENT] = "primaries";
    names_add(&arena, &view.engine.voting_excluded, "x-es-m-1");
    steps();
    view.journal = plan.journal;
    assert_string_equal(steps(), "record; clear");
    view.engine.voting_excluded.count = 0;
    assert_string_equal(steps(), "undesire; record");
    view.journal = plan.journal;
    assert_string_equal(steps(), "record; config x-es-m; save x-es-m; orphan x-es-m");
    write_templates();
    assert_string_equal(steps(), "record; enable");
    view.engine.enable[LAYER_TRANSIENT] = NULL;
    assert_string_equal(steps(), "record; exclude theirs");
}

static void a_shutdown_record_goes_once_its_pod_has(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(2));
    view.journal.takeover = TAKEOVER_ROLLING;
    view.engine.shutdowns_known = true;
    names_add(&arena, &view.engine.shutdowns, "id-x-es-d-1");
    pod_of("d-1")->terminating = true;
    assert_string_equal(steps(), "");
    pod_of("d-1")->terminating = false;
    assert_string_equal(steps(), "record; clear id-x-es-d-1");
    view.engine.shutdowns.count = 0;
    assert_string_equal(steps(), "record");
    assert_int_equal(plan.journal.takeover, TAKEOVER_NONE);
}

static void a_remote_cluster_that_the_spec_drops_leaves_no_trace(void **state)
{
    (void)state;
    run(MASTERS(1));
    named_set(&arena, &view.journal.remotes, "far", "far:9300");
    named_set(&arena, &view.journal.credentials, "n/credential", "");
    *LIST_ADD(&arena, view.engine.remotes) = (struct remote_setting){"far", "far:9300"};
    *LIST_ADD(&arena, view.engine.remotes) = (struct remote_setting){"theirs", "theirs:9300"};
    assert_string_equal(steps(), "delete n/credential; record");
    view.journal = plan.journal;
    assert_string_equal(steps(), "record; remote far");
    view.engine.remotes.items[0].alias = "another";
    assert_string_equal(steps(), "record");
    assert_int_equal(plan.journal.remotes.count, 0);
}

static void a_remote_cluster_that_a_deleted_resource_had_set_leaves_no_trace(void **state)
{
    (void)state;
    run(MASTERS(1));
    *LIST_ADD(&arena, view.engine.remotes) = (struct remote_setting){"far", "far:9300"};
    *LIST_ADD(&arena, view.engine.remotes) = (struct remote_setting){"theirs", "theirs:9300"};
    names_add(&arena, &view.engine.metadata.remotes, "far");
    assert_string_equal(steps(), "record");
    view.journal = plan.journal;
    assert_string_equal(steps(), "record; remote far");
    view.engine.remotes.items[0].alias = "another";
    assert_string_equal(steps(), "record; remote far");
    view.engine.metadata.remotes.count = 0;
    assert_string_equal(steps(), "record");
    assert_int_equal(plan.journal.remotes.count, 0);
}

/* Release 0.1.0 recorded its exclusions only in the journal. */
static void an_exclusion_with_no_metadata_gets_it_and_is_not_written_again(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(2));
    want(MASTERS(1) "," DATA(1));
    exclude("x-es-d-1");
    view.engine.metadata = (struct engine_metadata){0};
    assert_string_equal(steps(), "record; exclude x-es-d-1");
    assert_true(plan.steps.items[1].unchanged);
    assert_string_equal(plan.steps.items[1].metadata, "x-es-d-1");
}

static void only_a_new_cluster_is_refused_in_the_operators_namespace(void **state)
{
    (void)state;
    view.in_operator_namespace = true;
    want(MASTERS(1));
    expect_wait("Invalid", "metadata.namespace");
    run(MASTERS(1));
    expect_wait("Ready", "Every pod");
}

static void a_users_claim_is_adopted_once_its_pod_has_joined_and_before_ready(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(1));
    view.claims.count--;
    *LIST_ADD(&arena, ((struct set *)view.sets.items[1])->claims) = view.spec->groups.items[1].claims.items[0];
    view.was_ready = true;
    struct engine members = view.engine;
    view.engine = (struct engine){.asked = DEPTH_HEALTH, .answered = true, .health.nodes = 2};
    assert_int_equal(plan_next(&arena, &view).need, DEPTH_MEMBERS);
    view.engine = members;
    assert_string_equal(steps(), "record; adopt elasticsearch-data-x-es-d-0");
    view.engine.nodes.count--;
    expect_wait("WaitingForPod", "x-es-d-0 has not joined");
}

static void a_kept_claim_of_another_class_is_deleted_only_if_it_has_no_volume(void **state)
{
    (void)state;
    run(MASTERS(1));
    want(MASTERS(1) "," DATA(1));
    struct claim claim = {"old", "uid", "elasticsearch-data", "x-es-d-0", "x-es-d", "d", .storage_shape = 1};
    *LIST_ADD(&arena, view.claims) = &claim;
    assert_string_equal(steps(), "record; delete old");
    claim.bound = true;
    assert_null(strstr(steps(), "delete"));
}

static void a_set_that_comes_back_with_another_class_than_its_claims_only_drains(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(1));
    uint64_t shape = view.sets.items[--view.sets.count]->storage_shape;
    claim_of("d-0")->group = "d";
    claim_of("d-0")->storage_shape = shape ^ (UINT64_C(1) << 63);
    assert_string_equal(steps(), "record; set x-es-d");
    assert_true(plan.steps.items[plan.steps.count - 1].storage_shape == layout_of(shape));
}

static void passwords_and_cas_lose_their_owner_unless_the_spec_asks_for_their_deletion(void **state)
{
    (void)state;
    run(MASTERS(1));
    names_add(&arena, &view.owned_secrets, "x-es-elastic-user");
    assert_string_equal(steps(), "disown x-es-elastic-user");
    edit_spec()->keep_claims = false;
    assert_lacks(steps(), "disown");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_settled_cluster_is_ready_with_no_step),
        TEST(the_initial_masters_are_recorded_before_any_exists),
        TEST(an_invalid_edit_changes_nothing),
        TEST(growing_does_not_wait_for_the_engine),
        TEST(a_drain_keeps_the_users_excludes),
        TEST(a_pod_leaves_only_when_it_is_empty),
        TEST(an_unassigned_primary_keeps_the_volume_unless_the_stores_clear_it),
        TEST(a_silent_or_foreign_engine_is_no_evidence),
        TEST(a_master_gives_up_its_vote_first),
        TEST(a_restart_holds_allocation_and_then_stops_one_pod),
        TEST(the_elected_master_restarts_last),
        TEST(an_outside_failure_uses_up_the_budget),
        TEST(pods_get_time_to_rejoin_a_master_that_has_just_come_back),
        TEST(our_own_hold_does_not_block_a_shard_whose_replica_has_no_place),
        TEST(a_full_disk_that_refuses_replicas_holds_the_restart_back),
        TEST(the_restart_that_grows_a_disk_goes_ahead_of_one_that_waits_for_space),
        TEST(a_pod_with_a_role_that_its_group_lacks_is_drained_or_stays),
        TEST(a_pod_with_shards_is_not_restarted_without_the_data_role),
        TEST(a_set_that_comes_back_with_another_class_than_its_claims_only_drains),
        TEST(passwords_and_cas_lose_their_owner_unless_the_spec_asks_for_their_deletion),
        TEST(a_stalled_drain_names_the_pod_that_stays_out),
        TEST(a_primary_on_a_node_that_is_no_pod_is_named),
        TEST(a_pod_whose_data_would_go_with_it_is_not_restarted),
        TEST(a_budget_of_0_in_the_middle_of_a_roll_starts_a_successor),
        TEST(no_master_leaves_while_its_heirs_wait_for_their_turn_in_an_upgrade),
        TEST(masters_that_break_in_an_upgrade_get_their_cure),
        TEST(an_engine_before_7_8_is_not_asked_to_exclude_a_master_that_is_away),
        TEST(a_takeover_never_bootstraps_and_waits_for_the_engine),
        TEST(a_takeover_over_kept_claims_names_no_initial_master),
        TEST(a_takeover_clears_ecks_leftovers_and_then_recreates_the_sets),
        TEST(a_shutdown_record_goes_once_its_pod_has),
        TEST(a_remote_cluster_that_the_spec_drops_leaves_no_trace),
        TEST(a_remote_cluster_that_a_deleted_resource_had_set_leaves_no_trace),
        TEST(an_exclusion_with_no_metadata_gets_it_and_is_not_written_again),
        TEST(only_a_new_cluster_is_refused_in_the_operators_namespace),
        TEST(a_users_claim_is_adopted_once_its_pod_has_joined_and_before_ready),
        TEST(a_kept_claim_of_another_class_is_deleted_only_if_it_has_no_volume),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

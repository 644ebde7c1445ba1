/* The planner while it is halted, or has lost a StatefulSet, a host or its journal. */
#include "budget/facts/identity.h"
#include "budget/facts/intent.h"
#include "budget/facts/survey.h"
#include "budget/guard/guard.h"
#include "budget/rules/budget.h"
#include "tests/unit/planned.h"

static void use_version_6(int minimum)
{
    const struct version version = {6, 8, 23};
    edit_spec()->version = view.journal.started = version;
    EACH (set, view.sets)
        ((struct set *)*set)->version = version;
    EACH (pod, view.pods)
        ((struct pod *)*pod)->version = version;
    view.engine.zen1 = true;
    view.engine.voters.count = 0;
    view.engine.minimum_masters[LAYER_PERSISTENT] = view.journal.minimum_masters = view.startup.minimum_masters =
        minimum;
}

static void version_6_keeps_its_minimum_while_the_masters_have_no_set(void **state)
{
    (void)state;
    run(DATA(1) "," MASTERS(3));
    view.engine.master = index_of("m-0");
    use_version_6(2);
    edit_spec()->paused = true;
    set_at(1)->terminating = true;
    assert_string_equal(steps(), "");
    view.sets.count--;
    assert_string_equal(steps(), "");
}

static void version_6_gets_no_first_minimum_while_the_masters_have_no_set(void **state)
{
    (void)state;
    run(DATA(1) "," MASTERS(3));
    view.engine.master = index_of("m-0");
    use_version_6(2);
    view.engine.minimum_masters[LAYER_PERSISTENT] = view.journal.minimum_masters = 0;
    edit_spec()->paused = true;
    view.sets.count--;
    assert_null(strstr(steps(), "quorum"));
    view.journal.members.count = 0;
    assert_null(strstr(steps(), "quorum"));
    assert_non_null(named_find(&plan.journal.members, "x-es-m-0"));
    view.sets.count++;
    assert_has(steps(), "quorum");
}

static void version_6_keeps_its_minimum_when_masters_are_scaled_down_by_hand(void **state)
{
    (void)state;
    run(DATA(1) "," MASTERS(3));
    view.engine.master = index_of("m-0");
    use_version_6(2);
    edit_spec()->paused = true;
    set_at(1)->replicas = 1;
    pod_of("m-1")->terminating = pod_of("m-2")->terminating = true;
    assert_string_equal(steps(), "");
}

static void version_6_keeps_the_minimum_that_it_started_with_while_first_masters_have_yet_to_join(void **state)
{
    (void)state;
    run(DATA(1) "," MASTERS(5));
    view.engine.master = index_of("m-0");
    use_version_6(3);
    view.engine.nodes.count -= 2;
    named_remove(&view.journal.members, "x-es-m-3");
    named_remove(&view.journal.members, "x-es-m-4");
    pod_of("m-3")->ready = pod_of("m-4")->ready = false;
    assert_null(strstr(steps(), "quorum"));
    view.engine.minimum_masters[LAYER_PERSISTENT] = view.journal.minimum_masters = 0;
    assert_has(steps(), "quorum");
    assert_has(plan.message, "minimum_master_nodes to 3");
}

static void a_scale_down_is_called_off_before_a_pause_gives_the_vote_back(void **state)
{
    (void)state;
    run(MASTERS(3) "," DATA(1));
    want(MASTERS(2) "," DATA(1));
    edit_spec()->paused = true;
    view.journal.retiring_master = "x-es-m-2";
    names_add(&arena, &view.engine.voting_excluded, view.engine.voters.items[--view.engine.voters.count]);
    *LIST_ADD(&arena, view.journal.removals) = (struct removal){.pod = "x-es-m-2"};
    assert_string_equal(steps(), "scale x-es-m; record");
    view.journal = plan.journal;
    assert_string_equal(steps(), "record; clear");
}

static void a_paused_planner_finds_a_setting_that_landed_late(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(2));
    want(MASTERS(1) "," DATA(3));
    edit_spec()->paused = true;
    view.engine.asked = DEPTH_HEALTH;
    assert_int_equal(plan_next(&arena, &view).need, DEPTH_MEMBERS);
    view.checked_pods = identity_hash_pods(&view);
    expect_wait("Paused", "paused");
}

static void no_set_is_recreated_while_allocation_is_held(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(2));
    const char *name = view.spec->groups.items[1].claims.items[0].name;
    set_at(1)->claims.count = 0;
    *LIST_ADD(&arena, set_at(1)->claims) = (struct claim_template){.name = name, .bytes = 1};
    EACH (claim, view.claims)
        ((struct claim *)*claim)->template = name;
    assert_has(steps(), "orphan x-es-d");
    view.journal.hold = (struct hold){.active = true, .layer = LAYER_PERSISTENT};
    view.journal.wave_deadline_ms = NOW_MS;
    view.engine.enable[LAYER_PERSISTENT] = "primaries";
    assert_string_equal(steps(), "record; enable");
}

static void a_master_on_a_dead_host_does_not_keep_another_from_being_put_right(void **state)
{
    (void)state;
    run(MASTERS(3) "," DATA(1));
    lose_the_master();
    pod_of("m-2")->running = false;
    pod_of("m-2")->revision = 1;
    pod_of("m-1")->terminating = true;
    pod_of("m-1")->grace_ends_ms = NOW_MS + SECOND_MS;
    assert_string_equal(steps(), "");
    pod_of("m-1")->grace_ends_ms = NOW_MS - SECOND_MS;
    assert_string_equal(steps(), "record; stop x-es-m-2");
}

static void a_second_rebootstrap_does_not_go_back_to_the_first_cluster(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(1));
    lose_the_master();
    claim_of("m-0")->cluster_uuid = NULL;
    claim_of("d-0")->cluster_uuid = "uuid-0";
    view.journal.uuid = NULL;
    view.journal.abandoned_uuid = UUID;
    steps();
    assert_null(plan.journal.uuid);
}

static void a_lost_journal_starts_no_second_cluster_beside_ephemeral_masters(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(1));
    lose_the_master();
    view.claims.count = 0;
    pod_of("m-0")->ephemeral = true;
    view.journal = (struct journal){0};
    want(EDITED("n", 1, "master") "," DATA(1));
    steps();
    assert_int_equal(plan.journal.initial_masters.count, 0);
    pod_of("m-0")->terminating = true;
    steps();
    assert_int_equal(plan.journal.initial_masters.count, 1);
}

static void version_6_adds_the_master_for_which_its_minimum_was_raised_or_says_what_to_restart(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(1));
    use_version_6(1);
    lose_the_master();
    pod_of("m-0")->has_crashed = true;
    expect_wait("NoMaster", "Restart their pods");
    pod_of("m-0")->ephemeral = true;
    expect_wait("NoMaster", "would not outlive a new pod. Add a master");
    want(MASTERS(2) "," DATA(1));
    edit_spec()->version = view.journal.started;
    view.startup.minimum_masters = 2;
    assert_string_equal(steps(), "scale x-es-m");
}

static void a_lost_cluster_is_suspected_although_most_masters_have_their_volumes(void **state)
{
    (void)state;
    run(MASTERS(3) "," DATA(1));
    lose_the_master();
    claim_of("m-0")->cluster_uuid = NULL;
    expect_wait("NoMaster", "x-es-m-0 may have lost its volume");
}

static void version_6_that_hibernates_as_it_forms_gets_the_initial_masters_for_its_upgrade(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(1));
    use_version_6(1);
    edit_spec()->version = (struct version){7, 17, 0};
    edit_spec()->hibernate = true;
    view.journal.uuid = NULL;
    view.startup.initial_masters = "x-es-m-0";
    claim_of("m-0")->cluster_uuid = claim_of("d-0")->cluster_uuid = NULL;
    assert_has(steps(), "startup x-es-m-0");
}

static void version_6_adds_a_master_although_the_retirement_of_one_that_has_gone_is_still_recorded(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(1));
    want(MASTERS(2) "," DATA(1));
    use_version_6(1);
    lose_the_master();
    pod_of("m-0")->has_crashed = true;
    view.journal.retiring_master = "x-es-old-0";
    assert_has(steps(), "scale x-es-m");
}

static void a_master_of_version_6_does_not_retire_while_it_waits_for_a_new_one(void **state)
{
    (void)state;
    run(MASTERS(3) "," EDITED("n", 1, "master"));
    want(MASTERS(2) "," EDITED("n", 0, "master"));
    use_version_6(2);
    view.startup.minimum_masters = 3;
    view.engine.nodes.count--;
    named_remove(&view.journal.members, "x-es-n-0");
    pod_of("n-0")->ready = pod_of("n-0")->running = pod_of("n-0")->ever_started = false;
    pod_of("n-0")->problem = "unschedulable";
    view.engine.master = index_of("m-0");
    view.journal.retiring_master = "x-es-m-2";
    steps();
    assert_false(text_equal(plan.journal.retiring_master, "x-es-m-2"));
}

static void masters_that_have_their_new_template_and_wait_for_a_stalled_drain_get_the_way_out_named(void **state)
{
    (void)state;
    run(MASTERS(2) "," DATA(1));
    want("{\"name\":\"m\",\"count\":2,\"config\":{\"node.roles\":[\"master\",\"data\"]}}");
    set_at(0)->revision = view.spec->groups.items[0].revision;
    set_at(0)->roles = view.spec->groups.items[0].roles;
    const struct set_object config = {"config", "x-es-m", .revision = set_at(0)->revision};
    *LIST_ADD(&arena, view.set_objects) = &config;
    set_at(1)->version.minor = pod_of("d-0")->version.minor = 18;
    pod_of("m-0")->version.minor = pod_of("m-1")->version.minor = 18;
    expect_wait("Budget", "put group d back in the spec until the upgrade has ended");
}

static void a_set_of_version_6_that_is_to_get_the_master_role_grows_only_in_its_turn(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(0) "," EDITED("e", 1, "data"));
    want(MASTERS(1) ",{\"name\":\"d\",\"count\":2}," EDITED("e", 1, "data"));
    use_version_6(1);
    edit_spec()->version = (struct version){7, 17, 0};
    assert_null(strstr(steps(), "x-es-d"));
}

static void a_statefulset_and_a_deployment_of_one_name_halt_the_planner(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(1));
    struct set twin = *set_at(1);
    twin.deployment = true;
    *LIST_ADD(&arena, view.sets) = &twin;
    expect_wait("NameInUse", "Delete the one that the spec does not ask for");
}

/* On version 6 m-0 leads alone, and m-1 has a deleted claim and has yet to start as a master. */
static void lose_volume_of_second_master(void)
{
    run(DATA(1) "," MASTERS(2));
    view.engine.master = index_of("m-0");
    use_version_6(1);
    view.startup.minimum_masters = 2;
    view.engine.nodes.count--;
    pod_of("m-1")->ready = pod_of("m-1")->running = pod_of("m-1")->ever_started = false;
    claim_of("m-1")->terminating = true;
}

static void a_pod_that_lost_its_volume_before_it_became_the_second_master_of_version_6_is_rebuilt(void **state)
{
    (void)state;
    lose_volume_of_second_master();
    assert_string_equal(steps(), "record; stop x-es-m-1");
}

static void a_claim_that_may_hold_a_missing_primary_is_kept_and_its_pod_can_be_brought_back(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(2));
    want(MASTERS(1) "," DATA(1));
    set_at(1)->replicas = 1;
    lose_last_pod();
    add_shard("none", NULL);
    struct removal *removal = LIST_ADD(&arena, view.journal.removals);
    *removal = (struct removal){.pod = "x-es-d-1", .recheck = true};
    named_set(&arena, &removal->claims, "data-x-es-d-1", "data-x-es-d-1");
    expect_wait("Data", "take back the edit that removed it");
}

static void a_second_stall_is_named_beside_the_first(void **state)
{
    (void)state;
    run(MASTERS(3) "," DATA(1));
    want(EDITED("m", 3, "master") "," DATA(1));
    view.set_objects.count = 0;
    write_templates();
    add_shard("m-1", NULL);
    add_shard("m-2", NULL);
    pod_of("d-0")->ephemeral = true;
    names_add(&arena, &edit_spec()->suspended, "x-es-d-0");
    view.startup.suspended = "x-es-d-0\n";
    expect_wait("Data", "x-es-d-0 is not suspended");
    assert_has(plan.message, "its group has no such role");
}

static void an_old_minimum_is_named_although_a_rebootstrap_has_been_asked_for(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(1));
    use_version_6(1);
    lose_the_master();
    edit_spec()->rebootstrap = UUID;
    expect_wait("NoMaster", "started with a higher minimum_master_nodes");
    assert_has(plan.message, "a new cluster is started once");
}

static void a_new_master_of_version_6_is_rebuilt_only_while_the_others_are_a_majority(void **state)
{
    (void)state;
    lose_volume_of_second_master();
    pod_of("m-0")->ready = false;
    expect_wait("Quorum", "without x-es-m-1 too few masters");
}

static void a_pod_that_has_just_restarted_stays_while_a_shard_is_only_on_a_deleted_claim(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(3));
    want(MASTERS(1) "," DATA(2));
    exclude("x-es-d-2");
    exclude("x-es-d-0");
    view.engine.exclude[LAYER_PERSISTENT] = view.engine.metadata.exclude[LAYER_PERSISTENT] = "x-es-d-0,x-es-d-2";
    view.engine.explanation.question = (struct question){"logs", .node = "x-es-d-0"};
    add_shard("d-0", "none");
    claim_of("d-0")->terminating = true;
    pod_of("d-2")->running_seen_ms = NOW_MS - SECOND_MS;
    expect_wait("Data", "the volume of x-es-d-2 may hold its last copy");
    pod_of("d-2")->running_seen_ms = NOW_MS - MINUTE_MS;
    assert_string_equal(steps(), "record; scale x-es-d");
}

static void a_missing_storage_class_is_named_for_a_former_member_too(void **state)
{
    (void)state;
    run(DATA(1) "," MASTERS(1));
    lose_the_master();
    pod_of("m-0")->running = false;
    pod_of("m-0")->problem = "unschedulable";
    claim_of("m-0")->bound = false;
    claim_of("m-0")->storage_class = "fast";
    expect_wait("PodFailing", "StorageClass fast does not exist");
}

static void keep_unscheduled(const char *name, const char *problem)
{
    struct pod *pod = pod_of(name);
    pod->running = pod->ready = false;
    pod->unschedulable = true;
    pod->problem = problem;
    pod->ready_seen_ms = view.now_ms - 6 * MINUTE_MS;
}

static void a_cordoned_host_is_not_blamed_on_an_edit(void **state)
{
    (void)state;
    run(DATA(1) "," MASTERS(1));
    keep_unscheduled("d-0", "unschedulable: 1 node(s) were unschedulable, 2 node(s) had volume node affinity conflict");
    expect_wait("PodFailing", "A Node is cordoned");
    assert_null(strstr(plan.message, "edit"));
}

static void a_claim_without_a_volume_names_its_storage_class(void **state)
{
    (void)state;
    run(DATA(1) "," MASTERS(1));
    keep_unscheduled("d-0", "unschedulable: pod has unbound immediate PersistentVolumeClaims");
    claim_of("d-0")->bound = false;
    claim_of("d-0")->storage_class = "fast";
    expect_wait("PodFailing", "See that StorageClass fast exists");
}

static void a_refused_login_is_not_taken_for_missing_masters(void **state)
{
    (void)state;
    run(DATA(1) "," MASTERS(3));
    view.engine = (struct engine){.asked = DEPTH_SHARDS, .failure = "asked x-es-m-0: HTTP 401", .refuses_login = true};
    expect_wait("LoginRefused", "cannot log in. It asked x-es-m-0: HTTP 401");
}

static void a_replica_with_no_pod_leaves_its_room_as_soon_as_it_is_removed(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(3));
    want(MASTERS(1) "," DATA(1));
    edit_spec()->max_surge = 2;
    lose_last_pod();
    const struct facts *facts = survey(&arena, &view);
    struct guard guard = guard_new(&arena, facts, &plan);
    assert_int_equal(surge_room(facts, &guard.granted), 0);
    guard.granted.sets[1].end = 1;
    assert_int_equal(surge_room(facts, &guard.granted), 1);
}

static void a_deleted_claim_with_a_uuid_keeps_its_pod_whatever_the_journal_and_the_roles_say(void **state)
{
    (void)state;
    run(MASTERS(1) ",{\"name\":\"c\",\"count\":1,\"config\":{\"node.roles\":[]}}");
    lose_the_master();
    named_remove(&view.journal.members, "x-es-c-0");
    pod_of("c-0")->revision = 1;
    pod_of("c-0")->running = false;
    assert_string_equal(steps(), "record; stop x-es-c-0");
    claim_of("c-0")->terminating = true;
    assert_string_equal(steps(), "");
}

static void a_deleted_claim_is_waited_for_even_if_its_pod_leaves_before_the_bootstrap(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(1));
    want(MASTERS(1) "," DATA(0));
    lose_the_master();
    view.journal = (struct journal){.counter = 1, .security = true};
    claim_of("m-0")->cluster_uuid = claim_of("d-0")->cluster_uuid = NULL;
    claim_of("m-0")->bound = pod_of("m-0")->running = pod_of("m-0")->ever_started = false;
    pod_of("m-0")->problem = "unschedulable";
    view.startup.initial_masters = "x-es-m-0";
    claim_of("d-0")->terminating = true;
    assert_string_equal(steps(), "record; scale x-es-d");
    assert_int_equal(plan.journal.removals.items[0].claims.count, 1);
}

static void an_old_ephemeral_master_that_never_joined_is_named_with_its_way_out(void **state)
{
    (void)state;
    run(DATA(1) "," MASTERS(3));
    view.engine.nodes.count--;
    named_remove(&view.journal.members, "x-es-m-2");
    pod_of("m-2")->ephemeral = true;
    pod_of("m-2")->ready = false;
    pod_of("m-2")->revision = 1;
    edit_spec()->paused = true;
    assert_string_equal(steps(), "");
    assert_has(plan.message, "x-es-m-2 is not restarted on its new template");
}

/* Version 6 leads two masters, of which one runs version 7 already, and the spec no longer wants m-1. */
static void drop_second_master_in_upgrade(const char *upgraded)
{
    run(DATA(1) "," MASTERS(2));
    want(DATA(1) "," MASTERS(1));
    view.engine.master = index_of("m-0");
    use_version_6(2);
    pod_of(upgraded)->version = edit_spec()->version = (struct version){7, 17, 0};
}

static void the_upgraded_one_of_two_masters_stays_while_version_6_leads(void **state)
{
    (void)state;
    drop_second_master_in_upgrade("m-1");
    view.startup.initial_masters = "x-es-m-0,x-es-m-1";
    view.journal = plan_next(&arena, &view).journal;
    expect_wait("Quorum", "x-es-m-1 leaves once the other masters have been upgraded");
}

static void a_stalled_drain_names_a_group_that_can_still_grow(void **state)
{
    (void)state;
    run(MASTERS(1) "," EDITED("c", 1, "data") "," DATA(1));
    want(MASTERS(1) "," DATA(1));
    exclude("x-es-c-0");
    exclude("x-es-d-0");
    view.engine.exclude[LAYER_PERSISTENT] = view.engine.metadata.exclude[LAYER_PERSISTENT] = "x-es-c-0,x-es-d-0";
    claim_of("c-0")->terminating = claim_of("d-0")->terminating = true;
    add_shard("c-0", NULL);
    add_shard("d-0", NULL);
    view.engine.explanation = (struct explanation){.question = {"logs", .node = "x-es-c-0"}, .rules = "filter"};
    expect_wait("DrainStalled", "such as a pod in group d,");
}

static void a_master_is_not_named_alone_while_the_retiring_one_of_version_6_runs(void **state)
{
    (void)state;
    run(DATA(1) "," MASTERS(2));
    want(DATA(1) "," MASTERS(1));
    view.engine.master = index_of("m-1");
    use_version_6(2);
    pod_of("m-0")->version = edit_spec()->version = (struct version){7, 17, 0};
    view.journal.retiring_master = "x-es-m-1";
    assert_string_equal(steps(), "record; startup x-es-m-0,x-es-m-1");

    view.journal = plan.journal;
    view.startup = plan.steps.items[1].startup;
    *LIST_ADD(&arena, view.journal.removals) = (struct removal){.pod = "x-es-m-1"};
    set_at(1)->replicas = 1;
    view.pods.count--;
    lose_the_master();
    assert_string_equal(steps(), "record; startup x-es-m-0");

    view.journal = plan.journal;
    view.startup = plan.steps.items[1].startup;
    expect_wait("NoMaster", "x-es-m-0 may have started with an older list of initial masters");
}

static void no_rebootstrap_is_suggested_while_there_are_no_masters(void **state)
{
    (void)state;
    run(DATA(1) "," MASTERS(1));
    claim_of("m-0")->terminating = true;
    lose_the_master();
    view.pods.count--;
    set_at(1)->replicas = 0;
    assert_string_equal(steps(), "");
    assert_null(strstr(plan.message, "rebootstrap"));
}

static void a_master_that_waits_for_the_upgrade_does_not_keep_a_data_pod_from_making_room(void **state)
{
    (void)state;
    run(MASTERS(2) "," DATA(2) "," EDITED("e", 0, "data"));
    want(MASTERS(1) "," EDITED("e", 2, "data"));
    use_version_6(2);
    pod_of("m-1")->version = edit_spec()->version = (struct version){7, 17, 0};
    edit_spec()->max_surge = 0;
    view.startup.initial_masters = "x-es-m-0,x-es-m-1";
    assert_string_equal(steps(), "record; exclude x-es-d-1");
}

static void a_first_master_that_may_hold_the_old_cluster_is_named_although_it_is_to_be_replaced(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(1));
    lose_the_master();
    claim_of("m-0")->cluster_uuid = claim_of("d-0")->cluster_uuid = NULL;
    claim_of("m-0")->terminating = true;
    view.journal = (struct journal){.counter = 1,
                                    .security = true,
                                    .abandoned_uuid = UUID,
                                    .initial_masters_frozen = true,
                                    .started = view.spec->version};
    names_add(&arena, &view.journal.initial_masters, "x-es-m-0");
    named_set(&arena, &view.journal.wave, "x-es-m-0", "an earlier pod");
    view.startup.initial_masters = "x-es-m-0";
    expect_wait("Bootstrapping", "x-es-m-0 may hold the cluster that was given up");
}

static void a_pod_whose_claim_is_not_seen_may_be_tied_to_its_tainted_host(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(1));
    LIST_ADD(&arena, set_at(1)->claims)->name = "data";
    pod_of("d-0")->host_taints = 1;
    view.claims.count--;
    assert_true(may_be_tied_to_tainted_host(find_replica(survey(&arena, &view), "x-es-d-0")));
    pod_of("d-0")->host_taints = 0;
    assert_false(may_be_tied_to_tainted_host(find_replica(survey(&arena, &view), "x-es-d-0")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_pod_whose_claim_is_not_seen_may_be_tied_to_its_tainted_host),
        TEST(version_6_keeps_its_minimum_while_the_masters_have_no_set),
        TEST(version_6_gets_no_first_minimum_while_the_masters_have_no_set),
        TEST(version_6_keeps_its_minimum_when_masters_are_scaled_down_by_hand),
        TEST(version_6_keeps_the_minimum_that_it_started_with_while_first_masters_have_yet_to_join),
        TEST(a_scale_down_is_called_off_before_a_pause_gives_the_vote_back),
        TEST(a_paused_planner_finds_a_setting_that_landed_late),
        TEST(no_set_is_recreated_while_allocation_is_held),
        TEST(a_master_on_a_dead_host_does_not_keep_another_from_being_put_right),
        TEST(a_second_rebootstrap_does_not_go_back_to_the_first_cluster),
        TEST(a_lost_journal_starts_no_second_cluster_beside_ephemeral_masters),
        TEST(version_6_adds_the_master_for_which_its_minimum_was_raised_or_says_what_to_restart),
        TEST(a_lost_cluster_is_suspected_although_most_masters_have_their_volumes),
        TEST(version_6_that_hibernates_as_it_forms_gets_the_initial_masters_for_its_upgrade),
        TEST(version_6_adds_a_master_although_the_retirement_of_one_that_has_gone_is_still_recorded),
        TEST(a_master_of_version_6_does_not_retire_while_it_waits_for_a_new_one),
        TEST(masters_that_have_their_new_template_and_wait_for_a_stalled_drain_get_the_way_out_named),
        TEST(a_set_of_version_6_that_is_to_get_the_master_role_grows_only_in_its_turn),
        TEST(a_statefulset_and_a_deployment_of_one_name_halt_the_planner),
        TEST(a_pod_that_lost_its_volume_before_it_became_the_second_master_of_version_6_is_rebuilt),
        TEST(a_claim_that_may_hold_a_missing_primary_is_kept_and_its_pod_can_be_brought_back),
        TEST(a_second_stall_is_named_beside_the_first),
        TEST(an_old_minimum_is_named_although_a_rebootstrap_has_been_asked_for),
        TEST(a_new_master_of_version_6_is_rebuilt_only_while_the_others_are_a_majority),
        TEST(a_pod_that_has_just_restarted_stays_while_a_shard_is_only_on_a_deleted_claim),
        TEST(a_missing_storage_class_is_named_for_a_former_member_too),
        TEST(a_cordoned_host_is_not_blamed_on_an_edit),
        TEST(a_claim_without_a_volume_names_its_storage_class),
        TEST(a_refused_login_is_not_taken_for_missing_masters),
        TEST(a_replica_with_no_pod_leaves_its_room_as_soon_as_it_is_removed),
        TEST(a_deleted_claim_with_a_uuid_keeps_its_pod_whatever_the_journal_and_the_roles_say),
        TEST(a_deleted_claim_is_waited_for_even_if_its_pod_leaves_before_the_bootstrap),
        TEST(an_old_ephemeral_master_that_never_joined_is_named_with_its_way_out),
        TEST(the_upgraded_one_of_two_masters_stays_while_version_6_leads),
        TEST(a_stalled_drain_names_a_group_that_can_still_grow),
        TEST(a_master_is_not_named_alone_while_the_retiring_one_of_version_6_runs),
        TEST(no_rebootstrap_is_suggested_while_there_are_no_masters),
        TEST(a_master_that_waits_for_the_upgrade_does_not_keep_a_data_pod_from_making_room),
        TEST(a_first_master_that_may_hold_the_old_cluster_is_named_although_it_is_to_be_replaced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

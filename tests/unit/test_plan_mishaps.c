/* The planner beside a user's mistakes, roles that it cannot see, and clocks that are off. */
#include "tests/unit/planned.h"

#define INGEST(count) "{\"name\":\"i\",\"count\":" #count ",\"config\":{\"node.roles\":[\"ingest\"]}}"

/* It has to be the last pod. */
static void take_down(const char *pod)
{
    assert_int_equal(index_of(pod), --view.engine.nodes.count);
    pod_of(pod)->ready = pod_of(pod)->running = false;
}

static void a_copy_is_kept_while_the_only_other_is_on_a_deleted_claim(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(2));
    take_down("d-1");
    add_shard("d-0", "nowhere");
    view.engine.explanation.question.index = "logs";
    *LIST_ADD(&arena, edit_spec()->replacements) = (struct replacement){"x-es-d-1", "data-x-es-d-1"};
    claim_of("d-0")->terminating = true;
    exclude("x-es-d-0");
    exclude("x-es-d-1");
    view.engine.exclude[LAYER_PERSISTENT] = view.engine.metadata.exclude[LAYER_PERSISTENT] = "x-es-d-0,x-es-d-1";
    assert_string_equal(steps(), "");
}

static void a_member_with_no_data_role_stays_while_its_disk_may_have_a_missing_primary(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(1) "," INGEST(1));
    want(MASTERS(1) "," DATA(1));
    add_shard("nowhere", NULL);
    expect_wait("Data", "the volume of x-es-i-0 may hold its last copy");
    view.engine.shards.items[0].stores_known = true;
    assert_string_equal(steps(), "record; scale x-es-i");
    names_add(&arena, &view.engine.shards.items[0].stores, "id-x-es-i-0");
    expect_wait("Data", "the volume of x-es-i-0 may hold its last copy");
}

static void a_hidden_data_role_of_one_pod_counts_for_its_whole_set(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(1) "," INGEST(2));
    want(MASTERS(1) "," DATA(1) "," INGEST(1));
    add_shard("i-0", NULL);
    assert_string_equal(steps(), "record; exclude x-es-i-1");
}

static void a_pod_waits_for_a_replica_that_the_engine_could_place(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(2));
    pod_of("d-1")->revision = 1;
    add_shard("d-1", "nowhere");
    view.engine.explanation = (struct explanation){.question.index = "logs", .placeable = true};
    expect_wait("Shards", "waits for a replica to start");
}

static void await_remount(int64_t capacity)
{
    struct claim *claim = claim_of("d-0");
    claim->template = DATA_VOLUME;
    claim->capacity = capacity;
    claim->requested = view.spec->groups.items[1].claims.items[0].bytes;
    claim->remount_since_ms = NOW_MS / 2;
}

static void a_pod_restarts_only_for_a_size_that_is_still_wanted(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(1));
    await_remount(1);
    assert_string_equal(steps(), "record; stop x-es-d-0");
    await_remount(claim_of("d-0")->requested);
    assert_string_equal(steps(), "");
}

static void waits_are_timed_on_the_clock_of_this_process(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(1));
    await_remount(1);
    claim_of("d-0")->remount_seen_ms = NOW_MS - SECOND_MS;
    expect_wait("Expanding", "to grow");
    *pod_of("d-0") = (struct pod){.name = "x-es-d-0",
                                  .set = "x-es-d",
                                  .revision = pod_of("d-0")->revision,
                                  .version = view.spec->version,
                                  .terminating = true,
                                  .host = "h",
                                  .grace_ends_ms = NOW_MS / 2,
                                  .grace_ms = MINUTE_MS,
                                  .terminating_seen_ms = NOW_MS - SECOND_MS};
    steps();
    assert_null(strstr(plan.message, "stuck terminating"));
    pod_of("d-0")->terminating_seen_ms = NOW_MS - 2 * MINUTE_MS;
    steps();
    assert_has(plan.message, "stuck terminating");
}

static void a_master_that_has_only_just_crashed_keeps_its_version_for_a_pod_that_leaves(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(1));
    want(EDITED("m", 1, "master") "," EDITED("n", 0, "data"));
    edit_spec()->version.patch++;
    *LIST_ADD(&arena, view.sets) = settled_set(&arena, view.spec, &view.spec->groups.items[1]);
    view.engine = (struct engine){.asked = DEPTH_STORES, .failure = "it knows no master"};
    pod_of("m-0")->ready = pod_of("m-0")->running = false;
    pod_of("m-0")->problem = "it keeps exiting";
    pod_of("m-0")->ready_seen_ms = NOW_MS - SECOND_MS;
    assert_null(strstr(steps(), "set x-es-m"));
    pod_of("m-0")->ready_seen_ms = NOW_MS / 2;
    assert_has(steps(), "set x-es-m");
}

static void a_secret_of_a_dropped_feature_goes_once_no_pod_can_need_it(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(1));
    *LIST_ADD(&arena, view.set_objects) = &(const struct set_object){.name = "x-es-monitoring"};
    view.unfinished = (struct unfinished){"ReplacingCA", "it takes time"};
    assert_string_equal(steps(), "");
    view.unfinished = (struct unfinished){0};
    assert_string_equal(steps(), "record; delete x-es-monitoring");
}

static void idle_claims_are_not_marked_for_their_version_alone(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(1));
    claim_of("d-0")->version = (struct version){0};
    view.was_ready = true;
    assert_string_equal(steps(), "");
    view.was_ready = false;
    assert_string_equal(steps(), "record; mark data-x-es-d-0");
}

static void masters_are_not_counted_while_some_pods_seem_to_have_another_owner(void **state)
{
    (void)state;
    run(MASTERS(3) "," DATA(1));
    view.engine.zen1 = true;
    view.journal.minimum_masters = view.engine.minimum_masters[LAYER_PERSISTENT] = 2;
    view.pods.count = 0;
    view.failure = "Waiting for a pod to go";
    view.failure_kind = FAILURE_NAME_IN_USE;
    assert_string_equal(steps(), "");
}

static void a_working_master_is_not_restarted_into_locking_a_draining_pod_out(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(1));
    want(EDITED("m", 1, "master") "," EDITED("n", 0, "data"));
    edit_spec()->version.patch++;
    view.sets.items[0] = settled_set(&arena, view.spec, &view.spec->groups.items[0]);
    *LIST_ADD(&arena, view.sets) = settled_set(&arena, view.spec, &view.spec->groups.items[1]);
    for (int i = 0; i < 3; i += 2) {
        const struct set *set = view.sets.items[i];
        const struct set_object config = {"config", set->name, .revision = set->revision};
        *LIST_ADD(&arena, view.set_objects) = arena_copy(&arena, &config, sizeof(config));
    }
    add_shard("d-0", NULL);
    exclude("x-es-d-0");
    view.engine.explanation.question.index = "logs";
    assert_string_equal(steps(), "");
}

static void the_first_masters_are_added_only_when_all_of_them_have_room(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(3));
    ((struct set *)view.sets.items[0])->replicas = 0;
    view.pods.items++;
    view.pods.count--;
    want(MASTERS(3) "," DATA(1));
    view.journal = (struct journal){.counter = 1, .security = true};
    view.engine = (struct engine){.asked = DEPTH_STORES, .failure = "it knows no master"};
    view.claims.count = 0;
    edit_spec()->max_surge = 1;
    assert_null(strstr(steps(), "scale x-es-m"));
    edit_spec()->max_surge = 2;
    assert_has(steps(), "scale x-es-m");
}

static void a_rebootstrap_is_not_suggested_while_most_masters_have_their_claims(void **state)
{
    (void)state;
    run(MASTERS(3) "," DATA(1));
    view.engine = (struct engine){.asked = DEPTH_STORES, .failure = "it knows no master"};
    pod_of("m-0")->ready = pod_of("m-1")->ready = pod_of("m-2")->ready = false;
    claim_of("m-0")->cluster_uuid = NULL;
    steps();
    assert_null(strstr(plan.message, "rebootstrap"));
    claim_of("m-1")->cluster_uuid = NULL;
    expect_wait("NoMaster", "rebootstrap=" UUID);
}

static void a_primary_that_is_being_restored_holds_up_no_pod_without_a_data_role(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(1) "," INGEST(1));
    want(MASTERS(1) "," DATA(1));
    add_shard("d-0", NULL);
    view.engine.shards.items[0].copies[0].state = COPY_INITIALIZING;
    assert_string_equal(steps(), "record; scale x-es-i");
}

static void a_restart_that_is_refused_for_hidden_shards_names_them(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(1) "," INGEST(1));
    pod_of("i-0")->revision = 1;
    add_shard("i-0", "d-0");
    expect_wait("HiddenRole", "because it has shards");
}

static void no_eviction_is_allowed_while_a_deleted_claim_has_an_only_copy(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(2));
    edit_spec()->disruption = DISRUPTION_OURS;
    view.engine.health.color = COLOR_GREEN;
    view.engine.explanation.question.index = "logs";
    add_shard("d-1", NULL);
    claim_of("d-1")->terminating = true;
    exclude("x-es-d-1");
    assert_has(steps(), "budget x-es-default");
    assert_int_equal(plan.steps.items[0].budget.min_available, 2);
    assert_true(plan.steps.items[0].budget.keeps_unready);
}

static void a_down_member_on_a_deleted_claim_is_not_scaled_down_while_a_primary_is_missing(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(1) "," EDITED("i", 1, "ingest"));
    want(MASTERS(1) "," DATA(1));
    view.engine.nodes.count--;
    pod_of("i-0")->ready = pod_of("i-0")->running = false;
    claim_of("i-0")->terminating = true;
    add_shard("nowhere", NULL);
    expect_wait("Data", "has no primary");
}

static void a_pod_that_never_had_a_volume_goes_although_a_primary_is_missing(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(2));
    want(MASTERS(1) "," DATA(1));
    view.engine.nodes.count--;
    named_remove(&view.journal.members, "x-es-d-1");
    pod_of("d-1")->ready = pod_of("d-1")->running = pod_of("d-1")->ever_started = false;
    claim_of("d-1")->cluster_uuid = NULL;
    claim_of("d-1")->storage_shape = 1;
    exclude("x-es-d-1");
    add_shard("nowhere", NULL);
    expect_wait("Data", "has no primary");
    claim_of("d-1")->bound = false;
    assert_string_equal(steps(), "record; scale x-es-d");
}

static void a_deployments_pod_is_restarted_under_its_own_name(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(1) "," EDITED("i", 1, "ingest"));
    set_at(2)->deployment = true;
    view.claims.count--;
    pod_of("i-0")->old_certificates = true;
    pod_of("i-0")->name = view.engine.nodes.items[2].name = "x-es-i-5d8f-abcde";
    assert_string_equal(steps(), "record; stop x-es-i-5d8f-abcde");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_copy_is_kept_while_the_only_other_is_on_a_deleted_claim),
        TEST(a_member_with_no_data_role_stays_while_its_disk_may_have_a_missing_primary),
        TEST(a_hidden_data_role_of_one_pod_counts_for_its_whole_set),
        TEST(a_pod_waits_for_a_replica_that_the_engine_could_place),
        TEST(a_pod_restarts_only_for_a_size_that_is_still_wanted),
        TEST(waits_are_timed_on_the_clock_of_this_process),
        TEST(a_master_that_has_only_just_crashed_keeps_its_version_for_a_pod_that_leaves),
        TEST(masters_are_not_counted_while_some_pods_seem_to_have_another_owner),
        TEST(a_working_master_is_not_restarted_into_locking_a_draining_pod_out),
        TEST(the_first_masters_are_added_only_when_all_of_them_have_room),
        TEST(a_rebootstrap_is_not_suggested_while_most_masters_have_their_claims),
        TEST(a_primary_that_is_being_restored_holds_up_no_pod_without_a_data_role),
        TEST(a_restart_that_is_refused_for_hidden_shards_names_them),
        TEST(a_secret_of_a_dropped_feature_goes_once_no_pod_can_need_it),
        TEST(idle_claims_are_not_marked_for_their_version_alone),
        TEST(no_eviction_is_allowed_while_a_deleted_claim_has_an_only_copy),
        TEST(a_down_member_on_a_deleted_claim_is_not_scaled_down_while_a_primary_is_missing),
        TEST(a_pod_that_never_had_a_volume_goes_although_a_primary_is_missing),
        TEST(a_deployments_pod_is_restarted_under_its_own_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

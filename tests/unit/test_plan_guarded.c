/* Paths through the planner that must not get round a rule. */
#include "tests/unit/planned.h"

#define INGEST "{\"name\":\"i\",\"count\":1,\"config\":{\"node.roles\":[\"ingest\"]}}"

/* Starts with no reading, as a pass does, and reads as deeply as the planner asks. */
static const char *steps_of_a_pass(void)
{
    const struct engine whole = view.engine;
    view.engine = (struct engine){0};
    for (enum depth need; (need = plan_next(&arena, &view).need) != DEPTH_NONE;) {
        view.engine = whole;
        view.engine.asked = need;
    }
    const char *words = steps();
    view.engine = whole;
    return words;
}

static void silence_engine(void)
{
    view.engine = (struct engine){.asked = DEPTH_STORES, .failure = "it knows no master"};
}

/* It has to be the last pod. */
static void take_down(const char *pod)
{
    assert_int_equal(index_of(pod), --view.engine.nodes.count);
    pod_of(pod)->ready = pod_of(pod)->running = false;
}

static void repair_keeps_a_pod_that_holds_a_deleted_claim(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(2));
    take_down("d-1");
    pod_of("d-1")->revision = 1;
    pod_of("d-1")->ever_started = false;
    claim_of("d-1")->terminating = true;
    exclude("x-es-d-1");
    add_shard("nowhere", NULL);
    expect_wait("Data", "x-es-d-1");
    silence_engine();
    pod_of("d-1")->problem = "its image cannot be pulled";
    expect_wait("NoMaster", "The claim of x-es-d-1 has been deleted");
}

static void a_pod_with_no_data_role_is_not_rebuilt_while_a_primary_is_missing(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(1) "," INGEST);
    take_down("i-0");
    *LIST_ADD(&arena, edit_spec()->replacements) = (struct replacement){"x-es-i-0", "data-x-es-i-0"};
    add_shard("nowhere", NULL);
    expect_wait("Data", "x-es-i-0");
    view.engine.shards.count = 0;
    assert_string_equal(steps(), "record; delete data-x-es-i-0; stop x-es-i-0");
}

static void a_replacement_records_its_claims_before_it_deletes_them(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(2));
    *LIST_ADD(&arena, edit_spec()->replacements) = (struct replacement){"x-es-d-1", "data-x-es-d-1"};
    exclude("x-es-d-1");
    assert_string_equal(steps(), "record; delete data-x-es-d-1; stop x-es-d-1");
    assert_int_equal(plan.journal.replacements.count, 1);
    assert_non_null(named_find(&plan.journal.replacements.items[0].claims, "data-x-es-d-1"));
}

static void another_clusters_uuid_halts_every_later_pass(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(2));
    view.engine.uuid = "another";
    view.was_ready = true;
    view.engine.health.nodes = 3;
    steps_of_a_pass();
    assert_string_equal(plan.reason, "IdentityMismatch");
    view.journal = plan.journal;
    edit_spec()->hibernate = true;
    assert_string_equal(steps_of_a_pass(), "");
    want(MASTERS(1) "," EDITED("d", 2, "data"));
    names_add(&arena, &edit_spec()->suspended, "x-es-d-1");
    view.startup.suspended = "x-es-d-1\n";
    assert_string_equal(steps_of_a_pass(), "");

    view.engine.uuid = UUID;
    assert_has(steps_of_a_pass(), "set x-es-d");
    assert_null(plan.journal.foreign_uuid);
}

static void an_idle_pass_reads_the_uuid_again_only_after_a_master_was_replaced(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(1));
    steps();
    view.checked_pods = plan.checked_pods;
    view.was_ready = true;
    view.engine = (struct engine){0};
    assert_int_equal(plan_next(&arena, &view).need, DEPTH_HEALTH);
    pod_of("m-0")->uid = "another";
    assert_int_equal(plan_next(&arena, &view).need, DEPTH_MEMBERS);
}

static void the_disruption_budgets_close_before_a_pod_is_suspended(void **state)
{
    (void)state;
    run(MASTERS(3) "," DATA(1));
    edit_spec()->disruption = DISRUPTION_OURS;
    names_add(&arena, &edit_spec()->suspended, "x-es-m-1");
    view.startup.suspended = "x-es-m-1\n";
    assert_string_equal(steps_of_a_pass(), "record; budget x-es-default; budget x-es-master; stop x-es-m-1");
}

static void what_the_engine_shows_counts_for_more_than_the_declared_roles(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(1) "," INGEST);
    pod_of("i-0")->revision = 1;
    names_add(&arena, &view.engine.voters, "id-x-es-i-0");
    assert_string_equal(steps_of_a_pass(), "");
    assert_string_equal(plan.reason, "HiddenRole");

    view.engine.voters.count--;
    pod_of("i-0")->ephemeral = true;
    add_shard("i-0", NULL);
    assert_string_equal(steps_of_a_pass(), "");
    edit_spec()->hibernate = true;
    assert_string_equal(steps_of_a_pass(), "");
    assert_has(plan.message, "would lose the data of x-es-i-0");
}

static void a_pod_is_down_only_for_as_long_as_this_process_has_seen_it_so(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(1));
    silence_engine();
    pod_of("d-0")->revision = 1;
    pod_of("d-0")->ready = false;
    pod_of("d-0")->ready_seen_ms = NOW_MS - 1000;
    expect_wait("NoMaster", "it knows no master");
    pod_of("d-0")->ready_seen_ms = 1;
    assert_string_equal(steps(), "record; stop x-es-d-0");
}

static void a_reading_is_no_evidence_about_a_pod_that_changed_during_it(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(2));
    want(MASTERS(1) "," DATA(1));
    exclude("x-es-d-1");
    names_add(&arena, &view.changed_pods, "x-es-d-1");
    expect_wait("Data", "changed while");
}

static void a_rebootstrap_forgets_the_evidence_and_records_a_cluster_that_formed_unasked(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(1));
    *LIST_ADD(&arena, view.journal.removals) = (struct removal){.pod = "x-es-d-1", .recheck = true};
    view.engine.uuid = "another";
    edit_spec()->rebootstrap = UUID;
    assert_string_equal(steps(), "record");
    assert_int_equal(plan.journal.removals.count, 0);
    assert_true(text_equal(plan.journal.uuid, "another"));
}

static void a_rebootstrap_stops_no_ready_master_for_the_engines_silence(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(1));
    view.journal.uuid = NULL;
    view.journal.abandoned_uuid = UUID;
    view.journal.initial_masters_frozen = true;
    view.startup.initial_masters = "x-es-m-0";
    names_add(&arena, &view.journal.initial_masters, "x-es-m-0");
    silence_engine();
    assert_lacks(steps(), "stop");
    pod_of("m-0")->ready = false;
    assert_has(steps(), "stop x-es-m-0");
}

static void the_right_masters_can_be_brought_back_once_the_other_cluster_is_silent(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(1));
    view.journal.foreign_uuid = "another";
    silence_engine();
    pod_of("m-0")->revision = pod_of("d-0")->revision = 1;
    pod_of("m-0")->ready = pod_of("m-0")->running = pod_of("d-0")->ready = false;
    edit_spec()->rebootstrap = UUID;
    assert_string_equal(steps_of_a_pass(), "record; stop x-es-m-0");
    assert_true(text_equal(plan.journal.uuid, UUID));
}

static void a_removal_ends_without_a_claim_that_has_got_another_owner(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(1));
    struct claim claim = {"kept", "kept", .pod = "x-es-d-1", .set = "x-es-d", .owner = OWNER_OTHER};
    *LIST_ADD(&arena, view.claims) = &claim;
    struct removal *removal = LIST_ADD(&arena, view.journal.removals);
    removal->pod = claim.pod;
    named_set(&arena, &removal->claims, claim.name, claim.uid);
    assert_string_equal(steps(), "record");
    assert_int_equal(plan.journal.removals.count, 0);
}

static void objects_that_drover_did_not_write_fail_no_assertion(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(3));
    struct set copy = *view.sets.items[1];
    copy.deployment = true;
    copy.replicas = 1;
    copy.created_ms = 1;
    *LIST_ADD(&arena, view.sets) = &copy;
    want(MASTERS(1) "," DATA(2));
    steps();
    assert_string_equal(plan.reason, "NameInUse");

    view.sets.count--;
    view.claims.count = 0;
    view.journal = (struct journal){.counter = 1, .security = true, .foreign_uuid = "another"};
    silence_engine();
    steps();
    assert_null(plan.journal.foreign_uuid);
}

static void hibernating_during_the_bootstrap_withdraws_the_initial_masters(void **state)
{
    (void)state;
    run(MASTERS(1));
    view.claims.count = 0;
    view.journal.uuid = NULL;
    view.startup.initial_masters = "x-es-m-0";
    names_add(&arena, &view.journal.initial_masters, "x-es-m-0");
    edit_spec()->hibernate = true;
    assert_string_equal(steps_of_a_pass(), "startup ; record; scale x-es-m");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(repair_keeps_a_pod_that_holds_a_deleted_claim),
        cmocka_unit_test_setup_teardown(a_pod_with_no_data_role_is_not_rebuilt_while_a_primary_is_missing, set_up,
                                        tear_down),
        TEST(a_replacement_records_its_claims_before_it_deletes_them),
        TEST(another_clusters_uuid_halts_every_later_pass),
        cmocka_unit_test_setup_teardown(an_idle_pass_reads_the_uuid_again_only_after_a_master_was_replaced, set_up,
                                        tear_down),
        TEST(the_disruption_budgets_close_before_a_pod_is_suspended),
        cmocka_unit_test_setup_teardown(what_the_engine_shows_counts_for_more_than_the_declared_roles, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_pod_is_down_only_for_as_long_as_this_process_has_seen_it_so, set_up,
                                        tear_down),
        TEST(a_reading_is_no_evidence_about_a_pod_that_changed_during_it),
        cmocka_unit_test_setup_teardown(a_rebootstrap_forgets_the_evidence_and_records_a_cluster_that_formed_unasked,
                                        set_up, tear_down),
        TEST(a_rebootstrap_stops_no_ready_master_for_the_engines_silence),
        TEST(the_right_masters_can_be_brought_back_once_the_other_cluster_is_silent),
        TEST(a_removal_ends_without_a_claim_that_has_got_another_owner),
        TEST(objects_that_drover_did_not_write_fail_no_assertion),
        TEST(hibernating_during_the_bootstrap_withdraws_the_initial_masters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The planner when edits, crashes and old views come between two of its writes, or two requests meet on one pod. */
#include "tests/unit/planned.h"

static void a_claim_goes_although_a_revert_was_overtaken_by_another_edit(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(2));
    lose_last_pod();
    set_at(1)->replicas = 1;
    struct removal *removal = LIST_ADD(&arena, view.journal.removals);
    *removal = (struct removal){.pod = "x-es-d-1"};
    named_set(&arena, &removal->claims, "data-x-es-d-1", "data-x-es-d-1");
    assert_string_equal(steps(), "fence data-x-es-d-1; record; scale x-es-d");
    assert_int_equal(plan.journal.removals.count, 0);

    view.journal = plan.journal;
    want(MASTERS(1) "," DATA(1));
    assert_string_equal(steps(), "scale x-es-d; record");
    view.journal = plan.journal;
    assert_string_equal(steps(), "record; delete data-x-es-d-1");
}

static void the_record_of_a_revert_ends_once_the_pod_is_back(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(2));
    *LIST_ADD(&arena, view.journal.reverted) = (struct removal){.pod = "x-es-d-1"};
    assert_string_equal(steps(), "record");
    assert_int_equal(plan.journal.reverted.count + plan.journal.removals.count, 0);
}

static void a_set_is_proved_to_be_awake_before_its_replicas_are_forgotten(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(2));
    *LIST_ADD(&arena, view.journal.hibernated) = (struct hibernated_set){"x-es-d", 2};
    assert_string_equal(steps(), "scale x-es-d; record");
}

static void a_deleted_claim_is_drained_before_its_pods_turn_to_leave(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(4));
    want(MASTERS(1) "," DATA(2));
    edit_spec()->max_drains = 1;
    claim_of("d-2")->terminating = true;
    assert_string_equal(steps(), "record; exclude x-es-d-2,x-es-d-3");
}

static void a_master_is_excluded_from_allocation_before_its_volume_goes(void **state)
{
    (void)state;
    run(MASTERS(3) "," DATA(1));
    claim_of("m-2")->terminating = true;
    assert_string_equal(steps(), "record; exclude x-es-m-2");
}

static void a_master_that_is_rebuilt_does_not_retire_on_version_6(void **state)
{
    (void)state;
    run(MASTERS(2) "," DATA(1));
    view.engine.zen1 = true;
    view.journal.retiring_master = "x-es-m-1";
    claim_of("m-1")->terminating = true;
    steps();
    assert_null(plan.journal.retiring_master);
}

static void an_outdated_master_that_cannot_restart_is_named_while_none_is_elected(void **state)
{
    (void)state;
    run(MASTERS(2) "," DATA(1));
    lose_the_master();
    pod_of("m-1")->revision = 1;
    claim_of("m-1")->terminating = true;
    expect_wait("NoMaster", "The claim of x-es-m-1 has been deleted");
}

static void a_set_with_the_right_template_keeps_its_group_while_an_old_pod_starts(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(1));
    edit_spec()->max_unavailable = 0;
    view.engine.nodes.count--;
    pod_of("d-0")->revision = 1;
    pod_of("d-0")->ready = pod_of("d-0")->running = false;
    assert_string_equal(steps(), "record; stop x-es-d-0");
}

static void a_new_template_is_tried_even_before_the_cluster_has_formed(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(1));
    lose_the_master();
    view.journal = (struct journal){.counter = 1, .security = true};
    view.claims.count = 0;
    want(MASTERS(1) "," EDITED("d", 1, "data"));
    assert_has(steps(), "set x-es-d");
    assert_int_equal(plan.steps.items[0].kind, STEP_TRY_TEMPLATE);
}

static void a_member_is_not_taken_for_out_of_service_just_after_a_long_outage(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(3));
    want(MASTERS(1) "," DATA(2));
    edit_spec()->max_unavailable = 0;
    exclude("x-es-d-2");
    pod_of("d-1")->ready = pod_of("d-2")->ready = false;
    assert_string_equal(steps(), "record; scale x-es-d");
    pod_of("m-0")->ready_seen_ms = NOW_MS - SECOND_MS;
    assert_string_equal(steps(), "");
}

static void an_exclusion_stays_when_the_pod_that_is_to_be_rebuilt_goes_down(void **state)
{
    (void)state;
    run(DATA(1) "," MASTERS(3));
    view.engine.master = index_of("m-0");
    claim_of("m-2")->terminating = true;
    exclude("x-es-m-2");
    view.engine.nodes.count--;
    pod_of("m-2")->ready = false;
    assert_string_equal(steps(), "record; stop x-es-m-2");
}

static void a_pod_of_a_reverted_wave_counts_as_stopping_until_a_watch_could_have_shown_it(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(2));
    pod_of("d-0")->revision = 1;
    named_set(&arena, &view.journal.wave, "x-es-d-1", pod_of("d-1")->uid);
    view.journal.wave_by_partition = true;
    view.journal.wave_deadline_ms = NOW_MS + MINUTE_MS;
    view.engine.enable[LAYER_PERSISTENT] = "primaries";
    assert_string_equal(steps(), "fence x-es-d-1; record");
    set_at(1)->seen_ms = NOW_MS - SECOND_MS;
    assert_string_equal(steps(), "");
}

static void a_kept_claim_that_the_first_list_missed_gets_its_set_back(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(1));
    lose_the_master();
    const struct claim late = {
        "late",       "late", .pod = "x-es-m-12345-0", .set = "x-es-m-12345", .group = "m", .cluster_uuid = UUID,
        .bound = true};
    *LIST_ADD(&arena, view.claims) = &late;
    assert_string_equal(steps(), "");
    EACH (member, view.journal.members)
        member->id = "";
    assert_has(steps(), "set x-es-m-12345");
}

static void a_set_with_pods_keeps_the_master_role_even_before_the_cluster_has_formed(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(1));
    lose_the_master();
    view.journal = (struct journal){.counter = 1, .security = true};
    view.claims.count = 0;
    pod_of("m-0")->running = pod_of("m-0")->ever_started = false;
    want(EDITED("m", 1, "data") "," EDITED("n", 1, "master"));
    assert_has(steps(), "set x-es-m-");
}

static void a_master_that_cannot_be_rebuilt_is_named_beside_another_wait(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(2));
    want(MASTERS(1) "," DATA(1));
    claim_of("m-0")->terminating = true;
    add_shard("d-1", NULL);
    view.engine.explanation.question.index = "logs";
    exclude("x-es-m-0");
    exclude("x-es-d-1");
    view.engine.exclude[LAYER_PERSISTENT] = view.engine.metadata.exclude[LAYER_PERSISTENT] = "x-es-m-0,x-es-d-1";
    expect_wait("Draining", "Add masters first");
}

static void a_late_voting_exclusion_is_cleared_by_any_process_but_a_users_is_not(void **state)
{
    (void)state;
    run(MASTERS(3) "," DATA(1));
    names_add(&arena, &view.engine.voting_excluded, "id-x-es-m-2");
    journal_record_exclusion(&arena, &view.journal,
                             (struct sent_exclusion){"x-es-m-2", "id-x-es-m-2", NOW_MS - MINUTE_MS});
    journal_record_exclusion(&arena, &view.journal, (struct sent_exclusion){"x-es-m-1", "id-x-es-m-1", NOW_MS});
    assert_string_equal(steps(), "record; clear");
    view.journal.sent_exclusions.items[0].sent_ms = 1;
    assert_string_equal(steps(), "");
}

static void an_unready_member_is_not_drained_while_its_replacement_cannot_start(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(2) "," EDITED("n", 1, "ingest"));
    want(MASTERS(1) "," DATA(1) "," EDITED("n", 1, "ingest"));
    view.engine.nodes.count--;
    named_remove(&view.journal.members, "x-es-n-0");
    pod_of("n-0")->ready = pod_of("n-0")->running = pod_of("d-1")->ready = false;
    pod_of("n-0")->problem = "no room";
    pod_of("d-1")->ready_seen_ms = NOW_MS - SECOND_MS;
    expect_wait("PodFailing", "no room");
}

static void a_set_is_proved_to_exist_before_its_saved_manifest_goes(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(1));
    *LIST_ADD(&arena, view.set_objects) = &(const struct set_object){"saved", "x-es-d", .saves_set = true};
    assert_string_equal(steps(), "scale x-es-d; record; delete saved");
}

static void a_master_that_joined_unseen_on_a_new_volume_loses_its_real_vote(void **state)
{
    (void)state;
    run(DATA(1) "," MASTERS(4));
    view.engine.master = index_of("m-0");
    want(DATA(1) "," MASTERS(3));
    view.engine.nodes.count--;
    pod_of("m-3")->ready = false;
    claim_of("m-3")->cluster_uuid = NULL;
    view.engine.voters.items[3] = "unseen";
    assert_string_equal(steps(), "record; unvote x-es-m-3");
    assert_string_equal(plan.journal.sent_exclusions.items[0].voter, "unseen");
}

static void kept_claims_of_version_6_keep_their_initial_masters_while_the_cluster_hibernates(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(1));
    lose_the_master();
    edit_spec()->hibernate = true;
    view.journal = (struct journal){.counter = 1, .security = true};
    edit_spec()->version = (struct version){7, 17, 0};
    EACH (claim, view.claims)
        ((struct claim *)*claim)->version = (struct version){6, 8, 0};
    EACH (pod, view.pods)
        ((struct pod *)*pod)->version = view.spec->version;
    EACH (claim, view.claims)
        ((struct claim *)*claim)->group = text_ends((*claim)->set, "m") ? "m" : "d";
    view.startup.initial_masters = "x-es-m-0";
    assert_has(steps(), "startup x-es-m-0");
}

static void a_stop_that_may_still_land_is_called_off_before_another_pod_stops(void **state)
{
    (void)state;
    run(MASTERS(3) "," DATA(1));
    pod_of("m-1")->revision = pod_of("m-2")->revision = 1;
    assert_string_equal(steps(), "record; stop x-es-m-2");
    assert_true(plan.steps.items[1].unchanged);
    view.journal = plan.journal;
    view.engine.master = index_of("m-2");
    assert_string_equal(steps(), "fence x-es-m-2; record");
    view.journal = plan.journal;
    assert_string_equal(steps(), "record; stop x-es-m-1");
}

static void an_initial_master_below_the_first_ordinal_is_added_again(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(1));
    lose_the_master();
    view.claims.count = 0;
    view.journal = (struct journal){.counter = 1, .security = true, .initial_masters_frozen = true};
    names_add(&arena, &view.journal.initial_masters, "x-es-m-0");
    names_add(&arena, &view.journal.initial_masters, "x-es-m-1");
    view.startup.initial_masters = "x-es-m-0,x-es-m-1";
    pod_of("m-0")->ordinal = set_at(0)->first_ordinal = edit_spec()->groups.items[0].first_ordinal = 1;
    pod_of("m-0")->name = "x-es-m-1";
    edit_spec()->groups.items[0].count = 2;
    assert_string_equal(steps(), "record; scale x-es-m");
    assert_int_equal(plan.steps.items[1].first_ordinal, 0);
}

static void a_pod_whose_scale_down_was_taken_back_counts_as_stopping_until_a_watch_could_have_shown_it(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(2));
    pod_of("d-0")->revision = 1;
    view.engine.enable[LAYER_PERSISTENT] = "primaries";
    *LIST_ADD(&arena, view.journal.reverted) = (struct removal){.pod = "x-es-d-1"};
    assert_string_equal(steps(), "record; stop x-es-d-0");
    set_at(1)->seen_ms = NOW_MS - SECOND_MS;
    expect_wait("Budget", "x-es-d-1 is stopping");
}

static void a_stopping_pod_with_ephemeral_data_stays_excluded_after_a_revert(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(2));
    exclude("x-es-d-1");
    pod_of("d-1")->terminating = true;
    assert_string_equal(steps(), "record; exclude");
    pod_of("d-1")->ephemeral = true;
    assert_string_equal(steps(), "");
}

static void an_empty_set_with_too_small_a_template_gets_no_pod_before_its_turn(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(1) "," EDITED("i", 0, "ingest"));
    want(MASTERS(1) "," DATA(1) "," EDITED("i", 1, "ingest"));
    set_at(2)->revision = 1;
    set_at(2)->version.minor = pod_of("d-0")->version.minor = 18;
    assert_has(steps(), "scale x-es-i");
    set_at(2)->claims.count = 0;
    *LIST_ADD(&arena, set_at(2)->claims) =
        (struct claim_template){.name = view.spec->groups.items[2].claims.items[0].name, .bytes = 1};
    assert_string_equal(steps(), "");
}

static void a_pod_that_may_have_joined_unseen_is_not_rebuilt_while_a_primary_is_missing(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(1) "," EDITED("i", 1, "ingest"));
    view.engine.nodes.count--;
    named_remove(&view.journal.members, "x-es-i-0");
    pod_of("i-0")->ready = false;
    claim_of("i-0")->terminating = true;
    add_shard("nowhere", NULL);
    expect_wait("Data", "has no primary");
    expect_wait("Data", "The claim of x-es-i-0 has been deleted");
    pod_of("i-0")->running = pod_of("i-0")->ever_started = false;
    assert_string_equal(steps(), "record; stop x-es-i-0");
}

static void a_pod_that_is_excluded_for_its_sets_new_role_does_not_count_as_a_data_node(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(2) "," EDITED("i", 1, "ingest"));
    want(MASTERS(1) "," EDITED("n", 3, "data"));
    edit_spec()->max_surge = 0;
    edit_spec()->max_unavailable = 2;
    set_at(2)->roles |= ROLE_DATA;
    exclude("x-es-d-1");
    exclude("x-es-i-0");
    view.engine.exclude[LAYER_PERSISTENT] = view.engine.metadata.exclude[LAYER_PERSISTENT] = "x-es-d-1,x-es-i-0";
    *LIST_ADD(&arena, view.sets) = settled_set(&arena, view.spec, &view.spec->groups.items[1]);
    set_at(3)->replicas = 0;
    const struct set_object config = {"config", "x-es-n", .revision = set_at(3)->revision};
    *LIST_ADD(&arena, view.set_objects) = &config;
    assert_has(steps(), "scale x-es-i");
}

static void a_pod_that_has_run_is_not_removed_unasked_while_the_first_masters_start(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(2));
    want(MASTERS(1) "," DATA(1));
    lose_the_master();
    view.journal = (struct journal){.counter = 1, .security = true, .initial_masters_created = true};
    names_add(&arena, &view.journal.initial_masters, view.startup.initial_masters = "x-es-m-0");
    EACH (claim, view.claims)
        ((struct claim *)*claim)->cluster_uuid = NULL;
    pod_of("m-0")->running = pod_of("m-0")->ever_started = pod_of("d-1")->running = false;
    pod_of("m-0")->created_seen_ms = NOW_MS;
    pod_of("d-1")->problem = "it has exited";
    assert_null(strstr(steps(), "scale"));
    pod_of("d-1")->ever_started = false;
    claim_of("d-1")->storage_shape = 1;
    assert_has(steps(), "scale x-es-d");
    assert_int_equal(plan.journal.removals.items[0].claims.count, 1);
}

static void masters_wait_for_the_new_template_of_an_empty_data_set(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(0) "," EDITED("e", 1, "data"));
    want(MASTERS(1) "," DATA(1) "," EDITED("e", 1, "data"));
    set_at(0)->revision = set_at(1)->revision = 1;
    set_at(0)->version.minor = set_at(1)->version.minor = pod_of("m-0")->version.minor = 18;
    assert_string_equal(steps(), "record; set x-es-d");
}

static void an_initial_master_that_is_seconds_younger_than_its_claim_may_have_started(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(1));
    lose_the_master();
    view.journal = (struct journal){.counter = 1, .security = true};
    names_add(&arena, &view.journal.initial_masters, "x-es-m-0");
    claim_of("m-0")->cluster_uuid = claim_of("d-0")->cluster_uuid = NULL;
    pod_of("m-0")->running = pod_of("m-0")->ever_started = false;
    pod_of("m-0")->created_ms = SECOND_MS;
    steps();
    assert_false(plan.journal.initial_masters_frozen);
    pod_of("m-0")->created_ms = 5 * SECOND_MS;
    steps();
    assert_true(plan.journal.initial_masters_frozen);
}

static void two_masters_wait_for_a_third_that_is_on_its_way(void **state)
{
    (void)state;
    run(MASTERS(2) "," DATA(2));
    edit_spec()->max_unavailable = 3;
    pod_of("m-1")->revision = 1;
    pod_of("d-1")->terminating = true;
    assert_string_equal(steps(), "record; stop x-es-m-1");
    set_at(1)->roles = edit_spec()->groups.items[1].roles = ROLE_MASTER | ROLE_DATA;
    expect_wait("Quorum", "x-es-m-1");
}

static void an_older_pod_that_is_to_leave_is_no_place_for_the_shards_of_an_upgraded_one(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(3) "," EDITED("e", 0, "data") ",{\"name\":\"old\",\"count\":1}");
    want(MASTERS(2) "," DATA(1) "," EDITED("e", 1, "data"));
    edit_spec()->max_surge = 0;
    set_at(3)->version.minor = pod_of("old-0")->version.minor = 18;
    assert_string_equal(steps(), "record; exclude x-es-d-2");
}

static void the_claim_of_a_pod_that_was_not_excluded_gets_a_second_look_even_while_a_primary_is_missing(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(1) "," EDITED("e", 1, "ingest"));
    want(MASTERS(1) "," DATA(1) "," EDITED("e", 0, "ingest"));
    add_shard("d-0", NULL);
    view.engine.shards.items[0].copies[0].state = COPY_INITIALIZING;
    assert_string_equal(steps(), "record; scale x-es-e");
    assert_true(plan.journal.removals.items[0].recheck);
}

static void only_initial_masters_get_the_master_role_before_the_cluster_has_formed(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(1));
    want(MASTERS(1) ",{\"name\":\"d\",\"count\":2}");
    lose_the_master();
    view.journal = (struct journal){.counter = 1, .security = true, .started = view.spec->version};
    view.startup.initial_masters = "x-es-m-0";
    names_add(&arena, &view.journal.initial_masters, "x-es-m-0");
    view.journal.initial_masters_created = true;
    claim_of("m-0")->cluster_uuid = claim_of("d-0")->cluster_uuid = NULL;
    pod_of("m-0")->running = pod_of("m-0")->ever_started = false;
    assert_string_equal(steps(), "");
    view.startup.initial_masters = view.journal.initial_masters.items[0] = "x-es-d-0";
    assert_string_equal(steps(), "record; config x-es-d; set x-es-d");
}

static void a_set_is_woken_only_once_its_old_pods_are_seen_to_stop(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(1));
    *LIST_ADD(&arena, view.journal.hibernated) = (struct hibernated_set){"x-es-d", 1};
    set_at(1)->replicas = 0;
    expect_wait("Hibernating", "x-es-d-0 to stop");
    pod_of("d-0")->terminating = true;
    assert_string_equal(steps(), "record; scale x-es-d");
}

static void the_initial_masters_are_proved_to_be_gone_before_the_uuid_is_recorded(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(1));
    view.journal.uuid = claim_of("m-0")->cluster_uuid = claim_of("d-0")->cluster_uuid = NULL;
    names_add(&arena, &view.journal.initial_masters, "x-es-m-0");
    assert_true(text_starts(steps(), "startup ; record"));
}

static void a_pod_that_stays_excluded_while_it_stops_counts_as_a_drain(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(4));
    want(MASTERS(1) "," DATA(2));
    exclude("x-es-d-0");
    pod_of("d-0")->ephemeral = pod_of("d-0")->terminating = true;
    edit_spec()->max_surge = 0;
    edit_spec()->max_drains = 1;
    assert_string_equal(steps(), "");
    edit_spec()->max_drains = 2;
    assert_string_equal(steps(), "record; exclude x-es-d-0,x-es-d-3");
}

static void a_pod_that_is_to_be_rebuilt_does_not_hold_up_those_below_it_in_a_partition(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(2));
    edit_spec()->partition = true;
    set_at(0)->partition = 1;
    set_at(1)->partition = 2;
    set_at(1)->update_revision = set_at(1)->current_revision + 1;
    pod_of("d-0")->revision = pod_of("d-1")->revision = 1;
    pod_of("d-0")->controller_revision = pod_of("d-1")->controller_revision = set_at(1)->current_revision;
    claim_of("d-1")->terminating = true;
    assert_string_equal(steps(), "record; partition x-es-d");
    assert_int_equal(plan.steps.items[1].partition, ON_DELETE);
}

static void a_partition_that_a_scale_down_has_left_above_the_last_pod_still_falls(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(2));
    edit_spec()->partition = true;
    set_at(0)->partition = 1;
    set_at(1)->partition = 3;
    set_at(1)->update_revision = set_at(1)->current_revision + 1;
    pod_of("d-0")->revision = pod_of("d-1")->revision = 1;
    pod_of("d-0")->controller_revision = pod_of("d-1")->controller_revision = set_at(1)->current_revision;
    assert_has(steps(), "enable");
}

static void a_hibernated_set_grows_only_from_a_current_view(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(0));
    want(MASTERS(1) "," DATA(1));
    assert_string_equal(steps(), "record; scale x-es-d");
}

static void a_pod_is_proved_to_be_outdated_before_the_partition_covers_it_again(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(2));
    edit_spec()->partition = true;
    set_at(0)->partition = set_at(1)->partition = 1;
    set_at(1)->update_revision = set_at(1)->current_revision + 1;
    pod_of("d-0")->revision = pod_of("d-1")->revision = 1;
    pod_of("d-0")->controller_revision = pod_of("d-1")->controller_revision = set_at(1)->current_revision;
    assert_string_equal(steps(), "fence x-es-d-1; record; partition x-es-d");
    assert_int_equal(plan.steps.items[2].partition, 2);
}

static void the_record_of_an_old_revert_does_not_replace_that_of_a_later_removal(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(2));
    want(MASTERS(1) "," DATA(1));
    exclude("x-es-d-1");
    struct removal removal = {.pod = "x-es-d-1"};
    *LIST_ADD(&arena, view.journal.reverted) = removal;
    named_set(&arena, &removal.claims, "data-x-es-d-1", "data-x-es-d-1");
    *LIST_ADD(&arena, view.journal.removals) = removal;
    set_at(1)->replicas = 1;
    steps();
    assert_int_equal(plan.journal.reverted.count, 0);
    assert_int_equal(plan.journal.removals.count, 1);
}

static void a_master_that_has_just_been_elected_is_not_down_although_it_has_long_been_unready(void **state)
{
    (void)state;
    run(MASTERS(3) "," DATA(1));
    pod_of("m-0")->ready = false;
    pod_of("m-0")->revision = 1;
    assert_string_equal(steps(), "record; stop x-es-m-0");
    view.answers_since_ms = NOW_MS - SECOND_MS;
    assert_string_equal(steps(), "");
}

static void a_minimum_that_lands_after_the_upgrade_is_removed_again(void **state)
{
    (void)state;
    run(MASTERS(3) "," DATA(1));
    view.journal.minimum_masters = MINIMUM_OBSOLETE;
    assert_string_equal(steps(), "");
    assert_string_equal(plan.reason, "Ready");
    view.engine.minimum_masters[LAYER_PERSISTENT] = 2;
    assert_string_equal(steps(), "record; quorum");
}

static void the_last_data_pod_gives_its_drain_up_to_one_that_can_make_room(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(1) "," EDITED("w", 1, "data_warm") "," EDITED("e", 0, "data"));
    want(MASTERS(1) "," EDITED("e", 2, "data"));
    edit_spec()->max_surge = 0;
    exclude("x-es-d-0");
    assert_string_equal(steps(), "record; exclude x-es-w-0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_claim_goes_although_a_revert_was_overtaken_by_another_edit),
        TEST(the_record_of_a_revert_ends_once_the_pod_is_back),
        TEST(a_set_is_proved_to_be_awake_before_its_replicas_are_forgotten),
        TEST(a_deleted_claim_is_drained_before_its_pods_turn_to_leave),
        TEST(a_master_is_excluded_from_allocation_before_its_volume_goes),
        TEST(a_master_that_is_rebuilt_does_not_retire_on_version_6),
        TEST(an_outdated_master_that_cannot_restart_is_named_while_none_is_elected),
        TEST(a_set_with_the_right_template_keeps_its_group_while_an_old_pod_starts),
        TEST(a_new_template_is_tried_even_before_the_cluster_has_formed),
        TEST(a_member_is_not_taken_for_out_of_service_just_after_a_long_outage),
        TEST(an_exclusion_stays_when_the_pod_that_is_to_be_rebuilt_goes_down),
        TEST(a_pod_of_a_reverted_wave_counts_as_stopping_until_a_watch_could_have_shown_it),
        TEST(a_kept_claim_that_the_first_list_missed_gets_its_set_back),
        TEST(a_set_with_pods_keeps_the_master_role_even_before_the_cluster_has_formed),
        TEST(a_master_that_cannot_be_rebuilt_is_named_beside_another_wait),
        TEST(a_late_voting_exclusion_is_cleared_by_any_process_but_a_users_is_not),
        TEST(an_unready_member_is_not_drained_while_its_replacement_cannot_start),
        TEST(a_set_is_proved_to_exist_before_its_saved_manifest_goes),
        TEST(a_master_that_joined_unseen_on_a_new_volume_loses_its_real_vote),
        TEST(kept_claims_of_version_6_keep_their_initial_masters_while_the_cluster_hibernates),
        TEST(a_stop_that_may_still_land_is_called_off_before_another_pod_stops),
        TEST(an_initial_master_below_the_first_ordinal_is_added_again),
        TEST(a_pod_whose_scale_down_was_taken_back_counts_as_stopping_until_a_watch_could_have_shown_it),
        TEST(a_stopping_pod_with_ephemeral_data_stays_excluded_after_a_revert),
        TEST(an_empty_set_with_too_small_a_template_gets_no_pod_before_its_turn),
        TEST(a_pod_that_may_have_joined_unseen_is_not_rebuilt_while_a_primary_is_missing),
        TEST(a_pod_that_is_excluded_for_its_sets_new_role_does_not_count_as_a_data_node),
        TEST(a_pod_that_has_run_is_not_removed_unasked_while_the_first_masters_start),
        TEST(masters_wait_for_the_new_template_of_an_empty_data_set),
        TEST(an_initial_master_that_is_seconds_younger_than_its_claim_may_have_started),
        TEST(two_masters_wait_for_a_third_that_is_on_its_way),
        TEST(an_older_pod_that_is_to_leave_is_no_place_for_the_shards_of_an_upgraded_one),
        TEST(the_claim_of_a_pod_that_was_not_excluded_gets_a_second_look_even_while_a_primary_is_missing),
        TEST(only_initial_masters_get_the_master_role_before_the_cluster_has_formed),
        TEST(a_set_is_woken_only_once_its_old_pods_are_seen_to_stop),
        TEST(the_initial_masters_are_proved_to_be_gone_before_the_uuid_is_recorded),
        TEST(a_pod_that_stays_excluded_while_it_stops_counts_as_a_drain),
        TEST(a_partition_that_a_scale_down_has_left_above_the_last_pod_still_falls),
        TEST(a_hibernated_set_grows_only_from_a_current_view),
        TEST(a_pod_that_is_to_be_rebuilt_does_not_hold_up_those_below_it_in_a_partition),
        TEST(a_pod_is_proved_to_be_outdated_before_the_partition_covers_it_again),
        TEST(the_record_of_an_old_revert_does_not_replace_that_of_a_later_removal),
        TEST(a_master_that_has_just_been_elected_is_not_down_although_it_has_long_been_unready),
        TEST(a_minimum_that_lands_after_the_upgrade_is_removed_again),
        TEST(the_last_data_pod_gives_its_drain_up_to_one_that_can_make_room),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Stories of rolling changes. */
#include "tests/sim/story.h"

static void an_election_in_a_roll_stops_no_pod(void)
{
    given("m=1,master d=3,data", "2");
    strike(&fault_isolate, "m-0");
    wait_s(20);
    apply("m=1,master d=3,data,mark=1");
    wait_s(60);
    expect("update d");
    strike(&fault_heal, "m-0");
    verdict_converges();
}

static void a_bad_edit_stops_at_one_pod_until_it_is_reverted(void)
{
    given("m=1,master d=3,data", "2");
    apply("m=1,master d=3,data,bad-image");
    wait_s(600);
    expect("update d; allocate primaries; stop d-2; allocate as usual");
    expect_status("x-es-d-2 is not running");
    converge("m=1,master d=3,data");
    expect("update d; stop d-2");
}

static void a_crash_loop_stalls_with_the_engines_error_and_the_advice_to_revert(void)
{
    given("m=1,master d=3,data", "2");
    apply("m=1,master d=3,data,bad-setting");
    wait_s(60);
    expect_true(strstr(store_records[R_ELASTICSEARCH]->status, "Stalled") == NULL, "it has a minute to start");
    wait_s(120);
    for (int look = 0; look < 30; look++) {
        expect_true(strstr(store_records[R_ELASTICSEARCH]->status, "\"phase\":\"Stalled\"") != NULL, "it is Stalled");
        expect_status("x-es-d-2 does not start, because container elasticsearch keeps exiting");
        expect_status("unknown setting [flaw]");
        expect_status("correct the edit or revert it");
        expect_true(strstr(user_message(), "maxUnavailable") == NULL, "the budget is not blamed");
        wait_s(7);
    }
    expect_true(names_have(&sim.events, "PodFailing"), "there is an Event");
    converge("m=1,master d=3,data");
}

static void a_user_who_holds_allocation_back_keeps_that(void)
{
    given("m=1,master d=2,data", "1");
    user_set(TRANSIENT, (struct settings){.enable = ENABLE_NONE});
    converge("m=1,master d=2,data,mark=1");
    expect("update d; stop d-1; warn ShardsOffline; stop d-0");
}

static void a_downgrade_is_refused_once_a_node_has_started(void)
{
    given("m=1,master d=2,data 8.18.0", "2");
    apply("m=1,master d=2,data 8.18.99");
    wait_s(60);
    converge("m=1,master d=2,data 8.18.0");
    expect("update d; allocate primaries; stop d-1; update d; stop d-1; allocate as usual");
    converge("m=1,master d=2,data 8.19.0");
    actions_seen = sim.actions.count;
    apply("m=1,master d=2,data 8.18.0");
    wait_s(60);
    expect("");
    expect_status("cannot be downgraded");
    converge("m=1,master d=2,data 8.19.0");
}

static void masters_are_upgraded_after_an_old_group_has_left(void)
{
    given("m=1,master d=1,data 8.18.0", "1");
    sim.world.engine.shards[0].pin = (uint8_t)node("d-0");
    apply("m=1,master e=1,data 8.19.0");
    wait_s(120);
    expect("create e 1; exclude d-0");
    sim.world.engine.shards[0].pin = NOBODY;
    nature_changed(true);
    verdict_converges();
}

static bool a_data_node_is_upgraded(void)
{
    return is_available(&sim.world, node("d-1")) && blueprint_at(&sim.world, node("d-1"))->version.major == 8;
}

static void a_partition_falls_from_the_top(void)
{
    given("a=3,master,data partition", "");
    converge("a=3,master,data,mark=1 partition");
    wait_s(5);
    expect("update a; allocate primaries; partition a 2; allocate as usual; "
           "allocate primaries; partition a 1; allocate as usual; "
           "allocate primaries; partition a 0; allocate as usual; partition a 3");
    converge("a=3,master,data,mark=1");
    wait_s(5);
    expect("OnDelete a");
}

static int count_waves(void)
{
    int waves = 0;
    for (int i = actions_seen; i < sim.actions.count; i++)
        waves += text_equal(sim.actions.items[i], "allocate primaries");
    return waves;
}

static bool is_red_or_ready(void)
{
    return text_equal(engine_tally().color, "red") || user_sees_ready();
}

static void thirty_nodes_in_three_zones_restart_in_three_waves(void)
{
    given("m=3,master d=30,data zones maxUnavailable=10", "");
    sim.world.engine.knows_zones = true;
    for (int shard = 0; shard < SHARDS_MAX; shard++) {
        user_create_index(2 + shard % 2);
        wait_s(1);
    }
    wait_s(120);
    sim.counts = (struct counts){0};
    apply("m=3,master d=30,data,mark=1 zones maxUnavailable=10");
    sim_run(SECONDS(1000), is_red_or_ready);
    expect_true(user_sees_ready(), "it is never red");
    expect_true(count_waves() == 3, "there are 3 waves");
    expect_true(sim.counts.stops == 30, "each pod stops once");
    expect_true(sim.counts.rebuilt == 0, "no shard is rebuilt elsewhere");
}

static void a_stalled_drain_names_the_rule(void)
{
    given("m=1,master d=3,data", "111");
    sim.world.engine.shards[2].pin = (uint8_t)node("d-2");
    apply("m=1,master d=2,data");
    wait_s(5);
    expect_status("shard 0 of index index-2 has nowhere to go. Refused by: filter");
    sim.world.engine.shards[2].pin = NOBODY;
    nature_changed(true);
    verdict_converges();
}

static void a_template_that_admission_refuses_stops_no_pod(void)
{
    given("a=3,master,data", "2");
    apply("a=3,master,data,refused");
    wait_s(120);
    expect_status("violates PodSecurity");
    uint64_t version = store_records[R_ELASTICSEARCH]->version;
    wait_s(120);
    expect_true(store_records[R_ELASTICSEARCH]->version == version, "the status stands still");
    user_create_index(2);
    sim.world.engine.shards[1].pin = sim.world.engine.shards[1].copies[0].node;
    nature_changed(true);
    wait_s(30);
    expect_true(!disruption_allows("x-es-a-0"), "evictions still follow health");
    engine_delete_shard(&sim.world, 1);
    converge("a=3,master,data");
    expect("");
}

static void a_restart_trigger_rolls_once(void)
{
    given("a=1,master,data", "");
    apply("a=1,master,data trigger=1");
    wait_s(60);
    expect("update a; warn Downtime; stop a-0");
    apply("a=1,master,data");
    process_crash(process_leader());
    wait_s(60);
    converge("a=1,master,data trigger=1");
    expect("");
}

static void a_suspended_pod_is_held_until_it_is_let_go(void)
{
    given("a=3,master,data", "2");
    apply("a=3,master,data suspend=a-1");
    wait_s(600);
    expect("stop a-1");
    expect_status("x-es-a-1 is suspended");
    converge("a=3,master,data");
    expect("");
}

static void a_pause_ends_the_wave_and_begins_no_other(void)
{
    given("m=1,master d=2,data", "2");
    apply("m=1,master d=2,data,mark=1");
    wait_s(1);
    apply("m=1,master d=3,data,mark=1 paused");
    wait_s(600);
    expect("update d; allocate primaries; stop d-1; allocate as usual");
    converge("m=1,master d=3,data,mark=1");
}

static void waived_predicates_restart_everything_at_once(void)
{
    given("m=1,master d=2,data", "2");
    converge("m=1,master d=2,data,mark=1 waives-all");
    expect("update d; allocate primaries; warn ShardsOffline; stop d-1; stop d-0; allocate as usual");
}

static void two_masters_are_upgraded_together_and_last(void)
{
    given("m=2,master d=1,data 6.8.0", "");
    converge("m=2,master d=1,data 7.17.0");
    expect("update d; stop d-0; update m; warn Downtime; stop m-0; stop m-1; minimum 0");
}

static void an_index_that_is_created_in_an_upgrade_does_not_block_it(void)
{
    given("m=3,master d=2,data 7.17.0", "");
    apply("m=3,master d=2,data 8.19.0");
    sim_run(SECONDS(60), a_data_node_is_upgraded);
    sim.world.engine.settings[TRANSIENT].excluded = BIT(node("d-0"));
    user_create_index(2);
    sim.world.engine.settings[TRANSIENT].excluded = 0;
    expect_true(sim.world.engine.shards[0].copies[0].node == node("d-1"), "its primary is on the new version");
    verdict_converges();
}

static void yellow_protects_data_and_frees_the_rest(void)
{
    given("m=3,master d=2,data c=2", "3");
    expect_true(disruption_allows("x-es-m-0") && disruption_allows("x-es-c-0"), "a master or coordinator can go");
    expect_true(!disruption_allows("x-es-d-0"), "a data node stays");
}

static void a_replica_that_has_no_place_does_not_block_a_restart(void)
{
    given("m=1,master d=2,data", "");
    user_create_index(2);
    sim.world.engine.shards[0].pin = (uint8_t)node("d-0");
    wait_s(30);
    converge("m=1,master d=2,data,mark=1");
    expect_did("warn ShardsOffline");
}

const struct story rolling_stories[] = {
    {STORY(a_replica_that_has_no_place_does_not_block_a_restart)},
    {STORY(an_election_in_a_roll_stops_no_pod)},
    {STORY(a_bad_edit_stops_at_one_pod_until_it_is_reverted)},
    {STORY(a_crash_loop_stalls_with_the_engines_error_and_the_advice_to_revert)},
    {STORY(a_user_who_holds_allocation_back_keeps_that)},
    {STORY(a_downgrade_is_refused_once_a_node_has_started)},
    {STORY(masters_are_upgraded_after_an_old_group_has_left)},
    {STORY(a_partition_falls_from_the_top)},
    {STORY(thirty_nodes_in_three_zones_restart_in_three_waves)},
    {STORY(a_stalled_drain_names_the_rule)},
    {STORY(a_template_that_admission_refuses_stops_no_pod)},
    {STORY(a_restart_trigger_rolls_once)},
    {STORY(a_suspended_pod_is_held_until_it_is_let_go)},
    {STORY(a_pause_ends_the_wave_and_begins_no_other)},
    {STORY(waived_predicates_restart_everything_at_once)},
    {STORY(two_masters_are_upgraded_together_and_last)},
    {STORY(an_index_that_is_created_in_an_upgrade_does_not_block_it)},
    {STORY(yellow_protects_data_and_frees_the_rest)},
    {0},
};

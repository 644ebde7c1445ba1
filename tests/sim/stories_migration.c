/* How often shards move while pods are emptied in turn, and what Drover sets for that. */
#include "tests/sim/story.h"

#define ONE_BY_ONE " maxSurge=1 maxUnavailable=0"

static bool is_rebalancing_held(void)
{
    return rebalance_in_effect(sim.world.engine.settings) == ENABLE_NONE;
}

static struct model_shard seen[SHARDS_MAX];
static int moves_seen;

static bool count_moves_until_ready(void)
{
    for (int shard = 0; shard < sim.world.engine.shard_count; shard++) {
        for (int i = 0; i < sim.world.engine.shards[shard].copy_count; i++)
            moves_seen += !shard_touches(&seen[shard], sim.world.engine.shards[shard].copies[i].node);
        for (int i = 0; i < COPIES_MAX; i++)
            seen[shard].copies[i] =
                (struct routing){STARTED, sim.world.engine.shards[shard].copies[i].node, NOBODY, false};
        seen[shard].copy_count = sim.world.engine.shards[shard].copy_count;
    }
    return user_sees_ready();
}

static int count_moves_of(const char *spec)
{
    count_moves_until_ready();
    moves_seen = 0;
    apply(spec);
    sim_run(SECONDS(600), count_moves_until_ready);
    converge(spec);
    return moves_seen;
}

static void a_group_that_is_replaced_one_by_one_moves_each_copy_once(void)
{
    given("m=1,master old=3,data" ONE_BY_ONE, "111111");
    expect_true(count_moves_of("m=1,master new=3,data" ONE_BY_ONE) == 6, "six copies make six moves");
}

static void shards_avoid_the_pod_that_is_next_to_leave(void)
{
    given("m=1,master d=3,data drains=1", "111111");
    expect_true(count_moves_of("m=1,master d=1,data drains=1") == 4, "four copies make four moves");
}

static void a_shard_that_the_engine_will_not_move_is_left_to_it(void)
{
    given("m=1,master old=2,data" ONE_BY_ONE, "1111");
    sim.world.engine.shards[0].pin = (uint8_t)node("old-1");
    wait_s(30);
    apply("m=1,master new=2,data" ONE_BY_ONE);
    wait_s(120);
    expect_did("exclude old-1");
    expect_status("index-0");
    sim.world.engine.shards[0].pin = NOBODY;
    converge("m=1,master new=2,data" ONE_BY_ONE);
}

static void a_stalled_change_gives_rebalancing_back_after_an_hour(void)
{
    given("m=1,master old=2,data" ONE_BY_ONE, "11");
    apply("m=1,master new=2,data,standrad" ONE_BY_ONE);
    wait_s(3000);
    expect_true(is_rebalancing_held(), "rebalancing is off");
    wait_s(700);
    expect_true(!is_rebalancing_held(), "rebalancing is on again");
    int64_t writes = sim.counts.writes;
    wait_s(4000);
    expect_true(sim.counts.writes == writes, "it stays so");
    converge("m=1,master old=2,data" ONE_BY_ONE);
}

static void a_pause_gives_rebalancing_back_at_once(void)
{
    given("m=1,master old=2,data" ONE_BY_ONE, "11");
    user_set(TRANSIENT, (struct settings){.rebalance = ENABLE_ALL});
    apply("m=1,master new=2,data,standrad" ONE_BY_ONE);
    wait_s(30);
    expect_true(is_rebalancing_held(), "rebalancing is off in the layer that is in effect");
    apply("m=1,master new=2,data,standrad paused" ONE_BY_ONE);
    wait_s(30);
    expect_true(sim.world.engine.settings[TRANSIENT].rebalance == ENABLE_ALL, "the user's value is back");
    converge("m=1,master old=2,data" ONE_BY_ONE);
}

static void a_value_that_the_user_sets_meanwhile_stays(void)
{
    given("m=1,master old=2,data" ONE_BY_ONE, "11");
    apply("m=1,master new=2,data,standrad" ONE_BY_ONE);
    wait_s(30);
    user_set(PERSISTENT, (struct settings){.rebalance = ENABLE_PRIMARIES});
    converge("m=1,master old=2,data" ONE_BY_ONE);
    expect_true(sim.world.engine.settings[PERSISTENT].rebalance == ENABLE_PRIMARIES, "the user's value stays");
}

static void no_shard_is_moved_while_the_user_has_disabled_allocation(void)
{
    given("m=1,master old=2,data" ONE_BY_ONE, "11");
    user_set(PERSISTENT, (struct settings){.enable = ENABLE_NONE});
    apply("m=1,master new=2,data" ONE_BY_ONE);
    wait_s(60);
    expect_did("exclude old-1");
    converge("m=1,master old=2,data" ONE_BY_ONE);
}

static bool shows_bytes(void)
{
    return strstr(store_records[R_ELASTICSEARCH]->status, " left, ending at about ") != NULL;
}

static void the_status_shows_the_bytes_and_an_end_while_data_moves(void)
{
    given("m=1,master old=3,data" ONE_BY_ONE, "222222");
    apply("m=1,master new=3,data" ONE_BY_ONE);
    expect_true(sim_run(SECONDS(300), shows_bytes), "the status has an estimate");
    converge("m=1,master new=3,data" ONE_BY_ONE);
    expect_true(strstr(store_records[R_ELASTICSEARCH]->status, "igrat") == NULL, "nothing of it is left");
}

const struct story migration_stories[] = {
    {STORY(a_group_that_is_replaced_one_by_one_moves_each_copy_once)},
    {STORY(shards_avoid_the_pod_that_is_next_to_leave)},
    {STORY(a_shard_that_the_engine_will_not_move_is_left_to_it)},
    {STORY(a_stalled_change_gives_rebalancing_back_after_an_hour)},
    {STORY(a_pause_gives_rebalancing_back_at_once)},
    {STORY(a_value_that_the_user_sets_meanwhile_stays)},
    {STORY(no_shard_is_moved_while_the_user_has_disabled_allocation)},
    {STORY(the_status_shows_the_bytes_and_an_end_while_data_moves)},
    {0},
};

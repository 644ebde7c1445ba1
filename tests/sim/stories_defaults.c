/* Stories of ordinary mistakes and mishaps under default settings, none of which may cost a pod, a vote or a copy. */
#include "tests/sim/story.h"

#include <string.h>

static void expect_no_pod_to_leave(const char *from, const char *to, const char *actions, const char *cause)
{
    given(from, "2");
    apply(to);
    wait_s(900);
    expect(actions);
    expect_status(cause);
    expect_status("Correct the edit or take it back");
    converge(from);
}

static void a_misspelt_storage_class_costs_no_pod(void)
{
    expect_no_pod_to_leave("a=3,master,data", "a=3,master,data,standrad", "create a-* 3", "storage class standrad");
}

static void a_misspelt_class_is_corrected_after_the_resource_was_deleted(void)
{
    process_start();
    apply("a=1,master,data,standrad keep-claims");
    wait_s(60);
    expect_status("storage class standrad");
    user_delete();
    wait_s(60);
    actions_seen = sim.actions.count;
    converge("a=1,master,data keep-claims");
    expect("delete claim of a-0; create a 0; scale a 1");
}

static void a_master_that_the_others_need_names_its_missing_class(void)
{
    given("m=1,master d=1,data 6.8.0", "1");
    apply("m=1,master,standrad d=1,data 6.8.0");
    wait_s(60);
    strike(&fault_evict, "m-0");
    wait_s(120);
    expect_status("StorageClass standrad does not exist, create it");
    sim.world.misspelt_class_exists = true;
    converge("m=1,master d=1,data 6.8.0");
}

static void pods_that_never_joined_become_masters_one_at_a_time_on_6_8(void)
{
    given("m=1,master d=1,data 6.8.0", "1");
    apply("m=1,master d=1,data e=3,data,unschedulable 6.8.0");
    wait_s(60);
    converge("m=1,master d=1,data e=3,master,data 6.8.0");
    expect_did("create e-* 1");
}

static void a_renamed_group_that_cannot_be_scheduled_costs_no_pod(void)
{
    expect_no_pod_to_leave("a=3,master,data", "b=3,master,data,unschedulable", "create b 3", "unschedulable: no room");
}

static void a_surge_that_stuck_pods_use_up_costs_no_pod(void)
{
    expect_no_pod_to_leave("a=3,master,data", "a=3,master,data,standrad maxSurge=1 maxUnavailable=2", "create a-* 1",
                           "storage class standrad");
}

static void a_deployment_that_cannot_be_scheduled_costs_no_pod(void)
{
    expect_no_pod_to_leave("a=2,master,data c=2,deployment", "a=2,master,data c=2,deployment,unschedulable",
                           "create c-* 2", "unschedulable");
}

static void a_change_of_roles_that_cannot_start_costs_no_pod(void)
{
    expect_no_pod_to_leave("a=2,master,data c=2", "a=2,master,data w=2,data_warm,bad-image", "create w 2",
                           "cannot be pulled");
}

static void a_first_ordinal_that_slides_into_a_full_quota_costs_no_pod(void)
{
    sim.world.pod_quota = 4;
    expect_no_pod_to_leave("m=1,master d=3,data", "m=1,master d=3,data,start=1", "scale d 4", "has not been created");
}

static void a_full_quota_is_passed_with_no_surge(void)
{
    given("m=1,master d=3,data", "2");
    sim.world.pod_quota = 4;
    apply("m=1,master e=3,data");
    wait_s(300);
    expect("create e 3");
    expect_status("set maxSurge to 0");
    converge("m=1,master e=3,data maxSurge=0");
}

static void with_no_surge_an_old_pod_makes_room_for_an_unschedulable_one(void)
{
    given("m=1,master d=3,data", "2");
    apply("m=1,master e=3,data,unschedulable");
    wait_s(300);
    expect("create e 3");
    apply("m=1,master e=3,data,unschedulable maxSurge=0");
    wait_s(300);
    expect("exclude d-2; scale d 2; delete claim of d-2; exclude nothing");
    converge("m=1,master e=3,data maxSurge=0");
}

static void an_old_pod_that_is_down_for_a_while_outlives_a_typo(void)
{
    given("m=1,master d=3,data", "2");
    apply("m=1,master d=3,data,standrad");
    wait_s(30);
    strike(&fault_isolate, "d-2");
    wait_s(200);
    strike(&fault_heal, "d-2");
    wait_s(60);
    expect("create d-* 3");
    converge("m=1,master d=3,data");
}

static void a_drain_is_called_off_when_its_replacement_cannot_start(void)
{
    given("m=1,master d=3,data", "111");
    sim.world.engine.shards[2].pin = (uint8_t)node("d-2");
    apply("m=1,master d=2,data");
    wait_s(30);
    apply("m=1,master d=3,data,standrad");
    wait_s(60);
    expect("exclude d-2; create d-* 3; exclude nothing");
    converge("m=1,master d=3,data");
}

static bool b_0_has_joined(void)
{
    return node("b-0") != NOBODY && sim.world.nodes[node("b-0")].member != 0;
}

static void a_new_pod_that_joins_and_fails_replaces_nothing(void)
{
    given("m=1,master a=2,data", "");
    apply("m=1,master b=2,data maxSurge=1");
    sim_run(SECONDS(60), b_0_has_joined);
    strike(&fault_isolate, "b-0");
    wait_s(600);
    expect("create b 1");
    strike(&fault_heal, "b-0");
    verdict_converges();
}

static bool has_done_something(void)
{
    return sim.actions.count > actions_seen;
}

/* Pod c-0 has no data role, and is drained all the same, because its template would give it one. */
static void a_pod_that_makes_room_waits_for_its_turn_to_drain(void)
{
    given("m=1,master d=2,data c=1 drains=1", "11");
    apply("m=1,master d=2,data c=1,data drains=1");
    sim_run(SECONDS(30), has_done_something);
    apply("m=1,master d=2,data c=1,data drains=1 paused");
    wait_s(30);
    expect("update c");
    converge("m=1,master e=2,data drains=1 maxSurge=0");
}

static void one_of_two_masters_cannot_be_evicted(void)
{
    given("m=1,master d=2,data", "2");
    expect_true(disruption_allows("x-es-m-0"), "a lone master can be evicted");
    converge("m=2,master d=2,data");
    wait_s(30);
    expect_true(!disruption_allows("x-es-m-0") && disruption_allows("x-es-d-0"), "only a data node can be evicted");
    expect_status("x-es-master allows no eviction, because the cluster cannot spare a master");
    converge("m=3,master d=2,data");
    wait_s(30);
    expect_true(disruption_allows("x-es-m-0"), "one of three masters can be evicted");
}

static void three_masters_with_one_voter_cannot_be_evicted(void)
{
    given("m=3,master d=1,data", "");
    engine_exclude_voter(&sim.world, (struct node_id){(uint8_t)node("m-2"), sim.world.nodes[node("m-2")].member});
    engine_exclude_voter(&sim.world, (struct node_id){(uint8_t)node("m-1"), sim.world.nodes[node("m-1")].member});
    catalog.lawless = true; /* The checker takes every voting exclusion for Drover's. */
    strike(&fault_evict, "d-0");
    wait_s(120);
    catalog.lawless = false;
    expect_true(!disruption_allows("x-es-m-0"), "the only voter cannot be evicted");
    expect_status("too few masters would have a vote");
    memset(&sim.world.engine.voting_exclusions, 0, sizeof(struct node_list));
    nature_changed(true);
    wait_s(60);
}

static void an_only_copy_on_emptydir_cannot_be_evicted(void)
{
    given("m=1,master d=2,data,emptydir", "2");
    expect_true(disruption_allows("x-es-d-0"), "a pod whose shards have replicas can be evicted");
    user_create_index(1);
    wait_s(30);
    expect_true(!disruption_allows("x-es-d-0") && !disruption_allows_unready("x-es-d-0"), "no data pod can be evicted");
    expect_status("has ephemeral data and may hold the only copy of a shard");
    strike(&fault_isolate, "m-0");
    wait_s(60);
    expect_true(!disruption_allows_unready("x-es-d-0"), "an election does not make it evictable");
    strike(&fault_heal, "m-0");
    engine_delete_shard(&sim.world, 1);
    wait_s(90);
    expect_true(disruption_allows("x-es-d-0") && disruption_allows_unready("x-es-d-0"), "it can be evicted again");
}

static void a_lone_master_on_emptydir_cannot_be_evicted(void)
{
    given("m=1,master,emptydir d=1,data", "1");
    expect_true(!disruption_allows("x-es-m-0"), "it cannot be evicted");
    expect_status("the only copy of the cluster's state");
}

static void expect_green_once_ready(const char *text)
{
    apply(text);
    wait_s(1);
    expect_true(sim_run(SECONDS(900), user_sees_ready), "it turns Ready");
    expect_true(text_equal(engine_tally().color, "green"), "it is green by then");
}

static void a_roll_is_ready_once_its_shards_are_back(void)
{
    given("m=1,master d=2,data", "22");
    sim.shard_delay_ms = SECONDS(3);
    expect_green_once_ready("m=1,master d=2,data,mark=1");
}

static void a_woken_cluster_is_ready_once_its_shards_are_back(void)
{
    given("m=1,master d=2,data", "2");
    apply("m=1,master d=2,data hibernate");
    wait_s(60);
    sim.shard_delay_ms = SECONDS(3);
    expect_green_once_ready("m=1,master d=2,data");
}

static void a_cluster_on_kept_claims_is_ready_once_its_shards_are_back(void)
{
    given("m=1,master d=2,data keep-claims", "21");
    user_delete();
    wait_s(60);
    sim.shard_delay_ms = SECONDS(3);
    expect_green_once_ready("m=1,master d=2,data keep-claims");
}

static bool is_not_ready(void)
{
    return !user_sees_ready();
}

static void a_yellow_cluster_turns_ready_and_a_new_index_leaves_it_so(void)
{
    given("m=1,master d=2,data", "3");
    converge("m=1,master d=2,data,mark=1");
    sim.shard_delay_ms = SECONDS(30);
    user_create_index(2);
    expect_true(!sim_run(SECONDS(120), is_not_ready), "it stays Ready");
}

static void delete_when(bool (*is_time)(void))
{
    expect_true(sim_run(SECONDS(120), is_time), "the change gets that far");
    user_delete();
    wait_s(60);
}

static bool a_pod_is_excluded(void)
{
    return sim.world.engine.settings[PERSISTENT].excluded != 0;
}

static void a_drain_leaves_no_trace_when_the_resource_is_deleted(void)
{
    given("m=1,master d=3,data keep-claims", "111");
    user_set(PERSISTENT, (struct settings){.excludes_retired = true});
    apply("m=1,master d=2,data keep-claims");
    delete_when(a_pod_is_excluded);
    converge("m=1,master d=3,data keep-claims");
}

static void the_users_exclusion_of_a_pod_outlives_the_resource(void)
{
    given("m=1,master d=3,data keep-claims", "111");
    user_set(PERSISTENT, (struct settings){.excluded = BIT(node("d-0"))});
    apply("m=1,master d=2,data keep-claims");
    sim.shard_delay_ms = SECONDS(10);
    wait_s(5);
    delete_when(a_pod_is_excluded);
    converge("m=1,master d=3,data keep-claims");
}

static bool allocation_is_held(void)
{
    return sim.world.engine.settings[PERSISTENT].enable == ENABLE_PRIMARIES;
}

static void a_roll_leaves_no_trace_when_the_resource_is_deleted(void)
{
    given("m=1,master d=2,data keep-claims", "2");
    user_set(PERSISTENT, (struct settings){.enable = ENABLE_ALL});
    apply("m=1,master d=2,data,mark=1 keep-claims");
    delete_when(allocation_is_held);
    expect_green_once_ready("m=1,master d=2,data,mark=1 keep-claims");
}

static void a_hold_that_the_user_overrides_leaves_no_trace(void)
{
    given("m=1,master d=2,data", "");
    apply("m=1,master d=2,data,mark=1");
    sim_run(SECONDS(60), allocation_is_held);
    user_set(PERSISTENT, (struct settings){.enable = ENABLE_NONE});
    verdict_converges();
}

static bool a_vote_is_taken(void)
{
    return sim.world.engine.voting_exclusions.count > 0;
}

static void a_voting_exclusion_leaves_no_trace_when_the_resource_is_deleted(void)
{
    given("m=3,master d=1,data keep-claims", "");
    apply("m=2,master d=1,data keep-claims");
    delete_when(a_vote_is_taken);
    converge("m=3,master d=1,data keep-claims");
}

const struct story default_stories[] = {
    {STORY(a_misspelt_storage_class_costs_no_pod)},
    {STORY(a_misspelt_class_is_corrected_after_the_resource_was_deleted)},
    {STORY(a_master_that_the_others_need_names_its_missing_class)},
    {STORY(pods_that_never_joined_become_masters_one_at_a_time_on_6_8)},
    {STORY(a_renamed_group_that_cannot_be_scheduled_costs_no_pod)},
    {STORY(a_surge_that_stuck_pods_use_up_costs_no_pod)},
    {STORY(a_deployment_that_cannot_be_scheduled_costs_no_pod)},
    {STORY(a_change_of_roles_that_cannot_start_costs_no_pod)},
    {STORY(a_first_ordinal_that_slides_into_a_full_quota_costs_no_pod)},
    {STORY(a_full_quota_is_passed_with_no_surge)},
    {STORY(with_no_surge_an_old_pod_makes_room_for_an_unschedulable_one)},
    {STORY(an_old_pod_that_is_down_for_a_while_outlives_a_typo)},
    {STORY(a_drain_is_called_off_when_its_replacement_cannot_start)},
    {STORY(a_new_pod_that_joins_and_fails_replaces_nothing)},
    {STORY(a_pod_that_makes_room_waits_for_its_turn_to_drain)},
    {STORY(one_of_two_masters_cannot_be_evicted)},
    {STORY(three_masters_with_one_voter_cannot_be_evicted)},
    {STORY(an_only_copy_on_emptydir_cannot_be_evicted)},
    {STORY(a_lone_master_on_emptydir_cannot_be_evicted)},
    {STORY(a_roll_is_ready_once_its_shards_are_back)},
    {STORY(a_woken_cluster_is_ready_once_its_shards_are_back)},
    {STORY(a_cluster_on_kept_claims_is_ready_once_its_shards_are_back)},
    {STORY(a_yellow_cluster_turns_ready_and_a_new_index_leaves_it_so)},
    {STORY(a_drain_leaves_no_trace_when_the_resource_is_deleted)},
    {STORY(the_users_exclusion_of_a_pod_outlives_the_resource)},
    {STORY(a_roll_leaves_no_trace_when_the_resource_is_deleted)},
    {STORY(a_hold_that_the_user_overrides_leaves_no_trace)},
    {STORY(a_voting_exclusion_leaves_no_trace_when_the_resource_is_deleted)},
    {0},
};

/* Stories of storage and topology. A successor's name is left out of what is expected, as "d-*". */
#include "tests/sim/story.h"

#include <string.h>

static void claims_grow_and_no_pod_restarts(void)
{
    given("m=1,master d=2,data", "2");
    converge("m=1,master d=2,data,size=2");
    expect("resize d-0; resize d-1; orphan d; create d 2");
}

static void claims_grow_while_there_is_no_master(void)
{
    given("m=1,master d=1,data", "1");
    strike(&fault_isolate, "m-0");
    apply("m=1,master d=1,data,size=2");
    wait_s(60);
    expect("resize d-0; orphan d; create d 1");
    strike(&fault_heal, "m-0");
    verdict_converges();
}

static bool a_set_is_away(void)
{
    return sim.world.sets[catalog_find_set("x-es-d")].away;
}

static void a_set_that_is_away_comes_back_although_its_group_was_removed(void)
{
    given("m=1,master d=1,data", "1");
    apply("m=1,master d=1,data,size=2");
    sim_run(SECONDS(60), a_set_is_away);
    process_crash(process_leader());
    converge("m=1,master e=1,data");
    expect("resize d-0; orphan d; create d 1; create e 1; exclude d-0; scale d 0; delete claim of d-0; "
           "exclude nothing; delete d");
}

static void a_driver_that_needs_it_gets_a_restart(void)
{
    given("m=1,master d=2,data,offline partition", "");
    converge("m=1,master d=2,data,offline,size=2 partition");
    expect_did("stop d-1");
    expect_did("stop d-0");
}

static void a_failed_expansion_is_reported_and_a_smaller_one_follows(void)
{
    given("m=1,master d=1,data", "1");
    apply("m=1,master d=1,data,size=9");
    wait_s(60);
    expect_status("elasticsearch-data-x-es-d-0 cannot grow");
    converge("m=1,master d=1,data,size=2");
    expect("resize d-0; resize d-0; orphan d; create d 1");
}

static void a_class_that_cannot_grow_gets_a_successor(void)
{
    given("m=1,master d=1,data,fixed", "1");
    converge("m=1,master d=1,data,fixed,size=2,mark=1");
    expect("create d-* 1; exclude d-0; scale d 0; delete claim of d-0; exclude nothing; delete d");
}

static void a_revert_goes_back_to_the_surviving_set(void)
{
    given("m=1,master d=1,data,size=2", "1");
    sim.world.engine.shards[0].pin = (uint8_t)node("d-0");
    apply("m=1,master d=1,data");
    wait_s(60);
    expect("create d-* 1; exclude d-0");
    converge("m=1,master d=1,data,size=2");
    expect("exclude d-*-0; scale d-* 0; delete claim of d-*-0; exclude nothing; delete d-*");
}

static void reverting_a_bad_edit_moves_no_data_even_with_no_budget(void)
{
    given("m=1,master d=2,data", "2");
    apply("m=1,master d=2,data,bad-setting");
    wait_s(400);
    actions_seen = sim.actions.count;
    converge("m=1,master d=2,data maxUnavailable=0");
    expect("update d; stop d-1");
}

static void a_draining_set_with_a_broken_template_is_mended(void)
{
    given("m=1,master d=1,data", "1");
    apply("m=1,master d=1,data,bad-image");
    wait_s(60);
    actions_seen = sim.actions.count;
    apply("m=1,master d=1,data,fixed");
    wait_s(300);
    expect_did("update d; stop d-0");
    verdict_converges();
}

static void the_first_ordinal_slides_and_a_jump_gets_a_successor(void)
{
    given("m=1,master d=2,data partition", "1");
    converge("m=1,master d=2,data,start=1 partition");
    expect_did("delete claim of d-0");
    expect_true(sim.world.nodes[node("d-1")].pod.life == 1, "the pod in both ranges is untouched");
    converge("m=1,master d=2,data,start=3 partition");
    expect_did("create d-* 2");
}

static void a_pod_is_replaced_once(void)
{
    given("m=1,master d=2,data", "11");
    converge("m=1,master d=2,data replace=d-0");
    wait_s(120);
    expect("exclude d-0; delete claim of d-0; stop d-0; exclude nothing");
}

static bool the_replaced_claim_is_terminating(void)
{
    return sim.world.nodes[node("d-1")].claim.terminating;
}

static void a_pod_that_was_just_replaced_leaves_with_its_new_claim(void)
{
    given("m=1,master d=2,data", "11");
    wait_s(120);
    apply("m=1,master d=2,data replace=d-1");
    sim_run(SECONDS(60), the_replaced_claim_is_terminating);
    sim_run(50, NULL);
    sim.unseen_until_ms[R_CLAIM] = sim.now_ms + SECONDS(40);
    apply("m=1,master d=1,data paused");
    wait_s(20);
    converge("m=1,master d=1,data");
    expect("exclude d-1; delete claim of d-1; stop d-1; scale d 1; delete claim of d-1; exclude nothing");
}

static void a_sole_master_is_not_replaced(void)
{
    given("m=1,master d=1,data", "1");
    apply("m=1,master d=1,data replace=m-0");
    wait_s(60);
    expect("exclude m-0");
    expect_status("Add masters first");
    converge("m=2,master d=1,data replace=m-0");
}

static void a_pod_whose_claim_someone_deleted_is_emptied_before_it_restarts(void)
{
    given("m=1,master d=2,data", "11");
    sim.world.engine.shards[0].pin = sim.world.engine.shards[0].copies[0].node;
    sim.world.nodes[sim.world.engine.shards[0].pin].claim.terminating = true;
    nature_changed(true);
    strike(&fault_isolate, "m-0");
    apply("m=1,master d=2,data,mark=1");
    wait_s(400);
    sim.world.engine.shards[0].pin = NOBODY;
    strike(&fault_heal, "m-0");
    verdict_converges();
}

static void a_lost_disk_waits_for_the_user_or_the_timeout(void)
{
    given("m=1,master d=2,data", "2");
    strike(&fault_disk_lost, "d-1");
    wait_s(600);
    expect("");
    expect_status("`drover replace x-es-d-1`");
    apply("m=1,master d=2,data lost-timeout");
    wait_s(25);
    expect("");
    verdict_converges();
    expect_did("delete claim of d-1");
}

static void a_lost_disk_with_a_sole_copy_is_not_given_up(void)
{
    given("m=1,master d=1,data lost-timeout", "1");
    strike(&fault_disk_lost, "d-0");
    wait_s(600);
    expect("exclude d-0");
    expect_status("may hold its last copy");
    engine_delete_shard(&sim.world, 0);
    verdict_converges();
}

static void a_pod_that_is_stuck_on_a_dead_host_is_named(void)
{
    given("m=1,master d=2,data", "2");
    strike(&fault_host_down, "d-1");
    strike(&fault_evict, "d-1");
    wait_s(120);
    expect_status("x-es-d-1 is stuck terminating on Node host-1");
    strike(&fault_heal, "d-1");
    verdict_converges();
}

static void a_lost_cluster_starts_again_only_when_it_is_named(void)
{
    given("m=1,master d=1,data", "1");
    sim.world.nodes[node("m-0")].claim.terminating = true;
    strike(&fault_evict, "m-0");
    apply("m=1,master d=1,data rebootstrap=7");
    wait_s(300);
    expect("exclude m-0");
    expect_status("drover.operator/rebootstrap=cluster-1");
    apply("m=1,master d=1,data rebootstrap=1");
    wait_s(120);
    expect("stop m-0");
    expect_status("`drover replace x-es-d-0`");
    converge("m=1,master d=1,data rebootstrap=1 replace=d-0");
    expect_true(sim.world.engine.cluster == 2, "a second cluster runs");
}

static void a_cluster_with_a_master_disk_left_is_not_given_up(void)
{
    given("m=1,master d=1,data", "1");
    strike(&fault_isolate, "m-0");
    apply("m=1,master d=1,data rebootstrap=1");
    wait_s(400);
    expect("");
    expect_status("on an empty claim");
    strike(&fault_heal, "m-0");
    converge("m=1,master d=1,data");
}

static void a_deployment_rolls_by_surge(void)
{
    given("a=1,master,data c=2,deployment maxSurge=1 maxUnavailable=0", "");
    converge("a=1,master,data c=2,deployment,mark=1 maxSurge=1 maxUnavailable=0");
    expect("create c-* 1; scale c 1; scale c-* 2; scale c 0; delete c");
}

static void waking_comes_before_the_edits(void)
{
    given("m=1,master d=2,data", "11");
    apply("m=1,master d=2,data hibernate");
    wait_s(60);
    expect("scale d 0; scale m 0");
    expect_status("Every pod is stopped");
    converge("m=1,master d=1,data");
    expect("scale d 2; scale m 1; exclude d-1; scale d 1; delete claim of d-1; exclude nothing");
}

static void a_draining_set_on_emptydir_is_not_hibernated(void)
{
    given("m=1,master d=1,data,emptydir", "1");
    apply("m=1,master d=1,data hibernate");
    wait_s(60);
    expect("");
    expect_status("would lose the data of x-es-d");
    converge("m=1,master d=1,data");
}

static void kept_claims_come_back_in_the_middle_of_a_migration(void)
{
    given("a=1,master,data,size=2 keep-claims", "11");
    sim.world.engine.shards[0].pin = (uint8_t)node("a-0");
    apply("a=1,master,data keep-claims");
    wait_s(90);
    user_delete();
    wait_s(60);
    actions_seen = sim.actions.count;
    sim.world.engine.shards[0].pin = NOBODY;
    converge("a=1,master,data keep-claims");
    expect("create a-* 1; create a 1; take the vote from a-0; scale a 0; clear the voting exclusions; "
           "delete claim of a-0; exclude nothing; delete a");
}

static void kept_claims_are_not_started_under_another_layout(void)
{
    given("m=1,master d=1,data keep-claims", "1");
    user_delete();
    wait_s(60);
    apply("m=1,master d=1,data,emptydir keep-claims");
    wait_s(60);
    expect("");
    expect_status("another data path");
    converge("m=1,master d=1,data keep-claims");
}

static void claims_are_kept_although_the_cluster_is_paused(void)
{
    given("m=1,master d=1,data", "1");
    apply("m=1,master d=2,data paused keep-claims");
    wait_s(10);
    user_delete();
    wait_s(60);
    converge("m=1,master d=1,data keep-claims");
    expect_true(sim.world.engine.cluster == 1, "the same cluster runs");
}

static void claims_are_disowned_whatever_halts_the_cluster(void)
{
    given("m=1,master d=1,data", "1");
    apply("m=1,master d=1,data 8.17.0 keep-claims");
    wait_s(10);
    expect_status("cannot be downgraded");
    expect_true(sim.world.nodes[node("d-0")].claim.owner == 0, "the claim has no owner");
    converge("m=1,master d=1,data keep-claims");
}

static void a_pod_whose_claim_was_deleted_is_emptied_before_hibernation(void)
{
    given("m=1,master d=2,data", "11");
    sim.world.nodes[node("d-0")].claim.terminating = true;
    apply("m=1,master d=2,data hibernate");
    wait_s(120);
    expect_did("exclude d-0; stop d-0");
    expect_status("Every pod is stopped");
    converge("m=1,master d=2,data");
}

static void a_deployment_is_upgraded_after_the_data_nodes(void)
{
    given("m=1,master d=1,data c=1,deployment 8.18.0", "");
    converge("m=1,master d=1,data c=1,deployment 8.19.0");
    expect_did("update d; stop d-0; create c-* 1");
}

static void a_group_that_empties_keeps_its_roles_until_it_has(void)
{
    given("m=1,master d=1,data", "1");
    converge("m=1,master d=0 e=1,data");
    expect_did("delete d");
}

static void the_partition_is_dropped_while_the_first_ordinal_falls(void)
{
    given("m=1,master d=2,data,start=1 partition", "2");
    converge("m=1,master d=3,data,mark=1 partition");
    expect_did("OnDelete d; update d; scale d 3");
}

static void a_deployment_gives_up_its_unready_pod_at_once(void)
{
    given("a=1,master,data c=2,deployment maxUnavailable=0", "");
    strike(&fault_isolate, "c-0");
    wait_s(60);
    converge("a=1,master,data c=1,deployment maxUnavailable=0");
    expect("scale c 1");
}

static void a_deployment_may_give_up_any_ready_pod(void)
{
    given("a=1,master,data c=2,deployment maxUnavailable=0", "");
    sim.world.nodes[node("c-1")].member = 0;
    apply("a=1,master,data c=1,deployment maxUnavailable=0");
    sim_run(100, NULL);
    expect("");
    strike(&fault_crash, "c-1");
    verdict_converges();
}

static bool has_pods(void)
{
    return store_records[R_POD] != NULL;
}

static bool has_formed(void)
{
    return sim.world.engine.cluster != 0;
}

static void a_cluster_that_formed_unseen_keeps_its_masters(void)
{
    process_start();
    apply("a=3,master,data,emptydir b=1,master,data");
    sim_run(SECONDS(60), has_pods);
    sim_run(700, NULL);
    sim.unseen_until_ms[R_POD] = sim.now_ms + SECONDS(12);
    sim_run(SECONDS(60), has_formed);
    converge("a=0,master,data,emptydir b=1,master,data");
    expect_did("take the vote from a-0");
}

static void older_nodes_make_room_before_newer_ones(void)
{
    given("a=3,master,data 7.17.0 maxSurge=1 maxUnavailable=0", "");
    apply("a=3,master,data 8.17.0 maxSurge=1 maxUnavailable=0");
    wait_s(1);
    apply("a=3,master,data 8.17.0 maxSurge=1 maxUnavailable=0 paused");
    wait_s(30);
    actions_seen = sim.actions.count;
    converge("a=3,master,data,mark=1 8.17.0 maxSurge=1 maxUnavailable=0");
    expect_did("create a-* 0; exclude a-2;");
}

static void a_pod_that_joins_during_a_pause_has_its_claim_marked(void)
{
    given("m=1,master d=1,data", "1");
    apply("m=1,master d=2,data");
    sim_run(500, NULL);
    converge("m=1,master d=2,data paused");
    const struct record *claim = store_find(R_CLAIM, "elasticsearch-data-" CLUSTER "-es-d-1");
    expect_true(claim->annotations != NULL && strstr(claim->annotations, "cluster-uuid") != NULL, "it has the UUID");
}

static bool a_1_is_gone(void)
{
    return sim.world.nodes[node("a-1")].pod.phase == NO_POD;
}

static void no_master_is_added_on_6_8_while_another_is_empty(void)
{
    given("a=3,master,data 6.8.0", "2");
    apply("a=3,master,data 6.8.0 replace=a-1");
    expect_true(sim_run(SECONDS(60), a_1_is_gone), "the old pod goes");
    strike(&fault_isolate, "a-0");
    strike(&fault_isolate, "a-2");
    actions_seen = sim.actions.count;
    apply("a=4,master,data 6.8.0");
    wait_s(60);
    expect("");
    strike(&fault_heal, "a-0");
    strike(&fault_heal, "a-2");
    verdict_converges();
}

static void a_pod_that_never_joined_needs_no_turn_to_drain(void)
{
    given("a=3,master,data 6.8.0 maxUnavailable=0 drains=1", "2");
    apply("a=3,master,data,unschedulable 6.8.0 maxUnavailable=0 drains=1");
    wait_s(30);
    converge("a=2,master,data 6.8.0 maxUnavailable=0 drains=1");
    expect_did("scale a-* 0");
}

const struct story storage_stories[] = {
    {STORY(a_pod_that_never_joined_needs_no_turn_to_drain)},
    {STORY(no_master_is_added_on_6_8_while_another_is_empty)},
    {STORY(a_deployment_may_give_up_any_ready_pod)},
    {STORY(a_cluster_that_formed_unseen_keeps_its_masters)},
    {STORY(older_nodes_make_room_before_newer_ones)},
    {STORY(a_pod_that_joins_during_a_pause_has_its_claim_marked)},
    {STORY(a_group_that_empties_keeps_its_roles_until_it_has)},
    {STORY(the_partition_is_dropped_while_the_first_ordinal_falls)},
    {STORY(a_deployment_gives_up_its_unready_pod_at_once)},
    {STORY(claims_grow_and_no_pod_restarts)},
    {STORY(claims_grow_while_there_is_no_master)},
    {STORY(a_set_that_is_away_comes_back_although_its_group_was_removed)},
    {STORY(a_driver_that_needs_it_gets_a_restart)},
    {STORY(a_failed_expansion_is_reported_and_a_smaller_one_follows)},
    {STORY(a_class_that_cannot_grow_gets_a_successor)},
    {STORY(a_revert_goes_back_to_the_surviving_set)},
    {STORY(reverting_a_bad_edit_moves_no_data_even_with_no_budget)},
    {STORY(a_draining_set_with_a_broken_template_is_mended)},
    {STORY(the_first_ordinal_slides_and_a_jump_gets_a_successor)},
    {STORY(a_pod_is_replaced_once)},
    {STORY(a_pod_that_was_just_replaced_leaves_with_its_new_claim)},
    {STORY(a_sole_master_is_not_replaced)},
    {STORY(a_pod_whose_claim_someone_deleted_is_emptied_before_it_restarts)},
    {STORY(a_lost_disk_waits_for_the_user_or_the_timeout)},
    {STORY(a_lost_disk_with_a_sole_copy_is_not_given_up)},
    {STORY(a_pod_that_is_stuck_on_a_dead_host_is_named)},
    {STORY(a_lost_cluster_starts_again_only_when_it_is_named)},
    {STORY(a_cluster_with_a_master_disk_left_is_not_given_up)},
    {STORY(a_deployment_rolls_by_surge)},
    {STORY(waking_comes_before_the_edits)},
    {STORY(a_draining_set_on_emptydir_is_not_hibernated)},
    {STORY(kept_claims_come_back_in_the_middle_of_a_migration)},
    {STORY(kept_claims_are_not_started_under_another_layout)},
    {STORY(claims_are_disowned_whatever_halts_the_cluster)},
    {STORY(claims_are_kept_although_the_cluster_is_paused)},
    {STORY(a_pod_whose_claim_was_deleted_is_emptied_before_hibernation)},
    {STORY(a_deployment_is_upgraded_after_the_data_nodes)},
    {0},
};

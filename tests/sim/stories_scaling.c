/* Autoscalers, disks that fill, and hosts that go away. */
#include "tests/sim/scaling.h"
#include "tests/sim/story.h"

static void ask(int replicas)
{
    autoscaler_asks("d", replicas);
    wait_s(1);
    if (!verdict_converges())
        violate("it is blocked: %s", user_message());
}

static void a_group_follows_its_scale_within_its_bounds(void)
{
    const char *spec = "m=1,master d=2,data,min=2,max=3";
    given(spec, "21");
    ask(9);
    expect("accept 3 for d; scale d 3");
    converge(spec);
    expect("");
    ask(0);
    expect("accept 2 for d; exclude d-2; scale d 2; delete claim of d-2; exclude nothing");
}

static void a_deleted_scale_comes_back_with_the_last_count(void)
{
    given("m=1,master d=1,data,min=1,max=4", "1");
    ask(3);
    user_deletes_object(store_records[R_SCALE]);
    wait_s(10);
    expect("accept 3 for d; scale d 3");
    expect_true(strstr(store_records[R_SCALE]->spec, "3") != NULL, "the NodeSetScale asks for 3");
    converge("m=1,master d=3,data");
    expect_true(store_records[R_SCALE] == NULL, "the NodeSetScale has gone");
    expect("");
}

static void a_resource_that_is_applied_again_keeps_its_count(void)
{
    const char *spec = "m=1,master d=1,data,min=1,max=4 keep-claims";
    given(spec, "1");
    ask(3);
    user_delete();
    wait_s(30);
    converge(spec);
    expect_true(sim.world.nodes[node("d-2")].pod.ready, "d-2 is back");
}

static void a_group_shrinks_only_as_far_as_its_replicas_allow(void)
{
    given("m=1,master d=4,data,min=1,max=4", "3");
    ask(1);
    expect("accept 3 for d; exclude d-3; scale d 3; delete claim of d-3; exclude nothing");
    expect_status("Group d does not shrink to 2, because index index-0 would have more copies");
    converge("m=1,master d=4,data,min=1,max=4,mark=1");
    expect_did("stop d-2");
}

static void a_group_that_gains_a_scale_keeps_its_pods(void)
{
    given("m=1,master d=4,data", "3");
    converge("m=1,master d=1,data,min=1,max=4");
    expect("accept 4 for d");
}

static void two_groups_do_not_both_count_on_the_others_room(void)
{
    given("m=1,master d=2,data,min=1,max=2 e=2,data,min=1,max=2", "3");
    autoscaler_asks("e", 1);
    ask(1);
    expect_status("would have more copies");
    expect_true(desired_count(world_desired(&sim.world), ROLES_HOLDING_SHARDS) == 3, "three data pods are left");
}

static void a_group_does_not_shrink_onto_full_disks(void)
{
    given("m=1,master d=2,data,min=1,max=2", "11");
    strike(&fault_disk_full, "d-0");
    wait_s(20);
    ask(1);
    expect("");
    expect_status("past the low watermark");
    strike(&fault_disk_freed, "d-0");
    wait_s(90);
    expect_did("scale d 1");
}

static void a_change_of_mind_calls_off_only_the_drain_that_it_must(void)
{
    given("m=1,master d=4,data,min=1,max=4", "1111");
    sim.shard_delay_ms = SECONDS(20);
    autoscaler_asks("d", 2);
    wait_s(10);
    expect("accept 2 for d; exclude d-2,d-3");
    sim.shard_delay_ms = 0;
    ask(3);
    expect("accept 3 for d; exclude d-3; scale d 3; delete claim of d-3; exclude nothing");
}

static void an_install_without_the_rights_says_what_to_apply(void)
{
    sim.refuses_scales = true;
    given("m=1,master d=2,data", "2");
    apply("m=1,master d=2,data,min=1,max=4");
    wait_s(30);
    expect_true(user_sees_ready(), "it is Ready");
    expect_status("Apply this release's deploy/drover.yaml");
    sim.refuses_scales = false;
    wait_s(60);
    ask(3);
    expect("accept 3 for d; scale d 3");
}

static void a_disk_that_fills_grows_by_half_up_to_its_cap(void)
{
    const char *spec = "m=1,master d=2,data,size=2,size-max=4";
    given(spec, "2");
    disks_fill(node("d-0"));
    converge(spec);
    expect("resize d-0; orphan d; create d 2");
    converge("m=1,master d=3,data,size=2,size-max=4");
    expect_true(sim.world.nodes[node("d-2")].claim.extra == 2, "a new pod has 3 GiB");
    for (int step = 0; step < 2; step++) {
        disks_fill(node("d-0"));
        verdict_converges();
    }
    expect("scale d 3; resize d-0; orphan d; create d 3");
    expect_status("has reached spec.nodeSets[1].scale.storage.max");
}

static void removing_the_cap_moves_no_data(void)
{
    given("m=1,master d=2,data,size-max=4", "2");
    disks_fill(node("d-0"));
    verdict_converges();
    expect("resize d-0; orphan d; create d 2");
    apply("m=1,master d=2,data,had-size-max");
    wait_s(120);
    expect("");
    converge("m=1,master d=2,data,size=2");
    expect("resize d-1");
}

static void a_class_that_cannot_grow_is_reported_and_moves_no_data(void)
{
    given("m=1,master d=2,data,fixed,size-max=4", "2");
    disks_fill(node("d-1"));
    verdict_converges();
    expect("");
    expect_status("does not allow it to grow");
}

static void a_refused_growth_holds_nothing_up(void)
{
    given("m=1,master d=2,data,size-max=4", "2");
    sim.forbidden = "persistentvolumeclaims/elasticsearch-data-x-es-d-1";
    disks_fill(node("d-1"));
    wait_s(60);
    expect_true(user_sees_ready(), "it is Ready");
    expect_status("cannot grow: HTTP 403, a policy forbids it");
    sim.forbidden = NULL;
    verdict_converges();
    expect_did("resize d-1");
}

static void a_growth_that_fails_holds_nothing_up(void)
{
    given("m=1,master d=2,data,size-max=4", "2");
    sim.forbidden = "persistentvolumeclaims/elasticsearch-data-x-es-d-1";
    sim.webhook_is_down = true;
    disks_fill(node("d-1"));
    wait_s(50);
    expect_status("a webhook is down");
    apply("m=1,master,mark=1 d=2,data,size-max=4");
    wait_s(60);
    expect_did("stop m-0");
}

static void a_tainted_host_is_vacated_with_an_extra_pod_first(void)
{
    given("m=1,master d=2,data", "21");
    hosts_taint(node("d-1"), true);
    sim_run(200, NULL);
    hosts_check_evictions();
    expect_true(strstr(store_find(R_BUDGET, CLUSTER "-es-default")->spec, "\"minAvailable\":3") != NULL,
                "the disruption budget counts the extra pod before it is Ready");

    verdict_converges();
    expect("scale d 3; exclude d-1; delete claim of d-1; stop d-1; exclude nothing; exclude d-2; scale d 2; delete "
           "claim of d-2; exclude nothing");
}

static void tainted_hosts_take_turns_and_share_one_extra_pod(void)
{
    given("d=3,master,data,emptydir maxUnavailable=0", "21");
    hosts_taint(node("d-1"), true);
    hosts_taint(node("d-2"), true);
    expect_true(verdict_converges(), "it ends");
    int added = 0;
    for (int i = actions_seen; i < sim.actions.count; i++)
        added += text_equal(sim.actions.items[i], "scale x-es-d 4");
    expect_true(added == 1, "one pod was added");
}

static void a_withdrawn_taint_calls_it_off(void)
{
    given("m=1,master d=2,data maxSurge=0", "1");
    sim.world.engine.shards[0].pin = sim.world.engine.shards[0].copies[0].node;
    int pinned = sim.world.engine.shards[0].pin;
    hosts_taint(pinned, true);
    wait_s(60);
    expect_status("has the taint karpenter.sh/disrupted");
    process_crash(process_leader());
    wait_s(60);
    hosts_check_evictions();
    hosts_taint(pinned, false);
    verdict_converges();
    expect_did("exclude nothing");
    expect_true(sim.world.nodes[pinned].claim.life == 1, "the claim is the first one");
}

static void a_paused_cluster_protects_a_pod_whose_claim_it_has_not_adopted(void)
{
    sim.world.user_makes_claims = true;
    given("m=1,master d=1,data", "1");
    apply("m=1,master d=1,data e=1,data");
    sim_run(SECONDS(1), NULL);
    apply("m=1,master d=1,data e=1,data paused");
    wait_s(60);
    hosts_taint(node("e-0"), true);
    wait_s(60);
    hosts_check_evictions();
    hosts_taint(node("e-0"), false);
    converge("m=1,master d=1,data e=1,data");
}

static void a_volume_that_follows_its_pod_is_left_to_the_eviction(void)
{
    sim.volumes_follow = true;
    given("m=1,master d=2,data", "2");
    hosts_taint(node("d-1"), true);
    wait_s(60);
    expect("");
    expect_true(disruption_allows(CLUSTER "-es-d-1"), "d-1 can be evicted");
}

static void a_pod_is_replaced_with_none_unavailable(void)
{
    given("m=1,master d=1,data maxUnavailable=0", "1");
    converge("m=1,master d=1,data maxUnavailable=0 replace=d-0");
    expect("scale d 2; exclude d-0; delete claim of d-0; stop d-0; exclude nothing; exclude d-1; scale d 1; delete "
           "claim of d-1; exclude nothing");
}

const struct story scaling_stories[] = {
    {STORY(a_group_follows_its_scale_within_its_bounds)},
    {STORY(a_deleted_scale_comes_back_with_the_last_count)},
    {STORY(a_resource_that_is_applied_again_keeps_its_count)},
    {STORY(a_group_shrinks_only_as_far_as_its_replicas_allow)},
    {STORY(a_group_that_gains_a_scale_keeps_its_pods)},
    {STORY(two_groups_do_not_both_count_on_the_others_room)},
    {STORY(a_group_does_not_shrink_onto_full_disks)},
    {STORY(a_change_of_mind_calls_off_only_the_drain_that_it_must)},
    {STORY(an_install_without_the_rights_says_what_to_apply)},
    {STORY(a_disk_that_fills_grows_by_half_up_to_its_cap)},
    {STORY(removing_the_cap_moves_no_data)},
    {STORY(a_class_that_cannot_grow_is_reported_and_moves_no_data)},
    {STORY(a_refused_growth_holds_nothing_up)},
    {STORY(a_growth_that_fails_holds_nothing_up)},

    {STORY(a_tainted_host_is_vacated_with_an_extra_pod_first)},
    {STORY(tainted_hosts_take_turns_and_share_one_extra_pod)},
    {STORY(a_withdrawn_taint_calls_it_off)},
    {STORY(a_paused_cluster_protects_a_pod_whose_claim_it_has_not_adopted)},
    {STORY(a_volume_that_follows_its_pod_is_left_to_the_eviction)},
    {STORY(a_pod_is_replaced_with_none_unavailable)},
    {0},
};

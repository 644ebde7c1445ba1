/* Stories in which the user deletes something, or a request lands long after it was sent. */
#include "tests/sim/story.h"

static void come_back_as(const char *text)
{
    user_delete();
    wait_s(60);
    apply(text);
}

static void kept_claims_of_version_6_come_back_on_version_7(void)
{
    given("a=3,master,data 6.8.0 keep-claims", "2");
    come_back_as("a=3,master,data 7.17.0 keep-claims");
    expect_true(verdict_converges() && sim.world.engine.cluster == 1, "the same cluster runs");
}

static void kept_claims_are_not_started_on_a_lower_version(void)
{
    given("a=1,master,data 8.17.0 keep-claims", "1");
    converge("a=1,master,data 8.19.0 keep-claims");
    come_back_as("a=1,master,data 8.17.0 keep-claims");
    wait_s(60);
    expect_status("already started on 8.19.0");
    converge("a=1,master,data 8.19.0 keep-claims");
}

static void a_volume_from_before_the_bootstrap_goes_once_the_cluster_has_formed(void)
{
    process_start();
    apply("m=1,master,unschedulable d=2,data");
    wait_s(60);
    apply("m=1,master,unschedulable d=1,data");
    wait_s(60);
    expect("create m 1; create d 2; scale d 1");
    converge("m=1,master d=1,data");
    expect_did("delete claim of d-1");
}

static void delete_config_of(const char *set)
{
    EACH_RECORD (secret, R_SECRET) {
        if (text_starts(secret->name, arena_printf(&sim.arena, CLUSTER "-es-%s-es-config", set)))
            user_deletes_object(secret);
    }
}

static void a_deleted_config_of_a_draining_set_is_named(void)
{
    given("a=1,master,data", "1");
    process_kill(process_leader());
    apply("b=1,master,data");
    delete_config_of("a");
    strike(&fault_evict, "a-0");
    process_start();
    wait_s(60);
    expect_status("has been deleted). To fix it, put group a back");
    converge("a=1,master,data");
}

static void a_draining_set_gets_the_config_that_it_shares_with_its_successor(void)
{
    given("a=1,master,data,size=2", "1");
    process_kill(process_leader());
    apply("a=1,master,data");
    delete_config_of("a");
    strike(&fault_evict, "a-0");
    process_start();
    expect_true(verdict_converges(), "the set drains");
}

static bool data_has_stopped(void)
{
    return sim.world.nodes[node("d-0")].pod.terminating;
}

static void a_half_hibernated_cluster_wakes_to_empty_a_deleted_claim(void)
{
    given("m=3,master d=1,data", "1");
    apply("m=3,master d=1,data hibernate");
    sim_run(SECONDS(60), data_has_stopped);
    user_deletes_claim(node("m-1"));
    wait_s(300);
    expect_status("Every pod is stopped");
    expect_did("scale d 1");
    converge("m=3,master d=1,data");
}

static bool set_is_away(void)
{
    return store_find(R_SET, CLUSTER "-es-a") == NULL;
}

static void pods_that_have_lost_their_set_hibernate_too(void)
{
    given("a=1,master,data", "1");
    apply("a=1,master,data,size=2");
    sim_run(SECONDS(60), set_is_away);
    process_kill(process_leader());
    user_deletes_object(store_find(R_SECRET, CLUSTER "-es-a-es-stash"));
    apply("a=1,master,data,size=2 hibernate");
    process_start();
    wait_s(120);
    expect_true(store_records[R_POD] == NULL, "every pod has stopped");
    converge("a=1,master,data,size=2");
}

static void a_set_that_is_lost_with_its_group_is_named(void)
{
    given("m=1,master,data a=1,data", "11");
    apply("m=1,master,data a=1,data,size=2");
    sim_run(SECONDS(60), set_is_away);
    process_kill(process_leader());
    user_deletes_object(store_find(R_SECRET, CLUSTER "-es-a-es-stash"));
    apply("m=1,master,data,mark=1");
    process_start();
    wait_s(120);
    expect_status("put group a back");
    converge("m=1,master,data,mark=1 a=1,data,size=2");
}

static void one_master_starts_the_new_cluster_of_a_rebootstrap(void)
{
    given("a=3,master,data,emptydir", "");
    nature_apply((struct move){.kind = &fault_masters_lost});
    wait_s(120);
    converge("a=3,master,data,emptydir rebootstrap=1");
    expect("stop a-0");
}

static void a_group_of_version_6_grows_for_the_drain_that_its_upgrade_waits_for(void)
{
    given("m=1,master d=2,data e=2,data 6.8.0", "22");
    converge("m=1,master e=4,master,data 7.17.0");
}

static bool has_sent_the_late_write(void)
{
    return sim.late == NULL;
}

static void revert_while_late(const char *late, const char *before, const char *edit)
{
    given(before, "2");
    sim.late = late;
    apply(edit);
    sim_run(SECONDS(60), has_sent_the_late_write);
    apply(before);
    wait_s(120);
    expect_true(verdict_converges(), "the cluster is as before");
}

static void a_scale_down_that_was_taken_back_cannot_land_late(void)
{
    revert_while_late("statefulsets/x-es-d", "m=1,master d=3,data", "m=1,master d=2,data");
    expect("exclude d-2; exclude nothing");
}

static void an_exclusion_that_lands_late_is_undone(void)
{
    revert_while_late("/_cluster/settings", "m=1,master d=3,data", "m=1,master d=2,data");
    expect("exclude d-2; exclude nothing");
}

static void a_voting_exclusion_that_lands_late_is_cleared(void)
{
    revert_while_late("voting_config_exclusions?", "m=4,master d=2,data", "m=3,master d=2,data");
    expect_did("take the vote from m-3; clear the voting exclusions");
}

static bool is_writing_a_stop(void)
{
    return sim.slow_writes > 0;
}

static void a_stop_is_decided_again_after_a_slow_write(void)
{
    given("m=1,master c=2 d=1,data", "1");
    sim.slow = "poddisruptionbudgets";
    apply("m=1,master c=2,mark=1 d=1,data");
    sim_run(SECONDS(60), is_writing_a_stop);
    strike(&fault_host_down, "d-0");
    strike(&fault_crash, "d-0");
    wait_s(30);
    expect("update c");
    sim.slow = NULL;
    strike(&fault_heal, "d-0");
    expect_true(verdict_converges(), "the change goes on");
}

const struct story mishap_stories[] = {
    {STORY(kept_claims_of_version_6_come_back_on_version_7)},
    {STORY(kept_claims_are_not_started_on_a_lower_version)},
    {STORY(a_volume_from_before_the_bootstrap_goes_once_the_cluster_has_formed)},
    {STORY(a_deleted_config_of_a_draining_set_is_named)},
    {STORY(a_draining_set_gets_the_config_that_it_shares_with_its_successor)},
    {STORY(a_half_hibernated_cluster_wakes_to_empty_a_deleted_claim)},
    {STORY(pods_that_have_lost_their_set_hibernate_too)},
    {STORY(a_set_that_is_lost_with_its_group_is_named)},
    {STORY(one_master_starts_the_new_cluster_of_a_rebootstrap)},
    {STORY(a_scale_down_that_was_taken_back_cannot_land_late)},
    {STORY(an_exclusion_that_lands_late_is_undone)},
    {STORY(a_voting_exclusion_that_lands_late_is_cleared)},
    {STORY(a_stop_is_decided_again_after_a_slow_write)},
    {STORY(a_group_of_version_6_grows_for_the_drain_that_its_upgrade_waits_for)},
    {0},
};

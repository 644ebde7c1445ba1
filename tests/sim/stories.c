/* Stories: one fixed course of events each, with all that Drover is expected to do in it. The judge watches too. */
#include "tests/sim/sim.h"

#include <stdio.h>
#include <string.h>

static int deeds_seen;

static void apply(const char *text)
{
    struct wish wish = wish_parse(text);
    user_apply(&wish);
}

static void wait_s(int seconds)
{
    sim_run(SECONDS(seconds), NULL);
}

static void converge(const char *text)
{
    apply(text);
    if (!verdict_converges())
        violate("it is blocked: %s", user_message());
}

/* `copies` has a digit for each shard. */
static void given(const char *text, const char *copies)
{
    process_start();
    converge(text);
    for (; *copies != '\0'; copies++)
        user_create_index(*copies - '0');
    wait_s(30);
    deeds_seen = sim.deeds.count;
}

/* All that Drover has done since the last look, with the cluster's prefix left out of names. */
static void expect(const char *wanted)
{
    names fresh = {sim.deeds.items + deeds_seen, sim.deeds.count - deeds_seen, 0};
    char *done = names_join(&sim.arena, &fresh, "; ");
    for (char *at; (at = strstr(done, CLUSTER "-es-")) != NULL;)
        memmove(at, at + strlen(CLUSTER "-es-"), strlen(at + strlen(CLUSTER "-es-")) + 1);
    if (!text_equal(done, wanted))
        violate("Drover did\n    %s\n  and not\n    %s", done, wanted);
    deeds_seen = sim.deeds.count;
}

static void expect_status(const char *words)
{
    if (strstr(user_message(), words) == NULL)
        violate("the status says '%s', and not '%s'", user_message(), words);
}

static void expect_true(bool holds, const char *what)
{
    if (!holds)
        violate("it is not so that %s", what);
}

static int seat(const char *name)
{
    return catalog_find_seat(arena_printf(&sim.arena, CLUSTER "-es-%s", name));
}

static void strike(const struct move_kind *fault, const char *pod)
{
    nature_apply((struct move){.kind = fault, .subject = seat(pod)});
}

static void restart_into(uint64_t version)
{
    process_crash(process_leader());
    struct io *heir = sim.processes.items[sim.processes.count - 1];
    heir->stale_version = version;
    heir->stale_until_ms = sim.now_ms + SECONDS(40);
    wait_s(90);
}

static const char *password(void)
{
    const struct record *secret = store_find(R_SECRET, CLUSTER "-es-elastic-user");
    return secret != NULL ? secret->data : NULL;
}

static void a_recreated_resource_keeps_its_secrets(void)
{
    given("a=1,master,data security", "1");
    uint64_t old_view = store_version();
    const char *old_password = password();
    user_delete();
    converge("a=1,master,data security");
    expect("create a 0; scale a 1"); /* once the old claim has gone */
    const char *new_password = password();
    expect_true(!text_equal(old_password, new_password), "the new cluster has a password of its own");

    restart_into(old_view + 1); /* the resource is deleted, and all that it owned is still there */
    restart_into(old_view);
    expect("");
    expect_true(text_equal(password(), new_password), "the new Secrets survive");
}

static void an_old_scale_down_drains_nothing(void)
{
    given("m=1,master d=2,data", "11");
    apply("m=1,master d=1,data");
    uint64_t old_view = store_version();
    verdict_converges();
    converge("m=1,master d=2,data");
    expect("exclude d-1; scale d 1; delete claim of d-1; exclude nothing; scale d 2");
    restart_into(old_view);
    expect("");
}

static void a_draining_node_restarts_and_keeps_its_volume(void)
{
    given("m=1,master d=2,data", "11");
    sim.world.engine.shards[1].pin = (uint8_t)seat("d-1");
    apply("m=1,master d=1,data");
    wait_s(10);
    strike(&fault_host_down, "d-1");
    wait_s(120);
    expect("exclude d-1");
    expect_status("the volume of x-es-d-1 may hold its last copy");
    strike(&fault_heal, "d-1");
    wait_s(60);
    expect("");

    sim.world.engine.shards[1].pin = NOBODY;
    nature_changed(true);
    verdict_converges();
    expect("scale d 1; delete claim of d-1; exclude nothing");
}

static void three_nodes_go_unready_and_come_back(void)
{
    const char *const pods[] = {"a-0", "a-1", "a-2"};
    given("a=3,master,data", "21");
    for (size_t i = 0; i < COUNT_OF(pods); i++)
        strike(&fault_isolate, pods[i]);
    wait_s(600);
    expect_status("Waiting for an elected master");
    for (size_t i = 0; i < COUNT_OF(pods); i++)
        strike(&fault_heal, pods[i]);
    verdict_converges();
    expect("");
}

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
    deeds_seen = sim.deeds.count;
    apply("m=1,master d=2,data 8.18.0");
    wait_s(60);
    expect("");
    expect_status("cannot be downgraded");
    converge("m=1,master d=2,data 8.19.0");
}

static void masters_are_upgraded_after_an_old_group_has_left(void)
{
    given("m=1,master d=1,data 8.18.0", "1");
    sim.world.engine.shards[0].pin = (uint8_t)seat("d-0");
    apply("m=1,master e=1,data 8.19.0");
    wait_s(120);
    expect("create e 1; exclude d-0");
    sim.world.engine.shards[0].pin = NOBODY;
    nature_changed(true);
    verdict_converges();
}

static bool a_data_node_is_upgraded(void)
{
    return is_available(&sim.world, seat("d-1")) && blueprint_at(&sim.world, seat("d-1"))->version.major == 8;
}

static void a_partition_falls_from_the_top(void)
{
    given("a=3,master,data partition", "");
    converge("a=3,master,data,mark=1 partition");
    expect("update a; allocate primaries; partition a 2; stop a-2; allocate as usual; "
           "allocate primaries; partition a 1; stop a-1; allocate as usual; "
           "allocate primaries; partition a 0; stop a-0; allocate as usual; partition a 3");
    converge("a=3,master,data,mark=1");
    expect("OnDelete a");
}

static int count_waves(void)
{
    int waves = 0;
    for (int i = deeds_seen; i < sim.deeds.count; i++)
        waves += text_equal(sim.deeds.items[i], "allocate primaries");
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
    sim.world.engine.shards[2].pin = (uint8_t)seat("d-2");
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
    expect(
        "update d; allocate primaries; warn ShardsOffline; warn ShardsOffline; stop d-1; stop d-0; allocate as usual");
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
    sim.world.engine.settings[TRANSIENT].excluded = BIT(seat("d-0"));
    user_create_index(2);
    sim.world.engine.settings[TRANSIENT].excluded = 0;
    expect_true(sim.world.engine.shards[0].copies[0].seat == seat("d-1"), "its primary is on the new version");
    verdict_converges();
}

static void yellow_protects_data_and_frees_the_rest(void)
{
    given("m=3,master d=2,data c=2", "3");
    expect_true(disruption_allows("x-es-m-0") && disruption_allows("x-es-c-0"), "a master or coordinator can go");
    expect_true(!disruption_allows("x-es-d-0"), "a data node stays");
}

static bool a_pod_is_stopping(void)
{
    return sim.deeds.count > 0 && text_starts(sim.deeds.items[sim.deeds.count - 1], "stop");
}

static void a_group_is_added_during_a_wave(void)
{
    given("m=1,master d=2,data security", "2");
    apply("m=1,master d=2,data,unschedulable security");
    sim_run(SECONDS(60), a_pod_is_stopping);
    apply("m=1,master d=2,data,unschedulable e=1,data security");
    wait_s(10);
    expect("update d; allocate primaries; stop d-1; create e 1");
    converge("m=1,master d=2,data e=1,data security");
}

static void a_refused_delete_is_tried_ever_less_often(void)
{
    given("m=1,master d=2,data", "2");
    sim.forbidden = "/pods/";
    apply("m=1,master d=2,data,mark=1");
    wait_s(120);
    int deeds = sim.deeds.count;
    wait_s(120);
    expect_true(sim.deeds.count - deeds <= 12, "it backs off");
    sim.forbidden = NULL;
    verdict_converges();
}

static void a_copy_of_a_claim_is_not_deleted(void)
{
    given("m=1,master d=2,data", "1");
    struct record *copy = store_create(R_CLAIM, "backup-elasticsearch-data-x-es-d-1");
    copy->labels = store_find(R_CLAIM, "elasticsearch-data-x-es-d-1")->labels;
    copy->labelled = true;
    store_commit(copy);
    uint64_t version = copy->version;
    converge("m=1,master d=1,data");
    expect("exclude d-1; scale d 1; delete claim of d-1; exclude nothing");
    expect_true(copy->version == version, "the copy is untouched");
}

static void a_strangers_service_blocks_only_while_it_is_there(void)
{
    struct record *service = store_create(R_SERVICE, "x-es-http");
    service->owners = "[{\"controller\":true,\"uid\":\"another\"}]";
    store_commit(service);
    process_start();
    apply("a=1,master,data");
    wait_s(60);
    expect("");
    expect_status("Service x-es-http");
    store_remove(service);
    verdict_converges();
    expect("create a 1");
}

#define STORY(story) .name = #story, .play = story

static const struct {
    const char *name;
    void (*play)(void);
} stories[] = {
    {STORY(a_recreated_resource_keeps_its_secrets)},
    {STORY(an_old_scale_down_drains_nothing)},
    {STORY(a_draining_node_restarts_and_keeps_its_volume)},
    {STORY(three_nodes_go_unready_and_come_back)},
    {STORY(an_election_in_a_roll_stops_no_pod)},
    {STORY(a_bad_edit_stops_at_one_pod_until_it_is_reverted)},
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
    {STORY(a_group_is_added_during_a_wave)},
    {STORY(a_refused_delete_is_tried_ever_less_often)},
    {STORY(a_copy_of_a_claim_is_not_deleted)},
    {STORY(a_strangers_service_blocks_only_while_it_is_there)},
};

int stories_play(const char *only)
{
    int played = 0;
    int failures = 0;
    for (size_t i = 0; i < COUNT_OF(stories); i++) {
        if (only != NULL && !text_starts(stories[i].name, only))
            continue;
        sim_begin(1, only != NULL);
        deeds_seen = 0;
        stories[i].play();
        if (catalog.violation == NULL)
            verdict_rests();
        printf("%-4s %s%s%s\n", catalog.violation == NULL ? "ok" : "FAIL", stories[i].name,
               catalog.violation == NULL ? "" : ": ", text_or(catalog.violation, ""));
        played++;
        failures += catalog.violation != NULL;
        sim_end();
    }
    return failures > 0 || played == 0;
}

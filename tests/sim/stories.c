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

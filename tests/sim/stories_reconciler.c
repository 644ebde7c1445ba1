/* Stories about the reconciler itself: how it schedules passes, what it remembers, and what it tells the planner. */
#include "tests/sim/story.h"

#include "operator/reconcile/fleet/drover.h"

static struct cluster *the_cluster(void)
{
    return process_leader()->drover->fleet.clusters;
}

static bool is_reading(void)
{
    return the_cluster()->schedule.activity == ACTIVITY_READING;
}

static bool is_writing(void)
{
    return the_cluster()->schedule.activity == ACTIVITY_WRITING;
}

static bool is_idle(void)
{
    return the_cluster()->schedule.activity == ACTIVITY_IDLE;
}

/* With no pod to ask, the check of the new CA ends at once and asks for a pass while one is deciding. */
static void a_pass_that_asks_for_another_ends_first(void)
{
    given("m=1,master d=2,data security", "2");
    apply("m=1,master d=2,data security hibernate");
    wait_s(120);
    for (int i = 0; i < 3; i++) {
        store_remove(store_find(R_SECRET, CLUSTER "-es-transport-ca-internal"));
        wait_s(10);
        expect_true(store_find(R_SECRET, CLUSTER "-es-transport-ca-internal") != NULL, "the CA is made again");
    }
    converge("m=1,master d=2,data security");
}

/* `drover plan` and `drover status` list no Secrets. */
static void a_command_does_not_take_an_unlisted_config_for_deleted(void)
{
    process_start();
    apply("a=1,master,data suspend=a-0");
    wait_s(20);
    struct resource_state *resource = &the_cluster()->resource;
    struct object *secrets = resource->cache.objects[KIND_SECRET];
    resource->cache.objects[KIND_SECRET] = NULL;
    struct view view = view_build(&sim.arena, resource, &(struct view_inputs){0}, NULL);
    expect_true(view.pods.count == 1 && view.pods.items[0]->problem == NULL, "the pod has no problem");
    resource->cache.objects[KIND_SECRET] = secrets;
    converge("a=1,master,data");
}

static bool reads_the_engine(void)
{
    return is_reading() && the_cluster()->writer.unknown.name == NULL;
}

static void an_object_that_a_watch_begins_to_show_is_not_read_again(void)
{
    given("a=1,master,data", "1");
    const char *labels = store_find(R_SERVICE, "x-es-http")->labels;
    store_remove(store_find(R_SERVICE, "x-es-http"));
    struct record *service = store_create(R_SERVICE, "x-es-http");
    service->owners = "[{\"controller\":true,\"uid\":\"another\"}]";
    store_commit(service);
    wait_s(60);
    expect_status("it has another owner");
    sim.weather.slow_requests = 1000;
    expect_true(sim_run(SECONDS(60), reads_the_engine), "the engine is read");
    service->labels = labels;
    service->labelled = true;
    store_commit(service);
    sim_run(SECONDS(60), is_idle);
    expect_true(the_cluster()->writer.unknown.name == NULL, "no object is left to read again");
    sim.weather.slow_requests = 0;
    store_remove(service);
    verdict_converges();
}

/* The transport certificates of ECK's nodes, from a CA that Drover lacks, make the job for the Secrets fail. */
static const char *make_the_secrets_fail(void)
{
    struct record *nodes = store_find(R_SECRET, CLUSTER "-es-d-es-transport-certs");
    const char *good = nodes->data;
    const char *http = store_find(R_SECRET, CLUSTER "-es-http-certs-internal")->data;
    nodes->data =
        arena_printf(&sim.arena, "{\"x-es-d-0.tls.crt\":\"%s\"}", api_text(scan_member(span_of(http), "tls.crt")));
    store_commit(nodes);
    wait_s(60);
    expect_status("are not from the CA");
    return good;
}

static void restore_certificates(const char *good)
{
    struct record *nodes = store_find(R_SECRET, CLUSTER "-es-d-es-transport-certs");
    nodes->data = good;
    store_commit(nodes);
    verdict_converges();
}

static void the_status_stays_current_while_secrets_and_budgets_both_fail(void)
{
    given("m=1,master d=2,data security", "2");
    const char *good = make_the_secrets_fail();
    sim.forbidden = "/poddisruptionbudgets/";
    strike(&fault_isolate, "d-1");
    wait_s(120);
    expect_true(text_equal(the_cluster()->resource.stored.status.health, "yellow"), "the status shows the health");
    sim.forbidden = NULL;
    strike(&fault_heal, "d-1");
    restore_certificates(good);
}

static void budgets_close_behind_a_failure_that_is_not_theirs(void)
{
    given("m=1,master d=2,data security", "2");
    sim.forbidden = "/poddisruptionbudgets/";
    store_remove(store_find(R_BUDGET, CLUSTER "-es-default"));
    wait_s(30);
    expect_status("Cannot write PodDisruptionBudget");
    sim.forbidden = NULL;
    verdict_converges();
    wait_s(60);
    expect_true(disruption_allows(CLUSTER "-es-d-0"), "a green cluster allows an eviction");

    const char *good = make_the_secrets_fail();
    strike(&fault_isolate, "d-1");
    wait_s(60);
    expect_true(strstr(store_find(R_BUDGET, CLUSTER "-es-default")->spec, "\"minAvailable\":2") != NULL,
                "a yellow cluster's budget is closed");
    strike(&fault_heal, "d-1");
    restore_certificates(good);
}

static void a_cluster_that_is_deleted_during_a_write_is_freed(void)
{
    given("a=1,master,data", "1");
    for (int i = 0; i < 5 && catalog.violation == NULL; i++) {
        sim.slow = "/status";
        apply("a=1,master,data,mark=1");
        expect_true(sim_run(SECONDS(10), is_writing), "a write is in flight");
        sim_run(100, NULL);
        user_delete();
        wait_s(600);
        expect_true(the_cluster() == NULL, "the cluster is freed");
        sim.slow = NULL;
        converge("a=1,master,data");
    }
}

static void a_pod_that_keeps_changing_does_not_stop_decisions(void)
{
    given("m=1,master d=2,data e=1,data", "2");
    sim.weather.slow_requests = 1000;
    const uint64_t *passes = &process_leader()->drover->runtime.work.passes;
    bool listed = false;
    for (int period = 0; period < 10; period++) {
        uint64_t before = *passes;
        for (int i = 0; i < 60; i++) {
            if (fault_can_strike(&sim.world, &fault_crash, node("e-0")))
                strike(&fault_crash, "e-0");
            sim_run(500, NULL);
            struct view view = pass_view(&the_cluster()->pass);
            listed |= names_have(&view.changed_pods, CLUSTER "-es-e-0");
            expect_true(!names_have(&view.changed_pods, CLUSTER "-es-m-0"), "a steady pod is not listed as changed");
        }
        expect_true(*passes > before, "a decision is made every 30 s");
    }
    expect_true(listed, "the planner is told which pod changed");
    sim.weather.slow_requests = 0;
    verdict_converges();
}

static struct pod pod_in_view(const char *name)
{
    struct view view = pass_view(&the_cluster()->pass);
    EACH (pod, view.pods) {
        if (text_equal((*pod)->name, name))
            return **pod;
    }
    violate("the view lacks %s", name);
    return (struct pod){0};
}

static void a_pod_is_no_older_than_this_process_has_seen_it(void)
{
    given("m=1,master d=2,data", "2");
    int64_t started_ms = WALL_START_MS + sim.now_ms;
    process_crash(process_leader());
    wait_s(60);
    struct pod first = pod_in_view(CLUSTER "-es-d-0");
    expect_true(first.created_seen_ms >= started_ms && first.running_seen_ms >= started_ms &&
                    first.ready_seen_ms >= started_ms,
                "a new process has seen nothing from before its start");

    store_commit(store_find(R_POD, CLUSTER "-es-d-0"));
    wait_s(10);
    struct pod same = pod_in_view(CLUSTER "-es-d-0");
    expect_true(same.created_seen_ms == first.created_seen_ms && same.running_seen_ms == first.running_seen_ms &&
                    same.ready_seen_ms == first.ready_seen_ms,
                "a new version of the same pod keeps its times");

    int64_t crashed_ms = WALL_START_MS + sim.now_ms;
    strike(&fault_crash, "d-0");
    wait_s(120);
    struct pod restarted = pod_in_view(CLUSTER "-es-d-0");
    expect_true(restarted.created_seen_ms == first.created_seen_ms && restarted.running_seen_ms >= crashed_ms &&
                    restarted.ready_seen_ms >= crashed_ms,
                "a restart of the engine leaves only the pod's age");

    int64_t evicted_ms = WALL_START_MS + sim.now_ms;
    strike(&fault_evict, "d-0");
    wait_s(120);
    expect_true(pod_in_view(CLUSTER "-es-d-0").created_seen_ms >= evicted_ms, "a new pod has a new age");
    verdict_converges();
}

static bool metrics_say_ready(void)
{
    struct buf page = {0};
    operator_write_metrics(process_leader()->drover, &page);
    bool ready = strstr(buf_text(&page), "phase=\"Ready\"} 1\n") != NULL;
    buf_free(&page);
    return ready;
}

/* A watch event that comes before the write's reply starts a pass, which hides the lag. So there are several edits. */
static void the_metrics_show_a_status_as_soon_as_it_is_written(void)
{
    given("m=1,master d=2,data", "2");
    for (int count = 3; count <= 7; count++) {
        apply(arena_printf(&sim.arena, "m=1,master d=%d,data", count));
        wait_s(1);
        expect_true(!metrics_say_ready(), "the metrics show that a change has begun");
        for (int i = 0; i < 600 && !resource_object(&the_cluster()->resource)->resource.at_rest; i++)
            wait_s(1);
        wait_s(1);
        expect_true(metrics_say_ready(), "the metrics show that the change has ended");
    }
}

const struct story reconciler_stories[] = {
    {STORY(the_metrics_show_a_status_as_soon_as_it_is_written)},
    {STORY(a_command_does_not_take_an_unlisted_config_for_deleted)},
    {STORY(a_pass_that_asks_for_another_ends_first)},
    {STORY(an_object_that_a_watch_begins_to_show_is_not_read_again)},
    {STORY(budgets_close_behind_a_failure_that_is_not_theirs)},
    {STORY(the_status_stays_current_while_secrets_and_budgets_both_fail)},
    {STORY(a_cluster_that_is_deleted_during_a_write_is_freed)},
    {STORY(a_pod_that_keeps_changing_does_not_stop_decisions)},
    {STORY(a_pod_is_no_older_than_this_process_has_seen_it)},
    {0},
};

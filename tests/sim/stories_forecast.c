/* `drover plan` against the simulator: the two share the planner, and no part of their worlds. */
#include "crd/names.h"
#include "crd/read.h"
#include "esclient/replies.h"
#include "operator/forecast/forecast.h"
#include "operator/reconcile/fleet/drover.h"
#include "tests/sim/story.h"

#include <stdlib.h>
#include <string.h>

static struct spec *spec_of(const char *text)
{
    struct desired_spec desired = desired_parse(text);
    json_t *resource =
        json_reparse(arena_printf(&sim.arena,
                                  "{\"apiVersion\":\"" API_VERSION "\",\"kind\":\"Elasticsearch\","
                                  "\"metadata\":{\"name\":\"" CLUSTER "\",\"namespace\":\"" NAMESPACE "\","
                                  "\"annotations\":%s},\"spec\":%s}",
                                  desired_annotations(&sim.arena, &desired), desired_json(&sim.arena, &desired)));
    struct spec *spec = spec_read(resource);
    json_decref(resource);
    return spec;
}

static struct http_reply reply_of(const char *body)
{
    return (struct http_reply){.status = 200, .body = body, .body_bytes = strlen(body)};
}

/* It makes the three reads that `drover plan` makes through a pod. */
static struct engine read_engine(void)
{
    struct engine engine = {.asked = DEPTH_SHARDS, .answered = true, .zen1 = sim.world.engine.zen1};
    const struct http_reply health = reply_of(engine_health(false));
    const struct http_reply settings = reply_of(engine_settings());
    const struct http_reply state = reply_of(engine_state(true));
    struct error err;
    if (es_read_health(&health, &engine, &err) != 0 || es_read_settings(&sim.arena, &settings, &engine, &err) != 0 ||
        es_read_state(&sim.arena, &state, true, &engine, &err) != 0)
        violate("the engine cannot be read: %s", err.message);
    return engine;
}

/* From the operator's own view, or else from the old spec alone. */
static struct forecast forecast_with(const char *from, const char *to, struct engine engine)
{
    struct spec *old = from != NULL ? spec_of(from) : NULL;
    struct spec *new = spec_of(to);
    struct view view = old != NULL ? forecast_steady_view(&sim.arena, old, WALL_START_MS)
                                   : pass_view(&process_leader()->drover->fleet.clusters->pass);
    view.spec = new;
    view.engine = engine;
    struct forecast forecast = forecast_edit(&sim.arena, &view, &(named_list){0});
    names *lists[] = {&forecast.added, &forecast.restarted, &forecast.removed};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        EACH (name, *lists[i])
            *name = arena_string(&sim.arena, *name);
    }
    spec_free(old);
    spec_free(new);
    return forecast;
}

static struct forecast forecast_of(const char *from, const char *to)
{
    return forecast_with(from, to, (struct engine){0});
}

static named_list pods_now(void)
{
    named_list pods = {0};
    EACH_RECORD (pod, R_POD)
        named_set(&sim.arena, &pods, pod->name, arena_printf(&sim.arena, "%d", pod->uid));
    return pods;
}

/* A Deployment's pods have names that nobody can foretell, so only their number counts. */
static void expect_same(const char *what, const names *foretold, const names *seen, bool by_name)
{
    bool same = foretold->count == seen->count;
    EACH (name, *foretold)
        same &= !by_name || names_have(seen, *name);
    if (!same)
        violate("it foretold %s: %s, and they were: %s", what, names_join(&sim.arena, foretold, " "),
                names_join(&sim.arena, seen, " "));
}

static int pods_peak;

static bool note_peak(void)
{
    int pods = 0;
    EACH_RECORD (pod, R_POD)
        pods++;
    pods_peak = pods > pods_peak ? pods : pods_peak;
    return user_sees_ready();
}

static bool has_warned(void)
{
    bool warned = false;
    for (int i = actions_seen; i < sim.actions.count; i++)
        warned |= text_starts(sim.actions.items[i], "warn");
    return warned;
}

static void expect_foretold(const char *from, const char *to)
{
    struct forecast forecast = forecast_of(NULL, to);
    struct forecast offline = forecast_of(from, to);
    named_list before = pods_now();
    actions_seen = sim.actions.count;
    pods_peak = 0;
    apply(to);
    wait_s(1);
    sim_run(SECONDS(900), note_peak);
    bool converged = verdict_converges();

    named_list after = pods_now();
    names added = {0};
    names restarted = {0};
    names removed = {0};
    EACH (old, before) {
        const struct named *now = named_find(&after, old->name);
        if (now == NULL || !text_equal(now->id, old->id))
            names_add(&sim.arena, now == NULL ? &removed : &restarted, old->name);
    }
    EACH (now, after) {
        if (named_find(&before, now->name) == NULL)
            names_add(&sim.arena, &added, now->name);
    }
    bool by_name = strstr(from, "deployment") == NULL && strstr(to, "deployment") == NULL;
    expect_same("these to be added", &forecast.added, &added, by_name);
    expect_same("these to restart", &forecast.restarted, &restarted, true);
    expect_same("these to go", &forecast.removed, &removed, by_name);
    /* A file does not say which sets are successors, and so not what the pods are called. */
    expect_same("offline these to be added", &offline.added, &added, false);
    expect_same("offline these to restart", &offline.restarted, &restarted, false);
    expect_same("offline these to go", &offline.removed, &removed, false);
    expect_true(converged == (forecast.phase == PHASE_READY), forecast.message);
    expect_true(pods_peak <= forecast.pods_peak, "the peak of pods is as foretold");
    expect_true(!has_warned() || forecast.downtime.count > 0, "downtime is foretold");
    if (catalog.violation != NULL)
        catalog.violation = arena_printf(&sim.arena, "from '%s' to '%s': %s", from, to, catalog.violation);
}

/* `specs` ends with NULL. Each is the edit after the one before it. */
static void expect_each_foretold(const char *const *specs)
{
    given(specs[0], "22");
    for (; specs[1] != NULL && catalog.violation == NULL; specs++)
        expect_foretold(specs[0], specs[1]);
}

#define EDITS(...) expect_each_foretold((const char *const[]){__VA_ARGS__, NULL})

static int count_copies_on(const char *pod)
{
    int copies = 0;
    for (int shard = 0; shard < sim.world.engine.shard_count; shard++)
        copies += shard_touches(&sim.world.engine.shards[shard], catalog_find_node(pod));
    return copies;
}

static int count_warnings(const char *action)
{
    int count = 0;
    for (int i = actions_seen; i < sim.actions.count; i++)
        count += text_equal(sim.actions.items[i], action);
    return count;
}

/* With the real shards the forecast is exact, both in what it foretells and in what it does not. */
static struct forecast expect_foretold_from_shards(const char *to)
{
    struct forecast forecast = forecast_with(NULL, to, read_engine());
    names drained = forecast_objects(&sim.arena, &forecast, CHANGE_DRAIN);
    named_list before = pods_now();
    int *copies = ARENA_ARRAY(&sim.arena, int, before.count);
    EACH (pod, before)
        copies[pod - before.items] = count_copies_on(pod->name);
    actions_seen = sim.actions.count;
    apply(to);
    bool converged = verdict_converges();

    named_list after = pods_now();
    names removed = {0};
    names restarted = {0};
    names emptied = {0};
    int moved = 0;
    EACH (old, before) {
        const struct named *now = named_find(&after, old->name);
        if (now == NULL || !text_equal(now->id, old->id))
            names_add(&sim.arena, now == NULL ? &removed : &restarted, old->name);
        if (now == NULL && copies[old - before.items] > 0)
            names_add(&sim.arena, &emptied, old->name);
        moved += now == NULL ? copies[old - before.items] : 0;
    }
    int offline = 0;
    EACH (sentence, forecast.downtime)
        offline += strstr(*sentence, "are offline") != NULL;
    expect_true(forecast.shards_known, "the forecast has the shards");
    expect_true(converged == (forecast.phase == PHASE_READY), forecast.message);
    expect_same("these to go", &forecast.removed, &removed, true);
    expect_same("these to restart", &forecast.restarted, &restarted, true);
    if (converged)
        expect_same("these to be emptied", &drained, &emptied, true);
    if (converged && forecast.shards_moved != moved)
        violate("it foretold that %d copies move, and %d had to", forecast.shards_moved, moved);
    expect_true((offline > 0) == (count_warnings("warn ShardsOffline") > 0), "offline shards are as foretold");
    if (catalog.violation != NULL)
        catalog.violation = arena_printf(&sim.arena, "to '%s': %s", to, catalog.violation);
    return forecast;
}

static void moves_are_foretold_from_the_real_shards(void)
{
    given("m=3,master d=4,data", "222122");
    expect_true(expect_foretold_from_shards("m=3,master d=3,data").shards_moved > 0, "a scale-down moves shards");
    expect_true(expect_foretold_from_shards("m=3,master e=3,data").shards_moved == 11, "a rename moves every copy");
    expect_true(expect_foretold_from_shards("m=3,master e=3,data,mark=1").downtime.count == 1,
                "only the pod of the shard with no replica takes one offline");
}

static void a_stall_that_only_the_real_shards_show_is_foretold(void)
{
    given("m=1,master d=3,data", "32");
    expect_true(forecast_of(NULL, "m=1,master d=2,data").phase == PHASE_READY, "assumed shards would fit");
    expect_true(expect_foretold_from_shards("m=1,master d=2,data").phase == PHASE_STALLED, "the real ones do not");
    expect_foretold_from_shards("m=1,master d=3,data");
    expect_true(expect_foretold_from_shards("m=1,master d=3,data,mark=1 maxUnavailable=2").downtime.count == 0,
                "a restart with replicas takes nothing offline");
}

static void changes_to_a_yellow_cluster_are_foretold(void)
{
    given("m=1,master d=2,data", "32");
    expect_foretold_from_shards("m=1,master d=2,data,mark=1");
    expect_foretold_from_shards("m=1,master d=4,data,mark=1");
    wait_s(60);
    expect_foretold_from_shards("m=1,master d=3,data,mark=1");
}

static void deprecations_and_archived_settings_are_foretold(void)
{
    given("m=1,master d=2,data 7.17.0", "2");
    sim.has_archived_setting = true;
    struct engine engine = read_engine();
    engine.deprecations = (struct deprecations){.critical = 1, .first = "index-0: Too old"};
    struct forecast blocked = forecast_with(NULL, "m=1,master d=2,data 8.17.0", engine);
    expect_true(text_equal(blocked.reason, "Deprecations") && blocked.changes.count == 0, "the upgrade does not begin");
    struct forecast forecast = expect_foretold_from_shards("m=1,master d=2,data 8.17.0");
    expect_true(forecast.warnings.count == 2 && strstr(forecast.warnings.items[1], "archived.old.setting") != NULL,
                "the order of releases and the archived setting are warned of");
}

static void scaling_and_restarts_are_foretold(void)
{
    EDITS("m=3,master d=2,data", "m=3,master d=4,data", "m=3,master d=4,data,mark=1 maxUnavailable=2",
          "m=5,master,mark=1 d=3,data,mark=1 partition", "m=1,master,mark=2 d=3,data,mark=2 partition",
          "m=1,master,mark=2 d=3,data,mark=2,start=1", "m=2,master,mark=3 d=2,data,mark=2,start=1",
          "m=2,master,mark=3 d=2,data,mark=2,start=1 trigger=1");
}

static void moves_of_data_are_foretold(void)
{
    EDITS("a=3,master,data", "a=3,master,data,size=2", "a=3,master,data,size=1 maxSurge=1",
          "m=3,master a=3,data,size=1", "m=3,master b=2,data maxSurge=0", "m=3,master b=2,data,mark=1 maxUnavailable=0",
          "m=3,master c=2,data,emptydir", "m=3,master c=2,data,emptydir,mark=1");
}

static void upgrades_and_deployments_are_foretold(void)
{
    EDITS("m=3,master d=2,data 6.8.0", "m=1,master d=2,data 6.8.0", "m=2,master d=2,data 6.8.0",
          "m=2,master d=2,data 7.17.0", "m=3,master d=2,data c=2,deployment 7.17.0",
          "m=3,master d=2,data c=2,deployment 8.17.0", "m=3,master d=2,data c=1 8.17.0");
}

static void hibernation_is_foretold(void)
{
    EDITS("m=3,master d=2,data", "m=3,master d=2,data");
    struct forecast forecast = forecast_of(NULL, "m=3,master d=2,data hibernate");
    expect_true(forecast.phase == PHASE_HIBERNATED && forecast.removed.count == 5 && forecast.downtime.count > 0,
                "every pod is foretold to stop");
}

static void a_drain_with_nowhere_to_go_is_foretold(void)
{
    EDITS("m=1,master d=2,data", "m=1,master d=1,data");
    expect_status("has nowhere to go");
    converge("m=1,master d=2,data");
}

static void a_wait_for_pods_that_cannot_start_is_foretold(void)
{
    given("a=3,master,data", "22");
    apply("a=3,master,data,standrad");
    wait_s(120);
    struct forecast stuck = forecast_of(NULL, "a=3,master,data,standrad");
    expect_true(stuck.phase != PHASE_READY && stuck.removed.count == 0, "no pod is foretold to go");
    struct forecast reverted = forecast_of(NULL, "a=3,master,data");
    expect_true(reverted.phase == PHASE_READY && reverted.removed.count == 3 && reverted.restarted.count == 0 &&
                    !names_have(&reverted.removed, CLUSTER "-es-a-2"),
                "a revert is foretold to remove only the new pods");
    converge("a=3,master,data");
}

const struct story forecast_stories[] = {
    {STORY(a_wait_for_pods_that_cannot_start_is_foretold)},
    {STORY(a_drain_with_nowhere_to_go_is_foretold)},
    {STORY(scaling_and_restarts_are_foretold)},
    {STORY(moves_of_data_are_foretold)},
    {STORY(upgrades_and_deployments_are_foretold)},
    {STORY(hibernation_is_foretold)},
    {STORY(moves_are_foretold_from_the_real_shards)},
    {STORY(a_stall_that_only_the_real_shards_show_is_foretold)},
    {STORY(changes_to_a_yellow_cluster_are_foretold)},
    {STORY(deprecations_and_archived_settings_are_foretold)},
    {0},
};

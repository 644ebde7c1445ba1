/* Times the reading of a huge cluster's state and the planning of its changes, and sizes its status. */
#include "base/buf.h"
#include "crd/names.h"
#include "crd/read.h"
#include "esclient/replies.h"
#include "operator/reconcile/state/status.h"
#include "tests/unit/settled.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MASTERS = 5, DATA = 495, ZONES = 3, INDICES = 10000, SHARDS_EACH = 10, RUNS = 5, NOW_MS = 3600000 };

static struct arena arena;

static double now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1000 + (double)now.tv_nsec / 1e6;
}

static struct spec *spec_of(int data, int unavailable, const char *mark)
{
    json_t *resource =
        json_pack("{s{ss} s{ss s{s{si}} s[{ss si s{s[s]}} {ss si s{s[s] ss}}]}}", "metadata", "name", "huge", "spec",
                  "version", "8.19.0", "updateStrategy", "changeBudget", "maxUnavailable", unavailable, "nodeSets",
                  "name", "masters", "count", MASTERS, "config", "node.roles", "master", "name", "data", "count", data,
                  "config", "node.roles", "data", "node.attr.mark", mark);
    struct spec *spec = spec_read(resource);
    json_decref(resource);
    return spec;
}

static const char *node_id(int index)
{
    return arena_printf(&arena, "%022d", index);
}

static void add_pod(struct view *view, const struct set *set, int ordinal)
{
    struct pod *pod = settled_pod(&arena, set, ordinal);
    pod->zone = arena_printf(&arena, "zone-%d", ordinal % ZONES);
    const char *name = pod->name;
    const char *claim_name = arena_printf(&arena, DATA_VOLUME "-%s", name);
    const struct claim claim = {claim_name, claim_name,    DATA_VOLUME,
                                name,       set->name,     set->group,
                                "uuid",     .bound = true, .version = set->version};
    named_set(&arena, &view->journal.members, name, node_id(view->pods.count));
    *LIST_ADD(&arena, view->pods) = pod;
    *LIST_ADD(&arena, view->claims) = arena_copy(&arena, &claim, sizeof(claim));
}

static struct view view_of(const struct spec *spec)
{
    struct view view = {.now_ms = NOW_MS,
                        .startup = {"", .suspended = ""},
                        .journal = {.counter = 1, .security = true, .uuid = "uuid", .started = spec->version}};
    EACH (group, spec->groups) {
        const struct set *set = settled_set(&arena, spec, group);
        *LIST_ADD(&arena, view.sets) = set;
        for (int ordinal = 0; ordinal < group->count; ordinal++)
            add_pod(&view, set, ordinal);
    }
    return view;
}

/* Each shard has two copies, in different zones. */
static void write_state(struct buf *text, const struct view *view)
{
    buf_printf(text, "{\"cluster_uuid\":\"uuid\",\"master_node\":\"%s\",\"nodes\":{", node_id(0));
    for (int i = 0; i < view->pods.count; i++)
        buf_printf(text, "%s\"%s\":{\"name\":\"%s\"}", i > 0 ? "," : "", node_id(i), view->pods.items[i]->name);
    const char *voters = arena_printf(&arena, "[\"%s\",\"%s\",\"%s\"]", node_id(0), node_id(1), node_id(2));
    buf_printf(text,
               "},\"metadata\":{\"cluster_uuid_committed\":true,\"cluster_coordination\":{\"last_committed_config\":%s,"
               "\"last_accepted_config\":%s}},\"routing_table\":{\"indices\":{",
               voters, voters);
    for (int index = 0; index < INDICES; index++) {
        buf_printf(text, "%s\"index-%d\":{\"shards\":{", index > 0 ? "," : "", index);
        for (int shard = 0; shard < SHARDS_EACH; shard++) {
            int first = (index * SHARDS_EACH + shard) % DATA;
            int second = (first + 1 + ZONES * (index % 100)) % DATA;
            buf_printf(text, "%s\"%d\":[", shard > 0 ? "," : "", shard);
            for (int copy = 0; copy < 2; copy++)
                buf_printf(text, "{\"state\":\"STARTED\",\"primary\":%s,\"node\":\"%022d\",\"relocating_node\":null}%s",
                           copy == 0 ? "true" : "false", MASTERS + (copy == 0 ? first : second), copy == 0 ? "," : "]");
        }
        buf_add_text(text, "}}");
    }
    buf_add_text(text, "}}}");
}

/* Takes the plan's writes of templates and settings as done, so that the next plan is the one that stops pods. */
static void pretend(struct view *view, const struct plan *plan)
{
    view->journal = plan->journal;
    EACH (step, plan->steps) {
        if (step->kind == STEP_WRITE_SET)
            ((struct set *)view->sets.items[1])->revision = step->group->revision;
        if (step->kind == STEP_WRITE_CONFIG) {
            const struct set_object part = {"config", step->name, .revision = step->group->revision};
            *LIST_ADD(&arena, view->set_objects) = arena_copy(&arena, &part, sizeof(part));
        }
        if (step->kind == STEP_SET_ALLOCATION)
            view->engine.enable[step->layer] = step->text;
        if (step->kind == STEP_SET_REBALANCING)
            view->engine.rebalance[step->layer] = step->text;
        if (step->kind == STEP_SET_EXCLUDE)
            view->engine.exclude[step->layer] = step->text;
    }
}

static void time_plans(const char *title, const struct engine *engine, const struct spec *spec)
{
    struct view view = view_of(spec_of(DATA, 1, "old"));
    static const bool linked[MONITOR_COUNT];
    double slowest_ms = 0;
    size_t largest = 0;
    struct plan plan = {0};
    view.spec = spec;
    view.engine = *engine;
    view.engine.explanation.question.index = "asked";
    for (int run = 0; run < RUNS; run++) {
        double start_ms = now_ms();
        plan = plan_next(&arena, &view);
        double took_ms = now_ms() - start_ms;
        slowest_ms = took_ms > slowest_ms ? took_ms : slowest_ms;
        struct status status =
            status_next(&arena, &(struct status){0}, &view, &plan, &(struct status_notes){.linked = linked});
        json_t *json = stored_write(&status, &plan.journal);
        status_release(&status);
        size_t bytes = strlen(json_print(&arena, json));
        largest = bytes > largest ? bytes : largest;
        json_decref(json);
        pretend(&view, &plan);
    }
    printf("%-26s %6.1f ms at worst, a status of %3zu KiB: %.50s\n", title, slowest_ms, largest >> 10, plan.message);
}

int main(void)
{
    struct view view = view_of(spec_of(DATA, 1, "old"));
    struct buf text = {0};
    struct error err;
    write_state(&text, &view);
    view.engine = (struct engine){
        .asked = DEPTH_STORES, .answered = true, .health = {.color = COLOR_GREEN, .nodes = MASTERS + DATA}};
    double start_ms = now_ms();
    if (es_read_state(&arena, &(struct http_reply){200, text.data, .body_bytes = text.length}, true, &view.engine,
                      &err) != 0) {
        fprintf(stderr, "%s\n", err.message);
        return EXIT_FAILURE;
    }
    printf("%d nodes and %d shards: reading %zu MiB of state takes %.0f ms\n", view.pods.count,
           view.engine.shards.count, text.length >> 20, now_ms() - start_ms);
    time_plans("at rest", &view.engine, spec_of(DATA, 1, "old"));
    time_plans("restart, one at a time", &view.engine, spec_of(DATA, 1, "new"));
    time_plans("restart, a zone at a time", &view.engine, spec_of(DATA, DATA / ZONES, "new"));
    time_plans("100 nodes fewer", &view.engine, spec_of(DATA - 100, 1, "old"));
    return EXIT_SUCCESS;
}

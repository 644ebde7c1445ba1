/* The forecast plans, applies the steps to the simulated cluster, and advances that cluster whenever the planner
 * waits. It ends when neither has anything left to do. */
#include "budget/facts/move.h"
#include "operator/forecast/simulated_cluster.h"
#include "operator/forecast/steps.h"
#include "operator/reconcile/state/journal_json.h"

/* When nothing happens the clock jumps by LONG_WAIT_MS, which is longer than any of the planner's timeouts. */
enum { ROUND_MS = 1000, LONG_WAIT_MS = 10 * 60 * 1000, ROUNDS_MAX = 200000 };

#define ENDLESS_DISK_BYTES (INT64_C(1) << 50)

static struct view make_view(const struct simulated_cluster *cluster, struct arena *arena)
{
    struct view view = {.now_ms = cluster->now_ms,
                        .spec = cluster->spec,
                        .journal = cluster->journal,
                        .scales = cluster->scales,
                        .low_watermark = cluster->low_watermark};
    /* A disk that nothing is known about is taken to have room. */
    EACH (pod, cluster->pods) {
        if ((*pod)->disk.total == 0)
            (*pod)->disk = (struct disk_use){ENDLESS_DISK_BYTES, ENDLESS_DISK_BYTES, 0};
    }
    simulated_view_objects(cluster, arena, &view);
    simulated_view_snapshots(cluster, arena, &view);
    simulated_view_other_side(cluster, arena, &view);
    return view;
}

static struct plan decide(const struct simulated_cluster *cluster, struct arena *arena, const char *failure)
{
    struct view view = make_view(cluster, arena);
    view.failure = failure;
    /* In the middle of a rolling restart the planner would ask for this anyway, after planning twice without it. */
    if (cluster->journal.wave_ended_ms > cluster->began_ms || cluster->journal.wave_deadline_ms != 0)
        view.engine = simulated_view_engine(cluster, arena, DEPTH_SHARDS, (struct question){0});
    for (;;) {
        struct plan plan = plan_next(arena, &view);
        if (plan.need == DEPTH_NONE)
            return plan;
        view.engine = simulated_view_engine(cluster, arena, plan.need, plan.question);
    }
}

/* Copies a journal by writing and reading its stored form, so that the copy borrows nothing from a plan. */
static struct journal copy_journal(struct arena *arena, const struct journal *journal)
{
    struct error ignored;
    struct journal kept = {0};
    json_t *stored = journal_write(journal);
    journal_read(arena, stored, &kept, &ignored);
    json_decref(stored);
    return kept;
}

/* The members are most of a large cluster's journal, and rarely change. They live as long as the simulated cluster. */
static void keep_members(struct simulated_cluster *cluster, const named_list *members)
{
    for (int i = 0; i < members->count; i++) {
        const struct named *member = &members->items[i];
        struct named *kept =
            i < cluster->members.count ? &cluster->members.items[i] : LIST_ADD(cluster->arena, cluster->members);
        if (!text_equal(kept->name, member->name) || !text_equal(kept->id, member->id))
            *kept =
                (struct named){arena_string(cluster->arena, member->name), arena_string(cluster->arena, member->id)};
    }
    cluster->members.count = members->count;
}

static void move_journal(struct simulated_cluster *cluster, struct arena *arena)
{
    keep_members(cluster, &cluster->journal.members);
    cluster->journal.members = (named_list){0};
    cluster->journal = copy_journal(arena, &cluster->journal);
    cluster->journal.members = cluster->members;
}

static bool tick(struct simulated_cluster *cluster)
{
    bool moved = simulated_tick_controllers(cluster);
    moved |= simulated_tick_other_side(cluster);
    moved |= simulated_tick_engine(cluster);
    moved |= simulated_tick_shards(cluster);
    cluster->first_change_of_tick = cluster->forecast->changes.count;
    return moved;
}

static void add_warning(struct simulated_cluster *cluster, const char *warning)
{
    if (warning != NULL)
        names_add(cluster->arena, &cluster->forecast->warnings, arena_string(cluster->arena, warning));
}

static void run_to_end(struct simulated_cluster *cluster, const named_list *refusals)
{
    struct forecast *forecast = cluster->forecast;
    struct arena arena = {0}; /* Holds one round, and the journal that the round starts from. */
    const char *failure = NULL;
    bool has_waited = false;
    cluster->began_ms = cluster->now_ms;
    for (int round = 0; round < ROUNDS_MAX && forecast->reason == NULL; round++) {
        struct plan plan = decide(cluster, &arena, failure);
        failure = text_or(forecast_apply_steps(cluster, &plan, refusals), failure);
        bool busy = plan.steps.count > 0 || tick(cluster);
        if (!busy && (has_waited || plan.phase >= PHASE_READY)) {
            forecast->phase = plan.phase;
            forecast->reason = arena_string(cluster->arena, plan.reason);
            forecast->message = arena_string(cluster->arena, plan.message);
            add_warning(cluster, plan.scaling.message);
            add_warning(cluster, plan.disk_pressure.message);
        }
        has_waited = !busy;
        cluster->now_ms += busy ? ROUND_MS : LONG_WAIT_MS;

        struct arena next = {0};
        move_journal(cluster, &next);
        arena_free(&arena);
        arena = next;
    }
    if (forecast->reason == NULL) {
        forecast->reason = "Unknown";
        forecast->message = "The forecast did not come to an end";
    }
    move_journal(cluster, cluster->arena);
    arena_free(&arena);
}

struct view forecast_steady_view(struct arena *arena, const struct spec *spec, int64_t now_ms)
{
    struct forecast forecast = {0};
    struct simulated_cluster cluster = {.arena = arena, .forecast = &forecast, .now_ms = now_ms, .spec = spec};
    cluster.engine.master = NO_NODE;
    /* A paused, suspended or hibernating cluster was running once, so it is first created without those settings. */
    struct spec running = *spec;
    running.paused = running.unmanaged = running.hibernate = false;
    running.suspended = (names){0};
    running.join = NULL;
    running.move_to = NULL;
    cluster.spec = &running;
    run_to_end(&cluster, &(named_list){0});
    /* A move into this resource is taken to have ended, and one out of it not to have begun. */
    if (spec->join != NULL)
        cluster.journal.cluster_name = spec->name;
    struct spec staying = *spec;
    staying.move_to = NULL;
    cluster.spec = &staying;
    forecast.reason = NULL;
    run_to_end(&cluster, &(named_list){0});
    /* The old manifest does not say which snapshot was the newest. */
    if (spec->restore != NULL)
        cluster.journal.restore.snapshot = spec->restore->snapshot;
    cluster.now_ms += LONG_WAIT_MS;
    cluster.spec = spec;
    return make_view(&cluster, arena);
}

/* Adds to `into` the pods that are not in `old` and have a change of this kind. A pod can be created and then
 * restarted or removed within one edit, for example when the cluster wakes from hibernation. */
static void add_new_pods(const struct simulated_cluster *cluster, enum change_kind kind, const names *old, names *into)
{
    names pods = forecast_objects(cluster->arena, cluster->forecast, kind);
    EACH (pod, pods) {
        if (!names_have(old, *pod))
            names_add(cluster->arena, into, *pod);
    }
}

static void compare_pods(const struct simulated_cluster *cluster, const struct view *before, struct forecast *forecast)
{
    names old_names = {0};
    EACH (old, before->pods) {
        const struct pod *now = NULL;
        EACH (pod, cluster->pods)
            now = text_equal((*pod)->name, (*old)->name) ? *pod : now;
        if (now == NULL)
            *LIST_ADD(cluster->arena, forecast->removed) = (*old)->name;
        else if (!text_equal(now->uid, (*old)->uid))
            *LIST_ADD(cluster->arena, forecast->restarted) = (*old)->name;
        *LIST_ADD(cluster->arena, old_names) = (*old)->name;
    }
    EACH (pod, cluster->pods) {
        if (!names_have(&old_names, (*pod)->name))
            *LIST_ADD(cluster->arena, forecast->added) = (*pod)->name;
    }
    add_new_pods(cluster, CHANGE_RESTART, &old_names, &forecast->restarted);
    add_new_pods(cluster, CHANGE_REBUILD, &old_names, &forecast->restarted);
    add_new_pods(cluster, CHANGE_REMOVE, &old_names, &forecast->removed);
    forecast->pods_after = cluster->pods.count;
}

static struct simulated_cluster load(struct arena *arena, const struct view *view, struct forecast *forecast)
{
    *forecast = (struct forecast){.pods_before = view->pods.count, .pods_peak = view->pods.count};
    struct simulated_cluster cluster = {.arena = arena,
                                        .forecast = forecast,
                                        .now_ms = view->now_ms,
                                        .spec = view->spec,
                                        .journal = view->journal,
                                        .other = view->other,
                                        .scales = view->scales,
                                        .low_watermark = view->low_watermark};
    forecast->shards_known = view->engine.answered && view->engine.asked >= DEPTH_SHARDS && view->engine.recovered;
    /* A command does not watch the other side of a move that is under way, and takes it to do its part. */
    if (view->journal.move.state != MOVE_NONE && !view->other.known && !move_is_external(view->spec, &view->journal))
        cluster.other = (struct other_side){.known = true, .exists = true, .names_us = true};
    simulated_copy_objects(&cluster, view);
    simulated_copy_engine(&cluster, &view->engine);
    simulated_copy_disks(&cluster);
    if (forecast->shards_known)
        simulated_copy_shards(&cluster, &view->engine);
    else
        simulated_assume_shards(&cluster);
    simulated_tick_engine(&cluster);
    return cluster;
}

static bool departs(const struct view *view)
{
    const struct move_record *move = &view->journal.move;
    bool is_told = move->state == MOVE_GIVING && !move->is_source && !move_is_external(view->spec, &view->journal);
    return view->spec->valid && !view->spec->paused && view->pods.count > 0 &&
           (is_told || (view->spec->move_to != NULL &&
                        (move->state == MOVE_NONE || text_equal(view->spec->move_to, move->other))));
}

struct forecast forecast_edit(struct arena *arena, const struct view *view, const named_list *refusals)
{
    struct forecast forecast;
    struct simulated_cluster cluster = load(arena, view, &forecast);
    if (departs(view))
        simulated_depart(&cluster);
    else
        run_to_end(&cluster, refusals);
    compare_pods(&cluster, view, &forecast);
    if (view->engine.placement == NULL)
        forecast.bytes_moved = -1;
    return forecast;
}

bool forecast_is_joining(const struct view *view)
{
    return view->spec->valid && view->spec->join != NULL && view->claims.count + view->pods.count == 0 &&
           (view->journal.counter == 0 || view->journal.move.state == MOVE_ASKING);
}

struct forecast forecast_join(struct arena *arena, const struct view *view, const struct view *source,
                              const named_list *refusals)
{
    struct forecast of_source;
    struct view alike = source == NULL ? forecast_steady_view(arena, view->spec, view->now_ms) : (struct view){0};
    struct simulated_cluster cluster = load(arena, source != NULL ? source : &alike, &of_source);
    struct view joining = simulated_view_as_source(&cluster, view);
    struct forecast forecast = forecast_edit(arena, &joining, refusals);
    forecast.shards_known = of_source.shards_known;
    return forecast;
}

struct forecast forecast_deletion(struct arena *arena, const struct view *view)
{
    struct forecast forecast = {.pods_before = view->pods.count, .pods_peak = view->pods.count, .phase = PHASE_READY};
    struct simulated_cluster cluster = {.arena = arena, .forecast = &forecast};
    const char *data_outcome = view->spec->keep_claims ? "and its claims are kept" : "with all its data";
    EACH (pod, view->pods) {
        if (view->spec->keep_claims && (*pod)->ephemeral && roles_keep_state((*pod)->roles))
            data_outcome = "with the data that is on no claim";
        if ((*pod)->ephemeral && roles_keep_state((*pod)->roles))
            names_add(arena, &forecast.data_loss,
                      CONCAT(arena, "Group ", (*pod)->group, " keeps its data on no claim"));
        simulated_record_change(&cluster, CHANGE_REMOVE, (*pod)->name);
        names_add(arena, &forecast.removed, (*pod)->name);
    }
    for (int i = 0; !view->spec->keep_claims && i < view->claims.count; i++)
        simulated_record_change(&cluster, CHANGE_DELETE_CLAIM, view->claims.items[i]->name);
    if (!view->spec->keep_claims && view->claims.count > 0)
        names_add(arena, &forecast.data_loss,
                  "The claims are deleted, because volumeClaimDeletePolicy is DeleteOnScaledownAndClusterDeletion");
    names_add(arena, &forecast.downtime, arena_printf(arena, "The cluster is deleted, %s", data_outcome));
    return forecast;
}

names forecast_objects(struct arena *arena, const struct forecast *forecast, enum change_kind kind)
{
    names objects = {0};
    EACH (change, forecast->changes) {
        for (int i = 0; change->kind == kind && i < change->objects.count; i++)
            names_add(arena, &objects, change->objects.items[i]);
    }
    return objects;
}

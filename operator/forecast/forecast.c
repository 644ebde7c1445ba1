/* The loop: plan, carry the steps out on the twin, and let the twin move once the planner waits. */
#include "operator/forecast/twin.h"
#include "operator/reconcile/state/journal_json.h"

#include <inttypes.h>

/* The patience outlasts every timeout of the planner's. */
enum { ROUND_MS = 1000, PATIENCE_MS = 10 * 60 * 1000, ROUNDS_MAX = 200000 };

void twin_note(struct twin *twin, enum change_kind kind, const char *object)
{
    struct forecast *forecast = twin->forecast;
    struct change *change = NULL;
    for (int i = twin->changes_closed; i < forecast->changes.count; i++)
        change = forecast->changes.items[i].kind == kind ? &forecast->changes.items[i] : change;
    if (change == NULL)
        change = LIST_ADD(twin->arena, forecast->changes);
    change->kind = kind;
    names_add(twin->arena, &change->objects, arena_string(twin->arena, object));
}

const char *twin_uid(struct twin *twin)
{
    /* With the time, because a settled twin is the next one's start. */
    return arena_printf(twin->arena, "twin-%" PRId64 "-%d", twin->now_ms, ++twin->serial);
}

static struct view show(const struct twin *twin, struct arena *arena)
{
    struct view view = {.now_ms = twin->now_ms, .spec = twin->spec, .journal = twin->journal};
    twin_show_objects(twin, arena, &view);
    return view;
}

static struct plan decide(const struct twin *twin, struct arena *arena, const char *obstacle)
{
    struct view view = show(twin, arena);
    view.failure = obstacle;
    for (;;) {
        struct plan plan = plan_next(arena, &view);
        if (plan.need == DEPTH_NONE)
            return plan;
        view.engine = twin_show_engine(twin, arena, plan.need, plan.question);
    }
}

/* By way of its stored form, so that it borrows nothing from a plan. */
static struct journal keep_journal(struct arena *arena, const struct journal *journal)
{
    struct error ignored;
    struct journal kept = {0};
    json_t *stored = journal_write(journal);
    journal_read(arena, stored, &kept, &ignored);
    json_decref(stored);
    return kept;
}

static void note_downtime(struct twin *twin, const struct step *step)
{
    const char *const reasons[] = {"Downtime", "ShardsOffline", "Suspending", "Hibernating", "Rebootstrapping"};
    for (size_t i = 0; i < COUNT_OF(reasons); i++) {
        if (text_equal(step->name, reasons[i]))
            names_add(twin->arena, &twin->forecast->downtime, arena_string(twin->arena, step->text));
    }
}

/* The refusal of a dry run, or NULL. */
static const char *try_template(struct twin *twin, const struct step *step, const named_list *refusals)
{
    struct step *trial = LIST_ADD(twin->arena, twin->forecast->trials);
    *trial = (struct step){step->kind, arena_string(twin->arena, step->name), .group = step->group};
    const struct named *refusal = named_find(refusals, step->group->name);
    return refusal != NULL ? refusal->id : NULL;
}

/* Returns the obstacle that it ran into, or NULL. */
static const char *carry_out(struct twin *twin, const struct plan *plan, const named_list *refusals)
{
    EACH (step, plan->steps) {
        const char *refusal = step->kind == STEP_TRY_TEMPLATE ? try_template(twin, step, refusals) : NULL;
        if (refusal != NULL)
            return refusal;
        if (step->kind == STEP_RECORD)
            twin->journal = plan->journal;
        else if (step->kind == STEP_NOTICE || step->kind == STEP_WARNING)
            note_downtime(twin, step);
        else if (!twin_write_object(twin, step))
            twin_write_engine(twin, step);
    }
    return NULL;
}

static bool tick(struct twin *twin)
{
    bool moved = twin_tick_controllers(twin);
    moved |= twin_tick_engine(twin);
    moved |= twin_tick_shards(twin);
    twin->changes_closed = twin->forecast->changes.count;
    return moved;
}

static void play(struct twin *twin, const named_list *refusals)
{
    struct forecast *forecast = twin->forecast;
    struct arena arena = {0}; /* of one round, and of the journal that it starts from */
    const char *obstacle = NULL;
    bool has_waited = false;
    for (int round = 0; round < ROUNDS_MAX && forecast->reason == NULL; round++) {
        struct plan plan = decide(twin, &arena, obstacle);
        obstacle = text_or(carry_out(twin, &plan, refusals), obstacle);
        bool busy = plan.steps.count > 0 || tick(twin);
        if (!busy && (has_waited || plan.phase >= PHASE_READY)) {
            forecast->phase = plan.phase;
            forecast->reason = arena_string(twin->arena, plan.reason);
            forecast->message = arena_string(twin->arena, plan.message);
        }
        has_waited = !busy;
        twin->now_ms += busy ? ROUND_MS : PATIENCE_MS;

        struct arena next = {0};
        twin->journal = keep_journal(&next, &twin->journal);
        arena_free(&arena);
        arena = next;
    }
    if (forecast->reason == NULL) {
        forecast->reason = "Unknown";
        forecast->message = "The forecast did not come to an end";
    }
    twin->journal = keep_journal(twin->arena, &twin->journal);
    arena_free(&arena);
}

struct view forecast_settle(struct arena *arena, const struct spec *spec, int64_t now_ms)
{
    struct forecast forecast = {0};
    struct twin twin = {.arena = arena, .forecast = &forecast, .now_ms = now_ms, .spec = spec};
    twin.engine.master = NO_NODE;
    /* It ran before it was paused, suspended or stopped. */
    struct spec running = *spec;
    running.paused = running.unmanaged = running.hibernate = false;
    running.suspended = (names){0};
    twin.spec = &running;
    play(&twin, &(named_list){0});
    twin.spec = spec;
    forecast.reason = NULL;
    play(&twin, &(named_list){0});
    twin.now_ms += PATIENCE_MS;
    return show(&twin, arena);
}

/* A pod that comes during the change can be restarted or removed in it too, as after waking. */
static void add_newcomers(const struct twin *twin, enum change_kind kind, const names *old, names *into)
{
    names pods = forecast_objects(twin->arena, twin->forecast, kind);
    EACH (pod, pods) {
        if (!names_have(old, *pod))
            names_add(twin->arena, into, *pod);
    }
}

static void compare_pods(const struct twin *twin, const struct view *before, struct forecast *forecast)
{
    names old_names = {0};
    EACH (old, before->pods) {
        const struct pod *now = NULL;
        EACH (pod, twin->pods)
            now = text_equal((*pod)->name, (*old)->name) ? *pod : now;
        if (now == NULL)
            *LIST_ADD(twin->arena, forecast->removed) = (*old)->name;
        else if (!text_equal(now->uid, (*old)->uid))
            *LIST_ADD(twin->arena, forecast->restarted) = (*old)->name;
        *LIST_ADD(twin->arena, old_names) = (*old)->name;
    }
    EACH (pod, twin->pods) {
        if (!names_have(&old_names, (*pod)->name))
            *LIST_ADD(twin->arena, forecast->added) = (*pod)->name;
    }
    add_newcomers(twin, CHANGE_RESTART, &old_names, &forecast->restarted);
    add_newcomers(twin, CHANGE_REBUILD, &old_names, &forecast->restarted);
    add_newcomers(twin, CHANGE_REMOVE, &old_names, &forecast->removed);
    forecast->pods_after = twin->pods.count;
}

struct forecast forecast_edit(struct arena *arena, const struct view *view, const named_list *refusals)
{
    struct forecast forecast = {.pods_before = view->pods.count, .pods_peak = view->pods.count};
    struct twin twin = {
        .arena = arena, .forecast = &forecast, .now_ms = view->now_ms, .spec = view->spec, .journal = view->journal};
    forecast.shards_known = view->engine.answered && view->engine.asked >= DEPTH_SHARDS && view->engine.recovered;
    twin_copy_objects(&twin, view);
    twin_copy_engine(&twin, &view->engine);
    if (forecast.shards_known)
        twin_copy_shards(&twin, &view->engine);
    else
        twin_assume_shards(&twin);
    twin_tick_engine(&twin);
    play(&twin, refusals);
    compare_pods(&twin, view, &forecast);
    return forecast;
}

struct forecast forecast_deletion(struct arena *arena, const struct view *view)
{
    struct forecast forecast = {.pods_before = view->pods.count, .pods_peak = view->pods.count, .phase = PHASE_READY};
    struct twin twin = {.arena = arena, .forecast = &forecast};
    const char *fate = view->spec->keep_claims ? "and its claims are kept" : "with all its data";
    EACH (pod, view->pods) {
        if (view->spec->keep_claims && (*pod)->ephemeral && roles_keep_state((*pod)->roles))
            fate = "with the data that is on no claim";
        twin_note(&twin, CHANGE_REMOVE, (*pod)->name);
        names_add(arena, &forecast.removed, (*pod)->name);
    }
    for (int i = 0; !view->spec->keep_claims && i < view->claims.count; i++)
        twin_note(&twin, CHANGE_DELETE_CLAIM, view->claims.items[i]->name);
    names_add(arena, &forecast.downtime, arena_printf(arena, "The cluster is deleted, %s", fate));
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

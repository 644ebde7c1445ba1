#include "operator/reconcile/pass/pass.h"

#include "budget/tasks/lineage.h"
#include "operator/kube/backoff.h"
#include "operator/kube/object_read.h"
#include "operator/reconcile/state/certificate_text.h"
#include "operator/reconcile/state/references.h"
#include "operator/reconcile/tasks/sync.h"
#include "operator/reconcile/write/actions_steps.h"

enum {
    IDLE_POLL_MS = 19500, /* With the time for the reply, the health is never 20 s old. */
    IDLE_TICK_MS = 1000,
    BUSY_POLL_MS_MIN = 500,
    BUSY_POLL_MS_MAX = 10000,
    REFERENCES_RECHECK_MS = 1000,
    CREATION_RECHECK_MS = 500,
    STREAK_MAX = 30,
};

static void decide(struct pass *pass);

void pass_clear(struct pass *pass)
{
    reader_clear(pass->parts.reader);
    writer_cancel(pass->parts.writer);
    adoption_stop(&pass->parts.tasks->adoption);
    arena_free(&pass->arena);
    *pass = (struct pass){.parts = pass->parts, .actions = {.resource = pass->parts.resource, .arena = &pass->arena}};
}

static void enter(struct pass *pass, enum activity activity)
{
    schedule_enter(pass->parts.resource->schedule, activity);
}

void pass_abandon(struct pass *pass)
{
    pass_clear(pass);
    enter(pass, ACTIVITY_IDLE);
}

static void rest(struct pass *pass, int64_t delay_ms)
{
    pass_abandon(pass);
    schedule_wake(pass->parts.resource->schedule, delay_ms);
}

static void execute(struct pass *pass)
{
    enter(pass, ACTIVITY_WRITING);
    const struct reading *reading = &pass->parts.reader->reading;
    writer_run(pass->parts.writer, &pass->actions, &reading->peer, reading->queued_ms);
}

static void on_failed(void *context, const struct pass_error *error)
{
    struct pass *pass = context;
    reader_expect_late_write(pass->parts.reader, error->may_land_in_engine);
    failure_add(&pass->parts.writer->failure, pass->parts.resource, error, pass->halted);
    rest(pass, 0);
}

void pass_start(struct pass *pass)
{
    struct writer *writer = pass->parts.writer;
    schedule_begin_pass(pass->parts.resource->schedule);
    int64_t wait_ms = writer->failure.retry_at_ms - io_now_ms(pass->parts.resource->io);
    /* Once a failure has been reported, halted passes run before the retry, to keep the status current and to undo what
     * can be undone. */
    if (wait_ms > 0 &&
        (writer->failure.message == NULL || writer->unknown.name != NULL || writer->failure.while_halted)) {
        rest(pass, wait_ms);
        return;
    }
    pass->halted = wait_ms > 0;
    if (writer->unknown.name != NULL) {
        enter(pass, ACTIVITY_READING);
        writer_reread(writer);
    } else {
        decide(pass);
    }
}

/* Returns the index of the step that writes the journal, or -1. */
static int find_record(const struct plan *plan)
{
    int at = plan->steps.count - 1;
    while (at >= 0 && plan->steps.items[at].kind != STEP_RECORD)
        at--;
    return at;
}

/* The journal comes before the Services and Secrets, and those before the pods that need them. */
static void add_actions(struct pass *pass, const struct view *view, const struct plan *plan, bool syncs)
{
    const struct pass_parts *parts = &pass->parts;
    struct actions *actions = &pass->actions;
    int record = find_record(plan);
    struct status status;
    for (int i = 0; i < record; i++)
        actions_add_step(actions, &plan->steps.items[i], parts->reader->reading.dialect);
    if (record >= 0)
        status = report_add_journal(parts->report, actions, view, plan, parts->writer->failure.message);
    else
        report_add_end_of_ready(parts->report, actions, view, plan);
    if (syncs && !resource_object(parts->resource)->labelled)
        actions_add_bucket_label(actions, resource_object(parts->resource));
    if (syncs)
        sync_add_actions(actions, &parts->tasks->secrets, view, plan);
    for (int i = record + 1; i < plan->steps.count; i++)
        actions_add_step(actions, &plan->steps.items[i], parts->reader->reading.dialect);
    if (record >= 0)
        report_add_events(parts->report, actions, plan, &status);
}

/* Ends the pass with only an Event, since the status may be another program's, or a later release's. */
static void leave_alone(struct pass *pass, const char *why)
{
    pass_clear(pass);
    pass->parts.report->left_alone = true;
    if (!resource_log(pass->parts.resource, true, "LeftAlone", why)) {
        pass_abandon(pass);
        return;
    }
    actions_add_event(&pass->actions, true, "LeftAlone", why);
    execute(pass);
}

/* Returns true if some object has a wrong bucket label, in which case the pass is now correcting those and the caller
 * must return. A Secret with no resource beside it is somebody's copy, and is left as it is. */
static bool fixes_bucket_labels(struct pass *pass)
{
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        EACH_CACHED (object, &pass->parts.resource->cache, kind) {
            if (object->mislabelled && !object->terminating &&
                (kind != KIND_SECRET || resource_object(pass->parts.resource) != NULL))
                actions_add_bucket_label(&pass->actions, object);
        }
    }
    pass->made_progress = pass->actions.list.count > 0;
    if (!pass->made_progress)
        return false;
    execute(pass);
    return true;
}

/* The spec was read without its large fields, so its findings would point at the wrong thing. */
static void explain_large_spec(struct spec *spec)
{
    if (spec->findings.count == 1 && text_equal(spec->findings.items[0].path, "spec"))
        return;
    spec->findings.count = 0;
    *LIST_ADD(&spec->arena, spec->findings) = (struct finding){
        .severity = SEVERITY_ERROR,
        .path = "spec",
        .message =
            arena_printf(&spec->arena, "is too large: it would take more than %d MiB once parsed. Shorten its lists",
                         SPEC_TREE_BYTES_MAX >> 20),
    };
}

/* Returns true if this replica should plan the cluster now. On false the pass has ended or is running other writes, and
 * the caller must return. */
static bool is_ours_to_plan(struct pass *pass)
{
    const struct object *resource = resource_object(pass->parts.resource);
    struct error err;
    bool may_act = resource_may_act(pass->parts.resource);
    if (may_act && !pass->halted && fixes_bucket_labels(pass))
        return false;
    /* A deleted resource's cluster stays in memory while its claims exist, but needs its references no longer. */
    if (resource == NULL) {
        references_stop(pass->parts.resource);
        scales_stop(&pass->parts.tasks->scales);
    }
    /* No timer is needed here, because whatever ends one of these states asks for a pass. */
    if (!may_act || resource == NULL || resource->terminating ||
        !runtime_serves(pass->parts.resource->runtime, pass->parts.resource->namespace, pass->parts.resource->name)) {
        pass_abandon(pass);
        return false;
    }
    int refused = resource_refresh(pass->parts.resource, &err);
    if (refused == 0 && resource->resource.too_large)
        explain_large_spec(pass->parts.resource->spec);
    if (resource_is_for_eck(pass->parts.resource)) {
        pass_abandon(pass);
        return false;
    }
    if (refused != 0) {
        leave_alone(pass, err.message);
        return false;
    }

    /* A restart that is under way is seen to its end, so that no setting of Drover's stays in the engine. */
    const struct journal *journal = &pass->parts.resource->stored.journal;
    if (pass->parts.resource->spec->unmanaged && !journal->hold.active && !journal->migration.holds_rebalancing &&
        journal->retiring_master == NULL) {
        leave_alone(pass, LEFT_UNMANAGED);
        return false;
    }
    return true;
}

/* While a Secret cannot be read again, halted passes do without it, so that they report that and undo what they can. */
static bool does_without_text(const struct pass *pass)
{
    return pass->halted && pass->parts.writer->text_is_unreadable;
}

static void wait_for_secrets(struct pass *pass)
{
    pass_clear(pass);
    if (pass->parts.tasks->secrets.job != NULL) {
        enter(pass, ACTIVITY_PREPARING);
        return;
    }
    const char *incomplete = certificate_text_require(pass->parts.resource);
    if (incomplete != NULL)
        writer_want_text(pass->parts.writer, incomplete);
    rest(pass, 0);
}

/* Returns true if the Secrets have been made. On false the pass has failed or waits for them, so that no pod is created
 * without its Secrets. */
static bool has_secrets(struct pass *pass, const struct view *view, const struct plan *plan)
{
    struct secrets_task *secrets = &pass->parts.tasks->secrets;
    if (!secrets_task_prepare(secrets, view, plan)) {
        wait_for_secrets(pass);
        return false;
    }
    if (secrets->failure == NULL)
        return true;
    secrets_task_drop_made(secrets);
    on_failed(pass, &(struct pass_error){FAILURE_WRITE, secrets->failure, .lasting = true});
    return false;
}

/* Makes and writes the Secrets of a halted cluster. Returns true if the pass is now doing that, and the caller must
 * return. */
static bool renews_while_halted(struct pass *pass, const struct view *view, const struct plan *plan)
{
    struct secrets_task *secrets = &pass->parts.tasks->secrets;
    if (view->journal.counter == 0 || !view->journal.security || view->sets.count == 0 || does_without_text(pass))
        return false;
    /* A login or a CA that the cache has left out would be taken for withdrawn. */
    const struct cache *cache = &pass->parts.resource->cache;
    if (cache->left_out[KIND_CREDENTIAL] != NULL || cache->left_out[KIND_SECRET] != NULL)
        return false;
    if (!secrets_task_prepare_halted(secrets, view, plan)) {
        wait_for_secrets(pass);
        return true;
    }
    if (secrets->made == NULL)
        return false;
    report_add_end_of_ready(pass->parts.report, &pass->actions, view, plan);
    sync_add_halted_actions(&pass->actions, secrets);
    pass->made_progress = pass->actions.list.count > 0;
    if (!pass->made_progress)
        return false;
    execute(pass);
    return true;
}

struct view pass_view(struct pass *pass)
{
    const struct pass_parts *parts = &pass->parts;
    /* A cache that lacks an object halts the cluster as another owner's object does, which the view leaves out too. */
    const char *incomplete = cache_why_incomplete(&parts->resource->cache);
    const char *failure = pass->halted ? parts->writer->failure.message : NULL;
    const struct view_inputs inputs = {
        .wall_ms = io_wall_ms(parts->resource->io),
        .monotonic_ms = io_now_ms(parts->resource->io),
        .failure = text_or(incomplete, failure),
        .failure_kind = incomplete != NULL ? FAILURE_UNREADABLE_OBJECT : parts->writer->failure.kind,
        .unfinished = tasks_unfinished(&pass->arena, parts->tasks),
        .engine = parts->reader->reading.engine,
        .changed_pods = parts->reader->reading.changed_pods,
        .has_secrets = true,
        .obsolete_secrets = parts->tasks->secrets.report.unused,
        .checked_pods = reader_checked_pods(parts->reader),
        .answers_since_ms = parts->reader->answers_since_ms,
        .unassigned_since_ms = parts->reader->unassigned_since_ms,
        .snapshots_since_ms = parts->reader->snapshots_since_ms,
        .backup = backup_task_facts(parts->tasks->backup),
        .restore = restore_task_facts(parts->tasks->restore),
        .taints = parts->resource->runtime->taints,
        .scales = scales_list(&pass->arena, &parts->tasks->scales),
        .low_watermark = parts->reader->low_watermark,
        .other = forwarding_other_side(&parts->tasks->forwarding),
        .engine_write_may_land = io_now_ms(parts->resource->io) < parts->reader->landed_by_ms,
    };
    return view_build(&pass->arena, parts->resource, &inputs, &pass->unwatched);
}

/* The view and the plan are freed, since they are made again afterwards and a large cluster's are large. */
static void read_engine(struct pass *pass, const struct plan *plan)
{
    struct reader *reader = pass->parts.reader;
    struct arena old = pass->arena;
    pass->arena = (struct arena){0};
    pass->unwatched = (struct unwatched){0};
    enter(pass, ACTIVITY_READING);
    reader_start(reader, plan->need == DEPTH_MEMBERS && reader->usual_depth == DEPTH_SHARDS ? DEPTH_SHARDS : plan->need,
                 plan->question);
    arena_free(&old);
}

static void carry_out(struct pass *pass, const struct view *view, const struct plan *plan)
{
    const struct pass_parts *parts = &pass->parts;
    bool halted = view->failure != NULL || plan->phase == PHASE_INVALID;
    /* The Secrets of a cluster that moves here depend on the stored journal, and on the source's consent. */
    bool awaits_journal =
        lineage_inputs(&plan->journal) != lineage_inputs(&view->journal) || plan->journal.move.state == MOVE_ASKING;
    bool syncs = !halted && plan->journal.counter > 0 && !plan->set_is_away && !awaits_journal;
    if ((halted && renews_while_halted(pass, view, plan)) || (syncs && !has_secrets(pass, view, plan)))
        return;
    add_actions(pass, view, plan, syncs);
    if (syncs || halted)
        logins_start(&pass->arena, &parts->tasks->logins, parts->reader);
    pass->made_progress = pass->actions.list.count > 0;
    if (!pass->made_progress)
        pass->status_deferred = report_add_status(parts->report, &pass->actions, view, plan);
    report_outcome(parts->report, view, plan, parts->writer->failure.message != NULL);
    reader_take_plan(parts->reader, plan);
    pass->phase = plan->phase;
    pass->wake = plan->wake;
    pass->wake_nodes = plan->wake_nodes;
    execute(pass);
}

static bool awaits_turn_to_be_created(struct resource_state *resource)
{
    return resource->spec->valid && resource->cache.objects[KIND_SET] == NULL &&
           resource->stored.journal.uuid == NULL && !runtime_begin_creation(resource->runtime, resource->key);
}

static void decide(struct pass *pass)
{
    const struct pass_parts *parts = &pass->parts;
    if (!is_ours_to_plan(pass))
        return;
    if (awaits_turn_to_be_created(parts->resource)) {
        rest(pass, CREATION_RECHECK_MS + random_below(parts->resource->io, CREATION_RECHECK_MS));
        return;
    }
    if (certificate_text_missing(parts->resource) != NULL && !does_without_text(pass)) {
        wait_for_secrets(pass);
        return;
    }
    if (!references_watch(&pass->arena, parts->resource, parts->tasks->secrets.last_valid)) {
        rest(pass, REFERENCES_RECHECK_MS);
        return;
    }
    if (parts->reader->reading.depth == DEPTH_NONE && adoption_is_due(&parts->tasks->adoption)) {
        enter(pass, ACTIVITY_READING);
        adoption_start(&parts->tasks->adoption, &pass->actions);
        return;
    }
    tasks_start(&pass->arena, parts->tasks);
    if (local_volumes_are_awaited(&parts->tasks->local_volumes)) {
        rest(pass, REFERENCES_RECHECK_MS);
        return;
    }
    struct view view = pass_view(pass);
    struct plan plan = plan_next(&pass->arena, &view);
    if (plan.need != DEPTH_NONE)
        read_engine(pass, &plan);
    else
        carry_out(pass, &view, &plan);
}

/* A watch shows a change to a pod at once. The idle poll is only for health that changes by itself. Waking up costs as
 * much as a poll does, so those of one second are made together. A few come early, which spreads a fleet out. */
static int64_t idle_poll_ms(struct io *io)
{
    int64_t now_ms = io_now_ms(io);
    int64_t due_ms = now_ms + IDLE_POLL_MS - (random_below(io, 4) == 0 ? IDLE_TICK_MS : 0);
    return due_ms / IDLE_TICK_MS * IDLE_TICK_MS - now_ms;
}

static int64_t poll_delay_ms(const struct pass *pass)
{
    struct io *io = pass->parts.resource->io;
    int64_t most_ms = BUSY_POLL_MS_MAX;
    if (pass->phase >= PHASE_INVALID)
        most_ms = idle_poll_ms(io);
    if (pass->phase == PHASE_READY && pass->parts.reader->reading.engine.health.color == COLOR_GREEN)
        return most_ms;
    int64_t delay_ms = (io_now_ms(io) - pass->parts.resource->schedule->changed_ms) / 4;
    delay_ms = delay_ms < BUSY_POLL_MS_MIN ? BUSY_POLL_MS_MIN : delay_ms;
    if (pass->status_deferred || pass->halted)
        most_ms = STATUS_GAP_MS;
    return delay_ms < most_ms ? delay_ms : most_ms;
}

static void rest_after_writes(struct pass *pass)
{
    struct writer *writer = pass->parts.writer;
    struct schedule *schedule = pass->parts.resource->schedule;
    /* Writes that succeed and never take effect, as when a webhook undoes them, must not become a flood. Writes
     * that differ from the last ones are progress. */
    uint64_t digest = HASH_START;
    EACH (action, pass->actions.list)
        digest = hash_text(digest, action->what);
    if (!schedule_repeats_writes(schedule, digest))
        writer->streak /= 2;
    int64_t delay_ms =
        ++writer->streak > STREAK_MAX ? backoff_ms(schedule->io, writer->streak - STREAK_MAX, 100, 30000, 0) : 0;
    schedule->changed_ms = io_now_ms(schedule->io);
    if (!pass->halted && delay_ms != 0)
        writer->failure.retry_at_ms = schedule->changed_ms + delay_ms;
    rest(pass, delay_ms);
}

/* No pass follows a write of the status alone, so the metrics would show the old status until the next poll. If the new
 * one cannot be read, a pass reports that. */
static void take_in_status(struct resource_state *resource)
{
    struct error err;
    if (resource_object(resource) != NULL && resource_refresh_status(resource, &err) != 0)
        schedule_wake(resource->schedule, 0);
}

static void on_written(void *context)
{
    struct pass *pass = context;
    struct writer *writer = pass->parts.writer;
    /* The steps that lead up to a refused one succeed each time, and must not reset the back-off. */
    writer->text_is_unreadable &= pass->halted;
    if (!pass->halted && (!pass->made_progress || writer->failure.action == 0))
        failure_clear(&writer->failure);
    if (pass->made_progress) {
        rest_after_writes(pass);
        return;
    }
    runtime_end_creation(pass->parts.resource->runtime, pass->parts.resource->key);
    if (pass->unwatched.name != NULL)
        writer_set_unknown(writer, pass->unwatched.kind, pass->unwatched.name);
    reader_long_poll(pass->parts.reader, pass->wake, pass->wake_nodes);
    writer->streak = 0;
    bool wrote_status = pass->actions.list.count > 0 && !pass->parts.report->left_alone;
    bool is_ready = pass->phase == PHASE_READY;
    rest(pass, poll_delay_ms(pass));
    if (!tasks_need_certificate_text(pass->parts.tasks, is_ready))
        certificate_text_drop(pass->parts.resource);
    if (wrote_status)
        take_in_status(pass->parts.resource);
}

static void on_stopped(void *pass)
{
    pass_abandon(pass);
}

static void on_reread(void *pass)
{
    rest(pass, 0);
}

static void on_engine_read(void *pass)
{
    enter(pass, ACTIVITY_DECIDING);
    decide(pass);
}

static void on_adoption_listed(void *context)
{
    struct pass *pass = context;
    enter(pass, ACTIVITY_DECIDING);
    pass->made_progress = true;
    pass->parts.writer->streak = 0;
    execute(pass);
}

static void on_adoption_refused(void *context, const char *why)
{
    struct pass *pass = context;
    enter(pass, ACTIVITY_DECIDING);
    leave_alone(pass, why);
    schedule_wake(pass->parts.resource->schedule, ADOPTION_REPEAT_MS);
}

void pass_init(struct pass *pass, struct pass_parts parts)
{
    static const struct writer_handlers writer_handlers = {on_written, on_failed, on_stopped, on_reread};
    static const struct adoption_handlers adoption_handlers = {on_adoption_listed, on_adoption_refused, on_failed};
    parts.reader->on_read = on_engine_read;
    parts.reader->context = pass;
    reader_expect_late_write(parts.reader, true);
    parts.writer->handlers = &writer_handlers;
    parts.writer->context = pass;
    parts.tasks->adoption.handlers = &adoption_handlers;
    parts.tasks->adoption.context = pass;
    *pass = (struct pass){.parts = parts};
    pass_clear(pass);
}

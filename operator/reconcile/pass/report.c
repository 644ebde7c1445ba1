#include "operator/reconcile/pass/report.h"

#include "budget/tasks/backup.h"
#include "operator/reconcile/state/consent.h"

static void add_write(struct report *report, struct actions *actions, const struct status *status,
                      const struct journal *journal, bool records)
{
    actions_add_status(actions, status, journal, records);
    report->status_written_ms = io_now_ms(report->resource->io);
}

/* Returns true if the status shows only progress within a phase, and was written a moment ago. */
static bool can_wait(const struct report *report, const struct status *status, enum phase phase)
{
    const struct status *last = &report->resource->stored.status;
    return phase < PHASE_READY && text_equal(last->phase, status->phase) &&
           last->observed_generation == status->observed_generation &&
           io_now_ms(report->resource->io) - report->status_written_ms < STATUS_GAP_MS;
}

static struct status status_of(struct arena *arena, const struct report *report, const struct view *view,
                               const struct plan *plan)
{
    const struct tasks *tasks = report->tasks;
    names warnings = {0};
    EACH (warning, tasks->secrets.report.warnings)
        *LIST_ADD(arena, warnings) = *warning;
    consent_add_warnings(arena, report->resource, &warnings);
    if (report->resource->service_refusal != NULL)
        *LIST_ADD(arena, warnings) = report->resource->service_refusal;
    if (view->in_operator_namespace && view->sets.count > 0)
        *LIST_ADD(arena, warnings) =
            "metadata.namespace: deleting Drover's manifest deletes this namespace, with every claim in it. Remove "
            "Drover by deleting its Deployment instead, or move the data to a cluster in another namespace";
    if (tasks->local_volumes.forbidden && report->resource->spec->lost_node_ms > 0)
        *LIST_ADD(arena, warnings) =
            "spec.recovery.lostNodeTimeout: has no effect, because Drover may not read Nodes and PersistentVolumes";
    const struct spec *spec = report->resource->spec;
    if (spec->has_own_taints && spec->vacate_taints.count > 0 &&
        (report->resource->runtime->may_not_list_nodes || tasks->local_volumes.forbidden))
        *LIST_ADD(arena, warnings) =
            "spec.recovery.vacateOnTaints: has no effect, because Drover may not read Nodes and PersistentVolumes";
    const struct status_notes notes = {resource_object(report->resource)->resource.generation,
                                       warnings,
                                       tasks_checked(tasks),
                                       tasks->secrets.report.linked,
                                       consent_list_trusted(arena, report->resource),
                                       &tasks->logins.sync.status};
    return status_next(arena, &report->resource->stored.status, view, plan, &notes);
}

static void warn_if_false(struct actions *actions, const struct condition *last, const struct condition *condition)
{
    if (text_equal(condition->status, "False") && !text_equal(condition->message, last->message))
        actions_add_event(actions, true, condition->reason, condition->message);
}

static void warn_if_new(struct actions *actions, const struct condition *last, const struct condition *condition)
{
    if (condition->message != NULL && !text_equal(condition->message, last->message))
        actions_add_event(actions, true, condition->reason, condition->message);
}

static const char *describe_red(struct arena *arena, const struct journal *journal)
{
    const char *snapshot = journal->backup.last_success.name;
    return CONCAT(arena, "Health is red: a primary shard is not active",
                  snapshot != NULL ? ". If it is lost, the newest snapshot is " : "", text_or(snapshot, ""));
}

/* A cluster that is being created gets no Event for its progress, since a fleet would pay a write for each. */
void report_add_events(struct report *report, struct actions *actions, const struct plan *plan,
                       const struct status *status)
{
    const struct status *last = &report->resource->stored.status;
    bool grave = plan->phase == PHASE_INVALID || plan->phase == PHASE_STALLED;
    report->past_creation |= text_equal(last->phase, status_phases[PHASE_READY]) || status->observed_generation > 1;
    bool done = plan->phase >= PHASE_READY && report->past_creation;
    if ((grave || done) &&
        !text_equal(last->conditions[CONDITION_READY].message, status->conditions[CONDITION_READY].message))
        actions_add_event(actions, grave, plan->reason, plan->message);
    if (report->past_creation && text_equal(status->health, "red") && !text_equal(last->health, "red"))
        actions_add_event(actions, true, "Unhealthy", describe_red(actions->arena, &plan->journal));
    warn_if_false(actions, &last->conditions[CONDITION_USERS], &status->conditions[CONDITION_USERS]);
    warn_if_false(actions, &last->conditions[CONDITION_BACKUP], &status->conditions[CONDITION_BACKUP]);
    warn_if_new(actions, &last->conditions[CONDITION_WARNINGS], &status->conditions[CONDITION_WARNINGS]);
    warn_if_new(actions, &last->conditions[CONDITION_SCALING], &status->conditions[CONDITION_SCALING]);
    warn_if_new(actions, &last->conditions[CONDITION_DISK], &status->conditions[CONDITION_DISK]);
    const char *trusted = status->conditions[CONDITION_TRUSTS].message;
    if (!text_equal(trusted, last->conditions[CONDITION_TRUSTS].message))
        actions_add_event(actions, false, "TrustChanged", text_or(trusted, "Trusts no other cluster or application"));
}

static bool has_warning(const struct plan *plan)
{
    EACH (step, plan->steps) {
        if (step->kind == STEP_WARNING)
            return true;
    }
    return false;
}

/* While a failing write is tried again, the status keeps reporting the failure. Otherwise each try would show as
 * progress, followed by another Event for the same failure. A warning of downtime is never left out. */
struct status report_add_journal(struct report *report, struct actions *actions, const struct view *view,
                                 const struct plan *plan, const char *failure)
{
    const struct status *last = &report->resource->stored.status;
    const struct condition *ready = &last->conditions[CONDITION_READY];
    struct plan shown = *plan;
    if (failure != NULL && text_starts(ready->message, failure) &&
        last->observed_generation == resource_object(report->resource)->resource.generation) {
        shown.phase = PHASE_STALLED;
        shown.reason = ready->reason;
        shown.message =
            has_warning(plan) ? arena_printf(actions->arena, "%s. %s", failure, plan->message) : ready->message;
    }
    struct status status = status_of(actions->arena, report, view, &shown);
    add_write(report, actions, &status, &plan->journal, true);
    status_release(&status);
    return status;
}

/* Returns true if the write of a changed status is put off. */
static bool add_if_due(struct report *report, struct actions *actions, struct status status, const struct view *view,
                       const struct plan *plan)
{
    const struct status *last = &report->resource->stored.status;
    if (status_equal(last, &status))
        return false;
    if (can_wait(report, &status, plan->phase))
        return true;
    add_write(report, actions, &status, &view->journal, false);
    report_add_events(report, actions, plan, &status);
    return false;
}

bool report_add_status(struct report *report, struct actions *actions, const struct view *view, const struct plan *plan)
{
    struct status status = status_of(actions->arena, report, view, plan);
    bool deferred = add_if_due(report, actions, status, view, plan);
    status_release(&status);
    return deferred;
}

/* Whoever sees a new password or CA must not find the Ready condition still true from before. */
void report_add_end_of_ready(struct report *report, struct actions *actions, const struct view *view,
                             const struct plan *plan)
{
    if (view->unfinished.reason == NULL || plan->phase == PHASE_READY ||
        !text_equal(report->resource->stored.status.phase, status_phases[PHASE_READY]))
        return;
    struct status status = status_of(actions->arena, report, view, plan);
    add_write(report, actions, &status, &view->journal, false);
    status_release(&status);
}

void report_outcome(struct report *report, const struct view *view, const struct plan *plan, bool failing)
{
    report->resource->runtime->work.passes++;
    resource_log(report->resource, plan->phase == PHASE_INVALID || plan->phase == PHASE_STALLED, plan->reason,
                 plan->message);
    report->left_alone = false;
    struct arena arena = {0};
    report->backup_overdue = backup_health(&arena, view, &plan->journal).overdue;
    arena_free(&arena);
    if (plan->has_progress)
        report->bytes_left = plan->progress.left;
    if (plan->shards_to_drain >= 0)
        report->shards_to_drain = plan->shards_to_drain;
    /* The plan's message does not count as progress, because a pod that keeps crashing changes it all the time. */
    uint64_t progress = hash_number(hash_number(report->resource->manifest_hash, (uint64_t)plan->journal.counter),
                                    (uint64_t)report->shards_to_drain);
    if (report->waits_for == NULL || (progress != report->progress && !failing)) {
        report->waits_since_ms = view->now_ms;
        report->progress = progress;
    }
    report->waits_for = plan->phase < PHASE_READY ? plan->reason : NULL;
}

/* One pass over one cluster, and when the next one comes. */
#include "base/log.h"
#include "operator/kube/backoff.h"
#include "operator/reconcile/cluster.h"

#include <stdlib.h>

enum {
    IDLE_POLL_MS = 20000,
    IDLE_GAP_MS = 150, /* between the polls of a large fleet's clusters */
    BUSY_POLL_MS_MIN = 500,
    BUSY_POLL_MS_MAX = 10000,
    STATUS_GAP_MS = 2000,
    FAILURES_BEFORE_REPORT = 4,
    STREAK_MAX = 30,
};

void pass_clear(struct cluster *cluster)
{
    io_call_cancel(cluster->call);
    cluster->call = NULL;
    arena_free(&cluster->pass.arena);
    cluster->pass = (struct pass){0};
}

void pass_abandon(struct cluster *cluster)
{
    pass_clear(cluster);
    schedule_enter(&cluster->schedule, ACTIVITY_IDLE);
}

static void rest(struct cluster *cluster, int64_t delay_ms)
{
    pass_abandon(cluster);
    schedule_wake(&cluster->schedule, delay_ms);
}

void pass_start(struct cluster *cluster)
{
    schedule_begin_pass(&cluster->schedule);
    int64_t wait_ms = cluster->retry_at_ms - io_now_ms(cluster->drover->io);
    /* Behind a lasting obstacle passes go on, to report it and to undo what can be undone. */
    if (wait_ms > 0 && (cluster->obstacle == NULL || cluster->doubt_name != NULL || cluster->failed_while_halted)) {
        rest(cluster, wait_ms);
        return;
    }
    cluster->pass.halted = wait_ms > 0;
    if (cluster->doubt_name != NULL)
        execute_resolve_doubt(cluster);
    else
        pass_decide(cluster);
}

/* Progress within a phase is worth a write only now and then. */
static bool can_wait(const struct cluster *cluster, const struct status *status, enum phase phase)
{
    const struct status *last = &cluster->stored.status;
    return phase < PHASE_READY && text_equal(last->phase, status->phase) &&
           last->observed_generation == status->observed_generation &&
           io_now_ms(cluster->drover->io) - cluster->status_written_ms < STATUS_GAP_MS;
}

static struct status status_of(struct cluster *cluster, const struct view *view, const struct plan *plan)
{
    const struct secrets_report *report = &cluster->upkeep.report;
    names warnings = {0};
    EACH (warning, report->warnings)
        *LIST_ADD(&cluster->pass.arena, warnings) = *warning;
    consent_add_warnings(cluster, &warnings);
    if (view->in_operator_namespace && view->sets.count > 0)
        *LIST_ADD(&cluster->pass.arena, warnings) =
            "metadata.namespace: deleting Drover's manifest deletes this namespace, with every claim in it. Remove "
            "Drover by deleting its Deployment instead, or move the data to a cluster in another namespace";
    if (cluster->volumes_forbidden && cluster->spec->lost_node_ms > 0)
        *LIST_ADD(&cluster->pass.arena, warnings) =
            "spec.recovery.lostNodeTimeout: has no effect, because Drover may not read Nodes and PersistentVolumes";
    const struct status_notes notes = {cluster_resource(cluster)->resource.generation,
                                       warnings,
                                       upkeep_checked(cluster),
                                       report->linked,
                                       consent_list_trusted(cluster),
                                       &cluster->logins.sync};
    return status_next(&cluster->pass.arena, &cluster->stored.status, view, plan, &notes);
}

/* The Events for a new status. A creation has none, since a fleet would pay a write for each. */
static void add_news(struct cluster *cluster, const struct plan *plan, const struct status *status)
{
    const struct status *last = &cluster->stored.status;
    bool grave = plan->phase == PHASE_INVALID || plan->phase == PHASE_STALLED;
    cluster->past_creation |= text_equal(last->phase, status_phases[PHASE_READY]) || status->observed_generation > 1;
    bool done = plan->phase >= PHASE_READY && cluster->past_creation;
    if ((grave || done) &&
        !text_equal(last->conditions[CONDITION_READY].message, status->conditions[CONDITION_READY].message))
        actions_add_event(cluster, grave, plan->reason, plan->message);
    if (cluster->past_creation && text_equal(status->health, "red") && !text_equal(last->health, "red"))
        actions_add_event(cluster, true, "Unhealthy", "Health is red: a primary shard is not active");
    const struct condition *users = &status->conditions[CONDITION_USERS];
    if (text_equal(users->status, "False") && !text_equal(users->message, last->conditions[CONDITION_USERS].message))
        actions_add_event(cluster, true, users->reason, users->message);
    const char *warnings = status->conditions[CONDITION_WARNINGS].message;
    if (warnings != NULL && !text_equal(warnings, last->conditions[CONDITION_WARNINGS].message))
        actions_add_event(cluster, true, "Warnings", warnings);
    const char *trusted = status->conditions[CONDITION_TRUSTS].message;
    if (!text_equal(trusted, last->conditions[CONDITION_TRUSTS].message))
        actions_add_event(cluster, false, "TrustChanged", text_or(trusted, "Trusts no other cluster or application"));
}

/* A new try at a write that keeps failing must not show as progress, only for the failure to be announced again. */
static struct status status_to_record(struct cluster *cluster, const struct view *view, const struct plan *plan)
{
    const struct status *last = &cluster->stored.status;
    const struct condition *ready = &last->conditions[CONDITION_READY];
    struct plan said = *plan;
    if (cluster->obstacle != NULL && text_starts(ready->message, cluster->obstacle) &&
        last->observed_generation == cluster_resource(cluster)->resource.generation) {
        said.phase = PHASE_STALLED;
        said.reason = ready->reason;
        said.message = ready->message;
    }
    return status_of(cluster, view, &said);
}

static void add_report(struct cluster *cluster, const struct view *view, const struct plan *plan)
{
    struct pass *pass = &cluster->pass;
    const struct status *last = &cluster->stored.status;
    struct status status = status_of(cluster, view, plan);
    if (status_equal(last, &status))
        return;
    pass->status_deferred = can_wait(cluster, &status, plan->phase);
    if (pass->status_deferred)
        return;
    actions_add_status(cluster, &status, &view->journal, false);
    add_news(cluster, plan, &status);
}

/* The index of the step that writes the journal, or -1. */
static int find_record(const struct plan *plan)
{
    int at = plan->steps.count - 1;
    while (at >= 0 && plan->steps.items[at].kind != STEP_RECORD)
        at--;
    return at;
}

/* Whoever sees a new password or CA must not find the Ready condition still true from before. */
static void add_end_of_ready(struct cluster *cluster, const struct view *view, const struct plan *plan)
{
    if (view->unfinished.reason == NULL || plan->phase == PHASE_READY ||
        !text_equal(cluster->stored.status.phase, status_phases[PHASE_READY]))
        return;
    struct status status = status_of(cluster, view, plan);
    actions_add_status(cluster, &status, &view->journal, false);
}

/* The journal comes before the Services and Secrets, and those before the pods that need them. */
static void add_actions(struct cluster *cluster, const struct view *view, const struct plan *plan, bool upkeep)
{
    int record = find_record(plan);
    struct status status;
    for (int i = 0; i < record; i++)
        actions_add_step(cluster, &plan->steps.items[i]);
    if (record >= 0) {
        status = status_to_record(cluster, view, plan);
        actions_add_status(cluster, &status, &plan->journal, true);
    }
    if (record < 0)
        add_end_of_ready(cluster, view, plan);
    if (upkeep && !cluster_resource(cluster)->labelled)
        actions_add_bucket_label(cluster, cluster_resource(cluster));
    if (upkeep)
        upkeep_add_actions(cluster, view, plan);
    for (int i = record + 1; i < plan->steps.count; i++)
        actions_add_step(cluster, &plan->steps.items[i]);
    if (record >= 0)
        add_news(cluster, plan, &status);
}

void pass_leave_alone(struct cluster *cluster, const char *why)
{
    pass_clear(cluster);
    cluster->left_alone = true;
    if (!cluster_log(cluster, true, "LeftAlone", why)) {
        pass_abandon(cluster);
        return;
    }
    actions_add_event(cluster, true, "LeftAlone", why);
    execute(cluster);
}

/* If there are any, that takes the pass over. A Secret with no resource beside it is somebody's copy. */
static bool mends_bucket_labels(struct cluster *cluster)
{
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        EACH_CACHED (object, &cluster->cache, kind) {
            if (object->mislabelled && !object->terminating &&
                (kind != KIND_SECRET || cluster_resource(cluster) != NULL))
                actions_add_bucket_label(cluster, object);
        }
    }
    cluster->pass.made_progress = cluster->pass.actions.count > 0;
    if (!cluster->pass.made_progress)
        return false;
    execute(cluster);
    return true;
}

/* Otherwise it has ended the pass, or taken it over. */
static bool is_ours_to_plan(struct cluster *cluster)
{
    const struct object *resource = cluster_resource(cluster);
    struct error err;
    bool may_act = operator_may_act(cluster->drover, cluster->namespace);
    if (may_act && !cluster->pass.halted && mends_bucket_labels(cluster))
        return false;
    /* Kept claims keep the cluster here. */
    if (resource == NULL)
        references_stop(cluster);
    /* Whatever ends these states wakes the cluster. */
    if (!may_act || resource == NULL || resource->terminating ||
        !fleet_serves(cluster->drover, cluster->namespace, cluster->name)) {
        pass_abandon(cluster);
        return false;
    }
    int refused = view_refresh(cluster, &err);
    if (view_is_for_eck(cluster)) {
        pass_abandon(cluster);
        return false;
    }
    if (refused != 0) {
        pass_leave_alone(cluster, err.message);
        return false;
    }

    /* A restart that is under way is seen to its end, so that no setting of Drover's stays in the engine. */
    const struct journal *journal = &cluster->stored.journal;
    if (cluster->spec->unmanaged && !journal->hold.active && journal->retiring_master == NULL) {
        pass_leave_alone(cluster, LEFT_UNMANAGED);
        return false;
    }
    return true;
}

static void note_outcome(struct cluster *cluster, const struct view *view, const struct plan *plan)
{
    cluster->drover->work.passes++;
    cluster_log(cluster, plan->phase == PHASE_INVALID || plan->phase == PHASE_STALLED, plan->reason, plan->message);
    cluster->left_alone = false;
    if (plan->shards_to_drain >= 0)
        cluster->shards_to_drain = plan->shards_to_drain;
    /* Not the message, which a pod that keeps crashing changes all the time. */
    uint64_t progress = hash_number(hash_number(cluster->manifest_hash, (uint64_t)plan->journal.counter),
                                    (uint64_t)cluster->shards_to_drain);
    if (cluster->waits_for == NULL || (progress != cluster->progress && cluster->obstacle == NULL)) {
        cluster->waits_since_ms = view->now_ms;
        cluster->progress = progress;
    }
    cluster->waits_for = plan->phase < PHASE_READY ? plan->reason : NULL;
}

static void wait_for_secrets(struct cluster *cluster)
{
    pass_clear(cluster);
    if (cluster->upkeep.job != NULL)
        schedule_enter(&cluster->schedule, ACTIVITY_PREPARING);
    else
        rest(cluster, 0);
}

/* Otherwise it has ended the pass. No pod is created while one of the cluster's Secrets cannot be made. */
static bool has_secrets(struct cluster *cluster, const struct view *view, const struct plan *plan)
{
    if (!upkeep_prepare(cluster, view, plan)) {
        wait_for_secrets(cluster);
        return false;
    }
    if (cluster->upkeep.failure == NULL)
        return true;
    upkeep_drop_made(&cluster->upkeep);
    pass_fail(cluster, FAILURE_WRITE, cluster->upkeep.failure, true, 0);
    return false;
}

/* Returns true if it has taken the pass over, to write the Secrets of a cluster in which no edit is carried out. */
static bool renews_while_halted(struct cluster *cluster, const struct view *view, const struct plan *plan)
{
    struct pass *pass = &cluster->pass;
    if (view->journal.counter == 0 || !view->journal.security || view->sets.count == 0)
        return false;
    if (!upkeep_prepare_halted(cluster, view, plan)) {
        wait_for_secrets(cluster);
        return true;
    }
    if (cluster->upkeep.made == NULL)
        return false;
    add_end_of_ready(cluster, view, plan);
    upkeep_add_halted_actions(cluster);
    pass->made_progress = pass->actions.count > 0;
    if (!pass->made_progress)
        return false;
    execute(cluster);
    return true;
}

void pass_decide(struct cluster *cluster)
{
    struct pass *pass = &cluster->pass;
    if (!is_ours_to_plan(cluster) || !references_follow(cluster) || adopt(cluster))
        return;
    upkeep_mix_secrets(cluster);
    confirm_start(cluster);
    served_start(cluster);
    logins_read_secrets(cluster);
    node_labels_copy(cluster);
    lost_volumes_check(cluster);

    struct view view = view_build(cluster);
    struct plan plan = plan_next(&pass->arena, &view);
    if (plan.need != DEPTH_NONE) {
        observe(cluster, plan.need == DEPTH_MEMBERS && cluster->usual_depth == DEPTH_SHARDS ? DEPTH_SHARDS : plan.need,
                plan.question);
        return;
    }
    bool halted = view.failure != NULL || plan.phase == PHASE_INVALID;
    bool upkeep = !halted && plan.journal.counter > 0 && !plan.set_is_away;
    if ((halted && renews_while_halted(cluster, &view, &plan)) || (upkeep && !has_secrets(cluster, &view, &plan)))
        return;
    add_actions(cluster, &view, &plan, upkeep);
    if (upkeep || halted)
        logins_start(cluster);
    pass->made_progress = pass->actions.count > 0;
    if (!pass->made_progress)
        add_report(cluster, &view, &plan);
    note_outcome(cluster, &view, &plan);
    cluster->usual_depth = plan.used;
    cluster->checked_masters = plan.checked_masters;
    pass->phase = plan.phase;
    pass->wake = plan.wake;
    pass->wake_nodes = plan.wake_nodes;
    execute(cluster);
}

/* A change to a pod is seen at once. This is for health that changes by itself. */
static int64_t idle_poll_ms(const struct drover *drover)
{
    int64_t turn_ms = (int64_t)HASH_COUNT(drover->clusters) * IDLE_GAP_MS;
    return turn_ms > IDLE_POLL_MS ? turn_ms : IDLE_POLL_MS;
}

static int64_t poll_delay_ms(const struct cluster *cluster)
{
    struct io *io = cluster->drover->io;
    const struct pass *pass = &cluster->pass;
    int64_t most_ms = BUSY_POLL_MS_MAX;
    if (pass->phase >= PHASE_INVALID)
        most_ms = idle_poll_ms(cluster->drover) * (100 - random_below(io, 10)) / 100;
    if (pass->phase == PHASE_READY && pass->observation.engine.health.color == COLOR_GREEN)
        return most_ms;
    int64_t delay_ms = (io_now_ms(io) - cluster->changed_ms) / 4;
    delay_ms = delay_ms < BUSY_POLL_MS_MIN ? BUSY_POLL_MS_MIN : delay_ms;
    if (pass->status_deferred || pass->halted)
        most_ms = STATUS_GAP_MS;
    return delay_ms < most_ms ? delay_ms : most_ms;
}

void pass_end(struct cluster *cluster)
{
    struct pass *pass = &cluster->pass;
    /* The steps that lead up to a refused one succeed each time, and must not reset the back-off. */
    if (!pass->halted && (!pass->made_progress || cluster->failed_action == 0)) {
        cluster->failures = 0;
        free(cluster->obstacle);
        cluster->obstacle = NULL;
    }
    if (!pass->made_progress) {
        if (pass->unwatched_name != NULL && cluster->doubt_name == NULL) {
            cluster->doubt_kind = pass->unwatched_kind;
            cluster->doubt_name = mem_string(pass->unwatched_name);
        }
        observe_long_poll(cluster);
        rest(cluster, poll_delay_ms(cluster));
        cluster->streak = 0;
        return;
    }
    /* Writes that succeed and never take effect, as when a webhook undoes them, must not become a flood. */
    int64_t delay_ms = ++cluster->streak > STREAK_MAX
                           ? backoff_ms(cluster->drover->io, cluster->streak - STREAK_MAX, 100, 30000, 0)
                           : 0;
    cluster->changed_ms = io_now_ms(cluster->drover->io);
    cluster->retry_at_ms = pass->halted || delay_ms == 0 ? cluster->retry_at_ms : cluster->changed_ms + delay_ms;
    rest(cluster, delay_ms);
}

void pass_fail(struct cluster *cluster, enum failure_kind kind, const char *why, bool lasting, int retry_after_s)
{
    struct io *io = cluster->drover->io;
    cluster->failures += lasting && cluster->failures < FAILURES_BEFORE_REPORT ? FAILURES_BEFORE_REPORT : 1;
    cluster->failed_while_halted = cluster->pass.halted;
    log_at(cluster->failures > 1 ? LOG_WARNING : LOG_DEBUG, cluster->key, "%s", why);
    if (cluster->failures >= FAILURES_BEFORE_REPORT && !cluster->pass.halted) {
        free(cluster->obstacle);
        cluster->obstacle = mem_string(why);
        cluster->obstacle_kind = kind;
    } else if (cluster->pass.halted && kind == FAILURE_BUDGET_WRITE && cluster->obstacle_kind != kind) {
        /* The next halted pass leaves the PodDisruptionBudgets out, so it gets as far as writing the status. */
        cluster->obstacle_kind = kind;
        cluster->failed_while_halted = false;
    }
    int64_t delay_ms = backoff_ms(io, cluster->failures, 100, 30000, retry_after_s);
    cluster->retry_at_ms = io_now_ms(io) + (cluster->failures == 1 && retry_after_s == 0 ? 0 : delay_ms);
    rest(cluster, 0);
}

#include "budget/stages/backup.h"

#include "budget/facts/routing.h"
#include "budget/facts/snapshots.h"
#include "budget/machines/wave.h"

/* The wait after a failed snapshot starts at a minute, and doubles up to this many times. */
enum { DOUBLINGS_MAX = 6 };

static const struct backup_facts *facts_of_repository(const struct planner *p)
{
    static const struct backup_facts none;
    const struct backup_facts *found = p->view->backup;
    return found != NULL && found->repository == p->journal->backup.repository ? found : &none;
}

/* A resource that was applied again over kept claims has the cluster, and so the backups, of the one before it. */
static void follow_last_success(struct planner *p, const snapshot_list *snapshots)
{
    struct good_snapshot *last = &p->journal->backup.last_success;
    *last = (struct good_snapshot){0};
    EACH (snapshot, *snapshots) {
        if (snapshot->state == SNAPSHOT_SUCCESS && (snapshot_is_ours(p->spec, p->journal, snapshot->name) ||
                                                    text_equal(snapshot->writer.cluster_uuid, p->journal->uuid))) {
            *last = (struct good_snapshot){snapshot->name, snapshot->start_ms / SECOND_MS * SECOND_MS};
            return;
        }
    }
}

/* The schedule goes on from the end of the snapshot, so that slow ones neither pile up nor leave no time for a change.
 * That end is by the engine's clock, and is long ago if Drover has been down since. */
static void record_success(struct planner *p, const struct backup_facts *found, const struct snapshot *snapshot)
{
    struct backup_record *record = &p->journal->backup;
    int64_t ended_ms = snapshot->end_ms < p->view->now_ms ? snapshot->end_ms : p->view->now_ms;
    bool is_only_scheduled = record->pending.request == NULL && !record->pending.for_upgrade;
    if (found->due_ms != 0 && found->due_ms <= (is_only_scheduled ? p->view->now_ms : ended_ms))
        record->scheduled_after_ms = ended_ms > found->due_ms ? ended_ms : found->due_ms;
    record->request = text_or(record->pending.request, record->request);
    record->upgrade_saved |= record->pending.for_upgrade;
    record->failure = (struct failed_snapshot){0};
}

static void record_failure(struct planner *p, const char *reason)
{
    struct backup_record *record = &p->journal->backup;
    record->failure = (struct failed_snapshot){record->failure.count + 1, record->pending.name, record->pending.request,
                                               reason, p->view->now_ms};
}

static void follow_pending(struct planner *p, const struct backup_facts *found)
{
    struct backup_record *record = &p->journal->backup;
    const struct snapshot *snapshot = found->listed ? snapshot_find(&found->snapshots, record->pending.name) : NULL;
    if (snapshot != NULL && snapshot->state == SNAPSHOT_SUCCESS)
        record_success(p, found, snapshot);
    else if (snapshot != NULL && snapshot->state == SNAPSHOT_FAILED)
        record_failure(p, arena_printf(p->arena, "it ended as %s: %s", snapshot->state_text,
                                       text_or(snapshot->failure, "the engine gives no reason")));
    else if (text_equal(found->pending, record->pending.name) && found->pending_state == SNAPSHOT_MISSING &&
             !snapshot_may_start(found, &p->view->journal))
        record_failure(p, text_or(found->refusal, "it did not start, or was deleted while it ran"));
    else
        return;
    record->pending = (struct pending_snapshot){0};
}

void backup_follow(struct planner *p)
{
    const struct backup_spec *wanted = p->spec->backup;
    struct backup_record *record = &p->journal->backup;
    if (!p->spec->backup_is_valid || p->journal->uuid == NULL || is_restoring(p->journal))
        return;
    if (wanted == NULL) {
        record->pending = (struct pending_snapshot){0};
        if (facts_of_repository(p)->registration == REGISTRATION_NONE)
            *record = (struct backup_record){0};
        return;
    }
    if (record->repository != wanted->repository.hash)
        record->failure = (struct failed_snapshot){0};
    record->repository = wanted->repository.hash;
    if (p->spec->valid && !upgrade_is_ahead(p->facts))
        record->upgrade_saved = record->pending.for_upgrade = false;

    const struct backup_facts *found = facts_of_repository(p);
    if (found->listed)
        follow_last_success(p, &found->snapshots);
    if (record->pending.name != NULL)
        follow_pending(p, found);
    if (record->schedule != wanted->schedule_hash) {
        record->schedule = wanted->schedule_hash;
        record->scheduled_after_ms = wanted->schedule_hash != 0 ? p->view->now_ms : 0;
    }
}

/* Returns the value of the backup annotation if it has yet to get its snapshot, or else NULL. */
static const char *open_request(const struct planner *p)
{
    const char *request = p->spec->backup->request;
    return text_equal(request, p->journal->backup.request) ? NULL : request;
}

static bool is_needed_for_upgrade(const struct planner *p)
{
    return !p->halted && upgrade_needs_snapshot(p->facts, p->journal);
}

static bool waits_after_failure(const struct planner *p)
{
    const struct failed_snapshot *failure = &p->journal->backup.failure;
    if (failure->count <= 0 || (open_request(p) != NULL && !text_equal(open_request(p), failure->request)))
        return false;
    int doublings = failure->count - 1 < DOUBLINGS_MAX ? failure->count - 1 : DOUBLINGS_MAX;
    return p->view->now_ms - failure->time_ms < MINUTE_MS << doublings;
}

bool backup_is_due(const struct planner *p)
{
    const struct backup_record *record = &p->journal->backup;
    const struct backup_facts *found = facts_of_repository(p);
    if (p->spec->backup == NULL || p->spec->unmanaged || !found->verified || record->pending.name != NULL ||
        waits_after_failure(p))
        return false;
    /* The task's time is from the stored journal, and is void once this plan has moved the schedule on. */
    bool is_scheduled = found->due_ms != 0 && found->due_ms <= p->view->now_ms &&
                        record->scheduled_after_ms == p->view->journal.backup.scheduled_after_ms;
    return is_scheduled || open_request(p) != NULL || is_needed_for_upgrade(p);
}

/* The engine fails a snapshot that starts while a primary is unassigned, or that loses a node. */
static bool is_calm(const struct planner *p)
{
    EACH (replica, p->facts->replicas) {
        if (replica->node != NULL && (replica->presence == POD_STOPPING || replica->presence == POD_ABSENT))
            return false;
    }
    return wave_state(p->facts, p->journal) == WAVE_IDLE && p->engine->recovered &&
           (p->engine->health.color != COLOR_RED || !shards_are_coming_back(p->facts, p->journal->wave_ended_ms));
}

static void report_upgrade(struct planner *p)
{
    const struct backup_record *record = &p->journal->backup;
    const char *problem = facts_of_repository(p)->problem;
    if (problem == NULL && record->pending.name == NULL && record->failure.count > 0)
        problem = snapshot_describe_failure(p->arena, &record->failure);
    if (problem != NULL)
        report(p, MESSAGE(BLOCKER_UPGRADE_SNAPSHOT_FAILED, .detail = problem));
    else
        report(p, MESSAGE(BLOCKER_UPGRADE_SNAPSHOT, .name = record->pending.for_upgrade
                                                                ? CONCAT(p->arena, "snapshot ", record->pending.name)
                                                                : "a snapshot"));
}

void backup_begin(struct planner *p)
{
    struct pending_snapshot *pending = &p->journal->backup.pending;
    if (backup_is_due(p) && is_calm(p)) {
        pending->request = open_request(p);
        pending->for_upgrade = is_needed_for_upgrade(p);
        const char *label = pending->for_upgrade ? CONCAT(p->arena, "before-", p->spec->version_text) : NULL;
        pending->name = snapshot_name(p->arena, p->spec, p->journal, p->view->now_ms, text_or(pending->request, label));
    }
    if (is_needed_for_upgrade(p))
        report_upgrade(p);
}

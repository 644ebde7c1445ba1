#include "budget/stages/restore.h"

#include "budget/facts/presence.h"
#include "budget/facts/snapshots.h"
#include "budget/machines/wave.h"

static const struct restore_facts *facts_of_state(const struct planner *p)
{
    static const struct restore_facts none;
    const struct restore_facts *found = p->view->restore;
    return found != NULL && found->state == p->journal->restore.state ? found : &none;
}

/* Returns true if this plan has found a cluster, or its pods, from before the resource or its journal. */
static bool inherits_cluster(const struct planner *p)
{
    bool has_pods = false;
    EACH (pod, p->view->pods)
        has_pods |= !(*pod)->terminating;
    return p->facts->reuses_claims || (p->view->journal.counter == 0 && (p->journal->uuid != NULL || has_pods));
}

/* Returns the snapshot from which the claims say that their cluster was filled, or NULL. */
static const char *snapshot_on_claims(const struct planner *p)
{
    EACH (claim, p->view->claims) {
        if ((*claim)->restored != NULL && p->journal->uuid != NULL &&
            text_equal((*claim)->cluster_uuid, p->journal->uuid))
            return (*claim)->restored;
    }
    return NULL;
}

/* The user gives the cluster up in the same edit, so the restore is meant for the next one. */
static bool is_being_given_up(const struct planner *p)
{
    return p->journal->uuid != NULL && text_equal(p->spec->rebootstrap, p->journal->uuid) &&
           (!has_ready_master(p->facts) || p->journal->foreign_uuid != NULL);
}

static bool names_another_snapshot(const struct planner *p)
{
    const char *wanted = p->spec->restore != NULL ? p->spec->restore->snapshot : NULL;
    const char *recorded = p->journal->restore.snapshot;
    return wanted != NULL && recorded != NULL && !text_equal(wanted, recorded);
}

bool restore_would_bring_old_data(const struct planner *p)
{
    const struct restore_spec *restore = p->spec->restore;
    if (restore == NULL || p->journal->restore.state != RESTORE_DONE || p->journal->backup.last_success.name == NULL ||
        p->spec->backup == NULL)
        return false;
    return restore->snapshot != NULL ? !names_another_snapshot(p)
                                     : restore->repository.place != p->spec->backup->repository.place;
}

/* The global state has replaced the persistent settings, and the remote clusters with them. */
static void begin_indices(struct planner *p, const struct restore_facts *found)
{
    p->journal->restore.state = RESTORE_INDICES;
    p->journal->restore.existing = found->existing;
    EACH (remote, p->journal->remotes)
        remote->id = "";
}

static void follow_indices(struct planner *p, const struct restore_facts *found)
{
    struct restore_record *record = &p->journal->restore;
    record->accepted |= found->accepted;
    if (found->compared)
        record->outstanding = found->progress.outstanding;
    bool is_untouched = !record->accepted && found->problem != NULL && found->progress.primaries == 0;
    if ((names_another_snapshot(p) || found->snapshot_is_gone) && is_untouched)
        *record = (struct restore_record){.state = RESTORE_CHOOSING};
    else if (found->done || p->spec->restore == NULL)
        *record =
            (struct restore_record){.state = RESTORE_CLEANING_UP, .snapshot = found->done ? record->snapshot : NULL};
}

static void advance(struct planner *p)
{
    struct restore_record *record = &p->journal->restore;
    const struct restore_facts *found = facts_of_state(p);
    bool wanted = p->spec->restore != NULL;
    switch (record->state) {
    case RESTORE_NONE:
        if (wanted && (p->view->journal.uuid == NULL || inherits_cluster(p)))
            record->state = RESTORE_WAITING;
        break;
    case RESTORE_UNCHECKED:
    case RESTORE_WAITING:
    case RESTORE_DONE:
    case RESTORE_STATES:
        if (!wanted)
            *record = (struct restore_record){0};
        break;
    case RESTORE_CHOOSING:
        if (!wanted)
            record->state = RESTORE_CLEANING_UP;
        else if (found->chosen != NULL)
            *record = (struct restore_record){.state = RESTORE_GLOBAL_STATE, .snapshot = found->chosen};
        break;
    case RESTORE_GLOBAL_STATE:
        if (names_another_snapshot(p) || found->snapshot_is_gone)
            *record = (struct restore_record){.state = RESTORE_CHOOSING};
        else if (found->done)
            begin_indices(p, found);
        break;
    case RESTORE_INDICES:
        follow_indices(p, found);
        break;
    case RESTORE_CLEANING_UP:
        /* A restore that was given up has no snapshot, and must not count as done if spec.restore comes back. */
        if (found->done)
            record->state = record->snapshot != NULL ? RESTORE_DONE : RESTORE_NONE;
        break;
    }
}

void restore_follow(struct planner *p)
{
    struct restore_record *record = &p->journal->restore;
    if (!p->spec->valid)
        return;
    advance(p);
    if (record->state == RESTORE_WAITING && inherits_cluster(p))
        record->state = RESTORE_UNCHECKED;
    if (record->state == RESTORE_UNCHECKED && snapshot_on_claims(p) != NULL)
        *record = (struct restore_record){RESTORE_DONE, .snapshot = snapshot_on_claims(p)};
    if (is_being_given_up(p) && restore_would_bring_old_data(p))
        halt(p, MESSAGE(INVALID_OLD_RESTORE));
    if (p->spec->restore == NULL || is_being_given_up(p))
        return;
    if (record->state == RESTORE_NONE)
        halt(p, MESSAGE(INVALID_RESTORE));
    else if (record->state == RESTORE_DONE && names_another_snapshot(p))
        halt(p, MESSAGE(INVALID_SECOND_RESTORE, .name = record->snapshot));
}

/* A resource that was deleted before its restore could begin leaves an empty cluster, which is as good as new. */
static void check_for_data(struct planner *p)
{
    if (!ask(p, DEPTH_SHARDS) || !p->engine->recovered)
        return;
    bool has_data = p->engine->unrouted_index != NULL;
    EACH (shard, p->engine->shards)
        has_data |= !index_is_engines_own(shard->index);
    p->journal->restore.state = has_data ? RESTORE_NONE : RESTORE_WAITING;
    if (has_data)
        halt(p, MESSAGE(INVALID_RESTORE));
}

/* A primary that fits no node fails at once and for good, so the restore waits for all that are wanted. */
static void await_data_nodes(struct planner *p)
{
    bool complete = p->engine->recovered && wave_state(p->facts, p->journal) == WAVE_IDLE;
    const struct replica *absent = NULL;
    EACH (set, p->facts->sets)
        complete &= !holds_shards(set->roles) || !lacks_pods(p->granted, set);
    EACH (replica, p->facts->replicas) {
        if (holds_shards(replica->roles) && is_staying(replica) && !is_available(replica) && absent == NULL)
            absent = replica;
    }
    if (complete && absent == NULL)
        p->journal->restore.state = RESTORE_CHOOSING;
    else
        report(p, MESSAGE(STATUS_RESTORE_WAITS, .waits_for = absent));
}

static struct message describe_indices(const struct restore_record *record, const struct restore_facts *found)
{
    const struct restore_progress *progress = &found->progress;
    if (!progress->running && progress->failed.count > 0)
        return MESSAGE(BLOCKER_RESTORE_SHARD, .name = progress->failed.items[0], .have = progress->failed.count);
    if (!progress->running && progress->in_the_way.count > 0 && progress->missing.count == 0)
        return MESSAGE(BLOCKER_RESTORE_NAME_TAKEN, .name = progress->in_the_way.items[0],
                       .have = progress->in_the_way.count);
    if (progress->primaries == 0)
        return MESSAGE(STATUS_RESTORE_PREPARING, .detail = "comparing the snapshot with the cluster's indices");
    return MESSAGE(STATUS_RESTORING, .name = record->snapshot, .have = progress->started, .need = progress->primaries,
                   .have_bytes = found->recovered_bytes, .need_bytes = found->total_bytes);
}

void restore_report(struct planner *p)
{
    static const char *const work[RESTORE_STATES] = {
        [RESTORE_UNCHECKED] = "checking that the cluster is empty",
        [RESTORE_CHOOSING] = "looking for the snapshot",
        [RESTORE_GLOBAL_STATE] = "the templates, pipelines and settings come first",
        [RESTORE_CLEANING_UP] = "unregistering the repository, once the engine has ended the indices that it has begun",
    };
    const struct restore_record *record = &p->journal->restore;
    if (record->state == RESTORE_UNCHECKED)
        check_for_data(p);
    if (record->state == RESTORE_WAITING)
        await_data_nodes(p);
    const struct restore_facts *found = facts_of_state(p);
    if (found->problem != NULL)
        report(p, MESSAGE(BLOCKER_RESTORE, .detail = found->problem));
    else if (record->state == RESTORE_INDICES)
        report(p, describe_indices(record, found));
    else if (work[record->state] != NULL)
        report(p, MESSAGE(STATUS_RESTORE_PREPARING, .detail = work[record->state]));
}

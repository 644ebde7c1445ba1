#include "budget/rules/backups.h"

#include "budget/facts/snapshots.h"

/* Drover's own snapshot counts from when it is recorded, since the engine shows it only once it has started. */
static const char *running_snapshot(const struct facts *facts, const struct journal *journal)
{
    const struct backup_facts *backup = facts->view->backup;
    const char *pending = journal->backup.pending.name;
    bool may_run = backup == NULL || !text_equal(backup->pending, pending) || snapshot_may_be_starting(backup) ||
                   backup->pending_state == SNAPSHOT_RUNNING;
    return text_or(facts->engine->running_snapshot, may_run ? pending : NULL);
}

/* Kubernetes chooses which pod of a Deployment goes in a scale-down. */
static bool may_stop_a_member(const struct facts *facts, const struct proposal *proposal)
{
    const struct set_state *set = proposal->replica->set;
    if (proposal->action != REMOVE_POD || set->live == NULL || !set->live->deployment)
        return proposal->replica->node != NULL;
    EACH (replica, facts->replicas) {
        if (replica->set == set && replica->node != NULL)
            return true;
    }
    return false;
}

struct verdict backups_check_stop(RULE_ARGUMENTS)
{
    const struct view *view = facts->view;
    const struct replica *replica = proposal->replica;
    const char *snapshot = running_snapshot(facts, granted->journal);
    /* Once hibernation has stopped the data nodes, waiting would save no snapshot. */
    bool is_hibernating = proposal->cause == FOR_HIBERNATE && granted->journal->hibernated.count > 0;
    if (snapshot == NULL || !may_stop_a_member(facts, proposal) || is_hibernating)
        return ALLOWED;
    int64_t waited_ms = view->snapshots_since_ms != 0 ? view->now_ms - view->snapshots_since_ms : 0;
    if (waited_ms < facts->spec->max_snapshot_wait_ms)
        return BLOCKED(BLOCKER_SNAPSHOT, .replica = replica, .name = snapshot);
    return (struct verdict){ALLOW,
                            .warning = MESSAGE(WARNING_SNAPSHOT_INTERRUPTED, .replica = replica, .name = snapshot)};
}

/* A set that had members and was deleted cannot wait, because its old template went with it. */
struct verdict backups_check_upgrade(RULE_ARGUMENTS)
{
    bool was_deleted = proposal->set->live == NULL && set_had_members(facts, proposal->set);
    if (was_deleted || !upgrade_needs_snapshot(facts, granted->journal))
        return ALLOWED;
    return BLOCKED(BLOCKER_UPGRADE_SNAPSHOT, .name = "a snapshot");
}

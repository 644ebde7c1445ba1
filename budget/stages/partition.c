#include "budget/stages/partition.h"

#define CONTROLLER_MS (5 * SECOND_MS)

static bool would_come_back_the_same(const struct planner *p, const struct set_state *set, int partition)
{
    EACH (replica, p->facts->replicas) {
        if (replica->set != set || !replica->within_replicas)
            continue;
        /* One that is emptied and rebuilt takes no turn to restart, and would hold up those below it. */
        if (replica->replacement == REPLACEMENT_DUE)
            return false;
        /* A pod that has yet to be created would get the old template, which may be why it is missing. */
        if (is_to_be_scaled_down(replica) || (replica->pod == NULL && !replica->was_member) ||
            (partition_index(replica) < partition && replica->pod != NULL &&
             replica->pod->controller_revision != set->live->current_revision))
            return false;
    }
    return true;
}

/* The partition counts from the first ordinal. */
static bool start_moves(const struct set_state *set)
{
    return set->live != NULL && set->live->first_ordinal != set->wanted_first && set->wanted_end > set->wanted_first;
}

bool partition_is_in_the_way(const struct set_state *set)
{
    return start_moves(set) && set->live->partition != ON_DELETE;
}

int partition_for_template(const struct planner *p, const struct set_state *set)
{
    const struct set *live = set->live;
    if (!p->spec->partition || set->group->deployment || start_moves(set))
        return ON_DELETE;
    if (live == NULL)
        return planned_replicas(p->granted, set);
    bool at_rest = live->observed && live->current_revision == live->update_revision;
    /* A pod that is taken back into the set would be above the partition, and a missing one would get the old template.
     */
    EACH (replica, p->facts->replicas)
        at_rest &= replica->set != set || (replica->within_replicas && replica->pod != NULL);
    return at_rest && would_come_back_the_same(p, set, live->replicas) ? live->replicas : ON_DELETE;
}

void partition_write(struct planner *p, const struct set_state *set, int partition)
{
    add_step(p, STEP_SET_PARTITION, set->name)->partition = partition;
}

static int wanted_partition(const struct planner *p, const struct set_state *set)
{
    const struct set *live = set->live;
    int outdated_end = 0; /* the index after the last outdated pod that has not been stopped */
    bool all_updated = true;
    EACH (replica, p->facts->replicas) {
        if (replica->set != set || !replica->within_replicas)
            continue;
        all_updated &= replica->pod != NULL && replica->pod->controller_revision == live->update_revision;
        if (replica->pod != NULL && !replica->pod->terminating &&
            replica->pod->controller_revision != live->update_revision)
            outdated_end = partition_index(replica) + 1;
    }
    /* At rest it is closed, so that nobody else's edit of the template restarts a pod. */
    if (all_updated && live->current_revision == live->update_revision)
        return live->replicas;
    /* The controller advances currentRevision only under RollingUpdate. */
    if (all_updated)
        return 0;
    if (live->partition == ON_DELETE)
        return ON_DELETE;
    /* A pod that the controller has not stopped yet would be stopped later, on an old decision. */
    bool overdue = outdated_end > live->partition && p->view->now_ms - live->seen_ms >= CONTROLLER_MS;
    int partition = overdue ? outdated_end : live->partition;
    return outdated_end == 0 || would_come_back_the_same(p, set, partition) ? partition : ON_DELETE;
}

/* A pod that an old view shows as outdated may have been updated since, and below the partition it could come back on
 * its old template. These writes fail in that case. */
static void check_covered_pods(struct planner *p, const struct set_state *set, int partition)
{
    EACH (replica, p->facts->replicas) {
        if (replica->set == set && is_past_partition(replica) && partition_index(replica) < partition &&
            p->view->failure == NULL)
            add_step(p, STEP_FENCE_POD, replica->pod->name)->is_check = true;
    }
}

void partition_keep(struct planner *p)
{
    EACH (set, p->facts->sets) {
        const struct set *live = set->live;
        if (live == NULL || live->terminating || live->deployment || is_made_by_eck(live))
            continue;
        int partition = live->partition;
        if (!p->halted && (!p->spec->partition || set->group == NULL || start_moves(set)))
            partition = ON_DELETE;
        else if (live->observed && (!p->halted || live->partition != ON_DELETE))
            partition = wanted_partition(p, set);
        check_covered_pods(p, set, partition);
        if (partition != live->partition)
            partition_write(p, set, partition);
    }
}

bool partition_allows(const struct planner *p, const struct replica *replica)
{
    const struct set *set = replica->set->live;
    if (set->partition == ON_DELETE || !is_outdated(replica))
        return true;
    EACH (other, p->facts->replicas) {
        if (other->set == replica->set && other->within_replicas && other->ordinal > replica->ordinal &&
            !is_available(other))
            return false;
    }
    /* A scale-down may have left the partition above the last pod. */
    return partition_index(replica) == (set->partition < set->replicas ? set->partition : set->replicas) - 1;
}

/* updateStrategy Partition. A pod below the partition comes back on the set's currentRevision, so the partition is used
 * only while that is what those pods run. Otherwise the set is OnDelete until every pod is up to date. */
#include "budget/planner.h"

#define CONTROLLER_MS (5 * SECOND_MS)

static int index_of(const struct slot *slot)
{
    return slot->ordinal - slot->lane->set->first_ordinal;
}

static bool would_come_back_the_same(const struct planner *p, const struct lane *lane, int partition)
{
    EACH (slot, p->slots) {
        if (slot->lane != lane || !slot->placed)
            continue;
        if (slot->leaving || (index_of(slot) < partition && slot->pod != NULL &&
                              slot->pod->controller_revision != lane->set->current_revision))
            return false;
    }
    return true;
}

/* The partition counts from the first ordinal. */
static bool start_moves(const struct lane *lane)
{
    return lane->set != NULL && lane->set->first_ordinal != lane->wanted_first && lane->wanted_end > lane->wanted_first;
}

bool partition_is_in_the_way(const struct lane *lane)
{
    return start_moves(lane) && lane->set->partition != ON_DELETE;
}

int partition_for_template(const struct planner *p, const struct lane *lane)
{
    const struct set *set = lane->set;
    if (!p->spec->partition || lane->group->deployment || start_moves(lane))
        return ON_DELETE;
    if (set == NULL)
        return lane->end - lane->first;
    bool at_rest = set->observed && set->current_revision == set->update_revision;
    return at_rest && would_come_back_the_same(p, lane, set->replicas) ? set->replicas : ON_DELETE;
}

void partition_write(struct planner *p, const struct lane *lane, int partition)
{
    add_step(p, STEP_SET_PARTITION, lane->name)->partition = partition;
}

static int wanted_partition(const struct planner *p, const struct lane *lane)
{
    const struct set *set = lane->set;
    int outdated_end = 0; /* the index after the last outdated pod that has not been stopped */
    bool all_updated = true;
    EACH (slot, p->slots) {
        if (slot->lane != lane || !slot->placed)
            continue;
        all_updated &= slot->pod != NULL && slot->pod->controller_revision == set->update_revision;
        if (slot->pod != NULL && !slot->pod->terminating && slot->pod->controller_revision != set->update_revision)
            outdated_end = index_of(slot) + 1;
    }
    /* At rest it is closed, so that nobody else's edit of the template restarts a pod. */
    if (all_updated && set->current_revision == set->update_revision)
        return set->replicas;
    /* The controller advances currentRevision only under RollingUpdate. */
    if (all_updated)
        return 0;
    if (set->partition == ON_DELETE)
        return ON_DELETE;
    /* A pod that the controller has not stopped yet would be stopped later, on an old decision. */
    bool overdue = outdated_end > set->partition && p->view->now_ms - set->seen_ms >= CONTROLLER_MS;
    int partition = overdue ? outdated_end : set->partition;
    return outdated_end == 0 || would_come_back_the_same(p, lane, partition) ? partition : ON_DELETE;
}

void partition_keep(struct planner *p)
{
    EACH (lane, p->lanes) {
        const struct set *set = lane->set;
        if (set == NULL || set->terminating || set->deployment || is_ecks(set))
            continue;
        int partition = set->partition;
        if (!p->halted && (!p->spec->partition || lane->group == NULL || start_moves(lane)))
            partition = ON_DELETE;
        else if (set->observed && (!p->halted || set->partition != ON_DELETE))
            partition = wanted_partition(p, lane);
        if (partition != set->partition)
            partition_write(p, lane, partition);
    }
}

bool partition_allows(const struct planner *p, const struct slot *slot)
{
    const struct set *set = slot->lane->set;
    if (set->partition == ON_DELETE || !is_outdated(slot))
        return true;
    EACH (other, p->slots) {
        if (other->lane == slot->lane && other->placed && other->ordinal > slot->ordinal && !other->available)
            return false;
    }
    return index_of(slot) == set->partition - 1;
}

bool partition_dooms(const struct slot *slot)
{
    return is_outdated(slot) && slot->lane->set->partition != ON_DELETE && index_of(slot) >= slot->lane->set->partition;
}

/* Deleting the pod as well could bring it back before the controller has seen the new partition. */
void stop_pod(struct planner *p, const struct slot *slot)
{
    if (slot->lane->set->partition != ON_DELETE && is_outdated(slot))
        partition_write(p, slot->lane, index_of(slot));
    else
        add_step(p, STEP_DELETE_POD, slot->name);
}

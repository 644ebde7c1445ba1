#include "budget/facts/surge.h"

bool may_go_without_surge(const struct facts *facts)
{
    return facts->spec->max_unavailable > 0 || is_waived(facts, WAIVE_MAX_UNAVAILABLE);
}

/* A pod that is down anyway needs none. One that exists already stays until the old volume has gone, whatever the other
 * pod's readiness does, and the Budget rule keeps it from there on. */
static bool needs_extra_pod(const struct facts *facts, const struct replica *replica)
{
    const struct set_state *set = replica->set;
    if (!replica->asks_to_be_rebuilt || replica->ordinal < set->wanted_first || replica->ordinal >= set->wanted_end)
        return false;
    bool wants_one = replica->host_taint != NULL || !may_go_without_surge(facts);
    if (set->end > set->wanted_end)
        return wants_one || removal_find(&facts->journal.replacements, replica->name) != NULL;
    return wants_one && replica->pod != NULL && replica->pod->ready;
}

/* Any other change of the pods comes first, because it may need all the room that maxSurge leaves. */
static bool is_only_change(const struct facts *facts, const struct set_state *set)
{
    EACH (other, facts->sets) {
        if (other->first != other->wanted_first || other->end < other->wanted_end ||
            (other != set && other->end > other->wanted_end))
            return false;
    }
    return true;
}

void surge_assign(struct facts *facts)
{
    if (facts->spec->max_surge == 0 || facts->journal.uuid == NULL)
        return;
    EACH (replica, facts->replicas) {
        if (needs_extra_pod(facts, replica) && is_only_change(facts, replica->set)) {
            facts->surge_set = replica->set;
            facts->sets.items[replica->set->index].wanted_end++;
            return;
        }
    }
}

const struct replica *surge_replica(const struct facts *facts)
{
    for (int i = 0; facts->surge_set != NULL && i < facts->replicas.count; i++) {
        const struct replica *replica = &facts->replicas.items[i];
        if (replica->set == facts->surge_set && replica->within_replicas &&
            replica->ordinal == replica->set->wanted_end - 1)
            return replica;
    }
    return NULL;
}

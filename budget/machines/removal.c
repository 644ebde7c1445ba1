#include "budget/machines/removal.h"

#include "budget/facts/claims.h"
#include "budget/facts/routing.h"

bool removal_is_deleting(const struct facts *facts, const struct removal *removal)
{
    EACH (recorded, removal->claims) {
        const struct claim *claim = find_claim_by_uid(facts, recorded->id);
        if (claim != NULL && claim->terminating)
            return true;
    }
    return false;
}

bool removal_is_revertible(const struct facts *facts, const struct removal *removal)
{
    return is_wanted(facts, removal->pod) && !removal_is_deleting(facts, removal);
}

static enum removal_state state_of_record(const struct facts *facts, const struct removal *removal)
{
    const struct replica *replica = find_replica(facts, removal->pod);
    const struct set_state *set = set_of_pod(facts, removal->pod);
    if (replica != NULL && replica->within_replicas)
        return REMOVAL_RECORDED;
    if (replica != NULL || (set != NULL && set->live != NULL && !set->live->observed) ||
        (facts->trusted && is_member(facts, removal->pod)))
        return REMOVAL_STOPPING;
    if (removal_is_revertible(facts, removal))
        return REMOVAL_REVERTING;
    EACH (recorded, removal->claims) {
        /* A claim that has got another owner since is no longer Drover's to delete. */
        const struct claim *claim = find_claim_by_uid(facts, recorded->id);
        if (claim != NULL && !claim_is_foreign(facts, claim))
            return REMOVAL_DELETING_CLAIMS;
    }
    return REMOVAL_UNEXCLUDING;
}

enum removal_state removal_state(const struct facts *facts, const struct journal *journal, const char *pod)
{
    const struct removal *removal = removal_find(&journal->removals, pod);
    if (removal != NULL)
        return state_of_record(facts, removal);
    if (find_replica(facts, pod) == NULL)
        return REMOVAL_UNEXCLUDING;
    if (exclusion_in_effect(facts, pod))
        return REMOVAL_DRAINING;
    return journal_excludes(journal, pod) ? REMOVAL_EXCLUDING : REMOVAL_WANTED;
}

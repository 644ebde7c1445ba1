#include "budget/stages/removals.h"

#include "budget/facts/claims.h"
#include "budget/machines/removal.h"
#include "budget/stages/sets.h"

bool removals_void(struct planner *p)
{
    names written = {0};
    EACH (removal, p->facts->journal.removals) {
        if (removal_state(p->facts, p->journal, removal->pod) != REMOVAL_RECORDED)
            continue;
        /* Writing the set as it seems to be proves that the scale-down has not landed unseen, and keeps it from landing
         * later. */
        const struct set *set = find_replica(p->facts, removal->pod)->set->live;
        if (!names_have(&written, set->name))
            add_scale(p, set->name, set->first_ordinal, set->replicas)->is_check = true;
        names_add(p->arena, &written, set->name);
        removal_erase(&p->journal->removals, removal->pod);
    }
    EACH (replacement, p->facts->journal.replacements) {
        if (!removal_is_deleting(p->facts, replacement))
            removal_erase(&p->journal->replacements, replacement->pod);
    }
    return written.count > 0;
}

void removals_revert(struct planner *p, const char *pod)
{
    bool has_claim = false;
    EACH (claim, p->view->claims)
        has_claim |= text_equal((*claim)->pod, pod);
    if (removal_find(&p->journal->removals, pod) != NULL && !has_claim)
        named_remove(&p->journal->members, pod);
    removal_erase(&p->journal->removals, pod);
}

static void delete_claims(struct planner *p, const struct removal *removal)
{
    EACH (recorded, removal->claims) {
        const struct claim *claim = find_claim_by_uid(p->facts, recorded->id);
        if (claim != NULL && claim->terminating) {
            report(p, MESSAGE(STATUS_CLAIM_TERMINATING, .claim = claim));
        } else if (claim != NULL && propose(p, PROPOSAL(DELETE_CLAIM, FOR_EDIT, .claim = claim))) {
            add_event(p, STEP_NOTICE, MESSAGE(EVENT_CLAIM_DELETED, .claim = claim));
            report(p, MESSAGE(STATUS_DELETING_CLAIM, .claim = claim));
        }
    }
}

void removals_finish(struct planner *p)
{
    EACH (removal, p->facts->journal.removals) {
        if (removal_find(&p->journal->removals, removal->pod) == NULL)
            continue;
        switch (removal_state(p->facts, p->journal, removal->pod)) {
        case REMOVAL_RECORDED:
        case REMOVAL_STOPPING:
            report(p, MESSAGE(STATUS_POD_STOPPING, .name = removal->pod));
            break;
        case REMOVAL_DELETING_CLAIMS:
            delete_claims(p, removal);
            break;
        case REMOVAL_UNEXCLUDING:
            removal_erase(&p->journal->removals, removal->pod);
            named_remove(&p->journal->members, removal->pod);
            break;
        case REMOVAL_REVERTING: /* the record stays until the pod is added, so that a further edit strands no claim */
        case REMOVAL_WANTED:
        case REMOVAL_EXCLUDING:
        case REMOVAL_DRAINING:
            break;
        }
    }
}

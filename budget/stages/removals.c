#include "budget/stages/removals.h"

#include "budget/facts/claims.h"
#include "budget/machines/removal.h"
#include "budget/stages/sets.h"

/* An edit may take the pod away again between the revert of its removal and the write that adds it. */
static void follow_reverts(struct planner *p)
{
    EACH (reverted, p->facts->journal.reverted) {
        const struct replica *replica = find_replica(p->facts, reverted->pod);
        const struct set_state *set = set_of_pod(p->facts, reverted->pod);
        bool is_back = replica != NULL && replica->within_replicas;
        if (is_back ? replica->presence == POD_STOPPING : is_wanted(p->facts, reverted->pod))
            continue;
        removal_erase(&p->journal->reverted, reverted->pod);
        /* A later removal has recorded the claims that the pod has had since. */
        if (is_back || removal_find(&p->journal->removals, reverted->pod) != NULL)
            continue;
        if (set != NULL && set->live != NULL)
            check_range(p, set->live);
        struct removal *removal = LIST_ADD(p->arena, p->journal->removals);
        *removal = *reverted;
        removal->recheck = true;
    }
}

bool removals_void_one(struct planner *p, const char *pod)
{
    if (removal_state(p->facts, p->journal, pod) != REMOVAL_RECORDED)
        return false;
    check_range(p, find_replica(p->facts, pod)->set->live);
    removal_erase(&p->journal->removals, pod);
    return true;
}

bool removals_void(struct planner *p)
{
    int steps_before = p->plan.steps.count;
    follow_reverts(p);
    EACH (removal, p->facts->journal.removals)
        removals_void_one(p, removal->pod);
    EACH (replacement, p->facts->journal.replacements) {
        if (!removal_is_deleting(p->facts, replacement))
            removal_erase(&p->journal->replacements, replacement->pod);
    }
    return p->plan.steps.count > steps_before;
}

void removals_revert(struct planner *p, const char *pod)
{
    const struct removal *removal = removal_find(&p->journal->removals, pod);
    if (removal == NULL)
        return;
    bool has_claim = false;
    EACH (claim, p->view->claims) {
        if (!text_equal((*claim)->pod, pod))
            continue;
        has_claim = true;
        /* A request to delete it may have timed out, and must not land once the pod is back. */
        add_step(p, STEP_FENCE_CLAIM, (*claim)->name)->is_check = true;
    }
    if (has_claim || find_replica(p->facts, pod) != NULL)
        *LIST_ADD(p->arena, p->journal->reverted) = *removal;
    if (!has_claim)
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

/* Before it saw the scale-down, the StatefulSet controller may have made the pod once more, with a new claim. */
static void record_new_claims(struct planner *p, struct removal *removal)
{
    EACH (item, p->view->claims) {
        const struct claim *claim = *item;
        const struct named *recorded = named_find(&removal->claims, claim->name);
        if (!text_equal(claim->pod, removal->pod) || !claim_is_unused(claim) ||
            (recorded != NULL && text_equal(recorded->id, claim->uid)))
            continue;
        named_list claims = {0};
        EACH (other, removal->claims)
            named_set(p->arena, &claims, other->name, other->id);
        named_set(p->arena, &claims, claim->name, claim->uid);
        removal->claims = claims;
        removal->recheck = true;
    }
}

void removals_finish(struct planner *p)
{
    EACH (removal, p->journal->removals)
        record_new_claims(p, removal);
    EACH (stored, p->facts->journal.removals) {
        const struct removal *found = removal_find(&p->journal->removals, stored->pod);
        if (found == NULL)
            continue;
        const struct removal *removal = arena_copy(p->arena, found, sizeof(*found));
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

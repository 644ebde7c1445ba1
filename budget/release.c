/* Follows a removal from its record to its end: pod gone, claim gone, record erased. The exclusion goes last. */
#include "budget/planner.h"

static const struct claim *find_claim(const struct planner *p, const struct named *recorded)
{
    EACH (claim, p->view->claims) {
        if (text_equal((*claim)->uid, recorded->id))
            return *claim;
    }
    return NULL;
}

static bool is_being_deleted(const struct planner *p, const struct removal *release)
{
    EACH (recorded, release->claims) {
        const struct claim *claim = find_claim(p, recorded);
        if (claim != NULL && claim->terminating)
            return true;
    }
    return false;
}

static bool has_claim(const struct planner *p, const char *pod)
{
    EACH (claim, p->view->claims) {
        if (text_equal((*claim)->pod, pod))
            return true;
    }
    return false;
}

/* Evidence is never reused when the scale-down that it was for failed. */
void releases_void(struct planner *p)
{
    EACH (release, p->view->journal.removals) {
        const struct slot *slot = find_slot(p, release->pod);
        if (slot == NULL || !slot->placed)
            continue;
        /* Writing the set as it seems to be proves that the scale-down has not landed unseen. */
        const struct set *set = slot->lane->set;
        add_scale(p, set->name, set->first_ordinal, set->replicas)->is_check = true;
        removal_erase(p->journal, release->pod);
    }
}

bool release_is_revertible(struct planner *p, const struct removal *release)
{
    return is_wanted(p, release->pod) && !is_being_deleted(p, release);
}

void release_revert(struct planner *p, const char *pod)
{
    if (removal_find(p->journal, pod) != NULL && !has_claim(p, pod))
        named_remove(&p->journal->members, pod);
    removal_erase(p->journal, pod);
}

static void delete_claim(struct planner *p, const struct removal *release, const struct claim *claim)
{
    if (claim->terminating) {
        say(p, PHASE_APPLYING, "Removing", "Waiting for claim %s to be deleted", claim->name);
        return;
    }
    /* A second look costs little, and catches a node that died after the evidence was taken. */
    if (release->recheck) {
        if (!p->trusted || !ask(p, DEPTH_SHARDS))
            return;
        struct objection objection = data_objects_to_loss(p, release->pod);
        if (objection.reason != NULL) {
            say_objection(p, objection);
            return;
        }
    }
    add_step(p, STEP_DELETE_CLAIM, claim->name);
    notice(p, STEP_NOTICE, "ClaimDeleted", "Deleted claim %s, whose pod has left", claim->name);
    say(p, PHASE_APPLYING, "Removing", "Deleting claim %s", claim->name);
}

static bool is_finished(struct planner *p, const struct removal *release)
{
    const struct lane *lane = lane_of_pod(p, release->pod);
    if (find_slot(p, release->pod) != NULL || (lane != NULL && lane->set != NULL && !lane->set->observed) ||
        (p->trusted && is_member(p, release->pod))) {
        say(p, PHASE_APPLYING, "Removing", "Waiting for %s to stop", release->pod);
        return false;
    }
    /* The record stays until there is room for the pod, so that a further edit does not strand its claim. */
    if (release_is_revertible(p, release))
        return false;
    bool finished = true;
    EACH (recorded, release->claims) {
        const struct claim *claim = find_claim(p, recorded);
        if (claim != NULL)
            delete_claim(p, release, claim);
        finished &= claim == NULL;
    }
    return finished;
}

void releases_finish(struct planner *p)
{
    EACH (release, p->view->journal.removals) {
        if (removal_find(p->journal, release->pod) == NULL || !is_finished(p, release))
            continue;
        removal_erase(p->journal, release->pod);
        named_remove(&p->journal->members, release->pod);
    }
}

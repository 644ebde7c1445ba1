/* Rebuilds a pod on empty volumes under its own name: drain, evidence, claims deleted, pod deleted. Kubernetes keeps a
 * deleted claim until its pod has gone, so that claim is the record of how far it has come. */
#include "budget/planner.h"

bool has_terminating_claim(const struct slot *slot)
{
    EACH (claim, slot->claims) {
        if ((*claim)->terminating && (*claim)->owner != OWNER_OTHER)
            return true;
    }
    return false;
}

static bool is_requested(const struct planner *p, const char *pod, const char *uid)
{
    EACH (request, p->spec->replacements) {
        if (text_equal(request->pod, pod) && text_equal(request->uid, uid))
            return true;
    }
    return false;
}

/* The claim that the user has named, or whose Node has been gone for too long. */
static const struct claim *condemned_claim(const struct planner *p, const struct slot *slot)
{
    bool stranded = p->spec->lost_node_ms > 0 && slot->pod != NULL && slot->pod->unschedulable;
    EACH (item, slot->claims) {
        const struct claim *claim = *item;
        if (claim->owner != OWNER_OTHER &&
            (is_requested(p, slot->name, claim->uid) || (stranded && claim->node_deleted_ms >= p->spec->lost_node_ms)))
            return claim;
    }
    return NULL;
}

/* A claim that someone else has deleted would go with the pod's next restart, so that pod is emptied first too. */
static bool is_condemned(const struct planner *p, const struct slot *slot)
{
    /* One that is to leave anyway is rebuilt only if it is down, because others may have to leave before it. */
    if (!slot->placed || (slot->leaving && slot->node != NULL) || slot->lane->set->deployment)
        return false;
    return condemned_claim(p, slot) != NULL || has_terminating_claim(slot) ||
           (slot->lane->set->claims.count == 0 && slot->pod != NULL && is_requested(p, slot->name, slot->pod->uid));
}

static bool has_budget(const struct planner *p)
{
    return p->spec->max_unavailable > 0 || is_waived(p, WAIVE_MAX_UNAVAILABLE);
}

/* Members take turns, after any removals, since each drain needs the others' room. A pod that is down need not wait. */
void replace_survey(struct planner *p)
{
    struct slot *next = NULL;
    bool busy = false;
    EACH (slot, p->slots) {
        slot->condemned = p->spec->valid && is_condemned(p, slot);
        bool begun = slot->condemned && has_terminating_claim(slot);
        slot->replacing = begun || (slot->condemned && slot->node == NULL);
        busy |= slot->leaving || begun;
        if (slot->condemned && !slot->replacing && (next == NULL || has_begun_to_leave(p, slot)))
            next = slot;
    }
    if (next != NULL && !busy && has_budget(p))
        next->replacing = true;
}

static bool may_replace(struct planner *p, const struct slot *slot)
{
    bool saw_every_primary = false;
    if (!is_drained(p, slot, &saw_every_primary))
        return false;
    struct objection objection = limits_object_to_replacement(p, slot);
    if (objection.reason == NULL)
        objection = quorum_objects_to_replacement(p, slot);
    say_objection(p, objection);
    return objection.reason == NULL;
}

/* The condemned claim goes last, so that the request is not spent before the others have gone. */
static void delete_claims(struct planner *p, const struct slot *slot, const struct claim *condemned)
{
    EACH (item, slot->claims) {
        const struct claim *claim = *item;
        if (claim != condemned && !claim->terminating && claim->owner != OWNER_OTHER)
            add_step(p, STEP_DELETE_CLAIM, claim->name);
    }
    add_step(p, STEP_DELETE_CLAIM, condemned->name);
}

static void replace_slot(struct planner *p, struct slot *slot)
{
    const struct claim *condemned = condemned_claim(p, slot);
    bool has_claims = condemned != NULL && !condemned->terminating;
    bool has_pod = slot->pod != NULL && !slot->pod->terminating;
    if (!has_claims && !has_pod) {
        say(p, PHASE_APPLYING, "Replacing", "Waiting for the old pod and claims of %s to go", slot->name);
        return;
    }
    if (!may_replace(p, slot))
        return;
    slot->chosen = true;
    if (has_claims)
        delete_claims(p, slot, condemned);
    if (has_pod)
        add_step(p, STEP_DELETE_POD, slot->name);
    notice(p, STEP_NOTICE, "Replacing", "Rebuilding %s on empty volumes", slot->name);
    announce(p, "Replacing", "Rebuilding %s on empty volumes", slot->name);
}

void replace(struct planner *p)
{
    EACH (slot, p->slots) {
        if (slot->replacing && p->plan.steps.count == 0)
            replace_slot(p, slot);
        else if (slot->condemned && !slot->replacing && !has_budget(p))
            say(p, PHASE_APPLYING, "Budget", "Budget: maxUnavailable is 0, so %s cannot be replaced. Raise it",
                slot->name);
    }
}

/* The Deletion rule: unless the spec asks for it, nothing that cannot be made again goes with the resource. Kubernetes
 * deletes by owner references alone, so the rule holds whether or not Drover runs at that moment. */
#include "budget/planner.h"

/* Nothing may be planned for a refused resource, because its first journal write would make it an existing cluster. */
bool deletion_refuses_namespace(struct planner *p)
{
    if (!p->view->in_operator_namespace || p->journal->counter > 0 || p->view->sets.count + p->view->claims.count > 0)
        return false;
    say(p, PHASE_INVALID, "Invalid",
        "metadata.namespace: %s is Drover's own, and uninstalling Drover can delete it with every claim in it. Create "
        "the cluster in another namespace",
        p->spec->namespace);
    return true;
}

/* This comes before whatever holds the cluster up, since the user may be about to delete it for that very reason. */
void deletion_disown(struct planner *p)
{
    if (!p->spec->keep_claims)
        return;
    EACH (item, p->view->claims) {
        if ((*item)->owner == OWNER_US && !(*item)->terminating)
            add_step(p, STEP_MARK_CLAIM, (*item)->name)->text = (*item)->cluster_uuid;
    }
    EACH (secret, p->view->owned_secrets)
        add_step(p, STEP_DISOWN_SECRET, *secret);
}

/* Someone who deletes a resource to correct its storage class would otherwise get the misspelt claims back. A claim
 * that has never had a volume holds nothing. */
bool deletion_clear_unbound_claims(struct planner *p)
{
    int steps = p->plan.steps.count;
    EACH (item, p->view->claims) {
        const struct claim *claim = *item;
        const struct lane *lane = find_lane(p, claim->set);
        if (lane == NULL || lane->set != NULL || find_slot(p, claim->pod) != NULL || claim->bound ||
            !is_left_unused(claim))
            continue;
        if (claim->storage_shape != lane->group->storage_shape ||
            claim->requested != bytes_wanted(lane->group, claim->template))
            add_step(p, STEP_DELETE_CLAIM, claim->name)->unchanged = true;
    }
    return p->plan.steps.count > steps;
}

/* The Deletion rule: unless the spec asks for it, nothing that cannot be made again goes with the resource. Kubernetes
 * deletes by owner references alone, so the rule holds whether or not Drover runs at that moment. */
#include "budget/planner.h"

void deletion_check_namespace(struct planner *p)
{
    if (!p->view->in_operator_namespace || p->journal->uuid != NULL || p->view->sets.count + p->view->claims.count > 0)
        return;
    say(p, PHASE_INVALID, "Invalid",
        "metadata.namespace: %s is Drover's own, and uninstalling Drover can delete it with every claim in it. Create "
        "the cluster in another namespace",
        p->spec->namespace);
    p->halted = true;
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
void deletion_clear_unbound_claims(struct planner *p)
{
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
}

#include "budget/stages/deletion.h"

bool deletion_refuses_namespace(struct planner *p)
{
    if (!p->view->in_operator_namespace || p->view->journal.counter > 0 ||
        p->view->sets.count + p->view->claims.count > 0)
        return false;
    report(p, MESSAGE(INVALID_NAMESPACE, .name = p->spec->namespace));
    return true;
}

void deletion_disown(struct planner *p)
{
    if (!p->spec->keep_claims)
        return;
    EACH (item, p->view->claims) {
        if ((*item)->owner == OWNER_US && !(*item)->terminating)
            add_step(p, STEP_MARK_CLAIM, (*item)->name);
    }
    EACH (secret, p->view->owned_secrets)
        add_step(p, STEP_DISOWN_SECRET, *secret);
}

bool deletion_clear_unbound_claims(struct planner *p)
{
    bool any = false;
    EACH (claim, p->view->claims)
        any |= propose(p, PROPOSAL(DELETE_CLAIM, FOR_NEW_CLASS, .claim = *claim));
    return any;
}

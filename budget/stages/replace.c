#include "budget/stages/replace.h"

#include "budget/facts/intent.h"
#include "budget/stages/allocation.h"
#include "budget/stages/retirement.h"

static void replace_replica(struct planner *p, const struct replica *replica)
{
    bool has_claims = replica->claim_to_replace != NULL && !replica->claim_to_replace->terminating;
    if (!has_claims && (replica->pod == NULL || replica->pod->terminating)) {
        report(p, MESSAGE(STATUS_REPLACED_POD_STOPPING, .replica = replica));
        return;
    }
    struct verdict verdict = propose_leaving(p, PROPOSAL(REPLACE_POD, FOR_REPLACE, .replica = replica));
    report_drain(p, replica, &verdict);
    if (verdict.kind != ALLOW)
        return;
    guard_emit(&p->guard);
    add_event(p, STEP_NOTICE, MESSAGE(STOPPING_TO_REPLACE, .replica = replica));
    report(p, MESSAGE(STOPPING_TO_REPLACE, .replica = replica));
}

void replace(struct planner *p)
{
    EACH (replica, p->facts->replicas) {
        if (replica->replacement == REPLACEMENT_DUE && p->plan.steps.count == 0)
            replace_replica(p, replica);
        else if (replica->replacement == REPLACEMENT_QUEUED && !may_replace_members(p->facts))
            report(p, MESSAGE(BLOCKER_CANNOT_REPLACE, .replica = replica));
    }
}

#include "budget/stages/replace.h"

#include "budget/facts/surge.h"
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

static void explain_queue(struct planner *p, const struct replica *replica)
{
    const struct replica *extra = surge_replica(p->facts);
    if (may_go_without_surge(p->facts))
        return;
    if (p->spec->max_surge == 0)
        report(p, MESSAGE(BLOCKER_CANNOT_REPLACE, .replica = replica));
    else if (replica->set == p->facts->surge_set && (extra == NULL || !is_available(extra)))
        report(p, MESSAGE(BLOCKER_EXTRA_POD, .replica = replica, .waits_for = extra));
}

void replace(struct planner *p)
{
    EACH (replica, p->facts->replicas) {
        if (replica->replacement == REPLACEMENT_DUE && p->plan.steps.count == 0)
            replace_replica(p, replica);
        else if (replica->replacement == REPLACEMENT_QUEUED)
            explain_queue(p, replica);
    }
}

void replace_explain(struct planner *p)
{
    const struct replica *first = NULL;
    EACH (replica, p->facts->replicas) {
        if (replica->host_taint != NULL && replica->replacement != REPLACEMENT_NONE &&
            (first == NULL || replica->replacement > first->replacement))
            first = replica;
    }
    if (first != NULL && p->facts->trusted)
        add_hint(p, MESSAGE(HINT_VACATING, .replica = first, .name = first->host_taint));
}

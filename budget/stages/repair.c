#include "budget/stages/repair.h"

#include "budget/facts/match.h"
#include "budget/facts/presence.h"
#include "budget/stages/partition.h"
#include "budget/stages/sets.h"

void repair(struct planner *p)
{
    EACH (replica, p->facts->replicas) {
        struct proposal proposal = PROPOSAL(STOP_POD, FOR_REPAIR, .replica = replica);
        /* Below a partition the pod would come back on its old template. */
        if (is_outdated(replica) && replica->set->live->partition != ON_DELETE &&
            guard_try(&p->guard, proposal).kind == ALLOW) {
            partition_write(p, replica->set, ON_DELETE);
            return;
        }
        /* While no master answers, that is what the status has to explain. */
        struct verdict verdict = guard_propose(&p->guard, proposal);
        if (p->facts->trusted)
            report(p, verdict.blocker);
        if (verdict.kind != ALLOW)
            continue;
        guard_emit(&p->guard);
        struct message message =
            MESSAGE(is_outdated(replica) ? STOPPING_OUTDATED : STOPPING_OLD_CERTIFICATES, .replica = replica);
        add_event(p, STEP_NOTICE, message);
        report(p, message);
    }
}

/* Returns true if the cluster may need this pod, and its set's template keeps it from joining. */
static bool is_kept_out(const struct facts *facts, const struct replica *replica)
{
    const struct pod *pod = replica->pod;
    if (!replica->within_replicas || !may_be_needed(facts, replica))
        return false;
    if (pod == NULL)
        return cannot_start(facts, replica);
    return !pod->ready && readiness_kept_ms(facts, pod) >= KEPT_OUT_MS &&
           (pod->problem != NULL || version_compare(pod->version, facts->journal.started) < 0);
}

void repair_templates(struct planner *p)
{
    EACH (replica, p->facts->replicas) {
        if (!is_kept_out(p->facts, replica) || replica->set->group != NULL ||
            replica->set->live->partition != ON_DELETE)
            continue;
        const struct set *live = replica->set->live;
        const struct set_state *source = template_source(p->facts, live);
        if (source == NULL || source->group->revision == live->revision || !may_write_template(p, replica->set, source))
            continue;
        write_template(p, live->name, source->group, live->first_ordinal, live->replicas)->storage_shape =
            live->storage_shape;
        report(p, MESSAGE(STATUS_FIXING_TEMPLATE, .name = live->name, .replica = replica));
        return;
    }
}

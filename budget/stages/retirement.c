#include "budget/stages/retirement.h"

#include "budget/machines/retirement.h"
#include "budget/stages/removals.h"

/* An outside master that has been released may still run, even after it has dropped out of the cluster, and clearing
 * the exclusions would give its vote back. So they stay until the move ends. Those of masters that have dropped out go
 * earlier only if the engine has no room for more, or if a master that is still needed is excluded with them. */
static bool move_keeps_exclusions(const struct planner *p)
{
    enum { IDS_AND_NAMES_MAX = 16 };
    const names *excluded = &p->engine->voting_excluded;
    bool has_dropped_out = false;
    EACH (node, p->journal->move.nodes) {
        bool may_be_stopping = node->state == OUTSIDE_RELEASED ||
                               (node->state == OUTSIDE_SERVING && !node->has_roles && node->was_released);
        if (may_be_stopping && (is_master(node->roles) || !node->has_roles))
            return true;
        has_dropped_out |= node->state == OUTSIDE_GONE && names_have(excluded, node->id);
    }
    EACH (replica, p->facts->replicas) {
        if (replica->within_replicas && replica->node_id != NULL && names_have(excluded, replica->node_id))
            return false;
    }
    return has_dropped_out && excluded->count < IDS_AND_NAMES_MAX;
}

static void clear_exclusion(struct planner *p)
{
    /* Exclusions can only be cleared all at once. The engine's metadata brings this one back up once that is safe. */
    if ((p->engine->voting_excluded.count == 0 && p->engine->metadata.voter == NULL) || move_keeps_exclusions(p)) {
        p->journal->retiring_master = NULL;
        return;
    }
    add_step(p, STEP_CLEAR_VOTERS, NULL);
    report(p, MESSAGE(STATUS_CLEARING_VOTERS, .name = p->journal->retiring_master));
}

void retirement_follow(struct planner *p)
{
    const char *name = p->journal->retiring_master;
    /* A scale-down that may still be on its way has to be called off before the vote is given back. */
    if (name == NULL || removals_void_one(p, name))
        return;
    const struct replica *replica = find_replica(p->facts, name);
    switch (retirement_state(p->facts, p->journal, name)) {
    case RETIREMENT_GONE:
    case RETIREMENT_CLEARING:
        clear_exclusion(p);
        break;
    case RETIREMENT_VOTING:
    case RETIREMENT_EXCLUDING:
    case RETIREMENT_WITHOUT_VOTE:
        /* While the planner is halted this master is not going anywhere, and the cluster is safer with its vote. */
        if (p->halted && replica != NULL && replica->within_replicas)
            clear_exclusion(p);
        break;
    }
}

/* The other side's request to exclude one of this side's masters may land after the move has been taken back. */
static bool excludes_a_staying_master(const struct planner *p)
{
    EACH (replica, p->facts->replicas) {
        if (p->journal->move.state == MOVE_TAKING && is_staying(replica) && !is_draining(p->granted, replica) &&
            replica->node != NULL && names_have(&p->engine->voting_excluded, replica->node->id))
            return true;
    }
    return false;
}

void retirement_call_off(struct planner *p)
{
    const struct replica *replica = find_replica(p->facts, p->journal->retiring_master);
    if (replica != NULL && replica->within_replicas &&
        (!is_draining(p->granted, replica) || excludes_a_staying_master(p)))
        clear_exclusion(p);
}

struct verdict propose_leaving(struct planner *p, struct proposal proposal)
{
    struct verdict verdict = guard_propose(&p->guard, proposal);
    if (verdict.blocker.kind != BLOCKER_MAY_VOTE ||
        !propose(p, PROPOSAL(EXCLUDE_VOTER, FOR_EDIT, .replica = proposal.replica)))
        return verdict;
    /* On 6.8 that has only changed the journal, so there is no step whose effect must be seen. */
    if (p->engine->zen1)
        return guard_propose(&p->guard, proposal);
    add_event(p, STEP_NOTICE, MESSAGE(EVENT_VOTE_TAKEN, .replica = proposal.replica));
    return verdict;
}

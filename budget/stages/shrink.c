#include "budget/stages/shrink.h"

#include "budget/facts/migration.h"
#include "budget/stages/allocation.h"
#include "budget/stages/awareness.h"
#include "budget/stages/drains.h"
#include "budget/stages/excludes.h"
#include "budget/stages/rebalancing.h"
#include "budget/stages/retirement.h"
#include "budget/stages/steering.h"

static void report_removals(struct planner *p)
{
    guard_emit(&p->guard);
    EACH (replica, p->facts->replicas) {
        if (!is_stopped(p->granted, replica))
            continue;
        add_event(p, STEP_NOTICE, MESSAGE(is_outside(replica) ? STATUS_RELEASED : EVENT_REMOVING, .replica = replica));
        report(p, MESSAGE(is_outside(replica) ? STATUS_RELEASED : STATUS_REMOVING, .replica = replica));
    }
}

static struct message shards_left(const struct replica *replica)
{
    if (replica->shards.count == 0)
        return MESSAGE(STATUS_DRAINING, .replica = replica);
    return MESSAGE(BLOCKER_HAS_SHARDS, .replica = replica, .shard = replica->shards.items[0],
                   .have = replica->shards.count);
}

static void report_new_drains(struct planner *p)
{
    EACH (replica, p->facts->replicas) {
        if (!is_draining(p->granted, replica) || !needs_exclusion(replica))
            continue;
        report(p,
               is_steered(p->journal, replica) ? shards_left(replica) : MESSAGE(STATUS_DRAINING, .replica = replica));
        if (is_being_emptied(p->journal, replica) && !is_being_emptied(&p->view->journal, replica))
            add_event(p, STEP_NOTICE, MESSAGE(EVENT_DRAINING, .replica = replica));
    }
}

static void remove_without_draining(struct planner *p, enum cause cause)
{
    replica_list order = drains_order(p);
    EACH (replica, order)
        report(p, guard_propose(&p->guard, PROPOSAL(REMOVE_POD, cause, .replica = *replica)).blocker);
    report_removals(p);
}

void shrink_without_engine(struct planner *p)
{
    remove_without_draining(p, FOR_EDIT);
}

void shrink_for_move(struct planner *p)
{
    remove_without_draining(p, FOR_MOVE);
}

/* Only the routing table shows whether such a pod is excluded for its shards, and so counts as a data node. */
static bool has_exclusion_of_unknown_kind(const struct facts *facts)
{
    EACH (replica, facts->replicas) {
        if (replica->loses_volume && !may_hold_shards(replica) && journal_excludes(&facts->journal, replica->name))
            return true;
    }
    return false;
}

void shrink(struct planner *p)
{
    if (has_exclusion_of_unknown_kind(p->facts) && !ask(p, DEPTH_SHARDS))
        return;
    replica_list order = drains_order(p);
    drains_choose(p, &order);
    shard_move_list moves = steering_choose(p);
    rebalancing_write(p);
    if (p->plan.need != DEPTH_NONE)
        return;
    retirement_call_off(p);
    awareness_write(p);
    excludes_write(p);
    if (moves.count > 0)
        add_step(p, STEP_MOVE_SHARDS, NULL)->moves = moves;
    if (p->plan.steps.count > 0) {
        report_new_drains(p);
        report(p, MESSAGE(p->plan.steps.items[0].kind == STEP_SET_REBALANCING ? STATUS_REBALANCING : MESSAGE_NONE));
        report(p, MESSAGE(p->journal->move.state == MOVE_TAKING ? STATUS_MOVE_SETTINGS : STATUS_CLEARING_EXCLUDES));
        return;
    }
    EACH (replica, p->facts->replicas) {
        if (!is_steered(p->journal, replica))
            continue;
        report(p, shards_left(replica));
        p->plan.wake = p->engine->health.relocating > 0 ? WAKE_RELOCATED : p->plan.wake;
    }
    EACH (item, order) {
        const struct replica *replica = *item;
        if (!is_draining(p->granted, replica) || is_steered(p->journal, replica))
            continue;
        struct verdict verdict = propose_leaving(p, PROPOSAL(REMOVE_POD, FOR_EDIT, .replica = replica));
        report_drain(p, replica, &verdict);
        /* On 6.8 no master is added while one retires, and no other leaves. This one may be waiting for just that. */
        if ((verdict.rule == RULE_BUDGET || verdict.blocker.kind == BLOCKER_UPGRADE_FIRST ||
             verdict.blocker.kind == BLOCKER_NEW_MASTER) &&
            p->engine->zen1 && text_equal(p->journal->retiring_master, replica->name))
            p->journal->retiring_master = NULL;
    }
    report_removals(p);
}

#include "budget/stages/drains.h"

#include "budget/facts/intent.h"
#include "budget/facts/outside.h"
#include "budget/facts/presence.h"
#include "budget/rules/budget.h"
#include "budget/stages/grow.h"

/* Shards never move to an older node, so those leave first. Among equals the elected master's set is the last. */
static int turn_to_leave(const struct facts *facts, const struct set_state *set)
{
    bool has_elected = false;
    bool older_goes_first = false;
    EACH (replica, facts->replicas) {
        if (!is_to_be_scaled_down(replica))
            continue;
        has_elected |= is_elected(facts, replica) &&
                       (replica->set == set ||
                        (set->outside != NULL && is_outside(replica) && outside_share_set(set, replica->set)));
        older_goes_first |=
            holds_shards(replica->roles) && version_compare(replica->set->live->version, set->live->version) < 0;
    }
    return 2 * older_goes_first + has_elected;
}

replica_list drains_order(const struct planner *p)
{
    replica_list order = {0};
    for (int turn = 0; turn < 4; turn++) {
        EACH (first, p->facts->replicas) {
            const struct set_state *set = first->set;
            if (!first->within_replicas || first->ordinal != set->live->first_ordinal ||
                turn_to_leave(p->facts, set) != turn)
                continue;
            int top = set->live->replicas - 1;
            for (; top >= 0 && first[top].ordinal >= set->wanted_end; top--)
                *LIST_ADD(p->arena, order) = &first[top];
            for (int i = 0; i <= top && !is_staying(&first[i]); i++)
                *LIST_ADD(p->arena, order) = &first[i];
        }
    }
    return order;
}

/* Returns the replica that has to leave before this one can, or NULL. */
static const struct replica *ahead_of(const struct planner *p, const struct replica *replica)
{
    const struct set_state *set = replica->set;
    if (is_outside(replica))
        return outside_ahead_of(p->facts, replica);
    if (replica->ordinal >= set->wanted_end)
        return replica->ordinal < set->end - 1 ? replica + 1 : NULL;
    return replica->ordinal > set->first ? replica - 1 : NULL;
}

static bool drain(struct planner *p, const struct replica *replica, enum cause cause)
{
    return guard_propose(&p->guard, PROPOSAL(DRAIN_POD, cause, .replica = replica)).kind == ALLOW;
}

/* Returns true if a new pod may lack only what an old one takes up: a host, or its share of a quota. */
static bool may_lack_room(const struct planner *p, const struct replica *replica)
{
    return replica->pod != NULL ? replica->pod->unschedulable
                                : surge_room(p->facts, p->granted) < 0 && cannot_start(p->facts, replica);
}

/* Returns a wanted pod that has yet to join for the first time, or NULL. With maxSurge at 0 the user has asked for old
 * pods to go first, so a pod that needs their room is not waited for. */
static const struct replica *awaited_pod(const struct planner *p)
{
    EACH (replica, p->facts->replicas) {
        if (is_staying(replica) && !replica->was_member && (p->spec->max_surge > 0 || !may_lack_room(p, replica)))
            return replica;
    }
    return NULL;
}

/* A pod may start to leave once others do its work. One that has started is not called back for a passing failure. */
static void drain_if_surplus(struct planner *p, const struct replica *replica)
{
    if (ahead_of(p, replica) != NULL && !is_draining(p->granted, ahead_of(p, replica)))
        return;
    if (was_released(replica) && drain(p, replica, FOR_EDIT))
        return;

    /* An outside node that left before it had said what it is may have been released by a resource that was deleted. */
    bool is_unknown = is_outside(replica) && replica->node == NULL && !replica->set->outside->has_roles;
    if (!is_available(replica) || has_begun_to_leave(p->journal, replica)) {
        if (!replica->was_member || is_unknown ||
            (is_surplus(p->facts, p->granted, replica, true) && !replacement_is_stuck(p->facts, p->granted, replica)))
            drain(p, replica, FOR_BEGUN_DRAIN);
    } else if (is_surplus(p->facts, p->granted, replica, false)) {
        drain(p, replica, FOR_EDIT);
    }
}

static bool awaits_upgrade(const struct planner *p, const struct replica *replica)
{
    return p->engine->zen1 &&
           guard_try(&p->guard, PROPOSAL(EXCLUDE_VOTER, FOR_EDIT, .replica = replica)).blocker.kind ==
               BLOCKER_UPGRADE_FIRST;
}

/* Returns true if a pod is already draining to make room. Data and non-data pods count separately, except that data
 * pods also wait for a non-data pod until the first allocation exclusion is written. */
static bool room_is_being_made(const struct planner *p, const replica_list *order, bool with_shards)
{
    bool any_excluded = false;
    EACH (replica, *order)
        any_excluded |= journal_excludes(p->journal, (*replica)->name);
    EACH (replica, *order) {
        if (is_draining(p->granted, *replica) && (holds_shards(real_roles(*replica)) == with_shards ||
                                                  (with_shards && !any_excluded && !awaits_upgrade(p, *replica))))
            return true;
    }
    return false;
}

/* Returns true if wanted pods wait for their turn in an upgrade, whose restarts need the budget. */
static bool new_pods_wait_for_upgrade(const struct planner *p)
{
    EACH (set, p->facts->sets) {
        if (lacks_pods(p->granted, set) && grows_only_in_turn(p, set))
            return true;
    }
    return false;
}

/* Returns true if it is the next of its set to leave, and the room that it leaves could be used now. */
static bool can_make_room(const struct planner *p, const struct replica *replica)
{
    if (ahead_of(p, replica) != NULL || (is_master(replica->roles) && new_pods_wait_for_upgrade(p)))
        return false;
    const struct set_state *successor = set_of_group(p->facts, replica->set->live->group);
    return successor == NULL || successor == replica->set || !grows_only_in_turn(p, successor);
}

/* Drains the first candidate that the budget lets go, or says why `next`, the first pod to leave, has to wait. */
static void begin_to_make_room(struct planner *p, const replica_list *candidates, const struct replica *next)
{
    const struct replica *awaited = awaited_pod(p);
    if (awaited != NULL) {
        report(p, budget_await_new_pod(p->facts, next, awaited));
        return;
    }
    struct message blocker = MESSAGE(MESSAGE_NONE);
    EACH (replica, *candidates) {
        struct verdict verdict =
            guard_propose(&p->guard, PROPOSAL(DRAIN_POD, FOR_EDIT, .replica = *replica, .makes_room = true));
        if (verdict.kind == ALLOW)
            return;
        blocker = verdict.blocker.kind != MESSAGE_NONE ? verdict.blocker : blocker;
    }
    bool lacking = false;
    EACH (set, p->facts->sets)
        lacking |= lacks_pods(p->granted, set);
    bool no_budget =
        lacking && p->spec->max_surge == 0 && p->spec->max_unavailable == 0 && surge_room(p->facts, p->granted) <= 0;
    report(p, no_budget ? MESSAGE(BLOCKER_BOTH_LIMITS_ZERO, .replica = next) : blocker);
}

/* The only master cannot leave before another has come, so some other pod has to make room for that. */
static bool is_sole_master(const struct facts *facts, const struct replica *replica)
{
    EACH (other, facts->replicas) {
        if (other != replica && other->within_replicas && is_electable(other->roles))
            return false;
    }
    return is_electable(replica->roles);
}

/* Returns true if it is the last pod with a role that the spec wants, and that is not for a passing failure. */
static bool is_last_of_role(const struct planner *p, const struct replica *replica)
{
    struct message blocker =
        guard_try(&p->guard, PROPOSAL(DRAIN_POD, FOR_EDIT, .replica = replica, .makes_room = true)).blocker;
    return blocker.kind == BLOCKER_LAST_OF_ROLE && blocker.waits_for == NULL;
}

/* With no surplus anywhere, one pod makes room. Two drains could each take the place that the other needs. */
static void make_room(struct planner *p, const replica_list *order, bool with_shards)
{
    if (room_is_being_made(p, order, with_shards))
        return;
    replica_list candidates = {0};
    EACH (replica, *order) {
        if (holds_shards(real_roles(*replica)) == with_shards && can_make_room(p, *replica))
            *LIST_ADD(p->arena, candidates) = *replica;
    }
    EACH (replica, candidates) {
        if (has_begun_to_leave(p->journal, *replica) && !is_sole_master(p->facts, *replica) &&
            !is_last_of_role(p, *replica) && !replacement_is_stuck(p->facts, p->granted, *replica) &&
            drain(p, *replica, FOR_BEGUN_DRAIN))
            return;
    }
    begin_to_make_room(p, &candidates, order->items[0]);
}

static void choose_for_scale_down(struct planner *p, const replica_list *order)
{
    for (int fresh = 0; fresh <= 1; fresh++) {
        EACH (replica, *order) {
            if (!is_draining(p->granted, *replica) && (fresh || has_begun_to_leave(p->journal, *replica)))
                drain_if_surplus(p, *replica);
        }
    }
    bool full = surge_room(p->facts, p->granted) <= 0;
    bool any = false;
    EACH (replica, p->facts->replicas) {
        if (((!replica->within_replicas && replica->pod != NULL) || outside_may_shrink(p->facts)) && full)
            return; /* it is about to make room */
        any |= is_draining(p->granted, replica);
    }
    /* A drain may stall for the very room that it is to make, so a pod without shards does not wait for one. */
    if (!any || full)
        make_room(p, order, false);
    make_room(p, order, true);
}

void drains_choose(struct planner *p, const replica_list *order)
{
    if (order->count > 0)
        choose_for_scale_down(p, order);
    /* The shards on a deleted claim cannot wait for their pod's turn to leave, because any restart would end them.
     * The guard grants this only to a pod that is due to be rebuilt or is on such a claim. */
    EACH (replica, p->facts->replicas) {
        if (replica->replacement == REPLACEMENT_DUE || may_hold_shards(replica) ||
            journal_excludes(p->journal, replica->name))
            drain(p, replica, FOR_REPLACE);
    }
}

#include "budget/stages/hibernate.h"

#include "budget/stages/removals.h"
#include "budget/stages/sets.h"
#include "budget/stages/startup.h"
#include "budget/stages/zen1.h"

/* A pod that has neither started nor failed by then must not keep an edit from fixing it. */
#define WAKE_MS (5 * MINUTE_MS)

/* The sets stop in two steps, so the guard is asked about every pod before the first. */
static bool may_stop_every_pod(struct planner *p)
{
    bool allowed = true;
    EACH (replica, p->facts->replicas) {
        /* A pod whose StatefulSet was deleted without it can be stopped only once that is back. */
        const struct pod *pod = replica->pod;
        allowed &= pod == NULL || pod->terminating || set_exists(p->facts, pod->set) ||
                   find_group(p->facts, pod->group) == NULL;
        if (!replica->within_replicas)
            continue;
        struct verdict verdict = guard_try(&p->guard, PROPOSAL(STOP_POD, FOR_HIBERNATE, .replica = replica));
        allowed &= verdict.kind == ALLOW;
        if (verdict.blocker.kind == BLOCKER_EPHEMERAL)
            halt(p, MESSAGE(INVALID_HIBERNATION, .replica = replica));
        else if (verdict.blocker.kind == BLOCKER_CLAIM_DELETED && p->plan.hints.count == 0)
            add_hint(p, MESSAGE(HINT_NOT_HIBERNATED, .replica = replica));
        else if (verdict.blocker.kind != BLOCKER_CLAIM_DELETED)
            report(p, verdict.blocker);
    }
    return allowed;
}

static void stop_set(struct planner *p, const struct set_state *set)
{
    if (p->engine->answered && p->plan.steps.count == 0 && holds_shards(set->roles))
        add_step(p, STEP_FLUSH, NULL);
    EACH (replica, p->facts->replicas) {
        if (replica->set == set)
            guard_propose(&p->guard, PROPOSAL(STOP_POD, FOR_HIBERNATE, .replica = replica));
    }
    guard_emit(&p->guard);
    add_event(p, STEP_NOTICE, MESSAGE(STOPPING_TO_HIBERNATE, .name = set->name));
    report(p, MESSAGE(STOPPING_TO_HIBERNATE, .name = set->name));
}

/* Returns whether all such pods have gone. */
static bool stop_sets(struct planner *p, bool masters)
{
    bool stopped = true;
    EACH (set, p->facts->sets) {
        if (set->live == NULL || is_master(set->roles) != masters)
            continue;
        stopped &= set->live->replicas == 0 && set->live->observed;
        if (set->live->replicas > 0 && !set->live->terminating)
            stop_set(p, set);
    }
    EACH (replica, p->facts->replicas) {
        if (replica->set == NULL || replica->set->live == NULL || is_master(replica->set->roles) != masters)
            continue;
        stopped = false;
        report(p, MESSAGE(STATUS_HIBERNATING_POD, .replica = replica));
    }
    if (!stopped)
        report(p, MESSAGE(STATUS_HIBERNATING));
    return stopped;
}

static void stop_cluster(struct planner *p)
{
    /* The masters may wake on version 7, and the list that they then need can be made only while their pods are there.
     */
    if (p->view->journal.uuid == NULL)
        zen1_bridge_upgrade(p);
    removals_void(p);
    if (p->plan.steps.count == 0 && ask(p, DEPTH_HEALTH) && stop_sets(p, false) && stop_sets(p, true))
        report(p, MESSAGE(STATUS_HIBERNATED));
}

static bool has_woken(struct planner *p, const struct set_state *set)
{
    EACH (replica, p->facts->replicas) {
        const struct pod *pod = replica->pod;
        if (replica->set != set ||
            (pod != NULL && !pod->terminating && (pod->ever_started || pod->problem != NULL || replica->suspended)))
            continue;
        report(p, MESSAGE(STATUS_WAKING_POD, .waits_for = replica));
        return p->view->now_ms - set->live->seen_ms >= WAKE_MS;
    }
    return true;
}

/* A pod that was scaled down and is not yet seen to stop would count as available once its set had it again. */
static bool awaits_stop(struct planner *p)
{
    EACH (replica, p->facts->replicas) {
        if (replica->set != NULL && replica->set->live != NULL && replica->set->live->replicas == 0 &&
            !replica->pod->terminating) {
            report(p, MESSAGE(STATUS_HIBERNATING_POD, .replica = replica));
            return true;
        }
    }
    return false;
}

/* These are the pods that were there before, so they are no surge and no new masters. */
static void wake(struct planner *p)
{
    bool awake = true;
    EACH (record, p->journal->hibernated) {
        const struct set_state *set = find_set(p->facts, record->set);
        if (set == NULL || set->live == NULL)
            continue;
        if (set->live->replicas == 0) {
            add_scale(p, set->name, set->live->first_ordinal, record->replicas);
            p->guard.granted.sets[set->index].end = set->first + record->replicas;
            add_event(p, STEP_NOTICE, MESSAGE(STATUS_WAKING_SET, .name = set->name));
            report(p, MESSAGE(STATUS_WAKING_SET, .name = set->name));
        }
        awake &= set->live->replicas > 0 && has_woken(p, set);
    }
    startup_write(p);
    if (!awake)
        return;
    /* A view from before a set was stopped looks just like one from after it has woken. */
    EACH (record, p->journal->hibernated) {
        if (set_exists(p->facts, record->set))
            check_range(p, find_set(p->facts, record->set)->live);
    }
    p->journal->hibernated.count = 0;
}

bool hibernate(struct planner *p)
{
    bool asleep = p->journal->hibernated.count > 0;
    /* Only the stages that read the engine can find that the pods are back in the right cluster. */
    if (p->journal->foreign_uuid != NULL && p->halted)
        return false;
    bool stops = !p->halted && p->spec->hibernate && may_stop_every_pod(p);
    if (p->halted || p->plan.need != DEPTH_NONE)
        return asleep || p->plan.need != DEPTH_NONE;
    /* A pod that has to be emptied first needs the sets that have already stopped. */
    if (stops)
        stop_cluster(p);
    else if (asleep && !awaits_stop(p))
        wake(p);
    return stops || asleep;
}

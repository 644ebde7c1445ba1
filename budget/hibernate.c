/* Hibernation stops every pod, masters last, and deletes nothing. The journal has the sizes that waking restores, and
 * no other stage runs until then: to them a set of no replicas would look drained. */
#include "budget/planner.h"

/* A pod that has neither started nor failed by then must not keep an edit from mending it. */
#define WAKE_MS (5 * MINUTE_MS)

static void record_size(struct planner *p, const struct set *set)
{
    EACH (sleeper, p->journal->hibernated) {
        if (text_equal(sleeper->set, set->name)) {
            sleeper->replicas = set->replicas;
            return;
        }
    }
    *LIST_ADD(p->arena, p->journal->hibernated) = (struct hibernated_set){set->name, set->replicas};
}

/* The spec's own groups are checked when it is read. This is for a set that is still draining. */
static bool would_lose_data(struct planner *p)
{
    EACH (slot, p->slots) {
        if (!slot->placed || !roles_keep_state(slot->roles) ||
            !(slot->pod != NULL ? slot->pod->ephemeral : slot->lane->set->ephemeral))
            continue;
        say(p, PHASE_INVALID, "Invalid",
            "spec.hibernate: would lose the data of %s, which is on no persistent volume. Let it drain first",
            slot->name);
        return true;
    }
    return false;
}

/* Kubernetes keeps a deleted claim only for as long as its pod. */
static bool waits_for_replacement(struct planner *p)
{
    EACH (slot, p->slots) {
        if (!slot->placed || slot->pod == NULL || slot->pod->terminating || !roles_keep_state(slot->roles) ||
            !has_terminating_claim(slot))
            continue;
        say(p, PHASE_APPLYING, "Data",
            "Data: the cluster hibernates once %s, whose claim was deleted, has been emptied", slot->name);
        return true;
    }
    return false;
}

/* Returns whether all such pods have gone. */
static bool stop_sets(struct planner *p, bool masters)
{
    bool stopped = true;
    EACH (lane, p->lanes) {
        if (lane->set == NULL || is_master(lane->set->roles) != masters)
            continue;
        stopped &= lane->set->replicas == 0 && lane->set->observed;
        if (lane->set->replicas == 0)
            continue;
        if (p->engine->answered && p->plan.steps.count == 0 && holds_shards(lane->set->roles))
            add_step(p, STEP_FLUSH, NULL);
        record_size(p, lane->set);
        add_scale(p, lane->name, lane->set->first_ordinal, 0);
        notice(p, STEP_NOTICE, "Hibernating", "Stopping the pods of %s", lane->name);
        announce(p, "Hibernating", "Stopping the pods of %s", lane->name);
    }
    EACH (slot, p->slots) {
        if (slot->lane == NULL || slot->lane->set == NULL || is_master(slot->lane->set->roles) != masters)
            continue;
        slot->chosen = true;
        stopped = false;
        say(p, PHASE_APPLYING, "Hibernating", "Waiting for %s to stop", slot->name);
    }
    if (!stopped)
        say(p, PHASE_APPLYING, "Hibernating", "Waiting for Kubernetes to stop the pods");
    return stopped;
}

static void fall_asleep(struct planner *p)
{
    releases_void(p);
    if (p->plan.steps.count > 0 || !ask(p, DEPTH_HEALTH) || !stop_sets(p, false) || !stop_sets(p, true))
        return;
    say(p, PHASE_HIBERNATED, "Hibernated", "Every pod is stopped, and the volumes are kept");
}

static bool has_woken(struct planner *p, const struct lane *lane)
{
    EACH (slot, p->slots) {
        const struct pod *pod = slot->pod;
        if (slot->lane != lane || (pod != NULL && !pod->terminating && (pod->ever_started || pod->problem != NULL)))
            continue;
        say(p, PHASE_APPLYING, "Waking", "Waking: %s", why_unavailable(p, slot));
        return p->view->now_ms - lane->set->seen_ms >= WAKE_MS;
    }
    return true;
}

static void wake(struct planner *p)
{
    bool awake = true;
    EACH (sleeper, p->journal->hibernated) {
        struct lane *lane = find_lane(p, sleeper->set);
        if (lane == NULL || lane->set == NULL)
            continue;
        if (lane->set->replicas == 0) {
            add_scale(p, lane->name, lane->set->first_ordinal, sleeper->replicas);
            lane->end = lane->first + sleeper->replicas;
            notice(p, STEP_NOTICE, "Waking", "Starting the pods of %s", lane->name);
            say(p, PHASE_APPLYING, "Waking", "Starting the pods of %s", lane->name);
        }
        awake &= lane->set->replicas > 0 && has_woken(p, lane);
    }
    startup_write(p);
    if (awake)
        p->journal->hibernated.count = 0;
}

bool hibernate(struct planner *p)
{
    bool asleep = p->journal->hibernated.count > 0;
    if (!p->halted && p->spec->hibernate && would_lose_data(p))
        p->halted = true;
    if (p->halted || (p->spec->hibernate && waits_for_replacement(p)))
        return asleep;
    if (p->spec->hibernate)
        fall_asleep(p);
    else if (asleep)
        wake(p);
    return p->spec->hibernate || asleep;
}

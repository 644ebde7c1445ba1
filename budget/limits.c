/* The Budget rule, over all groups. */
#include "budget/planner.h"

enum { DUTY_COORDINATING = 1U << ROLE_COUNT, DUTY_COUNT = ROLE_COUNT + 1 };

/* What a node does for the cluster: its roles, with `data` spelled out as the tiers that it serves. The bit of
 * `voting_only` stands for a vote, which every master has, and that of `master` for one that can be elected. */
static unsigned duties_of(unsigned roles)
{
    if (roles == 0)
        return DUTY_COORDINATING;
    if ((roles & ROLE_VOTING_ONLY) != 0)
        roles &= ~(unsigned)ROLE_MASTER;
    else if (is_master(roles))
        roles |= ROLE_VOTING_ONLY;
    return (roles & ROLE_DATA) != 0 ? (roles | ROLES_TIERS) & ~(unsigned)ROLE_DATA : roles;
}

static int wanted_with(const struct planner *p, unsigned duty)
{
    int wanted = 0;
    EACH (group, p->spec->groups)
        wanted += (duties_of(group->roles) & duty) != 0 ? group->count : 0;
    return wanted;
}

static bool stays_up(const struct slot *slot, bool count_draining)
{
    return slot->available && !slot->chosen && !(count_draining && slot->draining);
}

int surge_room(const struct planner *p)
{
    int pods = 0;
    EACH (lane, p->lanes)
        pods += lane->end - lane->first;
    EACH (slot, p->slots)
        pods += slot->lane == NULL || slot->ordinal < slot->lane->first || slot->ordinal >= slot->lane->end;
    return p->wanted + p->spec->max_surge - pods;
}

/* A duty that several pods share, or that a removal must hand over, and that only this available pod does now. */
static unsigned last_duty(const struct planner *p, const struct slot *slot, bool count_draining)
{
    unsigned covered = 0;
    unsigned shared = 0;
    EACH (other, p->slots) {
        if (other == slot || !other->placed)
            continue;
        shared |= duties_of(other->roles);
        covered |= stays_up(other, count_draining) ? duties_of(other->roles) : 0;
    }
    for (unsigned duty = 1; duty < 1U << DUTY_COUNT; duty <<= 1) {
        if ((duties_of(slot->roles) & duty & ~covered) != 0 &&
            (slot->leaving ? wanted_with(p, duty) > 0 : (shared & duty) != 0))
            return duty;
    }
    return 0;
}

static const char *someone_unavailable(struct planner *p, bool former_member)
{
    EACH (slot, p->slots) {
        if (!slot->available && (!former_member || (slot->placed && slot->joined)))
            return arena_printf(p->arena, ": %s", why_unavailable(p, slot));
    }
    return "";
}

static struct objection object_to_last(struct planner *p, const struct slot *slot, bool count_draining)
{
    unsigned duty = last_duty(p, slot, count_draining);
    if (duty == 0)
        return NO_OBJECTION;
    const char *role = duty == DUTY_COORDINATING ? "coordinating" : role_name(duty);
    if ((duty & ROLES_TIERS) != 0 && (slot->roles & ROLE_DATA) != 0)
        role = "data";
    return object(p, "Budget", "Budget: %s is the last available %s node%s", slot->name, role,
                  someone_unavailable(p, false));
}

static int count_staying_up(const struct planner *p, bool count_draining)
{
    int count = 0;
    EACH (slot, p->slots)
        count += stays_up(slot, count_draining);
    return count;
}

/* A pod that was added a moment ago is worth waiting for. One that never comes must not hold a restart up for ever. */
static bool new_pod_is_coming(const struct planner *p)
{
    EACH (slot, p->slots) {
        if (slot->placed && !slot->joined && !slot->leaving && slot->pod != NULL && slot->pod->problem == NULL &&
            p->view->now_ms - slot->pod->created_ms < 5 * MINUTE_MS)
            return true;
    }
    return false;
}

static struct objection object_to_count(struct planner *p, const struct slot *slot)
{
    int down = 1;
    EACH (other, p->slots)
        down += other != slot && other->placed && other->joined && !stays_up(other, false);
    if (down > p->spec->max_unavailable)
        return object(p, "Budget", "Budget: maxUnavailable is %d, so %s waits to restart%s", p->spec->max_unavailable,
                      slot->name, someone_unavailable(p, true));

    /* Removals spend the same budget, although the pods that they took are no longer there to be counted. */
    bool replacing = p->journal->removals.count > 0 || new_pod_is_coming(p);
    int pods = 0;
    EACH (release, p->journal->removals)
        pods += !release_is_revertible(p, release);
    EACH (other, p->slots) {
        replacing |= other->leaving;
        pods += other->placed;
    }
    /* Pods that wait for this very restart before they can be added are not missed. */
    if (replacing && count_staying_up(p, false) - 1 < (pods < p->wanted ? pods : p->wanted) - p->spec->max_unavailable)
        return object(p, "Budget", "Budget: %s restarts once more of the wanted pods are available%s", slot->name,
                      someone_unavailable(p, false));
    return NO_OBJECTION;
}

struct objection limits_object_to_restart(struct planner *p, const struct slot *slot)
{
    struct objection objection = is_waived(p, WAIVE_MAX_UNAVAILABLE) ? NO_OBJECTION : object_to_count(p, slot);
    return objection.reason != NULL || is_waived(p, WAIVE_LAST_OF_ROLE) ? objection : object_to_last(p, slot, false);
}

/* A member that has only just joined is about to be Ready. */
static bool is_down_anyway(const struct planner *p, const struct slot *slot)
{
    return !slot->available && (slot->node == NULL || slot->pod == NULL || slot->pod->terminating ||
                                p->view->now_ms - slot->pod->ready_changed_ms >= 5 * MINUTE_MS);
}

struct objection limits_object_to_replacement(struct planner *p, const struct slot *slot)
{
    return is_down_anyway(p, slot) ? NO_OBJECTION : limits_object_to_restart(p, slot);
}

/* Whether a wanted pod may be there to replace the leaving one. A pod that crashed soon after it joined still is. */
static bool may_replace(const struct slot *wanted, const struct slot *leaving)
{
    if (!wanted->joined || wanted->node != NULL)
        return true;
    return wanted->lane == leaving->lane ? leaving->ordinal < wanted->ordinal
                                         : wanted->lane->set->created_ms > leaving->lane->set->created_ms;
}

struct objection limits_await_new_pod(struct planner *p, const struct slot *slot, const struct slot *awaited)
{
    const char *way_out = "";
    if (is_stuck(p, awaited) && p->spec->max_surge > 0)
        way_out = p->engine->zen1 && is_master(slot->roles)
                      ? ". Correct the edit or take it back. If an old pod has to make room first, take it back and "
                        "then apply it with maxSurge set to 0"
                      : ". Correct the edit or take it back. If an old pod has to make room first, set maxSurge to 0";
    return object(p, "WaitingForPod", "Budget: %s leaves once a new pod is available: %s%s", slot->name,
                  why_unavailable(p, awaited), way_out);
}

static bool is_spare(const struct planner *p, const struct slot *slot, bool count_draining)
{
    return count_staying_up(p, count_draining) - stays_up(slot, count_draining) >= p->wanted &&
           is_surplus(p, slot, false);
}

/* A working pod goes before its replacement is available only if maxSurge is 0, or is used up by pods that work. */
static struct objection object_to_going_first(struct planner *p, const struct slot *slot, bool count_draining)
{
    if (p->spec->max_surge == 0 || is_spare(p, slot, count_draining))
        return NO_OBJECTION;
    const struct slot *awaited = NULL;
    EACH (other, p->slots) {
        if (other->placed && !other->leaving && !other->available && may_replace(other, slot) &&
            (awaited == NULL || (is_stuck(p, other) && !is_stuck(p, awaited))))
            awaited = other;
    }
    if (awaited != NULL)
        return limits_await_new_pod(p, slot, awaited);
    EACH (lane, p->lanes) {
        if (is_wanting(lane) && surge_room(p) > 0)
            return object(p, "Budget", "Budget: %s leaves once %s has its new pods%s", slot->name, lane->name,
                          someone_unavailable(p, false));
    }
    return NO_OBJECTION;
}

bool replacement_is_stuck(const struct planner *p, const struct slot *slot)
{
    EACH (other, p->slots) {
        if (other->placed && !other->leaving && !other->joined && is_stuck(p, other))
            return p->spec->max_surge > 0 && !is_down_anyway(p, slot) && !is_spare(p, slot, true);
    }
    return false;
}

struct objection limits_object_to_removal(struct planner *p, const struct slot *slot, bool count_draining)
{
    if (is_down_anyway(p, slot))
        return NO_OBJECTION;
    struct objection objection = object_to_going_first(p, slot, count_draining);
    if (objection.reason != NULL)
        return objection;
    int needed = p->wanted - p->spec->max_unavailable;
    if (count_staying_up(p, count_draining) - stays_up(slot, count_draining) < needed)
        return object(p, "Budget", "Budget: %d pods must stay available, so %s waits to leave%s", needed, slot->name,
                      someone_unavailable(p, false));
    return object_to_last(p, slot, count_draining);
}

bool is_surplus(const struct planner *p, const struct slot *slot, bool count_unavailable)
{
    int others[DUTY_COUNT] = {0};
    EACH (other, p->slots) {
        if (other == slot || other->chosen || other->draining ||
            !(count_unavailable ? other->placed && other->joined : other->available))
            continue;
        for (int bit = 0; bit < DUTY_COUNT; bit++)
            others[bit] += (int)(duties_of(other->roles) >> bit & 1);
    }
    unsigned duties = duties_of(slot->roles);
    const unsigned main_duties = ROLE_MASTER | ROLE_VOTING_ONLY | ROLES_TIERS;
    if ((duties & main_duties) != 0)
        duties &= main_duties;
    for (int bit = 0; bit < DUTY_COUNT; bit++) {
        if ((duties >> bit & 1) != 0 && others[bit] < wanted_with(p, 1U << bit))
            return false;
    }
    return true;
}

/* The Versions rule: only supported paths, in order, and never back. */
#include "budget/planner.h"

int version_rank(unsigned roles)
{
    if (is_master(roles))
        return 6;
    if (!holds_shards(roles))
        return 5;
    if ((roles & (ROLE_DATA | ROLE_DATA_HOT | ROLE_DATA_CONTENT)) != 0)
        return 4;
    if ((roles & ROLE_DATA_WARM) != 0)
        return 3;
    return (roles & ROLE_DATA_COLD) != 0 ? 2 : 1;
}

static void refuse_path(struct planner *p, struct version from)
{
    struct error err;
    if (from.major == 0 || version_compare(from, p->spec->version) >= 0 ||
        version_check_upgrade(p->spec->distribution, from, p->spec->version, &err) == 0)
        return;
    say(p, PHASE_INVALID, "Invalid", "spec.version: %s", err.message);
    p->halted = true;
}

/* The user vouches that the higher version only crashed. An engine that had upgraded its disk refuses the lower one. */
static bool may_go_back(const struct planner *p)
{
    EACH (slot, p->slots) {
        if (slot->pod != NULL && slot->pod->ready && version_compare(slot->pod->version, p->spec->version) > 0)
            return false;
    }
    return p->spec->allows_downgrade;
}

void versions_check(struct planner *p)
{
    struct version *started = &p->journal->started;
    struct version lowest = {0};
    EACH (slot, p->slots) {
        if (slot->pod != NULL && slot->pod->ever_started && version_compare(slot->pod->version, *started) > 0)
            *started = slot->pod->version;
        if (!slot->joined || !slot->placed)
            continue;
        struct version version = version_of(slot);
        if (lowest.major == 0 || version_compare(version, lowest) < 0)
            lowest = version;
    }
    if (!p->spec->valid)
        return;
    if (version_compare(p->spec->version, *started) < 0 && may_go_back(p))
        *started = p->spec->version;
    if (version_compare(p->spec->version, *started) < 0) {
        say(p, PHASE_INVALID, "Invalid",
            "spec.version: a node has already started on %s, and engines cannot be downgraded. Set that version or a "
            "later one",
            version_format(*started).text);
        p->halted = true;
    }
    refuse_path(p, lowest);
    refuse_path(p, *started);
}

static bool is_old(const struct planner *p, struct version version)
{
    return version_compare(version, p->spec->version) < 0;
}

/* A set that is to go is never upgraded, and new masters would lock its nodes out with their data on them. Masters
 * that hold shards may be where that data has to go, so they wait only if their restart is the whole cluster's. */
static bool waits_for_leavers(const struct planner *p, const struct lane *lane, bool led)
{
    int masters = 0;
    EACH (slot, p->slots) {
        if (!led && slot->lane == lane && slot->pod != NULL && slot->pod->problem != NULL)
            return false;
        masters += is_master(slot->roles);
    }
    return lane->set != NULL && lane->set->replicas > 0 && is_master(lane->group->roles) &&
           (!holds_shards(lane->group->roles) || masters < 3);
}

/* A pod whose roles change waits with its group, which must not wait for it in turn. */
static int turn_of(const struct slot *slot)
{
    return version_rank(slot->lane->group != NULL ? slot->lane->group->roles : slot->roles);
}

/* Whether a lane's group may be given the spec's version now. */
struct objection versions_object(struct planner *p, const struct lane *lane)
{
    const struct group *group = lane->group;
    bool upgrading = false;
    bool led = false; /* with no master no pod is Ready, and the masters' new template may be the cure */
    EACH (slot, p->slots) {
        upgrading |= is_old(p, version_of(slot));
        led |= is_electable(slot->roles) && slot->pod != NULL && slot->pod->ready;
    }
    if (!upgrading || p->journal->uuid == NULL)
        return NO_OBJECTION;
    if (is_waived(p, is_master(group->roles) ? WAIVE_MASTERS_LAST : WAIVE_TIER_ORDER))
        return NO_OBJECTION;
    EACH (slot, p->slots) {
        if (!slot->placed || slot->lane == lane || turn_of(slot) >= version_rank(group->roles))
            continue;
        if (slot->lane->group == NULL && holds_shards(slot->roles) && is_old(p, slot->lane->set->version) &&
            waits_for_leavers(p, lane, led))
            return object(p, "VersionOrder", "Versions: group %s is upgraded after %s has left", group->name,
                          slot->name);
        if (slot->leaving || slot->lane->group == NULL)
            continue;
        const struct pod *pod = slot->pod;
        if (is_old(p, slot->lane->set->version) || (pod != NULL && is_old(p, pod->version)) ||
            (slot->joined && (pod == NULL || !(led ? pod->ready : pod->ever_started))))
            return object(p, "VersionOrder", "Versions: group %s is upgraded after %s runs %s", group->name, slot->name,
                          p->spec->version_text);
    }
    EACH (other, p->lanes) {
        if (other->set == NULL && version_rank(other->roles) < version_rank(group->roles))
            return object(p, "VersionOrder", "Versions: group %s is upgraded after %s has been created", group->name,
                          other->name);
    }
    return NO_OBJECTION;
}

bool versions_hold_back(struct planner *p, const struct set *set, const struct lane *lane)
{
    return is_old(p, set->version) && versions_object(p, lane).reason != NULL;
}

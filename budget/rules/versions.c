#include "budget/rules/versions.h"

#include "budget/facts/presence.h"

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

static bool is_old(const struct facts *facts, struct version version)
{
    return version_compare(version, facts->spec->version) < 0;
}

/* A set that is to go is never upgraded, and upgraded masters would lock its nodes out with their data on them. Masters
 * that hold shards may be where that data has to go, so they wait only if their restart is the whole cluster's. Masters
 * that have been failing for some time do not wait, since their new template may be the cure. */
static bool waits_for_scale_down(const struct facts *facts, const struct set_state *set, bool has_master)
{
    int masters = 0;
    EACH (replica, facts->replicas) {
        if (!has_master && replica->set == set && replica->pod != NULL && replica->pod->problem != NULL &&
            readiness_kept_ms(facts, replica->pod) >= KEPT_OUT_MS)
            return false;
        masters += is_master(replica->roles);
    }
    return set->live != NULL && set->live->replicas > 0 && is_master(set->group->roles) &&
           (!holds_shards(set->group->roles) || masters < 3);
}

/* A pod whose roles are changing has the rank of its group's new roles, or the two would wait for each other. */
static int rank_of(const struct replica *replica)
{
    return version_rank(replica->set->group != NULL ? replica->set->group->roles : replica->roles);
}

/* With no master no pod is Ready, and the masters' new template may be the cure. Having started is then enough. */
static bool runs_new_version(const struct facts *facts, const struct replica *replica, bool has_master)
{
    const struct pod *pod = replica->pod;
    if (is_old(facts, replica->set->live->version) || (pod != NULL && is_old(facts, pod->version)))
        return false;
    return !replica->was_member || (pod != NULL && (has_master ? pod->ready : pod->ever_started));
}

static bool would_be_locked_out(const struct facts *facts, const struct replica *replica, const struct set_state *set,
                                bool has_master)
{
    return replica->within_replicas && replica->set->group == NULL && holds_shards(replica->roles) &&
           !is_master(replica->roles) && is_old(facts, replica->set->live->version) &&
           waits_for_scale_down(facts, set, has_master);
}

/* The masters may have got their template while they were failing. One that works still restarts only in its turn. */
struct verdict versions_check_stop(RULE_ARGUMENTS)
{
    const struct set_state *set = proposal->replica->set;
    if (!is_old(facts, proposal->replica->pod->version))
        return ALLOWED;
    EACH (replica, facts->replicas) {
        if (would_be_locked_out(facts, replica, set, true))
            return BLOCKED(BLOCKER_OLD_POD_LEAVING, .replica = replica, .group = set->group);
    }
    return ALLOWED;
}

struct verdict versions_check_turn(const struct facts *facts, const struct set_state *set)
{
    const struct group *group = set->group;
    bool upgrading = false;
    bool has_master = false;
    EACH (replica, facts->replicas) {
        upgrading |= is_old(facts, version_of(replica));
        has_master |= is_electable(replica->roles) && replica->pod != NULL && replica->pod->ready;
    }
    if (!upgrading || facts->journal.uuid == NULL ||
        is_waived(facts, is_master(group->roles) ? WAIVE_MASTERS_LAST : WAIVE_TIER_ORDER))
        return ALLOWED;
    EACH (replica, facts->replicas) {
        if (!replica->within_replicas || replica->set == set || rank_of(replica) >= version_rank(group->roles))
            continue;
        if (would_be_locked_out(facts, replica, set, has_master))
            return BLOCKED(BLOCKER_OLD_POD_LEAVING, .replica = replica, .group = group);
        if (is_staying(replica) && !runs_new_version(facts, replica, has_master))
            return BLOCKED(BLOCKER_OLD_POD, .replica = replica, .group = group);
    }
    EACH (other, facts->sets) {
        if (other->group == NULL || version_rank(other->group->roles) >= version_rank(group->roles))
            continue;
        if (other->live == NULL || (other->group->count > 0 && is_old(facts, other->live->version)))
            return BLOCKED(BLOCKER_SET_MISSING, .group = group, .name = other->name);
    }
    return ALLOWED;
}

/* A successor waits for its group's turn. So do new masters, which could be elected and then refuse the old nodes. A
 * set that had members and was deleted does not wait. */
static bool new_set_waits(const struct facts *facts, const struct set_state *set)
{
    return !set_had_members(facts, set) && (is_master(set->roles) || group_has_set(facts, set->group->name));
}

struct verdict versions_check_template(RULE_ARGUMENTS)
{
    const struct set_state *set = proposal->set;
    bool waits = set->live != NULL ? is_old(facts, set->live->version) : new_set_waits(facts, set);
    return waits ? versions_check_turn(facts, proposal->source) : ALLOWED;
}

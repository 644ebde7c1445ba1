#include "budget/rules/budget.h"

#include "budget/facts/claims.h"
#include "budget/facts/intent.h"
#include "budget/facts/presence.h"
#include "budget/facts/surge.h"
#include "budget/machines/removal.h"
#include "crd/names.h"

#define NEW_POD_MS (5 * MINUTE_MS)

enum { ROLE_COORDINATING = 1U << ROLE_COUNT, COUNTED_ROLES = ROLE_COUNT + 1 };

/* Returns the roles as the budget counts them. `data` becomes the tiers that it serves. The bit of `voting_only` stands
 * for a vote, which every master has, and the bit of `master` for a node that can be elected. */
static unsigned counted_roles(unsigned roles)
{
    if (roles == 0)
        return ROLE_COORDINATING;
    if ((roles & ROLE_VOTING_ONLY) != 0)
        roles &= ~(unsigned)ROLE_MASTER;
    else if (is_master(roles))
        roles |= ROLE_VOTING_ONLY;
    return (roles & ROLE_DATA) != 0 ? (roles | ROLES_TIERS) & ~(unsigned)ROLE_DATA : roles;
}

static int wanted_with(const struct facts *facts, unsigned role)
{
    int wanted = 0;
    EACH (group, facts->spec->groups)
        wanted += (counted_roles(group->roles) & role) != 0 ? group->count : 0;
    return wanted;
}

/* With `after_drains`, a pod that is draining counts as gone. So does an outside node that is being emptied for the
 * second time and has no vote, because it will leave whatever the budget says. */
static bool stays_up(const struct granted *granted, const struct replica *replica, bool after_drains)
{
    bool leaves_anyway = was_released(replica) && (replica->observed_roles & ROLE_MASTER) == 0;
    return stays_available(granted, replica) && !((after_drains || leaves_anyway) && is_draining(granted, replica));
}

static int count_others_up(const struct facts *facts, const struct granted *granted, const struct replica *replica,
                           bool after_drains)
{
    int count = 0;
    EACH (other, facts->replicas)
        count += other != replica && stays_up(granted, other, after_drains);
    return count;
}

static const struct replica *first_unavailable(const struct facts *facts, bool former_member)
{
    EACH (replica, facts->replicas) {
        if (!is_available(replica) && (!former_member || (replica->within_replicas && replica->was_member)))
            return replica;
    }
    return NULL;
}

int surge_room(const struct facts *facts, const struct granted *granted)
{
    int pods = 0;
    EACH (set, facts->sets)
        pods += planned_replicas(granted, set);
    EACH (replica, facts->replicas) {
        const struct planned_set *planned = replica->set != NULL ? &granted->sets[replica->set->index] : NULL;
        pods += replica->pod != NULL &&
                (planned == NULL || replica->ordinal < planned->first || replica->ordinal >= planned->end);
    }
    return facts->wanted + facts->spec->max_surge - pods - facts->idle_outside_pods;
}

static int count_missing_initial_masters(const struct facts *facts, const struct granted *granted)
{
    int missing = 0;
    EACH (name, granted->journal->initial_masters) {
        const struct set_state *set = set_of_pod(facts, *name);
        int ordinal = name_ordinal(*name);
        missing +=
            set != NULL && (ordinal < granted->sets[set->index].first || ordinal >= granted->sets[set->index].end);
    }
    return missing;
}

/* Once a master has started, no pod is removed until the cluster has formed. So the first masters are added only when
 * all of them have room, and no other pod takes that room. */
struct verdict budget_check_surge(RULE_ARGUMENTS)
{
    int needed = 1;
    if (facts->journal.uuid == NULL && !names_have(&granted->journal->initial_masters, proposal->pod))
        needed += count_missing_initial_masters(facts, granted);
    else if (is_before_bootstrap(facts))
        needed = count_missing_initial_masters(facts, granted);
    return surge_room(facts, granted) >= needed ? ALLOWED : BLOCKED(MESSAGE_NONE);
}

/* Returns a role that only this available pod has now, and that other pods share or a scale-down must hand over. */
static unsigned last_role(const struct facts *facts, const struct granted *granted, const struct replica *replica,
                          bool after_drains)
{
    unsigned covered = 0;
    unsigned shared = 0;
    EACH (other, facts->replicas) {
        if (other == replica || !other->within_replicas)
            continue;
        bool comes_back = other->pod != NULL && other->pod->terminating;
        shared |= counted_roles(other->roles) | (comes_back ? counted_roles(other->set->roles) : 0);
        covered |= stays_up(granted, other, after_drains) ? counted_roles(other->roles) : 0;
    }
    for (unsigned role = 1; role < 1U << COUNTED_ROLES; role <<= 1) {
        if ((counted_roles(replica->roles) & role & ~covered) != 0 &&
            (is_staying(replica) ? (shared & role) != 0 : wanted_with(facts, role) > 0))
            return role;
    }
    return 0;
}

static struct verdict check_last_of_role(const struct facts *facts, const struct granted *granted,
                                         const struct replica *replica, bool after_drains)
{
    unsigned role = last_role(facts, granted, replica, after_drains);
    if (role == 0)
        return ALLOWED;
    if ((role & ROLES_TIERS) != 0 && (replica->roles & ROLE_DATA) != 0)
        role = ROLE_DATA;
    return BLOCKED(BLOCKER_LAST_OF_ROLE, .replica = replica, .waits_for = first_unavailable(facts, false),
                   .name = role == ROLE_COORDINATING ? "coordinating" : role_name(role));
}

struct verdict budget_check_last_of_role(RULE_ARGUMENTS)
{
    const struct replica *replica = proposal->replica;
    return is_out_of_service(facts, replica) ? ALLOWED : check_last_of_role(facts, granted, replica, false);
}

/* A pod that was added a moment ago is worth waiting for. One that never comes must not hold a restart up for ever. */
static bool is_new_and_starting(const struct facts *facts, const struct replica *replica)
{
    return is_staying(replica) && !replica->was_member && replica->pod != NULL && replica->pod->problem == NULL &&
           existed_ms(facts, replica->pod) < NEW_POD_MS;
}

/* A host will not wait for ever, so a pod goes without its extra one if that does not come and the budget allows it. */
static bool awaits_extra_pod(const struct facts *facts, const struct granted *granted, const struct replica *extra)
{
    if (extra == NULL)
        return granted->journal->removals.count > 0;
    bool is_overdue = extra->pod != NULL ? existed_ms(facts, extra->pod) >= NEW_POD_MS : cannot_start(facts, extra);
    return !stays_available(granted, extra) && !is_overdue;
}

struct verdict budget_check_unavailable(RULE_ARGUMENTS)
{
    const struct replica *replica = proposal->replica;
    int limit = facts->spec->max_unavailable;
    if (is_out_of_service(facts, replica))
        return ALLOWED;
    bool surges = proposal->action == REPLACE_POD && replica->set == facts->surge_set;
    const struct replica *extra = surges ? surge_replica(facts) : NULL;
    bool is_covered = extra != NULL && stays_available(granted, extra);
    if (surges && !is_covered && (limit == 0 || awaits_extra_pod(facts, granted, extra)))
        return BLOCKED(BLOCKER_EXTRA_POD, .replica = replica, .waits_for = extra);
    int down = 0;
    EACH (other, facts->replicas)
        down += other != replica && other->within_replicas && other->was_member && !stays_available(granted, other);
    /* The extra pod stands in for one pod only. */
    down += !is_covered || down > 0;

    if (down > limit)
        return BLOCKED(BLOCKER_MAX_UNAVAILABLE, .replica = replica, .waits_for = first_unavailable(facts, true),
                       .need = limit);

    /* Removals spend the same budget, although the pods that they took are no longer there to be counted. */
    bool scaling = granted->journal->removals.count > 0;
    int pods = 0;
    EACH (removal, granted->journal->removals)
        pods += !removal_is_revertible(facts, removal);
    EACH (other, facts->replicas) {
        scaling |= is_to_be_scaled_down(other) || is_new_and_starting(facts, other);
        pods += other->within_replicas;
    }
    /* Wanted pods that cannot be added before this very restart are not missed. */
    if (scaling &&
        count_others_up(facts, granted, replica, false) < (pods < facts->wanted ? pods : facts->wanted) - limit)
        return BLOCKED(BLOCKER_WANTED_PODS, .replica = replica, .waits_for = first_unavailable(facts, false));
    return ALLOWED;
}

static void add_to_roles(int counts[COUNTED_ROLES], unsigned roles, int pods)
{
    for (int bit = 0; bit < COUNTED_ROLES; bit++)
        counts[bit] += (roles >> bit & 1) != 0 ? pods : 0;
}

bool is_surplus(const struct facts *facts, const struct granted *granted, const struct replica *replica,
                bool count_unavailable)
{
    int others[COUNTED_ROLES] = {0};
    /* Neighbours mostly have the same roles, so they are counted together. */
    unsigned run_roles = 0;
    int run = 0;
    EACH (other, facts->replicas) {
        if (other == replica || is_stopped(granted, other) || is_draining(granted, other) ||
            !(count_unavailable ? other->within_replicas && other->was_member : is_available(other)))
            continue;
        /* Shards never move to an older node, and one that is to leave is not upgraded. */
        bool takes_shards = is_staying(other) || version_compare(version_of(other), version_of(replica)) >= 0;
        unsigned covered = counted_roles(other->roles) & (takes_shards ? ~0U : ~(unsigned)ROLES_TIERS);
        if (covered != run_roles) {
            add_to_roles(others, run_roles, run);
            run_roles = covered;
            run = 0;
        }
        run++;
    }
    add_to_roles(others, run_roles, run);
    unsigned roles = counted_roles(replica->roles);
    const unsigned main_roles = ROLE_MASTER | ROLE_VOTING_ONLY | ROLES_TIERS;
    if ((roles & main_roles) != 0)
        roles &= main_roles;
    for (int bit = 0; bit < COUNTED_ROLES; bit++) {
        if ((roles >> bit & 1) != 0 && others[bit] < wanted_with(facts, 1U << bit))
            return false;
    }
    return true;
}

/* Returns true if the wanted number of pods, with the wanted roles, is available without it. */
static bool is_spare(const struct facts *facts, const struct granted *granted, const struct replica *replica,
                     bool after_drains)
{
    return count_others_up(facts, granted, replica, after_drains) >= facts->wanted &&
           is_surplus(facts, granted, replica, false);
}

bool replacement_is_stuck(const struct facts *facts, const struct granted *granted, const struct replica *replica)
{
    EACH (other, facts->replicas) {
        if (is_staying(other) && !other->was_member && cannot_start(facts, other))
            return facts->spec->max_surge > 0 && !is_out_of_service(facts, replica) &&
                   !is_spare(facts, granted, replica, true);
    }
    return false;
}

struct message budget_await_new_pod(const struct facts *facts, const struct replica *replica,
                                    const struct replica *awaited)
{
    enum message_kind kind = BLOCKER_NEW_POD;
    if (cannot_start(facts, awaited) && facts->spec->max_surge > 0)
        kind = facts->engine->zen1 && is_master(replica->roles) ? BLOCKER_NEW_MASTER_STUCK : BLOCKER_NEW_POD_STUCK;
    return MESSAGE(kind, .replica = replica, .waits_for = awaited);
}

/* Returns true if a wanted pod may be there to replace the old one. That includes one that crashed soon after it
 * joined, and any with no claim, whose name may have been an earlier pod's. */
static bool may_be_replacement(const struct replica *wanted, const struct replica *old)
{
    if (!wanted->was_member || wanted->node != NULL || !has_marked_claim(wanted))
        return true;
    if (wanted->set == old->set)
        return old->ordinal < wanted->ordinal;
    return text_equal(wanted->set->live->group, old->set->live->group) ||
           wanted->set->live->created_ms > old->set->live->created_ms;
}

/* A working pod goes before its replacement is available only if maxSurge is 0, or is used up by pods that work. */
static struct verdict check_going_first(const struct facts *facts, const struct granted *granted,
                                        const struct replica *replica, bool after_drains)
{
    if (facts->spec->max_surge == 0 || is_spare(facts, granted, replica, after_drains))
        return ALLOWED;
    const struct replica *awaited = NULL;
    EACH (other, facts->replicas) {
        if (is_staying(other) && !is_available(other) && may_be_replacement(other, replica) &&
            (awaited == NULL || (cannot_start(facts, other) && !cannot_start(facts, awaited))))
            awaited = other;
    }
    if (awaited != NULL)
        return (struct verdict){.kind = BLOCK, .blocker = budget_await_new_pod(facts, replica, awaited)};
    EACH (set, facts->sets) {
        if (lacks_pods(granted, set) && surge_room(facts, granted) > 0)
            return BLOCKED(BLOCKER_SURGE_UNUSED, .replica = replica, .waits_for = first_unavailable(facts, false),
                           .name = set->name);
    }
    return ALLOWED;
}

struct verdict budget_check_removal(RULE_ARGUMENTS)
{
    const struct replica *replica = proposal->replica;
    bool after_drains = proposal->action == DRAIN_POD && !proposal->makes_room;
    if (is_out_of_service(facts, replica) || was_released(replica))
        return ALLOWED;
    struct verdict verdict = check_going_first(facts, granted, replica, after_drains);
    if (verdict.kind != ALLOW)
        return verdict;
    int needed = facts->wanted - facts->spec->max_unavailable;
    if (count_others_up(facts, granted, replica, after_drains) < needed)
        return BLOCKED(BLOCKER_MIN_AVAILABLE, .replica = replica, .waits_for = first_unavailable(facts, false),
                       .need = needed);
    return check_last_of_role(facts, granted, replica, after_drains);
}

/* Only members that may hold shards count towards maxConcurrentDrains. */
struct verdict budget_check_drains(RULE_ARGUMENTS)
{
    const struct replica *replica = proposal->replica;
    int drains = 0;
    EACH (other, facts->replicas) {
        bool is_excluded = is_draining(granted, other) ||
                           (other != replica && other->within_replicas && stays_excluded(granted->journal, other));
        drains += is_excluded && other->was_member && may_hold_shards(other);
    }
    bool has_room = !replica->was_member || was_released(replica) || (is_outside(replica) && replica->node == NULL) ||
                    !may_hold_shards(replica) || drains < facts->spec->max_drains;
    return has_room ? ALLOWED : BLOCKED(MESSAGE_NONE);
}

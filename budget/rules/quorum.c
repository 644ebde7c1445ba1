#include "budget/rules/quorum.h"

#include "budget/facts/intent.h"

#include "budget/facts/presence.h"
#include "budget/machines/retirement.h"
#include "budget/rules/zen1.h"

#define OTHER_ADDRESS_MS (2 * MINUTE_MS)

static struct verdict check_one_at_a_time(const struct facts *facts, const struct granted *granted,
                                          const struct replica *replica)
{
    EACH (other, facts->replicas) {
        if (other == replica || !is_master(real_roles(other)))
            continue;
        if (is_stopped(granted, other))
            return BLOCKED(BLOCKER_MASTER_GOES_FIRST, .replica = replica);
        /* A master that Drover has restarted counts until it is back, unless this one is down anyway. */
        bool awaited =
            replica->node != NULL && !is_available(other) && named_find(&granted->journal->wave, other->name) != NULL;
        if (other->presence == POD_STOPPING || awaited)
            return BLOCKED(BLOCKER_MASTER_STOPPING, .replica = replica, .waits_for = other);
    }
    return ALLOWED;
}

static bool votes(const struct facts *facts, const struct replica *replica)
{
    if (facts->engine->zen1)
        return is_master(replica->roles);
    return replica->node_id != NULL && names_have(&facts->engine->voters, replica->node_id);
}

/* A voter with no declared master role may be voting-only, so it counts only while it is elected. */
static bool has_other_electable(const struct facts *facts, const struct granted *granted, const struct replica *replica)
{
    EACH (other, facts->replicas) {
        if (other != replica && stays_available(granted, other) &&
            (is_electable(other->roles) || is_elected(facts, other)))
            return true;
    }
    return false;
}

static bool majority_stays(const struct facts *facts, const struct granted *granted, const struct replica *replica)
{
    const struct engine *engine = facts->engine;
    int live = 0;
    EACH (other, facts->replicas)
        live += other != replica && stays_available(granted, other) && votes(facts, other);
    if (!has_other_electable(facts, granted, replica))
        return false;
    if (engine->zen1)
        return zen1_minimum_in_effect(facts) > 0 && live >= zen1_minimum_in_effect(facts);
    return 2 * live > engine->voters.count && !engine->voters_changing;
}

static struct verdict blocked_by_minority(const struct facts *facts, const struct replica *replica)
{
    const struct replica *missing = NULL;
    EACH (other, facts->replicas) {
        if (other != replica && is_master(other->roles) && !is_available(other))
            missing = other;
    }
    return BLOCKED(missing != NULL ? BLOCKER_MINORITY : BLOCKER_VOTERS_CHANGING, .replica = replica,
                   .waits_for = missing);
}

static struct verdict check_majority(const struct facts *facts, const struct granted *granted,
                                     const struct replica *replica)
{
    return majority_stays(facts, granted, replica) ? ALLOWED : blocked_by_minority(facts, replica);
}

bool quorum_outlives_any_master(const struct facts *facts, const struct granted *granted)
{
    EACH (replica, facts->replicas) {
        if (is_master(real_roles(replica)) && !majority_stays(facts, granted, replica))
            return false;
    }
    return true;
}

/* With one or two masters, or only one that can be elected, there is no majority to wait for. */
static bool has_no_spare_master(const struct facts *facts, const struct replica *replica)
{
    int masters = 0;
    int electable = 0;
    EACH (other, facts->replicas) {
        bool comes_back_as_master =
            other->within_replicas && other->presence == POD_STOPPING && is_master(other->set->roles);
        if (!is_master(real_roles(other)) && !comes_back_as_master)
            continue;
        if (other != replica && !is_available(other))
            return false;
        masters++;
        electable += is_electable(real_roles(other));
    }
    return masters <= 2 || (electable == 1 && is_electable(replica->roles));
}

/* A pod on a dead host may never go, and the cluster may need a master that does not run to be put right. */
static bool is_stuck(const struct facts *facts, const struct replica *stopping)
{
    const struct pod *pod = stopping != NULL ? stopping->pod : NULL;
    return pod != NULL && pod->grace_ends_ms != 0 && overdue_ms(facts, pod) > 0;
}

struct verdict quorum_check_stop(RULE_ARGUMENTS)
{
    const struct replica *replica = proposal->replica;
    if (!is_master(real_roles(replica)))
        return ALLOWED;
    struct verdict verdict = check_one_at_a_time(facts, granted, replica);
    if (replica->node == NULL && !replica->pod->running && is_stuck(facts, verdict.blocker.waits_for))
        return ALLOWED;
    if (replica->node == NULL || majority_stays(facts, granted, replica))
        return verdict;
    if (verdict.kind == ALLOW && (granted->journal->retiring_master != NULL || !has_no_spare_master(facts, replica)))
        verdict = blocked_by_minority(facts, replica);
    verdict.warning =
        MESSAGE(is_waived(facts, WAIVE_QUORUM) ? WARNING_QUORUM_WAIVED : WARNING_DOWNTIME, .replica = replica);
    return verdict;
}

/* The elected master restarts last, unless a partition fixes the order. If its disk grows only with a restart it
 * does not wait for ordinary restarts, since those may be waiting for that space. It is still upgraded last. */
struct verdict quorum_check_elected_last(RULE_ARGUMENTS)
{
    const struct replica *replica = proposal->replica;
    if (!is_elected(facts, replica) || replica->set->live->partition != ON_DELETE)
        return ALLOWED;
    bool only_grows =
        replica->needs_remount && version_compare(replica->pod->version, replica->set->live->version) == 0;
    EACH (other, facts->replicas) {
        if (other != replica && needs_restart(other) && (!only_grows || other->needs_remount))
            return BLOCKED(MESSAGE_NONE);
    }
    return ALLOWED;
}

/* Before 7.8 the engine refuses a voting exclusion that matches no member. */
static bool can_exclude_absent_voter(const struct facts *facts)
{
    const struct replica *master = elected_master(facts);
    return facts->journal.distribution != DISTRIBUTION_ELASTICSEARCH || master == NULL || master->pod == NULL ||
           version_at_least(master->pod->version, 7, 8);
}

/* A master that cannot be excluded from voting is removed only once it is stuck. One that is still starting could join
 * and get a vote just before it stops. */
static struct verdict check_absent_voter(const struct facts *facts, const struct granted *granted,
                                         const struct replica *replica)
{
    if (!cannot_start(facts, replica))
        return BLOCKED(BLOCKER_MASTER_STARTING, .waits_for = replica);
    /* One that has never joined may be an initial master, for which the voters have a placeholder. */
    return votes(facts, replica) || replica->node_id == NULL ? check_majority(facts, granted, replica) : ALLOWED;
}

/* Another address than the pod's means that the view shows an earlier pod. If that lasts for longer than a watch lags,
 * the node just publishes another address, as with network.publish_host. */
static bool may_be_another_pods_node(const struct facts *facts, const struct replica *replica)
{
    return replica->node != NULL && !text_equal(replica->node->address, replica->pod->address) &&
           facts->engine->nodes_kept_ms < OTHER_ADDRESS_MS;
}

/* The view shows a pod that has gone or is going, and its set makes the next one a master. That one may have a vote by
 * now, and the engine takes none from a node that is no master. */
static bool may_be_back_as_master(const struct facts *facts, const struct replica *replica)
{
    const struct pod *pod = replica->pod;
    return !is_master(replica->roles) && is_master(replica->set->roles) && pod != NULL &&
           (pod->terminating || may_be_another_pods_node(facts, replica));
}

/* If the elected master on version 6 failed now, this pod and at most one other on version 7 would become the first
 * voters, and they would have no majority without it. */
static bool could_become_needed_voter(const struct facts *facts, const struct replica *replica)
{
    int masters = 0;
    int upgraded = 0;
    bool upgrade_goes_on = false;
    EACH (other, facts->replicas) {
        if (!is_master(other->roles) || !other->within_replicas)
            continue;
        bool is_old = version_is_zen1(facts->journal.distribution, version_of(other));
        if (is_old && other == replica)
            return false;
        masters++;
        upgraded += !is_old && other->node != NULL;
        upgrade_goes_on |= is_old && is_staying(other);
    }
    /* The minimum falls to 1 when one of two masters leaves, so that one is enough by itself. */
    bool are_enough = masters == 2 || (upgraded == 2 && zen1_minimum_in_effect(facts) <= 2);
    return facts->engine->zen1 && upgrade_goes_on && replica->node != NULL && are_enough;
}

/* Checks that this master may begin to give up its vote. */
static struct verdict check_retirement(const struct facts *facts, const struct granted *granted,
                                       const struct replica *replica)
{
    const char *retiring = granted->journal->retiring_master;
    if (retiring != NULL && !text_equal(retiring, replica->name))
        return BLOCKED(BLOCKER_MASTER_LEAVING, .name = retiring);
    struct verdict verdict = check_one_at_a_time(facts, granted, replica);
    if (verdict.kind != ALLOW)
        return verdict;
    if (!has_other_electable(facts, granted, replica))
        return blocked_by_minority(facts, replica);
    if (could_become_needed_voter(facts, replica))
        return BLOCKED(BLOCKER_UPGRADE_FIRST, .replica = replica);
    EACH (other, facts->replicas) {
        if (facts->engine->zen1 && replica->was_member && is_master(other->roles) && !other->was_member)
            return BLOCKED(BLOCKER_NEW_MASTER, .replica = replica, .waits_for = other);
    }
    return ALLOWED;
}

static struct verdict check_removal(const struct facts *facts, const struct granted *granted,
                                    const struct replica *replica)
{
    struct verdict verdict = check_retirement(facts, granted, replica);
    if (verdict.kind != ALLOW)
        return verdict;
    bool zen1 = facts->engine->zen1;
    /* During a move, excluding it by name could take the vote of the other side's node of that name. */
    bool has_only_name = move_is_under_way(&facts->journal.move) && replica->node_id == NULL;
    if (!zen1 && replica->node == NULL && (has_only_name || !can_exclude_absent_voter(facts)))
        return check_absent_voter(facts, granted, replica);
    switch (retirement_state(facts, granted->journal, replica->name)) {
    case RETIREMENT_VOTING:
        return BLOCKED(BLOCKER_MAY_VOTE, .replica = replica);
    case RETIREMENT_EXCLUDING:
    case RETIREMENT_CLEARING:
        return BLOCKED(BLOCKER_STILL_VOTES, .replica = replica);
    case RETIREMENT_WITHOUT_VOTE:
    case RETIREMENT_GONE:
        break;
    }
    if (zen1 && !zen1_is_current(facts, granted))
        return blocked_by_minority(facts, replica);
    return zen1 || replica->node != NULL ? check_majority(facts, granted, replica) : ALLOWED;
}

/* The engine gives the rebuilt node the old one's vote, so only a live voter has to hand its own over first. */
static struct verdict check_replacement(const struct facts *facts, const struct granted *granted,
                                        const struct replica *replica)
{
    bool zen1 = facts->engine->zen1;
    int masters = 0;
    EACH (other, facts->replicas)
        masters += is_master(other->roles);
    /* If one of two masters leads alone, the other was a member only before it got that role. */
    bool is_new =
        !replica->was_member || (masters == 2 && replica->node == NULL && facts->view->startup.minimum_masters >= 2);
    if (zen1 && is_new && replica->pod != NULL && !replica->pod->ever_started)
        return check_majority(facts, granted, replica);
    if (masters < (zen1 ? 3 : 2))
        return BLOCKED(BLOCKER_TOO_FEW_MASTERS, .replica = replica);
    if (replica->node != NULL && !zen1)
        return check_removal(facts, granted, replica);
    /* One that runs could still join and be given a vote just before it stops. */
    bool may_vote = replica->node != NULL || (replica->pod != NULL && replica->pod->running);
    struct verdict verdict = may_vote ? check_one_at_a_time(facts, granted, replica) : ALLOWED;
    if (verdict.kind != ALLOW)
        return verdict;
    return zen1 && !zen1_is_current(facts, granted) ? blocked_by_minority(facts, replica)
                                                    : check_majority(facts, granted, replica);
}

struct verdict quorum_check_leaving(RULE_ARGUMENTS)
{
    const struct replica *replica = proposal->replica;
    if (is_before_bootstrap(facts))
        return ALLOWED;
    if (proposal->action == REMOVE_POD && may_be_back_as_master(facts, replica))
        return BLOCKED(BLOCKER_BACK_AS_MASTER, .replica = replica);
    if (!is_master(replica->roles))
        return ALLOWED;
    if (proposal->action == EXCLUDE_VOTER)
        return check_retirement(facts, granted, replica);
    return proposal->action == REPLACE_POD ? check_replacement(facts, granted, replica)
                                           : check_removal(facts, granted, replica);
}

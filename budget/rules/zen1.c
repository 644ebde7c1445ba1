#include "budget/rules/zen1.h"

#include "budget/facts/claims.h"

static int majority_of(int masters)
{
    return masters / 2 + 1;
}

bool zen1_applies(const struct facts *facts)
{
    EACH (replica, facts->replicas) {
        if (is_master(replica->roles) && version_is_zen1(facts->journal.distribution, version_of(replica)))
            return true;
    }
    return facts->spec->valid && version_is_zen1(facts->spec->distribution, facts->spec->version);
}

static int planned_masters(const struct facts *facts, const struct granted *granted)
{
    int masters = granted->recreated_masters;
    EACH (set, facts->sets)
        masters += is_master(granted->sets[set->index].roles) ? planned_replicas(granted, set) : 0;
    /* A pod may have started as a master just before its set lost that role, which is allowed before the bootstrap. */
    EACH (replica, facts->replicas)
        masters += replica->within_replicas && is_master(replica->roles) &&
                   !is_master(granted->sets[replica->set->index].roles);
    return masters;
}

static int joined_masters(const struct facts *facts)
{
    int masters = 0;
    EACH (replica, facts->replicas)
        masters += replica->within_replicas && replica->was_member && is_master(replica->roles);
    return masters;
}

bool zen1_misses_set_of_masters(const struct facts *facts)
{
    EACH (member, facts->journal.members) {
        if (removal_find(&facts->journal.removals, member->name) != NULL)
            continue;
        const struct set_state *set = set_of_pod(facts, member->name);
        const struct replica *replica = find_replica(facts, member->name);
        if (set_is_live(set) && (replica != NULL ? replica->within_replicas : !is_wanted(facts, member->name)))
            continue;
        if (replica != NULL ? is_master(replica->roles) : set != NULL && is_master(set->roles))
            return true;
    }
    return false;
}

/* The first masters start together, so the value that they started with stays while some have yet to join. */
static int minimum_kept_for_late_masters(const struct facts *facts, int joined)
{
    int masters = 0;
    EACH (replica, facts->replicas)
        masters += replica->within_replicas && is_master(replica->roles);
    int kept =
        facts->journal.minimum_masters > 0 ? facts->journal.minimum_masters : facts->view->startup.minimum_masters;
    kept = kept < majority_of(masters) ? kept : majority_of(masters);
    return kept <= joined ? kept : 0;
}

/* The last of two masters could not go on alone, so the value falls to 1 before the other leaves. */
int zen1_live_minimum(const struct facts *facts, const struct granted *granted)
{
    if (!zen1_applies(facts))
        return 0;
    const struct replica *retiring = find_replica(facts, granted->journal->retiring_master);
    int masters = joined_masters(facts);
    if (masters == 2 && retiring != NULL && retiring->within_replicas && retiring->was_member)
        return 1;
    int kept = minimum_kept_for_late_masters(facts, masters);
    return kept > majority_of(masters) ? kept : majority_of(masters);
}

int zen1_startup_minimum(const struct facts *facts, const struct granted *granted)
{
    if (!zen1_applies(facts))
        return 0;
    if (facts->journal.uuid == NULL)
        return majority_of(granted->journal->initial_masters.count);
    /* A master on an empty disk must never be a majority by itself, not even one that is on its way out. */
    int masters = planned_masters(facts, granted);
    EACH (replica, facts->replicas)
        masters += !replica->within_replicas && !replica->was_member && is_master(replica->roles);
    int minimum = masters == joined_masters(facts) ? zen1_live_minimum(facts, granted) : majority_of(masters);
    int written = facts->view->startup.minimum_masters;
    return minimum < written && zen1_misses_set_of_masters(facts) ? written : minimum;
}

int zen1_minimum_in_effect(const struct facts *facts)
{
    const int *values = facts->engine->minimum_masters;
    return values[LAYER_TRANSIENT] != 0 ? values[LAYER_TRANSIENT] : values[LAYER_PERSISTENT];
}

bool zen1_is_current(const struct facts *facts, const struct granted *granted)
{
    int seen = granted->journal->minimum_masters;
    return (seen == MINIMUM_OBSOLETE ? zen1_minimum_in_effect(facts) : seen) == zen1_live_minimum(facts, granted) &&
           facts->view->startup.minimum_masters == zen1_startup_minimum(facts, granted);
}

/* A master that has joined before is as good as new if it has come back on another disk. */
static bool may_start_empty(const struct facts *facts, const struct replica *replica)
{
    const struct pod *pod = replica->pod;
    /* A sole master that restarted just after the minimum was raised for a second one waits for that one. */
    if (pod != NULL && !pod->terminating && pod->has_crashed && replica->was_member && joined_masters(facts) == 1)
        return false;
    if (pod != NULL && !pod->terminating && (pod->problem != NULL || pod->ready))
        return false;
    return !has_marked_claim(replica) || has_terminating_claim(replica);
}

/* Two new masters could elect each other, so each is added only once the one before it has joined. */
static bool may_add_master(const struct facts *facts, const struct granted *granted)
{
    if (!zen1_applies(facts))
        return granted->journal->initial_masters.count == 0;
    /* Pods that drain are not restarted, so they do not take up a master role that their set's template has. */
    int never_masters = 0;
    EACH (replica, facts->replicas) {
        if (replica->within_replicas && is_master(replica->roles) && may_start_empty(facts, replica))
            return false;
        never_masters += (is_to_be_scaled_down(replica) || replica->replacement == REPLACEMENT_DUE ||
                          (replica->within_replicas && has_terminating_claim(replica))) &&
                         is_master(granted->sets[replica->set->index].roles) && !is_master(replica->roles);
    }
    /* Under version 7 a master that has given up its vote may be waiting for the very budget that a new one brings. */
    bool retiring =
        find_replica(facts, granted->journal->retiring_master) != NULL && !(facts->trusted && !facts->engine->zen1);
    /* An earlier pass may have raised the value for this very master, and ended before it added the pod. */
    bool is_raised = granted->journal->minimum_masters == zen1_live_minimum(facts, granted) &&
                     facts->view->startup.minimum_masters == majority_of(planned_masters(facts, granted) + 1);
    return planned_masters(facts, granted) - never_masters == joined_masters(facts) && !retiring &&
           (is_raised || zen1_is_current(facts, granted));
}

struct verdict zen1_check_new_master(RULE_ARGUMENTS)
{
    const struct journal *journal = granted->journal;
    /* A member whose StatefulSet was deleted is no new master. */
    bool is_new =
        removal_find(&journal->removals, proposal->pod) != NULL || named_find(&journal->members, proposal->pod) == NULL;
    if (is_master(granted->sets[proposal->set->index].roles) && facts->journal.uuid != NULL && is_new &&
        !may_add_master(facts, granted))
        return BLOCKED(MESSAGE_NONE);
    return ALLOWED;
}

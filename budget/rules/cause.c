#include "budget/rules/cause.h"

#include "budget/facts/claims.h"
#include "budget/facts/intent.h"
#include "budget/facts/outside.h"
#include "budget/machines/removal.h"

/* Before the controller has seen the template, a deleted pod would come back on the old one. */
static bool can_restart(const struct replica *replica)
{
    return is_available(replica) && needs_restart(replica) && has_current_template(replica->set) &&
           replica->set->live->observed;
}

bool cause_is_restart(RULE_ARGUMENTS)
{
    return can_restart(proposal->replica);
}

bool cause_is_repair(RULE_ARGUMENTS)
{
    const struct replica *replica = proposal->replica;
    return replica->presence == POD_DOWN && (is_outdated(replica) || replica->pod->old_certificates) &&
           !replica->suspended && replica->set->live->observed;
}

/* Two masters have no majority to keep, and an old one may be refused by a new one. They go together once nothing else
 * is left and the version is known to start, so that a mistyped version still stops at one pod. */
bool cause_is_master_pair(RULE_ARGUMENTS)
{
    const struct spec *spec = facts->spec;
    int masters = 0;
    EACH (replica, facts->replicas) {
        bool ready = is_master(replica->roles)
                         ? can_restart(replica) && version_compare(replica->pod->version, spec->version) < 0
                         : is_available(replica) && is_staying(replica) && !needs_restart(replica);
        if (!ready)
            return false;
        masters += is_master(replica->roles);
    }
    return masters == 2 && is_master(proposal->replica->roles) &&
           version_compare(facts->journal.started, spec->version) == 0 && spec->max_unavailable > 0;
}

bool cause_is_suspension(RULE_ARGUMENTS)
{
    const struct replica *replica = proposal->replica;
    const struct pod *pod = replica->pod;
    return replica->suspended && replica->within_replicas && pod != NULL && !pod->terminating && pod->ever_started;
}

bool cause_is_hibernation(RULE_ARGUMENTS)
{
    return facts->spec->hibernate && proposal->replica->within_replicas;
}

/* A Ready master is in a cluster, whatever the silence of the engine suggests. */
bool cause_is_rebootstrap(RULE_ARGUMENTS)
{
    const struct replica *replica = proposal->replica;
    return facts->journal.uuid == NULL && facts->journal.abandoned_uuid != NULL && !facts->engine->answered &&
           is_master(replica->roles) && replica->pod != NULL && !replica->pod->terminating && !replica->pod->ready;
}

/* A StatefulSet can give up only the pod at either end of its range. */
bool cause_is_scale_down(RULE_ARGUMENTS)
{
    const struct replica *replica = proposal->replica;
    if (!is_to_be_scaled_down(replica))
        return false;
    if (is_outside(replica))
        return outside_ahead_of(facts, replica) == NULL || is_stopped(granted, outside_ahead_of(facts, replica));
    const struct planned_set *planned = &granted->sets[replica->set->index];
    return replica->ordinal == (replica->ordinal >= replica->set->wanted_end ? planned->end - 1 : planned->first);
}

/* The facts want fewer pods in such a set only where the engine shows that the other side has let them go. */
bool cause_is_move(RULE_ARGUMENTS)
{
    return facts->journal.move.state == MOVE_GIVING && !is_outside(proposal->replica) &&
           cause_is_scale_down(facts, granted, proposal);
}

bool cause_is_replacement(RULE_ARGUMENTS)
{
    return proposal->replica->replacement == REPLACEMENT_DUE;
}

bool cause_is_recorded_claim(RULE_ARGUMENTS)
{
    return removal_state(facts, granted->journal, proposal->claim->pod) == REMOVAL_DELETING_CLAIMS;
}

bool cause_is_unwanted_claim(RULE_ARGUMENTS)
{
    const struct claim *claim = proposal->claim;
    const struct set_state *set = find_set(facts, claim->set);
    return set != NULL && set->live == NULL && find_replica(facts, claim->pod) == NULL &&
           (claim->storage_shape != set->group->storage_shape ||
            claim->requested != bytes_wanted(set->group, claim->template));
}

bool cause_is_begun_drain(RULE_ARGUMENTS)
{
    const struct replica *replica = proposal->replica;
    return is_to_be_scaled_down(replica) && (has_begun_to_leave(granted->journal, replica) || !is_available(replica));
}

bool cause_is_lost_volume(RULE_ARGUMENTS)
{
    const struct replica *replica = proposal->replica;
    return replica->replacement == REPLACEMENT_DUE || (replica->within_replicas && has_terminating_claim(replica));
}

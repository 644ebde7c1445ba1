#include "budget/rules/identity.h"

/* Adding pods, writing templates and deleting what no pod uses never wait for the engine. */
static bool touches_members(const struct proposal *proposal)
{
    return proposal->replica != NULL || (proposal->action == DELETE_CLAIM && proposal->cause == FOR_EDIT);
}

/* Reverting the edit that led to another cluster takes these, and none of them stops an engine. */
static bool brings_pods_back(const struct proposal *proposal)
{
    return proposal->action == ADD_POD || proposal->action == WRITE_TEMPLATE ||
           (proposal->cause == FOR_REPAIR && !proposal->replica->pod->running);
}

struct verdict identity_check_uuid(RULE_ARGUMENTS)
{
    if (facts->journal.foreign_uuid != NULL && !(engine_is_silent(facts) && brings_pods_back(proposal)))
        return BLOCKED(BLOCKER_FOREIGN_UUID, .name = facts->journal.foreign_uuid);
    if (touches_members(proposal) && !engine_covers(facts->engine, DEPTH_MEMBERS))
        return NEEDS(DEPTH_MEMBERS);
    return ALLOWED;
}

/* Until the cluster has formed, the only masters that are added are the initial ones. */
struct verdict identity_check_new_master(RULE_ARGUMENTS)
{
    if (is_master(granted->sets[proposal->set->index].roles) && facts->journal.uuid == NULL &&
        !names_have(&granted->journal->initial_masters, proposal->pod))
        return BLOCKED(MESSAGE_NONE);
    return ALLOWED;
}

#include "budget/rules/move.h"

#include "budget/facts/move.h"
#include "budget/facts/outside.h"
#include "crd/names.h"

/* A shard whose index needs a plugin fails on a node without it. */
static struct verdict check_plugins(const struct facts *facts, const struct replica *leaving)
{
    const struct node_info *theirs = find_node_info(facts->engine, leaving->name);
    EACH (replica, facts->replicas) {
        if (theirs == NULL || !is_staying(replica) || replica->node == NULL ||
            class_of(replica->roles) != class_of(leaving->roles))
            continue;
        const struct node_info *ours = find_node_info(facts->engine, replica->node->id);
        for (int i = 0; ours != NULL && i < theirs->plugins.count; i++) {
            if (!names_have(&ours->plugins, theirs->plugins.items[i]))
                return BLOCKED(BLOCKER_PLUGIN_MISSING, .replica = replica, .name = theirs->plugins.items[i]);
        }
    }
    return ALLOWED;
}

/* The source's clients and restarting nodes find the target's pods only through the source's Services. */
static struct verdict check_forwarding(const struct facts *facts, const struct proposal *proposal)
{
    const struct other_side *other = &facts->view->other;
    if (other->state != MOVE_GIVING || other->is_forwarded || proposal->action == DRAIN_POD)
        return ALLOWED;
    return other->forwarding_failure != NULL ? BLOCKED(BLOCKER_FORWARDING_FAILED, .detail = other->forwarding_failure)
                                             : BLOCKED(BLOCKER_FORWARDING);
}

/* A move that was taken back and begun again leaves a set with its low ordinals, which exist twice by then. It can grow
 * only upwards, while the other side shrinks from the top, so waiting for those ordinals could last for ever. */
static struct verdict check_new_pod(const struct facts *facts, const struct proposal *proposal)
{
    const struct move_record *move = &facts->journal.move;
    const struct join_spec *join = facts->spec->join;
    int ordinal = name_ordinal(proposal->pod);
    bool counts_down = ordinal < proposal->set->first || ordinal == proposal->set->wanted_end - 1;
    bool is_taken = !move->is_source && join != NULL && join->keeps_ordinals && counts_down &&
                    outside_has_ordinal(facts, proposal->set->group->name, ordinal);
    return move->has_counted && !is_taken ? ALLOWED : BLOCKED(MESSAGE_NONE);
}

/* A source has no seeds, so it reaches the engine only through its own pods. */
static bool is_last_way_to_engine(const struct facts *facts, const struct granted *granted,
                                  const struct replica *replica)
{
    if (facts->journal.move.state != MOVE_TAKING || !facts->journal.move.is_source || is_outside(replica) ||
        !move_is_external(facts->spec, &facts->journal))
        return false;
    EACH (other, facts->replicas) {
        if (other != replica && !is_outside(other) && is_available(other) && !is_draining(granted, other))
            return false;
    }
    return is_available(replica);
}

struct verdict move_check(RULE_ARGUMENTS)
{
    const struct move_record *move = &facts->journal.move;
    if (move_only_follows(move))
        return BLOCKED(MESSAGE_NONE);
    if (move->state == MOVE_TAKING && proposal->action == ADD_POD)
        return check_new_pod(facts, proposal);
    if (proposal->action == DRAIN_POD && is_last_way_to_engine(facts, granted, proposal->replica))
        return BLOCKED(MESSAGE_NONE);
    if (proposal->replica == NULL || !is_outside(proposal->replica))
        return ALLOWED;
    /* Such a write could lift the exclusions of a node that is being shut down, which this side cannot bring back. */
    if (proposal->action == REMOVE_POD && facts->view->engine_write_may_land)
        return BLOCKED(BLOCKER_LATE_WRITE, .replica = proposal->replica);
    if (move->is_source)
        return ALLOWED;

    struct verdict verdict = check_plugins(facts, proposal->replica);
    return verdict.kind == ALLOW ? check_forwarding(facts, proposal) : verdict;
}

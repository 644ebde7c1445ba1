#include "budget/guard/guard.h"

#include "budget/guard/table.h"
#include "crd/names.h"

#include <assert.h>

struct guard guard_new(struct arena *arena, const struct facts *facts, struct plan *plan)
{
    struct granted granted = {
        .journal = &plan->journal,
        .stopped = ARENA_ARRAY(arena, bool, facts->replicas.count),
        .draining = ARENA_ARRAY(arena, bool, facts->replicas.count),
        .sets = ARENA_ARRAY(arena, struct planned_set, facts->sets.count),
    };
    EACH (set, facts->sets)
        granted.sets[set->index] = (struct planned_set){set->first, set->end, set->roles};
    return (struct guard){.arena = arena, .facts = facts, .plan = plan, .granted = granted};
}

struct guard guard_copy(const struct guard *guard)
{
    struct guard copy = {.arena = guard->arena, .facts = guard->facts, .plan = guard->plan, .granted = guard->granted};
    size_t replica_bytes = sizeof(bool) * (size_t)guard->facts->replicas.count;
    copy.granted.stopped = arena_copy(guard->arena, guard->granted.stopped, replica_bytes);
    copy.granted.draining = arena_copy(guard->arena, guard->granted.draining, replica_bytes);
    copy.granted.sets =
        arena_copy(guard->arena, guard->granted.sets, sizeof(struct planned_set) * (size_t)guard->facts->sets.count);
    return copy;
}

static const struct way *way_of(const struct proposal *proposal)
{
    const struct way *way = WAYS;
    while (way < WAYS + WAY_COUNT && (way->action != proposal->action || way->cause != proposal->cause))
        way++;
    assert(way < WAYS + WAY_COUNT);
    return way;
}

/* An allowed verdict has the warning about a shard, or else the last one. */
static struct verdict check(const struct guard *guard, const struct proposal *proposal, message_list *warnings)
{
    const struct facts *facts = guard->facts;
    const struct way *way = way_of(proposal);
    if (way->condition != NULL && !way->condition(facts, &guard->granted, proposal))
        return (struct verdict){.kind = BLOCK, .rule = RULE_CAUSE};
    /* The next pass is likely to need the routing table for the same pod, and can then read it at once. */
    if (proposal->replica != NULL && facts->engine->asked >= DEPTH_SHARDS)
        plan_ask(guard->plan, facts->engine, DEPTH_SHARDS);
    struct verdict allowed = ALLOWED;
    for (const struct rule *rule = RULES; rule < RULES + RULE_COUNT; rule++) {
        if (!rule_applies(rule, way))
            continue;
        struct verdict verdict = rule->check(facts, &guard->granted, proposal);
        verdict.rule = rule->name;
        if (verdict.kind == READ_MORE)
            plan_ask(guard->plan, facts->engine, verdict.depth);
        if (verdict.kind == READ_MORE || (verdict.kind == BLOCK && !is_waived(facts, rule->waiver)))
            return verdict;
        if (verdict.warning.kind != MESSAGE_NONE) {
            allowed.warning = allowed.warning.shard != NULL ? allowed.warning : verdict.warning;
            *LIST_ADD(guard->arena, *warnings) = verdict.warning;
        }
    }
    return allowed;
}

struct verdict guard_try(const struct guard *guard, struct proposal proposal)
{
    return check(guard, &proposal, &(message_list){0});
}

static void count_as_done(struct granted *granted, const struct proposal *proposal)
{
    const struct replica *replica = proposal->replica;
    struct planned_set *planned = NULL;
    switch (proposal->action) {
    case ADD_POD:
        planned = &granted->sets[proposal->set->index];
        if (name_ordinal(proposal->pod) == planned->end)
            planned->end++;
        else
            planned->first--;
        break;
    case WRITE_TEMPLATE:
        granted->sets[proposal->set->index].roles = proposal->source->group->roles;
        break;
    case DRAIN_POD:
        granted->draining[replica->index] = true;
        break;
    case REMOVE_POD:
        planned = &granted->sets[replica->set->index];
        if (replica->ordinal >= replica->set->wanted_end)
            planned->end--;
        else
            planned->first++;
        granted->stopped[replica->index] = true;
        break;
    case STOP_POD:
    case REPLACE_POD:
        granted->stopped[replica->index] = true;
        break;
    case DELETE_CLAIM:
    case EXCLUDE_VOTER:
    case DELETE_OBJECT:
        break;
    }
}

struct verdict guard_propose(struct guard *guard, struct proposal proposal)
{
    struct allowed_proposal allowed = {.proposal = proposal};
    struct verdict verdict = check(guard, &proposal, &allowed.warnings);
    if (verdict.kind != ALLOW)
        return verdict;
    count_as_done(&guard->granted, &proposal);
    /* A stage makes the steps for these three itself, since they stop and delete nothing. */
    if (proposal.action != ADD_POD && proposal.action != WRITE_TEMPLATE && proposal.action != DRAIN_POD)
        *LIST_ADD(guard->arena, guard->pending) = allowed;
    return verdict;
}

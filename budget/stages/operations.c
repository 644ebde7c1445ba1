#include "budget/stages/operations.h"

#include "budget/facts/intent.h"
#include "budget/facts/migration.h"
#include "crd/names.h"

static void list_additions(struct planner *p, const struct set_state *set)
{
    for (int ordinal = set->wanted_first; ordinal < set->wanted_end; ordinal++) {
        const struct set *live = set->live;
        if (live != NULL && ordinal >= live->first_ordinal && ordinal < live->first_ordinal + live->replicas)
            continue;
        bool asked_for = ordinal >= p->granted->sets[set->index].first && ordinal < p->granted->sets[set->index].end;
        *LIST_ADD(p->arena, p->plan.operations) = (struct operation){
            OPERATION_ADD, name_of_pod(p->arena, set->name, ordinal), asked_for ? STAGE_BEGUN : STAGE_PENDING};
    }
}

static struct operation removal_of(const struct planner *p, const struct replica *replica)
{
    struct operation operation = {OPERATION_REMOVE, replica->name, STAGE_PENDING};
    if (is_stopped(p->granted, replica) || !replica->within_replicas)
        operation.stage = STAGE_EMPTY;
    else if (p->plan.phase == PHASE_STALLED && text_equal(p->engine->explanation.question.node, replica->name))
        operation.stage = STAGE_STALLED;
    else if (has_begun_to_leave(p->journal, replica) || is_steered(p->journal, replica))
        operation.stage = STAGE_BEGUN;
    return operation;
}

static int count_shards_to_drain(const struct planner *p)
{
    int copies = 0;
    EACH (replica, p->facts->replicas) {
        if (!is_being_emptied(p->journal, replica))
            continue;
        if (!p->facts->trusted || p->engine->asked < DEPTH_SHARDS)
            return -1;
        copies += replica->shards.count;
    }
    return copies;
}

void operations_list(struct planner *p)
{
    p->plan.shards_to_drain = count_shards_to_drain(p);
    if (!p->spec->valid || p->journal->hibernated.count > 0 || p->plan.phase >= PHASE_READY)
        return;
    EACH (set, p->facts->sets)
        list_additions(p, set);
    EACH (replica, p->facts->replicas) {
        const struct pod *pod = replica->pod;
        struct operation operation = {OPERATION_RESTART, replica->name, STAGE_BEGUN};
        if (is_outside(replica))
            continue;
        if (replica->intent == INTENT_REMOVE)
            operation = removal_of(p, replica);
        else if (pod != NULL && (needs_restart(replica) || replica->intent == INTENT_REPLACE))
            operation.stage = is_stopped(p->granted, replica) || pod->terminating ? STAGE_BEGUN : STAGE_PENDING;
        else if (!replica->was_member)
            operation.kind = OPERATION_ADD;
        else if (named_find(&p->journal->wave, replica->name) == NULL)
            continue;
        *LIST_ADD(p->arena, p->plan.operations) = operation;
    }
}

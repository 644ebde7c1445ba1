/* Lists the pods that have yet to be added, restarted or removed, for status.inProgressOperations. */
#include "budget/planner.h"
#include "crd/names.h"

static void list_additions(struct planner *p, const struct lane *lane)
{
    for (int ordinal = lane->wanted_first; ordinal < lane->wanted_end; ordinal++) {
        const struct set *set = lane->set;
        if (set != NULL && ordinal >= set->first_ordinal && ordinal < set->first_ordinal + set->replicas)
            continue;
        bool asked_for = ordinal >= lane->first && ordinal < lane->end;
        *LIST_ADD(p->arena, p->plan.operations) = (struct operation){
            OPERATION_ADD, name_of_pod(p->arena, lane->name, ordinal), asked_for ? STAGE_BEGUN : STAGE_PENDING};
    }
}

static struct operation removal_of(const struct planner *p, const struct slot *slot)
{
    struct operation operation = {OPERATION_REMOVE, slot->name, STAGE_PENDING};
    if (slot->chosen || !slot->placed)
        operation.stage = STAGE_EMPTY;
    else if (p->plan.phase == PHASE_STALLED && text_equal(p->engine->explanation.question.node, slot->name))
        operation.stage = STAGE_STALLED;
    else if (has_begun_to_leave(p, slot))
        operation.stage = STAGE_BEGUN;
    return operation;
}

static int count_shards_to_drain(const struct planner *p)
{
    int copies = 0;
    EACH (slot, p->slots) {
        if (!exclusion_is_ours(p, slot->name))
            continue;
        if (!p->trusted || p->engine->asked < DEPTH_SHARDS)
            return -1;
        copies += slot->shards.count;
    }
    return copies;
}

void operations_list(struct planner *p)
{
    p->plan.shards_to_drain = count_shards_to_drain(p);
    if (!p->spec->valid || p->journal->hibernated.count > 0 || p->plan.phase >= PHASE_READY)
        return;
    EACH (lane, p->lanes)
        list_additions(p, lane);
    EACH (slot, p->slots) {
        const struct pod *pod = slot->pod;
        struct operation operation = {OPERATION_RESTART, slot->name, STAGE_BEGUN};
        if (slot->leaving || !slot->placed || slot->lane->group == NULL)
            operation = removal_of(p, slot);
        else if (pod != NULL && (pod->revision != slot->lane->group->revision || slot->condemned || slot->remounts ||
                                 pod->old_certificates))
            operation.stage = slot->chosen || pod->terminating ? STAGE_BEGUN : STAGE_PENDING;
        else if (!slot->joined)
            operation.kind = OPERATION_ADD;
        else if (named_find(&p->journal->wave, slot->name) == NULL)
            continue;
        *LIST_ADD(p->arena, p->plan.operations) = operation;
    }
}

#include "budget/guard/emit.h"

#include "budget/facts/claims.h"
#include "budget/machines/retirement.h"
#include "budget/rules/data.h"

static void emit(struct guard *guard, struct step step)
{
    *LIST_ADD(guard->arena, guard->plan->steps) = step;
    *LIST_ADD(guard->arena, guard->emitted_steps) = step;
}

/* Pods that leave one set together share a step. */
static void scale_down(struct guard *guard, const struct set_state *set, int first, int replicas)
{
    struct step step = {STEP_SCALE_DOWN, set->name, .first_ordinal = first, .replicas = replicas};
    EACH (earlier, guard->plan->steps) {
        if (earlier->kind == STEP_SCALE_DOWN && text_equal(earlier->name, set->name)) {
            *earlier = step;
            *LIST_ADD(guard->arena, guard->emitted_steps) = step;
            return;
        }
    }
    emit(guard, step);
}

/* Deleting the pod as well as lowering the partition could bring it back before the controller has seen the new one. */
static void restart(struct guard *guard, const struct replica *replica)
{
    named_set(guard->arena, &guard->plan->journal.wave, replica->name, replica->pod->uid);
    bool by_partition = replica->set->live->partition != ON_DELETE && is_outdated(replica);
    guard->plan->journal.wave_by_partition |= by_partition;
    if (by_partition)
        emit(guard, (struct step){STEP_LOWER_PARTITION, replica->set->name, .partition = partition_index(replica)});
    else
        emit(guard, (struct step){STEP_DELETE_POD, replica->pod->name, .unchanged = true});
}

/* A set stops as a whole, so its step is made only if every one of its pods has been granted. */
static void hibernate(struct guard *guard, const struct set_state *set)
{
    struct journal *journal = &guard->plan->journal;
    EACH (replica, guard->facts->replicas) {
        if (replica->set == set && replica->within_replicas && !is_stopped(&guard->granted, replica))
            return;
    }
    struct hibernated_set *record = NULL;
    EACH (earlier, journal->hibernated)
        record = text_equal(earlier->set, set->name) ? earlier : record;
    if (record == NULL)
        record = LIST_ADD(guard->arena, journal->hibernated);
    *record = (struct hibernated_set){set->name, set->live->replicas};
    scale_down(guard, set, set->live->first_ordinal, 0);
}

static void stop(struct guard *guard, const struct replica *replica, enum cause cause)
{
    named_list *wave = &guard->plan->journal.wave;
    if (cause == FOR_EDIT || cause == FOR_MASTER_PAIR) {
        restart(guard, replica);
    } else if (cause == FOR_HIBERNATE) {
        hibernate(guard, replica->set);
    } else {
        if (cause == FOR_REPAIR && named_find(wave, replica->name) != NULL)
            named_set(guard->arena, wave, replica->name, replica->pod->uid);
        /* A pod that is stopped for being down is not down any more if it has started or joined since. */
        emit(guard, (struct step){STEP_DELETE_POD, replica->pod->name, .unchanged = cause != FOR_SUSPEND});
    }
}

static void remove_pod(struct guard *guard, const struct replica *replica)
{
    const struct facts *facts = guard->facts;
    struct removal record = {replica->name, replica->node_id, .recheck = data_needs_recheck(facts, replica)};
    EACH (item, replica->claims) {
        const struct claim *claim = *item;
        /* With no engine to ask, a volume is recorded only if Drover's own template made it or it is being deleted.
         * It goes once the cluster has formed. */
        if (!claim_is_foreign(facts, claim) &&
            (facts->trusted || !claim->bound || claim->terminating || claim_is_unused(claim)))
            named_set(guard->arena, &record.claims, claim->name, claim->uid);
    }
    *LIST_ADD(guard->arena, guard->plan->journal.removals) = record;
    const struct set_state *set = replica->set;
    scale_down(guard, set, guard->granted.sets[set->index].first, planned_replicas(&guard->granted, set));
}

/* Whoever runs the other side removes its pods. */
static void release(struct guard *guard, const struct replica *replica)
{
    journal_outside_node(&guard->plan->journal, replica->name)->state =
        replica->node != NULL ? OUTSIDE_RELEASED : OUTSIDE_GONE;
}

/* The claim that the user has named goes last, so that the request is not spent before the others have gone. */
static void replace_pod(struct guard *guard, const struct replica *replica)
{
    const struct claim *named = replica->claim_to_replace;
    bool deletes_claims = named != NULL && !named->terminating;
    struct removal record = {.pod = replica->name, .node_id = replica->node_id};
    EACH (item, replica->claims) {
        const struct claim *claim = *item;
        if (claim->owner == OWNER_OTHER || !(deletes_claims || claim->terminating))
            continue;
        named_set(guard->arena, &record.claims, claim->name, claim->uid);
        if (claim != named && !claim->terminating)
            emit(guard, (struct step){.kind = STEP_DELETE_CLAIM, .name = claim->name});
    }
    removal_erase(&guard->plan->journal.replacements, replica->name);
    *LIST_ADD(guard->arena, guard->plan->journal.replacements) = record;
    if (deletes_claims)
        emit(guard, (struct step){.kind = STEP_DELETE_CLAIM, .name = named->name});
    if (replica->pod != NULL && !replica->pod->terminating)
        emit(guard, (struct step){.kind = STEP_DELETE_POD, .name = replica->name});
}

static void exclude_voter(struct guard *guard, const struct replica *replica)
{
    guard->plan->journal.retiring_master = replica->name;
    if (guard->facts->engine->zen1)
        return;
    const char *id = voter_id(guard->facts, replica);
    journal_record_exclusion(
        guard->arena, &guard->plan->journal,
        (struct sent_exclusion){replica->name, text_or(id, replica->name), guard->facts->view->now_ms});
    emit(guard, (struct step){STEP_EXCLUDE_VOTER, replica->name, .text = id});
}

static void delete_object(struct guard *guard, const struct proposal *proposal)
{
    const struct set_object *object = proposal->object;
    if (object == NULL)
        emit(guard, (struct step){.kind = STEP_DELETE_SET, .name = proposal->set->name});
    else
        emit(guard,
             (struct step){.kind = object->service ? STEP_DELETE_SERVICE : STEP_DELETE_SECRET, .name = object->name});
}

static void emit_proposal(struct guard *guard, const struct proposal *proposal)
{
    switch (proposal->action) {
    case STOP_POD:
        stop(guard, proposal->replica, proposal->cause);
        break;
    case REMOVE_POD:
        if (is_outside(proposal->replica))
            release(guard, proposal->replica);
        else
            remove_pod(guard, proposal->replica);
        break;
    case REPLACE_POD:
        replace_pod(guard, proposal->replica);
        break;
    case DELETE_CLAIM:
        /* It must not have got a volume since, or been fenced by a revert. */
        emit(guard, (struct step){STEP_DELETE_CLAIM, proposal->claim->name, .unchanged = true});
        break;
    case EXCLUDE_VOTER:
        exclude_voter(guard, proposal->replica);
        break;
    case DELETE_OBJECT:
        delete_object(guard, proposal);
        break;
    case ADD_POD:
    case WRITE_TEMPLATE:
    case DRAIN_POD:
        break;
    }
}

void guard_emit(struct guard *guard)
{
    EACH (allowed, guard->pending) {
        EACH (warning, allowed->warnings) {
            steps_add(guard->arena, guard->plan, STEP_WARNING, NULL)->event = *warning;
            *LIST_ADD(guard->arena, guard->plan->hints) = *warning;
        }
    }
    EACH (allowed, guard->pending)
        emit_proposal(guard, &allowed->proposal);
    guard->pending.count = 0;
}

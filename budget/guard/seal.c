#include "budget/guard/seal.h"

#include <assert.h>
#include <string.h>

static bool was_emitted(const struct guard *guard, const struct step *step)
{
    EACH (emitted, guard->emitted_steps) {
        if (emitted->kind == step->kind && text_equal(emitted->name, step->name) &&
            emitted->replicas == step->replicas && emitted->first_ordinal == step->first_ordinal &&
            emitted->partition == step->partition)
            return true;
    }
    return false;
}

/* Returns true if the step would take this replica out of its set, or let the StatefulSet controller restart it. */
static bool would_stop(const struct step *step, const struct replica *replica)
{
    const struct set *set = replica->set->live;
    bool sets_range = step->kind == STEP_SCALE || step->kind == STEP_WRITE_SET || step->kind == STEP_SAVE_SET;
    if (sets_range &&
        (replica->ordinal < step->first_ordinal || replica->ordinal >= step->first_ordinal + step->replicas))
        return true;
    bool uncovers = !set->deployment && step->partition != ON_DELETE && partition_index(replica) >= step->partition;
    if (step->kind == STEP_WRITE_SET)
        return uncovers;
    return step->kind == STEP_SET_PARTITION && uncovers && replica->pod != NULL && !replica->pod->terminating &&
           replica->pod->controller_revision != set->update_revision &&
           (set->partition == ON_DELETE || partition_index(replica) < set->partition);
}

static bool is_guarded(const struct guard *guard, const struct step *step)
{
    if (step_is_destructive(step->kind))
        return was_emitted(guard, step);
    EACH (replica, guard->facts->replicas) {
        if (replica->within_replicas && text_equal(replica->set->name, step->name) && would_stop(step, replica))
            return false;
    }
    return true;
}

/* Returns true if a step would do harm if the view were stale. The journal write before it fails in that case. */
static bool needs_fence(const struct view *view, const struct step *step)
{
    switch (step->kind) {
    case STEP_NOTICE:
    case STEP_WARNING:
    case STEP_WRITE_CONFIG:
    case STEP_TRY_TEMPLATE:
    case STEP_WRITE_BUDGET:
    case STEP_DISOWN_SECRET:
    case STEP_DELETE_STALE_CREDENTIAL:
    case STEP_FLUSH:
        return false;
    case STEP_RESIZE_CLAIM:
        /* A disk that is filling is asked to grow again and again, and a refusal must leave the status as it is. */
        return !step->is_optional;
    case STEP_WRITE_STARTUP:
        return !text_is_empty(step->startup.initial_masters) || text_is_empty(view->startup.initial_masters) ||
               view->journal.uuid != NULL;
    case STEP_SCALE:
        /* An empty set may have been stopped for a hibernation that the view does not show yet. */
        EACH (set, view->sets) {
            if (text_equal((*set)->name, step->name))
                return step->first_ordinal != (*set)->first_ordinal || (*set)->replicas == 0;
        }
        return true;
    default:
        return true;
    }
}

static bool withdraws_note(const struct step *step)
{
    return step->kind == STEP_NOTE_MOVE && text_equal(step->text, MOVE_NOTE_WITHDRAWN);
}

static void put_checks_first(struct plan *plan)
{
    struct step *steps = plan->steps.items;
    for (int at = 0; at < plan->steps.count; at++) {
        struct step step = steps[at];
        if (!step.is_check)
            continue;
        memmove(steps + 1, steps, sizeof(*steps) * (size_t)at);
        steps[0] = step;
    }
}

void guard_seal(const struct guard *guard)
{
    struct plan *plan = guard->plan;
    const struct view *view = guard->facts->view;
    assert(guard->pending.count == 0);
    bool record = journal_hash(&plan->journal) != journal_hash(&view->journal);
    record |= plan->journal.counter == 0 && plan->steps.count > 0;
    EACH (step, plan->steps) {
        assert(is_guarded(guard, step));
        assert(!step_writes_to_engine(step->kind) || !move_only_follows(&view->journal.move) || withdraws_note(step));
        record |= needs_fence(view, step);
    }
    if (record) {
        /* The initial masters are withdrawn before the UUID is recorded, so that no crash leaves both in place. */
        const struct step *first = plan->steps.items;
        bool withdraws = plan->steps.count > 0 && first->kind == STEP_WRITE_STARTUP && !needs_fence(view, first);
        steps_insert(guard->arena, plan, withdraws ? 1 : 0, STEP_RECORD, NULL);
        plan->journal.counter++;
    }
    put_checks_first(plan);
}

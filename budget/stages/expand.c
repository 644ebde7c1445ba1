#include "budget/stages/expand.h"

#include "budget/facts/claims.h"
#include "budget/stages/sets.h"
#include "budget/stages/wave.h"

/* The size that a claim has yet to reach, or 0. Only a bound claim can be resized. */
static int64_t goal_of(struct planner *p, const struct claim *claim)
{
    const struct set_state *set = find_set(p->facts, claim->set);
    int64_t wanted = set != NULL && set->group != NULL ? bytes_required(set->group, claim->template) : 0;
    if (claim->capacity == 0 || claim->capacity >= wanted || claim->terminating || claim_is_foreign(p->facts, claim))
        return 0;
    const struct replica *replica = find_replica(p->facts, claim->pod);
    return replica != NULL && is_staying(replica) ? wanted : 0;
}

/* Returns true if a claim of this set is growing. A `set` of NULL means any set. */
static bool is_growing(struct planner *p, const char *set)
{
    EACH (claim, p->view->claims) {
        if ((set == NULL || text_equal((*claim)->set, set)) && goal_of(p, *claim) != 0)
            return true;
    }
    return false;
}

bool expand_is_done(struct planner *p)
{
    EACH (set, p->facts->sets) {
        if (has_small_template(set))
            return false;
    }
    return !is_growing(p, NULL);
}

void expand_claims(struct planner *p)
{
    EACH (item, p->view->claims) {
        const struct claim *claim = *item;
        int64_t goal = goal_of(p, claim);
        /* Kubernetes lets a request that has failed be lowered again. */
        if (goal == 0 || claim->requested == goal || (claim->requested > goal && claim->growth_failure == NULL))
            continue;
        add_step(p, STEP_RESIZE_CLAIM, claim->name)->bytes = goal;
        add_event(p, STEP_NOTICE, MESSAGE(STATUS_EXPANDING, .claim = claim));
        report(p, MESSAGE(STATUS_EXPANDING, .claim = claim));
    }
}

void expand_templates(struct planner *p)
{
    if (wave_holds_allocation(p))
        return;
    EACH (set, p->facts->sets) {
        const struct set *live = set->live;
        if (!has_small_template(set) || !live->observed || live->terminating || !has_current_template(set) ||
            is_growing(p, set->name))
            continue;
        *add_step(p, STEP_SAVE_SET, NULL) = (struct step){STEP_SAVE_SET,
                                                          set->name,
                                                          .group = set->group,
                                                          .replicas = live->replicas,
                                                          .first_ordinal = live->first_ordinal,
                                                          .partition = ON_DELETE};
        add_step(p, STEP_ORPHAN_SET, set->name);
        report(p, MESSAGE(STATUS_SAVING_SET, .name = set->name));
        return;
    }
}

bool expand_finish_recreation(struct planner *p)
{
    EACH (item, p->view->set_objects) {
        const struct set_object *saved = *item;
        if (!saved->saves_set)
            continue;
        const struct set_state *set = find_set(p->facts, saved->set);
        const struct set *live = set != NULL ? set->live : NULL;
        /* The Secret cannot be deleted until the right UUID has been read, which must therefore not wait for that. */
        if (live != NULL && p->journal->foreign_uuid != NULL)
            continue;
        p->plan.set_is_away = true;
        bool may_write = p->view->failure == NULL || view_leaves_out_an_object(p->view);
        if (may_write && live == NULL)
            add_step(p, STEP_RESTORE_SET, saved->set);
        else if (may_write && propose(p, PROPOSAL(DELETE_OBJECT, FOR_EDIT, .object = saved)))
            check_range(p, live);
        else if (live == NULL)
            add_hint(p, MESSAGE(HINT_SAVED_SET, .name = saved->name));
        report(p, MESSAGE(STATUS_RESTORING_SET, .name = saved->set));
        return true;
    }
    return false;
}

void expand_explain(struct planner *p)
{
    EACH (item, p->view->claims) {
        const struct claim *claim = *item;
        if (goal_of(p, claim) == 0)
            continue;
        if (claim->growth_failure != NULL)
            report(p, MESSAGE(BLOCKER_EXPANSION_FAILED, .claim = claim, .detail = claim->growth_failure));
        else
            report(p, MESSAGE(STATUS_CLAIM_GROWING, .claim = claim));
    }
}

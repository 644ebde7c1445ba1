/* Grows claims in place, at any health. A StatefulSet's claim templates cannot change, so once its claims have grown it
 * is put into a Secret, deleted without its pods, and created again from that Secret, whatever the spec says by then.
 */
#include "budget/planner.h"
#include "crd/names.h"

/* A driver that can grow a mounted file system has done so by then. */
#define REMOUNT_MS (3 * MINUTE_MS)

int64_t bytes_wanted(const struct group *group, const char *template)
{
    EACH (claim, group->claims) {
        if (text_equal(claim->name, template))
            return claim->bytes;
    }
    return 0;
}

/* The size that a claim has yet to reach, or 0. Only a bound claim can be resized. */
static int64_t goal_of(struct planner *p, const struct claim *claim)
{
    const struct lane *lane = find_lane(p, claim->set);
    int64_t wanted = lane != NULL && lane->group != NULL ? bytes_wanted(lane->group, claim->template) : 0;
    if (claim->capacity == 0 || claim->capacity >= wanted || claim->terminating || is_foreign(p, claim))
        return 0;
    const struct slot *slot = find_slot(p, claim->pod);
    return slot != NULL && slot->placed && !slot->leaving ? wanted : 0;
}

bool expand_needs_remount(const struct planner *p, const struct slot *slot)
{
    EACH (item, slot->claims) {
        int64_t since_ms = (*item)->remount_since_ms;
        if (since_ms != 0 && slot->pod != NULL && slot->pod->created_ms < since_ms &&
            p->view->now_ms - since_ms >= REMOUNT_MS)
            return true;
    }
    return false;
}

static bool has_small_template(const struct lane *lane)
{
    if (lane->set == NULL || lane->group == NULL)
        return false;
    EACH (template, lane->set->claims) {
        if (template->bytes < bytes_wanted(lane->group, template->name))
            return true;
    }
    return false;
}

/* Of one set, or with NULL of any. */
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
    EACH (lane, p->lanes) {
        if (has_small_template(lane))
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
        notice(p, STEP_NOTICE, "Expanding", "Growing claim %s", claim->name);
        say(p, PHASE_APPLYING, "Expanding", "Growing claim %s", claim->name);
    }
}

/* Until then the template's size is one that every claim is known to have, so that a revert moves no data. */
void expand_templates(struct planner *p)
{
    EACH (lane, p->lanes) {
        const struct set *set = lane->set;
        if (!has_small_template(lane) || !set->observed || set->terminating || set->revision != lane->group->revision ||
            is_growing(p, lane->name))
            continue;
        *add_step(p, STEP_SAVE_SET, NULL) = (struct step){STEP_SAVE_SET,
                                                          lane->name,
                                                          .group = lane->group,
                                                          .replicas = set->replicas,
                                                          .first_ordinal = set->first_ordinal,
                                                          .partition = ON_DELETE};
        add_step(p, STEP_ORPHAN_SET, lane->name);
        say(p, PHASE_APPLYING, "Expanding", "Recreating %s with larger claim templates. Its pods stay", lane->name);
        return;
    }
}

bool expand_finish_recreation(struct planner *p)
{
    EACH (item, p->view->set_objects) {
        const struct set_object *stash = *item;
        if (!stash->saves_set)
            continue;
        const struct lane *lane = find_lane(p, stash->set);
        const struct set *set = lane != NULL ? lane->set : NULL;
        p->plan.set_is_away = true;
        bool may_write = p->view->failure == NULL || p->view->failure_kind == FAILURE_NAME_IN_USE;
        if (may_write && set == NULL)
            add_step(p, STEP_RESTORE_SET, stash->set);
        else if (may_write && !set->terminating && set->observed)
            add_step(p, STEP_DELETE_SECRET, stash->name);
        else if (!may_write && set == NULL)
            add_sentence(
                p, arena_printf(p->arena, "To have it made from the spec instead, delete Secret %s", stash->name));
        say(p, PHASE_APPLYING, "Expanding", "Recreating %s with new claim templates. Its pods stay", stash->set);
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
            say(p, PHASE_STALLED, "ExpansionFailed",
                "Claim %s cannot grow: %s. Ask for a smaller size, the old one, or another storage class", claim->name,
                claim->growth_failure);
        else
            say(p, PHASE_APPLYING, "Expanding",
                "Waiting for claim %s to grow. If its Events show that it cannot, ask for the old size or another "
                "storage class",
                claim->name);
    }
}

/* Deletes what nothing uses any more: emptied StatefulSets, and their Secrets and Services. */
#include "budget/planner.h"

static bool is_in_use(struct planner *p, const struct lane *lane)
{
    EACH (slot, p->slots) {
        if (slot->lane == lane)
            return true;
    }
    EACH (release, p->journal->removals) {
        if (lane_of_pod(p, release->pod) == lane)
            return true;
    }
    EACH (name, p->journal->initial_masters) {
        if (lane_of_pod(p, *name) == lane)
            return true;
    }
    return lane->end > lane->first || !lane->set->observed;
}

void sweep_sets(struct planner *p)
{
    EACH (lane, p->lanes) {
        if (lane->group != NULL || lane->set->terminating || is_in_use(p, lane))
            continue;
        add_step(p, STEP_DELETE_SET, lane->name);
        say(p, PHASE_APPLYING, "CleaningUp", "Deleting %s, which is empty", lane->name);
    }
}

/* Only when every pod runs its set's template, so that no pod can be about to mount an older config. */
void sweep_parts(struct planner *p)
{
    EACH (item, p->view->set_objects) {
        const struct set_object *part = *item;
        const struct lane *lane = find_lane(p, part->set);
        if (lane == NULL || (part->revision != 0 && part->revision != lane->set->revision && lane->set->observed))
            add_step(p, part->service ? STEP_DELETE_SERVICE : STEP_DELETE_SECRET, part->name);
    }
    EACH (member, p->view->journal.members) {
        if (find_slot(p, member->name) == NULL)
            named_remove(&p->journal->members, member->name);
    }
}

/* Refuses the mistakes in a group that can be told only from what the group already has. */
#include "budget/groups.h"

static bool has_claims(const struct planner *p, const struct group *group)
{
    EACH (claim, p->view->claims) {
        if (text_equal((*claim)->group, group->name) && (*claim)->cluster_uuid != NULL && !(*claim)->terminating &&
            !is_foreign(p, *claim))
            return true;
    }
    return false;
}

static bool has_pods(const struct planner *p, const struct group *group)
{
    EACH (set, p->view->sets) {
        if (text_equal((*set)->group, group->name) && (*set)->replicas > 0)
            return true;
    }
    EACH (pod, p->view->pods) {
        if (text_equal((*pod)->group, group->name) && !(*pod)->terminating)
            return true;
    }
    return false;
}

/* Kept claims count where the StatefulSet is gone, because it can come back only with the layout that they have. */
static bool already_has_ephemeral_data(const struct planner *p, const struct group *group)
{
    EACH (set, p->view->sets) {
        if (text_equal((*set)->group, group->name) && (*set)->ephemeral && roles_keep_state((*set)->roles))
            return true;
    }
    if (group_has_set(p, group->name))
        return false;
    EACH (pod, p->view->pods) {
        if (text_equal((*pod)->group, group->name) && (*pod)->ephemeral)
            return true;
    }
    EACH (claim, p->view->claims) {
        if (text_equal((*claim)->group, group->name) &&
            layout_of((*claim)->storage_shape) == layout_of(group->storage_shape))
            return true;
    }
    return false;
}

void groups_check(struct planner *p)
{
    if (!p->spec->valid)
        return;
    EACH (group, p->spec->groups) {
        if (group->count_left_out && (has_pods(p, group) || has_claims(p, group))) {
            say(p, PHASE_INVALID, "Invalid",
                "%s.count: is required, because group %s has pods or data. `count: 0` empties it", group->path,
                group->name);
            p->halted = true;
        }
        if (group->misplaced_data != NULL && !already_has_ephemeral_data(p, group)) {
            say(p, PHASE_INVALID, "Invalid", "%s: %s", group->path, group->misplaced_data);
            p->halted = true;
        }
    }
}

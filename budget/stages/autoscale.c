#include "budget/stages/autoscale.h"

#include "budget/facts/capacity.h"
#include "crd/names.h"

static const struct node_set_scale *find_scale(const struct planner *p, const struct group *group)
{
    EACH (scale, p->view->scales) {
        if (text_equal(scale->group, group->name))
            return scale;
    }
    return NULL;
}

/* Only its claim tells of a member that has yet to come back after its resource was deleted. */
static bool has_member_from(const struct planner *p, const struct group *group, int count)
{
    EACH (item, p->view->claims) {
        const struct claim *claim = *item;
        int index = name_ordinal(claim->pod) - group->first_ordinal;
        if (text_equal(claim->group, group->name) && claim->cluster_uuid != NULL && !claim->terminating &&
            index >= count && index < group->count)
            return true;
    }

    EACH (replica, p->facts->replicas) {
        /* A pod that has started may have joined while Drover was not looking. */
        bool may_have_joined =
            replica->was_member || (replica->pod != NULL && replica->pod->ever_started && p->journal->uuid != NULL);
        if (may_have_joined && replica->set != NULL && replica->set->live != NULL &&
            text_equal(replica->set->live->group, group->name) &&
            (replica->set->group == NULL || replica->ordinal >= group->first_ordinal + count))
            return true;
    }
    return false;
}

static void limit(struct planner *p, struct message message)
{
    if (p->plan.scaling_limit.kind == MESSAGE_NONE)
        p->plan.scaling_limit = message;
}

/* Returns the count nearest to `asked` that the other nodes can hold. A group that waited with its pods marked to leave
 * could not be restarted or upgraded, so it keeps its count instead. */
static int lowest_count(struct planner *p, const struct group *group, int asked)
{
    if (!holds_shards(group->roles) || !has_member_from(p, group, asked))
        return asked;
    if (!ask(p, DEPTH_SHARDS))
        return group->count;
    if (!p->facts->trusted || !p->engine->recovered || p->engine->health.color == COLOR_RED) {
        limit(p, MESSAGE(LIMIT_HEALTH, .group = group, .need = asked));
        return group->count;
    }
    for (int count = group->count - 1; count >= asked; count--) {
        struct message why = capacity_check(p->arena, p->facts, group, count);
        if (why.kind != MESSAGE_NONE) {
            limit(p, why);
            return count + 1;
        }
    }
    return asked;
}

static void follow(struct planner *p, const struct group *group)
{
    const struct node_set_scale *scale = find_scale(p, group);
    p->plan.scaling.is_known &= scale != NULL;
    if (scale != NULL && scale->problem != NULL)
        limit(p, MESSAGE(LIMIT_UNAVAILABLE, .group = group, .detail = scale->problem));
    int count = group_clamp(group, scale != NULL && scale->exists ? scale->replicas : group->count);
    if (count < group->count)
        count = lowest_count(p, group, count);
    if (count == group->count)
        return;
    group_number_set(p->arena, &p->journal->counts, group->name, count);
    struct message message = MESSAGE(STATUS_SCALING, .group = group, .have = group->count, .need = count);
    add_event(p, STEP_NOTICE, message);
    report(p, message);
}

bool autoscale(struct planner *p)
{
    int steps_before = p->plan.steps.count;
    p->plan.scaling.is_known = true;
    EACH (recorded, p->facts->journal.counts) {
        const struct group *group = find_group(p->facts, recorded->group);
        /* Each scale-down is checked with the one before it already under way. */
        if (p->plan.steps.count > steps_before) {
            p->plan.scaling.is_known = false;
            break;
        }
        if (group != NULL && group_scales(group)) {
            follow(p, group);
            continue;
        }
        add_step(p, STEP_DELETE_SCALE, recorded->group)->is_check = true;
        group_number_remove(&p->journal->counts, recorded->group);
    }
    return p->plan.need != DEPTH_NONE || p->plan.steps.count > steps_before;
}

/* Decides which StatefulSet serves each group. Sets are matched by label and content, never by name. */
#include "budget/planner.h"
#include "crd/names.h"

static bool claim_sizes_differ(const struct set *set, const struct group *group)
{
    EACH (has, set->claims) {
        EACH (wants, group->claims) {
            if (text_equal(has->name, wants->name) && has->bytes != wants->bytes)
                return true;
        }
    }
    return false;
}

/* An engine refuses to start over shards, or without a vote, that its new roles cannot carry. */
static bool loses_role(unsigned had, unsigned has)
{
    const unsigned ordinary_data = ROLES_HOLDING_SHARDS & ~(unsigned)ROLE_DATA_FROZEN;
    return (is_master(had) && !is_master(has)) || (holds_shards(had) && !holds_shards(has)) ||
           ((had & ordinary_data) != 0 && (has & ordinary_data) == 0);
}

/* The field, and the change to it, that restarting the set's pods on their volumes cannot carry out. NULL if none. */
static const char *misfit(const struct planner *p, const struct set *set, const struct group *group)
{
    if (set->storage_shape != group->storage_shape || claim_sizes_differ(set, group))
        return "volumeClaimTemplates: changing a group's storage";
    if (set->revision == group->revision || is_unborn(p))
        return NULL;
    if (loses_role(set->roles, group->roles))
        return "config: taking the master or data role from a group";
    if (set->ephemeral && (is_master(set->roles) || holds_shards(set->roles)))
        return "podTemplate: restarting a group whose data does not outlive its pods";
    if (p->spec->max_unavailable == 0)
        return "podTemplate: restarting a group with maxUnavailable 0";
    return NULL;
}

static struct lane *lane_for(struct planner *p, const struct group *group)
{
    const char *refused = NULL;
    EACH (lane, p->lanes) {
        if (lane->set == NULL || !text_equal(lane->set->group, group->name))
            continue;
        refused = misfit(p, lane->set, group);
        if (refused == NULL)
            return lane;
    }
    const char *name = name_of_set(p->arena, p->spec->name, group->name);
    if (refused == NULL && find_lane(p, name) != NULL)
        refused = "name: changing only the case of a group's name";
    if (refused != NULL) {
        say(p, PHASE_INVALID, "NotSupported",
            "spec.nodeSets[%d].%s is not supported yet. Give the group a new name, and its data moves there",
            (int)(group - p->spec->groups.items), refused);
        p->halted = true;
        return NULL;
    }
    struct lane *lane = LIST_ADD(p->arena, p->lanes);
    *lane = (struct lane){.name = name, .first = group->first_ordinal, .end = group->first_ordinal};
    lane->roles = group->roles;
    return lane;
}

void match_lanes(struct planner *p)
{
    EACH (item, p->view->sets) {
        const struct set *set = *item;
        *LIST_ADD(p->arena, p->lanes) = (struct lane){
            .name = set->name,
            .set = set,
            .first = set->first_ordinal,
            .end = set->first_ordinal + set->replicas,
            .wanted_first = set->first_ordinal,
            .wanted_end = set->first_ordinal,
            .roles = set->roles,
        };
    }
    if (p->spec->valid) {
        EACH (group, p->spec->groups) {
            struct lane *lane = lane_for(p, group);
            if (lane == NULL)
                continue;
            lane->group = group;
            lane->wanted_first = group->first_ordinal;
            lane->wanted_end = group->first_ordinal + group->count;
            p->wanted += group->count;
        }
    }
}

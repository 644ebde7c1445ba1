/* Decides which set serves each group. Sets are matched by label and content, never by name. A group that none of its
 * sets fits gets a successor, and the sets that serve no group drain. */
#include "budget/planner.h"
#include "crd/names.h"

/* An engine refuses to start over shards, or without a vote, that its new roles cannot carry. OpenSearch keeps local
 * shards on data nodes only, and a cache of remote ones on search or warm nodes only. */
static bool loses_role(const struct planner *p, unsigned had, unsigned has)
{
    if (p->spec->distribution == DISTRIBUTION_OPENSEARCH && holds_shards(had & ~has))
        return true;
    const unsigned ordinary_data = ROLES_HOLDING_SHARDS & ~(unsigned)ROLE_DATA_FROZEN;
    return (is_master(had) && !is_master(has)) || (holds_shards(had) && !holds_shards(has)) ||
           ((had & ordinary_data) != 0 && (has & ordinary_data) == 0);
}

static bool storage_fits(const struct planner *p, const struct set *set, const struct group *group)
{
    EACH (template, set->claims) {
        if (template->bytes > bytes_wanted(group, template->name))
            return false;
    }
    EACH (item, p->view->claims) {
        const struct claim *claim = *item;
        if (claim->cannot_grow && text_equal(claim->set, set->name) &&
            claim->requested < bytes_wanted(group, claim->template))
            return false;
    }
    return set->storage_shape == group->storage_shape;
}

/* A set's range can only slide. */
static bool range_fits(const struct set *set, const struct group *group)
{
    return set->replicas == 0 || group->count == 0 ||
           (group->first_ordinal < set->first_ordinal + set->replicas &&
            set->first_ordinal < group->first_ordinal + group->count);
}

/* A broken pod is no loss, so reverting a bad edit moves no data. */
static bool restart_would_harm(const struct planner *p, const struct set *set, const struct group *group)
{
    EACH (item, p->view->pods) {
        const struct pod *pod = *item;
        if (!text_equal(pod->set, set->name) || pod->revision == group->revision || pod->terminating ||
            pod->ordinal < group->first_ordinal || pod->ordinal >= group->first_ordinal + group->count)
            continue;
        bool loses_data = (pod->ephemeral && roles_keep_state(pod->roles)) || loses_role(p, pod->roles, group->roles);
        bool works = pod->ready || (pod->problem == NULL && !pod->has_crashed);
        if ((loses_data && pod->ever_started) || (p->spec->max_unavailable == 0 && works))
            return true;
    }
    return false;
}

/* On 6.8 masters with empty disks can elect each other and start a second cluster, so they are added one at a time. */
static bool would_make_empty_masters(const struct planner *p, const struct set *set, const struct group *group)
{
    if (p->journal->uuid == NULL || !version_is_zen1(p->journal->distribution, set->version) || is_master(set->roles) ||
        !is_master(group->roles))
        return false;
    int empty = 0;
    for (int i = 0; i < set->replicas; i++)
        empty += named_find(&p->journal->members, name_of_pod(p->arena, set->name, set->first_ordinal + i)) == NULL;
    return empty > 1;
}

static bool fits(const struct planner *p, const struct set *set, const struct group *group)
{
    if (!storage_fits(p, set, group) || !range_fits(set, group) || would_make_empty_masters(p, set, group))
        return false;
    /* A Deployment's own roll would know nothing of the cluster's budget. */
    if (set->deployment)
        return set->revision == group->revision;
    return is_unborn(p) || (!loses_role(p, set->roles, group->roles) && !restart_would_harm(p, set, group));
}

/* Higher for a set that needs less work, which the work can only raise. */
static int closeness(const struct set *set, const struct group *group)
{
    bool same_sizes = true;
    EACH (template, set->claims)
        same_sizes &= template->bytes == bytes_wanted(group, template->name);
    return 4 * same_sizes + 2 * (set->revision == group->revision) + (set->replicas > 0);
}

static bool is_closer(const struct set *set, const struct set *other, const struct group *group)
{
    int lead = closeness(set, group) - closeness(other, group);
    return lead != 0 ? lead > 0 : set->created_ms > other->created_ms;
}

/* A StatefulSet takes the claims that have its name, even if an earlier resource made them of another class. */
static bool has_other_volumes(const struct planner *p, const char *set, const struct group *group)
{
    EACH (item, p->view->claims) {
        const struct claim *claim = *item;
        if (p->journal->uuid == NULL && text_equal(claim->set, set) && claim->bound && is_left_unused(claim) &&
            claim->storage_shape != group->storage_shape)
            return true;
    }
    return false;
}

/* It stays the same from pass to pass, because initial masters and certificates are named before the set exists. */
static const char *new_name(struct planner *p, const struct group *group, bool succeeds)
{
    const char *first = name_of_set(p->arena, p->spec->name, group->name);
    uint64_t hash = hash_number(hash_number(hash_text(HASH_START, group->name), group->revision), group->storage_shape);
    EACH (template, group->claims)
        hash = hash_number(hash, (uint64_t) template->bytes);
    const char *name = succeeds || has_other_volumes(p, first, group) ? NULL : first;
    while (name == NULL || find_lane(p, name) != NULL) {
        hash = hash_number(hash, (uint64_t)group->first_ordinal);
        name = name_of_successor(p->arena, first, hash);
    }
    return name;
}

static struct lane *lane_for(struct planner *p, const struct group *group)
{
    struct lane *best = NULL;
    bool succeeds = false;
    EACH (lane, p->lanes) {
        if (lane->set == NULL || !text_equal(lane->set->group, group->name))
            continue;
        succeeds = true;
        if (fits(p, lane->set, group) && (best == NULL || is_closer(lane->set, best->set, group)))
            best = lane;
    }
    if (best != NULL)
        return best;
    const char *name = new_name(p, group, succeeds);
    struct lane *fresh = LIST_ADD(p->arena, p->lanes);
    *fresh = (struct lane){.name = name, .roles = group->roles};
    return fresh;
}

static void assign(struct planner *p, struct lane *lane, const struct group *group)
{
    lane->group = group;
    lane->wanted_first = group->first_ordinal;
    lane->wanted_end = group->first_ordinal + group->count;
    if (lane->first == lane->end)
        lane->first = lane->end = group->first_ordinal;
    p->wanted += group->count;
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
    if (!p->spec->valid)
        return;
    EACH (group, p->spec->groups)
        assign(p, lane_for(p, group), group);
}

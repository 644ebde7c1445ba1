#include "budget/facts/match.h"

#include "budget/facts/claims.h"
#include "budget/facts/move.h"
#include "crd/names.h"

/* An engine refuses to start over shards, or without a vote, that its new roles cannot carry. OpenSearch keeps local
 * shards on data nodes only, and a cache of remote ones on search or warm nodes only. */
static bool loses_role(const struct facts *facts, unsigned had, unsigned has)
{
    if (facts->spec->distribution == DISTRIBUTION_OPENSEARCH && holds_shards(had & ~has))
        return true;
    const unsigned ordinary_data = ROLES_HOLDING_SHARDS & ~(unsigned)ROLE_DATA_FROZEN;
    return (is_master(had) && !is_master(has)) || (holds_shards(had) && !holds_shards(has)) ||
           ((had & ordinary_data) != 0 && (has & ordinary_data) == 0);
}

static bool storage_fits(const struct facts *facts, const struct set *set, const struct group *group)
{
    EACH (template, set->claims) {
        if (template->bytes > bytes_wanted(group, template->name))
            return false;
    }
    EACH (item, facts->view->claims) {
        const struct claim *claim = *item;
        if (claim->cannot_grow && text_equal(claim->set, set->name) &&
            claim->requested < bytes_required(group, claim->template))
            return false;
    }
    return set->storage_shape == group->storage_shape;
}

/* A set's range of ordinals changes one pod at a time, so it must overlap the wanted one. */
static bool range_fits(const struct set *set, const struct group *group)
{
    return set->replicas == 0 || group->count == 0 ||
           (group->first_ordinal < set->first_ordinal + set->replicas &&
            set->first_ordinal < group->first_ordinal + group->count);
}

/* Restarting a pod that is broken anyway does no harm, so reverting a bad edit moves no data. */
static bool restart_would_harm(const struct facts *facts, const struct set *set, const struct group *group)
{
    EACH (item, facts->view->pods) {
        const struct pod *pod = *item;
        if (!text_equal(pod->set, set->name) || pod->revision == group->revision || pod->terminating ||
            pod->ordinal < group->first_ordinal || pod->ordinal >= group->first_ordinal + group->count)
            continue;
        bool loses_data =
            (pod->ephemeral && roles_keep_state(pod->roles)) || loses_role(facts, pod->roles, group->roles);
        /* A set that has got the template already stays the choice for as long as its outdated pods serve nobody. */
        bool may_work = set->revision != group->revision;
        bool works = pod->ready || (may_work && pod->problem == NULL && !pod->has_crashed);
        if ((loses_data && pod->ever_started) || (facts->spec->max_unavailable == 0 && works))
            return true;
    }
    return false;
}

/* On 6.8 masters with empty disks can elect each other and start a second cluster, so they are added one at a time. */
static bool would_make_empty_masters(struct arena *arena, const struct facts *facts, const struct set *set,
                                     const struct group *group)
{
    if (facts->journal.uuid == NULL || !version_is_zen1(facts->journal.distribution, set->version) ||
        is_master(set->roles) || !is_master(group->roles))
        return false;
    int empty = 0;
    for (int i = 0; i < set->replicas; i++)
        empty += named_find(&facts->journal.members, name_of_pod(arena, set->name, set->first_ordinal + i)) == NULL;
    return empty > 1;
}

static bool fits(struct arena *arena, const struct facts *facts, const struct set *set, const struct group *group)
{
    if (!storage_fits(facts, set, group) || !range_fits(set, group) ||
        would_make_empty_masters(arena, facts, set, group))
        return false;
    /* Kubernetes would roll a Deployment with a new template without regard to the change budget. */
    if (set->deployment)
        return set->revision == group->revision;
    /* Even before the bootstrap, a pod may be about to start with the role and form the cluster. */
    bool keeps_roles = !loses_role(facts, set->roles, group->roles);
    return is_before_bootstrap(facts) ? keeps_roles || set->replicas == 0
                                      : keeps_roles && !restart_would_harm(facts, set, group);
}

/* The result is higher for a set that needs less work. Doing that work only raises it, so the choice is stable. */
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
static bool has_other_volumes(const struct facts *facts, const char *set, const struct group *group)
{
    EACH (item, facts->view->claims) {
        const struct claim *claim = *item;
        if (facts->journal.uuid == NULL && text_equal(claim->set, set) && claim->bound && claim_is_unused(claim) &&
            claim->storage_shape != group->storage_shape)
            return true;
    }
    return false;
}

/* The name stays the same from pass to pass, because initial masters and certificates use it before the set exists. */
static const char *new_name(struct arena *arena, const struct facts *facts, const struct group *group, bool succeeds)
{
    const char *first = name_of_set(arena, facts->spec->name, group->name);
    uint64_t hash = hash_number(hash_number(hash_text(HASH_START, group->name), group->revision), group->storage_shape);
    EACH (template, group->claims)
        hash = hash_number(hash, (uint64_t) template->bytes);
    const char *name = succeeds || has_other_volumes(facts, first, group) ? NULL : first;
    while (name == NULL || find_set(facts, name) != NULL) {
        hash = hash_number(hash, (uint64_t)group->first_ordinal);
        name = name_of_successor(arena, first, hash);
    }
    return name;
}

static struct set_state *set_for(struct arena *arena, struct facts *facts, const struct group *group)
{
    struct set_state *best = NULL;
    bool succeeds = false;
    EACH (set, facts->sets) {
        if (set->live == NULL || !text_equal(set->live->group, group->name))
            continue;
        succeeds = true;
        if (fits(arena, facts, set->live, group) && (best == NULL || is_closer(set->live, best->live, group)))
            best = set;
    }
    if (best != NULL)
        return best;
    const char *name = new_name(arena, facts, group, succeeds);
    struct set_state *fresh = LIST_ADD(arena, facts->sets);
    *fresh = (struct set_state){.name = name, .index = facts->sets.count - 1, .roles = group->roles};
    return fresh;
}

static void assign(struct facts *facts, struct set_state *set, const struct group *group)
{
    set->group = group;
    set->wanted_first = group->first_ordinal;
    set->wanted_end = group->first_ordinal + group->count;
    /* To keep the other side's ordinals, a set grows downwards as that side's shrinks. */
    bool counts_down = facts->journal.move.state == MOVE_TAKING && !facts->journal.move.is_source &&
                       facts->spec->join != NULL && facts->spec->join->keeps_ordinals;
    if (set->first == set->end)
        set->first = set->end = counts_down ? set->wanted_end : group->first_ordinal;
    facts->wanted += group->count;
}

void match_sets(struct arena *arena, struct facts *facts)
{
    EACH (item, facts->view->sets) {
        const struct set *set = *item;
        *LIST_ADD(arena, facts->sets) = (struct set_state){
            .name = set->name,
            .index = (int)(item - facts->view->sets.items),
            .live = set,
            .first = set->first_ordinal,
            .end = set->first_ordinal + set->replicas,
            .wanted_first = set->first_ordinal,
            .wanted_end = set->first_ordinal,
            .roles = set->roles,
        };
    }
    if (move_gives_up(facts)) {
        /* Edits wait, so each set wants the pods that it has. */
        EACH (set, facts->sets)
            set->wanted_end = set->end;
        return;
    }
    if (!facts->spec->valid)
        return;
    EACH (group, facts->spec->groups)
        assign(facts, set_for(arena, facts, group), group);
}

const struct set_state *template_source(const struct facts *facts, const struct set *draining)
{
    const struct set_state *source = set_of_group(facts, draining->group);
    bool compatible = source != NULL && source->group->roles == draining->roles && !draining->deployment &&
                      !is_made_by_eck(draining) &&
                      layout_of(source->group->storage_shape) == layout_of(draining->storage_shape);
    return compatible ? source : NULL;
}

#include "budget/stages/grow.h"

#include "budget/facts/claims.h"
#include "budget/rules/versions.h"
#include "budget/stages/partition.h"
#include "budget/stages/removals.h"
#include "budget/stages/sets.h"
#include "crd/names.h"

static bool add_pod(struct planner *p, const struct set_state *set)
{
    const struct planned_set *planned = &p->granted->sets[set->index];
    const char *pod = name_of_pod(p->arena, set->name, planned->first - 1);
    /* A set grows upwards first, unless it lacks an initial master at its lower end, since no other master can be
     * added. */
    bool is_awaited =
        p->journal->uuid == NULL && planned->first > set->wanted_first && names_have(&p->journal->initial_masters, pod);
    if (planned->end < set->wanted_end && !is_awaited)
        pod = name_of_pod(p->arena, set->name, planned->end);
    if (!propose(p, PROPOSAL(ADD_POD, FOR_EDIT, .set = set, .pod = pod)))
        return false;
    removals_revert(p, pod);
    return true;
}

/* While every master is to be scaled down, a new one is added first. The last of the old ones cannot go without it, and
 * so cannot make room for it. Returns its set, or NULL. */
static const struct set_state *set_for_first_master(const struct planner *p, const bool *closed)
{
    EACH (replica, p->facts->replicas) {
        if (is_staying(replica) && is_electable(replica->roles))
            return NULL;
    }
    EACH (set, p->facts->sets) {
        if (!closed[set->index] && lacks_pods(p->granted, set) && is_electable(p->granted->sets[set->index].roles))
            return set;
    }
    return NULL;
}

static bool gains_master_role(const struct set_state *set)
{
    return set->live != NULL && is_master(set->group->roles) && !is_master(set->live->roles);
}

/* On 6.8 a set with two pods that have never joined cannot get the master role, and would need a successor. */
static bool grows_pod_by_pod(const struct planner *p, const struct set_state *set)
{
    return gains_master_role(set) && version_is_zen1(p->journal->distribution, set->live->version);
}

static bool has_new_pod(const struct planner *p, const struct set_state *set)
{
    EACH (replica, p->facts->replicas) {
        if (replica->set == set && !replica->was_member)
            return true;
    }
    return false;
}

/* Each set that lacks pods gets one in turn, so that none starves while maxSurge leaves little room. */
static void add_pods(struct planner *p, bool *closed)
{
    const struct set_state *first = set_for_first_master(p, closed);
    if (first != NULL)
        add_pod(p, first);
    for (bool added = true; added;) {
        added = false;
        EACH (set, p->facts->sets) {
            if (closed[set->index] || !lacks_pods(p->granted, set))
                continue;
            closed[set->index] = !add_pod(p, set) || (p->journal->uuid != NULL && grows_pod_by_pod(p, set));
            added |= !closed[set->index];
        }
    }
}

static bool wants_template(const struct planner *p, const struct set_state *set)
{
    const struct set *live = set->live;
    if (live == NULL)
        return true;
    if (set->group == NULL || live->terminating || is_made_by_eck(live) || has_current_template(set))
        return false;
    /* Until the cluster has formed, only initial masters get the master role. Any other would start with a list of
     * them that an edit can still replace, and never read the new one. */
    bool awaits_cluster = p->journal->uuid == NULL && p->journal->initial_masters.count > 0;
    EACH (name, p->journal->initial_masters)
        awaits_cluster &= set_of_pod(p->facts, *name) != set;
    return !(awaits_cluster && gains_master_role(set));
}

/* An apply cannot take away the partition that a patch has set, so that has to go before the template is written. */
static bool must_drop_partition(const struct planner *p, const struct set_state *set)
{
    return set->live != NULL && set->live->partition != ON_DELETE && partition_for_template(p, set) == ON_DELETE;
}

static void write_set(struct planner *p, const struct set_state *set, bool with_template)
{
    const struct set *live = set->live;
    int first = p->granted->sets[set->index].first;
    int replicas = planned_replicas(p->granted, set);
    if (with_template && must_drop_partition(p, set)) {
        partition_write(p, set, ON_DELETE);
        return;
    }
    if (with_template) {
        write_template(p, set->name, set->group, first, replicas)->partition = partition_for_template(p, set);
    } else {
        /* A set that drains has the same config as its successor if only their volumes or ordinals differ. */
        const struct group *group = live != NULL && live->replicas > 0 ? find_group(p->facts, live->group) : set->group;
        if (live != NULL && group != NULL && group->revision == live->revision)
            write_config_if_missing(p, set->name, group);
        if (live == NULL || replicas == live->replicas)
            return;
        add_scale(p, set->name, first, replicas);
    }
    if (live == NULL)
        named_set(p->arena, &p->plan.new_sets, set->name, set->group->name);
    report(p, MESSAGE(live != NULL && with_template ? STATUS_NEW_TEMPLATE : STATUS_GROWING, .name = set->name,
                      .need = replicas));
    if (p->journal->uuid != NULL && replicas > (live != NULL ? live->replicas : 0))
        add_event(p, STEP_NOTICE, MESSAGE(STATUS_GROWING, .name = set->name, .need = replicas));
}

bool grows_only_in_turn(const struct planner *p, const struct set_state *set)
{
    const struct set *live = set->live;
    if (live == NULL)
        return true;
    /* An empty set has no claim that could show whether its class can grow, so a new one might be made only to go. */
    bool may_be_outgrown = live->replicas == 0 && has_small_template(set);
    if (set->group == NULL || has_current_template(set))
        return false;
    /* Pods that were added without the master role might have to go again. But if the set's turn comes only after a
     * drain, that drain may need them. */
    if (p->journal->uuid == NULL
            ? gains_master_role(set)
            : grows_pod_by_pod(p, set) &&
                  (has_new_pod(p, set) || versions_check_turn(p->facts, set).blocker.kind != BLOCKER_OLD_POD_LEAVING))
        return true;
    return p->journal->uuid != NULL && (may_be_outgrown || p->spec->max_unavailable == 0 || is_made_by_eck(live) ||
                                        (live->ephemeral && roles_keep_state(live->roles)));
}

void grow(struct planner *p)
{
    bool *closed = ARENA_ARRAY(p->arena, bool, p->facts->sets.count);
    bool *with_template = ARENA_ARRAY(p->arena, bool, p->facts->sets.count);
    EACH (set, p->facts->sets) {
        bool due = wants_template(p, set) && may_write_template(p, set, set);
        with_template[set->index] = due;
        closed[set->index] = (set->live != NULL && set->live->terminating) || (!due && grows_only_in_turn(p, set));
        /* A pod that is added now would come from the old template, or shift the others past the partition. */
        closed[set->index] |= due ? must_drop_partition(p, set) : partition_is_in_the_way(set);
    }
    add_pods(p, closed);
    EACH (set, p->facts->sets)
        write_set(p, set, with_template[set->index]);
}

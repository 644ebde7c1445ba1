#include "budget/stages/recreate.h"

#include "budget/facts/claims.h"
#include "budget/facts/move.h"
#include "budget/stages/sets.h"
#include "crd/names.h"

struct missing_set {
    const char *name;
    const struct group *group;
    int first, end;
    uint64_t storage_shape; /* or 0 if only pods are left */
    int64_t created_ms;
};
typedef LIST(struct missing_set) missing_set_list;

static void add_pod(struct planner *p, missing_set_list *sets, const char *pod, struct missing_set found)
{
    if (found.group == NULL || set_exists(p->facts, found.name) || removal_find(&p->journal->removals, pod) != NULL)
        return;
    found.first = name_ordinal(pod);
    found.end = found.first + 1;
    EACH (known, *sets) {
        if (!text_equal(known->name, found.name))
            continue;
        known->first = found.first < known->first ? found.first : known->first;
        known->end = found.end > known->end ? found.end : known->end;
        known->created_ms = found.created_ms < known->created_ms ? found.created_ms : known->created_ms;
        return;
    }
    *LIST_ADD(p->arena, *sets) = found;
}

bool recreate_misses_pod(const struct planner *p, const struct claim *claim)
{
    if (set_exists(p->facts, claim->set) || claim->terminating || claim_is_foreign(p->facts, claim))
        return false;
    if (named_find(&p->journal->members, claim->pod) != NULL || find_replica(p->facts, claim->pod) != NULL)
        return true;
    /* In a move, a side adds no pod while it gives up or has no master, so this is its only way to an unmarked claim,
     * whose pod may have had a vote. */
    bool moves = move_is_under_way(&p->journal->move) || p->spec->move_to != NULL;
    bool may_have_data =
        claim->cluster_uuid != NULL ? !group_has_set(p->facts, claim->group) : move_may_have_used(claim) && moves;
    return may_have_data && p->journal->removals.count == 0 && find_group(p->facts, claim->group) != NULL;
}

static missing_set_list find_missing_sets(struct planner *p)
{
    missing_set_list sets = {0};
    EACH (item, p->view->claims) {
        const struct claim *claim = *item;
        if (recreate_misses_pod(p, claim))
            add_pod(p, &sets, claim->pod,
                    (struct missing_set){claim->set, find_group(p->facts, claim->group),
                                         .storage_shape = claim->storage_shape, .created_ms = claim->created_ms});
    }
    EACH (item, p->view->pods) {
        const struct pod *pod = *item;
        if (!pod->terminating && pod->ordinal >= 0 && !set_exists(p->facts, pod->set))
            add_pod(p, &sets, pod->name,
                    (struct missing_set){pod->set, find_group(p->facts, pod->group), .created_ms = pod->created_ms});
    }
    return sets;
}

/* A group's older sets were being drained, and go on with that. */
static bool is_latest(const struct planner *p, const missing_set_list *sets, const struct missing_set *missing)
{
    EACH (other, *sets) {
        if (other != missing && other->group == missing->group && other->created_ms > missing->created_ms)
            return false;
    }
    EACH (set, p->view->sets) {
        if (text_equal((*set)->group, missing->group->name) && (*set)->created_ms > missing->created_ms)
            return false;
    }
    return true;
}

static void recreate(struct planner *p, const struct missing_set *missing, uint64_t storage_shape)
{
    int replicas = missing->end - missing->first;
    write_template(p, missing->name, missing->group, missing->first, replicas)->storage_shape = storage_shape;
    named_set(p->arena, &p->plan.new_sets, missing->name, missing->group->name);
    p->guard.granted.recreated_masters += is_master(missing->group->roles) ? replicas : 0;
    report(p, MESSAGE(STATUS_RECREATING_SET, .name = missing->name));
}

/* A pod that looked for its data elsewhere would seem empty, and its claim be deleted. */
static bool halts_for_hidden_data(struct planner *p, const missing_set_list *sets)
{
    EACH (missing, *sets) {
        if (missing->storage_shape == 0 || !roles_keep_state(missing->group->roles) ||
            layout_of(missing->storage_shape) == layout_of(missing->group->storage_shape))
            continue;
        halt(p, MESSAGE(INVALID_CLAIM_LAYOUT, .have = (int)(missing->group - p->spec->groups.items),
                        .name = missing->name));
        return true;
    }
    return false;
}

/* Only the group could give the set a template again. A member that is known only from its claim has no ID. */
static bool halts_for_lost_set(struct planner *p)
{
    EACH (item, p->view->claims) {
        const struct claim *claim = *item;
        if (set_exists(p->facts, claim->set) || find_group(p->facts, claim->group) != NULL)
            continue;
        const struct named *member = named_find(&p->journal->members, claim->pod);
        if (member == NULL || text_is_empty(member->id) || !claim_is_kept(p->facts, claim) ||
            removal_find(&p->journal->removals, claim->pod) != NULL ||
            removal_find(&p->journal->reverted, claim->pod) != NULL)
            continue;
        halt(p, MESSAGE(BLOCKER_SET_LOST, .claim = claim, .name = claim->pod, .detail = claim->group));
        return true;
    }
    return false;
}

bool recreate_sets(struct planner *p)
{
    bool any = false;
    missing_set_list sets = find_missing_sets(p);
    if (halts_for_hidden_data(p, &sets) || halts_for_lost_set(p))
        return true;
    for (int older = 0; older <= 1; older++) {
        EACH (missing, sets) {
            if (missing->group->deployment || is_latest(p, &sets, missing) == older)
                continue;
            /* It gets the group's claim templates. If its claims are of another kind it can only drain, and must not be
             * taken for a set of that kind should the edit be reverted. */
            uint64_t shape = missing->storage_shape != 0 ? missing->storage_shape : missing->group->storage_shape;
            recreate(p, missing, older || shape != missing->group->storage_shape ? layout_of(shape) : shape);
            any = true;
        }
    }
    return any;
}

void recreate_announce_claims(struct planner *p)
{
    const struct facts *facts = p->facts;
    if (!facts->reuses_claims && (p->journal->counter > 0 || !p->spec->valid))
        return;
    int used = 0;
    EACH (item, p->view->claims) {
        const struct claim *claim = *item;
        if (!claim_is_kept(facts, claim) || (facts->reuses_claims && claim_is_foreign(facts, claim)))
            continue;
        if (find_group(facts, claim->group) != NULL || set_exists(facts, claim->set))
            used++;
        else
            add_event(p, STEP_WARNING, MESSAGE(EVENT_CLAIM_UNUSED, .claim = claim, .name = claim->group));
    }
    if (facts->reuses_claims)
        add_event(p, STEP_NOTICE, MESSAGE(EVENT_CLAIMS_REUSED, .have = used));
}

#include "budget/stages/bootstrap.h"

#include "budget/facts/presence.h"
#include "crd/names.h"

/* A set grows upwards and then downwards, one ordinal at a time, and only initial masters are added. */
static bool can_be_added(struct planner *p, const struct set_state *set, int ordinal)
{
    bool is_below = ordinal < set->first;
    for (int other = is_below ? ordinal : set->end; other < (is_below ? set->wanted_end : ordinal); other++) {
        if ((other < set->first || other >= set->end) &&
            !names_have(&p->journal->initial_masters, name_of_pod(p->arena, set->name, other)))
            return false;
    }
    return true;
}

void bootstrap_choose_masters(struct planner *p)
{
    if (!is_before_bootstrap(p->facts) || p->halted)
        return;
    /* Pods may start at any moment, so the list is never extended, and a name leaves it only after its pod has gone. */
    names *list = &p->journal->initial_masters;
    names staying = {0};
    bool electable = false;
    EACH (name, *list) {
        const struct set_state *set = set_of_pod(p->facts, *name);
        if (is_wanted(p->facts, *name) && is_master(set->group->roles) && can_be_added(p, set, name_ordinal(*name))) {
            names_add(p->arena, &staying, *name);
            electable |= is_electable(set->group->roles);
        } else if (find_replica(p->facts, *name) != NULL && is_master(find_replica(p->facts, *name)->roles)) {
            return;
        }
    }
    if (!electable) {
        EACH (set, p->facts->sets) {
            if (set->group == NULL || !is_master(set->group->roles))
                continue;
            for (int ordinal = set->wanted_first; ordinal < set->wanted_end; ordinal++)
                names_add(p->arena, &staying, name_of_pod(p->arena, set->name, ordinal));
        }
    }
    *list = staying;
    p->journal->initial_masters_created = false;
    EACH (name, staying)
        p->journal->initial_masters_created |= find_replica(p->facts, *name) != NULL;
}

static const struct replica *first_stopped_master(struct planner *p)
{
    const struct replica *found = NULL;
    EACH (replica, p->facts->replicas) {
        const struct pod *pod = replica->pod;
        bool is_failing =
            pod != NULL && (pod->problem != NULL || (pod->last_error != NULL && is_crashing(p->facts, pod)));
        if (!is_master(replica->roles) || (pod != NULL && pod->running && !pod->terminating && !is_failing))
            continue;
        if (is_failing)
            return replica;
        found = found != NULL ? found : replica;
    }
    return found;
}

void bootstrap_explain_silence(struct planner *p)
{
    const struct replica *stopped = first_stopped_master(p);
    if (p->journal->uuid != NULL) {
        if (!p->engine->answered && p->engine->refuses_login && has_ready_master(p->facts))
            report(p, MESSAGE(BLOCKER_LOGIN_REFUSED));
        else
            report(p, MESSAGE(BLOCKER_NO_MASTER, .waits_for = stopped));
    } else {
        bool edited = false;
        EACH (name, p->journal->initial_masters) {
            const struct set_state *set = set_of_pod(p->facts, *name);
            edited |= set == NULL || set->group == NULL || !is_master(set->group->roles) ||
                      name_ordinal(*name) >= set->group->first_ordinal + set->group->count;
        }
        report(p, MESSAGE(edited && !is_before_bootstrap(p->facts) ? STATUS_BOOTSTRAPPING_EDITED : STATUS_BOOTSTRAPPING,
                          .waits_for = stopped));
    }
}

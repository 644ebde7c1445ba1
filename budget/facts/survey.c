#include "budget/facts/survey.h"

#include "budget/facts/identity.h"
#include "budget/facts/intent.h"
#include "budget/facts/match.h"
#include "budget/facts/metadata.h"
#include "budget/facts/move.h"
#include "budget/facts/outside.h"
#include "budget/facts/presence.h"
#include "budget/facts/replicas.h"
#include "budget/facts/scaling.h"
#include "crd/names.h"

/* Until the cluster has formed, the sets get the masters that were promised to the others, whatever the spec says. */
static void want_initial_masters(struct facts *facts)
{
    EACH (name, facts->journal.initial_masters) {
        const struct set_state *found = set_of_pod(facts, *name);
        if (found == NULL || is_wanted(facts, *name))
            continue;
        struct set_state *set = &facts->sets.items[found->index];
        int ordinal = name_ordinal(*name);
        set->wanted_first = ordinal < set->wanted_first ? ordinal : set->wanted_first;
        set->wanted_end = ordinal >= set->wanted_end ? ordinal + 1 : set->wanted_end;
        /* An empty set starts there, since it could not grow downwards through pods that are no initial masters. */
        if (set->first == set->end && ordinal < set->first)
            set->first = set->end = ordinal;
    }
}

/* A resource that has lost its status finds its cluster's UUID on the claims, unless the masters have none. New masters
 * in another set would then form a second cluster. */
static bool has_old_master(const struct facts *facts)
{
    if (facts->journal.uuid != NULL || facts->journal.initial_masters.count > 0)
        return false;
    EACH (item, facts->view->pods) {
        const struct pod *pod = *item;
        const struct set_state *set = find_set(facts, pod->set);
        if (is_master(pod->roles) && pod->ephemeral && pod->ever_started && !pod->terminating &&
            (set == NULL || set->group == NULL))
            return true;
    }
    return false;
}

/* With an annotation the user can vouch that the higher version only crashed, unless one of its pods is Ready. */
static bool may_go_back(const struct facts *facts)
{
    EACH (pod, facts->view->pods) {
        if ((*pod)->ready && version_compare((*pod)->version, facts->spec->version) > 0)
            return false;
    }
    return facts->spec->allows_downgrade;
}

static void learn_started_version(struct facts *facts)
{
    struct version *started = &facts->journal.started;
    EACH (pod, facts->view->pods) {
        if ((*pod)->ever_started && version_compare((*pod)->version, *started) > 0)
            *started = (*pod)->version;
    }
    if (facts->spec->valid && version_compare(facts->spec->version, *started) < 0 && may_go_back(facts))
        *started = facts->spec->version;
}

const struct facts *survey(struct arena *arena, const struct view *view)
{
    struct facts *facts = arena_alloc(arena, sizeof(*facts));
    *facts = (struct facts){
        .view = view, .spec = view->spec, .engine = &view->engine, .journal = journal_copy(arena, &view->journal)};
    facts->spec = scaling_apply(arena, view, &facts->journal);
    identity_learn(arena, facts);
    if (facts->trusted && !move_only_follows(&facts->journal.move))
        metadata_adopt(arena, facts);
    learn_started_version(facts);
    match_sets(arena, facts);
    outside_learn(arena, facts);
    facts->has_old_master = has_old_master(facts);
    replicas_list(arena, facts);
    EACH (replica, facts->replicas)
        replica->presence = presence_of(facts, replica);
    move_narrow_sets(facts);
    intent_assign(facts);
    replicas_infer_data_roles(facts);
    if (facts->journal.initial_masters_frozen)
        want_initial_masters(facts);
    return facts;
}

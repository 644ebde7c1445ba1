#include "budget/stages/zen1.h"

#include "budget/rules/zen1.h"

void zen1_keep_minimum(struct planner *p)
{
    int wanted = p->journal->minimum_masters == MINIMUM_OBSOLETE ? 0 : zen1_live_minimum(p->facts, p->granted);
    int live = 0;
    EACH (replica, p->facts->replicas)
        live += replica->node != NULL && is_master(replica->roles);
    /* Before the state is recovered the setting reads as unset, and the engine refuses more than it has. */
    if ((!p->engine->zen1 && p->journal->minimum_masters == 0) || !p->engine->recovered || wanted > live)
        return;
    /* The view leaves out pods that seem to have another owner, so the masters cannot be counted meanwhile. */
    if (view_leaves_out_an_object(p->view))
        return;
    /* While the cluster setting is unset, each master keeps the value that it started with, which may be higher. */
    int in_effect = zen1_minimum_in_effect(p->facts);
    bool may_lower = in_effect == 0 || wanted < in_effect;
    if (p->engine->zen1 && may_lower && zen1_misses_set_of_masters(p->facts))
        return;
    if (in_effect == wanted) {
        p->journal->minimum_masters = wanted != 0 ? wanted : MINIMUM_OBSOLETE;
        return;
    }
    if (wanted != 0)
        p->journal->minimum_masters = MINIMUM_IN_DOUBT;
    struct step *step = add_step(p, STEP_SET_MINIMUM_MASTERS, NULL);
    step->layer = p->engine->minimum_masters[LAYER_TRANSIENT] != 0 ? LAYER_TRANSIENT : LAYER_PERSISTENT;
    step->text = wanted != 0 ? arena_printf(p->arena, "%d", wanted) : NULL;
    report(p, MESSAGE(wanted != 0 ? STATUS_SETTING_MINIMUM : STATUS_CLEARING_MINIMUM, .need = wanted));
}

/* A master that is to go counts only once it has joined, since it could never be counted otherwise. */
static void list_initial_masters(struct planner *p)
{
    names *list = &p->journal->initial_masters;
    list->count = 0;
    EACH (replica, p->facts->replicas) {
        bool counts =
            is_staying(replica) || (replica->was_member && !text_equal(p->journal->retiring_master, replica->name));
        if (replica->within_replicas && is_master(replica->roles) && counts)
            names_add(p->arena, list, replica->name);
    }
    /* A master that is named alone elects itself as it starts on version 7, even while the retiring one still leads. */
    const struct replica *retiring = find_replica(p->facts, p->journal->retiring_master);
    if (list->count == 1 && retiring != NULL && retiring->was_member && is_master(retiring->roles))
        names_add(p->arena, list, retiring->name);
}

void zen1_bridge_upgrade(struct planner *p)
{
    names *list = &p->journal->initial_masters;
    const char *retiring = p->journal->retiring_master;
    if (p->journal->uuid == NULL || !p->spec->valid)
        return;
    bool staying = version_is_zen1(p->spec->distribution, p->spec->version);
    if (!staying && zen1_applies(p->facts)) {
        /* Once the minimum is gone the upgrade is over, whatever an old view shows. */
        if (p->journal->minimum_masters != 0 && p->journal->minimum_masters != MINIMUM_OBSOLETE)
            list_initial_masters(p);
    } else if (staying || (p->facts->trusted && !p->engine->zen1)) {
        if (!staying && p->journal->minimum_masters != 0)
            p->journal->minimum_masters = MINIMUM_OBSOLETE;
        list->count = 0;
    } else if (removal_find(&p->journal->removals, retiring) != NULL && find_replica(p->facts, retiring) == NULL) {
        names_remove(list, retiring);
    }
}

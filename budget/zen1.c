/* Elasticsearch 6.8 has no voting configuration: minimum_master_nodes must follow every change to the masters, both in
 * the running cluster and in what a master reads as it starts. */
#include "budget/planner.h"

static int majority_of(int masters)
{
    return masters / 2 + 1;
}

static bool is_zen1_master(const struct planner *p, const struct slot *slot)
{
    return is_master(slot->roles) && version_is_zen1(p->journal->distribution, version_of(slot));
}

bool zen1_applies(const struct planner *p)
{
    EACH (slot, p->slots) {
        if (is_zen1_master(p, slot))
            return true;
    }
    return p->spec->valid && version_is_zen1(p->spec->distribution, p->spec->version);
}

/* With those that this plan adds. */
static int planned_masters(const struct planner *p)
{
    int masters = p->revived_masters;
    EACH (lane, p->lanes)
        masters += is_master(lane->roles) ? lane->end - lane->first : 0;
    return masters;
}

static int joined_masters(const struct planner *p)
{
    int masters = 0;
    EACH (slot, p->slots)
        masters += slot->placed && slot->joined && is_master(slot->roles);
    return masters;
}

/* The last of two masters could not go on alone, so for it the value falls before the other leaves. */
static int live_minimum(struct planner *p)
{
    if (!zen1_applies(p))
        return 0;
    const struct slot *retiring =
        p->journal->retiring_master != NULL ? find_slot(p, p->journal->retiring_master) : NULL;
    int masters = joined_masters(p);
    return masters == 2 && retiring != NULL && retiring->placed && retiring->joined ? 1 : majority_of(masters);
}

int zen1_startup_minimum(struct planner *p)
{
    if (!zen1_applies(p))
        return 0;
    if (p->journal->uuid == NULL)
        return majority_of(p->journal->initial_masters.count);
    /* A master on an empty disk must never be a majority by itself, not even one that is on its way out. */
    int masters = planned_masters(p);
    EACH (slot, p->slots)
        masters += !slot->placed && !slot->joined && is_master(slot->roles);
    return masters == joined_masters(p) ? live_minimum(p) : majority_of(masters);
}

bool zen1_is_settled(struct planner *p)
{
    return p->journal->minimum_masters == live_minimum(p) &&
           p->view->startup.minimum_masters == zen1_startup_minimum(p);
}

/* One that has joined before is as good as new if it has come back on another disk. */
static bool may_be_empty(const struct slot *slot)
{
    if (slot->pod != NULL && !slot->pod->terminating && (slot->pod->problem != NULL || slot->pod->ready))
        return false;
    EACH (claim, slot->claims) {
        if ((*claim)->cluster_uuid != NULL && !(*claim)->terminating)
            return false;
    }
    return true;
}

/* Two new masters could elect each other. */
bool zen1_may_add_master(struct planner *p)
{
    if (p->journal->uuid == NULL)
        return true;
    if (!zen1_applies(p))
        return p->journal->initial_masters.count == 0;
    /* A draining set's pods are not restarted, so they do not take up a master role that its template has. */
    int never_masters = 0;
    EACH (slot, p->slots) {
        if (slot->placed && is_master(slot->roles) && may_be_empty(slot))
            return false;
        never_masters += slot->leaving && is_master(slot->lane->roles) && !is_master(slot->roles);
    }
    /* Under version 7 a master that has given up its vote may be waiting for the very budget that a new one brings. */
    bool retiring = p->journal->retiring_master != NULL && !(p->trusted && !p->engine->zen1);
    return planned_masters(p) - never_masters == joined_masters(p) && !retiring && zen1_is_settled(p);
}

int zen1_minimum_in_effect(const struct planner *p)
{
    const int *values = p->engine->minimum_masters;
    return values[LAYER_TRANSIENT] != 0 ? values[LAYER_TRANSIENT] : values[LAYER_PERSISTENT];
}

void zen1_keep_minimum(struct planner *p)
{
    int wanted = p->journal->minimum_masters == MINIMUM_OBSOLETE ? 0 : live_minimum(p);
    int live = 0;
    EACH (slot, p->slots)
        live += slot->node != NULL && is_master(slot->roles);
    /* Before the state is recovered the setting reads as unset, and the engine refuses more than it has. */
    if ((!p->engine->zen1 && p->journal->minimum_masters == 0) || !p->engine->recovered || wanted > live)
        return;
    if (zen1_minimum_in_effect(p) == wanted) {
        p->journal->minimum_masters = wanted;
        return;
    }
    if (wanted != 0)
        p->journal->minimum_masters = MINIMUM_IN_DOUBT;
    struct step *step = add_step(p, STEP_SET_MINIMUM_MASTERS, NULL);
    step->layer = p->engine->minimum_masters[LAYER_TRANSIENT] != 0 ? LAYER_TRANSIENT : LAYER_PERSISTENT;
    step->text = wanted != 0 ? arena_printf(p->arena, "%d", wanted) : NULL;
    say(p, PHASE_APPLYING, "Quorum", "Setting " SETTING_MINIMUM_MASTERS " to %s", text_or(step->text, "nothing"));
}

/* Masters carry their quorum into version 7 only while a majority stays up. Otherwise they need to be named once. */
void zen1_bridge_upgrade(struct planner *p)
{
    names *list = &p->journal->initial_masters;
    if (p->journal->uuid == NULL || !p->spec->valid)
        return;
    bool staying = version_is_zen1(p->spec->distribution, p->spec->version);
    if (!staying && zen1_applies(p)) {
        /* Once the minimum is gone the upgrade is over, whatever an old view shows. */
        if (p->journal->minimum_masters == 0 || p->journal->minimum_masters == MINIMUM_OBSOLETE)
            return;
        list->count = 0;
        EACH (slot, p->slots) {
            if (slot->placed && is_master(slot->roles))
                names_add(p->arena, list, slot->name);
        }
    } else if (staying || (p->trusted && !p->engine->zen1)) {
        if (!staying && p->journal->minimum_masters != 0)
            p->journal->minimum_masters = MINIMUM_OBSOLETE;
        list->count = 0;
    }
}

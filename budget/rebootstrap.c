/* The one exception to the Identity rule: the user names a lost cluster, and a new, empty one is started in its place.
 * The old cluster's data claims are not deleted, since a person may yet salvage them. */
#include "budget/planner.h"
#include "crd/names.h"

/* Whether the masters run, and none of them on a disk that has been part of the cluster. */
static bool master_disks_are_empty(struct planner *p)
{
    int masters = 0;
    EACH (slot, p->slots) {
        if (!is_master(slot->roles))
            continue;
        const struct pod *pod = slot->pod;
        if (pod == NULL || !pod->running || pod->ready || p->view->now_ms - pod->running_since_ms < MINUTE_MS)
            return false;
        /* With no claim to tell, only a pod that has never been Ready is known to have nothing. */
        if (slot->placed && slot->lane->set->claims.count == 0 &&
            (pod->has_crashed || pod->ready_changed_ms > pod->running_since_ms))
            return false;
        masters++;
        EACH (claim, slot->claims) {
            if ((*claim)->cluster_uuid != NULL)
                return false;
        }
    }
    return masters > 0;
}

static void abandon(struct planner *p)
{
    struct journal *journal = p->journal;
    notice(p, STEP_WARNING, "Rebootstrapping", "Giving up cluster %s, and starting an empty one", journal->uuid);
    say(p, PHASE_APPLYING, "Bootstrapping", "Giving up cluster %s, and starting an empty one", journal->uuid);
    *journal = (struct journal){
        .counter = journal->counter,
        .distribution = journal->distribution,
        .security = journal->security,
        .abandoned_uuid = journal->uuid,
        .initial_masters_frozen = true,
        .started = journal->started,
        .removals = journal->removals,
        .grants = journal->grants,
        .restart_trigger = journal->restart_trigger,
    };
    EACH (slot, p->slots) {
        if (slot->placed && is_master(slot->roles))
            names_add(p->arena, &journal->initial_masters, slot->name);
    }
}

/* An engine reads the initial masters only as it starts. The wave's list says which pods are from before. */
static void restart_masters(struct planner *p)
{
    named_list *wave = &p->journal->wave;
    bool first = wave->count == 0;
    if (!text_equal(p->view->startup.initial_masters, names_join(p->arena, &p->journal->initial_masters, ",")))
        return;
    EACH (slot, p->slots) {
        if (!is_master(slot->roles) || slot->pod == NULL || slot->pod->terminating)
            continue;
        if (first)
            named_set(p->arena, wave, slot->name, slot->pod->uid);
        const struct named *old = named_find(wave, slot->name);
        if (old == NULL || !text_equal(old->id, slot->pod->uid))
            continue;
        add_step(p, STEP_DELETE_POD, slot->name);
        announce(p, "Bootstrapping", "Restarting the masters, so that they start a new cluster");
    }
}

void rebootstrap(struct planner *p)
{
    const struct journal *journal = p->journal;
    if (journal->uuid == NULL) {
        if (journal->abandoned_uuid != NULL && !p->halted && !p->engine->answered)
            restart_masters(p);
        return;
    }
    /* On 6.8 empty masters form a cluster unasked, which halts the planner. */
    bool supplanted = p->engine->answered && p->engine->uuid_committed;
    if (p->spec->valid && !p->spec->paused && text_equal(p->spec->rebootstrap, journal->uuid) &&
        (supplanted || (!p->halted && master_disks_are_empty(p))))
        abandon(p);
}

void rebootstrap_explain(struct planner *p)
{
    if (p->journal->uuid == NULL)
        return;
    if (!p->trusted && master_disks_are_empty(p))
        say(p, PHASE_STALLED, "ClusterLost",
            "Identity: no master is elected, and no master's volume is known to hold cluster %s, which is never "
            "bootstrapped twice. Restore the masters' volumes, or start an empty cluster with the "
            "annotation " ANNOTATION_REBOOTSTRAP "=%s",
            p->journal->uuid, p->journal->uuid);
    else if (!p->trusted && text_equal(p->spec->rebootstrap, p->journal->uuid))
        say(p, PHASE_STALLED, "NoMaster",
            "Identity: a new cluster is started once every master has run for a minute on an empty claim. Delete the "
            "claims and pods of any that are left from the old one");
    EACH (item, p->view->claims) {
        const struct claim *claim = *item;
        const struct slot *slot = is_foreign(p, claim) && !claim->terminating ? find_slot(p, claim->pod) : NULL;
        if (slot != NULL && slot->placed && !slot->leaving && !slot->condemned && slot->node == NULL &&
            claim->owner != OWNER_OTHER)
            say(p, PHASE_STALLED, "ForeignClaim",
                "Data: %s cannot join, because claim %s holds cluster %s. To discard that data, run `drover replace "
                "%s`",
                slot->name, claim->name, claim->cluster_uuid, slot->name);
    }
}

/* The Identity rule: a cluster is bootstrapped once, and its UUID is known from then on. */
#include "budget/planner.h"
#include "crd/names.h"

/* A claim waits this long for its pod to join, so that one write gives it both its owner and the UUID. */
#define CLAIM_OWNER_DELAY_MS (15 * SECOND_MS)
/* A pod that is this much younger than its claim is not the first to use it. */
#define CLAIM_TO_POD_MS (10 * SECOND_MS)

bool is_unborn(const struct planner *p)
{
    return p->journal->uuid == NULL && !p->journal->initial_masters_frozen;
}

static const struct pod *find_pod(const struct planner *p, const char *name)
{
    EACH (pod, p->view->pods) {
        if (text_equal((*pod)->name, name))
            return *pod;
    }
    return NULL;
}

/* A pod that started and was evicted while Drover was not looking leaves only its claim to tell. */
static bool may_have_started(const struct planner *p, const char *name)
{
    const struct pod *pod = find_pod(p, name);
    if (pod != NULL && pod->ever_started)
        return true;
    EACH (item, p->view->claims) {
        const struct claim *claim = *item;
        if (!claim->bound || claim->owner == OWNER_OTHER || !text_equal(claim->pod, name))
            continue;
        if ((pod != NULL ? pod->created_ms : p->view->now_ms) - claim->created_ms > CLAIM_TO_POD_MS)
            return true;
    }
    return false;
}

void identity_learn(struct planner *p)
{
    struct journal *journal = p->journal;
    if (journal->counter == 0 && p->spec->valid) {
        journal->distribution = p->spec->distribution;
        journal->security = p->spec->security;
    }
    if (p->spec->valid && p->spec->restart_trigger != NULL)
        journal->restart_trigger = p->spec->restart_trigger;
    if (p->spec->valid && (journal->distribution != p->spec->distribution || journal->security != p->spec->security)) {
        say(p, PHASE_INVALID, "Invalid", "%s: cannot change once the cluster exists",
            journal->security != p->spec->security ? "spec.security.enabled" : "spec.distribution");
        p->halted = true;
    }
    EACH (name, journal->initial_masters)
        journal->initial_masters_frozen |= journal->uuid == NULL && may_have_started(p, *name);
}

void identity_record_uuid(struct planner *p, const char *uuid)
{
    p->journal->uuid = uuid;
    p->journal->initial_masters.count = 0;
    p->journal->initial_masters_frozen = false;
}

void identity_check_engine(struct planner *p)
{
    const struct engine *engine = p->engine;
    if (engine->asked < DEPTH_MEMBERS || !engine->answered || !engine->uuid_committed)
        return;
    if (p->journal->uuid == NULL && (p->spec->valid || p->journal->counter > 0))
        identity_record_uuid(p, engine->uuid);
    p->trusted = text_equal(engine->uuid, p->journal->uuid);
    if (!p->trusted && p->journal->uuid != NULL) {
        say(p, PHASE_STALLED, "IdentityMismatch",
            "Identity: the pods have formed cluster %s, but this resource's data is in cluster %s. Nothing is stopped "
            "or deleted until the masters run on their own volumes again, or the annotation " ANNOTATION_REBOOTSTRAP
            "=%s gives that data up",
            engine->uuid, p->journal->uuid, p->journal->uuid);
        p->halted = true;
    }
}

static void choose_initial_masters(struct planner *p)
{
    /* Pods may start at any moment, so the list is never extended, and a name leaves it only after its pod has gone. */
    names *list = &p->journal->initial_masters;
    names staying = {0};
    bool electable = false;
    EACH (name, *list) {
        const struct lane *lane = lane_of_pod(p, *name);
        if (is_wanted(p, *name) && is_master(lane->group->roles)) {
            names_add(p->arena, &staying, *name);
            electable |= is_electable(lane->group->roles);
        } else if (find_slot(p, *name) != NULL && is_master(find_slot(p, *name)->roles)) {
            return;
        }
    }
    if (!electable) {
        EACH (lane, p->lanes) {
            if (lane->group == NULL || !is_master(lane->group->roles))
                continue;
            for (int ordinal = lane->wanted_first; ordinal < lane->wanted_end; ordinal++)
                names_add(p->arena, &staying, name_of_pod(p->arena, lane->name, ordinal));
        }
    }
    *list = staying;
}

/* Until the cluster has formed, the masters that were promised to the others stay, whatever the spec says by now. */
static void keep_initial_masters(struct planner *p)
{
    EACH (name, p->journal->initial_masters) {
        struct lane *lane = lane_of_pod(p, *name);
        if (lane == NULL || is_wanted(p, *name))
            continue;
        int ordinal = name_ordinal(*name);
        lane->wanted_first = ordinal < lane->wanted_first ? ordinal : lane->wanted_first;
        lane->wanted_end = ordinal >= lane->wanted_end ? ordinal + 1 : lane->wanted_end;
    }
}

void identity_bootstrap(struct planner *p)
{
    if (is_unborn(p) && !p->halted)
        choose_initial_masters(p);
    if (p->journal->initial_masters_frozen)
        keep_initial_masters(p);
    zen1_bridge_upgrade(p);
}

static bool owner_is_wrong(const struct planner *p, const struct claim *claim)
{
    return claim->owner == (p->spec->keep_claims ? OWNER_US : OWNER_NONE);
}

/* The slot whose pod uses a claim that is ours to mark. */
static const struct slot *user_of(struct planner *p, const struct claim *claim)
{
    if (claim->terminating || is_foreign(p, claim))
        return NULL;
    const struct slot *slot = find_slot(p, claim->pod);
    return slot != NULL && slot->placed ? slot : NULL;
}

bool identity_claims_are_marked(struct planner *p)
{
    EACH (item, p->view->claims) {
        if (((*item)->cluster_uuid == NULL || owner_is_wrong(p, *item)) && user_of(p, *item) != NULL)
            return false;
    }
    return true;
}

void identity_mark_claims(struct planner *p)
{
    EACH (item, p->view->claims) {
        const struct claim *claim = *item;
        if (claim->cluster_uuid != NULL && !owner_is_wrong(p, claim))
            continue;
        const struct slot *slot = user_of(p, claim);
        bool own = slot != NULL && !p->spec->keep_claims && claim->owner == OWNER_NONE &&
                   (claim->cluster_uuid != NULL || p->view->now_ms - claim->created_ms >= CLAIM_OWNER_DELAY_MS);
        bool joined = slot != NULL && slot->node != NULL && slot->pod != NULL && slot->pod->running;
        if (own || joined)
            add_step(p, STEP_MARK_CLAIM, claim->name)->text = joined ? p->journal->uuid : claim->cluster_uuid;
    }
}

static const struct slot *first_stopped_master(struct planner *p)
{
    const struct slot *found = NULL;
    EACH (slot, p->slots) {
        if (!is_master(slot->roles) || (slot->pod != NULL && slot->pod->running && !slot->pod->terminating))
            continue;
        if (slot->pod != NULL && slot->pod->problem != NULL)
            return slot;
        found = found != NULL ? found : slot;
    }
    return found;
}

void identity_explain_silence(struct planner *p)
{
    const struct slot *stopped = first_stopped_master(p);
    const char *cause = stopped != NULL ? why_unavailable(p, stopped) : text_or(p->engine->failure, "none is elected");
    if (p->journal->uuid != NULL) {
        say(p, PHASE_APPLYING, "NoMaster", "Waiting for an elected master to answer: %s", cause);
    } else {
        bool edited = false;
        EACH (name, p->journal->initial_masters) {
            const struct lane *lane = lane_of_pod(p, *name);
            edited |= lane == NULL || lane->group == NULL ||
                      name_ordinal(*name) >= lane->group->first_ordinal + lane->group->count;
        }
        say(p, PHASE_APPLYING, "Bootstrapping", "Waiting for the first masters to form the cluster: %s%s", cause,
            edited && !is_unborn(p) ? ". The edit that removes some of them follows once it has formed. If it never "
                                      "can, delete the resource and its claims, and apply it again"
                                    : "");
    }
}

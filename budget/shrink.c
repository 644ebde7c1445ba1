/* Chooses the pods that leave next, drains them, and lowers `replicas` once the evidence is there. */
#include "budget/planner.h"
#include "crd/names.h"

/* Shards never move to an older node, so those leave first. Among equals the elected master's set is the last. */
static int turn_to_leave(const struct planner *p, const struct lane *lane)
{
    bool has_elected = false;
    bool has_elder = false;
    EACH (slot, p->slots) {
        has_elected |= slot->lane == lane && slot->leaving && is_elected(p, slot);
        has_elder |= slot->leaving && holds_shards(slot->roles) &&
                     version_compare(slot->lane->set->version, lane->set->version) < 0;
    }
    return 2 * has_elder + has_elected;
}

/* The leaving slots, in the order in which their sets can give them up: from the ends of the range inwards. */
static slot_list leaving_slots(struct planner *p)
{
    slot_list order = {0};
    for (int turn = 0; turn < 4; turn++) {
        EACH (first, p->slots) {
            const struct lane *lane = first->lane;
            if (!first->placed || first->ordinal != lane->set->first_ordinal || turn_to_leave(p, lane) != turn)
                continue;
            int top = lane->set->replicas - 1;
            for (; top >= 0 && first[top].ordinal >= lane->wanted_end; top--)
                *LIST_ADD(p->arena, order) = &first[top];
            for (int i = 0; i <= top && first[i].leaving; i++)
                *LIST_ADD(p->arena, order) = &first[i];
        }
    }
    return order;
}

/* The slot that has to leave before this one can, or NULL. A set's slots lie side by side, in order. */
static const struct slot *ahead_of(const struct slot *slot)
{
    const struct set *set = slot->lane->set;
    if (slot->ordinal >= slot->lane->wanted_end)
        return slot->ordinal < set->first_ordinal + set->replicas - 1 ? slot + 1 : NULL;
    return slot->ordinal > set->first_ordinal ? slot - 1 : NULL;
}

/* Whether a new pod may lack only what an old one takes up: a host, or its share of a quota. */
static bool may_lack_room(const struct planner *p, const struct slot *slot)
{
    return slot->pod != NULL ? slot->pod->unschedulable : surge_room(p) < 0 && is_stuck(p, slot);
}

/* A wanted pod that has yet to join for the first time, or NULL. With maxSurge at 0 the user has asked for old pods to
 * go first, so a pod that needs their room is not waited for. */
static const struct slot *awaited_pod(const struct planner *p)
{
    EACH (slot, p->slots) {
        if (slot->placed && !slot->leaving && !slot->joined && (p->spec->max_surge > 0 || !may_lack_room(p, slot)))
            return slot;
    }
    return NULL;
}

static bool has_room_for_drain(const struct planner *p, const struct slot *slot)
{
    int drains = 0;
    EACH (other, p->slots)
        drains += other->draining && other->joined && may_hold_shards(other);
    return !slot->joined || !may_hold_shards(slot) || drains < p->spec->max_drains;
}

/* A pod may start to leave once others do its work. One that has started is not called back for a passing failure. */
static bool may_go(struct planner *p, const struct slot *slot)
{
    if ((ahead_of(slot) != NULL && !ahead_of(slot)->draining) || !has_room_for_drain(p, slot))
        return false;
    if (!slot->available)
        return !slot->joined || is_surplus(p, slot, true);
    if (has_begun_to_leave(p, slot))
        return is_surplus(p, slot, true) && !replacement_is_stuck(p, slot);
    return is_surplus(p, slot, false) && limits_object_to_removal(p, slot, true).reason == NULL;
}

/* By a pod of the same kind. Until an exclusion is written, pods with shards also wait for one that has none. */
static bool room_is_being_made(const struct planner *p, const slot_list *order, bool with_shards)
{
    bool any_excluded = false;
    EACH (slot, *order)
        any_excluded |= exclusion_is_ours(p, (*slot)->name);
    EACH (slot, *order) {
        if ((*slot)->draining && (holds_shards((*slot)->roles) == with_shards || (with_shards && !any_excluded)))
            return true;
    }
    return false;
}

/* Whether wanted pods wait for their turn in an upgrade, which needs the budget. */
static bool heirs_wait(const struct planner *p)
{
    EACH (lane, p->lanes) {
        if (is_wanting(lane) && grows_only_in_turn(p, lane))
            return true;
    }
    return false;
}

/* Whether it is the next of its set to leave, and the room that it leaves could be used now. */
static bool can_make_room(const struct planner *p, const struct slot *slot)
{
    if (ahead_of(slot) != NULL || (is_master(slot->roles) && heirs_wait(p)))
        return false;
    const struct lane *heir = lane_of_group(p, slot->lane->set->group);
    return heir == NULL || heir == slot->lane || !grows_only_in_turn(p, heir);
}

/* Drains the first candidate that the budget lets go, or says why `next`, the first pod to leave, has to wait. */
static void begin_to_make_room(struct planner *p, const slot_list *candidates, const struct slot *next)
{
    const struct slot *awaited = awaited_pod(p);
    if (awaited != NULL) {
        say_objection(p, limits_await_new_pod(p, next, awaited));
        return;
    }
    struct objection objection = NO_OBJECTION;
    EACH (slot, *candidates) {
        objection = limits_object_to_removal(p, *slot, false);
        if (objection.reason == NULL) {
            (*slot)->draining = true;
            return;
        }
    }
    if (p->spec->max_surge == 0 && p->spec->max_unavailable == 0 && surge_room(p) <= 0)
        say(p, PHASE_STALLED, "Budget",
            "Budget: maxSurge and maxUnavailable are both 0, so no pod can take the place of %s. Raise one of them",
            next->name);
    else
        say_objection(p, objection);
}

/* It cannot leave before another has come, for which some other pod has to make room. */
static bool is_sole_master(const struct planner *p, const struct slot *slot)
{
    EACH (other, p->slots) {
        if (other != slot && other->placed && is_electable(other->roles))
            return false;
    }
    return is_electable(slot->roles);
}

/* With no surplus anywhere, one pod makes room. Only one: two drains could each take the place that the other needs. */
static void make_room(struct planner *p, const slot_list *order, bool with_shards)
{
    if (room_is_being_made(p, order, with_shards))
        return;
    slot_list candidates = {0};
    EACH (slot, *order) {
        if (holds_shards((*slot)->roles) == with_shards && can_make_room(p, *slot) && has_room_for_drain(p, *slot))
            *LIST_ADD(p->arena, candidates) = *slot;
    }
    EACH (slot, candidates) {
        if (has_begun_to_leave(p, *slot) && !is_sole_master(p, *slot) && !replacement_is_stuck(p, *slot)) {
            (*slot)->draining = true;
            return;
        }
    }
    begin_to_make_room(p, &candidates, order->items[0]);
}

static void choose_drains(struct planner *p, const slot_list *order)
{
    for (int fresh = 0; fresh <= 1; fresh++) {
        EACH (item, *order) {
            struct slot *slot = *item;
            if (!slot->draining && (fresh || has_begun_to_leave(p, slot)))
                slot->draining = may_go(p, slot);
        }
    }
    bool any = false;
    EACH (slot, p->slots) {
        if (!slot->placed && slot->pod != NULL && surge_room(p) <= 0)
            return; /* it is about to make room */
        any |= slot->draining;
    }
    /* A drain may stall for the very room that it is to make, so a pod without shards does not wait for one. */
    if (!any || surge_room(p) <= 0)
        make_room(p, order, false);
    make_room(p, order, true);
}

static void release(struct planner *p, struct slot *slot, bool recheck)
{
    struct removal record = {.pod = slot->name, .node_id = node_id_of(p, slot), .recheck = recheck};
    EACH (item, slot->claims) {
        const struct claim *claim = *item;
        /* With no engine to ask, only a claim that has no volume is known to hold nothing. */
        if (!is_foreign(p, claim) && (p->trusted || !claim->bound))
            named_set(p->arena, &record.claims, claim->name, claim->uid);
    }
    *LIST_ADD(p->arena, p->journal->removals) = record;
    slot->chosen = true;
    if (slot->ordinal >= slot->lane->wanted_end)
        slot->lane->end--;
    else
        slot->lane->first++;
}

/* A claim that the record misses is left behind for ever, and one that seems to be terminating may have been made anew.
 * One that has not shown up some time after its set and its pod was never made. */
static bool claims_are_known(struct planner *p, const struct slot *slot)
{
    const struct set *set = slot->lane->set;
    if (slot->claims.count >= set->claims.count && !has_terminating_claim(slot))
        return true;
    int64_t since_ms = slot->pod != NULL && slot->pod->created_ms > set->seen_ms ? slot->pod->created_ms : set->seen_ms;
    if (set->observed && p->view->now_ms - since_ms >= CLAIM_LAG_MS)
        return true;
    say(p, PHASE_APPLYING, "Removing", "Waiting for the claims of %s to show, so that they go with it", slot->name);
    return false;
}

/* Roles can reach an engine in ways that Drover cannot see, such as envFrom. */
static bool has_hidden_role(struct planner *p, const struct slot *slot)
{
    bool has_shards = !may_hold_shards(slot) && slot->shards.count > 0;
    bool has_vote = slot->node != NULL && !is_master(slot->roles | slot->lane->roles) &&
                    names_have(&p->engine->voters, slot->node->id);
    if (has_shards || has_vote)
        say(p, PHASE_STALLED, "HiddenRole",
            "Data: %s stays, because it has %s although its group has no such role. Take the edit back, and name the "
            "node's true roles in the group's config first",
            slot->name, has_shards ? "shards" : "a vote");
    return has_shards || has_vote;
}

bool is_drained(struct planner *p, const struct slot *slot, bool *saw_every_primary)
{
    if (((may_hold_shards(slot) || slot->node != NULL) && !ask(p, DEPTH_SHARDS)) || has_hidden_role(p, slot))
        return false;
    struct objection objection =
        may_hold_shards(slot) ? data_objects_to_release(p, slot, saw_every_primary) : NO_OBJECTION;
    if (objection.reason == NULL)
        return true;
    say(p, PHASE_MIGRATING, objection.reason, "%s", objection.message);
    if (p->engine->health.relocating > 0)
        p->plan.wake = WAKE_RELOCATED;
    explain_drain(p, slot);
    return false;
}

static void try_release(struct planner *p, struct slot *slot)
{
    /* An engine that has lost its data role does not start over shards, so a pod that is down may have some. */
    bool recheck = slot->node == NULL && slot->joined;
    if (!claims_are_known(p, slot) || !is_drained(p, slot, &recheck))
        return;
    struct objection objection = limits_object_to_removal(p, slot, false);
    /* On 6.8 no master is added while one retires, and the budget may be waiting for just those. */
    if (objection.reason != NULL && p->engine->zen1 && text_equal(p->journal->retiring_master, slot->name))
        p->journal->retiring_master = NULL;
    if (objection.reason == NULL)
        objection = quorum_objects_to_removal(p, slot);
    if (objection.reason != NULL)
        say_objection(p, objection);
    else
        release(p, slot, recheck);
}

static void lower_replicas(struct planner *p)
{
    EACH (lane, p->lanes) {
        if (lane->set != NULL && lane->end - lane->first != lane->set->replicas)
            add_scale(p, lane->name, lane->first, lane->end - lane->first);
    }
    EACH (slot, p->slots) {
        if (!slot->chosen)
            continue;
        notice(p, STEP_NOTICE, "Removing", "Removing pod %s, which holds no shard and no vote", slot->name);
        say(p, PHASE_APPLYING, "Removing", "Removing %s", slot->name);
    }
}

static void announce_drains(struct planner *p)
{
    const struct journal *before = &p->view->journal;
    EACH (slot, p->slots) {
        if (!slot->draining || !may_hold_shards(slot))
            continue;
        say(p, PHASE_MIGRATING, "Draining", "Moving shards off %s", slot->name);
        if (exclusion_is_ours(p, slot->name) && !names_have(&before->excluded[LAYER_PERSISTENT], slot->name) &&
            !names_have(&before->excluded[LAYER_TRANSIENT], slot->name))
            notice(p, STEP_NOTICE, "Draining", "Moving shards off pod %s, which is to leave", slot->name);
    }
}

/* A pod that only seems to be starting may have formed the cluster, and taken documents, since the view was taken. */
void shrink_unborn(struct planner *p)
{
    bool may_have_formed = false;
    EACH (slot, p->slots)
        may_have_formed |= slot->placed && is_master(slot->roles) && !is_stuck(p, slot);
    slot_list order = leaving_slots(p);
    EACH (item, order) {
        struct slot *slot = *item;
        bool is_next = ahead_of(slot) == NULL || ahead_of(slot)->chosen;
        if (is_next && (!may_have_formed || is_stuck(p, slot)) && claims_are_known(p, slot))
            release(p, slot, false);
    }
    lower_replicas(p);
}

void shrink(struct planner *p)
{
    slot_list order = leaving_slots(p);
    if (order.count > 0)
        choose_drains(p, &order);
    EACH (slot, p->slots)
        slot->draining |= slot->replacing;
    quorum_call_back(p);
    excludes_write(p);
    if (p->plan.steps.count > 0) {
        announce_drains(p);
        say(p, PHASE_APPLYING, "CleaningUp", "Removing Drover's entries from " SETTING_EXCLUDE);
        return;
    }
    EACH (item, order) {
        struct slot *slot = *item;
        if (slot->draining && (ahead_of(slot) == NULL || ahead_of(slot)->chosen))
            try_release(p, slot);
    }
    lower_replicas(p);
}

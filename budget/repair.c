/* Replaces outdated pods that are down anyway, which is how reverting a bad edit recovers. It waives only Budget. */
#include "budget/planner.h"

/* An election makes every pod unready for a moment, and so does a busy node. */
#define UNREADY_MEMBER_MS (30 * SECOND_MS)
#define KEPT_OUT_MS (90 * SECOND_MS)
#define MASTERLESS_MS (3 * MINUTE_MS)

/* After an outage the master is back before the others have found it. */
static bool has_had_time_to_rejoin(const struct planner *p)
{
    const struct slot *master = p->slot_of_node[p->engine->master];
    const struct pod *pod = master != NULL ? master->pod : NULL;
    return pod == NULL ||
           p->view->now_ms - (pod->ready ? pod->ready_changed_ms : pod->running_since_ms) >= UNREADY_MEMBER_MS;
}

static bool is_down(const struct planner *p, const struct slot *slot)
{
    const struct pod *pod = slot->pod;
    int64_t unready_ms = pod->ready ? 0 : p->view->now_ms - pod->ready_changed_ms;
    if (p->trusted && slot->node == NULL)
        return !pod->ready && (!pod->running || !slot->joined || has_had_time_to_rejoin(p));
    if (p->trusted)
        return unready_ms >= UNREADY_MEMBER_MS && has_had_time_to_rejoin(p);
    /* Unknown membership is not "down". */
    return !pod->ready &&
           (!pod->running || (unready_ms >= MASTERLESS_MS && p->view->now_ms - pod->running_since_ms >= MASTERLESS_MS));
}

static struct objection object_to_repair(struct planner *p, const struct slot *slot)
{
    bool downtime = false;
    const struct shard *offline = NULL;
    struct objection objection = data_objects_to_stop(p, slot);
    if (objection.reason == NULL)
        objection = quorum_objects_to_stop(p, slot, &downtime);
    if (objection.reason == NULL && slot->node != NULL && holds_shards(slot->roles) && ask(p, DEPTH_SHARDS))
        objection = shards_object_to_stop(p, slot, &offline);
    return objection;
}

static bool needs_new_pod(const struct slot *slot)
{
    return slot->pod != NULL && (is_outdated(slot) || (slot->placed && slot->pod->old_certificates));
}

void repair(struct planner *p)
{
    const char *warnings = "";
    EACH (slot, p->slots) {
        if (!needs_new_pod(slot) || slot->suspended || slot->doomed || !slot->lane->set->observed || !is_down(p, slot))
            continue;
        if (slot->lane->set->partition != ON_DELETE && is_outdated(slot)) {
            partition_write(p, slot->lane, ON_DELETE);
            return;
        }
        struct objection objection = object_to_repair(p, slot);
        if (objection.reason != NULL) {
            say_objection(p, objection);
            continue;
        }
        slot->chosen = true;
        if (slot->node != NULL)
            warnings = arena_printf(p->arena, "%s%s", warnings, warn_of_stop(p, slot));
        if (named_find(&p->journal->wave, slot->name) != NULL)
            named_set(p->arena, &p->journal->wave, slot->name, slot->pod->uid);
        /* If it has started or joined since the view was taken, it is not down any more. */
        add_step(p, STEP_DELETE_POD, slot->name)->unchanged = true;
        const char *why = is_outdated(slot) ? "runs an old template" : "has old certificates";
        notice(p, STEP_NOTICE, "Restarting", "Replacing %s, which is down and %s", slot->name, why);
        announce(p, "Restarting", "Replacing %s, which is down and %s%.1000s", slot->name, why, warnings);
    }
}

const struct lane *mender_of(const struct planner *p, const struct set *set)
{
    const struct lane *lane = lane_of_group(p, set->group);
    bool fits = lane != NULL && lane->group->roles == set->roles && !set->deployment && !is_ecks(set) &&
                layout_of(lane->group->storage_shape) == layout_of(set->storage_shape);
    return fits ? lane : NULL;
}

/* A pod that the cluster may need, and that its set's template is keeping out. */
static bool is_kept_out(const struct planner *p, const struct slot *slot)
{
    const struct pod *pod = slot->pod;
    return slot->placed && (slot->joined || (is_master(slot->roles) && !p->trusted)) && pod != NULL && !pod->ready &&
           p->view->now_ms - pod->ready_changed_ms >= KEPT_OUT_MS &&
           (pod->problem != NULL || version_compare(pod->version, p->journal->started) < 0);
}

/* A draining set's template is frozen, unless that would keep it from ever being drained. */
void repair_templates(struct planner *p)
{
    EACH (slot, p->slots) {
        if (!is_kept_out(p, slot) || slot->lane->group != NULL || slot->lane->set->partition != ON_DELETE)
            continue;
        const struct set *set = slot->lane->set;
        const struct lane *mender = mender_of(p, set);
        if (mender == NULL || mender->group->revision == set->revision || versions_hold_back(p, set, mender))
            continue;
        write_template(p, set->name, mender->group, set->first_ordinal, set->replicas)->storage_shape =
            set->storage_shape;
        say(p, PHASE_APPLYING, "Restarting", "Updating the template of %s, which cannot drain without %s", set->name,
            slot->name);
        return;
    }
}

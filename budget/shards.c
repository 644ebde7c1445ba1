/* The Shards rule, for stopping a pod, and the Data rule, for giving up its storage. Both need DEPTH_SHARDS. */
#include "budget/planner.h"

/* How long everything must have been up before a replica that is still unassigned counts as impossible to place. */
#define CALM_MS (15 * SECOND_MS)
/* How long the master may take from the end of one recovery to the start of the next. */
#define REROUTE_MS (5 * SECOND_MS)
/* Twice the default of index.unassigned.node_left.delayed_timeout. A longer delay is not waited for. */
#define DELAYED_MS (2 * MINUTE_MS)

static const struct slot *holder_of(const struct planner *p, const struct copy *copy)
{
    return copy_is_active(copy) && copy->node != NO_NODE ? p->slot_of_node[copy->node] : NULL;
}

/* The engine notices a silent node late, so a copy counts only on a pod that Kubernetes also sees Ready. */
static bool is_safe_without(const struct planner *p, const struct copy *copy, const struct slot *slot)
{
    const struct slot *holder = holder_of(p, copy);
    return holder != NULL && holder != slot && holder->available && !holder->chosen;
}

bool shards_are_recovering(const struct planner *p)
{
    const struct health *health = &p->engine->health;
    if (health->initializing > 0 || (health->unassigned > 0 && health->fetches + health->pending_tasks > 0))
        return true;
    EACH (shard, p->engine->shards) {
        for (int i = 0; i < shard->copy_count; i++) {
            if (shard->copies[i].state == COPY_INITIALIZING)
                return true;
        }
    }
    return false;
}

bool shards_await_assignment(const struct planner *p)
{
    return p->engine->health.unassigned > p->journal->unassigned_before_wave &&
           p->view->now_ms - p->journal->wave_ended_ms < CALM_MS;
}

bool shards_are_coming_back(const struct planner *p)
{
    const struct health *health = &p->engine->health;
    /* Health is red with no shard until the state is recovered. It is read first, so the settings that were read after
     * it may have been empty for that reason, even if the state has been recovered since. */
    bool unrecovered = health->color == COLOR_RED && health->active + health->unassigned == 0;
    if (unrecovered || !p->engine->recovered || shards_are_recovering(p))
        return true;
    int64_t changed_ms = p->journal->wave_ended_ms;
    EACH (pod, p->view->pods) {
        if (holds_shards((*pod)->roles) && (*pod)->ready_changed_ms > changed_ms)
            changed_ms = (*pod)->ready_changed_ms;
    }
    int64_t steady_ms = p->view->now_ms - p->view->unassigned_since_ms;
    return health->unassigned > 0 &&
           (p->view->now_ms - changed_ms < CALM_MS || steady_ms < (health->delayed > 0 ? DELAYED_MS : REROUTE_MS));
}

/* A shard with no active copy may be on any pod's disk. */
const struct shard *shards_find_sole_copy(const struct planner *p, const struct slot *slot)
{
    EACH (shard, p->engine->shards) {
        bool holds = false;
        bool active = false;
        bool survives = false;
        for (int i = 0; i < shard->copy_count; i++) {
            holds |= holder_of(p, &shard->copies[i]) == slot;
            active |= copy_is_active(&shard->copies[i]);
            survives |= is_safe_without(p, &shard->copies[i], slot);
        }
        if ((holds || !active) && !survives)
            return shard;
    }
    return NULL;
}

/* Whether the engine has had every chance to place this shard's replicas, and has placed none. */
static bool has_no_placeable_replica(const struct planner *p, const struct shard *shard, const struct slot *slot)
{
    if (shard->copy_count == 1)
        return true;
    for (int i = 0; i < shard->copy_count; i++) {
        if (shard->copies[i].state != COPY_UNASSIGNED && holder_of(p, &shard->copies[i]) != slot)
            return false;
    }
    bool alone = true;
    int64_t calm_since_ms = p->journal->wave_ended_ms;
    calm_since_ms = p->view->unassigned_since_ms > calm_since_ms ? p->view->unassigned_since_ms : calm_since_ms;
    EACH (other, p->slots) {
        if (other == slot || !holds_shards(other->roles))
            continue;
        if (!other->available || other->chosen)
            return false;
        alone = false;
        calm_since_ms = other->pod->ready_changed_ms > calm_since_ms ? other->pod->ready_changed_ms : calm_since_ms;
    }
    /* Our own hold comes between the decision to stop a pod and the stop. */
    bool open = allocation_is_open(p->engine) ||
                (p->journal->hold.active && p->journal->wave.count == 0 && p->journal->wave_deadline_ms != 0 &&
                 p->engine->health.unassigned <= p->journal->unassigned_before_wave);
    return alone || (p->view->now_ms - calm_since_ms >= CALM_MS && open && p->engine->health.delayed == 0 &&
                     !shards_are_recovering(p));
}

struct objection shards_object_to_stop(struct planner *p, const struct slot *slot, const struct shard **offline)
{
    if (holds_shards(slot->roles) && !p->engine->recovered)
        return object(p, "Shards", "Shards: the master has not recovered the cluster's state yet");
    EACH (item, slot->shards) {
        const struct shard *shard = *item;
        bool holds = false;
        bool survives = false;
        for (int i = 0; i < shard->copy_count; i++) {
            holds |= holder_of(p, &shard->copies[i]) == slot;
            survives |= is_safe_without(p, &shard->copies[i], slot);
        }
        if (!holds || survives)
            continue;
        if (!is_waived(p, WAIVE_SHARDS) && !has_no_placeable_replica(p, shard, slot)) {
            bool users_setting = !allocation_is_open(p->engine) && !p->journal->hold.active;
            return object(p, "Shards", "Shards: %s has the last active copy of shard %d of index %s, and waits for %s",
                          slot->name, shard->number, shard->index,
                          users_setting ? "a replica, which your " SETTING_ENABLE " holds back" : "a replica to start");
        }
        *offline = *offline == NULL || shard->copy_count > 1 ? shard : *offline;
    }
    return NO_OBJECTION;
}

static const struct copy *primary_of(const struct shard *shard)
{
    int at = 0;
    while (at + 1 < shard->copy_count && !shard->copies[at].primary)
        at++;
    return &shard->copies[at];
}

static const char *way_to_primary(struct planner *p, const struct copy *primary)
{
    if (!copy_is_active(primary))
        return "Bring that shard back, or delete the index";
    if (primary->node == NO_NODE || holder_of(p, primary) != NULL)
        return "Waiting for the pod that has it";
    return arena_printf(p->arena, "It is on node %.100s, which is no pod of this cluster",
                        p->engine->nodes.items[primary->node].name);
}

/* A node that has just rejoined shows no shards although its disk may have the only copy of one. `slot` may be NULL. */
static struct objection object_to_primaries(struct planner *p, const char *pod, const struct slot *slot,
                                            bool *saw_every_primary)
{
    const struct engine *engine = p->engine;
    if (!engine->recovered)
        return object(p, "Data", "Data: the master has not recovered the cluster's state yet");
    if (engine->unrouted_index != NULL)
        return object(p, "Data", "Data: index %s is closed and may have its only copy on %s. Open or delete it",
                      engine->unrouted_index, pod);
    *saw_every_primary = true;
    EACH (shard, engine->shards) {
        const struct copy *primary = primary_of(shard);
        if (is_safe_without(p, primary, slot))
            continue;
        bool can_look = !copy_is_active(primary) && slot != NULL && slot->available;
        if (can_look && ask(p, DEPTH_STORES) && shard->stores_known && !names_have(&shard->stores, slot->node->id)) {
            *saw_every_primary = false;
            continue;
        }
        return object(
            p, "Data",
            "Data: shard %d of index %s has no primary on an available pod, and the volume of %s may hold its "
            "last copy. %s",
            shard->number, shard->index, pod, way_to_primary(p, primary));
    }
    return NO_OBJECTION;
}

struct objection data_objects_to_release(struct planner *p, const struct slot *slot, bool *saw_every_primary)
{
    if (!exclusion_in_effect(p, slot->name))
        return object(p, "Draining", "Excluding %s from shard allocation", slot->name);
    if (slot->shards.count > 0)
        return object(p, "Draining", "Moving shards off %s: %d left, such as shard %d of index %s", slot->name,
                      slot->shards.count, slot->shards.items[0]->number, slot->shards.items[0]->index);
    return object_to_primaries(p, slot->name, slot, saw_every_primary);
}

struct objection data_objects_to_loss(struct planner *p, const char *pod)
{
    bool saw_every_primary = false;
    return object_to_primaries(p, pod, NULL, &saw_every_primary);
}

struct objection data_objects_to_stop(struct planner *p, const struct slot *slot)
{
    if (!slot->pod->ever_started || is_unborn(p) || !roles_keep_state(slot->roles))
        return NO_OBJECTION;
    if (has_terminating_claim(slot))
        return object(p, "Data", "Data: %s is emptied before it stops, because a claim of its has been deleted",
                      slot->name);
    if (slot->pod->ephemeral)
        return object(p, "Data", "Data: %s is not restarted, because its data would not outlive it", slot->name);
    return NO_OBJECTION;
}

/* Lays the view out as lanes and slots, and joins each pod to its engine node and shards. */
#include "budget/planner.h"
#include "crd/names.h"

#include <string.h>

#define START_MS (5 * MINUTE_MS)

struct slot *find_slot(struct planner *p, const char *name)
{
    EACH (slot, p->slots) {
        if (text_equal(slot->name, name))
            return slot;
    }
    return NULL;
}

struct lane *find_lane(struct planner *p, const char *name)
{
    EACH (lane, p->lanes) {
        if (text_equal(lane->name, name))
            return lane;
    }
    return NULL;
}

struct lane *lane_of_pod(struct planner *p, const char *pod)
{
    const char *dash = strrchr(pod, '-');
    EACH (lane, p->lanes) {
        if (dash != NULL && strlen(lane->name) == (size_t)(dash - pod) && text_starts(pod, lane->name))
            return lane;
    }
    return NULL;
}

const struct lane *lane_of_group(const struct planner *p, const char *group)
{
    EACH (lane, p->lanes) {
        if (lane->group != NULL && text_equal(lane->group->name, group))
            return lane;
    }
    return NULL;
}

bool is_wanted(struct planner *p, const char *pod)
{
    const struct lane *lane = lane_of_pod(p, pod);
    return lane != NULL && name_ordinal(pod) >= lane->wanted_first && name_ordinal(pod) < lane->wanted_end;
}

bool is_elected(const struct planner *p, const struct slot *slot)
{
    return slot->node != NULL && slot->node == &p->engine->nodes.items[p->engine->master];
}

bool is_member(const struct planner *p, const char *name)
{
    EACH (node, p->engine->nodes) {
        if (text_equal(node->name, name))
            return true;
    }
    return false;
}

bool is_stuck(const struct planner *p, const struct slot *slot)
{
    const struct pod *pod = slot->pod;
    if (pod == NULL)
        return p->view->now_ms - slot->lane->set->seen_ms >= CLAIM_LAG_MS;
    int64_t since_ms =
        pod->running && pod->running_since_ms > pod->created_ms ? pod->running_since_ms : pod->created_ms;
    return pod->problem != NULL || slot->suspended || p->view->now_ms - since_ms >= START_MS;
}

bool is_outdated(const struct slot *slot)
{
    return slot->placed && slot->pod != NULL && !slot->pod->terminating &&
           slot->pod->revision != slot->lane->set->revision;
}

bool has_begun_to_leave(const struct planner *p, const struct slot *slot)
{
    return exclusion_is_ours(p, slot->name) || text_equal(p->journal->retiring_master, slot->name);
}

const char *node_id_of(const struct planner *p, const struct slot *slot)
{
    const struct named *member = named_find(&p->journal->members, slot->name);
    return member != NULL && *member->id != '\0' ? member->id : NULL;
}

bool group_has_set(const struct planner *p, const char *group)
{
    EACH (set, p->view->sets) {
        if (text_equal((*set)->group, group))
            return true;
    }
    return false;
}

const struct group *find_group(const struct planner *p, const char *name)
{
    EACH (group, p->spec->groups) {
        if (text_equal(group->name, name))
            return group;
    }
    return NULL;
}

static struct slot *slot_of_pod(struct planner *p, const char *name)
{
    EACH (slot, p->slots) {
        if (text_equal(slot->pod != NULL ? slot->pod->name : slot->name, name))
            return slot;
    }
    return NULL;
}

static struct slot *free_slot(struct planner *p, const struct lane *lane)
{
    EACH (slot, p->slots) {
        if (slot->lane == lane && slot->pod == NULL)
            return slot;
    }
    return NULL;
}

static void seat_pod(struct planner *p, const struct pod *pod, struct lane *lane, struct slot *slot)
{
    if (slot == NULL) {
        slot = LIST_ADD(p->arena, p->slots);
        *slot = (struct slot){.name = pod->name, .lane = lane, .ordinal = pod->ordinal};
    }
    slot->pod = pod;
    slot->roles = pod->roles;
}

/* A Deployment gives up pods that are not Ready first, so those get its last places. Among the others it may take any,
 * so the next places are for those that would be missed. */
static int seating_rank(const struct planner *p, const struct pod *pod)
{
    return pod->ready ? is_member(p, pod->name) : 2;
}

static void seat_pods(struct planner *p)
{
    for (int rank = 0; rank <= 2; rank++) {
        EACH (item, p->view->pods) {
            const struct pod *pod = *item;
            struct lane *lane = find_lane(p, pod->set);
            bool numbered = lane == NULL || lane->set == NULL || !lane->set->deployment;
            if (numbered && rank == 0)
                seat_pod(p, pod, lane, find_slot(p, pod->name));
            else if (!numbered && seating_rank(p, pod) == rank)
                seat_pod(p, pod, lane, pod->terminating ? NULL : free_slot(p, lane));
        }
    }
}

static void lay_out_slots(struct planner *p)
{
    EACH (lane, p->lanes) {
        for (int ordinal = lane->first; ordinal < lane->end; ordinal++) {
            *LIST_ADD(p->arena, p->slots) = (struct slot){
                .name = name_of_pod(p->arena, lane->name, ordinal),
                .lane = lane,
                .ordinal = ordinal,
                .roles = lane->roles,
                .placed = !lane->set->terminating,
                .leaving = !lane->set->terminating && (ordinal < lane->wanted_first || ordinal >= lane->wanted_end),
            };
        }
    }
    seat_pods(p);
}

static void join_claims(struct planner *p)
{
    EACH (claim, p->view->claims) {
        struct slot *slot = find_slot(p, (*claim)->pod);
        if (slot != NULL)
            *LIST_ADD(p->arena, slot->claims) = *claim;
    }
}

static void join_nodes(struct planner *p)
{
    p->slot_of_node = ARENA_ARRAY(p->arena, struct slot *, p->engine->nodes.count);
    for (int i = 0; i < p->engine->nodes.count; i++) {
        const struct node *node = &p->engine->nodes.items[i];
        struct slot *slot = slot_of_pod(p, node->name);
        if (slot == NULL)
            continue;
        /* A pod that came back on an empty disk is listed twice until the master notices that the first has gone. */
        if (slot->node != NULL && (slot->pod == NULL || !text_equal(node->address, slot->pod->address)))
            continue;
        if (slot->node != NULL)
            p->slot_of_node[slot->node - p->engine->nodes.items] = NULL;
        slot->node = node;
        p->slot_of_node[i] = slot;
    }
    EACH (slot, p->slots) {
        if (slot->node != NULL && slot->placed)
            named_set(p->arena, &p->journal->members, slot->name, slot->lane->set->deployment ? "" : slot->node->id);
    }
}

static void join_shards(struct planner *p)
{
    EACH (shard, p->engine->shards) {
        for (int i = 0; i < shard->copy_count; i++) {
            const int nodes[] = {shard->copies[i].node, shard->copies[i].target};
            for (size_t n = 0; n < COUNT_OF(nodes); n++) {
                struct slot *slot = nodes[n] != NO_NODE ? p->slot_of_node[nodes[n]] : NULL;
                if (slot != NULL)
                    *LIST_ADD(p->arena, slot->shards) = shard;
            }
        }
    }
}

void survey(struct planner *p)
{
    revive_adopt_claims(p);
    takeover_begin(p);
    match_lanes(p);
    lay_out_slots(p);
    join_claims(p);
    identity_check_engine(p);
    if (p->trusted) {
        metadata_adopt(p);
        join_nodes(p);
        join_shards(p);
    }
    EACH (slot, p->slots) {
        const struct pod *pod = slot->pod;
        slot->joined = named_find(&p->journal->members, slot->name) != NULL;
        slot->suspended =
            names_have(&p->spec->suspended, slot->name) && (pod == NULL || text_equal(pod->name, slot->name));
        slot->remounts = expand_needs_remount(p, slot);
        slot->doomed = partition_dooms(slot);
        slot->available =
            slot->placed && !slot->doomed && slot->node != NULL && pod != NULL && pod->ready && !pod->terminating;
    }
    replace_survey(p);
}

#include "tests/sim/model/moves.h"

void moves_add(struct moves *moves, const struct move_kind *kind, int subject)
{
    moves->items[moves->count++] = (struct move){.kind = kind, .subject = subject, .node = NOBODY};
}

void moves_list(const struct world *world, struct moves *moves)
{
    moves->count = 0;
    kubernetes_moves(world, moves);
    volume_moves(world, moves);
    election_moves(world, moves);
    allocation_moves(world, moves);
}

const char *move_describe(struct arena *arena, const struct move *move)
{
    switch (move->kind->subject) {
    case OF_SET:
        return arena_printf(arena, "%s %s", catalog.sets[move->subject].name, move->kind->words);
    case OF_NODE:
        return arena_printf(arena, "%s %s", node_name(move->subject), move->kind->words);
    case OF_SHARD:
        return arena_printf(arena, "shard %d %s%s", move->subject, move->kind->words,
                            move->node != NOBODY ? node_name(move->node) : "");
    default:
        return move->kind->words;
    }
}

static void evict(struct world *world, const struct move *move)
{
    world->nodes[move->subject].pod.terminating = true;
}

static void crash(struct world *world, const struct move *move)
{
    world_stop_engine(world, move->subject);
}

static void isolate(struct world *world, const struct move *move)
{
    world->nodes[move->subject].pod.link = ISOLATED;
    engine_disconnect(world, move->subject);
}

/* Kubernetes goes on showing the pod as it was. */
static void power_off(struct world *world, const struct move *move)
{
    world->nodes[move->subject].pod.link = HOST_DOWN;
    engine_disconnect(world, move->subject);
}

static void heal(struct world *world, const struct move *move)
{
    struct model_pod *pod = &world->nodes[move->subject].pod;
    if (pod->link == HOST_DOWN && pod->phase == POD_RUNNING)
        world_stop_engine(world, move->subject);
    pod->link = LINKED;
}

const struct move_kind fault_evict = {"is evicted", OF_NODE, .harms = true, .apply = evict};
const struct move_kind fault_crash = {"crashes", OF_NODE, .harms = true, .apply = crash};
const struct move_kind fault_isolate = {"is cut off from its peers", OF_NODE, .harms = true, .apply = isolate};
const struct move_kind fault_host_down = {"loses its host", OF_NODE, .harms = true, .apply = power_off};
const struct move_kind fault_heal = {"gets its host and network back", OF_NODE, .harms = true, .apply = heal};

bool fault_can_strike(const struct world *world, const struct move_kind *fault, int node)
{
    const struct model_pod *pod = &world->nodes[node].pod;
    if (fault == &fault_heal)
        return pod->link != LINKED;
    /* Nobody could save the data of an evicted pod that has no volume, or whose claim has been deleted. */
    if (fault == &fault_evict)
        return pod->phase != NO_POD && !pod->terminating &&
               !((pod->ephemeral || world->nodes[node].claim.terminating) &&
                 (has_role(world, node, ROLE_MASTER) || has_data_role(world, node)));
    return is_reachable(world, node);
}

#include "tests/sim/model/moves.h"

void moves_add(struct moves *moves, const struct move_kind *kind, int subject)
{
    moves->items[moves->count++] = (struct move){.kind = kind, .subject = subject, .seat = NOBODY};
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
    case OF_SEAT:
        return arena_printf(arena, "%s %s", seat_name(move->subject), move->kind->words);
    case OF_SHARD:
        return arena_printf(arena, "shard %d %s%s", move->subject, move->kind->words,
                            move->seat != NOBODY ? seat_name(move->seat) : "");
    default:
        return move->kind->words;
    }
}

static void evict(struct world *world, const struct move *move)
{
    world->seats[move->subject].pod.terminating = true;
}

static void crash(struct world *world, const struct move *move)
{
    world_stop_engine(world, move->subject);
}

static void isolate(struct world *world, const struct move *move)
{
    world->seats[move->subject].pod.link = ISOLATED;
    engine_disconnect(world, move->subject);
}

/* Kubernetes goes on showing the pod as it was. */
static void power_off(struct world *world, const struct move *move)
{
    world->seats[move->subject].pod.link = HOST_DOWN;
    engine_disconnect(world, move->subject);
}

static void heal(struct world *world, const struct move *move)
{
    struct model_pod *pod = &world->seats[move->subject].pod;
    if (pod->link == HOST_DOWN && pod->phase == POD_RUNNING)
        world_stop_engine(world, move->subject);
    pod->link = LINKED;
}

const struct move_kind fault_evict = {"is evicted", OF_SEAT, .harms = true, .apply = evict};
const struct move_kind fault_crash = {"crashes", OF_SEAT, .harms = true, .apply = crash};
const struct move_kind fault_isolate = {"is cut off from its peers", OF_SEAT, .harms = true, .apply = isolate};
const struct move_kind fault_host_down = {"loses its host", OF_SEAT, .harms = true, .apply = power_off};
const struct move_kind fault_heal = {"gets its host and network back", OF_SEAT, .harms = true, .apply = heal};

bool fault_can_strike(const struct world *world, const struct move_kind *fault, int seat)
{
    const struct model_pod *pod = &world->seats[seat].pod;
    if (fault == &fault_heal)
        return pod->link != LINKED;
    /* Nobody could save the data of an evicted pod that has no volume. */
    if (fault == &fault_evict)
        return pod->phase != NO_POD && !pod->terminating &&
               !(pod->ephemeral && has_role(world, seat, ROLE_MASTER | ROLES_HOLDING_SHARDS));
    return is_reachable(world, seat);
}

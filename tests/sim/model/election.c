/* The engine's cluster coordination: bootstrap, elections, membership and the voting configuration. */
#include "tests/sim/model/moves.h"

#include <string.h>

bool list_has(const struct node_list *list, struct node_id id)
{
    for (int i = 0; i < list->count; i++) {
        if (list->items[i].seat == id.seat && (list->items[i].life == id.life || list->items[i].life == 0))
            return true;
    }
    return false;
}

static void list_add(struct node_list *list, struct node_id id)
{
    if (list->count == VOTERS_MAX || list_has(list, id))
        return;
    int at = list->count++;
    for (; at > 0 && memcmp(&list->items[at - 1], &id, sizeof(id)) > 0; at--)
        list->items[at] = list->items[at - 1];
    list->items[at] = id;
}

static struct node_id node_at(const struct world *world, int seat)
{
    return (struct node_id){(uint8_t)seat, world->seats[seat].disk.life};
}

bool has_vote(const struct world *world, int seat)
{
    return world->engine.zen1 ? has_role(world, seat, ROLE_MASTER)
                              : list_has(&world->engine.voters, node_at(world, seat));
}

int quorum_size(const struct world *world)
{
    const struct model_engine *engine = &world->engine;
    if (!engine->zen1)
        return engine->voters.count / 2 + 1;
    return engine->minimum_masters != 0 || engine->master == NOBODY ? engine->minimum_masters
                                                                    : world->seats[engine->master].pod.minimum_masters;
}

static bool can_vote(const struct world *world, int seat)
{
    uint8_t cluster = world->seats[seat].disk.cluster;
    if (world->engine.voters.count > 0 && runs_zen1(world, seat))
        return false;
    return is_reachable(world, seat) && has_role(world, seat, ROLE_MASTER) &&
           (cluster == 0 || cluster == world->engine.cluster);
}

static bool has_quorum(const struct world *world, const struct node_list *voters, bool members_only)
{
    int votes = 0;
    EACH_SEAT (seat)
        votes += can_vote(world, seat) && list_has(voters, node_at(world, seat)) &&
                 (!members_only || world->seats[seat].pod.connected);
    return 2 * votes > voters->count;
}

static int count_masters(const struct world *world, bool members_only)
{
    int count = 0;
    EACH_SEAT (seat)
        count += can_vote(world, seat) && (!members_only || world->seats[seat].pod.connected);
    return count;
}

void engine_disconnect(struct world *world, int seat)
{
    struct model_engine *engine = &world->engine;
    world->seats[seat].pod.connected = false;
    if (engine->master == seat ||
        (engine->zen1 ? count_masters(world, true) < quorum_size(world) : !has_quorum(world, &engine->voters, true)))
        engine->master = NOBODY;
}

void engine_exclude_voter(struct world *world, struct node_id id)
{
    list_add(&world->engine.voting_exclusions, id);
}

static void connect_node(struct world *world, int seat)
{
    struct seat *at = &world->seats[seat];
    if (at->pod.connected)
        return;
    if (at->member != 0)
        routing_drop_node(world, seat);
    at->member = at->disk.life;
    at->member_pod = at->pod.life;
    at->pod.connected = true;
    at->pod.knew_zen1 = world->engine.zen1 && !runs_zen1(world, seat);
    if (world->engine.minimum_masters != 0)
        at->pod.minimum_masters = world->engine.minimum_masters;
    at->disk.cluster = world->engine.cluster;
    for (int i = 0; i < world->engine.voters.count; i++) {
        struct node_id *voter = &world->engine.voters.items[i];
        if (voter->seat == seat && voter->life == 0)
            voter->life = at->disk.life;
    }
}

static void elect(struct world *world, const struct move *move)
{
    struct model_engine *engine = &world->engine;
    /* A master that has restarted knows only what is on its disk. */
    if (!world->seats[move->subject].pod.connected) {
        EACH_SEAT (seat) {
            world->seats[seat].member = world->seats[seat].member_pod = 0;
            world->seats[seat].pod.connected = false;
        }
        routing_reset(world);
        engine->recovered = false;
        memset(&engine->settings[TRANSIENT], 0, sizeof(struct settings));
        memset(&engine->metadata[TRANSIENT], 0, sizeof(struct metadata));
        world->transient_lost = world->users_settings[TRANSIENT].excludes_retired ||
                                world->users_settings[TRANSIENT].exclude_is_empty ||
                                world->users_settings[TRANSIENT].enable != ENABLE_UNSET;
    }
    engine->master = (uint8_t)move->subject;
    EACH_SEAT (seat) {
        if (seat == move->subject || (can_vote(world, seat) && has_vote(world, seat)))
            connect_node(world, seat);
    }
}

static void bootstrap(struct world *world, const struct move *move)
{
    if (!world->may_bootstrap)
        violate("Identity: %s bootstraps a second cluster", seat_name(move->subject));
    uint8_t cluster = world->engine.cluster + 1;
    memset(&world->engine, 0, sizeof(world->engine));
    memset(world->users_settings, 0, sizeof(world->users_settings));
    world->engine.cluster = cluster;
    world->engine.zen1 = runs_zen1(world, move->subject);
    world->may_bootstrap = false;
    EACH_SEAT (seat) {
        if ((world->seats[move->subject].pod.initial_masters & BIT(seat)) != 0)
            list_add(&world->engine.voters, (struct node_id){(uint8_t)seat, 0});
    }
    elect(world, move);
}

/* The masters on version 7 become the first voters. */
static void adopt_voting(struct world *world, const struct move *move)
{
    world->engine.zen1 = false;
    world->bridging = world->startup_masters != 0;
    EACH_SEAT (seat) {
        if (can_vote(world, seat) && !runs_zen1(world, seat))
            list_add(&world->engine.voters, node_at(world, seat));
    }
    elect(world, move);
}

static void join(struct world *world, const struct move *move)
{
    connect_node(world, move->subject);
}

static void drop(struct world *world, const struct move *move)
{
    routing_drop_node(world, move->subject);
    world->seats[move->subject].member = world->seats[move->subject].member_pod = 0;
}

static void recover(struct world *world, const struct move *move)
{
    (void)move;
    world->engine.recovered = true;
}

static bool is_retired(const struct world *world, struct node_id id)
{
    return list_has(&world->engine.voting_exclusions, id);
}

/* An odd number of live masters, the elected one and the present voters first. It shrinks below 3 only by exclusion. */
static struct node_list best_voters(const struct world *world)
{
    const struct model_engine *engine = &world->engine;
    struct node_id ranked[SEATS_MAX + VOTERS_MAX];
    int count = 0;
    for (int rank = 0; rank < 3; rank++) {
        EACH_SEAT (seat) {
            int own_rank = (seat != engine->master) + (seat != engine->master && !has_vote(world, seat));
            if (own_rank == rank && world->seats[seat].pod.connected && can_vote(world, seat) &&
                !is_retired(world, node_at(world, seat)))
                ranked[count++] = node_at(world, seat);
        }
    }
    int size = count - (count % 2 == 0);
    int staying = 0;
    for (int i = 0; i < engine->voters.count; i++) {
        struct node_id id = engine->voters.items[i];
        staying += !is_retired(world, id);
        if (!is_retired(world, id) && !(world->seats[id.seat].pod.connected && world->seats[id.seat].member == id.life))
            ranked[count++] = id;
    }
    int least = staying < 3 ? 1 : 3;
    size = size > least ? size : least;
    struct node_list best;
    memset(&best, 0, sizeof(best));
    for (int i = 0; i < size && i < count; i++)
        list_add(&best, ranked[i]);
    return has_quorum(world, &best, true) ? best : engine->voters;
}

static void reconfigure(struct world *world, const struct move *move)
{
    (void)move;
    world->engine.voters = best_voters(world);
    if (!has_vote(world, world->engine.master))
        world->engine.master = NOBODY;
}

static const struct move_kind bootstrapped = {"bootstraps the cluster", OF_SEAT, 200, 2000, true, bootstrap};
static const struct move_kind elected = {"is elected", OF_SEAT, 100, 2000, true, elect};
static const struct move_kind converted = {"is elected by the first voters", OF_SEAT, 100, 2000, true, adopt_voting};
static const struct move_kind joined = {"joins", OF_SEAT, 100, 2000, true, join};
static const struct move_kind left = {"leaves the cluster", OF_SEAT, 5, 200, true, drop};
static const struct move_kind missed = {"is missed by the master", OF_SEAT, 5000, 30000, true, drop};
static const struct move_kind recovered = {"the cluster's state is recovered", OF_CLUSTER, 5, 1500, true, recover};
static const struct move_kind reconfigured = {"the voters change", OF_CLUSTER, 5, 1500, true, reconfigure};

static bool is_fresh_master(const struct world *world, int seat)
{
    return can_vote(world, seat) && world->seats[seat].disk.cluster == 0;
}

static bool can_bootstrap(const struct world *world, int seat)
{
    const struct model_pod *pod = &world->seats[seat].pod;
    int fresh = 0;
    int listed = 0;
    if (!is_fresh_master(world, seat))
        return false;
    EACH_SEAT (other) {
        fresh += is_fresh_master(world, other);
        listed += is_fresh_master(world, other) && (pod->initial_masters & BIT(other)) != 0;
    }
    if (runs_zen1(world, seat))
        return fresh >= pod->minimum_masters;
    return (pod->initial_masters & BIT(seat)) != 0 && 2 * listed > __builtin_popcountll(pod->initial_masters);
}

static void add_zen1_candidate(const struct world *world, struct moves *moves, int seat)
{
    const struct model_pod *pod = &world->seats[seat].pod;
    int minimum = pod->minimum_masters;
    int upgraded = 0;
    int listed = 0;
    EACH_SEAT (other) {
        bool counts = can_vote(world, other) && !runs_zen1(world, other);
        upgraded += counts;
        listed += counts && (pod->initial_masters & BIT(other)) != 0;
    }
    if (runs_zen1(world, seat) && count_masters(world, false) >= minimum)
        moves_add(moves, &elected, seat);
    if (!runs_zen1(world, seat) && ((pod->knew_zen1 && minimum > 0 && upgraded >= minimum) ||
                                    2 * listed > __builtin_popcountll(pod->initial_masters)))
        moves_add(moves, &converted, seat);
}

static void add_candidates(const struct world *world, struct moves *moves)
{
    int before = moves->count;
    bool quorum = world->engine.cluster != 0 && (world->engine.zen1 || has_quorum(world, &world->engine.voters, false));
    for (int restarted = 0; quorum && restarted <= 1 && moves->count == before; restarted++) {
        EACH_SEAT (seat) {
            if (!can_vote(world, seat) || !has_vote(world, seat) || world->seats[seat].disk.cluster == 0 ||
                world->seats[seat].pod.connected == restarted)
                continue;
            if (world->engine.zen1)
                add_zen1_candidate(world, moves, seat);
            else
                moves_add(moves, &elected, seat);
        }
    }
    EACH_SEAT (seat) {
        if (can_bootstrap(world, seat))
            moves_add(moves, &bootstrapped, seat);
    }
}

/* A node that is older than every member is refused. */
static bool may_join(const struct world *world, int seat)
{
    uint8_t cluster = world->seats[seat].disk.cluster;
    if (!is_reachable(world, seat) || (cluster != 0 && cluster != world->engine.cluster))
        return false;
    EACH_SEAT (other) {
        if (world->seats[other].pod.connected &&
            version_compare(blueprint_at(world, other)->version, blueprint_at(world, seat)->version) <= 0)
            return true;
    }
    return false;
}

void election_moves(const struct world *world, struct moves *moves)
{
    if (world->engine.master == NOBODY) {
        add_candidates(world, moves);
        return;
    }
    EACH_SEAT (seat) {
        const struct seat *at = &world->seats[seat];
        if (at->pod.connected)
            continue;
        if (at->member != 0)
            moves_add(moves, at->pod.link == LINKED ? &left : &missed, seat);
        else if (may_join(world, seat))
            moves_add(moves, &joined, seat);
    }
    if (!world->engine.recovered)
        moves_add(moves, &recovered, 0);
    if (world->engine.zen1)
        return;
    struct node_list best = best_voters(world);
    if (memcmp(&best, &world->engine.voters, sizeof(best)) != 0)
        moves_add(moves, &reconfigured, 0);
}

/* The engine's cluster coordination: bootstrap, elections, membership and the voting configuration. */
#include "tests/sim/model/moves.h"

#include <string.h>

bool list_has(const struct node_list *list, struct node_id id)
{
    for (int i = 0; i < list->count; i++) {
        if (list->items[i].node == id.node && (list->items[i].life == id.life || list->items[i].life == 0))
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

static struct node_id node_at(const struct world *world, int node)
{
    return (struct node_id){(uint8_t)node, world->nodes[node].disk.life};
}

bool has_vote(const struct world *world, int node)
{
    return world->engine.zen1 ? has_role(world, node, ROLE_MASTER)
                              : list_has(&world->engine.voters, node_at(world, node));
}

int quorum_size(const struct world *world)
{
    const struct model_engine *engine = &world->engine;
    if (!engine->zen1)
        return engine->voters.count / 2 + 1;
    return engine->minimum_masters != 0 || engine->master == NOBODY ? engine->minimum_masters
                                                                    : world->nodes[engine->master].pod.minimum_masters;
}

static bool can_vote(const struct world *world, int node)
{
    uint8_t cluster = world->nodes[node].disk.cluster;
    if (world->engine.voters.count > 0 && runs_zen1(world, node))
        return false;
    return is_reachable(world, node) && has_role(world, node, ROLE_MASTER) &&
           (cluster == 0 || cluster == world->engine.cluster);
}

static bool has_quorum(const struct world *world, const struct node_list *voters, bool members_only)
{
    int votes = 0;
    EACH_NODE (node)
        votes += can_vote(world, node) && list_has(voters, node_at(world, node)) &&
                 (!members_only || world->nodes[node].pod.connected);
    return 2 * votes > voters->count;
}

static int count_masters(const struct world *world, bool members_only)
{
    int count = 0;
    EACH_NODE (node)
        count += can_vote(world, node) && (!members_only || world->nodes[node].pod.connected);
    return count;
}

void engine_disconnect(struct world *world, int node)
{
    struct model_engine *engine = &world->engine;
    world->nodes[node].pod.connected = false;
    if (engine->master == node ||
        (engine->zen1 ? count_masters(world, true) < quorum_size(world) : !has_quorum(world, &engine->voters, true)))
        engine->master = NOBODY;
}

void engine_exclude_voter(struct world *world, struct node_id id)
{
    list_add(&world->engine.voting_exclusions, id);
}

static void connect_node(struct world *world, int node)
{
    struct model_node *at = &world->nodes[node];
    if (at->pod.connected)
        return;
    if (at->member != 0)
        routing_drop_node(world, node);
    at->member = at->disk.life;
    at->member_pod = at->pod.life;
    at->pod.connected = true;
    at->pod.knew_zen1 = world->engine.zen1 && !runs_zen1(world, node);
    if (world->engine.minimum_masters != 0)
        at->pod.minimum_masters = world->engine.minimum_masters;
    at->disk.cluster = world->engine.cluster;
    for (int i = 0; i < world->engine.voters.count; i++) {
        struct node_id *voter = &world->engine.voters.items[i];
        if (voter->node == node && voter->life == 0)
            voter->life = at->disk.life;
    }
}

static void elect(struct world *world, const struct move *move)
{
    struct model_engine *engine = &world->engine;
    /* A master that has restarted knows only what is on its disk. */
    if (!world->nodes[move->subject].pod.connected) {
        EACH_NODE (node) {
            world->nodes[node].member = world->nodes[node].member_pod = 0;
            world->nodes[node].pod.connected = false;
        }
        routing_reset(world);
        engine->recovered = false;
        memset(&engine->settings[TRANSIENT], 0, sizeof(struct settings));
        memset(&engine->metadata[TRANSIENT], 0, sizeof(struct metadata));
        world->transient_lost = world->users_settings[TRANSIENT].excludes_retired ||
                                world->users_settings[TRANSIENT].exclude_is_empty ||
                                world->users_settings[TRANSIENT].enable != ENABLE_UNSET ||
                                world->users_settings[TRANSIENT].rebalance != ENABLE_UNSET;
    }
    engine->master = (uint8_t)move->subject;
    EACH_NODE (node) {
        if (node == move->subject || (can_vote(world, node) && has_vote(world, node)))
            connect_node(world, node);
    }
}

static void bootstrap(struct world *world, const struct move *move)
{
    /* A master that has never joined keeps its initial masters until it stops, even if the user has deleted it. */
    if (!world->may_bootstrap && !(world->masters_lost && world->nodes[move->subject].pod.terminating))
        violate("Identity: %s bootstraps a second cluster", node_name(move->subject));
    uint8_t cluster = world->engine.cluster + 1;
    memset(&world->engine, 0, sizeof(world->engine));
    memset(world->users_settings, 0, sizeof(world->users_settings));
    world->engine.cluster = cluster;
    world->engine.zen1 = runs_zen1(world, move->subject);
    world->may_bootstrap = world->masters_lost = false;
    EACH_NODE (node) {
        memset(world->nodes[node].disk.copies, ABSENT, SHARDS_MAX);
        world->nodes[node].veteran = false;
        world->nodes[node].abandoned |= cluster > 1 && !is_placed(world, node);
        if ((world->nodes[move->subject].pod.initial_masters & BIT(node)) != 0)
            list_add(&world->engine.voters, (struct node_id){(uint8_t)node, 0});
    }
    elect(world, move);
}

static int count_upgraded_masters(const struct world *world)
{
    int upgraded = 0;
    EACH_NODE (node)
        upgraded += can_vote(world, node) && !runs_zen1(world, node);
    return upgraded;
}

static bool carries_quorum_on(const struct world *world, int node)
{
    const struct model_pod *pod = &world->nodes[node].pod;
    return pod->knew_zen1 && pod->minimum_masters > 0 && count_upgraded_masters(world) >= pod->minimum_masters;
}

/* The masters on version 7 become the first voters. If they are too few for that, the initial masters do. */
static void adopt_voting(struct world *world, const struct move *move)
{
    node_mask listed = carries_quorum_on(world, move->subject) ? 0 : world->nodes[move->subject].pod.initial_masters;
    struct node_list voters = {0};
    world->engine.zen1 = false;
    world->bridging = world->startup_masters != 0 || !world->has_startup;
    EACH_NODE (node) {
        bool is_there = can_vote(world, node) && !runs_zen1(world, node);
        if (listed != 0 ? (listed & BIT(node)) != 0 : is_there)
            list_add(&voters, is_there ? node_at(world, node) : (struct node_id){(uint8_t)node, 0});
    }
    world->engine.voters = voters;
    elect(world, move);
}

static void join(struct world *world, const struct move *move)
{
    connect_node(world, move->subject);
}

static void drop(struct world *world, const struct move *move)
{
    routing_drop_node(world, move->subject);
    world->nodes[move->subject].member = world->nodes[move->subject].member_pod = 0;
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
    struct node_id ranked[MODEL_NODES_MAX + VOTERS_MAX];
    int count = 0;
    for (int rank = 0; rank < 3; rank++) {
        EACH_NODE (node) {
            int own_rank = (node != engine->master) + (node != engine->master && !has_vote(world, node));
            if (own_rank == rank && world->nodes[node].pod.connected && can_vote(world, node) &&
                !is_retired(world, node_at(world, node)))
                ranked[count++] = node_at(world, node);
        }
    }
    int size = count - (count % 2 == 0);
    int staying = 0;
    for (int i = 0; i < engine->voters.count; i++) {
        struct node_id id = engine->voters.items[i];
        staying += !is_retired(world, id);
        if (!is_retired(world, id) && !(world->nodes[id.node].pod.connected && world->nodes[id.node].member == id.life))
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

static const struct move_kind bootstrapped = {"bootstraps the cluster", OF_NODE, 200, 2000, true, bootstrap};
static const struct move_kind elected = {"is elected", OF_NODE, 100, 2000, true, elect};
static const struct move_kind converted = {"is elected by the first voters", OF_NODE, 100, 2000, true, adopt_voting};
static const struct move_kind joined = {"joins", OF_NODE, 100, 2000, true, join};
static const struct move_kind left = {"leaves the cluster", OF_NODE, 5, 200, true, drop};
static const struct move_kind missed = {"is missed by the master", OF_NODE, 5000, 30000, true, drop};
static const struct move_kind recovered = {"the cluster's state is recovered", OF_CLUSTER, 5, 1500, true, recover};
static const struct move_kind reconfigured = {"the voters change", OF_CLUSTER, 5, 1500, true, reconfigure};

static bool is_fresh_master(const struct world *world, int node)
{
    return can_vote(world, node) && world->nodes[node].disk.cluster == 0;
}

static bool can_bootstrap(const struct world *world, int node)
{
    const struct model_pod *pod = &world->nodes[node].pod;
    int fresh = 0;
    int listed = 0;
    if (!is_fresh_master(world, node))
        return false;
    EACH_NODE (other) {
        fresh += is_fresh_master(world, other);
        /* A master of version 6 can cast no vote, so it does not count as an initial master. */
        listed += is_fresh_master(world, other) && !runs_zen1(world, other) && (pod->initial_masters & BIT(other)) != 0;
    }
    if (runs_zen1(world, node))
        return fresh >= pod->minimum_masters;
    return (pod->initial_masters & BIT(node)) != 0 && 2 * listed > __builtin_popcountll(pod->initial_masters);
}

static void add_zen1_candidate(const struct world *world, struct moves *moves, int node)
{
    const struct model_pod *pod = &world->nodes[node].pod;
    int listed = 0;
    EACH_NODE (other)
        listed += can_vote(world, other) && !runs_zen1(world, other) && (pod->initial_masters & BIT(other)) != 0;
    if (runs_zen1(world, node) && count_masters(world, false) >= pod->minimum_masters)
        moves_add(moves, &elected, node);
    if (!runs_zen1(world, node) &&
        (carries_quorum_on(world, node) || 2 * listed > __builtin_popcountll(pod->initial_masters)))
        moves_add(moves, &converted, node);
}

static void add_candidates(const struct world *world, struct moves *moves)
{
    int before = moves->count;
    bool quorum = world->engine.cluster != 0 && (world->engine.zen1 || has_quorum(world, &world->engine.voters, false));
    for (int restarted = 0; quorum && restarted <= 1 && moves->count == before; restarted++) {
        EACH_NODE (node) {
            if (!can_vote(world, node) || !has_vote(world, node) || world->nodes[node].disk.cluster == 0 ||
                world->nodes[node].pod.connected == restarted)
                continue;
            if (world->engine.zen1)
                add_zen1_candidate(world, moves, node);
            else
                moves_add(moves, &elected, node);
        }
    }
    EACH_NODE (node) {
        if (can_bootstrap(world, node))
            moves_add(moves, &bootstrapped, node);
    }
}

/* A node that is older than every member is refused. */
static bool may_join(const struct world *world, int node)
{
    uint8_t cluster = world->nodes[node].disk.cluster;
    if (!is_reachable(world, node) || (cluster != 0 && cluster != world->engine.cluster))
        return false;
    EACH_NODE (other) {
        if (world->nodes[other].pod.connected &&
            version_compare(blueprint_at(world, other)->version, blueprint_at(world, node)->version) <= 0)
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
    EACH_NODE (node) {
        const struct model_node *at = &world->nodes[node];
        if (at->pod.connected)
            continue;
        if (at->member != 0)
            moves_add(moves, at->pod.link == LINKED ? &left : &missed, node);
        else if (may_join(world, node))
            moves_add(moves, &joined, node);
    }
    if (!world->engine.recovered)
        moves_add(moves, &recovered, 0);
    if (world->engine.zen1)
        return;
    struct node_list best = best_voters(world);
    if (memcmp(&best, &world->engine.voters, sizeof(best)) != 0)
        moves_add(moves, &reconfigured, 0);
}

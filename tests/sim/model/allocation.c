/* The engine's shard allocation: recovery, promotion, delayed allocation, excludes and balance. */
#include "tests/sim/model/moves.h"

#include <string.h>

static const struct routing unassigned = {UNASSIGNED, NOBODY, NOBODY, false};

bool routing_is_active(const struct routing *copy)
{
    return copy->state == STARTED || copy->state == RELOCATING;
}

bool shard_touches(const struct model_shard *shard, int node)
{
    for (int i = 0; i < shard->copy_count; i++) {
        if (shard->copies[i].node == node || shard->copies[i].target == node)
            return true;
    }
    return false;
}

const struct settings *exclusions_in_effect(const struct world *world)
{
    const struct settings *transient = &world->engine.settings[TRANSIENT];
    return transient->excluded != 0 || transient->excludes_retired || transient->exclude_is_empty
               ? transient
               : &world->engine.settings[PERSISTENT];
}

enum enable enable_in_effect(const struct settings *layers)
{
    enum enable enable = layers[layers[TRANSIENT].enable != ENABLE_UNSET ? TRANSIENT : PERSISTENT].enable;
    return enable == ENABLE_UNSET ? ENABLE_ALL : enable;
}

enum enable rebalance_in_effect(const struct settings *layers)
{
    enum enable value = layers[layers[TRANSIENT].rebalance != ENABLE_UNSET ? TRANSIENT : PERSISTENT].rebalance;
    return value == ENABLE_UNSET ? ENABLE_ALL : value;
}

static bool is_data_node(const struct world *world, int node)
{
    return world->nodes[node].pod.connected && has_data_role(world, node);
}

static bool may_stay(const struct world *world, int shard, int node)
{
    uint8_t pin = world->engine.shards[shard].pin;
    return (exclusions_in_effect(world)->excluded & BIT(node)) == 0 && (pin == NOBODY || pin == node);
}

bool may_receive_but_for_space(const struct world *world, int shard, int node)
{
    const struct model_shard *at = &world->engine.shards[shard];
    if (!is_data_node(world, node) || !may_stay(world, shard, node) || shard_touches(at, node))
        return false;
    EACH_NODE (other) {
        if (world->engine.knows_zones && zone_of(other) == zone_of(node) && shard_touches(at, other))
            return false;
    }
    int primary = at->copies[0].node;
    return primary == NOBODY ||
           version_compare(blueprint_at(world, node)->version, blueprint_at(world, primary)->version) >= 0;
}

bool may_receive(const struct world *world, int shard, int node)
{
    return !world->nodes[node].disk.full && may_receive_but_for_space(world, shard, node);
}

static int load_of(const struct world *world, int node)
{
    int load = 0;
    for (int shard = 0; shard < world->engine.shard_count; shard++)
        load += shard_touches(&world->engine.shards[shard], node);
    return load;
}

/* A node that has an old copy comes first, and then the emptiest. */
static int best_target(const struct world *world, int shard, bool only_with_copy)
{
    int best = NOBODY;
    int best_cost = 0;
    EACH_NODE (node) {
        bool has_copy = world->nodes[node].disk.copies[shard] != ABSENT;
        if ((only_with_copy && !has_copy) || !may_receive(world, shard, node))
            continue;
        int cost = load_of(world, node) + (has_copy ? 0 : SHARDS_MAX);
        if (best == NOBODY || cost < best_cost) {
            best = node;
            best_cost = cost;
        }
    }
    return best;
}

/* Writes go on as soon as the primary is back, and the other copies miss them. */
static void outdate_idle_copies(struct world *world, int shard)
{
    const struct model_shard *at = &world->engine.shards[shard];
    if (!routing_is_active(&at->copies[0]) || !world->nodes[at->copies[0].node].pod.connected)
        return;
    bool green = true;
    for (int i = 0; i < at->copy_count; i++)
        green &= at->copies[i].state == STARTED;
    EACH_NODE (node) {
        uint8_t *copy = &world->nodes[node].disk.copies[shard];
        if (*copy != ABSENT && !shard_touches(at, node))
            *copy = green && world->nodes[node].pod.connected ? ABSENT : STALE;
    }
}

void engine_create_shard(struct world *world, int copy_count)
{
    int shard = world->engine.shard_count;
    struct model_shard *at = &world->engine.shards[shard];
    *at = (struct model_shard){(uint8_t)copy_count, NOBODY, {unassigned, unassigned, unassigned}};
    int node = best_target(world, shard, false);
    if (node == NOBODY) {
        memset(at, 0, sizeof(*at));
        return;
    }
    world->engine.shard_count++;
    at->copies[0] = (struct routing){STARTED, (uint8_t)node, NOBODY, false};
    world->nodes[node].disk.copies[shard] = WHOLE;
}

void engine_delete_shard(struct world *world, int shard)
{
    world->engine.shards[shard].copy_count = 0;
    EACH_NODE (node)
        world->nodes[node].disk.copies[shard] = ABSENT;
}

static void cancel_recovery(struct routing *copy)
{
    if (copy->state == INITIALIZING)
        *copy = unassigned;
    if (copy->state == RELOCATING)
        *copy = (struct routing){STARTED, copy->node, NOBODY, false};
}

static void promote_replica(struct model_shard *shard)
{
    for (int i = 1; i < shard->copy_count; i++) {
        cancel_recovery(&shard->copies[i]);
        if (shard->copies[0].state == UNASSIGNED && shard->copies[i].state == STARTED) {
            struct routing lost = shard->copies[0];
            shard->copies[0] = shard->copies[i];
            shard->copies[i] = lost;
        }
    }
}

void routing_drop_node(struct world *world, int node)
{
    for (int shard = 0; shard < world->engine.shard_count; shard++) {
        struct model_shard *at = &world->engine.shards[shard];
        for (int i = 0; i < at->copy_count; i++) {
            if (at->copies[i].target == node)
                cancel_recovery(&at->copies[i]);
            if (at->copies[i].node == node)
                at->copies[i] = (struct routing){UNASSIGNED, NOBODY, NOBODY, true};
        }
        if (at->copies[0].state == UNASSIGNED)
            promote_replica(at);
        if (at->copy_count > 0)
            outdate_idle_copies(world, shard);
    }
}

void routing_reset(struct world *world)
{
    for (int shard = 0; shard < world->engine.shard_count; shard++) {
        for (int i = 0; i < COPIES_MAX; i++)
            world->engine.shards[shard].copies[i] = unassigned;
    }
}

static struct routing *copy_of(struct world *world, const struct move *move)
{
    return &world->engine.shards[move->subject].copies[move->copy];
}

static void assign(struct world *world, const struct move *move)
{
    *copy_of(world, move) = (struct routing){INITIALIZING, (uint8_t)move->node, NOBODY, false};
}

static void relocate(struct world *world, const struct move *move)
{
    copy_of(world, move)->state = RELOCATING;
    copy_of(world, move)->target = (uint8_t)move->node;
}

static void finish(struct world *world, const struct move *move)
{
    *copy_of(world, move) = (struct routing){STARTED, (uint8_t)move->node, NOBODY, false};
    world->nodes[move->node].disk.copies[move->subject] = WHOLE;
    outdate_idle_copies(world, move->subject);
}

/* A move by hand obeys the allocation rules, but not cluster.routing.allocation.enable. */
void engine_move_shard(struct world *world, int shard, int from, int to)
{
    for (int i = 0; i < world->engine.shards[shard].copy_count; i++) {
        const struct routing *copy = &world->engine.shards[shard].copies[i];
        if (copy->node == from && copy->state == STARTED && routing_is_active(world->engine.shards[shard].copies) &&
            may_receive(world, shard, to))
            relocate(world, &(struct move){NULL, shard, i, to});
    }
}

static void end_delay(struct world *world, const struct move *move)
{
    copy_of(world, move)->delayed = false;
}

const struct move_kind shard_assigned = {"is assigned to ", OF_SHARD, 5, 1500, true, assign};
static const struct move_kind relocated = {"begins to move to ", OF_SHARD, 5, 500, true, relocate};
static const struct move_kind recovered = {"starts on ", OF_SHARD, 100, 3000, true, finish};
static const struct move_kind undelayed = {"stops waiting for its node", OF_SHARD, 60000, 60000, false, end_delay};

static void add(struct moves *moves, const struct move_kind *kind, int shard, int copy, int node)
{
    if (node != NOBODY)
        moves->items[moves->count++] = (struct move){kind, shard, copy, node};
}

/* No setting keeps a primary from the disk that has it. */
static int holder_of_whole_copy(const struct world *world, int shard)
{
    EACH_NODE (node) {
        if (is_data_node(world, node) && world->nodes[node].disk.copies[shard] == WHOLE)
            return node;
    }
    return NOBODY;
}

static void add_copy_moves(const struct world *world, struct moves *moves, int shard, int index)
{
    const struct routing *copy = &world->engine.shards[shard].copies[index];
    const struct routing *primary = &world->engine.shards[shard].copies[0];
    enum enable enable = enable_in_effect(world->engine.settings);
    bool enabled = enable == ENABLE_ALL || (enable == ENABLE_PRIMARIES && index == 0);
    bool fed = primary->node != NOBODY && world->nodes[primary->node].pod.connected &&
               (index == 0 || routing_is_active(primary));
    int destination = copy->state == RELOCATING ? copy->target : copy->node;
    if (copy->delayed)
        moves->items[moves->count++] = (struct move){&undelayed, shard, index, NOBODY};
    if (copy->state == UNASSIGNED && index == 0) {
        add(moves, &shard_assigned, shard, index, holder_of_whole_copy(world, shard));
    } else if (copy->state == UNASSIGNED) {
        if (fed && enabled)
            add(moves, &shard_assigned, shard, index, best_target(world, shard, copy->delayed));
    } else if (copy->state != STARTED) {
        if (fed && world->nodes[destination].pod.connected)
            add(moves, &recovered, shard, index, destination);
    } else if (fed && enabled && !may_stay(world, shard, copy->node)) {
        add(moves, &relocated, shard, index, best_target(world, shard, false));
    }
}

/* One copy at a time, and only while all else is still. */
static void add_balancing(const struct world *world, struct moves *moves)
{
    for (int shard = 0; shard < world->engine.shard_count; shard++) {
        const struct model_shard *at = &world->engine.shards[shard];
        for (int i = 0; i < at->copy_count; i++) {
            if (at->copies[i].state != STARTED)
                return;
        }
    }
    for (int shard = 0; shard < world->engine.shard_count; shard++) {
        const struct model_shard *at = &world->engine.shards[shard];
        int target = at->copy_count > 0 ? best_target(world, shard, false) : NOBODY;
        for (int i = 0; i < at->copy_count && target != NOBODY; i++) {
            if (load_of(world, at->copies[i].node) > load_of(world, target) + 1) {
                add(moves, &relocated, shard, i, target);
                return;
            }
        }
    }
}

void allocation_moves(const struct world *world, struct moves *moves)
{
    if (world->engine.master == NOBODY || !world->engine.recovered)
        return;
    int before = moves->count;
    for (int shard = 0; shard < world->engine.shard_count; shard++) {
        for (int i = 0; i < world->engine.shards[shard].copy_count; i++)
            add_copy_moves(world, moves, shard, i);
    }
    if (moves->count == before && enable_in_effect(world->engine.settings) == ENABLE_ALL &&
        rebalance_in_effect(world->engine.settings) == ENABLE_ALL)
        add_balancing(world, moves);
}

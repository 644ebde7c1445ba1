/* One engine cluster over both sides: membership, elections, the voting configuration and shard allocation. It moves
 * shards to any node that may take them, as rebalancing can. */
#include "tests/sim/moves/moves.h"

#include <string.h>

#define EACH_NODE(node) for (int node = 0; (node) < world.node_count; (node)++)
#define EACH_SHARD(shard)                                                                                              \
    for (struct model_shard *shard = world.shards; (shard) < world.shards + world.shard_count; (shard)++)
#define EACH_COPY(item, shard)                                                                                         \
    for (struct copy *item = (shard)->copies; (item) < (shard)->copies + (shard)->copy_count; (item)++)

static bool reaches(int from, int to)
{
    return world.nodes[from].up && world.nodes[to].up &&
           (world.nodes[from].side == world.nodes[to].side || world.now_ms >= world.link_broken_until_ms);
}

bool engine_reaches_master(int node)
{
    return world.master != NOBODY && world.nodes[node].member && reaches(node, world.master);
}

static bool has_majority(int candidate, uint64_t voters)
{
    int votes = 0;
    EACH_NODE (node)
        votes += (voters & BIT_OF(node)) != 0 && reaches(candidate, node);
    return 2 * votes > __builtin_popcountll(voters);
}

bool engine_holds(const struct model_shard *shard, int node)
{
    for (int i = 0; i < shard->copy_count; i++) {
        if (shard->copies[i].node == node || shard->copies[i].target == node)
            return true;
    }
    return false;
}

static struct copy *active_copy(struct model_shard *shard)
{
    EACH_COPY(copy, shard)
    {
        if (copy_is_active(copy))
            return copy;
    }
    return NULL;
}

/* Clients write all the time, so a copy that misses a moment is stale, unless it was the last. */
static void leave(int node)
{
    world.nodes[node].member = false;
    EACH_SHARD(shard)
    {
        EACH_COPY(copy, shard)
        {
            if (copy->target == node)
                *copy = (struct copy){copy->node, NO_NODE, .state = COPY_STARTED};
            if (copy->node == node)
                *copy = (struct copy){NO_NODE, NO_NODE, .state = COPY_UNASSIGNED};
        }
        if (active_copy(shard) != NULL)
            shard->in_sync &= ~BIT_OF(node);
        EACH_COPY(copy, shard)
        {
            if (active_copy(shard) == NULL)
                *copy = (struct copy){NO_NODE, NO_NODE, .state = COPY_UNASSIGNED};
        }
    }
}

void engine_stop_node(int node, bool at_once)
{
    world.nodes[node].up = false;
    if (world.master == node)
        world.master = NOBODY;
    if (at_once && world.master != NOBODY)
        leave(node);
}

int engine_start_node(int node, int side, const struct pod *pod)
{
    if (node == NOBODY && world.node_count == NODES_MAX)
        violate("Progress: more than %d nodes were created", NODES_MAX);
    else if (node == NOBODY)
        world.nodes[world.node_count++] = (struct model_node){new_id("node"), pod->name, .side = side};
    node = node != NOBODY ? node : world.node_count - 1;
    if (world.nodes[node].member)
        leave(node);
    world.nodes[node].address = pod->address;
    world.nodes[node].roles = pod->roles;
    world.nodes[node].up = true;
    return node;
}

void engine_add_shard(int copy_count)
{
    struct model_shard *shard = &world.shards[world.shard_count++];
    *shard = (struct model_shard){.copy_count = copy_count};
    EACH_COPY(copy, shard)
    *copy = (struct copy){NO_NODE, NO_NODE, .state = COPY_UNASSIGNED};
}

static void elect(void)
{
    if (world.master != NOBODY && !has_majority(world.master, world.voters))
        world.master = NOBODY;
    int candidate = below(world.node_count);
    bool is_excluded = (world.voting_excluded & BIT_OF(candidate)) != 0;
    bool is_wanted = world.master == NOBODY ? !is_excluded || (world.voters & BIT_OF(candidate)) != 0
                                            : (world.voting_excluded & BIT_OF(world.master)) != 0 && !is_excluded &&
                                                  world.nodes[candidate].member;
    if (is_wanted && is_master(world.nodes[candidate].roles) && has_majority(candidate, world.voters)) {
        world.master = candidate;
        world.nodes[candidate].member = true;
    }
}

/* As the engine does, it takes an odd number of masters, and keeps three that are not excluded even if some are down.
 */
static void choose_voters(void)
{
    uint64_t live = 0;
    EACH_NODE (node)
        live |= world.nodes[node].member && is_master(world.nodes[node].roles) ? BIT_OF(node) : 0;
    live &= ~world.voting_excluded;
    uint64_t current = world.voters & ~world.voting_excluded;
    int size = __builtin_popcountll(live) - (__builtin_popcountll(live) % 2 == 0);
    int least = __builtin_popcountll(current) < 3 ? 1 : 3;
    const uint64_t preferred[] = {live & BIT_OF(world.master), live & current, live, current};
    uint64_t chosen = 0;
    for (size_t rank = 0; rank < COUNT_OF(preferred); rank++) {
        EACH_NODE (node) {
            if (__builtin_popcountll(chosen) < (size > least ? size : least))
                chosen |= preferred[rank] & BIT_OF(node);
        }
    }
    if (chosen != 0 && has_majority(world.master, chosen))
        world.voters = chosen;
}

static bool lists(const char *list, const char *entry)
{
    size_t length = strlen(entry);
    for (const char *at = list; at != NULL && (at = strstr(at, entry)) != NULL; at++) {
        if ((at == list || at[-1] == ',') && (at[length] == ',' || at[length] == '\0'))
            return true;
    }
    return false;
}

static bool is_excluded(int node)
{
    return lists(setting_in_effect(world.settings.exclude), world.nodes[node].name) ||
           lists(setting_in_effect(world.settings.exclude_ids), world.nodes[node].id);
}

static bool may_take(const struct model_shard *shard, int node)
{
    return engine_reaches_master(node) && holds_shards(world.nodes[node].roles) && !engine_holds(shard, node) &&
           !is_excluded(node);
}

static int pick_node(const struct model_shard *shard)
{
    int first = below(world.node_count);
    EACH_NODE (offset) {
        if (may_take(shard, (first + offset) % world.node_count))
            return (first + offset) % world.node_count;
    }
    return NO_NODE;
}

/* An exclusion does not keep a primary off the only node that has its data. */
static void assign_primary(struct model_shard *shard)
{
    int chosen = shard->in_sync == 0 ? pick_node(shard) : NO_NODE;
    EACH_NODE (node)
        chosen = (shard->in_sync & BIT_OF(node)) != 0 && engine_reaches_master(node) ? node : chosen;
    if (chosen == NO_NODE)
        return;
    shard->copies[0] = (struct copy){chosen, NO_NODE, .state = COPY_STARTED};
    shard->in_sync = BIT_OF(chosen);
}

static void allocate(struct model_shard *shard, struct copy *copy)
{
    bool is_open = allocation_is_open(&world.settings);
    bool has_source = engine_reaches_master(active_copy(shard)->node);
    if (copy->state == COPY_UNASSIGNED && is_open && chance(200)) {
        copy->node = pick_node(shard);
        copy->state = copy->node != NO_NODE ? COPY_INITIALIZING : COPY_UNASSIGNED;
    } else if (copy->state == COPY_INITIALIZING && has_source && engine_reaches_master(copy->node) && chance(400)) {
        copy->state = COPY_STARTED;
        shard->in_sync |= BIT_OF(copy->node);
    } else if (copy->state == COPY_STARTED && is_open &&
               chance(is_excluded(copy->node) ? 400
                      : world.fault_rate > 0  ? 20
                                              : 0)) {
        copy->target = pick_node(shard);
        copy->state = copy->target != NO_NODE ? COPY_RELOCATING : COPY_STARTED;
    } else if (copy->state == COPY_RELOCATING && engine_reaches_master(copy->node) &&
               engine_reaches_master(copy->target) && chance(400)) {
        shard->in_sync = (shard->in_sync | BIT_OF(copy->target)) & ~BIT_OF(copy->node);
        *copy = (struct copy){copy->target, NO_NODE, .state = COPY_STARTED};
    }
}

void engine_tick(void)
{
    for (int tries = 0; tries < 3; tries++)
        elect();
    if (world.master == NOBODY)
        return;
    EACH_NODE (node) {
        if (world.nodes[node].member == reaches(node, world.master) || !chance(300))
            continue;
        if (world.nodes[node].member)
            leave(node);
        else
            world.nodes[node].member = true;
    }
    if (chance(500))
        choose_voters();
    EACH_SHARD(shard)
    {
        if (active_copy(shard) == NULL && chance(400))
            assign_primary(shard);
        EACH_COPY(copy, shard)
        {
            if (active_copy(shard) != NULL)
                allocate(shard, copy);
        }
    }
}

static void read_shards(struct arena *arena, const int *index_of, struct engine *engine)
{
    struct health *health = &engine->health;
    health->color = COLOR_GREEN;
    EACH_SHARD(model)
    {
        struct shard shard = {"logs", (int)(model - world.shards), model->copy_count,
                              .copies = ARENA_ARRAY(arena, struct copy, COPIES_MAX)};
        const struct copy *primary = active_copy(model) != NULL ? active_copy(model) : model->copies;
        EACH_COPY(copy, model)
        {
            shard.copies[copy - model->copies] =
                (struct copy){copy->node != NO_NODE ? index_of[copy->node] : NO_NODE,
                              copy->target != NO_NODE ? index_of[copy->target] : NO_NODE, copy->state, copy == primary};
            health->active += copy_is_active(copy);
            health->relocating += copy->state == COPY_RELOCATING;
            health->initializing += copy->state == COPY_INITIALIZING;
            health->unassigned += copy->state == COPY_UNASSIGNED;
            enum color color = copy_is_active(copy) ? COLOR_GREEN : COLOR_YELLOW + (copy == primary);
            health->color = color > health->color ? color : health->color;
        }
        shard.stores_known = engine->asked >= DEPTH_STORES;
        EACH_NODE (node) {
            if (shard.stores_known && (model->in_sync & BIT_OF(node)) != 0 && world.nodes[node].member)
                names_add(arena, &shard.stores, world.nodes[node].id);
        }
        if (engine->asked >= DEPTH_SHARDS)
            *LIST_ADD(arena, engine->shards) = shard;
    }
}

struct engine engine_read(struct arena *arena, enum depth depth, struct question question)
{
    struct engine engine = world.settings;
    int index_of[NODES_MAX] = {0};
    engine.asked = depth;
    engine.answered = engine.uuid_committed = engine.recovered = true;
    engine.uuid = CLUSTER_UUID;
    engine.cluster_name = world.sides[SOURCE].manifest.name;
    engine.recoveries_max = RECOVERIES_DEFAULT;
    engine.nodes_kept_ms = 10 * MINUTE_MS;
    engine.explanation.question = question;
    EACH_NODE (index) {
        const struct model_node *node = &world.nodes[index];
        index_of[index] = node->member ? engine.nodes.count : NO_NODE;
        if (node->member)
            *LIST_ADD(arena, engine.nodes) = (struct node){node->id, node->name, node->address};
        if (engine_reaches_master(index))
            *LIST_ADD(arena, engine.node_infos) =
                (struct node_info){node->id, node->roles, .version = {8, 19, 0},
                                   .host = world.mode == MODE_HELM && node->side == SOURCE ? NULL : node->id};
        if ((world.voters & BIT_OF(index)) != 0)
            *LIST_ADD(arena, engine.voters) = node->id;
        if ((world.voting_excluded & BIT_OF(index)) != 0) {
            *LIST_ADD(arena, engine.voting_excluded) = node->id;
            *LIST_ADD(arena, engine.voting_excluded) = node->name;
        }
    }
    engine.master = index_of[world.master];
    engine.health.nodes = engine.nodes.count;
    read_shards(arena, index_of, &engine);
    return engine;
}

static void move_shard(const struct shard_move *move)
{
    struct model_shard *shard = &world.shards[move->shard];
    EACH_NODE (to) {
        EACH_COPY(copy, shard)
        {
            if (copy->state == COPY_STARTED && text_equal(world.nodes[copy->node].id, move->from) &&
                text_equal(world.nodes[to].id, move->to) && may_take(shard, to))
                *copy = (struct copy){copy->node, to, .state = COPY_RELOCATING};
        }
    }
}

void engine_write(const struct step *step)
{
    struct engine *settings = &world.settings;
    if (step->kind == STEP_SET_EXCLUDE) {
        settings->exclude[step->layer] = keep(step->text);
        settings->metadata.exclude[step->layer] = keep(step->metadata);
    } else if (step->kind == STEP_SET_EXCLUDE_IDS) {
        settings->exclude_ids[step->layer] = keep(step->text);
        settings->metadata.exclude_ids[step->layer] = keep(step->metadata);
    } else if (step->kind == STEP_SET_ALLOCATION) {
        settings->enable[step->layer] = keep(step->text);
        settings->metadata.enable[step->layer] = keep(step->metadata);
    } else if (step->kind == STEP_SET_REBALANCING) {
        settings->rebalance[step->layer] = step->unchanged ? settings->rebalance[step->layer] : keep(step->text);
        settings->metadata.rebalance[step->layer] = keep(step->metadata);
    } else if (step->kind == STEP_MOVE_SHARDS) {
        EACH (move, step->moves)
            move_shard(move);
    } else if (step->kind == STEP_SET_AWARENESS) {
        settings->awareness = keep(step->text);
        settings->metadata.lifted_awareness = step->metadata != NULL;
    } else if (step->kind == STEP_NOTE_MOVE) {
        settings->metadata.move = keep(step->text);
        settings->metadata.released = keep(step->metadata);
    } else if (step->kind == STEP_CLEAR_VOTERS) {
        world.voting_excluded = 0;
        settings->metadata.voter = NULL;
    } else if (step->kind == STEP_EXCLUDE_VOTER) {
        settings->metadata.voter = keep(step->name);
        EACH_NODE (node) {
            if (step->text != NULL ? text_equal(world.nodes[node].id, step->text)
                                   : text_equal(world.nodes[node].name, step->name))
                world.voting_excluded |= BIT_OF(node);
        }
    }
}

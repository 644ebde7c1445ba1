/* The simulated shard allocation. It knows exclusions, versions, tiers, and that a node holds one copy of a
 * shard. It does not know an index's own filters, awareness or the disk watermarks. */
#include "budget/facts/routing.h"
#include "operator/forecast/simulated_cluster.h"

#include <fnmatch.h>
#include <string.h>

static bool takes_shards(const struct simulated_node *node)
{
    return (node->roles & ROLES_HOLDING_SHARDS) != 0 && !node->gone;
}

static unsigned tiers_of(const struct simulated_node *node)
{
    return (node->roles & ROLE_DATA) != 0 ? ROLES_TIERS : node->roles & ROLES_TIERS;
}

/* The engine falls back to another tier only once the preferred one has no node, which is too late for a drain. */
static bool can_take_over(const struct simulated_node *node, const struct simulated_node *source)
{
    unsigned needed =
        tiers_of(source) == ROLE_DATA_FROZEN ? ROLE_DATA_FROZEN : tiers_of(source) & ~(unsigned)ROLE_DATA_FROZEN;
    return takes_shards(node) && (tiers_of(node) & needed) != 0;
}

static void put_copy(const struct simulated_cluster *cluster, struct copy *copy, int node)
{
    if (copy->node != NO_NODE)
        cluster->nodes.items[copy->node].copies--;
    copy->node = node;
    if (node != NO_NODE)
        cluster->nodes.items[node].copies++;
}

static struct simulated_shard *add_shard(struct simulated_cluster *cluster, const char *index, int number,
                                         int copy_count)
{
    struct simulated_shard *added = LIST_ADD(cluster->arena, cluster->shards);
    added->shard =
        (struct shard){index, number, copy_count, ARENA_ARRAY(cluster->arena, struct copy, copy_count), true, {0}};
    for (int i = 0; i < copy_count; i++)
        added->shard.copies[i] = (struct copy){.node = NO_NODE, .target = NO_NODE};
    return added;
}

static int first_absent_holder(const struct simulated_cluster *cluster)
{
    for (int i = 0; i < cluster->nodes.count; i++) {
        if (takes_shards(&cluster->nodes.items[i]) && !cluster->nodes.items[i].member)
            return i;
    }
    return NO_NODE;
}

static bool has_copy_on(const struct shard *shard, int node)
{
    for (int i = 0; i < shard->copy_count; i++) {
        if (shard->copies[i].node == node)
            return true;
    }
    return false;
}

/* Relies on the first simulated nodes being the engine's nodes, in the same order. A relocating copy is put on its
 * target. */
void simulated_copy_shards(struct simulated_cluster *cluster, const struct engine *engine)
{
    int absent = first_absent_holder(cluster);
    int holders = 0;
    EACH (node, cluster->nodes)
        holders += takes_shards(node);
    bool stable = absent == NO_NODE && engine->health.initializing == 0 && cluster->journal.wave_deadline_ms == 0;
    EACH (real, engine->shards) {
        struct simulated_shard *added = add_shard(cluster, real->index, real->number, real->copy_count);
        for (int i = 0; i < real->copy_count; i++) {
            const struct copy *copy = &real->copies[i];
            int node = copy->target != NO_NODE ? copy->target : copy->node;
            put_copy(cluster, &added->shard.copies[i], node == NO_NODE && copy->primary ? absent : node);
        }
        added->stays_yellow = stable && real->copy_count <= holders && has_copy_on(&added->shard, NO_NODE);
    }
}

void simulated_assume_shards(struct simulated_cluster *cluster)
{
    for (int i = 0; i < cluster->nodes.count; i++) {
        struct simulated_node *node = &cluster->nodes.items[i];
        /* A node with no pod, as in hibernation, has unknown roles until it starts. */
        if (!node->shards_unknown || (node->roles == 0 && !node->up))
            continue;
        node->shards_unknown = false;
        if (!takes_shards(node))
            continue;
        int next = (i + 1) % cluster->nodes.count;
        while (!can_take_over(&cluster->nodes.items[next], node))
            next = (next + 1) % cluster->nodes.count;
        struct copy *copies = add_shard(cluster, "(assumed)", cluster->shards.count, next != i ? 2 : 1)->shard.copies;
        put_copy(cluster, &copies[0], i);
        if (next != i)
            put_copy(cluster, &copies[1], next);
    }
}

void simulated_view_shards(const struct simulated_cluster *cluster, struct arena *arena, const int *index_of,
                           struct engine *engine)
{
    engine->health = (struct health){.color = COLOR_GREEN, .nodes = engine->nodes.count};
    engine->shards.items = NULL;
    engine->shards.count = engine->shards.capacity = 0;
    EACH (item, cluster->shards) {
        struct shard shard = item->shard;
        bool detailed = engine->asked >= DEPTH_SHARDS;
        shard.copies = detailed ? ARENA_ARRAY(arena, struct copy, shard.copy_count) : NULL;
        int active = 0;
        for (int i = 0; i < shard.copy_count; i++) {
            int node = item->shard.copies[i].node != NO_NODE ? index_of[item->shard.copies[i].node] : NO_NODE;
            active += node != NO_NODE;
            if (detailed)
                shard.copies[i] = (struct copy){node, NO_NODE, node != NO_NODE ? COPY_STARTED : COPY_UNASSIGNED,
                                                node != NO_NODE && active == 1};
        }
        engine->health.active += active;
        engine->health.unassigned += shard.copy_count - active;
        enum color color = active == shard.copy_count ? COLOR_GREEN : COLOR_YELLOW + (active == 0);
        engine->health.color = color > engine->health.color ? color : engine->health.color;
        if (!detailed)
            continue;
        shard.copies[0].primary |= active == 0;
        *LIST_ADD(arena, engine->shards) = shard;
    }
}

static bool *find_excluded(const struct simulated_cluster *cluster, struct arena *arena)
{
    bool *excluded = ARENA_ARRAY(arena, bool, cluster->nodes.count + 1);
    for (char *rest = arena_string(arena, setting_in_effect(cluster->engine.exclude)); rest != NULL;) {
        const char *pattern = strsep(&rest, ", ");
        for (int i = 0; i < cluster->nodes.count; i++)
            excluded[i] |= fnmatch(pattern, cluster->nodes.items[i].node.name, 0) == 0;
    }
    const char *ids = setting_in_effect(cluster->engine.exclude_ids);
    for (int i = 0; ids != NULL && i < cluster->nodes.count; i++)
        excluded[i] |= exclude_list_has(ids, cluster->nodes.items[i].node.id);
    return excluded;
}

/* Returns the node with the fewest copies that can take a copy of the shard from `source`, or NO_NODE. */
static int find_target(const struct simulated_cluster *cluster, const struct shard *shard,
                       const struct simulated_node *source, const bool *excluded)
{
    int best = NO_NODE;
    for (int i = 0; i < cluster->nodes.count; i++) {
        const struct simulated_node *node = &cluster->nodes.items[i];
        if (node->member && can_take_over(node, source) && !excluded[i] && !has_copy_on(shard, i) &&
            version_compare(node->version, source->version) >= 0 &&
            (best == NO_NODE || node->copies < cluster->nodes.items[best].copies))
            best = i;
    }
    return best;
}

static bool is_active(const struct simulated_cluster *cluster, const struct copy *copy)
{
    return copy->node != NO_NODE && cluster->nodes.items[copy->node].member;
}

static const struct simulated_node *oldest_holder(const struct simulated_cluster *cluster, const struct shard *shard)
{
    const struct simulated_node *oldest = NULL;
    for (const struct copy *copy = shard->copies; copy < shard->copies + shard->copy_count; copy++) {
        if (is_active(cluster, copy) &&
            (oldest == NULL || version_compare(cluster->nodes.items[copy->node].version, oldest->version) < 0))
            oldest = &cluster->nodes.items[copy->node];
    }
    return oldest;
}

static bool allocate(struct simulated_cluster *cluster, struct simulated_shard *item, const bool *excluded)
{
    bool moved = false;
    for (struct copy *copy = item->shard.copies; copy < item->shard.copies + item->shard.copy_count; copy++) {
        bool active = is_active(cluster, copy);
        if (active ? !excluded[copy->node] : copy->node == NO_NODE && item->stays_yellow)
            continue;
        const struct simulated_node *source = oldest_holder(cluster, &item->shard);
        int target = source != NULL ? find_target(cluster, &item->shard, source, excluded) : NO_NODE;
        if (target == NO_NODE)
            continue;
        if (active)
            simulated_record_change(cluster, CHANGE_DRAIN, simulated_label(cluster, &cluster->nodes.items[copy->node]));
        cluster->forecast->shards_moved += active;
        put_copy(cluster, copy, target);
        moved = true;
    }
    return moved;
}

bool simulated_tick_shards(struct simulated_cluster *cluster)
{
    if (!cluster->forecast->shards_known)
        simulated_assume_shards(cluster);
    if (!allocation_is_open(&cluster->engine))
        return false;
    struct arena arena = {0};
    const bool *excluded = find_excluded(cluster, &arena);
    bool moved = false;
    EACH (shard, cluster->shards)
        moved |= allocate(cluster, shard, excluded);
    arena_free(&arena);
    return moved;
}

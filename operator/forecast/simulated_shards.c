/* The simulated shard allocation. It knows exclusions, versions, tiers, and that a node holds one copy of a shard. With
 * a live engine it also knows filters and disks. It does not know awareness. */
#include "budget/facts/routing.h"
#include "operator/forecast/simulated_cluster.h"

#include <fnmatch.h>
#include <string.h>

static bool takes_shards(const struct simulated_node *node)
{
    return (node->roles & ROLES_HOLDING_SHARDS) != 0 && !node->gone;
}

static bool can_take_over(const struct simulated_node *node, const struct simulated_node *source)
{
    return takes_shards(node) && roles_share_tier(node->roles, source->roles);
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
        if (engine->placement != NULL)
            added->placement = engine->placement->shards[real - engine->shards.items];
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
        struct copy *copies = add_shard(cluster, ASSUMED_INDEX, cluster->shards.count, next != i ? 2 : 1)->shard.copies;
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

/* A copy of a shard that is to go somewhere. */
struct search {
    struct arena *arena;
    const struct simulated_shard *item;
    const struct simulated_node *source;
    unsigned tier; /* It is the shard's preferred one, or 0. */
    const bool *excluded;
};

/* Returns the name of a decider that keeps the copy off this data node, or NULL. */
static const char *refusal(const struct simulated_cluster *cluster, const struct search *search, int index)
{
    const struct simulated_node *node = &cluster->nodes.items[index];
    if (has_copy_on(&search->item->shard, index))
        return "same_shard";
    if (!roles_share_tier(node->roles, search->tier != 0 ? search->tier : search->source->roles))
        return "data_tier";
    if (search->excluded[index] || !simulated_passes_filters(cluster, search->arena, &search->item->placement, node))
        return "filter";
    if (version_compare(node->version, search->source->version) < 0)
        return "node_version";
    return simulated_has_room(cluster, node, search->item->placement.bytes) ? NULL : "disk_threshold";
}

/* Returns the node with the fewest copies that can take the copy, or NO_NODE. */
static int find_target(const struct simulated_cluster *cluster, const struct search *search)
{
    int best = NO_NODE;
    for (int i = 0; i < cluster->nodes.count; i++) {
        const struct simulated_node *node = &cluster->nodes.items[i];
        if (node->member && takes_shards(node) &&
            (best == NO_NODE || node->copies < cluster->nodes.items[best].copies) &&
            refusal(cluster, search, i) == NULL)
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

static struct search search_for(const struct simulated_cluster *cluster, struct arena *arena,
                                const struct simulated_shard *item, const bool *excluded)
{
    return (struct search){arena, item, oldest_holder(cluster, &item->shard),
                           simulated_preferred_tier(cluster, arena, &item->placement), excluded};
}

/* Nodes that are leaving as well are left out, since their refusal is Drover's own doing. */
const char *simulated_deciders(const struct simulated_cluster *cluster, struct arena *arena,
                               const struct question *question)
{
    names deciders = {0};
    const bool *excluded = find_excluded(cluster, arena);
    EACH (item, cluster->shards) {
        if (item->shard.number != question->shard || !text_equal(item->shard.index, question->index))
            continue;
        struct search search = search_for(cluster, arena, item, excluded);
        for (int i = 0; search.source != NULL && i < cluster->nodes.count; i++) {
            const struct simulated_node *node = &cluster->nodes.items[i];
            if (node->member && takes_shards(node) && !excluded[i] && refusal(cluster, &search, i) != NULL)
                names_add(arena, &deciders, refusal(cluster, &search, i));
        }
    }
    return deciders.count > 0 ? names_join(arena, &deciders, ", ") : "filter";
}

static void move_bytes(struct simulated_cluster *cluster, int from, int to, int64_t bytes)
{
    if (from != NO_NODE) {
        cluster->forecast->bytes_moved += bytes;
        cluster->nodes.items[from].disk.available += cluster->nodes.items[from].disk.total > 0 ? bytes : 0;
    }
    cluster->nodes.items[to].disk.available -= cluster->nodes.items[to].disk.total > 0 ? bytes : 0;
}

/* An index with auto_expand_replicas gives up a copy that has nowhere to go. */
static bool drops_copy(struct simulated_cluster *cluster, struct shard *shard, struct copy *copy)
{
    if (shard->copy_count <= copies_needed(&cluster->engine, shard))
        return false;
    put_copy(cluster, copy, NO_NODE);
    *copy = shard->copies[--shard->copy_count];
    return true;
}

static bool allocate(struct simulated_cluster *cluster, struct arena *arena, struct simulated_shard *item,
                     const bool *excluded)
{
    bool moved = false;
    for (struct copy *copy = item->shard.copies; copy < item->shard.copies + item->shard.copy_count; copy++) {
        bool active = is_active(cluster, copy);
        if (active ? !excluded[copy->node] : copy->node == NO_NODE && item->stays_yellow)
            continue;
        struct search search = search_for(cluster, arena, item, excluded);
        int target = search.source != NULL ? find_target(cluster, &search) : NO_NODE;
        if (target == NO_NODE) {
            moved |= active && drops_copy(cluster, &item->shard, copy);
            continue;
        }
        if (active)
            simulated_record_change(cluster, CHANGE_DRAIN, simulated_label(cluster, &cluster->nodes.items[copy->node]));
        cluster->forecast->shards_moved += active;
        move_bytes(cluster, active ? copy->node : NO_NODE, target, item->placement.bytes);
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
    simulated_grow_disks(cluster);
    struct arena arena = {0};
    const bool *excluded = find_excluded(cluster, &arena);
    bool moved = false;
    EACH (shard, cluster->shards)
        moved |= allocate(cluster, &arena, shard, excluded);
    arena_free(&arena);
    return moved;
}

/* The twin's shard allocation. It knows exclusions by name, versions, tiers, and that a node holds one copy of a shard.
 * It does not know an index's own filters, awareness or the disk watermarks. */
#include "operator/forecast/twin.h"

#include <fnmatch.h>
#include <string.h>

static bool takes_shards(const struct twin_node *node)
{
    return (node->roles & ROLES_HOLDING_SHARDS) != 0 && !node->gone;
}

static unsigned tiers_of(const struct twin_node *node)
{
    return (node->roles & ROLE_DATA) != 0 ? ROLES_TIERS : node->roles & ROLES_TIERS;
}

/* The engine falls back to another tier only once the preferred one has no node, which is too late for a drain. */
static bool can_take_over(const struct twin_node *node, const struct twin_node *source)
{
    unsigned needed =
        tiers_of(source) == ROLE_DATA_FROZEN ? ROLE_DATA_FROZEN : tiers_of(source) & ~(unsigned)ROLE_DATA_FROZEN;
    return takes_shards(node) && (tiers_of(node) & needed) != 0;
}

static void put_copy(const struct twin *twin, struct copy *copy, int node)
{
    if (copy->node != NO_NODE)
        twin->nodes.items[copy->node].copies--;
    copy->node = node;
    if (node != NO_NODE)
        twin->nodes.items[node].copies++;
}

static struct twin_shard *add_shard(struct twin *twin, const char *index, int number, int copy_count)
{
    struct twin_shard *added = LIST_ADD(twin->arena, twin->shards);
    added->shard =
        (struct shard){index, number, copy_count, ARENA_ARRAY(twin->arena, struct copy, copy_count), true, {0}};
    for (int i = 0; i < copy_count; i++)
        added->shard.copies[i] = (struct copy){.node = NO_NODE, .target = NO_NODE};
    return added;
}

static int first_absent_holder(const struct twin *twin)
{
    for (int i = 0; i < twin->nodes.count; i++) {
        if (takes_shards(&twin->nodes.items[i]) && !twin->nodes.items[i].member)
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

/* The twin's first nodes are the engine's, in order. What is under way is taken to be done. */
void twin_copy_shards(struct twin *twin, const struct engine *engine)
{
    int absent = first_absent_holder(twin);
    int holders = 0;
    EACH (node, twin->nodes)
        holders += takes_shards(node);
    bool calm = absent == NO_NODE && engine->health.initializing == 0 && twin->journal.wave_deadline_ms == 0;
    EACH (real, engine->shards) {
        struct twin_shard *added = add_shard(twin, real->index, real->number, real->copy_count);
        for (int i = 0; i < real->copy_count; i++) {
            const struct copy *copy = &real->copies[i];
            int node = copy->target != NO_NODE ? copy->target : copy->node;
            put_copy(twin, &added->shard.copies[i], node == NO_NODE && copy->primary ? absent : node);
        }
        added->stays_yellow = calm && real->copy_count <= holders && has_copy_on(&added->shard, NO_NODE);
    }
}

/* One shard on each data node, with a replica on the next of its tier, if there is one. */
void twin_assume_shards(struct twin *twin)
{
    for (int i = 0; i < twin->nodes.count; i++) {
        struct twin_node *node = &twin->nodes.items[i];
        /* One that has no pod, as in hibernation, shows its roles as it starts. */
        if (!node->unread || (node->roles == 0 && !node->up))
            continue;
        node->unread = false;
        if (!takes_shards(node))
            continue;
        int next = (i + 1) % twin->nodes.count;
        while (!can_take_over(&twin->nodes.items[next], node))
            next = (next + 1) % twin->nodes.count;
        struct copy *copies = add_shard(twin, "(assumed)", twin->shards.count, next != i ? 2 : 1)->shard.copies;
        put_copy(twin, &copies[0], i);
        if (next != i)
            put_copy(twin, &copies[1], next);
    }
}

void twin_show_shards(const struct twin *twin, struct arena *arena, const int *index_of, struct engine *engine)
{
    engine->health = (struct health){.color = COLOR_GREEN, .nodes = engine->nodes.count};
    engine->shards.items = NULL;
    engine->shards.count = engine->shards.capacity = 0;
    EACH (item, twin->shards) {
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

static bool *find_excluded(const struct twin *twin, struct arena *arena)
{
    bool *excluded = ARENA_ARRAY(arena, bool, twin->nodes.count + 1);
    for (char *rest = arena_string(arena, setting_in_effect(twin->engine.exclude)); rest != NULL;) {
        const char *pattern = strsep(&rest, ", ");
        for (int i = 0; i < twin->nodes.count; i++)
            excluded[i] |= fnmatch(pattern, twin->nodes.items[i].node.name, 0) == 0;
    }
    return excluded;
}

/* The emptiest node that can take a copy of a shard that `source` has. */
static int find_place(const struct twin *twin, const struct shard *shard, const struct twin_node *source,
                      const bool *excluded)
{
    int best = NO_NODE;
    for (int i = 0; i < twin->nodes.count; i++) {
        const struct twin_node *node = &twin->nodes.items[i];
        if (node->member && can_take_over(node, source) && !excluded[i] && !has_copy_on(shard, i) &&
            version_compare(node->version, source->version) >= 0 &&
            (best == NO_NODE || node->copies < twin->nodes.items[best].copies))
            best = i;
    }
    return best;
}

static bool is_active(const struct twin *twin, const struct copy *copy)
{
    return copy->node != NO_NODE && twin->nodes.items[copy->node].member;
}

static const struct twin_node *oldest_holder(const struct twin *twin, const struct shard *shard)
{
    const struct twin_node *oldest = NULL;
    for (const struct copy *copy = shard->copies; copy < shard->copies + shard->copy_count; copy++) {
        if (is_active(twin, copy) &&
            (oldest == NULL || version_compare(twin->nodes.items[copy->node].version, oldest->version) < 0))
            oldest = &twin->nodes.items[copy->node];
    }
    return oldest;
}

static bool allocate(struct twin *twin, struct twin_shard *item, const bool *excluded)
{
    bool moved = false;
    for (struct copy *copy = item->shard.copies; copy < item->shard.copies + item->shard.copy_count; copy++) {
        bool active = is_active(twin, copy);
        if (active ? !excluded[copy->node] : copy->node == NO_NODE && item->stays_yellow)
            continue;
        const struct twin_node *source = oldest_holder(twin, &item->shard);
        int place = source != NULL ? find_place(twin, &item->shard, source, excluded) : NO_NODE;
        if (place == NO_NODE)
            continue;
        if (active)
            twin_note(twin, CHANGE_DRAIN, twin->nodes.items[copy->node].node.name);
        twin->forecast->shards_moved += active;
        put_copy(twin, copy, place);
        moved = true;
    }
    return moved;
}

bool twin_tick_shards(struct twin *twin)
{
    if (!twin->forecast->shards_known)
        twin_assume_shards(twin);
    if (!allocation_is_open(&twin->engine))
        return false;
    struct arena arena = {0};
    const bool *excluded = find_excluded(twin, &arena);
    bool moved = false;
    EACH (shard, twin->shards)
        moved |= allocate(twin, shard, excluded);
    arena_free(&arena);
    return moved;
}

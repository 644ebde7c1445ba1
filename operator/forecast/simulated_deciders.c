/* The simulated allocation deciders for an index's filters and tiers, and for the disks. What the forecast does not
 * know about a node counts in its favour, so that it predicts no stall that may not come. */
#include "operator/forecast/simulated_cluster.h"

#include "base/json.h"

#include <fnmatch.h>

static const struct group *group_of(const struct simulated_cluster *cluster, const char *name)
{
    EACH (group, cluster->spec->groups) {
        if (text_equal(group->name, name))
            return group;
    }
    return NULL;
}

void simulated_learn_attributes(struct simulated_cluster *cluster, struct simulated_node *node, const struct pod *pod)
{
    static const char prefix[] = "node.attr.";
    const struct group *group = group_of(cluster, pod->group);
    if (cluster->engine.placement == NULL || group == NULL || group->revision != pod->revision)
        return;
    json_t *config = json_reparse(group->config);
    const char *key;
    json_t *value;
    node->configured = (named_list){0};
    json_object_foreach (config, key, value) {
        if (!text_starts(key, prefix))
            continue;
        const char *name = arena_string(cluster->arena, key + strlen(prefix));
        const char *text = json_is_string(value) ? arena_string(cluster->arena, json_string_value(value))
                                                 : json_print(cluster->arena, value);
        named_set(cluster->arena, &node->configured, name, text);
        names_add(cluster->arena, &cluster->configured_attributes, name);
    }
    json_decref(config);
}

/* Returns false if the forecast cannot tell. `value` becomes NULL if the node lacks the attribute. */
static bool find_attribute(const struct simulated_cluster *cluster, const struct simulated_node *node, const char *name,
                           const char **value)
{
    const struct named *configured = named_find(&node->configured, name);
    *value = configured != NULL ? configured->id : NULL;
    if (configured != NULL && strstr(text_or(configured->id, ""), "${") == NULL)
        return true;
    if (*name == '_') {
        *value = text_equal(name, "_id") ? node->node.id : node->node.name;
        return text_equal(name, "_id") || text_equal(name, "_name");
    }
    bool is_listed = false;
    EACH (attribute, cluster->engine.placement->attributes) {
        is_listed |= text_equal(attribute->node_id, node->node.id);
        if (text_equal(attribute->node_id, node->node.id) && text_equal(attribute->name, name))
            *value = attribute->value;
    }
    return is_listed || (configured == NULL && names_have(&cluster->configured_attributes, name));
}

static bool matches(struct arena *arena, const char *patterns, const char *value)
{
    for (char *rest = arena_string(arena, patterns); value != NULL && rest != NULL;) {
        if (fnmatch(strsep(&rest, ", "), value, 0) == 0)
            return true;
    }
    return false;
}

bool simulated_passes_filters(const struct simulated_cluster *cluster, struct arena *arena,
                              const struct shard_placement *shard, const struct simulated_node *node)
{
    bool has_include = false;
    bool is_included = false;
    EACH (filter, shard->filters) {
        const char *value = NULL;
        bool is_known = find_attribute(cluster, node, filter->attribute, &value);
        bool does_match = is_known && matches(arena, filter->patterns, value);
        if (filter->kind == FILTER_EXCLUDE ? does_match : filter->kind == FILTER_REQUIRE && is_known && !does_match)
            return false;
        has_include |= filter->kind == FILTER_INCLUDE;
        is_included |= filter->kind == FILTER_INCLUDE && (does_match || !is_known);
    }
    return is_included || !has_include;
}

unsigned simulated_preferred_tier(const struct simulated_cluster *cluster, struct arena *arena,
                                  const struct shard_placement *shard)
{
    for (char *rest = arena_string(arena, shard->tiers); rest != NULL;) {
        unsigned tier = role_parse(strsep(&rest, ", "));
        EACH (node, cluster->nodes) {
            if (node->member && tier != 0 && roles_share_tier(node->roles, tier))
                return tier;
        }
    }
    return 0;
}

static int64_t claimed_bytes(const struct simulated_cluster *cluster, const char *pod, bool with_growth)
{
    int64_t bytes = 0;
    EACH (item, cluster->claims) {
        const struct claim *claim = *item;
        const struct group *group = text_equal(claim->pod, pod) ? group_of(cluster, claim->group) : NULL;
        for (int i = 0; group != NULL && i < group->claims.count; i++) {
            bool grows = with_growth && !claim->cannot_grow && group->scale.storage_max > claim->capacity;
            if (group->claims.items[i].holds_data && text_equal(group->claims.items[i].name, claim->template))
                bytes += (grows ? group->scale.storage_max : claim->capacity) % (INT64_MAX / 64);
        }
    }
    return bytes;
}

void simulated_copy_disks(struct simulated_cluster *cluster)
{
    EACH (pod, cluster->pods) {
        struct simulated_node *node = simulated_node_of(cluster, (*pod)->name);
        if (node == NULL || (*pod)->disk.total == 0)
            continue;
        node->disk = (*pod)->disk;
        node->claimed_bytes = claimed_bytes(cluster, (*pod)->name, false);
        cluster->has_shared_disks |= node->claimed_bytes > 0 && node->disk.total / 2 > node->claimed_bytes;
    }
}

void simulated_grow_disks(struct simulated_cluster *cluster)
{
    if (cluster->engine.placement == NULL || cluster->has_shared_disks)
        return;
    EACH (node, cluster->nodes) {
        int64_t added =
            node->gone || node->outside ? 0 : claimed_bytes(cluster, node->node.name, true) - node->claimed_bytes;
        if (added <= 0)
            continue;
        node->claimed_bytes += added;
        node->disk.total += added;
        node->disk.available += added;
    }
}

/* The engine starts a move below the low watermark, if it ends below the high one, which is about 5% further. */
bool simulated_has_room(const struct simulated_cluster *cluster, const struct simulated_node *node, int64_t bytes)
{
    int64_t room = disk_room(&node->disk, &cluster->low_watermark);
    return node->disk.total == 0 || (room > 0 && room + node->disk.total / 20 >= bytes);
}

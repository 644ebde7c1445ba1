/* The rules that bind the end of a change: what Ready promises, and what may stand in its way. */
#include "tests/sim/model/check.h"

#include <string.h>

static const char *trace_in_engine(const struct world *world)
{
    for (int layer = 0; layer < LAYERS; layer++) {
        const struct settings *has = &world->engine.settings[layer];
        const struct settings *had = &world->users_settings[layer];
        bool lost = layer == TRANSIENT && world->transient_lost;
        if (has->excluded != had->excluded || (has->exclude_is_empty != had->exclude_is_empty && !lost) ||
            (has->excludes_retired != had->excludes_retired && (has->excludes_retired || !lost)))
            return "the exclude setting is not the user's";
        if (has->enable != had->enable && (has->enable != ENABLE_UNSET || !lost))
            return "the allocation setting is not the user's";
        if (has->rebalance != had->rebalance && (has->rebalance != ENABLE_UNSET || !lost))
            return "the rebalancing setting is not the user's";
        const struct metadata *metadata = &world->engine.metadata[layer];
        if (metadata->excluded != 0 || metadata->voter != 0 || metadata->enable != 0 || metadata->rebalance != 0)
            return "Drover's cluster metadata remains";
    }
    int minimum = world->engine.zen1 ? count_placed_masters(world) / 2 + 1 : 0;
    if (world->engine.minimum_masters != minimum || world->startup_minimum != minimum)
        return "minimum_master_nodes is wrong";
    return world->engine.voting_exclusions.count > 0 ? "a voting exclusion remains" : NULL;
}

static bool is_suspended(const struct world *world, int node)
{
    return world->nodes[node].pod.tag == 0 &&
           text_equal(node_name(node) + strlen(CLUSTER "-es-"), world_desired(world)->suspended);
}

/* A lost disk has been wiped, but its claim still has the UUID. */
static bool has_other_clusters_claim(const struct world *world, int node)
{
    const struct model_node *at = &world->nodes[node];
    return (at->disk.cluster != 0 && at->disk.cluster != world->engine.cluster) ||
           (at->claim.lost && world->engine.cluster > 1);
}

/* Drover cannot see a claim of the user's whose pod never joined, and must not delete one that holds another cluster.
 */
static bool is_stray_claim(const struct world *world, int node)
{
    const struct model_node *at = &world->nodes[node];
    if (!at->claim.exists || at->abandoned || has_other_clusters_claim(world, node))
        return false;
    return !world->user_makes_claims || at->claim.labelled;
}

const char *world_shortfall(const struct world *world)
{
    int pods = 0;
    EACH_NODE (node) {
        const struct model_node *at = &world->nodes[node];
        const char *fault = NULL;
        if (!is_desired(world, node) || !is_placed(world, node))
            fault = at->pod.phase != NO_POD || is_stray_claim(world, node) ? "is left over" : NULL;
        else if (!at->pod.ready || at->pod.terminating)
            fault = "is not ready";
        else if (is_suspended(world, node))
            fault = "has yet to be suspended";
        else if (!runs_desired(world, node))
            fault = "runs an old template";
        else if ((at->claim.terminating && !at->pod.ephemeral) || is_to_be_replaced(world, node))
            fault = "has yet to be replaced";
        else if (at->claim.exists && !at->pod.ephemeral &&
                 (at->claim.extra < group_at(world, node)->storage.extra ||
                  world->sets[catalog.nodes[node].set].storage.extra < group_at(world, node)->storage.extra))
            fault = "has too small a claim or claim template";
        if (fault != NULL)
            return arena_printf(&catalog.arena, "%s %s", node_name(node), fault);
        pods += at->pod.phase != NO_POD;
    }
    if (pods != desired_count(world_desired(world), 0) || world_desired(world)->hibernate)
        return "pods are missing";
    if (!world->uuid_recorded || world->startup_masters != 0)
        return "the bootstrap is not over";
    return trace_in_engine(world);
}

void drover_says_ready(struct world *world, const struct circumstances *when)
{
    if (when->overtaken)
        return;
    const char *shortfall = world_shortfall(world);
    if (shortfall != NULL)
        violate("Ready is reported, but %s", shortfall);
    EACH_NODE (node)
        world->nodes[node].veteran = is_available(world, node);
}

void drover_ends_change(const struct world *world, const struct circumstances *when)
{
    if (when->overtaken)
        return;
    if (!world->engine.recovered)
        violate("Ready is reported, but the cluster's state is not recovered");
    for (int shard = 0; shard < world->engine.shard_count; shard++) {
        for (int i = 0; i < world->engine.shards[shard].copy_count; i++) {
            if (world->engine.shards[shard].copies[i].state == INITIALIZING)
                violate("Ready is reported, but shard %d is recovering", shard);
        }
    }
}

/* Its set is being drained, and gets no new template. */
static bool is_frozen(const struct world *world, int node)
{
    return group_at(world, node) == NULL || serving_set(world, group_at(world, node)) != catalog.nodes[node].set;
}

/* Drover has no better template to give it: the user's is flawed, or gone, or must wait for its turn. */
static bool stays_broken(const struct world *world, int node)
{
    const struct blueprint *next = &catalog.blueprints[world->sets[catalog.nodes[node].set].spec.blueprint];
    if (lacks_class(world, node) && is_desired(world, node))
        return true;
    return is_broken(world, node) && next == blueprint_at(world, node) &&
           (runs_desired(world, node) || (world->nodes[node].claim.lost && !is_to_be_replaced(world, node)) ||
            (is_frozen(world, node) && (world->nodes[node].disk.cluster != 0 || world->engine.master == NOBODY)) ||
            (group_at(world, node) != NULL && version_compare(next->version, world_desired(world)->version) < 0));
}

/* The engine refuses a node that is older than all its members, and this one gets no new template, or only in its turn.
 */
static bool is_locked_out(const struct world *world, int node)
{
    EACH_NODE (other) {
        if (world->nodes[other].member != 0 &&
            version_compare(blueprint_at(world, other)->version, blueprint_at(world, node)->version) <= 0)
            return false;
    }
    int down = 0;
    EACH_NODE (other)
        down += is_placed(world, other) && !is_available(world, other);
    bool turn_never_comes =
        down >= world_desired(world)->max_unavailable &&
        version_compare(catalog.blueprints[world->sets[catalog.nodes[node].set].spec.blueprint].version,
                        world_desired(world)->version) < 0;
    return is_reachable(world, node) && (is_frozen(world, node) || turn_never_comes);
}

static bool holds_unmovable_copy(const struct world *world, int node)
{
    for (int shard = 0; shard < world->engine.shard_count; shard++) {
        const struct model_shard *at = &world->engine.shards[shard];
        if (shard_touches(at, node) &&
            (at->pin == node || at->copy_count > desired_count(world_desired(world), ROLES_HOLDING_SHARDS)))
            return true;
    }
    return false;
}

/* Even if no other node were excluded. */
static bool is_needed_now(const struct world *world, int node)
{
    struct world open = *world;
    memset(open.engine.settings, 0, sizeof(open.engine.settings));
    for (int shard = 0; shard < world->engine.shard_count; shard++) {
        bool has_place = false;
        EACH_NODE (other)
            has_place |= may_receive(&open, shard, other) &&
                         (has_role(world, other, ROLES_HOLDING_SHARDS) || is_desired(world, other));
        if (shard_touches(&world->engine.shards[shard], node) && !has_place)
            return true;
    }
    return is_last_of_role(world, node, true);
}

static bool has_name(const char *message, const char *name)
{
    for (const char *at = strstr(message, name); at != NULL; at = strstr(at + 1, name)) {
        if (strspn(at + strlen(name), "0123456789abcdef") == 0)
            return true;
    }
    return false;
}

static bool names_node(const struct world *world, const char *message, int node)
{
    return has_name(message, node_name(node)) || has_name(message, world_pod_name(&catalog.arena, world, node));
}

/* No pod can be added within the surge, and none can leave first. One drain at a time may make room. */
static bool is_out_of_room(const struct world *world, const char *message)
{
    const struct desired_spec *desired = world_desired(world);
    int pods = 0;
    int available = 0;
    int wanted = 0;
    bool one_can_leave = false;
    bool drain_is_stuck = false;
    EACH_NODE (node)
        drain_is_stuck |= names_node(world, message, node) && is_needed_now(world, node) &&
                          (strstr(message, "has nowhere to go") != NULL || world->nodes[node].claim.terminating);
    EACH_NODE (node) {
        const struct set_spec *range = &world->sets[catalog.nodes[node].set].spec;
        pods += is_placed(world, node);
        available += is_available(world, node);
        wanted += is_placed(world, node) && is_desired(world, node);
        one_can_leave |= !(drain_is_stuck && has_data_role(world, node)) && is_placed(world, node) &&
                         !is_desired(world, node) && !is_needed_now(world, node) &&
                         catalog.nodes[node].ordinal ==
                             (!is_frozen(world, node) && catalog.nodes[node].ordinal < group_at(world, node)->first
                                  ? range->first
                                  : range->first + range->replicas - 1);
    }
    /* With both limits at 0 the pods that can leave are only those that make no room. */
    one_can_leave &= desired->max_surge > 0 || desired->max_unavailable > 0 || wanted == desired_count(desired, 0) ||
                     available < pods;
    return pods >= desired_count(desired, 0) + desired->max_surge &&
           (!one_can_leave || available <= desired_count(desired, 0) - desired->max_unavailable);
}

/* Before a wanted pod can be added, the cluster would have to shrink below a shard's number of copies. */
static bool surge_is_below_copies(const struct world *world)
{
    const struct desired_spec *desired = world_desired(world);
    int wanted = 0;
    int pods = 0;
    EACH_NODE (node) {
        wanted += is_placed(world, node) && is_desired(world, node);
        pods += is_placed(world, node);
    }
    int most = desired_count(desired, 0) + desired->max_surge;
    for (int shard = 0; wanted < desired_count(desired, 0) && pods >= most && shard < world->engine.shard_count;
         shard++) {
        int copies = 0;
        for (int i = 0; i < world->engine.shards[shard].copy_count; i++)
            copies += routing_is_active(&world->engine.shards[shard].copies[i]);
        if (copies >= most)
            return true;
    }
    return false;
}

static bool replacement_is_blocked(const struct world *world, int node, const char *message)
{
    if (strstr(message, "Add masters first") != NULL)
        return count_placed_masters(world) < (world->engine.zen1 ? 3 : 2);
    if (strstr(message, "maxUnavailable is 0") != NULL)
        return world_desired(world)->max_unavailable == 0;
    return strstr(message, "has nowhere to go") != NULL &&
           (is_needed_now(world, node) || holds_unmovable_copy(world, node));
}

static bool storage_blocks(const struct world *world, const char *message)
{
    const struct desired_spec *desired = world_desired(world);
    bool has_pods = false;
    bool ephemeral = false;
    EACH_NODE (node) {
        const struct model_node *at = &world->nodes[node];
        has_pods |= at->pod.phase != NO_POD;
        ephemeral |= at->pod.ephemeral && has_role(world, node, ROLE_MASTER | ROLES_HOLDING_SHARDS);
        if (!names_node(world, message, node))
            continue;
        if ((at->claim.failed_to_grow && strstr(message, "cannot grow") != NULL) ||
            (at->claim.awaits_remount && desired->max_unavailable == 0) ||
            (has_other_clusters_claim(world, node) &&
             (strstr(message, "discard that data") != NULL || strstr(message, "Delete") != NULL)) ||
            ((is_to_be_replaced(world, node) || at->claim.terminating) && replacement_is_blocked(world, node, message)))
            return true;
    }
    for (const struct desired_group *group = desired->groups; group < desired->groups + desired->group_count; group++)
        ephemeral |= group->storage.class == CLASS_EMPTY_DIR && group->roles != 0 && group->count > 0;
    return desired->hibernate && strstr(message, ephemeral ? "would lose the data" : "Every pod is stopped") != NULL &&
           (ephemeral || !has_pods);
}

/* Some node that could take shards stays on an old version, because its set gets no new template or its claim
 * has been deleted. */
static bool has_frozen_older_node(const struct world *world)
{
    EACH_NODE (node) {
        if (is_placed(world, node) && has_role(world, node, ROLES_HOLDING_SHARDS) &&
            (is_frozen(world, node) || world->nodes[node].claim.terminating) &&
            version_compare(blueprint_at(world, node)->version, world_desired(world)->version) < 0)
            return true;
    }
    return false;
}

static bool is_on_removed_pods_claim(const struct world *world, int shard)
{
    EACH_NODE (node) {
        const struct model_node *at = &world->nodes[node];
        if (at->member == 0 && !is_placed(world, node) && at->disk.copies[shard] == WHOLE)
            return true;
    }
    return false;
}

bool is_lost_by_user(const struct world *world, int shard)
{
    EACH_NODE (node) {
        if (world->nodes[node].disk.copies[shard] == WHOLE)
            return false;
    }
    return world->masters_lost;
}

/* These are the user's doing, or their disks'. */
static bool mishap_blocks(const struct world *world, const char *message)
{
    if (world->masters_lost &&
        (strstr(message, "rebootstrap=") != NULL || strstr(message, "manual on a lost cluster") != NULL))
        return world_desired(world)->rebootstrap != world->engine.cluster;
    for (int shard = 0; shard < world->engine.shard_count; shard++) {
        if ((is_lost_by_user(world, shard) ||
             (is_on_removed_pods_claim(world, shard) && strstr(message, "take back the edit") != NULL)) &&
            strstr(message, arena_printf(&catalog.arena, "index-%d has no primary", shard)) != NULL)
            return true;
    }
    if (world->masters_lost && strstr(message, "any that are left from the old one") != NULL)
        return true;
    EACH_NODE (node) {
        const struct model_node *at = &world->nodes[node];
        if (at->pod.minimum_masters > world->startup_minimum && strstr(message, "started with a higher") != NULL)
            return true;
        if (at->pod.initial_masters != world->startup_masters && strstr(message, "older list of initial") != NULL)
            return true;
        if (at->disk.full && at->member != 0 && strstr(message, "disk_threshold") != NULL)
            return true;
        if (at->claim.terminating && has_data_role(world, node) && is_placed(world, node) &&
            strstr(message, "Add a data node first") != NULL)
            return true;
        if (!names_node(world, message, node))
            continue;
        if (!world->sets[catalog.nodes[node].set].exists && at->claim.exists && group_at(world, node) == NULL &&
            strstr(message, "StatefulSet of") != NULL)
            return true;
        if (is_suspended(world, node) && strstr(message, "suspended") != NULL)
            return true;
        if ((at->claim.terminating || at->pod.ephemeral) && (!at->pod.connected || world->engine.master == NOBODY) &&
            strstr(message, "delete the pod") != NULL)
            return true;
        if (is_frozen(world, node) && is_needed_now(world, node) &&
            strstr(message, "until the upgrade has ended") != NULL)
            return true;
        if (world->masters_lost && at->disk.cluster != 0 && strstr(message, "cluster that was given up") != NULL)
            return true;
        if (is_broken(world, node) && is_frozen(world, node) && strstr(message, "with a working template") != NULL)
            return true;
        /* Nothing shows that a master which has crashed did not form a cluster on its ephemeral volume first. */
        if (world->engine.cluster == 0 && at->pod.ephemeral && at->pod.phase == POD_EXITED &&
            strstr(message, "delete the resource") != NULL)
            return true;
        if (blueprint_at(world, node)->hides_data_role && strstr(message, "no such role") != NULL)
            return true;
    }
    return false;
}

static bool lacks_most_initial_masters(const struct world *world)
{
    int placed = 0;
    EACH_NODE (node)
        placed +=
            (world->startup_masters & BIT(node)) != 0 && is_placed(world, node) && has_role(world, node, ROLE_MASTER);
    return 2 * placed <= __builtin_popcountll(world->startup_masters);
}

bool blocker_is_true(const struct world *world, const char *message)
{
    const struct desired_spec *desired = world_desired(world);
    if (mishap_blocks(world, message))
        return true;
    for (int group = 0; group < desired->group_count; group++) {
        if (desired->groups[group].flaw == FLAW_REFUSED && strstr(message, "Cannot create a pod") != NULL)
            return true;
    }
    /* The first masters wait for peers that an edit removed before they were made, or that the surge has no room for.
     */
    if (world->engine.cluster == 0 && strstr(message, "delete the resource") != NULL &&
        (lacks_most_initial_masters(world) || is_out_of_room(world, message)))
        return true;
    if ((desired->paused && strstr(message, "paused") != NULL) || storage_blocks(world, message))
        return true;
    if (strstr(message, "maxSurge") != NULL && (is_out_of_room(world, message) || surge_is_below_copies(world)))
        return true;
    bool too_old = strstr(message, "node_version") != NULL && strstr(message, "upgrade first") != NULL;
    EACH_NODE (node) {
        if (names_node(world, message, node) && (stays_broken(world, node) || is_locked_out(world, node) ||
                                                 (too_old && is_frozen(world, node) && has_frozen_older_node(world)) ||
                                                 (!is_desired(world, node) && holds_unmovable_copy(world, node))))
            return true;
    }
    return false;
}

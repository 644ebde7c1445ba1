/* The StatefulSet controller, the kubelets and the garbage collector. A Deployment is a set whose pods swap ordinals.
 */
#include "tests/sim/model/check.h"
#include "tests/sim/model/moves.h"

#include <string.h>

bool world_may_rebootstrap(const struct world *world)
{
    EACH_NODE (node) {
        const struct model_node *at = &world->nodes[node];
        if (!world->masters_lost && is_placed(world, node) && has_role(world, node, ROLE_MASTER) &&
            at->disk.cluster == world->engine.cluster)
            return false;
    }
    return world_desired(world)->rebootstrap != 0 && world_desired(world)->rebootstrap == world->engine.cluster;
}

void world_apply(struct world *world, int desired)
{
    world->resource_life += !world->has_resource;
    world->has_resource = true;
    world->desired = (uint8_t)desired;
    world->may_bootstrap |= world_may_rebootstrap(world);
}

void world_delete_resource(struct world *world)
{
    world->has_resource = world->uuid_recorded = world->asleep = false;
    world->may_bootstrap |= !world_desired(world)->keep_claims;
    /* The masters' claims may not have been marked with version 7 yet. */
    world->bridging |= catalog.specs[0].version.major == 6 && world_desired(world)->version.major == 7;
    EACH_NODE (node) {
        world->nodes[node].veteran = false;
        world->nodes[node].abandoned |= world->nodes[node].claim.exists && world->nodes[node].claim.cluster == 0;
    }
}

void world_create_set(struct world *world, int set, int blueprint, struct storage storage)
{
    struct model_set *at = &world->sets[set];
    at->exists = true;
    at->away = at->outmoded = at->saved_was_deleted = false;
    at->owner = world->resource_life;
    at->current = (uint8_t)blueprint;
    at->storage = storage;
    at->born = ++world->births;
}

static int keep_rank(const struct model_pod *pod)
{
    return pod->phase == NO_POD || pod->terminating ? 0 : 1 + pod->ready;
}

void world_rank_pods(struct world *world, int set)
{
    for (int low = 0; low < world->sets[set].spec.replicas; low++) {
        for (int high = low + 1; high < world->sets[set].spec.replicas; high++) {
            struct model_node *first = &world->nodes[catalog_node(set, low)];
            struct model_node *second = &world->nodes[catalog_node(set, high)];
            struct model_node was = *first;
            if (keep_rank(&second->pod) > keep_rank(&first->pod)) {
                *first = *second;
                *second = was;
            }
        }
    }
}

void world_write_set(struct world *world, int set, struct set_spec spec)
{
    struct model_set *at = &world->sets[set];
    at->spec = spec;
    at->observed = false;
    for (int ordinal = spec.first; ordinal < spec.first + spec.replicas; ordinal++)
        catalog_node(set, ordinal);
}

void world_delete_set(struct world *world, int set)
{
    world->sets[set] = (struct model_set){0};
    EACH_NODE (node) {
        if (catalog.nodes[node].set == set && world->nodes[node].pod.phase != NO_POD)
            world->nodes[node].pod.orphaned = true;
    }
}

void world_stop_engine(struct world *world, int node)
{
    struct model_pod *pod = &world->nodes[node].pod;
    engine_disconnect(world, node);
    pod->phase = POD_EXITED;
    pod->ready = false;
    pod->initial_masters = pod->minimum_masters = 0;
    pod->knew_zen1 = false;
}

static void sync_set(struct world *world, const struct move *move)
{
    struct model_set *set = &world->sets[move->subject];
    set->seen = set->spec;
    set->observed = true;
    EACH_NODE (node)
        world->nodes[node].pod.ownerless &= catalog.nodes[node].set != move->subject;
}

static void let_go(struct world *world, const struct move *move)
{
    world->sets[move->subject].exists = false;
    world->sets[move->subject].seen = (struct set_spec){0};
    EACH_NODE (node) {
        if (catalog.nodes[node].set == move->subject && world->nodes[node].pod.phase != NO_POD)
            world->nodes[node].pod.ownerless = true;
    }
}

static void collect_set(struct world *world, const struct move *move)
{
    world_delete_set(world, move->subject);
}

static bool is_held_back(const struct model_set *set, int node)
{
    return set->seen.rolling && catalog.nodes[node].ordinal - set->seen.first < set->seen.partition;
}

static void complete_set(struct world *world, const struct move *move)
{
    world->sets[move->subject].current = world->sets[move->subject].seen.blueprint;
}

static void create_pod(struct world *world, const struct move *move)
{
    struct model_node *node = &world->nodes[move->subject];
    node->pod.phase = POD_PENDING;
    node->pod.life++;
    const struct model_set *set = &world->sets[catalog.nodes[move->subject].set];
    node->pod.blueprint = is_held_back(set, move->subject) ? set->current : set->seen.blueprint;
    node->pod.awaits_labels = blueprint_at(world, move->subject)->needs_labels;
    volumes_provide(world, move->subject);
#ifndef SMALL_WORLD /* The search needs no names that last, and could not afford them. */
    node->pod.tag = set->storage.class == CLASS_DEPLOYMENT ? 1 + world->tags++ % UINT8_MAX : 0;
#endif
}

static void terminate_pod(struct world *world, const struct move *move)
{
    world->nodes[move->subject].pod.terminating = true;
}

static void start_engine(struct world *world, const struct move *move)
{
    struct model_node *node = &world->nodes[move->subject];
    const struct blueprint *blueprint = blueprint_at(world, move->subject);
    if (node->disk.blueprint != NOBODY &&
        version_compare(blueprint->version, catalog.blueprints[node->disk.blueprint].version) < 0)
        violate("Versions: %s starts on a disk that a later version has used", node_name(move->subject));
    node->pod.started = true;
    node->pod.phase = blueprint->flaw == FLAW_SETTING ? POD_EXITED : POD_RUNNING;
    if (node->pod.phase != POD_RUNNING)
        return;
    node->disk.blueprint = node->pod.blueprint;
    if ((blueprint->roles & ROLE_MASTER) != 0 && runs_zen1(world, move->subject))
        node->pod.minimum_masters = world->startup_minimum;
    else if ((blueprint->roles & ROLE_MASTER) != 0)
        node->pod.initial_masters = world->startup_masters;
    if (node->pod.initial_masters != 0 && world->uuid_recorded && !world->bridging && !world->engine.zen1)
        violate("Identity: %s gets initial masters after the UUID was recorded", node_name(move->subject));
}

static void stop_engine(struct world *world, const struct move *move)
{
    world_stop_engine(world, move->subject);
}

static void remove_pod(struct world *world, const struct move *move)
{
    struct model_pod *pod = &world->nodes[move->subject].pod;
    uint8_t life = pod->life;
    if (pod->ephemeral)
        volumes_wipe(world, move->subject);
    memset(pod, 0, sizeof(*pod));
    pod->life = life;
}

static void flip_ready(struct world *world, const struct move *move)
{
    world->nodes[move->subject].pod.ready ^= true;
    world->nodes[move->subject].served = is_placed(world, move->subject);
}

static const struct move_kind set_synced = {"is seen by its controller", OF_SET, 5, 300, false, sync_set};
static const struct move_kind set_completed = {"advances its currentRevision", OF_SET, 5, 300, false, complete_set};
static const struct move_kind set_collected = {"is collected as garbage", OF_SET, 5, 3000, true, collect_set};
static const struct move_kind set_let_go = {"lets go of its pods", OF_SET, 5, 1000, false, let_go};
static const struct move_kind pod_created = {"is created", OF_NODE, 5, 300, true, create_pod};
static const struct move_kind pod_deleted = {"is deleted by its controller", OF_NODE, 5, 300, true, terminate_pod};
static const struct move_kind pod_rolled = {"is rolled by its controller", OF_NODE, 5, 300, true, terminate_pod};
static const struct move_kind pod_started = {"starts", OF_NODE, 500, 3000, true, start_engine};
static const struct move_kind pod_stopped = {"stops", OF_NODE, 500, 3000, true, stop_engine};
static const struct move_kind pod_removed = {"is gone", OF_NODE, 5, 500, false, remove_pod};
static const struct move_kind pod_ready = {"turns Ready", OF_NODE, 5, 1000, false, flip_ready};
static const struct move_kind pod_unready = {"turns unready", OF_NODE, 1000, 15000, true, flip_ready};

static bool can_start(const struct world *world, int node)
{
    const struct model_pod *pod = &world->nodes[node].pod;
    const struct blueprint *blueprint = blueprint_at(world, node);
    if (blueprint->flaw == FLAW_IMAGE || is_unschedulable(world, node) || blueprint->version.patch == MISTYPED_PATCH ||
        (blueprint->flaw == FLAW_SETTING && pod->started))
        return false;
    if (pod->awaits_labels || (!pod->started && pod->tag == 0 && (world->suspended & BIT(node)) != 0) ||
        (runs_zen1(world, node) && (blueprint->roles & ROLE_MASTER) != 0 && world->startup_minimum == 0))
        return false;
    /* A running pod keeps the Secrets that it has mounted. */
    return (pod->started || (world->configs >> pod->blueprint & 1) != 0) &&
           (world->has_startup || (blueprint->roles & ROLE_MASTER) == 0);
}

static void add_kubelet_moves(const struct world *world, struct moves *moves, int node)
{
    const struct model_pod *pod = &world->nodes[node].pod;
    if (pod->ready != (pod->connected && world->engine.master != NOBODY))
        moves_add(moves, pod->ready ? &pod_unready : &pod_ready, node);
    if (pod->link == HOST_DOWN)
        return;
    if (pod->terminating)
        moves_add(moves, pod->phase == POD_RUNNING ? &pod_stopped : &pod_removed, node);
    else if (pod->phase != POD_RUNNING && can_start(world, node))
        moves_add(moves, &pod_started, node);
}

/* From the top down, each pod once those above it are Ready. */
static void add_rolling_update(const struct world *world, struct moves *moves, int index)
{
    const struct model_set *set = &world->sets[index];
    for (int ordinal = set->seen.first + set->seen.replicas - 1; ordinal >= set->seen.first; ordinal--) {
        int node = catalog_node(index, ordinal);
        const struct model_pod *pod = &world->nodes[node].pod;
        bool outdated = pod->phase != NO_POD && pod->blueprint != set->seen.blueprint;
        if (outdated && !pod->terminating && !is_held_back(set, node))
            moves_add(moves, &pod_rolled, node);
        if (outdated || !pod->ready || pod->terminating)
            return;
    }
    if (set->current != set->seen.blueprint)
        moves_add(moves, &set_completed, index);
}

static bool quota_is_full(const struct world *world)
{
    if (world->pod_quota == 0)
        return false;
    int pods = 0;
    EACH_NODE (node)
        pods += world->nodes[node].pod.phase != NO_POD;
    return pods >= world->pod_quota;
}

void kubernetes_moves(const struct world *world, struct moves *moves)
{
    EACH_SET (set) {
        if (world->sets[set].away) {
            if (world->sets[set].exists)
                moves_add(moves, &set_let_go, set);
            continue;
        }
        if (world->sets[set].exists && !world->sets[set].observed)
            moves_add(moves, &set_synced, set);
        if (world->sets[set].seen.rolling)
            add_rolling_update(world, moves, set);
        if (is_garbage(world, world->sets[set].owner))
            moves_add(moves, &set_collected, set);
    }
    EACH_NODE (node) {
        const struct model_node *at = &world->nodes[node];
        const struct model_set *set = &world->sets[catalog.nodes[node].set];
        bool wanted = in_range(&set->seen, node);
        if (at->pod.phase == NO_POD) {
            if (wanted && !set->away && !at->claim.terminating && !quota_is_full(world) &&
                catalog.blueprints[is_held_back(set, node) ? set->current : set->seen.blueprint].flaw != FLAW_REFUSED)
                moves_add(moves, &pod_created, node);
            continue;
        }
        if ((!wanted || at->pod.orphaned) && !at->pod.terminating && !at->pod.ownerless && !set->away)
            moves_add(moves, &pod_deleted, node);
        add_kubelet_moves(world, moves, node);
    }
}

/* Claims and the disks behind them: provisioning, growth, deletion and loss. */
#include "tests/sim/model/moves.h"

void volumes_wipe(struct world *world, int node)
{
    world->nodes[node].disk = (struct disk){.life = world->nodes[node].disk.life, .blueprint = NOBODY};
}

/* In a group whose claims grow by themselves, a disk that has grown is no longer full. */
static void make_room(struct world *world, int node, int extra_before)
{
    const struct desired_group *group =
        desired_group(world_desired(world), catalog.sets[catalog.nodes[node].set].group);
    if (world->nodes[node].claim.extra > extra_before && group != NULL && group->size_max > 0)
        world->nodes[node].disk.full = false;
}

/* For a pod that has just been created. */
void volumes_provide(struct world *world, int node)
{
    struct model_node *at = &world->nodes[node];
    struct storage storage = world->sets[catalog.nodes[node].set].storage;
    at->abandoned = is_garbage(world, world->sets[catalog.nodes[node].set].owner);
    at->pod.ephemeral = storage.class >= CLASS_EMPTY_DIR;
    if (!at->claim.exists || at->pod.ephemeral) {
        volumes_wipe(world, node);
        at->disk.life++;
    }
    if (at->pod.ephemeral)
        return;
    if (!at->claim.exists)
        at->claim = (struct model_claim){
            .exists = true, .life = at->claim.life + 1, .request = storage, .extra = storage.extra};
    at->claim.bound |= !is_unschedulable(world, node);
    int before = at->claim.extra;
    at->claim.extra = at->claim.awaits_remount ? at->claim.request.extra : at->claim.extra;
    at->claim.awaits_remount = false;
    make_room(world, node, before);
}

const char *world_resize_claim(struct world *world, int node, int extra)
{
    struct model_claim *claim = &world->nodes[node].claim;
    if (!claim->bound || extra <= claim->extra)
        return "spec is immutable, but for a bound claim's request above its capacity";
    if (claim->request.class == CLASS_FIXED)
        return "the storageclass that provisions the pvc must support resize";
    claim->request.extra = (uint8_t)extra;
    claim->failed_to_grow = claim->awaits_remount = false;
    return NULL;
}

static void grow_volume(struct world *world, const struct move *move)
{
    struct model_claim *claim = &world->nodes[move->subject].claim;
    int before = claim->extra;
    claim->failed_to_grow = claim->request.extra >= SIZE_TOO_LARGE;
    claim->awaits_remount = !claim->failed_to_grow && claim->request.class == CLASS_OFFLINE;
    if (!claim->failed_to_grow && !claim->awaits_remount)
        claim->extra = claim->request.extra;
    make_room(world, move->subject, before);
}

static void collect_claim(struct world *world, const struct move *move)
{
    world->nodes[move->subject].claim.terminating = true;
}

static void remove_claim(struct world *world, const struct move *move)
{
    struct model_node *node = &world->nodes[move->subject];
    node->claim = (struct model_claim){.life = node->claim.life};
    if (!node->pod.ephemeral)
        volumes_wipe(world, move->subject);
}

/* The host is gone for good, and its Node has been deleted. */
static void lose_disk(struct world *world, const struct move *move)
{
    struct model_node *node = &world->nodes[move->subject];
    world_stop_engine(world, move->subject);
    node->pod = (struct model_pod){.life = node->pod.life};
    node->claim.lost = true;
    volumes_wipe(world, move->subject);
}

static void fill_disk(struct world *world, const struct move *move)
{
    world->nodes[move->subject].disk.full = move->kind == &fault_disk_full;
}

static void lose_masters(struct world *world, const struct move *move)
{
    (void)move;
    EACH_NODE (node) {
        struct model_node *at = &world->nodes[node];
        if (!has_role(world, node, ROLE_MASTER))
            continue;
        at->claim.terminating = at->claim.exists;
        at->pod.terminating = at->pod.phase != NO_POD;
    }
    world->masters_lost = true;
    world->may_bootstrap |= world_may_rebootstrap(world);
}

const struct move_kind fault_disk_full = {"has a full disk", OF_NODE, .harms = true, .apply = fill_disk};
const struct move_kind fault_disk_freed = {"has room on its disk", OF_NODE, .harms = true, .apply = fill_disk};
const struct move_kind fault_masters_lost = {"USER: delete every master's pod and claim", OF_CLUSTER, .harms = true,
                                             .apply = lose_masters};
static const struct move_kind volume_grown = {"has its volume resized", OF_NODE, 500, 8000, false, grow_volume};
static const struct move_kind claim_collected = {"has its claim collected", OF_NODE, 5, 3000, true, collect_claim};
static const struct move_kind claim_removed = {"loses its claim", OF_NODE, 5, 2000, false, remove_claim};
const struct move_kind fault_disk_lost = {"loses its host and disk", OF_NODE, .harms = true, .apply = lose_disk};

void volume_moves(const struct world *world, struct moves *moves)
{
    EACH_NODE (node) {
        const struct model_claim *claim = &world->nodes[node].claim;
        if (claim->exists && !claim->terminating && is_garbage(world, claim->owner))
            moves_add(moves, &claim_collected, node);
        if (claim->terminating && (world->nodes[node].pod.phase == NO_POD || world->nodes[node].pod.ephemeral))
            moves_add(moves, &claim_removed, node);
        if (claim->request.extra > claim->extra && !claim->failed_to_grow && !claim->awaits_remount)
            moves_add(moves, &volume_grown, node);
    }
}

/* How full the disks are, as the engine reports it, and the checks on claims that grow by themselves. */
#include "tests/sim/scaling.h"

#include "base/buf.h"

#include <inttypes.h>

#define GIB (INT64_C(1) << 30)

static struct disk_state {
    bool is_filling;
    uint8_t life, extra; /* They are its claim's, from when it began to fill. */
    uint32_t seen_full;  /* It has a bit for each size at which the engine has reported it as full or filling. */
} disks[MODEL_NODES_MAX];

void disks_reset(void)
{
    memset(disks, 0, sizeof(disks));
}

void disks_fill(int node)
{
    const struct model_claim *claim = &sim.world.nodes[node].claim;
    sim_trace("FAULT: the disk of %s fills", node_name(node));
    disks[node] = (struct disk_state){true, claim->life, claim->extra, disks[node].seen_full};
}

static bool is_filling(int node)
{
    const struct model_node *at = &sim.world.nodes[node];
    return at->disk.full ||
           (disks[node].is_filling && disks[node].life == at->claim.life && disks[node].extra == at->claim.extra);
}

const char *disks_describe(void)
{
    struct buf out = {0};
    const char *separator = "";
    buf_add_text(&out, "{\"nodes\":{");
    EACH_NODE (node) {
        const struct model_node *at = &sim.world.nodes[node];
        if (!at->pod.connected)
            continue;
        int64_t total = (at->claim.extra + 1) * GIB / 100 * 97;
        int64_t shards = 0;
        for (int shard = 0; shard < sim.world.engine.shard_count; shard++)
            shards += at->disk.copies[shard] != ABSENT;
        disks[node].seen_full |= is_filling(node) ? UINT32_C(1) << at->claim.extra : 0;
        int available = is_filling(node) ? 20 - 10 * at->disk.full : 60;
        buf_printf(&out,
                   "%s\"node-%d-%d\":{\"name\":\"%s\",\"transport_address\":\"%s:9300\",\"fs\":{\"total\":{"
                   "\"total_in_bytes\":%" PRId64 ",\"available_in_bytes\":%" PRId64
                   "}},\"indices\":{\"store\":{\"size_in_bytes\":%" PRId64 "}}}",
                   separator, node, at->member, world_pod_name(&sim.arena, &sim.world, node), mirror_address(node),
                   total, total / 100 * available, shards * 1000);
        separator = ",";
    }
    buf_add_text(&out, "}}");
    return buf_move_to(&out, &sim.arena);
}

/* The write may be from any of the specs so far. */
void disks_check_resize(int node, int extra)
{
    bool is_asked_for = false;
    bool is_allowed = false;
    for (int i = 0; i < catalog.desired_count; i++) {
        const struct desired_group *group =
            desired_group(&catalog.specs[i], catalog.sets[catalog.nodes[node].set].group);
        is_asked_for |= group != NULL && group->storage.extra == extra;
        is_allowed |= group != NULL && extra < group->size_max;
    }
    if (!is_asked_for && !is_allowed)
        violate("Quiet: the claim of %s grows to %d GiB, which no spec allows", node_name(node), extra + 1);
    if (!is_asked_for && (disks[node].seen_full >> sim.world.nodes[node].claim.extra & 1) == 0)
        violate("Quiet: the claim of %s grows although its disk has room", node_name(node));
}

bool disks_are_served(void)
{
    const char *status = text_or(store_records[R_ELASTICSEARCH]->status, "");
    bool is_stuck = false;
    bool has_true_reason = false;
    EACH_NODE (node) {
        const struct model_claim *claim = &sim.world.nodes[node].claim;
        const struct desired_group *group = group_at(&sim.world, node);
        if (group == NULL || group->size_max == 0 || !is_placed(&sim.world, node))
            continue;
        if (sim.world.sets[catalog.nodes[node].set].storage.extra < wanted_extra(&sim.world, group) ||
            (claim->request.extra > claim->extra && !claim->failed_to_grow && claim->extra + 1 < group->size_max))
            return false;
        if (!is_filling(node))
            continue;
        bool is_at_max = claim->extra + 1 >= group->size_max;
        if (!is_at_max && claim->request.class != CLASS_FIXED && !claim->failed_to_grow)
            return false;
        is_stuck = true;
        has_true_reason |=
            strstr(status, arena_printf(&sim.arena, "The disk of %s is filling", node_name(node))) != NULL;
    }
    return is_stuck ? has_true_reason : strstr(status, "DiskPressure") == NULL;
}

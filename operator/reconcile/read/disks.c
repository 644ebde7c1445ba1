#include "operator/reconcile/read/disks.h"

enum { NEW_POD_GAP_MS = 2000, SCALING_GAP_MS = 15000 };

/* During a move a name may stand for a node on each side, so the address decides then. */
void disks_assign(struct resource_state *resource, const node_disk_list *disks)
{
    bool needs_address = move_is_under_way(&resource->stored.journal.move);
    struct disk_use outside = {0};
    EACH (disk, *disks) {
        outside.total += disk->use.total;
        outside.shard_bytes += disk->use.shard_bytes;
    }
    EACH_CACHED (pod, &resource->cache, KIND_POD) {
        pod->pod.disk = (struct disk_use){0};
        EACH (disk, *disks) {
            if (text_equal(disk->node.name, pod->name) &&
                (text_equal(disk->node.address, pod->pod.address) || (!needs_address && pod->pod.disk.total == 0)))
                pod->pod.disk = disk->use;
        }
        outside.total -= pod->pod.disk.total;
        outside.shard_bytes -= pod->pod.disk.shard_bytes;
    }
    resource->outside_disks = outside;
}

/* Unless a group scales or data moves, they are only for the metrics. */
bool disks_are_due(const struct resource_state *resource, int64_t age_ms)
{
    const struct stored *stored = &resource->stored;
    if (!resource->spec->has_scale && !migration_is_recorded(&stored->journal.migration) &&
        !text_equal(stored->status.phase, status_phases[PHASE_MIGRATING]))
        return age_ms >= DISKS_METRICS_GAP_MS;
    EACH_CACHED (pod, &resource->cache, KIND_POD) {
        if (pod->pod.ready && pod->pod.disk.total == 0)
            return age_ms >= NEW_POD_GAP_MS;
    }
    return age_ms >= SCALING_GAP_MS;
}

#include "operator/reconcile/read/disks.h"

enum { NEW_POD_GAP_MS = 2000, SCALING_GAP_MS = 15000 };

/* During a move a name may stand for a node on each side, so the address decides then. */
void disks_assign(struct resource_state *resource, const node_disk_list *disks)
{
    bool needs_address = move_is_under_way(&resource->stored.journal.move);
    EACH_CACHED (pod, &resource->cache, KIND_POD) {
        pod->pod.disk = (struct disk_use){0};
        EACH (disk, *disks) {
            if (text_equal(disk->node.name, pod->name) &&
                (text_equal(disk->node.address, pod->pod.address) || (!needs_address && pod->pod.disk.total == 0)))
                pod->pod.disk = disk->use;
        }
    }
}

/* Without `scale` they are only for the metrics. */
bool disks_are_due(const struct resource_state *resource, int64_t age_ms)
{
    if (!resource->spec->has_scale)
        return age_ms >= DISKS_METRICS_GAP_MS;
    EACH_CACHED (pod, &resource->cache, KIND_POD) {
        if (pod->pod.ready && pod->pod.disk.total == 0)
            return age_ms >= NEW_POD_GAP_MS;
    }
    return age_ms >= SCALING_GAP_MS;
}

/* Keeps what the engine says about its disks on the cached pods, where it lasts as long as each pod. */
#ifndef OPERATOR_RECONCILE_READ_DISKS_H
#define OPERATOR_RECONCILE_READ_DISKS_H

#include "esclient/disks.h"
#include "operator/reconcile/state/resource.h"

enum { DISKS_METRICS_GAP_MS = 300000 };

/* A pod that the list lacks no longer has a known disk. */
void disks_assign(struct resource_state *resource, const node_disk_list *disks);
/* Returns true if they should be read again after this long. */
bool disks_are_due(const struct resource_state *resource, int64_t age_ms);

#endif

/* Asks the engine's allocation explain API why a shard does not move, or a replica is not assigned. */
#ifndef BUDGET_STAGES_ALLOCATION_H
#define BUDGET_STAGES_ALLOCATION_H

#include "budget/stages/planner.h"

/* Reports why a pod cannot leave yet. If it has shards that stand still, it asks the engine for the reason. */
void report_drain(struct planner *p, const struct replica *replica, const struct verdict *verdict);
/* Returns true while it asks why this shard has no replica, or if the user has to put that right. A full disk refuses
 * the replicas of each restarted node in turn, so going on would leave one copy of each shard. */
bool replica_is_held_back(struct planner *p, const struct replica *replica, const struct shard *shard);

#endif

/* Finds that nothing is left to do, or names the pod that keeps the cluster from being Ready. */
#ifndef BUDGET_STAGES_READY_H
#define BUDGET_STAGES_READY_H

#include "budget/stages/planner.h"

bool has_something_to_undo(const struct journal *journal);
/* Returns true if Kubernetes alone shows nothing left to do. */
bool looks_done(struct planner *p);
/* Returns true if the cluster is idle, which costs one health request. The engine's settings and state are read too
 * before it turns Ready, and after a master pod was replaced, since empty masters may have formed another cluster. */
bool rest(struct planner *p);
void conclude(struct planner *p);

#endif

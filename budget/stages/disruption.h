/* PodDisruptionBudgets: one for each class of pod, which lets one pod be evicted when that is safe. */
#ifndef BUDGET_STAGES_DISRUPTION_H
#define BUDGET_STAGES_DISRUPTION_H

#include "budget/stages/planner.h"

void disruption_follow(struct planner *p);

/* Returns true if a pod of these classes must not be evicted, because its data is on a host that is going away. */
bool disruption_holds_evictions(const struct planner *p, unsigned classes);

#endif

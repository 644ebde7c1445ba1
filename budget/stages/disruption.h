/* PodDisruptionBudgets: one for each class of pod, which lets one pod be evicted when that is safe. */
#ifndef BUDGET_STAGES_DISRUPTION_H
#define BUDGET_STAGES_DISRUPTION_H

#include "budget/stages/planner.h"

void disruption_follow(struct planner *p);

#endif

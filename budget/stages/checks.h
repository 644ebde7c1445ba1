/* Halts the planner for a spec that cannot be carried out on this cluster, or for a failure that stands in its way. */
#ifndef BUDGET_STAGES_CHECKS_H
#define BUDGET_STAGES_CHECKS_H

#include "budget/stages/planner.h"

void checks_run(struct planner *p);

#endif

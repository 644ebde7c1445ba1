/* Proposes to delete emptied StatefulSets, and the Secrets and Services that they no longer use. */
#ifndef BUDGET_STAGES_SWEEP_H
#define BUDGET_STAGES_SWEEP_H

#include "budget/stages/planner.h"

void sweep_sets(struct planner *p);
/* Also forgets the members that have no replica any more. */
void sweep_set_objects(struct planner *p);

#endif

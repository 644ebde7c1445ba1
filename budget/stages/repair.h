/* Deletes pods that are down and run an old template, so that they come back on the new one. That is how reverting a
 * bad edit recovers. */
#ifndef BUDGET_STAGES_REPAIR_H
#define BUDGET_STAGES_REPAIR_H

#include "budget/stages/planner.h"

void repair(struct planner *p);
/* Updates a draining set's template if that stops one of its pods from rejoining. Otherwise it never changes. */
void repair_templates(struct planner *p);

#endif

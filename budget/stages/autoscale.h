/* Takes the count that a group's NodeSetScale asks for into the journal. From there on it is an edit of `count`. */
#ifndef BUDGET_STAGES_AUTOSCALE_H
#define BUDGET_STAGES_AUTOSCALE_H

#include "budget/stages/planner.h"

/* Returns true if the plan has to end here, because it needs more of the engine or a count has changed. */
bool autoscale(struct planner *p);

#endif

/* Chooses which of the pods that are to be scaled down are drained now. */
#ifndef BUDGET_STAGES_DRAINS_H
#define BUDGET_STAGES_DRAINS_H

#include "budget/stages/planner.h"

/* Returns the replicas that are to be scaled down, in the order in which their sets can give them up: from the ends of
 * the range inwards. */
replica_list drains_order(const struct planner *p);
/* Marks the replicas that drain now, those whose replacement is due included. */
void drains_choose(struct planner *p, const replica_list *order);

#endif

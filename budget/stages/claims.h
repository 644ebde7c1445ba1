/* Writes the cluster's UUID, and the owner that the spec asks for, on the claims. */
#ifndef BUDGET_STAGES_CLAIMS_H
#define BUDGET_STAGES_CLAIMS_H

#include "budget/stages/planner.h"

bool claims_are_marked(struct planner *p);
void claims_mark(struct planner *p);

#endif

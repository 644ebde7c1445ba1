#ifndef BUDGET_GROUPS_H
#define BUDGET_GROUPS_H

#include "budget/planner.h"

/* Halts the planner if a group with pods has lost its count, or if a group would begin to keep its data beside its
 * claim. It needs the survey. */
void groups_check(struct planner *p);

#endif

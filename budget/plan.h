/* The planner: from a view of one cluster to the next steps, and to the reason for whatever has to wait. */
#ifndef BUDGET_PLAN_H
#define BUDGET_PLAN_H

#include "budget/types/plan.h"

/* The plan lives in the arena, and borrows from the view. */
struct plan plan_next(struct arena *arena, const struct view *view);

#endif

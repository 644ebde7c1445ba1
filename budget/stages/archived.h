/* An engine refuses every write of settings while it has an archived one. */
#ifndef BUDGET_STAGES_ARCHIVED_H
#define BUDGET_STAGES_ARCHIVED_H

#include "budget/stages/planner.h"

/* Removes them before the plan's first such write. A plan that has none leaves them to the user. */
void archived_clear(struct planner *p);

#endif

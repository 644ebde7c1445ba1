/* Lists the pods that have yet to be added, restarted or removed, for status.inProgressOperations. */
#ifndef BUDGET_STAGES_OPERATIONS_H
#define BUDGET_STAGES_OPERATIONS_H

#include "budget/stages/planner.h"

void operations_list(struct planner *p);

#endif

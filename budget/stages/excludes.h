/* Keeps our entries in cluster.routing.allocation.exclude._name, beside the user's, and takes them out again. */
#ifndef BUDGET_STAGES_EXCLUDES_H
#define BUDGET_STAGES_EXCLUDES_H

#include "budget/stages/planner.h"

void excludes_write(struct planner *p);

#endif

/* Rebuilds a pod on empty volumes under its own name, once the shrink stage has drained it. */
#ifndef BUDGET_STAGES_REPLACE_H
#define BUDGET_STAGES_REPLACE_H

#include "budget/stages/planner.h"

void replace(struct planner *p);

/* Names the taint for which a pod is being rebuilt. */
void replace_explain(struct planner *p);

#endif

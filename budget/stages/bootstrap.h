/* Chooses the initial masters, and says why no master answers. */
#ifndef BUDGET_STAGES_BOOTSTRAP_H
#define BUDGET_STAGES_BOOTSTRAP_H

#include "budget/stages/planner.h"

void bootstrap_choose_masters(struct planner *p);
void bootstrap_explain_silence(struct planner *p);

#endif

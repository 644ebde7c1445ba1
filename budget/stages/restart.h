/* Rolling restarts: picks the next wave of available pods that run an old template. */
#ifndef BUDGET_STAGES_RESTART_H
#define BUDGET_STAGES_RESTART_H

#include "budget/stages/planner.h"

void restart(struct planner *p);

#endif

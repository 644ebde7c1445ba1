/* What engines read as they start, and the suspension of pods, which works through it. */
#ifndef BUDGET_STAGES_STARTUP_H
#define BUDGET_STAGES_STARTUP_H

#include "budget/stages/planner.h"

/* Call this after the pods to add have been planned. Its step goes before theirs. */
void startup_write(struct planner *p);
/* A pod is stopped only once the next one would find its name in the ConfigMap, and wait. */
void startup_suspend(struct planner *p);
/* Withdraws the initial masters in a plan that records the UUID, whichever stage has read it. */
void startup_end_bootstrap(struct planner *p);

#endif

/* Takes a master's vote away before it leaves, and clears the voting exclusion afterwards. */
#ifndef BUDGET_STAGES_RETIREMENT_H
#define BUDGET_STAGES_RETIREMENT_H

#include "budget/stages/planner.h"

void retirement_follow(struct planner *p);
/* A master whose drain was called off must not keep the turn, and on 6.8 no master is added while one retires. */
void retirement_call_off(struct planner *p);
/* Proposes to remove or replace a pod. If only its vote stands in the way, it proposes to take that first. */
struct verdict propose_leaving(struct planner *p, struct proposal proposal);

#endif

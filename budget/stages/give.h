/* The side of a move that gives up. It writes nothing to the engine, keeps its pods running, and removes each once the
 * other side has emptied it. */
#ifndef BUDGET_STAGES_GIVE_H
#define BUDGET_STAGES_GIVE_H

#include "budget/stages/planner.h"

void give(struct planner *p);

#endif

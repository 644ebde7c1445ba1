/* Drains the pods that leave next, and proposes their removal. */
#ifndef BUDGET_STAGES_SHRINK_H
#define BUDGET_STAGES_SHRINK_H

#include "budget/stages/planner.h"

/* With no engine there is nothing to drain, and the guard lets pods go only if no master has ever started. */
void shrink_without_engine(struct planner *p);
void shrink(struct planner *p);

/* Removes the pods that the other side of a move has emptied. */
void shrink_for_move(struct planner *p);

#endif

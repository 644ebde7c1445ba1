/* The side of a move that takes over. The outside nodes leave as its own pods would, so this only tells the user what
 * to do with them, and ends the move. */
#ifndef BUDGET_STAGES_TAKE_H
#define BUDGET_STAGES_TAKE_H

#include "budget/stages/planner.h"

/* It comes before the stages that remove pods. */
void take_end(struct planner *p);
void take_explain(struct planner *p);

#endif

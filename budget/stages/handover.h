/* Decides which side of a move writes to the engine. A side begins to write only after it has seen the other record
 * that it has stopped. */
#ifndef BUDGET_STAGES_HANDOVER_H
#define BUDGET_STAGES_HANDOVER_H

#include "budget/stages/planner.h"

/* Returns true if the move has a new state. The plan then only records that, since the view was made for the old one.
 */
bool handover_advance(struct planner *p);
/* Halts a side whose spec or whose other side does not let the move go on. */
void handover_check(struct planner *p);

#endif

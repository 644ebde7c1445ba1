/* Makes the status and the Events of a plan from what the stages have reported. */
#ifndef BUDGET_EXPLAIN_STATUS_H
#define BUDGET_EXPLAIN_STATUS_H

#include "budget/facts/facts.h"
#include "budget/types/plan.h"

/* Sets the plan's phase and status. The gravest phase wins, and within a phase the first report. */
void status_choose(struct plan *plan);
/* Writes the text of the status and of each Event. */
void status_write_text(struct arena *arena, const struct facts *facts, struct plan *plan);

#endif

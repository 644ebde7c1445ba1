/* Adds to the status what lies behind a wait, where that is something that only the user can change. */
#ifndef BUDGET_EXPLAIN_CAUSES_H
#define BUDGET_EXPLAIN_CAUSES_H

#include "budget/rules/granted.h"

void causes_add_hints(struct arena *arena, const struct facts *facts, const struct granted *granted, struct plan *plan);

#endif

/* Works out all the facts from a view. */
#ifndef BUDGET_FACTS_SURVEY_H
#define BUDGET_FACTS_SURVEY_H

#include "budget/facts/facts.h"

/* The facts live in the arena, and borrow from the view. */
const struct facts *survey(struct arena *arena, const struct view *view);

#endif

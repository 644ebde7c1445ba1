/* Decides which set serves each group. Sets are matched by label and content, never by name. A group that none of its
 * sets fits gets a successor, and the sets that serve no group drain. */
#ifndef BUDGET_FACTS_MATCH_H
#define BUDGET_FACTS_MATCH_H

#include "budget/facts/facts.h"

void match_sets(struct arena *arena, struct facts *facts);
/* The set whose template a draining set could take without losing a role or its data, or NULL. */
const struct set_state *template_source(const struct facts *facts, const struct set *draining);

#endif

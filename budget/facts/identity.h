/* Works out which cluster this resource stands for, and whether the engine that answered is that cluster. */
#ifndef BUDGET_FACTS_IDENTITY_H
#define BUDGET_FACTS_IDENTITY_H

#include "budget/facts/facts.h"

void identity_learn(struct arena *arena, struct facts *facts);
/* A hash of the masters and of the pods with ephemeral data. While it stays the same, so do the UUID and the node IDs.
 */
uint64_t identity_hash_pods(const struct view *view);

#endif

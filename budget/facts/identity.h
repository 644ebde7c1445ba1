/* Works out which cluster this resource stands for, and whether the engine that answered is that cluster. */
#ifndef BUDGET_FACTS_IDENTITY_H
#define BUDGET_FACTS_IDENTITY_H

#include "budget/facts/facts.h"

void identity_learn(struct arena *arena, struct facts *facts);
/* A hash of the master pods. While it stays the same, so does the UUID of the cluster that they form. */
uint64_t identity_hash_masters(const struct view *view);

#endif

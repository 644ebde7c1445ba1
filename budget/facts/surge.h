/* The extra pod that a set gets while its pods are rebuilt, so that the cluster is never short of one. */
#ifndef BUDGET_FACTS_SURGE_H
#define BUDGET_FACTS_SURGE_H

#include "budget/facts/facts.h"

/* Makes at most one set want one more pod. It needs each replica's `asks_to_be_rebuilt`, and no engine. */
void surge_assign(struct facts *facts);
/* Returns the extra replica, or NULL if there is none yet. */
const struct replica *surge_replica(const struct facts *facts);
/* Returns true if the change budget lets a working pod go with no extra one in its place. */
bool may_go_without_surge(const struct facts *facts);

#endif

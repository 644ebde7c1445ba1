/* The Shards rule: no stop takes the last active copy of a shard that could have another. */
#ifndef BUDGET_RULES_SHARDS_H
#define BUDGET_RULES_SHARDS_H

#include "budget/rules/granted.h"

rule_check shards_check_stop;
/* Returns true if this copy is active on a pod other than `replica` that stays available. `replica` may be NULL. */
bool copy_outlives(const struct facts *facts, const struct granted *granted, const struct copy *copy,
                   const struct replica *replica);
/* Returns true if some shard would have no copy on an available pod without this replica. */
bool may_hold_sole_copy(const struct facts *facts, const struct granted *granted, const struct replica *replica);

#endif

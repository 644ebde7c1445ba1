/* An engine moves the shards of an excluded node to any other, even to one that is next to leave. So before a pod is
 * excluded, Drover asks for each of its shards once to be moved to a pod that stays. The engine checks those moves by
 * its own allocation rules, and the exclusion then moves whatever is left. */
#ifndef BUDGET_STAGES_STEERING_H
#define BUDGET_STAGES_STEERING_H

#include "budget/stages/planner.h"

/* Records which of the draining pods are not to be excluded yet, and returns their next moves. It may ask for a deeper
 * reading instead. */
shard_move_list steering_choose(struct planner *p);

#endif

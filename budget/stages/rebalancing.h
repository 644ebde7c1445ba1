/* Turns the engine's rebalancing off while pods wait for their turn to be emptied, since it would put shards on them,
 * and would move others that are about to move anyway. It also records how far the emptying has come. */
#ifndef BUDGET_STAGES_REBALANCING_H
#define BUDGET_STAGES_REBALANCING_H

#include "budget/stages/planner.h"

/* Returns true if nothing has moved for so long that the engine is left to itself until the next pod has gone. */
bool rebalancing_has_timed_out(const struct planner *p);
/* Sets or restores the setting, once the drains have been chosen and steered. */
void rebalancing_write(struct planner *p);
/* Restores the setting if the change has timed out, or the user has paused it or made the spec invalid. */
void rebalancing_follow(struct planner *p);
/* Puts the bytes that have moved and are left into the plan. */
void rebalancing_report_progress(struct planner *p);

#endif

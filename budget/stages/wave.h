/* Holds replica allocation before a wave of restarts, and restores it afterwards. */
#ifndef BUDGET_STAGES_WAVE_H
#define BUDGET_STAGES_WAVE_H

#include "budget/stages/planner.h"

void wave_follow(struct planner *p);
/* Returns false if it has added steps that must be seen to work before any pod stops. */
bool wave_prepare(struct planner *p, bool moves_shards);
void wave_close_if_empty(struct planner *p);
/* No StatefulSet is recreated while this is true, since one that could not come back would keep the wave from ending.
 */
bool wave_holds_allocation(const struct planner *p);

#endif

/* Creates StatefulSets, writes their templates and adds pods. None of this waits for the cluster's health. */
#ifndef BUDGET_STAGES_GROW_H
#define BUDGET_STAGES_GROW_H

#include "budget/stages/planner.h"

/* Returns true if the set gets no pod before it gets its template, which in an upgrade may have to wait. A pod that is
 * made from the old template would have to move its data if it cannot be restarted onto the new one. */
bool grows_only_in_turn(const struct planner *p, const struct set_state *set);
void grow(struct planner *p);

#endif

/* The one exception to the Identity rule: the user names a lost cluster, and a new, empty one is started in its place.
 * The old cluster's data claims are not deleted, since a person may yet salvage them. */
#ifndef BUDGET_STAGES_REBOOTSTRAP_H
#define BUDGET_STAGES_REBOOTSTRAP_H

#include "budget/stages/planner.h"

void rebootstrap(struct planner *p);
void rebootstrap_explain(struct planner *p);

#endif

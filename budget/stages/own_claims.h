/* Adopts the claims that a user made under the names that a StatefulSet gives its own, as a restore or a move does.
 * They lack Drover's labels, so the view does not show them. Only a pod that has joined proves that its claims hold
 * this cluster's data and no other's. */
#ifndef BUDGET_STAGES_OWN_CLAIMS_H
#define BUDGET_STAGES_OWN_CLAIMS_H

#include "budget/stages/planner.h"

bool own_claims_are_adopted(struct planner *p);
void own_claims_adopt(struct planner *p);

#endif

/* Brings back the StatefulSets of pods that hold data but have no set: after the resource was deleted and applied again
 * over kept claims, or after someone deleted a set. Each comes back under its old name with every pod that it had, and
 * is then matched like any other. */
#ifndef BUDGET_STAGES_RECREATE_H
#define BUDGET_STAGES_RECREATE_H

#include "budget/stages/planner.h"

/* Returns true if nothing else may grow in this pass. */
bool recreate_sets(struct planner *p);
/* A new resource says which kept claims it uses, and which it does not. */
void recreate_announce_claims(struct planner *p);

/* Returns true if the claim has no StatefulSet, and its pod is to come back. That is not so for a claim that a removal
 * left beside the group's present set. */
bool recreate_misses_pod(const struct planner *p, const struct claim *claim);

#endif

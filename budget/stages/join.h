/* Checks a new resource against the cluster that it is to join, before anything is stored or created. */
#ifndef BUDGET_STAGES_JOIN_H
#define BUDGET_STAGES_JOIN_H

#include "budget/stages/planner.h"

/* Returns true if the resource is new and has to wait or is refused, which it reports. It may ask for the engine. */
bool join_refuses(struct planner *p);
/* The same checks, for a target whose source has consented. */
bool join_differs_from_source(struct planner *p);
/* Returns true, and halts, if a group's cluster.name is another. `fallback` stands for a group that sets none. */
bool join_halts_for_name(struct planner *p, const char *cluster_name, const char *fallback);

#endif

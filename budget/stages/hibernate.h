/* Hibernation stops every pod, masters last, and deletes nothing. The journal has the sizes that waking restores, and
 * no other stage runs until then, because to them a set of no replicas would look drained. */
#ifndef BUDGET_STAGES_HIBERNATE_H
#define BUDGET_STAGES_HIBERNATE_H

#include "budget/stages/planner.h"

/* Returns true while the cluster is stopping, stopped or waking, when nothing else may be decided. */
bool hibernate(struct planner *p);

#endif

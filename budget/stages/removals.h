/* Follows a removal from its record to its end: pod gone, claim gone, record erased. The exclusion goes last. */
#ifndef BUDGET_STAGES_REMOVALS_H
#define BUDGET_STAGES_REMOVALS_H

#include "budget/stages/planner.h"

/* Erases the records of scale-downs and replacements that did not land, so that their evidence is never used again. The
 * record of a replacement also goes once its claims have. Returns true if it has written a set, which no other step of
 * this plan can then do. */
bool removals_void(struct planner *p);
/* Does the same for one pod. Returns true if it had such a record. */
bool removals_void_one(struct planner *p, const char *pod);
/* Erases the record of a pod that is being added again. */
void removals_revert(struct planner *p, const char *pod);
void removals_finish(struct planner *p);

#endif

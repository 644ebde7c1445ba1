/* Takes a restore from one state to the next, and says how far it is. The requests are those of budget/tasks/restore.c.
 */
#ifndef BUDGET_STAGES_RESTORE_H
#define BUDGET_STAGES_RESTORE_H

#include "budget/stages/planner.h"

/* Records a restore for a new cluster and refuses one for any other, and records what the restore task has done. It
 * needs no engine. */
void restore_follow(struct planner *p);
/* Lets the restore begin once the engine shows that it may, and keeps the cluster from being Ready until it has ended.
 */
void restore_report(struct planner *p);

/* Returns true if spec.restore is left from the cluster's creation, and a rebootstrap would therefore pass over the
 * backups that the cluster has had since. */
bool restore_would_bring_old_data(const struct planner *p);

#endif

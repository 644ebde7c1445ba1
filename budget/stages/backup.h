/* Decides when a snapshot is taken, and records how it has ended. The requests are those of budget/tasks/backup.c. */
#ifndef BUDGET_STAGES_BACKUP_H
#define BUDGET_STAGES_BACKUP_H

#include "budget/stages/planner.h"

/* Brings the journal up to date with the spec, and with what the backup task has found. It needs no engine. */
void backup_follow(struct planner *p);
/* Returns true if a snapshot is to be taken as soon as no pod is stopping. */
bool backup_is_due(const struct planner *p);
/* Records the name of the next snapshot, if one is due and no wave is under way. Says if an upgrade waits for it. */
void backup_begin(struct planner *p);

#endif

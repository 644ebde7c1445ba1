/* Sends the requests that budget/tasks/backup.c chooses, and keeps what their replies say. */
#ifndef OPERATOR_RECONCILE_TASKS_BACKUP_TASK_H
#define OPERATOR_RECONCILE_TASKS_BACKUP_TASK_H

#include "operator/reconcile/state/resource.h"

struct backup_task;

/* Makes the task if the journal has a repository, frees it if not, and lets it send what is due. */
void backup_task_start(struct backup_task **task, struct resource_state *resource);
/* Returns NULL for NULL. The facts are borrowed until the event loop next runs. */
const struct backup_facts *backup_task_facts(const struct backup_task *task);
void backup_task_stop(struct backup_task **task);

#endif

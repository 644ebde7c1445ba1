/* Sends the requests that budget/tasks/restore.c chooses, and keeps what their replies say. */
#ifndef OPERATOR_RECONCILE_TASKS_RESTORE_TASK_H
#define OPERATOR_RECONCILE_TASKS_RESTORE_TASK_H

#include "operator/reconcile/state/resource.h"

struct restore_task;

/* Makes the task while the journal has a restore under way, frees it otherwise, and lets it send what is due. */
void restore_task_start(struct restore_task **task, struct resource_state *resource);
/* Returns NULL for NULL. The facts are borrowed until the event loop next runs. */
const struct restore_facts *restore_task_facts(const struct restore_task *task);
void restore_task_stop(struct restore_task **task);

#endif

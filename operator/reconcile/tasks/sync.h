/* Compares a cluster's Services and generated Secrets with the wanted ones, and adds the writes that close
 * the gap. The planner deletes those that are no longer wanted. */
#ifndef OPERATOR_RECONCILE_TASKS_SYNC_H
#define OPERATOR_RECONCILE_TASKS_SYNC_H

#include "operator/reconcile/tasks/secrets_task.h"
#include "operator/reconcile/write/actions.h"

void sync_add_actions(struct actions *actions, struct secrets_task *task, const struct view *view,
                      const struct plan *plan);
/* Adds only the Secrets, for a cluster in which no edit is carried out. The writes are optional, so that one that keeps
 * failing holds up no other. */
void sync_add_halted_actions(struct actions *actions, struct secrets_task *task);

#endif

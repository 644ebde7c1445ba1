/* Holds all the work on a cluster that the planner does not decide. A task asks for a pass when it has news. */
#ifndef OPERATOR_RECONCILE_TASKS_TASKS_H
#define OPERATOR_RECONCILE_TASKS_TASKS_H

#include "operator/reconcile/tasks/adoption.h"
#include "operator/reconcile/tasks/backup_task.h"
#include "operator/reconcile/tasks/ca_check.h"
#include "operator/reconcile/tasks/crash_logs.h"
#include "operator/reconcile/tasks/forwarding.h"
#include "operator/reconcile/tasks/local_volumes.h"
#include "operator/reconcile/tasks/logins.h"
#include "operator/reconcile/tasks/node_labels.h"
#include "operator/reconcile/tasks/restore_task.h"
#include "operator/reconcile/tasks/scales.h"
#include "operator/reconcile/tasks/served.h"

struct tasks {
    struct secrets_task secrets;
    struct ca_check transport_ca, http_ca;
    struct served served;
    struct logins logins;
    struct node_labels node_labels;
    struct local_volumes local_volumes;
    struct crash_logs crash_logs;
    struct scales scales;
    struct adoption adoption;
    struct forwarding forwarding;
    struct backup_task *backup; /* Each of these two is NULL unless the journal has work for it. */
    struct restore_task *restore;
};

/* The tasks point at each other, so the struct must not be moved afterwards. */
void tasks_init(struct tasks *tasks, struct resource_state *resource);
/* Starts whatever is due before a view is made. The pass starts the Secrets, the logins and the adoption itself. */
void tasks_start(struct arena *arena, struct tasks *tasks);
/* Returns the first piece of work that keeps the cluster from being Ready. It may be zeroed. */
struct unfinished tasks_unfinished(struct arena *arena, struct tasks *tasks);
/* Returns secrets_task_checked(), but only if no node is behind its Secrets. */
struct checked tasks_checked(const struct tasks *tasks);
/* Returns true while a task is likely to read the certificates and keys in the cached Secrets again soon. */
bool tasks_need_certificate_text(const struct tasks *tasks, bool is_ready);
void tasks_stop(struct tasks *tasks);

#endif

/* Reads the log of a container that keeps exiting, once for each exit, and keeps its last error with the cached pod. */
#ifndef OPERATOR_RECONCILE_TASKS_CRASH_LOGS_H
#define OPERATOR_RECONCILE_TASKS_CRASH_LOGS_H

#include "operator/reconcile/state/resource.h"

struct crash_logs {
    struct resource_state *resource;
    struct io_call *call;
    char *pod, *uid; /* They are those of the pod whose log is being read, or NULL. */
};

void crash_logs_start(struct crash_logs *task);
void crash_logs_stop(struct crash_logs *task);

#endif

/* During a change of CA, checks that one running node after another has loaded the new certificates. */
#ifndef OPERATOR_RECONCILE_TASKS_CA_CHECK_H
#define OPERATOR_RECONCILE_TASKS_CA_CHECK_H

#include "operator/reconcile/tasks/secrets_task.h"

/* What a node has loaded stays loaded, so a new process can simply begin the check again. */
struct ca_check {
    struct resource_state *resource;
    struct secrets_task *secrets;
    bool http; /* It checks the HTTP port, and not the transport port. */
    struct io_call *call;
    uint64_t id;
    char *pod; /* This one is being asked, or failed last. Those that sort before it have passed. */
    int64_t retry_at_ms;
};

void ca_check_start(struct ca_check *task);
/* Returns what the change of CA waits for, or NULL if it does not wait for this check. */
const char *ca_check_describe(struct arena *arena, const struct ca_check *task);
void ca_check_stop(struct ca_check *task);

#endif

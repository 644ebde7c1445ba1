/* Finds out whether a volume is tied to one Node, once its pod's host is going away or the pod cannot be scheduled. In
 * the second case it also finds that Node, or for how long it has been gone. The answers are kept on the cached claim,
 * so a restart only delays them. */
#ifndef OPERATOR_RECONCILE_TASKS_LOCAL_VOLUMES_H
#define OPERATOR_RECONCILE_TASKS_LOCAL_VOLUMES_H

#include "operator/reconcile/state/resource.h"

struct local_volumes {
    struct resource_state *resource;
    struct io_call *call;
    char *claim;     /* The call is for this claim. */
    bool is_awaited; /* The call is the first for a claim on a tainted host. */
    bool forbidden;  /* The last check was refused for lack of rights. */
};

void local_volumes_start(struct local_volumes *task);
/* Returns true if a plan that is made now could call off the vacating of a host, for want of an answer on its way. */
bool local_volumes_are_awaited(const struct local_volumes *task);
void local_volumes_stop(struct local_volumes *task);

#endif

/* Finds out whether the volume of a pod that cannot be scheduled is tied to one Node, and for how long that Node has
 * been gone, for spec.recovery.lostNodeTimeout. The answer is kept on the cached claim, so a restart only delays it. */
#ifndef OPERATOR_RECONCILE_TASKS_LOST_VOLUMES_H
#define OPERATOR_RECONCILE_TASKS_LOST_VOLUMES_H

#include "operator/reconcile/state/resource.h"

struct lost_volumes {
    struct resource_state *resource;
    struct io_call *call;
    char *claim;    /* The call is for this claim. */
    bool forbidden; /* The last check was refused for lack of rights. */
};

void lost_volumes_start(struct lost_volumes *task);
void lost_volumes_stop(struct lost_volumes *task);

#endif

/* Watches the Nodes for their taints. Drover may lack the right to, and then knows of none. */
#ifndef OPERATOR_RECONCILE_FLEET_NODES_H
#define OPERATOR_RECONCILE_FLEET_NODES_H

#include "operator/kube/watch.h"
#include "operator/reconcile/state/runtime.h"

struct nodes {
    struct runtime *runtime;
    /* The Node's taints have changed. Its name is NULL when `has_answer` has become true. */
    void (*on_change)(void *context, const char *node);
    void *context;

    struct watch watch;
    json_t *listed; /* It has the names of the tainted Nodes that the list under way has shown. */
    /* The first list has ended, or is no longer waited for. A plan from before that would call every vacating off. */
    bool has_answer;
};

/* The first three fields must be set, and the struct must not be moved afterwards. */
void nodes_start(struct nodes *nodes);
void nodes_stop(struct nodes *nodes);

#endif

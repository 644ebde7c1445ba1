/* Copies labels from a pod's Node to the pod's annotations, for which its init container waits. This runs apart from
 * the passes, because a cluster whose pods all wait has no engine to ask. Nodes are read one by one, and not cached. */
#ifndef OPERATOR_RECONCILE_TASKS_NODE_LABELS_H
#define OPERATOR_RECONCILE_TASKS_NODE_LABELS_H

#include "operator/reconcile/state/resource.h"

struct node_labels {
    struct resource_state *resource;
    struct io_call *call;
    char *pod; /* The call is for this pod. */
};

void node_labels_start(struct node_labels *task);
void node_labels_stop(struct node_labels *task);

#endif

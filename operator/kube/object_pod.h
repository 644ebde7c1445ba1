/* Reads a pod: what it runs, how far it has come, and why it has come no further. */
#ifndef OPERATOR_KUBE_OBJECT_POD_H
#define OPERATOR_KUBE_OBJECT_POD_H

#include "operator/kube/parts.h"

/* The fields that all kinds have in common must be in the object already. */
void object_read_pod(struct object *object, struct parts *parts);

#endif

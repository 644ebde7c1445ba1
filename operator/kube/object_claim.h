/* Reads a PersistentVolumeClaim: whose it is, and how far it has grown. */
#ifndef OPERATOR_KUBE_OBJECT_CLAIM_H
#define OPERATOR_KUBE_OBJECT_CLAIM_H

#include "operator/kube/parts.h"

/* The fields that all kinds have in common must be in the object already. */
void object_read_claim(struct object *object, struct parts *parts);

#endif

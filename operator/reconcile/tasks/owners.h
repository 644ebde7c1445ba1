/* A restore from a backup brings objects back without their owner, so that they would outlive the resource. This gives
 * the owner back to those that are written only when the spec changes. */
#ifndef OPERATOR_RECONCILE_TASKS_OWNERS_H
#define OPERATOR_RECONCILE_TASKS_OWNERS_H

#include "operator/reconcile/write/actions.h"

struct owners {
    int64_t due_ms; /* It is 0 while every object has its owner. */
};

bool owners_are_due(struct owners *task, const struct resource_state *resource);
/* Adds writes whose failure holds nothing up. */
void owners_add_writes(struct owners *task, struct actions *actions);

#endif

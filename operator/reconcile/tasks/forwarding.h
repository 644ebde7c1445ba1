/* Keeps the source's Services leading to the target's pods, from the start of a move until the source is deleted. */
#ifndef OPERATOR_RECONCILE_TASKS_FORWARDING_H
#define OPERATOR_RECONCILE_TASKS_FORWARDING_H

#include "operator/reconcile/state/resource.h"
#include "operator/render/slices.h"

struct forwarding {
    struct resource_state *resource;
    struct io_call *call;
    enum forwarded sending;
    uint64_t sent;                                              /* It is the hash of the slice that is on its way. */
    uint64_t wanted[FORWARDED_COUNT], written[FORWARDED_COUNT]; /* These are hashes too. */
    char *failure;
    int64_t retry_at_ms;
};

void forwarding_start(struct forwarding *task);
/* Returns the other side of the move, with what this task knows about it. */
struct other_side forwarding_other_side(const struct forwarding *task);
void forwarding_stop(struct forwarding *task);

#endif

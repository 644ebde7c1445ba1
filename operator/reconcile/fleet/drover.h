/* This is the state of a running operator. Only operator.c and tests look inside it. */
#ifndef OPERATOR_RECONCILE_FLEET_DROVER_H
#define OPERATOR_RECONCILE_FLEET_DROVER_H

#include "operator/reconcile/fleet/fleet.h"

struct drover {
    struct runtime runtime;
    struct lease lease;
    struct fleet fleet;

    /* After the buckets change or the caches turn out stale, nothing is begun until everything is listed again. */
    bool switching;
    bool landing; /* A write that was given up may still arrive. */
    struct io_timer *switch_timer;
    int64_t switch_by_ms;

    struct io_timer *stop_timer; /* It exists once operator_stop() has been called. */
    int64_t stop_by_ms;
    void (*on_stopped)(void *context);
    void *stop_context;
};

#endif

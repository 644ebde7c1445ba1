/* Leader election on one Lease. Only our own clock is trusted, never a time that another process wrote. */
#ifndef OPERATOR_KUBE_LEASE_H
#define OPERATOR_KUBE_LEASE_H

#include "operator/io/io.h"

struct lease {
    /* For the owner to set before lease_start(). The strings are borrowed. */
    struct io *io;
    const char *namespace, *name, *identity;
    void (*on_change)(void *context); /* `held` has changed */
    void *context;

    /* For the owner to read. */
    bool answered;       /* the API server has, at least once */
    bool held;           /* as far as this process has noticed: after a pause only the deadline is reliable */
    int64_t deadline_ms; /* no write may start from then on */

    struct io_call *call;
    struct io_timer *timer, *expiry;
    uint64_t version; /* of the record last seen, or 0 */
    int64_t seen_ms;  /* when that version was first seen */
    int64_t sent_ms, acquired_wall_ms, transitions;
    bool complained;
    void (*on_released)(void *context);
};

void lease_start(struct lease *lease);
/* Stops renewing, and lets the next holder start at once. Call it only when no write of ours can still be on its way.
 */
void lease_release(struct lease *lease, void (*on_released)(void *context));
void lease_stop(struct lease *lease);

#endif

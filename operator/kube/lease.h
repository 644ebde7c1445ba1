/* This process's place in the Lease through which the replicas divide the buckets. Only our own clock is trusted, never
 * a time that another process wrote. */
#ifndef OPERATOR_KUBE_LEASE_H
#define OPERATOR_KUBE_LEASE_H

#include "operator/io/io.h"
#include "operator/kube/shares.h"

#define LEASE_NAME "drover"
#define ANNOTATION_SHARES "drover.operator/shares"

/* A request that starts just before the deadline has this long to land before another process may take over. */
enum { LEASE_LANDING_MS = 5000 };

struct lease {
    /* For the owner to set before lease_start(). The strings are borrowed. */
    struct io *io;
    const char *namespace, *name, *identity;
    void (*on_change)(void *context); /* `buckets` has changed */
    void *context;

    /* For the owner to read. */
    bool answered;       /* the API server has, at least once */
    uint64_t buckets;    /* ours, as far as this process has noticed: after a pause only the deadline is reliable */
    int64_t deadline_ms; /* no write may start from then on */

    struct io_call *call;
    struct io_timer *timer, *expiry;
    struct shares shares; /* as last seen */
    uint64_t version;     /* of that record, or 0 if it has to be read */
    uint64_t in_use;
    uint64_t claimed; /* what `buckets` becomes if the write under way succeeds */
    int64_t sent_ms, renewed_ms;
    int misses;
    bool complained;
    void (*on_released)(void *context);
};

void lease_start(struct lease *lease);
/* Says for which buckets a write of ours may be on its way, now or later. No other process gets those while we renew.
 */
void lease_use(struct lease *lease, uint64_t buckets);
/* Stops renewing, and lets the others take over at once. Call it only when no write of ours can still be on its way. */
void lease_release(struct lease *lease, void (*on_released)(void *context));
void lease_stop(struct lease *lease);

#endif

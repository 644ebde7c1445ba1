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
    /* The owner sets these before lease_start(). The strings are borrowed. */
    struct io *io;
    const char *namespace, *name, *identity;
    void (*on_change)(void *context); /* It is called when `buckets` has changed, and after a restore of etcd. */
    void *context;

    /* The owner may read these. */
    bool answered; /* The API server has answered at least once. */
    /* These are ours, as far as this process has noticed. After a pause only the deadline is reliable. */
    uint64_t buckets;
    int64_t deadline_ms; /* No write may start from then on. */

    struct io_call *call;
    struct io_timer *timer, *expiry;
    struct shares shares;  /* This is the table as it was last seen. */
    uint64_t version;      /* It is that record's version, or 0 if the Lease has to be read. */
    uint64_t last_version; /* It is the same, but is never cleared. */
    uint64_t in_use;
    uint64_t claimed; /* `buckets` becomes this if the write under way succeeds. */
    int64_t sent_ms, renewed_ms;
    int misses;
    bool complained;
    void (*on_released)(void *context);
};

void lease_start(struct lease *lease);
/* Says for which buckets a write of ours may be on its way, now or later. No other process gets those while we
 * renew. */
void lease_use(struct lease *lease, uint64_t buckets);
/* Stops renewing, and lets the others take over at once. Call it only when no write of ours can still be on its way. */
void lease_release(struct lease *lease, void (*on_released)(void *context));
void lease_stop(struct lease *lease);

#endif

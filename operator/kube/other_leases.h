/* Looks for a Drover whose Lease is in another namespace, and which our own Lease therefore does not keep out. A holder
 * counts as running once its Lease is seen to change, so no other machine's clock is trusted. */
#ifndef OPERATOR_KUBE_OTHER_LEASES_H
#define OPERATOR_KUBE_OTHER_LEASES_H

#include "base/json.h"
#include "operator/io/io.h"

struct other_leases {
    /* For the owner to set before other_leases_start(). */
    struct io *io;
    const char *own_namespace;
    void (*on_clear)(void *context); /* called once, when no other Drover has turned out to run */
    /* Called at most once, before or after on_clear, if one does or the Leases may not be listed. The search ends. */
    void (*on_conflict)(void *context, const char *why);
    void *context;

    struct io_call *call;
    struct io_timer *timer;
    json_t *first_seen; /* the resourceVersion of each Lease with a holder, by namespace. NULL until the first list */
    int64_t first_seen_ms;
    bool clear, complained;
};

void other_leases_start(struct other_leases *search);
void other_leases_stop(struct other_leases *search); /* accepts one that was never started */

#endif

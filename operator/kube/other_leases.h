/* Looks for a Drover whose Lease is in another namespace, and which our own Lease therefore does not keep out. A holder
 * counts as running once its Lease is seen to change, so no other machine's clock is trusted. */
#ifndef OPERATOR_KUBE_OTHER_LEASES_H
#define OPERATOR_KUBE_OTHER_LEASES_H

#include "base/json.h"
#include "operator/io/io.h"

struct other_leases {
    /* The owner sets these before other_leases_start(). */
    struct io *io;
    const char *own_namespace;
    void (*on_clear)(void *context); /* It is called once it is clear that no other Drover runs. */
    /* This is called at most once, before or after on_clear, if another Drover runs or the Leases may not be listed.
     * The search then ends. */
    void (*on_conflict)(void *context, const char *why);
    void *context;

    struct io_call *call;
    struct io_timer *timer;
    /* It maps the namespace of each held Lease to its resourceVersion. It is NULL until the first list. */
    json_t *first_seen;
    int64_t first_seen_ms;
    bool clear, complained;
};

void other_leases_start(struct other_leases *search);
void other_leases_stop(struct other_leases *search); /* It accepts a search that was never started. */

#endif

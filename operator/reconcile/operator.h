/* The operator: takes its share of the buckets, then watches and reconciles their clusters. It keeps no global state.
 */
#ifndef OPERATOR_RECONCILE_OPERATOR_H
#define OPERATOR_RECONCILE_OPERATOR_H

#include "base/buf.h"
#include "crd/site.h"
#include "operator/io/io.h"

struct operator_options {
    const char *identity;        /* unique to this process: the Lease's holder and the Events' source */
    const char *lease_namespace; /* where the Lease lives */
    names namespaces;            /* to watch. None means all */
    bool opt_in;                 /* only resources that the user has given to Drover are touched */
    struct site site;
};

struct drover;

/* Borrows io and the options' strings until operator_free(). */
struct drover *operator_start(struct io *io, const struct operator_options *options);
/* True while it has buckets, and every watch has listed. */
bool operator_is_ready(const struct drover *drover);
/* In Prometheus' text format. */
void operator_write_metrics(const struct drover *drover, struct buf *out);
/* Stops acting, gives the Lease up if that is safe, and calls on_stopped within five seconds. */
void operator_stop(struct drover *drover, void (*on_stopped)(void *context), void *context);
/* Cancels whatever is in flight. Accepts NULL. */
void operator_free(struct drover *drover);

#endif

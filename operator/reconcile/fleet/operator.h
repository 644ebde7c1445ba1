/* Runs the operator: it takes its share of the buckets, then watches and reconciles their clusters. It changes buckets
 * and stops in such a way that a cluster never has two writers. It keeps no global state. */
#ifndef OPERATOR_RECONCILE_FLEET_OPERATOR_H
#define OPERATOR_RECONCILE_FLEET_OPERATOR_H

#include "base/buf.h"
#include "operator/reconcile/state/runtime.h"

struct drover;

/* Borrows io and the options' strings until operator_free(). */
struct drover *operator_start(struct io *io, const struct operator_options *options);
/* Returns true while it has buckets and every watch has listed. */
bool operator_is_ready(const struct drover *drover);
/* Writes the metrics in Prometheus' text format. */
void operator_write_metrics(const struct drover *drover, struct buf *out);
/* Stops acting, gives the Lease up if that is safe, and calls on_stopped within five seconds. */
void operator_stop(struct drover *drover, void (*on_stopped)(void *context), void *context);
/* Cancels whatever is in flight. Accepts NULL. */
void operator_free(struct drover *drover);

#endif

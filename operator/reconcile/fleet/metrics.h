/* Writes the operator's metrics, and those of the clusters in this replica's buckets. A scrape makes no request. */
#ifndef OPERATOR_RECONCILE_FLEET_METRICS_H
#define OPERATOR_RECONCILE_FLEET_METRICS_H

#include "base/buf.h"
#include "operator/reconcile/fleet/fleet.h"

void metrics_write(const struct fleet *fleet, struct buf *out);

#endif

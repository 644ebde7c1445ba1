/* Prometheus' text format. A name that ends in _total is a counter's, and any other a gauge's. */
#ifndef BASE_METRIC_H
#define BASE_METRIC_H

#include "base/buf.h"

/* Comes once, before all of a metric's samples. */
void metric_describe(struct buf *out, const char *name, const char *help);
/* `labels` is as written between the braces, and its values need no escaping. */
void metric_sample(struct buf *out, const char *name, const char *labels, double value);
/* Both, for a metric with no labels. */
void metric_write(struct buf *out, const char *name, const char *help, double value);

#endif

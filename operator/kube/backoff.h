/* Computes delays between tries, spread out so that many clients do not return together. */
#ifndef OPERATOR_KUBE_BACKOFF_H
#define OPERATOR_KUBE_BACKOFF_H

#include "operator/io/io.h"

int64_t random_below(struct io *io, int64_t limit);
/* The delay doubles from first_ms with each failure, up to most_ms. It is never less than the server's Retry-After. */
int64_t backoff_ms(struct io *io, int failures, int64_t first_ms, int64_t most_ms, int retry_after_s);

#endif

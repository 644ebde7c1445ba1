/* The operator's HTTP pages: the probes on one port and the metrics on another, or on the same. */
#ifndef OPERATOR_CLI_ENDPOINTS_H
#define OPERATOR_CLI_ENDPOINTS_H

#include "operator/io/server.h"
#include "operator/reconcile/fleet/operator.h"

struct endpoints {
    int probe_port, metrics_port; /* 0 for none */
    const struct drover *drover;  /* NULL until the operator has started */
    bool stopping;

    int64_t started_ms;
    struct server *probes, *metrics;
};

/* The caller calls endpoints_stop() either way. */
int endpoints_start(struct endpoints *endpoints, struct io *io, struct error *err);
void endpoints_stop(struct endpoints *endpoints);

#endif

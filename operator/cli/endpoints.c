#include "operator/cli/endpoints.h"

#include "base/metric.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { STATUS_OK = 200, STATUS_UNAVAILABLE = 503 };

/* That the loop answers is the whole test: a restart would not fix an API server that is down. */
static int write_health(void *context, struct buf *body)
{
    (void)context;
    buf_add_text(body, "ok\n");
    return STATUS_OK;
}

static int write_readiness(void *context, struct buf *body)
{
    const struct endpoints *endpoints = context;
    bool ready = !endpoints->stopping && endpoints->drover != NULL && operator_is_ready(endpoints->drover);
    buf_add_text(body, ready ? "ok\n" : "not ready\n");
    return ready ? STATUS_OK : STATUS_UNAVAILABLE;
}

static double resident_bytes(void)
{
    char line[128] = "";
    FILE *file = fopen("/proc/self/statm", "re");
    if (file == NULL)
        return 0;
    char *rest = fgets(line, sizeof(line), file);
    fclose(file);
    rest = rest != NULL ? strchr(rest, ' ') : NULL;
    return rest != NULL ? strtod(rest, NULL) * (double)sysconf(_SC_PAGESIZE) : 0;
}

static int write_metrics(void *context, struct buf *body)
{
    const struct endpoints *endpoints = context;
    metric_write(body, "process_cpu_seconds_total", "CPU time used.", (double)clock() / CLOCKS_PER_SEC);
    metric_write(body, "process_resident_memory_bytes", "Resident memory.", resident_bytes());
    metric_write(body, "process_start_time_seconds", "When the process started.", (double)endpoints->started_ms / 1000);
    if (endpoints->drover != NULL)
        operator_write_metrics(endpoints->drover, body);
    return STATUS_OK;
}

int endpoints_start(struct endpoints *endpoints, struct io *io, struct error *err)
{
    enum { PROBE_PAGES = 2 };
    static const struct server_page pages[] = {
        {.path = "/healthz", .write = write_health},
        {.path = "/readyz", .write = write_readiness},
        {.path = "/metrics", .content_type = "text/plain; version=0.0.4; charset=utf-8", .write = write_metrics},
    };
    endpoints->started_ms = io_wall_ms(io);
    struct server_options options = {endpoints->metrics_port, false, pages, COUNT_OF(pages), endpoints};
    if (options.port != 0 && (endpoints->metrics = server_start(io, &options, err)) == NULL)
        return error_wrap(err, "--metrics-port");
    options.port = endpoints->probe_port != endpoints->metrics_port ? endpoints->probe_port : 0;
    options.page_count = PROBE_PAGES;
    if (options.port != 0 && (endpoints->probes = server_start(io, &options, err)) == NULL)
        return error_wrap(err, "--probe-port");
    return 0;
}

void endpoints_stop(struct endpoints *endpoints)
{
    server_free(endpoints->probes);
    server_free(endpoints->metrics);
}

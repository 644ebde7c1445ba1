#include "operator/reconcile/fleet/operator.h"

#include "base/log.h"
#include "crd/names.h"
#include "operator/reconcile/fleet/drover.h"
#include "operator/reconcile/fleet/metrics.h"

#include <stdlib.h>

enum { WRITES_WAIT_MS = 3000, POLL_MS = 20, RELIST_MS = 1000 };

static bool may_act(const void *context, const char *namespace)
{
    const struct drover *drover = context;
    return drover->stop_timer == NULL && !drover->switching && drover->runtime.buckets != 0 &&
           io_now_ms(drover->runtime.io) < drover->lease.deadline_ms && fleet_is_synced(&drover->fleet, namespace);
}

enum writes { WRITES_AWAITED, WRITES_SETTLED, WRITES_MAY_LAND };

/* Stops the fleet once its writes have been answered, or at `by_ms`. Until then it sets the timer for another try. */
static enum writes wind_down(struct drover *drover, struct io_timer *timer, int64_t by_ms)
{
    bool writing = false;
    bool may_land = false;
    for (const struct cluster *cluster = drover->fleet.clusters; cluster != NULL; cluster = cluster->hh.next) {
        writing |= cluster_is_writing(cluster);
        may_land |= cluster_write_may_land(cluster);
    }
    if (writing && io_now_ms(drover->runtime.io) < by_ms) {
        io_timer_set(timer, POLL_MS);
        return WRITES_AWAITED;
    }
    fleet_stop(&drover->fleet);
    return writing || may_land ? WRITES_MAY_LAND : WRITES_SETTLED;
}

/* Switches to the Lease's buckets. Everything is listed again, so that the caches show all that the last holder wrote.
 * If a write of ours may still take effect, the switch waits for it first. */
static void try_to_switch(void *context)
{
    struct drover *drover = context;
    enum writes writes = wind_down(drover, drover->switch_timer, drover->switch_by_ms);
    if (writes == WRITES_AWAITED)
        return;
    drover->landing = writes == WRITES_MAY_LAND;
    if (drover->landing) {
        io_timer_set(drover->switch_timer, LEASE_LANDING_MS);
        return;
    }
    drover->switching = false;
    lease_use(&drover->lease, drover->lease.buckets);
    if (drover->lease.buckets != 0)
        fleet_start(&drover->fleet, drover->lease.buckets);
}

static void begin_switch(struct drover *drover, int64_t delay_ms)
{
    if (drover->switching || drover->stop_timer != NULL)
        return;
    drover->switching = true;
    drover->switch_by_ms = io_now_ms(drover->runtime.io) + WRITES_WAIT_MS;
    io_timer_set(drover->switch_timer, delay_ms);
}

static void on_lease_change(void *context)
{
    begin_switch(context, 0);
}

static void start_over(void *context, const char *why)
{
    struct drover *drover = context;
    if (!drover->switching)
        log_at(LOG_WARNING, "cache", "%s, so everything is listed again", why);
    begin_switch(drover, RELIST_MS);
}

struct drover *operator_start(struct io *io, const struct operator_options *options)
{
    struct drover *drover = mem_alloc(sizeof(*drover));
    drover->runtime =
        (struct runtime){.io = io, .options = *options, .lease = &drover->lease, .may_act = may_act, .context = drover};
    drover->fleet = (struct fleet){.runtime = &drover->runtime, .on_stale = start_over, .context = drover};
    drover->switch_timer = io_timer_new(io, try_to_switch, drover);
    drover->lease = (struct lease){
        .io = io,
        .namespace = options->lease_namespace,
        .name = LEASE_NAME,
        .identity = options->identity,
        .on_change = on_lease_change,
        .context = drover,
    };
    lease_start(&drover->lease);
    return drover;
}

bool operator_is_ready(const struct drover *drover)
{
    bool spare = drover->lease.shares.list.count > BUCKET_COUNT;
    return (drover->runtime.buckets != 0 || spare) && !drover->switching && fleet_is_ready(&drover->fleet);
}

void operator_write_metrics(const struct drover *drover, struct buf *out)
{
    metrics_write(&drover->fleet, out);
}

static void on_released(void *context)
{
    struct drover *drover = context;
    drover->on_stopped(drover->stop_context);
}

/* If a write may still take effect, the Lease is not released: our share of it is left to expire. */
static void try_to_stop(void *context)
{
    struct drover *drover = context;
    enum writes writes = wind_down(drover, drover->stop_timer, drover->stop_by_ms);
    if (writes == WRITES_AWAITED)
        return;
    if (writes == WRITES_MAY_LAND || drover->landing)
        lease_stop(&drover->lease);
    lease_release(&drover->lease, on_released);
}

void operator_stop(struct drover *drover, void (*on_stopped)(void *context), void *context)
{
    if (drover->stop_timer != NULL)
        return;
    drover->on_stopped = on_stopped;
    drover->stop_context = context;
    drover->stop_by_ms = io_now_ms(drover->runtime.io) + WRITES_WAIT_MS;
    drover->stop_timer = io_timer_new(drover->runtime.io, try_to_stop, drover);
    io_timer_stop(drover->switch_timer);
    io_timer_set(drover->stop_timer, 0);
}

void operator_free(struct drover *drover)
{
    if (drover == NULL)
        return;
    fleet_stop(&drover->fleet);
    lease_stop(&drover->lease);
    io_timer_free(drover->switch_timer);
    io_timer_free(drover->stop_timer);
    free(drover);
}

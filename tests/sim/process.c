/* The operator's processes: starting and killing them, and what each could have known when it acted. */
#include "tests/sim/sim.h"

#include "crd/names.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct io *process_start(void)
{
    struct io *io = arena_alloc(&sim.arena, sizeof(*io));
    io->options.identity = arena_printf(&sim.arena, "drover-%d", sim.processes.count);
    sim.bucket = name_bucket(NAMESPACE, CLUSTER);
    io->options.lease_namespace = "system";
    io->clock_offset_ms = sim_clock_offset_ms();
    if (io->clock_offset_ms != 0)
        sim_trace("FAULT: the clock of %s is off by %+.3f s", io->options.identity, (double)io->clock_offset_ms / 1000);
    *LIST_ADD(&sim.arena, sim.processes) = io;
    io->drover = operator_start(io, &io->options);
    return io;
}

void process_kill(struct io *io)
{
    operator_free(io->drover);
    io->drover = NULL;
}

void process_crash(struct io *io)
{
    if (io == NULL || io->drover == NULL)
        return;
    sim.counts.faults++;
    sim_trace("FAULT: %s crashes", io->options.identity);
    process_kill(io);
    process_start();
}

static void exit_process(void *io)
{
    process_kill(io);
}

static void on_stopped(void *io)
{
    sim_after(0, exit_process, io);
}

void process_stop(struct io *io)
{
    sim_trace("FAULT: %s is told to stop", io->options.identity);
    operator_stop(io->drover, on_stopped, io);
}

/* Read apart from the operator's own reader: a line of the table is HOLDER BEAT BUCKETS. */
uint64_t process_buckets(const struct io *io)
{
    const struct record *lease = store_records[R_LEASE];
    char start[32];
    snprintf(start, sizeof(start), "%s ", io->options.identity);
    const char *line = lease != NULL ? strstr(lease->annotations, start) : NULL;
    return line != NULL ? strtoull(strchr(line + strlen(start), ' '), NULL, 16) : 0;
}

static struct io *holder(void)
{
    EACH (io, sim.processes) {
        if ((process_buckets(*io) >> sim.bucket & 1) != 0)
            return *io;
    }
    return NULL;
}

struct io *process_leader(void)
{
    struct io *io = holder();
    return io != NULL && io->drover != NULL ? io : NULL;
}

static void crash_soon(void *io)
{
    process_crash(io);
}

void process_wrote(struct io *io)
{
    sim.counts.writes++;
    const char *writer = io->options.identity;
    if (holder() != io && !sim.is_late_write)
        violate("Lease: a write of %s lands while it does not hold the cluster's bucket", writer);
    if (sim_chance(sim.weather.crashes) || (io->crash_after_writes > 0 && --io->crash_after_writes == 0))
        sim_after(sim_between(0, 10), crash_soon, io);
}

/* Every risky step comes after a status write, which is sent at the moment of the decision. */
void process_note_decision(struct io *io)
{
    int64_t shown_ms = store_shown_until_ms(io);
    int64_t read_ms = io->read_ended_ms == sim.now_ms ? io->read_began_ms : sim.now_ms;
    io->knew_until_ms = shown_ms < read_ms ? shown_ms : read_ms;
    io->decided_ms = sim.now_ms;
    io->saw_no_master = sim.world.engine.master == NOBODY || sim.masterless_until_ms >= io->knew_until_ms;
}

/* A kubelet may give a new pod the old files for a little while. */
static node_mask nodes_with_old_certificates(void)
{
    node_mask nodes = 0;
    if (sim.certificates_changed_ms == 0 || !world_desired(&sim.world)->opensearch)
        return 0;
    EACH_RECORD (pod, R_POD) {
        int node = mirror_node_of(pod);
        if (node != NOBODY && !version_at_least(blueprint_at(&sim.world, node)->version, 2, 19) &&
            pod->created_ms < sim.certificates_changed_ms + SECONDS(31))
            nodes |= BIT(node);
    }
    return nodes;
}

struct circumstances process_circumstances(const struct io *io)
{
    return (struct circumstances){
        .old_certificates = nodes_with_old_certificates(),
        .overtaken = sim.harmed_ms >= io->knew_until_ms,
        .long_masterless = sim.masterless_since_ms != 0 && sim.now_ms - sim.masterless_since_ms >= SECONDS(120),
        .in_old_view = io->stale_until_ms + SECONDS(10) > sim.now_ms && io->stale_until_ms != 0,
        .unseen_ready = sim.readied_ms >= io->knew_until_ms,
        .unseen_room = sim.pod_gone_ms >= io->knew_until_ms,
        .status = user_message(),
    };
}

void process_did(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *action = arena_vprintf(&sim.arena, format, args);
    va_end(args);
    *LIST_ADD(&sim.arena, sim.actions) = action;
    sim_trace("DROVER: %s", action);
}

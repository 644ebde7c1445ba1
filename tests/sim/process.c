/* The operator's processes: starting and killing them, and what each could have known when it acted. */
#include "tests/sim/sim.h"

#include <string.h>

struct io *process_start(void)
{
    struct io *io = arena_alloc(&sim.arena, sizeof(*io));
    io->options.identity = arena_printf(&sim.arena, "drover-%d", sim.processes.count);
    io->options.lease_namespace = "system";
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

struct io *process_leader(void)
{
    EACH_RECORD (lease, R_LEASE) {
        const char *holder = api_text(scan_member(span_of(lease->spec), "holderIdentity"));
        EACH (io, sim.processes) {
            if ((*io)->drover != NULL && text_equal((*io)->options.identity, holder))
                return *io;
        }
    }
    return NULL;
}

static void crash_soon(void *io)
{
    process_crash(io);
}

void process_wrote(struct io *io)
{
    sim.counts.writes++;
    const struct io *leader = process_leader();
    if (io->drover != NULL && leader != NULL && leader != io)
        violate("Lease: %s writes while %s leads", io->options.identity, leader->options.identity);
    if (sim_chance(sim.weather.crashes) || (io->crash_after_writes > 0 && --io->crash_after_writes == 0))
        sim_after(sim_between(0, 10), crash_soon, io);
}

/* Every risky step comes after a status write, which is sent at the moment of the decision. */
void process_note_decision(struct io *io)
{
    int64_t shown_ms = store_shown_until_ms(io);
    int64_t read_ms = io->read_ended_ms == sim.now_ms ? io->read_began_ms : sim.now_ms;
    io->knew_until_ms = shown_ms < read_ms ? shown_ms : read_ms;
}

struct circumstances process_circumstances(const struct io *io)
{
    return (struct circumstances){
        .overtaken = sim.harmed_ms >= io->knew_until_ms,
        .long_masterless = sim.masterless_since_ms != 0 && sim.now_ms - sim.masterless_since_ms >= SECONDS(120),
        .in_old_view = io->stale_until_ms + SECONDS(10) > sim.now_ms && io->stale_until_ms != 0,
        .unseen_ready = sim.readied_ms >= io->knew_until_ms,
        .status = user_message(),
    };
}

void process_did(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *deed = arena_vprintf(&sim.arena, format, args);
    va_end(args);
    *LIST_ADD(&sim.arena, sim.deeds) = deed;
    sim_trace("DROVER: %s", deed);
}

/* The seeded clock: a queue of events in time order, and the one source of chance. */
#include "tests/sim/sim.h"

#include "base/log.h"
#include "tests/sim/snapshots.h"

#include <stdio.h>

struct sim sim;

struct event {
    int64_t at_ms, order;
    void (*run)(void *data);
    void *data;
};

static LIST(struct event) heap;
static int64_t events_made;

/* SplitMix64 */
static int64_t draw(uint64_t *state, int64_t least, int64_t most)
{
    uint64_t z = *state += UINT64_C(0x9e3779b97f4a7c15);
    z = (z ^ z >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ z >> 27) * UINT64_C(0x94d049bb133111eb);
    return least + (int64_t)((z ^ z >> 31) % (uint64_t)(most - least + 1));
}

int64_t sim_between(int64_t least, int64_t most)
{
    return draw(&sim.random, least, most);
}

/* The offsets have random numbers of their own, so that drawing them changes nothing else in a seed. */
static uint64_t offsets_random;

void sim_choose_clocks(void)
{
    offsets_random = ~sim.random;
    sim.clock_offset_max_ms = draw(&offsets_random, 0, 999) < 300 ? SECONDS(300) : 0;
}

int64_t sim_clock_offset_ms(void)
{
    return draw(&offsets_random, -sim.clock_offset_max_ms, sim.clock_offset_max_ms);
}

bool sim_chance(int per_thousand)
{
    return per_thousand > 0 && sim_between(0, 999) < per_thousand;
}

static uint64_t skewed_bits(uint64_t option)
{
    return hash_number(hash_number(sim.skew, option), sim.skew) >> 40;
}

bool sim_favours(const char *file, int line)
{
    return sim.skew != 0 && skewed_bits(hash_text((uint64_t)line, file)) % 3 == 0;
}

int sim_pick_case(int count)
{
    if (sim.skew == 0 || sim_chance(300))
        return (int)sim_between(0, count - 1);
    return (int)(skewed_bits((uint64_t)(count * 8 + sim_between(0, 2))) % (uint64_t)count);
}

static bool is_before(const struct event *a, const struct event *b)
{
    return a->at_ms != b->at_ms ? a->at_ms < b->at_ms : a->order < b->order;
}

void sim_after(int64_t delay_ms, void (*run)(void *data), void *data)
{
    struct event event = {sim.now_ms + delay_ms, events_made++, run, data};
    int at = heap.count;
    *LIST_ADD(&sim.arena, heap) = event;
    for (; at > 0 && is_before(&event, &heap.items[(at - 1) / 2]); at = (at - 1) / 2)
        heap.items[at] = heap.items[(at - 1) / 2];
    heap.items[at] = event;
}

static struct event take_first(void)
{
    struct event first = heap.items[0];
    struct event last = heap.items[--heap.count];
    int at = 0;
    for (int child = 1; child < heap.count; at = child, child = 2 * at + 1) {
        child += child + 1 < heap.count && is_before(&heap.items[child + 1], &heap.items[child]);
        if (!is_before(&heap.items[child], &last))
            break;
        heap.items[at] = heap.items[child];
    }
    heap.items[at] = last;
    return first;
}

bool sim_run(int64_t ms, bool (*done)(void))
{
    int64_t end_ms = sim.now_ms + ms;
    while (catalog.violation == NULL) {
        if (done != NULL && done())
            return true;
        int64_t event_ms = heap.count > 0 ? heap.items[0].at_ms : INT64_MAX;
        int64_t next_ms = nature_next_ms() < event_ms ? nature_next_ms() : event_ms;
        sim.now_ms = next_ms < end_ms ? next_ms : end_ms;
        if (next_ms > end_ms)
            break;
        if (next_ms < event_ms) {
            nature_step();
        } else {
            struct event event = take_first();
            event.run(event.data);
        }
    }
    return false;
}

void sim_trace(const char *format, ...)
{
    if (!sim.tracing)
        return;
    va_list args;
    va_start(args, format);
    printf("%9.3f  %s\n", (double)sim.now_ms / 1000, arena_vprintf(&sim.arena, format, args));
    va_end(args);
}

static void trace_log(enum log_level level, const char *subject, const char *message)
{
    (void)level;
    sim_trace("    log %s: %s", subject, message);
}

void sim_cut_short(const char *why)
{
    sim.counts.cut_short |= catalog.violation == NULL;
    violate("%s", why);
}

void sim_begin(uint64_t seed, bool tracing)
{
    sim = (struct sim){.random = seed, .tracing = tracing, .rough = seed >= FIRST_ROUGH_SEED, .now_ms = 1000};
    sim.has_snapshots = seed % 5 == 0;
    sim.has_archived_setting = seed % 7 == 3;
    sim.publishes_other_addresses = seed % 11 == 4;
    sim.deprecations_status = seed % 3 == 0 ? 405 : 200;
    sim.skew = seed >= FIRST_SKEWED_SEED ? hash_number(HASH_START, seed) : 0;
    heap.count = heap.capacity = 0;
    heap.items = NULL;
    log_set_sink(trace_log);
    log_set_level(tracing ? LOG_DEBUG : LOG_OFF);
    catalog_reset();
    world_init(&sim.world);
    nature_reset();
    store_reset();
    mirror_reset();
    snapshots_reset();
}

void sim_end(void)
{
    EACH (io, sim.processes)
        process_kill(*io);
    arena_free(&sim.arena);
}

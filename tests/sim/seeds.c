/* Plays a range of seeds on every core, and reports them in order, so that the output does not depend on the cores. */
#include "tests/sim/sim.h"

#include <inttypes.h>
#include <malloc.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

struct outcome {
    struct counts counts;
    int64_t simulated_ms;
    double cpu_seconds;
    bool failed;
    char violation[2048];
};

struct totals {
    int64_t seeds, failures, simulated_ms;
    struct counts counts;
    double began_seconds, cpu_seconds;
};

/* Of N workers, each plays every Nth seed and writes the outcomes to its pipe. */
struct worker {
    pid_t pid;
    FILE *outcomes;
};

static double seconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static struct outcome play(int64_t seed, bool tracing)
{
    double began = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
    sim_begin((uint64_t)seed, tracing);
    workload_play();
    struct outcome outcome = {.counts = sim.counts,
                              .simulated_ms = sim.now_ms,
                              .failed = catalog.violation != NULL && sim.counts.cut_short == 0};
    snprintf(outcome.violation, sizeof(outcome.violation), "%s", text_or(catalog.violation, ""));
    sim_end();
    outcome.cpu_seconds = seconds_on(CLOCK_PROCESS_CPUTIME_ID) - began;
    return outcome;
}

static void add_outcome(struct totals *totals, int64_t seed, const struct outcome *outcome)
{
    if (outcome->failed)
        printf("seed %" PRId64 ": %s\n", seed, outcome->violation);
    fflush(stdout);
    totals->seeds++;
    totals->failures += outcome->failed;
    totals->simulated_ms += outcome->simulated_ms;
    totals->cpu_seconds += outcome->cpu_seconds;
    totals->counts.writes += outcome->counts.writes;
    totals->counts.stops += outcome->counts.stops;
    totals->counts.soft_stops += outcome->counts.soft_stops;
    totals->counts.cut_short += outcome->counts.cut_short;
    totals->counts.faults += outcome->counts.faults;
}

static double ratio(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}

static int report(const struct totals *totals)
{
    const struct counts *counts = &totals->counts;
    double seeds = (double)totals->seeds;
    printf("%" PRId64 " seeds, %" PRId64 " violations. %.0f simulated hours, %" PRId64 " faults (%.1f a seed), %" PRId64
           " writes, %" PRId64 " stops and removals (%" PRId64 ", or %.1f%%, overtaken by events and judged softly)\n",
           totals->seeds, totals->failures, (double)totals->simulated_ms / 3.6e6, counts->faults,
           ratio((double)counts->faults, seeds), counts->writes, counts->stops, counts->soft_stops,
           100 * ratio((double)counts->soft_stops, (double)counts->stops));
    printf("%" PRId64
           " seeds ended early, because the user had deleted what no operator could save, or two sets had one name\n",
           counts->cut_short);
    printf("%.0f seeds a second, %.0f per CPU second\n",
           ratio(seeds, seconds_on(CLOCK_MONOTONIC) - totals->began_seconds), ratio(seeds, totals->cpu_seconds));
    return totals->failures > 0;
}

int seeds_replay(int64_t seed)
{
    struct totals totals = {.began_seconds = seconds_on(CLOCK_MONOTONIC)};
    struct outcome outcome = play(seed, true);
    add_outcome(&totals, seed, &outcome);
    return report(&totals);
}

static struct worker start_worker(int64_t first, int64_t end, int stride)
{
    int ends[2];
    pid_t pid = pipe(ends) == 0 ? fork() : -1;
    if (pid < 0) {
        perror("sim: cannot start a worker");
        exit(2);
    }
    close(ends[pid == 0 ? 0 : 1]);
    if (pid > 0)
        return (struct worker){pid, fdopen(ends[0], "r")};
    for (int64_t seed = first; seed < end; seed += stride) {
        struct outcome outcome = play(seed, false);
        if (write(ends[1], &outcome, sizeof(outcome)) != sizeof(outcome))
            exit(2);
    }
    catalog_reset();
    exit(0);
}

/* Returns false if a worker that played all its seeds then failed, as it does when the sanitizer finds a leak. */
static bool end_worker(struct worker *worker, bool early)
{
    int status = 0;
    if (early)
        kill(worker->pid, SIGKILL);
    waitpid(worker->pid, &status, 0);
    fclose(worker->outcomes);
    return early || status == 0;
}

static int count_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

int seeds_play(int64_t first, int64_t count, int64_t failures_max)
{
    static struct worker workers[CPU_SETSIZE];
    struct totals totals = {.began_seconds = seconds_on(CLOCK_MONOTONIC)};
    int cores = count_cores();
    /* Each seed would otherwise give its memory back to the kernel, and the next fault it in again. */
    mallopt(M_TRIM_THRESHOLD, 1 << 30);
    for (int i = 0; i < cores; i++)
        workers[i] = start_worker(first + i, first + count, cores);
    bool crashed = false;
    while (totals.seeds < count && totals.failures < failures_max && !crashed) {
        struct outcome outcome;
        crashed = fread(&outcome, sizeof(outcome), 1, workers[totals.seeds % cores].outcomes) != 1;
        if (crashed)
            outcome = (struct outcome){.failed = true, .violation = "the simulator crashed"};
        add_outcome(&totals, first + totals.seeds, &outcome);
    }
    bool clean = true;
    for (int i = 0; i < cores; i++)
        clean &= end_worker(&workers[i], totals.seeds < count);
    return report(&totals) != 0 || !clean;
}

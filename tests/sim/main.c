#include "tests/sim/sim.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static const char usage[] = "usage: sim seeds FIRST COUNT [FAILURES]  play that many seeds, up to that many failures\n"
                            "       sim seed SEED                     play one, with its trace\n"
                            "       sim stories [NAME]                play the stories, or one with its trace\n"
                            "       sim serve                         answer a script on standard input\n";

/* jansson's many small blocks are a quarter of a run's time in malloc(). The sanitizers need to see each one. */
#ifndef __SANITIZE_ADDRESS__
enum { GRAIN = 16, SIZE_CLASSES = 32 };
static void *spare_blocks[SIZE_CLASSES];

static void *take_block(size_t bytes)
{
    size_t class = bytes / GRAIN + 1;
    size_t *block = class < SIZE_CLASSES ? spare_blocks[class] : NULL;
    if (block != NULL)
        spare_blocks[class] = *(void **)block;
    else
        block = mem_resize(NULL, (class + 1) * GRAIN);
    *block = class;
    return (char *)block + GRAIN;
}

static void give_block(void *data)
{
    size_t *block = (size_t *)((char *)data - GRAIN);
    size_t class = *block;
    if (class >= SIZE_CLASSES) {
        free(block);
        return;
    }
    *(void **)block = spare_blocks[class];
    spare_blocks[class] = block;
}

__attribute__((constructor)) static void recycle_blocks(void)
{
    json_set_alloc_funcs(take_block, give_block);
}
#endif

static int play_seeds(int64_t first, int64_t count, int64_t failures_max, bool tracing)
{
    struct counts total = {0};
    int64_t played = 0;
    int64_t failures = 0;
    int64_t simulated_ms = 0;
    for (; played < count && failures < failures_max; played++) {
        sim_begin((uint64_t)(first + played), tracing);
        workload_play();
        if (catalog.violation != NULL)
            printf("seed %" PRId64 ": %s\n", first + played, catalog.violation);
        fflush(stdout);
        failures += catalog.violation != NULL;
        simulated_ms += sim.now_ms;
        total.writes += sim.counts.writes;
        total.stops += sim.counts.stops;
        total.unjudged += sim.counts.unjudged;
        total.faults += sim.counts.faults;
        sim_end();
    }
    double seconds = (double)clock() / CLOCKS_PER_SEC;
    printf("%" PRId64 " seeds, %" PRId64 " violations, %.0f seeds per CPU second. %.0f simulated hours, %" PRId64
           " faults, %" PRId64 " writes, %" PRId64 " stops and removals (%" PRId64 " overtaken by events)\n",
           played, failures, (double)played / seconds, (double)simulated_ms / 3.6e6, total.faults, total.writes,
           total.stops, total.unjudged);
    return failures > 0;
}

static int64_t number(const char *text)
{
    return strtoll(text, NULL, 10);
}

int main(int argc, char **argv)
{
    int status = 2;
    if (argc >= 4 && text_equal(argv[1], "seeds"))
        status = play_seeds(number(argv[2]), number(argv[3]), argc > 4 ? number(argv[4]) : 1, false);
    else if (argc == 3 && text_equal(argv[1], "seed"))
        status = play_seeds(number(argv[2]), 1, 1, true);
    else if (argc >= 2 && text_equal(argv[1], "stories"))
        status = stories_play(argv[2]);
    else if (argc == 2 && text_equal(argv[1], "serve"))
        status = serve_commands();
    else
        fputs(usage, stderr);
    catalog_reset();
    return status;
}

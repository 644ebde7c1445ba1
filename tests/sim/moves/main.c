/* moves FIRST COUNT plays a range of seeds, and moves SEED plays one and prints what happens. With FIRST at 0, the
 * range begins with the seeds that once found a fault. */
#include "tests/sim/moves/moves.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { FAILURES_MAX = 20 };

static const int64_t MENDED[] = {720582,  740828,  760893,  822596,  879114,  905823,  941411,  980169, 994053,
                                 1023544, 1129168, 1214838, 1269681, 1272414, 1313451, 1356786, 1390070};

struct world world;

int below(int bound)
{
    /* This is SplitMix64. */
    uint64_t mixed = world.random += UINT64_C(0x9e3779b97f4a7c15);
    mixed = (mixed ^ (mixed >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ (mixed >> 27)) * UINT64_C(0x94d049bb133111eb);
    return (int)((mixed ^ (mixed >> 31)) % (uint64_t)bound);
}

bool chance(int per_thousand)
{
    return below(1000) < per_thousand;
}

const char *keep(const char *text)
{
    return arena_string(&world.arena, text);
}

const char *new_id(const char *prefix)
{
    return CONCAT(&world.arena, prefix, decimal_format(++world.serial).text);
}

void trace(const char *format, ...)
{
    if (!world.tracing)
        return;
    va_list args;
    va_start(args, format);
    printf("%5" PRId64 " %s\n", world.now_ms / SECOND_MS % 100000, arena_vprintf(&world.arena, format, args));
    va_end(args);
}

void violate(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    world.violation = text_or(world.violation, arena_vprintf(&world.arena, format, args));
    va_end(args);
    trace("VIOLATION %s", world.violation);
}

static void clear_world(void)
{
    for (int side = 0; side < SIDES; side++) {
        spec_free(world.sides[side].spec);
        arena_free(&world.sides[side].plan_arena);
    }
    arena_free(&world.arena);
}

int main(int argc, char **argv)
{
    if (argc < 2 || argc > 3) {
        fputs("usage: moves FIRST COUNT, or moves SEED\n", stderr);
        return 2;
    }
    int64_t first = strtoll(argv[1], NULL, 10);
    int64_t count = argc == 3 ? strtoll(argv[2], NULL, 10) : 1;
    int64_t played = 0;
    int64_t failures = 0;
    int64_t faults = 0;
    int64_t removals = 0;
    int64_t returned = 0;
    int64_t raised = 0;
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (; played < count && failures < FAILURES_MAX; played++) {
        int64_t seed = first == 0 && played < (int64_t)COUNT_OF(MENDED) ? MENDED[played] : first + played;
        world = (struct world){
            .random = hash_number(HASH_START, (uint64_t)seed), .now_ms = INT64_C(1900000000000), .tracing = argc == 2};
        user_play();
        if (world.violation != NULL)
            printf("seed %" PRId64 ": %s\n", seed, world.violation);
        failures += world.violation != NULL;
        faults += world.faults;
        removals += world.removals;
        returned += world.sides[TARGET].journal.move.state == MOVE_LEFT;
        raised += world.raised_surge;
        clear_world();
    }
    printf("%" PRId64 " seeds, %" PRId64 " violations. %" PRId64 " faults and edits, %" PRId64
           " releases and removals, %" PRId64 " moves taken back, %" PRId64 " needed a higher maxSurge\n",
           played, failures, faults, removals, returned, raised);
    return failures > 0;
}

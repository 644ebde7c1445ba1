/* Decides whether a stop or removal was overtaken: whether a fact that its rules read changed after Drover last looked.
 * Faults and the user's edits overtake every stop. Most of the world's own moves concern one pod or one shard. */
#include "tests/sim/sim.h"

#include <string.h>

#define DIFFERS(before, after, field) bytes_differ(&(before)->field, &(after)->field, sizeof((after)->field))

/* Padding that differs could only make a stop count as overtaken. */
static bool bytes_differ(const void *a, const void *b, size_t bytes)
{
    return memcmp(a, b, bytes) != 0;
}

/* The rules for one pod count the others that are available, that are stopping and that are members. */
static bool concerns_other_pods(const struct world *before, const struct world *after, int seat)
{
    return (is_available(before, seat) && !is_available(after, seat)) ||
           (!is_stopping(before, seat) && is_stopping(after, seat)) ||
           (after->seats[seat].member != 0 && DIFFERS(before, after, seats[seat].member)) ||
           (after->seats[seat].pod.connected && !before->seats[seat].pod.connected);
}

void overtaken_note_move(const struct world *before)
{
    const struct world *after = &sim.world;
    struct changes *changed = &sim.changed;
    bool everything = DIFFERS(before, after, engine.settings) || DIFFERS(before, after, engine.recovered) ||
                      DIFFERS(before, after, engine.zen1) || DIFFERS(before, after, may_bootstrap) ||
                      DIFFERS(before, after, sets);
    EACH_SEAT (seat) {
        everything |= concerns_other_pods(before, after, seat);
        if (DIFFERS(before, after, seats[seat].pod) || DIFFERS(before, after, seats[seat].claim) ||
            DIFFERS(before, after, seats[seat].member))
            changed->pod_ms[seat] = sim.now_ms;
    }
    for (int shard = 0; shard < after->engine.shard_count; shard++) {
        if (DIFFERS(before, after, engine.shards[shard]))
            changed->shard_ms[shard] = sim.now_ms;
    }
    if (DIFFERS(before, after, engine.master) || DIFFERS(before, after, engine.voters))
        changed->election_ms = sim.now_ms;
    if (everything)
        changed->everything_ms = sim.now_ms;
}

static bool is_excluded_from_voting(int seat)
{
    const struct node_list *exclusions = &sim.world.engine.voting_exclusions;
    for (int i = 0; i < exclusions->count; i++) {
        if (exclusions->items[i].seat == seat)
            return true;
    }
    return false;
}

/* A master that is excluded from voting must stay without a vote, whoever is elected. */
static bool depends_on_election(const struct io *io, int seat, bool removes)
{
    if (removes && is_excluded_from_voting(seat))
        return false;
    return io->saw_no_master || sim.world.engine.master == NOBODY || has_role(&sim.world, seat, ROLE_MASTER);
}

bool overtaken_stop(const struct io *io, int seat, bool removes)
{
    const struct changes *changed = &sim.changed;
    int64_t since_ms = io->knew_until_ms;
    for (int shard = 0; shard < sim.world.engine.shard_count; shard++) {
        if (changed->shard_ms[shard] >= since_ms && shard_touches(&sim.world.engine.shards[shard], seat))
            return true;
    }
    return changed->everything_ms >= since_ms || changed->pod_ms[seat] >= since_ms ||
           (changed->election_ms >= since_ms && depends_on_election(io, seat, removes));
}

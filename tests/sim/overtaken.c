/* Decides whether a stop or removal was overtaken: whether a fact that its rules read changed after Drover last looked.
 * Faults overtake every stop. Most of the world's own moves concern one pod or one shard. */
#include "tests/sim/sim.h"

#include <string.h>

#define DIFFERS(before, after, field) bytes_differ(&(before)->field, &(after)->field, sizeof((after)->field))

/* Padding that differs could only make a stop count as overtaken. */
static bool bytes_differ(const void *a, const void *b, size_t bytes)
{
    return memcmp(a, b, bytes) != 0;
}

/* The rules for one pod count the others that are available, that are stopping and that are members. */
static bool concerns_other_pods(const struct world *before, const struct world *after, int node)
{
    return (is_available(before, node) && !is_available(after, node)) ||
           (!is_stopping(before, node) && is_stopping(after, node)) ||
           (after->nodes[node].member != 0 && DIFFERS(before, after, nodes[node].member)) ||
           (after->nodes[node].pod.connected && !before->nodes[node].pod.connected);
}

void overtaken_note_move(const struct world *before)
{
    const struct world *after = &sim.world;
    struct changes *changed = &sim.changed;
    bool everything = DIFFERS(before, after, engine.settings) || DIFFERS(before, after, engine.recovered) ||
                      DIFFERS(before, after, engine.zen1) || DIFFERS(before, after, may_bootstrap) ||
                      DIFFERS(before, after, sets);
    EACH_NODE (node) {
        everything |= concerns_other_pods(before, after, node);
        if (DIFFERS(before, after, nodes[node].pod) || DIFFERS(before, after, nodes[node].claim) ||
            DIFFERS(before, after, nodes[node].member))
            changed->pod_ms[node] = sim.now_ms;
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

static bool is_excluded_from_voting(int node)
{
    const struct node_list *exclusions = &sim.world.engine.voting_exclusions;
    for (int i = 0; i < exclusions->count; i++) {
        if (exclusions->items[i].node == node)
            return true;
    }
    return false;
}

/* A master that is excluded from voting must stay without a vote, whoever is elected. */
static bool depends_on_election(const struct io *io, int node, bool removes)
{
    if (removes && is_excluded_from_voting(node))
        return false;
    return io->saw_no_master || sim.world.engine.master == NOBODY || has_role(&sim.world, node, ROLE_MASTER);
}

bool overtaken_stop(const struct io *io, int node, bool removes)
{
    const struct changes *changed = &sim.changed;
    int64_t since_ms = io->knew_until_ms;
    for (int shard = 0; shard < sim.world.engine.shard_count; shard++) {
        if (changed->shard_ms[shard] >= since_ms && shard_touches(&sim.world.engine.shards[shard], node))
            return true;
    }
    /* A master whose pod Drover has not seen yet may be stopping because of Drover's own scale-down. */
    EACH_NODE (other) {
        if (changed->pod_ms[other] >= since_ms && is_stopping(&sim.world, other) &&
            has_role(&sim.world, other, ROLE_MASTER) && has_role(&sim.world, node, ROLE_MASTER))
            return true;
    }
    /* The write of the journal fails if the resource was edited before the decision. */
    return changed->edit_ms >= io->decided_ms || changed->everything_ms >= since_ms ||
           changed->pod_ms[node] >= since_ms ||
           (changed->election_ms >= since_ms && depends_on_election(io, node, removes));
}

/* It asks only that the other sets have no pods. */
bool overtaken_hibernation(const struct io *io)
{
    EACH_RECORD (pod, R_POD) {
        if (pod->created_ms >= io->knew_until_ms)
            return true;
    }
    return sim.changed.fault_ms >= io->knew_until_ms || sim.changed.edit_ms >= io->decided_ms;
}

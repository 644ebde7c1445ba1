/* Gives each move that the world can make a time, and keeps that time for as long as the move stays possible. */
#include "tests/sim/sim.h"

#include "tests/sim/snapshots.h"

#include <string.h>

static struct moves pending;
static int64_t due_ms[MOVES_MAX];
static int first;

void nature_reset(void)
{
    pending.count = 0;
}

static bool is_same(const struct move *a, const struct move *b)
{
    return a->kind == b->kind && a->subject == b->subject && a->copy == b->copy && a->node == b->node;
}

/* Now and then something takes several times longer than it should. */
static int64_t time_for(const struct move *move)
{
    for (int i = 0; i < pending.count; i++) {
        if (is_same(move, &pending.items[i]))
            return due_ms[i];
    }
    int64_t delay_ms = sim_between(move->kind->least_ms, move->kind->most_ms);
    delay_ms += move->kind->subject == OF_SHARD ? sim.shard_delay_ms : 0;
    return sim.now_ms + (move->kind->most_ms < 5000 && sim_chance(20) ? 6 * delay_ms : delay_ms);
}

static void follow_change(bool harmed)
{
    static struct moves possible;
    static int64_t times_ms[MOVES_MAX];
    if (harmed)
        sim.harmed_ms = sim.now_ms;
    if (sim.world.engine.master == NOBODY || sim.masterless_since_ms != 0)
        sim.masterless_until_ms = sim.now_ms;
    if (sim.world.engine.master != NOBODY)
        sim.masterless_since_ms = 0;
    else if (sim.masterless_since_ms == 0)
        sim.masterless_since_ms = sim.now_ms;

    snapshots_running();
    moves_list(&sim.world, &possible);
    first = 0;
    for (int i = 0; i < possible.count; i++) {
        times_ms[i] = time_for(&possible.items[i]);
        first = times_ms[i] < times_ms[first] ? i : first;
    }
    pending.count = possible.count;
    memcpy(pending.items, possible.items, sizeof(struct move) * (size_t)possible.count);
    memcpy(due_ms, times_ms, sizeof(int64_t) * (size_t)possible.count);
    mirror_update();
}

void nature_changed(bool harmed)
{
    if (harmed)
        sim.changed.everything_ms = sim.changed.fault_ms = sim.now_ms;
    follow_change(harmed);
}

void nature_changed_beside_stops(void)
{
    follow_change(true);
}

static void apply(struct move move)
{
    if (sim.tracing)
        sim_trace("%s", move_describe(&sim.arena, &move));
    sim.counts.rebuilt +=
        move.kind == &shard_assigned && sim.world.nodes[move.node].disk.copies[move.subject] == ABSENT;
    move.kind->apply(&sim.world, &move);
}

void nature_apply(struct move move)
{
    apply(move);
    nature_changed(move.kind->harms);
}

int64_t nature_next_ms(void)
{
    return pending.count > 0 ? due_ms[first] : INT64_MAX;
}

/* Drover cannot prevent such a cluster, and the user's deletion takes its master's data with it. */
static bool has_formed_while_deleted(const struct world *before)
{
    int master = sim.world.engine.master;
    if (sim.world.engine.cluster == before->engine.cluster)
        return false;
    const struct model_pod *pod = &sim.world.nodes[master].pod;
    return (before->masters_lost && pod->terminating && !before->may_bootstrap) ||
           (pod->ephemeral && is_garbage(&sim.world, sim.world.sets[catalog.nodes[master].set].owner));
}

void nature_step(void)
{
    struct move move = pending.items[first];
    pending.items[first].kind = NULL;
    static struct world before;
    if (move.kind->harms)
        before = sim.world;
    apply(move);
    if (move.kind->harms)
        overtaken_note_move(&before);
    if (move.kind->harms && has_formed_while_deleted(&before))
        sim_cut_short("a master has formed a cluster after the user deleted it");
    follow_change(move.kind->harms);
}

bool nature_has_move(bool (*matches)(const struct move *move))
{
    for (int i = 0; i < pending.count; i++) {
        if (matches(&pending.items[i]))
            return true;
    }
    return false;
}

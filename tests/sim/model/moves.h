/* What the world can do next on its own. The simulator gives each move a delay, and the search tries every order. */
#ifndef SIM_MODEL_MOVES_H
#define SIM_MODEL_MOVES_H

#include "tests/sim/model/world.h"

struct move;

struct move_kind {
    const char *words;
    enum { OF_SET, OF_NODE, OF_SHARD, OF_CLUSTER } subject;
    int least_ms, most_ms;
    bool harms; /* it can make a step unsafe that was safe a moment ago */
    void (*apply)(struct world *world, const struct move *move);
};

struct move {
    const struct move_kind *kind;
    int subject; /* a set, a node or a shard */
    int copy, node;
};

enum { MOVES_MAX = 512 };

struct moves {
    int count;
    struct move items[MOVES_MAX];
};

void moves_list(const struct world *world, struct moves *moves);
const char *move_describe(struct arena *arena, const struct move *move);

void moves_add(struct moves *moves, const struct move_kind *kind, int subject);
void kubernetes_moves(const struct world *world, struct moves *moves);
void volume_moves(const struct world *world, struct moves *moves);
void election_moves(const struct world *world, struct moves *moves);
void allocation_moves(const struct world *world, struct moves *moves);
extern const struct move_kind shard_assigned;

/* Faults that strike one pod. They are never listed. fault_can_strike() says whether one would change anything. */
extern const struct move_kind fault_evict, fault_crash, fault_isolate, fault_host_down, fault_heal, fault_disk_lost,
    fault_disk_full, fault_disk_freed;
/* The user deletes the pod and the claim of every master. */
extern const struct move_kind fault_masters_lost;
bool fault_can_strike(const struct world *world, const struct move_kind *fault, int node);

#endif

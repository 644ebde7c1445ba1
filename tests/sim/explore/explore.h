/* The exhaustive search: every interleaving of the production planner with the model, for small clusters.
 *
 * A decision sees the world as it is. Its steps then land one by one, and between any two the world may move, a fault
 * may strike, the user may edit, or Drover may crash. Time has two values: just now, and, once nothing else can
 * happen, long ago. */
#ifndef SIM_EXPLORE_EXPLORE_H
#define SIM_EXPLORE_EXPLORE_H

#include "budget/plan.h"
#include "tests/sim/model/check.h"
#include "tests/sim/model/moves.h"

struct search_case {
    const char *name;
    const char *specs[3]; /* the cluster, its edit, and perhaps a second edit that may come at any moment */
    const char *copies;   /* a digit for each shard */
    int faults;           /* how many may strike pods. Drover may crash any number of times */
    bool from_nothing;    /* the first spec is the edit */
    bool may_block;
    const char *lost; /* a pod that loses its host and disk before the edit */
    struct settings users[LAYERS];
};
extern const struct search_case search_cases[];
extern const int search_case_count;

struct state {
    struct world world;
    uint32_t journal, plan; /* indices into the tables of drover.c. Plan 0 is none */
    uint8_t next_step;
    uint8_t faults_left, edits_left;
    bool overtaken, timed_out;
};

/* view.c */
struct view view_of(struct arena *arena, const struct world *world, const struct spec *spec, enum depth depth,
                    bool long_after);
const char *claim_uid(int node, int life);
/* Drover's, which the model only hands back. */
extern uint64_t storage_shapes[STORAGE_CLASSES];
enum { NOW_MS = 1000000000 };

/* drover.c */
void drover_reset(void);
/* Leaves the plan's steps pending in the state. `last_word` gets its message, or NULL if it says Ready. */
void drover_decide(struct state *state, bool long_after, const char **last_word);
/* Carries out the next pending step, and describes it. */
const char *drover_step(struct state *state);
void drover_forget(struct state *state);

#endif

/* Holds what Drover does against the rules, from the model's truth. It shares no code with the planner.
 * Each drover_*() checks an action and then carries it out. A broken rule goes to violate(). */
#ifndef SIM_MODEL_CHECK_H
#define SIM_MODEL_CHECK_H

#include "tests/sim/model/world.h"

struct circumstances {
    /* The world changed for the worse after Drover last looked, so only what is never allowed counts. */
    bool overtaken;
    bool long_masterless;
    bool unseen_ready; /* a pod has turned Ready since */
    bool unseen_room;  /* a pod has gone since */
    bool in_old_view;  /* it may not have seen all that the last process wrote */
    node_mask
        old_certificates; /* pods that may have started with files that have since changed, and never reload them */
    const char *status;   /* the Ready condition's message */
};

void drover_writes_set(struct world *world, const struct circumstances *when, int set, struct set_spec spec);
/* Comes before the first drover_writes_set(). */
void drover_creates_set(struct world *world, int set, struct set_spec spec, struct storage storage, bool outmoded);
void drover_deletes_set(struct world *world, int set);
void drover_orphans_set(struct world *world, int set);
void drover_deletes_pod(struct world *world, const struct circumstances *when, int node);
void drover_deletes_claim(struct world *world, const struct circumstances *when, int node);
void drover_deletes_config(struct world *world, const struct circumstances *when, int blueprint);
void drover_writes_startup(struct world *world, node_mask masters, int minimum);
void drover_writes_minimum(struct world *world, const struct circumstances *when, int minimum);
void drover_writes_settings(struct world *world, const struct circumstances *when, int layer, struct settings settings);
void drover_says_ready(struct world *world, const struct circumstances *when);
/* The status says Ready, and did not before. */
void drover_ends_change(const struct world *world, const struct circumstances *when);

/* What keeps the world from being as the user asks, with no trace of Drover in the engine. NULL if nothing does. */
const char *world_shortfall(const struct world *world);
/* Whether the message names something that no operator could get past. */
bool blocker_is_true(const struct world *world, const char *message);

/* For the checker's own files. */
void check_restart(const struct world *world, const struct circumstances *when, int node);
void check_removal(const struct world *world, const struct circumstances *when, int node);
void check_drain(const struct world *world, int node);
void check_addition(const struct world *world, int node);
void check_last_whole_copy(const struct world *world, int node, const char *action);

/* The checker's questions about the world, which the simulator and the search ask too. */
bool is_stopping(const struct world *world, int node);
int count_placed_masters(const struct world *world);
/* The set whose pods the spec lets stay, or NOBODY. */
int serving_set(const struct world *world, const struct desired_group *group);
const struct desired_group *group_at(const struct world *world, int node); /* or NULL */
bool drops_role(unsigned had, unsigned has);
/* Its last whole copy went with the masters' volumes, although the cluster has outlived that. */
bool is_lost_by_user(const struct world *world, int shard);
bool is_broken(const struct world *world, int node);
/* Its claim is smaller than its group, which must exist, asks for, and cannot grow. */
bool is_outgrown(const struct world *world, int node);
/* The size that new claims of the group are to have, which is more than the manifest's once some have grown. */
int wanted_extra(const struct world *world, const struct desired_group *group);
bool is_to_be_replaced(const struct world *world, int node);
bool was_ever_to_be_replaced(const struct world *world, int node);
bool is_desired(const struct world *world, int node);
bool is_last_of_role(const struct world *world, int node, bool leaves);
bool runs_desired(const struct world *world, int node);

#endif

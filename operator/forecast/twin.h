/* The cluster that a forecast plays on. Whatever can happen in it does, in one tick. */
#ifndef OPERATOR_FORECAST_TWIN_H
#define OPERATOR_FORECAST_TWIN_H

#include "operator/forecast/forecast.h"

/* An engine node, which lasts as long as its data. */
struct twin_node {
    struct node node;
    unsigned roles;
    struct version version;
    bool up;     /* its process runs, and could join */
    bool member; /* and it has */
    bool gone;   /* with its data */
    bool unread; /* it had data before the forecast began, and no shards have been assumed for it yet */
    int copies;
};

/* Its copies' nodes are indices into the twin's, and a copy is active while its node is a member. */
struct twin_shard {
    struct shard shard;
    bool stays_yellow; /* for a reason that only the real engine knows */
};

struct twin {
    struct arena *arena;
    struct forecast *forecast;
    int changes_closed; /* those before it take no more objects */
    int serial;
    int64_t now_ms;
    const struct spec *spec;
    struct journal journal;

    LIST(struct set *) sets;
    LIST(struct set *) stashed;
    LIST(struct pod *) pods;
    LIST(struct claim *) claims;
    LIST(struct set_object *) set_objects;
    LIST(struct disruption_budget) budgets;
    struct startup startup;
    named_list zones; /* of the pods that were there at the start */

    struct engine engine; /* its settings, UUID and voters. `master` is an index into the twin's nodes */
    LIST(struct twin_node) nodes;
    LIST(struct twin_shard) shards;
};

/* Takes the item at `at` out of a LIST. */
#define LIST_DROP(list, at)                                                                                            \
    memmove(at, (at) + 1, sizeof(__typeof__(*(at))) * (size_t)((list).items + --(list).count - (at)))

/* forecast.c */
void twin_note(struct twin *twin, enum change_kind kind, const char *object);
const char *twin_uid(struct twin *twin);

/* twin_kubernetes.c */
void twin_copy_objects(struct twin *twin, const struct view *view);
void twin_show_objects(const struct twin *twin, struct arena *arena, struct view *view);
/* False for a step that is not Kubernetes'. */
bool twin_write_object(struct twin *twin, const struct step *step);

/* twin_controllers.c. Returns whether anything happened, as the other ticks do. */
/* Makes those of a pod's claims that are missing. */
void twin_provide_claims(struct twin *twin, const struct pod *pod);
bool twin_tick_controllers(struct twin *twin);

/* twin_engine.c */
void twin_copy_engine(struct twin *twin, const struct engine *engine);
struct engine twin_show_engine(const struct twin *twin, struct arena *arena, enum depth depth,
                               struct question question);
void twin_write_engine(struct twin *twin, const struct step *step);
bool twin_tick_engine(struct twin *twin);
/* The node with a pod's data, or NULL. */
struct twin_node *twin_node_of(const struct twin *twin, const char *pod);
void twin_start_node(struct twin *twin, const struct pod *pod);

/* twin_shards.c */
void twin_copy_shards(struct twin *twin, const struct engine *engine);
/* For the nodes whose roles have become known since the last call. */
void twin_assume_shards(struct twin *twin);
/* `index_of` gives each of the twin's nodes its index in the engine's, or NO_NODE. */
void twin_show_shards(const struct twin *twin, struct arena *arena, const int *index_of, struct engine *engine);
bool twin_tick_shards(struct twin *twin);

#endif

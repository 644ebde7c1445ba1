/* The simulated cluster on which a forecast runs the planner. The copy functions load it from a real cluster's view,
 * and the view functions give the planner a view of it. In one tick everything happens that can, and each tick
 * function returns whether anything did. */
#ifndef OPERATOR_FORECAST_SIMULATED_CLUSTER_H
#define OPERATOR_FORECAST_SIMULATED_CLUSTER_H

#include "operator/forecast/forecast.h"

/* An engine node. It keeps its ID across restarts, for as long as its data exists. */
struct simulated_node {
    struct node node;
    unsigned roles;
    struct version version;
    bool up;             /* Its process is running. */
    bool member;         /* It has joined the cluster. */
    bool gone;           /* Its data has been deleted. */
    bool shards_unknown; /* It had data before the forecast, and no shards have been assumed for it yet. */
    bool outside;        /* It is on the other side of a move. */
    int copies;
    struct disk_use disk;
    int64_t claimed_bytes; /* `disk` is what the node has with data claims of this size. */
    named_list configured; /* They are the attributes that its group's config gives it. */
};

/* A copy's `node` is an index into the simulated nodes. The copy is active while that node is a member. */
struct simulated_shard {
    struct shard shard;
    struct shard_placement placement; /* It is zeroed if it is not known. */
    bool stays_yellow; /* The real engine leaves a replica unassigned, for a reason that is not simulated. */
};

struct simulated_cluster {
    struct arena *arena;
    struct forecast *forecast;
    int first_change_of_tick; /* The forecast's changes from this index on belong to the current tick. */
    int serial;
    int64_t began_ms, now_ms;
    const struct spec *spec;
    struct journal journal;
    named_list members; /* The journal has these between two rounds. */

    LIST(struct set *) sets;
    LIST(struct set *) saved_sets;
    LIST(struct pod *) pods;
    LIST(struct claim *) claims;
    LIST(struct set_object *) set_objects;
    LIST(struct disruption_budget) budgets;
    struct startup startup;
    named_list zones; /* The zone of each pod that existed at the start. */

    struct engine engine; /* The settings, UUID and voters. Its `master` is an index into `nodes` below. */
    LIST(struct simulated_node) nodes;
    struct node_name *node_names; /* It finds the newest node of a name. */
    LIST(struct simulated_shard) shards;
    struct other_side other;

    node_set_scale_list scales;
    struct watermark low_watermark;
    bool has_shared_disks;       /* Its volumes are directories on larger disks, so a claim's size says nothing. */
    names configured_attributes; /* Some group's config has each of them. */
};

/* Removes the item that `at` points to from a LIST. */
#define LIST_DROP(list, at)                                                                                            \
    memmove(at, (at) + 1, sizeof(__typeof__(*(at))) * (size_t)((list).items + --(list).count - (at)))

/* simulated_cluster.c */
/* Records in the forecast that a change happens to an object. Changes of one kind in one tick are listed together. */
void simulated_record_change(struct simulated_cluster *cluster, enum change_kind kind, const char *object);
const char *simulated_new_uid(struct simulated_cluster *cluster);

/* simulated_kubernetes.c */
void simulated_copy_objects(struct simulated_cluster *cluster, const struct view *view);
void simulated_view_objects(const struct simulated_cluster *cluster, struct arena *arena, struct view *view);
void simulated_write_startup(struct simulated_cluster *cluster, const struct step *step);
void simulated_write_config(struct simulated_cluster *cluster, const struct step *step);
void simulated_write_set(struct simulated_cluster *cluster, const struct step *step);
void simulated_save_set(struct simulated_cluster *cluster, const struct step *step);
void simulated_orphan_set(struct simulated_cluster *cluster, const struct step *step);
void simulated_restore_set(struct simulated_cluster *cluster, const struct step *step);
void simulated_delete_set(struct simulated_cluster *cluster, const struct step *step);
void simulated_scale_set(struct simulated_cluster *cluster, const struct step *step);
void simulated_set_partition(struct simulated_cluster *cluster, const struct step *step);
void simulated_delete_pod(struct simulated_cluster *cluster, const struct step *step);
void simulated_resize_claim(struct simulated_cluster *cluster, const struct step *step);
void simulated_mark_claim(struct simulated_cluster *cluster, const struct step *step);
void simulated_adopt_claim(struct simulated_cluster *cluster, const struct step *step);
void simulated_delete_claim(struct simulated_cluster *cluster, const struct step *step);
void simulated_delete_secret(struct simulated_cluster *cluster, const struct step *step);
void simulated_write_budget(struct simulated_cluster *cluster, const struct step *step);
void simulated_delete_budget(struct simulated_cluster *cluster, const struct step *step);

/* simulated_controllers.c */
/* Creates the claims that a pod lacks. */
void simulated_create_claims(struct simulated_cluster *cluster, const struct pod *pod);
bool simulated_tick_controllers(struct simulated_cluster *cluster);

/* simulated_engine.c */
void simulated_copy_engine(struct simulated_cluster *cluster, const struct engine *engine);
struct engine simulated_view_engine(const struct simulated_cluster *cluster, struct arena *arena, enum depth depth,
                                    struct question question);
bool simulated_tick_engine(struct simulated_cluster *cluster);
/* Returns the node that has a pod's data, or NULL. */
struct simulated_node *simulated_node_of(const struct simulated_cluster *cluster, const char *pod);
void simulated_start_node(struct simulated_cluster *cluster, const struct pod *pod);
void simulated_set_exclude(struct simulated_cluster *cluster, const struct step *step);
void simulated_set_exclude_ids(struct simulated_cluster *cluster, const struct step *step);
void simulated_note_move(struct simulated_cluster *cluster, const struct step *step);
void simulated_set_allocation(struct simulated_cluster *cluster, const struct step *step);
void simulated_set_minimum_masters(struct simulated_cluster *cluster, const struct step *step);
void simulated_exclude_voter(struct simulated_cluster *cluster, const struct step *step);
void simulated_set_remote(struct simulated_cluster *cluster, const struct step *step);
void simulated_clear_voters(struct simulated_cluster *cluster);

/* simulated_deciders.c */
void simulated_learn_attributes(struct simulated_cluster *cluster, struct simulated_node *node, const struct pod *pod);
bool simulated_passes_filters(const struct simulated_cluster *cluster, struct arena *arena,
                              const struct shard_placement *shard, const struct simulated_node *node);
/* Returns the role of the first tier that the shard prefers and that has a node, or 0. */
unsigned simulated_preferred_tier(const struct simulated_cluster *cluster, struct arena *arena,
                                  const struct shard_placement *shard);
void simulated_copy_disks(struct simulated_cluster *cluster);
/* Makes each node's disk follow its claims. A claim that grows by itself counts as if it had. */
void simulated_grow_disks(struct simulated_cluster *cluster);
bool simulated_has_room(const struct simulated_cluster *cluster, const struct simulated_node *node, int64_t bytes);

/* simulated_move.c */
/* Returns the name under which the forecast lists a node. */
const char *simulated_label(const struct simulated_cluster *cluster, const struct simulated_node *node);
/* Marks the nodes that are on the other side of a move, after they have been copied from the engine. */
void simulated_copy_outside(struct simulated_cluster *cluster, const struct engine *engine);
/* Gives the view another side that does all that is asked of it at once. */
void simulated_view_other_side(const struct simulated_cluster *cluster, struct arena *arena, struct view *view);
bool simulated_tick_other_side(struct simulated_cluster *cluster);
/* Returns the view of a target whose source is this cluster. */
struct view simulated_view_as_source(struct simulated_cluster *source, const struct view *target);
/* Records what the other side of a move makes this side do with its pods. */
void simulated_depart(struct simulated_cluster *cluster);

/* simulated_snapshots.c */
/* Gives the view a repository that works, in which every snapshot and restore succeeds at once. */
void simulated_view_snapshots(const struct simulated_cluster *cluster, struct arena *arena, struct view *view);
/* Records the snapshot or restore that a new journal begins. */
void simulated_record_snapshots(struct simulated_cluster *cluster, const struct journal *next);

/* simulated_shards.c */
void simulated_copy_shards(struct simulated_cluster *cluster, const struct engine *engine);
/* Stands in for a routing table that could not be read. Each data node with unknown shards gets one shard, with a
 * replica on the next node of its tier if there is one. */
void simulated_assume_shards(struct simulated_cluster *cluster);
/* Fills in the health and shards of `engine`. `index_of` maps an index into the simulated nodes to an index into
 * engine->nodes, or to NO_NODE. */
void simulated_view_shards(const struct simulated_cluster *cluster, struct arena *arena, const int *index_of,
                           struct engine *engine);
/* Returns the deciders that keep the copy in question from every other node, joined by commas. */
const char *simulated_deciders(const struct simulated_cluster *cluster, struct arena *arena,
                               const struct question *question);
bool simulated_tick_shards(struct simulated_cluster *cluster);

#endif

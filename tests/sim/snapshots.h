/* One snapshot repository, the engine's routes for it, and the checks of the Backups rule. */
#ifndef TESTS_SIM_SNAPSHOTS_H
#define TESTS_SIM_SNAPSHOTS_H

#include "tests/sim/sim.h"

enum model_snapshot_state { IN_PROGRESS, SUCCESS, PARTIAL, DELETED };

struct model_snapshot {
    const char *name;
    const char *metadata; /* It is JSON, or NULL if the user took it. */
    enum model_snapshot_state state;
    int64_t start_ms, end_ms;
    int cluster, resource_life, label;
    int shard_count;   /* Each shard is an index of its own. */
    node_mask copying; /* It ends as PARTIAL if one of these nodes leaves first. */
    bool has_excludes; /* Its global state keeps shards off every node. */
};

struct model_repository {
    LIST(struct model_snapshot) snapshots; /* The oldest comes first. */
    bool broken, refuses_deletions;
    int64_t snapshot_ms; /* A snapshot takes this long, or a random time if it is 0. */
    /* These are from the cluster's state, and so go with the cluster. */
    int cluster;
    const char *backup_settings, *restore_settings; /* Each is JSON, or NULL if it is not registered. */
    uint32_t restoring, restored;                   /* They are masks of shards. */
    int restores, global_restores;
};
extern struct model_repository repository;

/* snapshots.c */
void snapshots_reset(void);
/* Returns false if the path is none of the snapshot API's. */
bool snapshots_serve(struct io_call *call);
/* Ends the snapshots whose time has come or whose nodes have left. Returns one that still runs, or NULL. */
const struct model_snapshot *snapshots_running(void);
/* Returns the members of the cluster state's JSON that tell of running snapshots, or "". */
const char *snapshots_state(void);
/* Returns NULL if the engine refuses it. */
struct model_snapshot *snapshots_take(const char *name, const char *metadata, int64_t length_ms);
int snapshots_count(enum model_snapshot_state state, const char *part_of_name);

/* snapshots_check.c */
/* Returns the members that are not stopping, if there is a snapshot whose rule could be broken. */
node_mask snapshots_members(void);
/* This comes after a write to the API server, with the members from before it. */
void snapshots_check_stops(const struct io *io, node_mask members);
/* This comes before a template is added to the catalog. */
void snapshots_check_template(int set, struct version version);
void snapshots_check_start(const struct io *io, const struct model_snapshot *snapshot);
void snapshots_check_deletion(const struct model_snapshot *snapshot);
/* Returns true if the message says that an upgrade waits for a snapshot, and none could be taken. */
bool snapshots_block(const char *message);
void snapshots_check_rest(void);

#endif

/* What must survive a crash. It is stored in status.journal before the action that it describes. */
#ifndef BUDGET_TYPES_JOURNAL_H
#define BUDGET_TYPES_JOURNAL_H

#include "budget/types/move.h"

/* Names are reused, so an object is remembered with its UID, and an engine node with its ID. */
struct named {
    const char *name, *id;
};
typedef LIST(struct named) named_list;

struct group_number {
    const char *group;
    int64_t number;
};
typedef LIST(struct group_number) group_number_list;

/* A pod whose storage may be given up, because the evidence for it was seen. */
struct removal {
    const char *pod;
    const char *node_id; /* It is for whoever reads the record, and NULL if the pod never joined. */
    named_list claims;
    bool recheck; /* it could hold shards, so its claims go only while every primary is active elsewhere */
};

typedef LIST(struct removal) removal_list;

/* Replica allocation is held back while a wave of pods restarts. */
struct hold {
    bool active;
    enum layer layer;
    const char *previous; /* the user's value in that layer, or NULL */
};

/* A pod whose shards Drover moves by hand before it excludes the pod. */
struct steered_pod {
    const char *pod;
    const char *index; /* With `shard`, it is the last one that was asked to move, or it is NULL. */
    int shard;
    int refusals; /* The engine has refused this many requests in a row. */
};
typedef LIST(struct steered_pod) steered_list;

/* The emptying of the pods that a change removes or rebuilds. */
struct migration_record {
    bool holds_rebalancing; /* The engine's metadata says in which layer, and what the user had there. */
    int pods, copies;       /* This many were left to go at the last progress. */
    int64_t deadline_ms;    /* Rebalancing is held until then, unless there is more progress. */
    steered_list steered;
    int64_t bytes, began_ms; /* The pods had this much when the first shard began to move, or it is 0. */
};

static inline bool migration_is_recorded(const struct migration_record *record)
{
    return record->holds_rebalancing || record->deadline_ms != 0 || record->steered.count > 0 || record->bytes != 0;
}

/* A set that was stopped for hibernation. */
struct hibernated_set {
    const char *set;
    int replicas;
};

enum takeover {
    TAKEOVER_NONE,
    TAKEOVER_BEGUN,   /* what ECK left in the engine has yet to be looked at */
    TAKEOVER_ROLLING, /* some pod of ECK's may still leave a shutdown record */
};

enum {
    MINIMUM_IN_DOUBT = -1,
    MINIMUM_OBSOLETE = -2 /* version 7 leads, and the setting is removed whenever it shows */
};

/* After this long, an exclusion of the same node is the user's. It allows for clocks that differ. */
enum { LATE_EXCLUSION_MS = 15 * 60 * 1000 };

/* An engine can apply a voting exclusion late, after Drover has given it up and cleared the others. */
struct sent_exclusion {
    const char *pod, *voter; /* the second is the node's ID or name, as the engine would list it */
    int64_t sent_ms;
};

/* A snapshot's name is recorded before it is started, so that a retry cannot take a second one. */
struct pending_snapshot {
    const char *name, *request;
    bool for_upgrade;
};

struct good_snapshot {
    const char *name;
    int64_t time_ms;
};

struct failed_snapshot {
    int count; /* It counts the failures since the last success. */
    const char *name, *request, *reason;
    int64_t time_ms;
};

struct backup_record {
    uint64_t repository,
        schedule; /* They are the spec's hashes. The first is recorded before the repository is registered. */
    int64_t scheduled_after_ms; /* The next snapshot is due at the first scheduled time after this. */
    const char *request;        /* It is the last value of the backup annotation that has got its snapshot. */
    bool upgrade_saved;         /* The upgrade that the spec asks for has got its snapshot. */
    struct pending_snapshot pending;
    struct good_snapshot last_success;
    struct failed_snapshot failure;
};

enum restore_state {
    RESTORE_NONE,
    RESTORE_UNCHECKED, /* The resource is new and its cluster is not, so it may have data. */
    RESTORE_WAITING,   /* Some data node has yet to join. */
    RESTORE_CHOOSING,
    RESTORE_GLOBAL_STATE,
    RESTORE_INDICES,
    RESTORE_CLEANING_UP,
    RESTORE_DONE,
    RESTORE_STATES
};

struct restore_record {
    enum restore_state state;
    const char *snapshot;
    named_list existing; /* These indices were there before the restore, with these times of creation. */
    bool accepted; /* The engine has begun, so what is missing now has been deleted since, unless it is outstanding. */
    names outstanding; /* These had their names taken or have failed, and are restored once they have been deleted. */
};

struct journal {
    int64_t counter; /* raised by every write. 0 until the first */

    enum distribution distribution; /* these two are fixed at creation */
    bool security;

    const char *uuid;           /* NULL until the cluster has formed */
    const char *abandoned_uuid; /* of the cluster that the user gave up for lost, or NULL */
    const char *foreign_uuid;   /* of another cluster that the pods were seen to have formed, or NULL */
    names initial_masters;
    bool initial_masters_created; /* it is recorded only so that a view from before that is known to be old */
    bool initial_masters_frozen;
    struct version started; /* the highest that an engine container was seen to start on */
    named_list members;     /* pods that have joined, with their node IDs, or "" where those are unknown */

    names excluded[WRITABLE_LAYERS]; /* our entries in cluster.routing.allocation.exclude._name */
    const char *retiring_master;     /* the pod whose vote we took away */
    LIST(struct sent_exclusion) sent_exclusions;
    int minimum_masters; /* as last seen in effect on Elasticsearch 6.8, MINIMUM_*, or 0 */
    removal_list removals;
    removal_list replacements; /* the same records, of pods that keep their ordinals */
    removal_list reverted;     /* the same records, of pods that are being added again. They permit nothing */

    struct migration_record migration;

    struct hold hold;
    named_list wave;          /* pods that we stopped, or are about to, and that have not come back */
    bool wave_by_partition;   /* the StatefulSet controller is to delete one of them */
    int64_t wave_deadline_ms; /* 0 between waves */
    int64_t wave_ended_ms;
    int unassigned_before_wave; /* shard copies */

    LIST(struct hibernated_set) hibernated;

    enum takeover takeover;
    named_list remotes;     /* the remote clusters that we set, with the seed that was seen in effect, or "" */
    named_list credentials; /* the Secrets that let this cluster into others, as NAMESPACE/NAME. The IDs are "" */

    const char *restart_trigger; /* the last, so that removing the annotation restarts nothing */

    group_number_list counts; /* They are the accepted counts of the groups that follow a NodeSetScale. */
    /* These are the manifest's sizes, in bytes, of the data claims that have since grown by themselves. */
    group_number_list grown_from;

    struct backup_record backup;
    struct restore_record restore;

    struct move_record move;
    const char *cluster_name; /* It is set once the cluster has begun to move here. */
    const char *offered_name; /* It is the cluster.name that a target has to use, while this resource has move-to. */
    const char *origin;       /* It is NAMESPACE/NAME of the resource that created such a cluster, if that is known. */
};

/* The copy's lists are its own, and its strings are borrowed. */
struct journal journal_copy(struct arena *arena, const struct journal *journal);
/* Returns a hash of everything but the counter. */
uint64_t journal_hash(const struct journal *journal);

const struct named *named_find(const named_list *list, const char *name);
void named_set(struct arena *arena, named_list *list, const char *name, const char *id);
void named_remove(named_list *list, const char *name);

const struct group_number *group_number_find(const group_number_list *list, const char *group);
void group_number_set(struct arena *arena, group_number_list *list, const char *group, int64_t number);
void group_number_remove(group_number_list *list, const char *group);

const struct removal *removal_find(const removal_list *list, const char *pod);
void removal_erase(removal_list *list, const char *pod);

/* Records the UUID, which ends the bootstrap. */
void journal_record_uuid(struct journal *journal, const char *uuid);
/* Adds it, and forgets those that can no longer land. */
void journal_record_exclusion(struct arena *arena, struct journal *journal, struct sent_exclusion sent);
static inline bool is_restoring(const struct journal *journal)
{
    return journal->restore.state != RESTORE_NONE && journal->restore.state != RESTORE_DONE;
}

/* Returns the ID under which this pod last joined. An outside node's replica has its ID for a name, which is returned.
 */
const char *journal_node_id(const struct journal *journal, const char *pod);
/* Returns the outside node with this ID, or NULL. */
struct outside_node *journal_outside_node(const struct journal *journal, const char *id);
/* Returns true if Drover has put this pod into the allocation excludes, by its name or by its node's ID. */
bool journal_excludes(const struct journal *journal, const char *pod);

#endif

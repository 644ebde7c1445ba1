/* What this process has found out about a cluster's backups and its restore. A new process finds it out again. */
#ifndef BUDGET_TYPES_BACKUPS_H
#define BUDGET_TYPES_BACKUPS_H

#include "budget/types/journal.h"
#include "crd/snapshots.h"

struct backup_facts {
    uint64_t repository; /* All else is about the repository with this hash. */
    enum registration registration;
    bool listed; /* `snapshots` is current. */
    snapshot_list snapshots;
    enum {
        WRITER_UNASKED,
        WRITER_GONE,
        WRITER_LIVES,
        WRITER_UNSEEN
    } last_writer; /* It is what Kubernetes says of another writer. */
    bool verified;
    bool has_result;     /* A check of the repository has ended, in one way or the other. */
    const char *problem; /* It says why the repository cannot be used, or is NULL. */
    bool problem_is_other_writer;
    const char *deletion_problem; /* It says why an expired snapshot stays, or is NULL. That holds up no new one. */
    bool deletions_wait;          /* One has failed a moment ago. */
    int64_t due_ms;               /* The next scheduled snapshot is due then. It is 0 if there is no schedule. */

    /* These are about the journal's pending snapshot. */
    const char *pending;
    enum snapshot_state pending_state;
    const char *refusal;    /* It says why the snapshot is not going to start, or is NULL. */
    int64_t pending_age_ms; /* This process has known of it for so long. */
    bool has_started;       /* The engine has shown it. */
};

/* It counts a data stream, or a feature's system indices, as one entry, because those are restored as a whole. */
struct restore_progress {
    names missing, missing_features; /* They are to be restored now. */
    names in_the_way;                /* The cluster has others with these names. */
    names failed;                    /* Each has a primary that is not being restored, and is on no node. */
    names outstanding;               /* It is what the journal should have. */
    int primaries, started;
    bool running;
};

struct restore_facts {
    enum restore_state state; /* All else is about this state. */
    bool done;                /* Its work is done. */
    const char *problem;      /* or NULL */
    enum registration registration;
    const char *chosen;               /* It is the snapshot to restore, once one has been found. */
    struct snapshot_content *content; /* or NULL */
    bool snapshot_is_gone;
    bool has_global_state, has_own_settings, accepted;
    bool looked;   /* The last look at the cluster's indices is recent enough to act on. */
    bool compared; /* There has been one, and the next two are from it. */
    named_list existing;
    struct restore_progress progress;
    bool measured;
    int64_t recovered_bytes, total_bytes; /* They cover the primaries that have begun. */
};

#endif

/* What an engine says about repositories, snapshots and restores. esclient/ fills it in and budget/ reads it. */
#ifndef CRD_SNAPSHOTS_H
#define CRD_SNAPSHOTS_H

#include "base/text.h"

#define BACKUP_REPOSITORY "drover"
#define RESTORE_REPOSITORY "drover-restore"

/* This says how the engine has a repository, compared with the spec. */
enum registration {
    REGISTRATION_UNKNOWN,
    REGISTRATION_NONE,
    REGISTRATION_OTHER,
    REGISTRATION_READ_ONLY,
    REGISTRATION_WRITABLE
};

enum snapshot_state { SNAPSHOT_UNKNOWN, SNAPSHOT_MISSING, SNAPSHOT_RUNNING, SNAPSHOT_SUCCESS, SNAPSHOT_FAILED };

/* Drover puts this into the metadata of each snapshot that it takes. It is zeroed for any other. */
struct snapshot_writer {
    uint64_t kubernetes; /* It tells one Kubernetes cluster from another. */
    const char *namespace, *name, *cluster_uuid;
    uint64_t place;  /* It is from the writer's struct repository. */
    int64_t next_ms; /* Its next snapshot is due then. It is 0 if the writer has no schedule. */
};

struct snapshot {
    const char *name;
    enum snapshot_state state;
    const char *state_text; /* It is the engine's word, such as PARTIAL. */
    const char *failure;    /* It is the engine's first reason, or NULL. */
    int64_t start_ms, end_ms;
    struct snapshot_writer writer;
};
/* The newest comes first. */
typedef LIST(struct snapshot) snapshot_list;

/* These are the system indices of one of Elasticsearch's features, which can only be restored together. */
struct feature_state {
    const char *name;
    names indices;
};

struct snapshot_content {
    bool has_global_state;
    int64_t end_ms;
    names indices, data_streams;
    LIST(struct feature_state) features;
};

struct live_index {
    const char *name;
    const char *created; /* It is in milliseconds. A restored index keeps the time that it had in its source. */
    int primaries, started;
    int unassigned; /* It leaves out the primaries that only wait for their turn. */
};

/* This is what a cluster has now. */
struct live_indices {
    LIST(struct live_index) indices;
    names data_streams;
    bool restoring;
};

#endif

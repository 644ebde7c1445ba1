/* Writes passwords, users and roles to OpenSearch's security index. A failure halts nothing else. */
#ifndef OPERATOR_RECONCILE_TASKS_SECURITY_SYNC_H
#define OPERATOR_RECONCILE_TASKS_SECURITY_SYNC_H

#include "operator/reconcile/state/resource.h"

struct security_sync {
    struct resource_state *resource;
    struct security_run *run; /* It is NULL between runs. */
    uint64_t digest;          /* It is a digest of what the last run began from. */
    uint64_t written;         /* It is the ID of the last passwords that the engine took, or 0. */
    char *pod;                /* The last run asked this one. */
    struct users_status status;
    bool must_flush; /* Something may have been written since the nodes last emptied their cache of logins. */
    int failures;
    int64_t due_ms;
};

/* `passwords` is the ID of the built-in users' passwords if they have to be written, or 0. `master` may be NULL. */
void security_sync_start(struct arena *arena, struct security_sync *sync, uint64_t passwords, const char *master);
void security_sync_stop(struct security_sync *sync);

#endif

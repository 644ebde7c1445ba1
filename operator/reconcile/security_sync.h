/* Writes passwords, users and roles to OpenSearch's security index, beside the passes. A failure halts nothing else. */
#ifndef OPERATOR_RECONCILE_SECURITY_SYNC_H
#define OPERATOR_RECONCILE_SECURITY_SYNC_H

#include <stdbool.h>
#include <stdint.h>

struct cluster;

struct security_sync {
    struct security_run *run; /* or NULL */
    uint64_t digest;          /* of what the last run began from */
    uint64_t written;         /* the ID of the last passwords that the engine took, or 0 */
    char *pod;                /* the one that the last run asked */
    char *problem;            /* of the last run, or NULL */
    bool managed;             /* spec.auth or a grant has been used, so the status has a condition for it */
    bool must_flush;          /* something may have been written since the nodes last emptied their cache of logins */
    bool has_result;          /* this process has finished a run */
    int failures;
    int64_t due_ms;
};

/* `passwords` is the ID of the built-in users' passwords if they have to be written, or 0. */
void security_sync_start(struct cluster *cluster, uint64_t passwords);
void security_sync_stop(struct cluster *cluster);

#endif

/* Converts the resource's status between structs and its stored JSON, and works out the next status. */
#ifndef OPERATOR_RECONCILE_STATE_STATUS_H
#define OPERATOR_RECONCILE_STATE_STATUS_H

#include "base/json.h"
#include "budget/plan.h"

/* The last seven conditions are in the status only while they are true. */
enum {
    CONDITION_READY,
    CONDITION_COMPLETE,
    CONDITION_REACHABLE,
    CONDITION_VERSION,
    CONDITION_USERS,  /* It exists only on OpenSearch. */
    CONDITION_BACKUP, /* It exists only with spec.backup. */
    CONDITION_PAUSED,
    CONDITION_WARNINGS,
    CONDITION_TRUSTS,
    CONDITION_SCALING,
    CONDITION_DISK,
    CONDITION_MIGRATION,
    CONDITION_STALLED, /* Flux reads it, to fail a wait that could not end by itself. */
    CONDITION_COUNT
};

/* These are indexed by enum phase and by enum color. */
extern const char *const status_phases[PHASE_MOVED + 1], *const status_healths[COLOR_RED + 1];

struct condition {
    const char *status, *reason, *message;
    const char *since;
};

/* This records that the Services and Secrets were found to be as wanted, so that a new process need not check them
 * again. */
struct checked {
    uint64_t digest; /* It covers their versions and what they were made from. It is 0 if nothing is recorded. */
    int64_t renew_at_ms, expires_ms;
};

struct status {
    struct checked checked;
    const char *health, *phase, *version;
    int64_t available_nodes, observed_generation;
    struct condition conditions[CONDITION_COUNT];
    uint64_t details_hash; /* It is a hash of `details`, without their times. */
    const char *snapshots; /* It is the stored backup.snapshots as JSON, or NULL. */
    /* It has inProgressOperations, monitoringAssociationStatus, backup and restore, and is not read back. */
    json_t *details;
};

/* The condition UsersApplied is made from this. */
struct users_status {
    bool managed;    /* The condition exists only once spec.auth or another cluster's credentials have been used. */
    bool has_result; /* This process has finished an attempt to write the users. */
    char *problem;   /* It says what went wrong in the last attempt, or is NULL. */
};

/* The status tells these things besides the plan. */
struct status_notes {
    int64_t generation;
    names warnings;
    struct checked checked;
    const bool *linked;               /* It has an entry for each enum monitor. */
    const char *trusted;              /* It says who is let in, or is NULL. */
    const struct users_status *users; /* It may be NULL. */
};

struct stored {
    struct status status;
    struct journal journal;
};

/* `status` may be NULL. Fails on a journal that this release cannot read whole. */
int stored_read(struct arena *arena, const json_t *status, struct stored *out, struct error *err);
/* The caller releases the result with json_decref(). */
json_t *stored_write(const struct status *status, const struct journal *journal);

/* Returns what the status should say after a plan. The result borrows from the arguments. The caller releases its
 * details with status_release(). */
struct status status_next(struct arena *arena, const struct status *last, const struct view *view,
                          const struct plan *plan, const struct status_notes *notes);
void status_release(struct status *status);
bool status_equal(const struct status *a, const struct status *b);

#endif

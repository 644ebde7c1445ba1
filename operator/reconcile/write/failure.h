/* Keeps track of the passes that keep failing, and of when to try again. */
#ifndef OPERATOR_RECONCILE_WRITE_FAILURE_H
#define OPERATOR_RECONCILE_WRITE_FAILURE_H

#include "operator/reconcile/state/resource.h"

/* This says why a pass has failed. */
struct pass_error {
    enum failure_kind kind;
    const char *message;
    bool lasting; /* Trying again is not expected to help. */
    int retry_after_s;
    bool may_land_in_engine; /* It was a write to the engine, which has not refused it. */
};

struct failure {
    int count;       /* It counts the passes in a row that have failed. */
    uint64_t action; /* It is a hash of the action that failed last, or 0 once that has succeeded. */
    int64_t retry_at_ms;
    /* The message is set once the failure is worth reporting. Until the retry, passes are then halted: they only report
     * it and undo what can be undone. */
    char *message;
    enum failure_kind kind;
    bool while_halted; /* A halted pass has failed too, so no pass runs before the retry. */
};

/* Counts a failed pass, logs it, and sets the time of the retry. */
void failure_add(struct failure *failure, const struct resource_state *resource, const struct pass_error *error,
                 bool halted);
/* Forgets the count and the message. */
void failure_clear(struct failure *failure);

#endif

/* Tells the user what a plan found, through the status, Events, the log and the metrics. */
#ifndef OPERATOR_RECONCILE_PASS_REPORT_H
#define OPERATOR_RECONCILE_PASS_REPORT_H

#include "operator/reconcile/tasks/tasks.h"
#include "operator/reconcile/write/actions.h"

enum { STATUS_GAP_MS = 2000 }; /* Progress within a phase is written to the status no more often than this. */

struct report {
    struct resource_state *resource;
    const struct tasks *tasks;
    int64_t status_written_ms;
    bool past_creation; /* The cluster has been Ready or been edited, so changes of its status get Events. */

    /* The rest is for the metrics. */
    const char *waits_for; /* It is a reason of the planner's, which is a string literal, or NULL at rest. */
    uint64_t progress;     /* It is a hash of what changes when the work gets on. */
    int64_t waits_since_ms;
    bool left_alone, backup_overdue;
    int shards_to_drain;
    int64_t bytes_left;
};

/* Adds a write of the status and its Events, if it has changed. Returns true if that has been put off. */
bool report_add_status(struct report *report, struct actions *actions, const struct view *view,
                       const struct plan *plan);
/* Adds the write of the plan's journal, and returns the status that goes with it. `failure` is the message of a failure
 * that has been reported and is being retried, or NULL. */
struct status report_add_journal(struct report *report, struct actions *actions, const struct view *view,
                                 const struct plan *plan, const char *failure);
/* Adds the Events for a new status. */
void report_add_events(struct report *report, struct actions *actions, const struct plan *plan,
                       const struct status *status);
/* Adds a write of the status if that still says Ready although a task has begun a change. */
void report_add_end_of_ready(struct report *report, struct actions *actions, const struct view *view,
                             const struct plan *plan);
/* Logs the plan's outcome and updates the metrics. */
void report_outcome(struct report *report, const struct view *view, const struct plan *plan, bool failing);

#endif

/* When a cluster's next pass starts, and what the present one is doing. Only one pass runs at a time. */
#ifndef OPERATOR_RECONCILE_STATE_SCHEDULE_H
#define OPERATOR_RECONCILE_STATE_SCHEDULE_H

#include "operator/io/io.h"

enum activity {
    ACTIVITY_IDLE,
    ACTIVITY_DECIDING,  /* The pass is running now, and has not returned to the event loop. */
    ACTIVITY_READING,   /* It waits for the engine or the API server to answer a read. */
    ACTIVITY_PREPARING, /* It waits for the worker thread to make the Secrets. */
    ACTIVITY_WRITING,   /* It runs its actions. */
};

struct schedule {
    struct io *io;
    struct io_timer *timer; /* It is set only while the activity is idle. */
    int64_t due_ms;         /* This is when the timer fires, or 0 if it is not set. */
    enum activity activity; /* Only schedule_enter() changes this. */
    bool dirty;             /* Another pass was asked for during this one. */
    int64_t changed_ms;     /* This is the time of the last write or event. The older it is, the slower the polling. */
    uint64_t writes[16];    /* These are digests of the last passes that wrote, newest first. */
};

/* `on_due` is called when a pass is to start. It calls schedule_begin_pass() or schedule_free(). */
void schedule_init(struct schedule *schedule, struct io *io, void (*on_due)(void *context), void *context);
void schedule_free(struct schedule *schedule);
/* Asks for a pass no later than the delay. During a pass, it asks for another as soon as that has ended. */
void schedule_wake(struct schedule *schedule, int64_t delay_ms);
/* Asserts that no pass is running, and enters ACTIVITY_DECIDING. */
void schedule_begin_pass(struct schedule *schedule);
/* Changes the activity, and asserts that the new one may follow the old. */
void schedule_enter(struct schedule *schedule, enum activity activity);
/* Remembers the digest of a pass's writes. Returns true if one of the last few passes had the same. */
bool schedule_repeats_writes(struct schedule *schedule, uint64_t digest);

#endif

/* Reads a cluster's engine: health, now and then the disks, then settings, then the state, which must come from the
 * elected master itself. */
#ifndef OPERATOR_RECONCILE_READ_READER_H
#define OPERATOR_RECONCILE_READ_READER_H

#include "esclient/requests.h"
#include "operator/reconcile/state/resource.h"

/* This is a pod as it was when a reading began. */
struct pod_state {
    const char *name;
    uint64_t digest;
};

/* One reading of the engine lives in the reader's arena, until the next begins or the pass ends. */
struct reading {
    struct engine engine;
    enum depth depth;
    struct question question;
    struct io_peer peer; /* It is the pod that is being asked, and in the end the elected master's. */
    struct dialect dialect;
    const char *pod;
    names tried;
    int refusals;         /* It counts the passwords of Drover's that this pod has refused. */
    int tries;            /* It is above 1 if pods changed during an earlier try. */
    uint64_t pod_changes; /* It is the resource's count from when this pod was first asked. */
    LIST(struct pod_state) pods_before;
    names changed_pods;
    int64_t
        queued_ms; /* The state, and the replies after it, have waited this long for their turns on the event loop. */
};

struct reader {
    struct resource_state *resource;
    void (*on_read)(void *context);
    void *context;

    struct arena arena;
    struct reading reading;
    struct io_call *call;

    char *master;    /* It is the pod that answered last, and is asked first. */
    bool locked_out; /* A pod has refused all of Drover's passwords since the engine last answered. */
    struct health last_health;
    int64_t answers_since_ms;    /* One master has answered every reading since this monotonic time, or it is 0. */
    int64_t unassigned_since_ms; /* The counts of inactive shards have been the same since this monotonic time. */
    int64_t
        snapshots_since_ms; /* Every reading of the state since this monotonic time has shown a snapshot, or it is 0. */
    int64_t snapshot_seen_ms; /* The last reading that showed one was at this time. */
    uint64_t nodes_digest;    /* It covers the members and their addresses. */
    int64_t nodes_since_ms;   /* Every reading since this monotonic time has had that digest. */
    enum depth usual_depth;   /* These two are from the last plan. */
    uint64_t checked_pods;
    int64_t landed_by_ms;  /* No write to the engine whose outcome is unknown can land after this. */
    int64_t recheck_at_ms; /* The settings are read again then, even in an idle cluster. It is 0 if none is due. */

    int64_t disks_read_ms;          /* The pods' disks were last asked for at this monotonic time. */
    struct watermark low_watermark; /* It is read only for a spec with `scale`. */

    struct io_call *long_poll;
    uint64_t awaited; /* It is a hash of what the long poll waits for. */
    int64_t long_poll_since_ms;
};

/* Reads the engine into `reading`, and then calls on_read. If no pod can be asked, it does so before it returns. */
void reader_start(struct reader *reader, enum depth depth, struct question question);
/* Asks the pod of the last reading to answer once `wake` has happened, and then asks for a pass. */
void reader_long_poll(struct reader *reader, enum wake wake, int nodes);
/* An engine can apply a write long after its sender has given up or died. This asks for one more reading of the
 * settings once any that has been sent so far has landed. */
void reader_expect_late_write(struct reader *reader, bool may_be_to_engine);
/* Keeps what the next reading and the next view need of this plan. */
void reader_take_plan(struct reader *reader, const struct plan *plan);
/* Returns the last plan's checked_pods, or 0 if that reading is due. */
uint64_t reader_checked_pods(const struct reader *reader);
/* Cancels and frees the reading. A long poll goes on. */
void reader_clear(struct reader *reader);
void reader_free(struct reader *reader);

#endif

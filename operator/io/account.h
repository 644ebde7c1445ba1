/* What each cluster has used of the loop, the worker thread and the API server, and the loop's fair share. */
#ifndef OPERATOR_IO_ACCOUNT_H
#define OPERATOR_IO_ACCOUNT_H

#include "operator/io/io.h"

#include <event2/event.h>

struct io_account {
    struct io *io;
    int claims; /* Its owner has one, and so has each of its timers, calls and jobs. */

    int64_t credit_us, credited_ms; /* It may use this much of the loop without waiting, as of that time. */

    int api_turns;          /* This many of its API requests are under way. */
    uint64_t last_api_turn; /* The higher this is, the more recently one of them started. */

    /* The next poll resumes this TLS session, if it goes to the peer with this digest. It may be NULL. */
    struct ssl_session_st *session;
    uint64_t session_peer;
    int64_t verified_ms; /* A poll last verified a certificate then. */

    int64_t worker_us; /* It grows with the worker's time that it has used. The worker's lock guards it. */
};

/* An event that waits for the loop, because its account has used up its credit. */
struct waiter {
    struct event *event;
    struct waiter *prev, *next; /* `prev` is NULL unless it is in the queue. */
    bool admitted;
};

struct accounts {
    struct io_account common; /* It pays for what belongs to no cluster, and never waits. */
    struct io_account *current;
    int count;
    struct waiter *waiting;
    struct event *admission;
    int64_t rest_until_us; /* No waiter is admitted before this time. */
};

void accounts_init(struct io *io);
void accounts_free(struct io *io);

/* Returns the current account, with a claim that io_account_release() gives up. */
struct io_account *account_claim(struct io *io);
bool account_is_common(const struct io_account *account);

/* Returns true if the event's callback must return now. The event is made active again when its turn has come. */
bool account_must_wait(struct io_account *account, struct waiter *waiter);
/* Takes a waiter out of the queue, if it is there. */
void account_stop_waiting(struct io *io, struct waiter *waiter);

/* A callback runs between these two, with its account as the current one, which pays for the time. */
struct charge {
    struct io_account *account;
    int64_t from_us;
};
struct charge account_begin(struct io_account *account);
void account_end(struct charge charge);

/* Returns the processor time that the calling thread has used. */
int64_t thread_time_us(void);

#endif

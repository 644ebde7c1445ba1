/* The state of the HTTP calls, which call.c and receive.c share. */
#ifndef OPERATOR_IO_CALL_H
#define OPERATOR_IO_CALL_H

#include "base/buf.h"
#include "operator/io/internal.h"
#include "operator/io/poll.h"
#include "operator/io/pool.h"
#include "operator/io/transfer.h"

enum { HTTP_STATUS_OK = 200 };

/* Each kind of traffic has its own connections, so that endless streams cannot use up what ordinary calls need. */
enum traffic { TRAFFIC_ENGINE, TRAFFIC_API, TRAFFIC_STREAM, TRAFFIC_COUNT };

/* Each stage is a list, and every call is on one. */
enum stage {
    STAGE_QUEUED,   /* waits for a login and its turn */
    STAGE_URGENT,   /* waits for a login only */
    STAGE_RUNNING,  /* in a pool */
    STAGE_FINISHED, /* waits for its delivery */
    STAGE_COUNT,
};

struct calls {
    struct io *io;
    struct pool *pools[TRAFFIC_COUNT];
    struct io_call *stages[STAGE_COUNT];
    struct event *dispatch;
    struct ssl_ctx_st *poll_tls; /* It is NULL until the first poll. */
    int64_t engine_pool_used_ms; /* It is 0 while the engines' pool is new. */
    int turns_taken;
    uint64_t turns_given;
    size_t engine_bytes; /* in the bodies of all the engines' replies */

    struct arena arena; /* holds the route */
    struct api_route route;
    struct login_source source;
};

struct io_call {
    struct calls *calls;
    struct io_account *account;
    enum traffic traffic;
    enum stage stage;
    struct io_call *prev, *next;

    struct arena arena; /* holds the request and the failure */
    struct http_request request;
    int64_t start_by_ms;
    io_data_fn *on_data;
    io_reply_fn *on_reply;
    void *context;

    struct pool *pool; /* while running */
    struct transfer transfer;
    struct poll *poll; /* It takes the place of those two. */
    int login_serial;
    bool has_turn;
    char curl_error[CURL_ERROR_SIZE];

    struct http_reply reply;
    struct buf body, streamed;
    int64_t body_since_ms, finished_ms;
    bool headers_ended;
    bool cut; /* the rest of the body is not wanted */
    struct waiter waiter;
    struct event *deadline, *delivery;
    bool delivering, cancelled;
};

#endif

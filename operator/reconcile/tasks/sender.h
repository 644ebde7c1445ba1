/* Sends a task's requests one at a time, beside the passes, so that a slow repository holds up no change.
 *
 * Each goes only to an engine that has just shown the recorded UUID. A write goes only after the API server has shown
 * that the journal and the spec from which it was chosen are current. */
#ifndef OPERATOR_RECONCILE_TASKS_SENDER_H
#define OPERATOR_RECONCILE_TASKS_SENDER_H

#include "operator/reconcile/state/resource.h"

struct sender {
    struct resource_state *resource;
    void (*on_free)(void *context); /* The task may send its next request, or choose again one that was not sent. */
    void (*on_reply)(void *context, const struct http_reply *reply);
    void *context;

    struct io_timer *timer;
    int64_t free_at_ms;
    struct io_call *call;
    struct arena arena; /* It holds the request and the peer. */
    struct http_request request;
    struct io_peer peer;
    const char *uuid;
    int64_t counter;
    uint64_t manifest_hash;
    char *pod;
    int misses; /* It counts the checks in a row that have kept a request from being sent. */
};

/* The first four fields must be set, and the struct must not be moved afterwards. */
void sender_init(struct sender *sender);
/* Returns true if no request is under way, no pause is running, and this process may act on the cluster. */
bool sender_is_free(const struct sender *sender);
/* These two copy their arguments. The second reads a resource from the API server. */
void sender_send(struct sender *sender, struct http_request request);
void sender_get_resource(struct sender *sender, const char *namespace, const char *name);
/* Calls on_free after the delay. With a pause, nothing is sent before that. */
void sender_pause(struct sender *sender, int64_t delay_ms);
void sender_wake(struct sender *sender, int64_t delay_ms);
/* Drops the request and ends the pause. */
void sender_cancel(struct sender *sender);
void sender_free(struct sender *sender);

#endif

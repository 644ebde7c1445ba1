/* Runs a pass's actions in order, stops at a failure, and shows each write to the cache. */
#ifndef OPERATOR_RECONCILE_WRITE_WRITER_H
#define OPERATOR_RECONCILE_WRITE_WRITER_H

#include "operator/reconcile/write/actions.h"
#include "operator/reconcile/write/failure.h"

/* No decision is made while the state of an object is unknown, as it is after a write that got no clear answer. */
struct unknown_object {
    enum kind kind;
    char *name;       /* It is NULL if no object's state is unknown. */
    uint64_t version; /* It is the cached version from when the object was asked for. */
    bool only_text;   /* It is a Secret that the cache knows, and only its certificates are wanted. */
};

struct writer_handlers {
    void (*on_done)(void *context);
    void (*on_failed)(void *context, const struct pass_error *error);
    void (*on_stopped)(void *context); /* This process may no longer act, or the plan is too old. */
    void (*on_reread)(void *context);  /* The unknown object has been read. */
};

struct writer {
    struct resource_state *resource;
    const struct writer_handlers *handlers;
    void *context;

    /* These are borrowed from writer_run() until writer_cancel(). */
    struct actions *actions;
    const struct io_peer *engine;
    int next_action;
    struct io_call *call;
    int64_t fresh_until_ms; /* The first destructive action may start until then. It is 0 once that has started. */
    int outdated_plans;     /* It counts the plans in a row that were dropped for missing that time. */

    int64_t counter_sent; /* It is the counter of the last journal that this process tried to write. */
    struct unknown_object unknown;
    bool text_is_unreadable; /* The last attempt to read a Secret's certificates has failed. */

    struct failure failure;
    int streak; /* It counts the passes in a row that wrote something. */
};

/* Ends by calling on_done, on_failed or on_stopped, which it may do before it returns. `age_ms` is how out of date the
 * plan was when it was made. */
void writer_run(struct writer *writer, struct actions *actions, const struct io_peer *engine, int64_t age_ms);
/* Marks an object's state as unknown, unless another's already is. */
void writer_set_unknown(struct writer *writer, enum kind kind, const char *name);
/* Has a cached Secret read again for its certificates. If that fails, halted passes still run. */
void writer_want_text(struct writer *writer, const char *secret);
/* Reads the unknown object from the API server, and then calls on_reread or on_failed. */
void writer_reread(struct writer *writer);
void writer_cancel(struct writer *writer);
void writer_free(struct writer *writer);

#endif

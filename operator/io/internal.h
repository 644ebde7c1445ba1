/* What the files of operator/io/ share. */
#ifndef OPERATOR_IO_INTERNAL_H
#define OPERATOR_IO_INTERNAL_H

#include "operator/io/account.h"
#include "operator/io/loop.h"

#include <event2/event.h>

/* An event has the normal priority unless it is given another. */
enum { PRIORITY_URGENT, PRIORITY_NORMAL, PRIORITY_COUNT };

/* A fleet that is too large for a connection to each engine keeps an unused one for this long. */
enum { CROWDED_IDLE_S = 15 };

struct io {
    struct loop_options options; /* with the defaults filled in */
    struct event_base *base;
    struct accounts accounts;
    struct calls *calls;
    struct worker *worker; /* NULL until the first job */
    struct event *signal_event;
    void (*on_signal)(void *context);
    void *signal_context;
};

/* Aborts if a library could not allocate the object, as base/mem.h does. */
void *loop_require(void *object) __attribute__((returns_nonnull));
void loop_arm(struct event *timer, int64_t delay_ms);

struct calls *calls_new(struct io *io);
void calls_free(struct calls *calls);    /* accepts NULL */
void worker_free(struct worker *worker); /* accepts NULL */

#endif

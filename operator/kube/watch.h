/* Follows one kind of object: a paged list, then a watch from its version, and a new list whenever that has expired. */
#ifndef OPERATOR_KUBE_WATCH_H
#define OPERATOR_KUBE_WATCH_H

#include "base/buf.h"
#include "operator/io/io.h"
#include "operator/kube/object.h"

struct watch;

/* None of these may stop the watch. */
struct watch_handlers {
    void (*on_list_start)(const struct watch *watch);
    void (*on_list_end)(const struct watch *watch);
    /* Takes the object over. Those that a list shows are marked `listed`. */
    void (*on_object)(const struct watch *watch, struct object *object, bool deleted);
};

struct watch {
    /* For the owner to set before watch_start(). The strings are borrowed. */
    struct io *io;
    enum kind kind;
    const char *namespace; /* NULL for all */
    const char *selector;  /* escaped, or NULL */
    const char *name;      /* of the one object to follow, or NULL */
    const struct watch_handlers *handlers;
    void *context;

    /* For the owner to read. */
    bool synced;      /* a list has ended, and no other has begun */
    bool went_back;   /* that list was older than what came before it, as after a restore of etcd */
    uint64_t version; /* every change up to this one has been handed over */

    int failures; /* in a row */
    bool outage;  /* the last failure was the API server's own, and says nothing about the objects or the rights to them
                   */

    struct io_call *call;
    struct io_timer *timer;
    struct buf line; /* the start of an event whose end has yet to come */
    char *next_page;
    uint64_t known[8]; /* versions that the owner has from elsewhere */
    unsigned known_count;
    bool expired;
    int64_t started_ms;
};

void watch_start(struct watch *watch);
/* The owner has this version of an object already, so its event need not be read. */
void watch_skip(struct watch *watch, uint64_t version);
void watch_stop(struct watch *watch);

#endif

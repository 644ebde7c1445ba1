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
    /* The owner sets these before watch_start(). The strings are borrowed. */
    struct io *io;
    enum kind kind;
    const char *namespace; /* NULL means all namespaces. */
    const char *selector;  /* It is URL-escaped, or NULL. */
    const char *name;      /* It names the one object to watch, or is NULL. */
    const struct watch_handlers *handlers;
    /* It borrows what object_read_identity() makes of an object that cannot be read, and the watch goes on. If it is
     * NULL, such an object fails the list. */
    void (*on_unreadable)(const struct watch *watch, const struct object *identity, bool deleted);
    void (*on_failure)(const struct watch *watch); /* It is called before each retry, and may be NULL. */
    bool is_optional; /* Drover may well lack the right to it, so HTTP 403 is logged once and retried seldom. */
    void *context;

    /* The owner may read these. */
    bool synced;      /* A list has ended, and the watch has kept up since. */
    bool went_back;   /* That list was older than what came before it, as after a restore of etcd. */
    uint64_t version; /* Every change up to this one has been handed over. */

    int failures;    /* It counts the failures in a row. */
    int last_status; /* It is the HTTP status of the last failure, or 0. */
    /* The last failure was the API server's own, and says nothing about the objects or the rights to them. */
    bool outage;
    bool is_streaming; /* The last reply was to a watch request, and not to a list. */
    bool forbidden;    /* A request got HTTP 403, and no list has succeeded since. */

    struct io_call *call;
    struct io_timer *timer;
    struct buf line; /* It holds the start of an event whose end has yet to come. */
    char *next_page;
    int page_objects;
    int failed_streams; /* This many in a row have failed with no event. A list does not reset it. */
    uint64_t known[8];  /* The owner has these versions from elsewhere. */
    unsigned known_count;
    bool expired;
    int64_t started_ms;
};

void watch_start(struct watch *watch);
/* The owner has this version of an object already, so its event need not be read. */
void watch_skip(struct watch *watch, uint64_t version);
/* Lists again, unless a list is due already. The watch stays synced unless that fails. */
void watch_refresh(struct watch *watch);
void watch_stop(struct watch *watch);

#endif

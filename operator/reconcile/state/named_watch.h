/* Watches single objects by name. They have no label of Drover's, so the fleet's watches do not show them. */
#ifndef OPERATOR_RECONCILE_STATE_NAMED_WATCH_H
#define OPERATOR_RECONCILE_STATE_NAMED_WATCH_H

#include "operator/kube/watch.h"
#include "operator/reconcile/state/other_resource.h"

/* This describes the cluster on whose behalf the objects are watched. */
struct named_watch_owner {
    struct io *io;
    const struct site *site;
    const char *namespace;
    void (*on_change)(void *context);
    void *context;
    const char *key; /* It is NAMESPACE/NAME. */
};

struct named_watch {
    struct named_watch *next;
    const struct named_watch_owner *owner;
    size_t *held_bytes; /* It adds up the `bytes` of the objects that the owner holds. */
    enum kind kind;
    char *namespace, *name;
    struct watch watch;
    struct object *object; /* It is a Secret or ConfigMap, or NULL if that does not exist or is unread. */
    /* It has only the links and the consent of an Elasticsearch resource that is not being deleted, or is NULL. */
    struct spec *spec;
    uint64_t spec_digest;
    struct other_resource
        *other;   /* It takes the place of `spec` for the other side of a move, and is NULL otherwise. */
    size_t bytes; /* It is what a Secret or ConfigMap counted towards NAMED_BYTES_MAX when it was last seen. */
    /* Another cluster's Secret may have this many bytes, and counts towards no other limit. Otherwise it is 0. */
    size_t share;
    bool running;
    bool known;  /* The object has been listed since the watch started. */
    bool listed; /* The list that is under way has shown it. */
    bool unread; /* The object is not held, because it is past its limit or comes after one past NAMED_BYTES_MAX. */
};

/* Makes sure that the list `wanted` has an entry for the object, by moving one there from `old` or adding one. */
struct named_watch *named_watch_keep(const struct named_watch_owner *owner, size_t *held_bytes,
                                     struct named_watch **old, struct named_watch **wanted, enum kind kind,
                                     const char *namespace, const char *name);
/* Starts the entry's watch, unless it is running. */
void named_watch_start(struct named_watch *named);
/* Sets the entry's `share`. */
void named_watch_set_share(struct named_watch *named, size_t share);
/* Frees the object. A running watch still follows its size. */
void named_watch_drop(struct named_watch *named);
/* Frees the object, and stops the watch until named_watch_start(). */
void named_watch_pause(struct named_watch *named);
/* Returns false while the watch's first list is still worth waiting for. */
bool named_watch_has_answer(const struct named_watch *named);
struct named_watch *named_watch_find(struct named_watch *list, enum kind kind, const char *namespace, const char *name);
void named_watch_stop_all(struct named_watch **list);

#endif

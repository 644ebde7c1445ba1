/* Watches single objects by name. They have no label of Drover's, so the fleet's watches do not show them. */
#ifndef OPERATOR_RECONCILE_STATE_NAMED_WATCH_H
#define OPERATOR_RECONCILE_STATE_NAMED_WATCH_H

#include "operator/kube/watch.h"

/* This describes the cluster on whose behalf the objects are watched. */
struct named_watch_owner {
    struct io *io;
    const struct site *site;
    const char *namespace;
    void (*on_change)(void *context);
    void *context;
};

struct named_watch {
    struct named_watch *next;
    const struct named_watch_owner *owner;
    char *namespace, *name;
    struct watch watch;
    struct object *object; /* It is NULL if the object does not exist. */
    struct spec *spec;     /* It is set only for an Elasticsearch resource that is not being deleted. */
    bool known;            /* The object has been listed at least once. */
};

/* Makes sure that the list `wanted` has a watch on the object, by moving one there from `old` or starting one. */
struct named_watch *named_watch_keep(const struct named_watch_owner *owner, struct named_watch **old,
                                     struct named_watch **wanted, enum kind kind, const char *namespace,
                                     const char *name);
/* Returns false while the watch's first list is still worth waiting for. */
bool named_watch_has_answer(const struct named_watch *named);
struct named_watch *named_watch_find(struct named_watch *list, enum kind kind, const char *namespace, const char *name);
void named_watch_stop_all(struct named_watch **list);

#endif

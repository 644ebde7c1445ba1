/* Watches on single objects, by name. They have no label of Drover's, so the fleet's watches do not show them. */
#ifndef OPERATOR_RECONCILE_NAMED_WATCH_H
#define OPERATOR_RECONCILE_NAMED_WATCH_H

#include "operator/kube/watch.h"

struct cluster;

struct followed {
    struct followed *next;
    struct cluster *cluster; /* which a change wakes */
    char *namespace, *name;
    struct watch watch;
    struct object *object; /* NULL if it does not exist */
    struct spec *spec;     /* of an Elasticsearch resource that is not being deleted, else NULL */
    bool known;            /* it has been listed */
};

/* Makes sure that `wanted` has a watch on the object. It is moved there from `old`, or started. */
struct followed *named_watch_keep(struct cluster *cluster, struct followed **old, struct followed **wanted,
                                  enum kind kind, const char *namespace, const char *name);
/* False while its first list is still worth waiting for. */
bool named_watch_has_answer(const struct followed *followed);
struct followed *named_watch_find(struct followed *list, enum kind kind, const char *namespace, const char *name);
void named_watch_stop_all(struct followed **list);

#endif

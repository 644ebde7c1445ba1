/* Watches the buckets that this replica serves, and passes each object to the cache of its cluster. */
#ifndef OPERATOR_RECONCILE_FLEET_FLEET_H
#define OPERATOR_RECONCILE_FLEET_FLEET_H

#include "operator/reconcile/fleet/cluster.h"
#include "operator/reconcile/fleet/nodes.h"

struct fleet {
    struct runtime *runtime;
    /* This is called when the caches can no longer be trusted. It must not stop the fleet before it returns. */
    void (*on_stale)(void *context, const char *why);
    void *context;

    /* These exist only between fleet_start() and fleet_stop(). */
    char *selectors[2]; /* The first selects the resources, and the second Drover's own objects. */
    struct watch *watches;
    int watch_count;
    struct nodes nodes;
    /* An object that a cache has left out is found again only by a list. See refresh_incomplete(). */
    struct io_timer *refresh_timer;
    int64_t refreshed_ms, refresh_due_ms; /* Each is 0 if there is none. */
    struct cluster *clusters;             /* It is a hash table, by key. */
};

/* Lists and watches the objects of these buckets. */
void fleet_start(struct fleet *fleet, uint64_t buckets);
void fleet_stop(struct fleet *fleet);
/* Returns true if every watch on the namespace has listed. NULL means all namespaces. */
bool fleet_is_synced(const struct fleet *fleet, const char *namespace);
/* Returns true if some namespace is synced, and so is every other one whose resources Drover may list. A namespace that
 * was deleted has taken Drover's Role with it. */
bool fleet_is_ready(const struct fleet *fleet);

#endif

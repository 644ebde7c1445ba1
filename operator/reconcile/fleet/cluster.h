/* Puts together the parts that the operator keeps for one Elasticsearch resource. Its timers, requests and jobs are
 * charged to its own account, so one that hangs or is costly delays no other. */
#ifndef OPERATOR_RECONCILE_FLEET_CLUSTER_H
#define OPERATOR_RECONCILE_FLEET_CLUSTER_H

#include "operator/reconcile/pass/pass.h"

#include <uthash.h>

struct cluster {
    struct io_account *account;
    struct resource_state resource;
    struct schedule schedule;
    struct reader reader;
    struct writer writer;
    struct tasks tasks;
    struct report report;
    struct pass pass;

    struct fleet *fleet; /* These two are for the fleet that holds it. */
    UT_hash_handle hh;
};

/* Both get the cluster as their context. */
struct cluster_handlers {
    void (*on_due)(void *context);                          /* It is time for a pass. */
    void (*on_reply)(void *context, struct object *object); /* It does the work of resource_take_reply(). */
};

struct cluster *cluster_new(struct runtime *runtime, const char *namespace, const char *name,
                            const struct cluster_handlers *handlers);
void cluster_free(struct cluster *cluster);
/* Asks for a pass after a watch has changed the cached objects of a kind. */
void cluster_changed(struct cluster *cluster, enum kind kind);
/* Returns true while a write waits for its reply. */
bool cluster_is_writing(const struct cluster *cluster);
/* Returns true while a write that got no clear answer may still take effect. */
bool cluster_write_may_land(const struct cluster *cluster);

#endif

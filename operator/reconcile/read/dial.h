/* Works out how to reach the engine in a pod, from the cluster's cached Secrets. The results live in the arena. */
#ifndef OPERATOR_RECONCILE_READ_DIAL_H
#define OPERATOR_RECONCILE_READ_DIAL_H

#include "operator/pki/users.h"
#include "operator/reconcile/state/resource.h"

/* Returns a value of a Secret, or NULL. `owner` is the name of the cluster or of a StatefulSet. */
const char *dial_secret(struct arena *arena, const struct resource_state *resource, const char *owner,
                        const char *suffix, const char *key);
/* Returns the password history in the cached Secret, or NULL. */
const char *dial_cached_history(struct arena *arena, const struct resource_state *resource);
/* Fills in all of the peer but its user and password. */
int dial_pod(struct arena *arena, const struct resource_state *resource, const struct object *pod, struct io_peer *peer,
             struct error *err);
/* Returns the hosts through which the other side of a move can be asked, when no pod of this side answers. */
names dial_other_hosts(struct arena *arena, const struct resource_state *resource);
/* Fills in all of the peer, for one of those hosts. */
int dial_other_side(struct arena *arena, const struct resource_state *resource, const char *host, struct io_peer *peer,
                    struct error *err);
/* Makes the peer show the pod's own transport certificate, which both of its ports accept. */
void dial_add_client_certificate(struct arena *arena, const struct resource_state *resource, const struct object *pod,
                                 struct io_peer *peer);
/* Adds each password that a node may have for a user: first the one in its Secret, then older ones. */
void dial_add_logins(struct arena *arena, const struct resource_state *resource, const char *user, login_list *logins);
/* Returns the first running pod whose name sorts after `name`, or is `name` if `inclusive`. It may return NULL. */
const struct object *dial_next_pod(const struct resource_state *resource, const char *name, bool inclusive);
/* Returns what to tell the user when a node refuses every password that Drover knows. */
const char *dial_describe_lockout(struct arena *arena, const struct resource_state *resource);

#endif

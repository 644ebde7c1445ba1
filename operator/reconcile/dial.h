/* How to reach the engine in a pod, from the cluster's cached Secrets. Results live in the arena. */
#ifndef OPERATOR_RECONCILE_DIAL_H
#define OPERATOR_RECONCILE_DIAL_H

#include "base/error.h"
#include "operator/io/io.h"
#include "operator/pki/users.h"

struct cluster;
struct object;

/* A value of a Secret, or NULL. `owner` is the cluster's name or a set's. */
const char *dial_secret(struct arena *arena, const struct cluster *cluster, const char *owner, const char *suffix,
                        const char *key);
/* Fills in all but the user and password. */
int dial_pod(struct arena *arena, const struct cluster *cluster, const struct object *pod, struct io_peer *peer,
             struct error *err);
/* Adds each password that a node may have for a user: first the one in its Secret, then older ones. */
void dial_add_logins(struct arena *arena, const struct cluster *cluster, const char *user, login_list *logins);
/* The first running pod whose name sorts after `name`, or is `name` if `inclusive`. NULL if there is none. */
const struct object *dial_next_pod(const struct cluster *cluster, const char *name, bool inclusive);
/* What to say when a node refuses every password that Drover knows. */
const char *dial_way_out(struct arena *arena, const struct cluster *cluster);

#endif

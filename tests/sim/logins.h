/* The passwords that the engines accept. Hashing is slow, so they are checked only in a story that asks for it. */
#ifndef SIM_LOGINS_H
#define SIM_LOGINS_H

#include "tests/sim/sim.h"

struct sim_logins {
    const char *late_realm; /* the realm Secret's data as the late pod still has it, or NULL */
    int late_node;          /* NOBODY if every pod is late */
    const char *index;      /* OpenSearch's users, as JSON: {NAME: {hash, opendistro_security_roles, ...}} */
    const char *cached;     /* the same, as the nodes may still have it in their cache of logins */
    bool index_is_down;     /* it refuses every write */
};
extern struct sim_logins sim_logins;

/* From now on the engines check passwords. OpenSearch has the users that release 0.1 gave it. */
void logins_check_from_now(void);
/* The value of a key in one of the cluster's Secrets, or NULL. */
const char *logins_secret(const char *suffix, const char *key);
bool logins_accepted(int node, const char *user, const char *password);
/* Returns true if it has answered: the password is wrong, or the request is about users. */
bool logins_serve(struct io_call *call, int node);

#endif

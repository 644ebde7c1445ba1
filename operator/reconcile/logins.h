/* Follows a change of passwords until every node accepts the new ones. */
#ifndef OPERATOR_RECONCILE_LOGINS_H
#define OPERATOR_RECONCILE_LOGINS_H

#include "base/json.h"
#include "budget/types/view.h"
#include "operator/reconcile/security_sync.h"

struct cluster;

/* How far the report's check has come. After a restart it just begins again. */
struct login_progress {
    uint64_t id;
    enum { LOGINS_ANNOTATING, LOGINS_ASKING } stage;
    struct io_call *call;
    char *pod; /* the one that has its turn in this stage. Those that sort before it are done */
    int login; /* the index of the one that it is being asked for */
    int failures;
    int64_t retry_at_ms;
};

struct logins {
    uint64_t confirmed; /* the ID of the last passwords that every node accepted, or 0 */
    char *history;      /* the last password history that the cache showed, or NULL */
    int refusals;       /* of Drover's passwords, by the pod that observe.c is asking */
    bool locked_out;    /* a pod has refused all of them since the engine last answered */
    struct login_progress progress;
    struct security_sync sync;
};

/* Call this before the engine is read, so that Drover knows the older passwords that a node may want. */
void logins_read_secrets(struct cluster *cluster);
/* Call this only once the pass has compared the Secrets with what they should be. Otherwise an engine could be given
 * the hashes of a damaged realm Secret, whose passwords nobody knows. */
void logins_start(struct cluster *cluster);
struct unfinished logins_unfinished(struct cluster *cluster);
/* If the Secret with the password history has been deleted, adds this process's copy to {NAME: DATA, ...}.
 * Returns `secrets`. */
json_t *logins_restore_history(struct cluster *cluster, json_t *secrets);
/* Whether a request beside the passes may go out now. */
bool logins_may_act(const struct cluster *cluster);
void logins_stop(struct cluster *cluster);

#endif

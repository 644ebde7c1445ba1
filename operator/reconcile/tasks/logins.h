/* Follows a change of passwords until every node accepts the new ones. */
#ifndef OPERATOR_RECONCILE_TASKS_LOGINS_H
#define OPERATOR_RECONCILE_TASKS_LOGINS_H

#include "operator/reconcile/read/reader.h"
#include "operator/reconcile/tasks/secrets_task.h"
#include "operator/reconcile/tasks/security_sync.h"

/* This says how far the check of the new passwords has come. A new process simply begins it again. */
struct login_progress {
    uint64_t id;
    enum { LOGINS_ANNOTATING, LOGINS_ASKING } stage;
    struct io_call *call;
    char *pod; /* It is this pod's turn in this stage. Those that sort before it are done. */
    int login; /* It is the index of the login that is being tried on that pod. */
    int failures;
    int64_t retry_at_ms;
};

struct logins {
    struct resource_state *resource;
    struct secrets_task *secrets;
    struct login_progress progress;
    struct security_sync sync;
};

/* Call this before the engine is read, so that Drover knows the older passwords that a node may want. */
void logins_read_secrets(struct arena *arena, struct logins *logins);
/* Call this only once the pass has compared the Secrets with what they should be. Otherwise an engine could be given
 * the hashes of a damaged realm Secret, whose passwords nobody knows. */
void logins_start(struct arena *arena, struct logins *logins, const struct reader *reader);
struct unfinished logins_unfinished(struct arena *arena, struct logins *logins);
void logins_stop(struct logins *logins);

#endif

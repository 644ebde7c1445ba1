/* Finds out which certificates the nodes serve. Only a pod that is older than its certificate is asked, and only until
 * it shows that certificate. */
#ifndef OPERATOR_RECONCILE_TASKS_SERVED_H
#define OPERATOR_RECONCILE_TASKS_SERVED_H

#include "operator/pki/loaded.h"
#include "operator/reconcile/tasks/secrets_task.h"

struct served {
    struct resource_state *resource;
    const struct secrets_task *secrets;
    struct served_port *ports; /* It is a hash table, by key. */
    struct io_call *call;
    uint64_t asked_key, asked_for; /* These are the call's port, and the fingerprint that it should show. */
};

void served_start(struct served *served);
/* Sets `old_certificates` on the cached pods, for the view. */
void served_mark_pods(const struct served *served);
struct unfinished served_unfinished(struct arena *arena, const struct served *served);
/* Returns true if every node that needs asking has been asked, and none is known to be behind its Secrets. */
bool served_is_current(const struct served *served);
/* Returns the earliest expiry of a certificate that a node was seen to serve, or INT64_MAX. */
int64_t served_expires_ms(const struct served *served);
/* Returns true while some port has yet to show the certificate that is stored for it. */
bool served_is_asking(const struct served *served);
void served_stop(struct served *served);

#endif

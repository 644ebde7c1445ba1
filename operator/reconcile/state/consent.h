/* Gathers the facts for the Tenants rule. The other resource may belong to another replica, so each side watches the
 * other by name: a guest to see the host's consent, and a host to see that its guest still exists and still asks. */
#ifndef OPERATOR_RECONCILE_STATE_CONSENT_H
#define OPERATOR_RECONCILE_STATE_CONSENT_H

#include "operator/reconcile/state/resource.h"

/* Sets `refused` on the spec's links and `standing` on the cached credentials. Returns false until all of that is
 * known. */
bool consent_follow(struct arena *arena, struct resource_state *resource);
/* Returns false for an object of another namespace's cluster that has not given its consent. */
bool consent_covers(struct resource_state *resource, const struct reference *reference);
void consent_add_warnings(struct arena *arena, struct resource_state *resource, names *warnings);
/* Returns a sentence that lists the clusters and applications which this one lets in, or NULL if there are none. */
const char *consent_list_trusted(struct arena *arena, struct resource_state *resource);

#endif

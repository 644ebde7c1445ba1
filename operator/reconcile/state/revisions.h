/* Settles the groups' revisions. They depend on the secure settings, and on what already runs: release 0.1.0 hashed a
 * group as it was spelt, and such a revision stays for as long as the group means the same. */
#ifndef OPERATOR_RECONCILE_STATE_REVISIONS_H
#define OPERATOR_RECONCILE_STATE_REVISIONS_H

#include "operator/pki/secrets.h"
#include "operator/reconcile/state/resource.h"

/* The ConfigMap that remembers which meaning each revision of release 0.1.0 stands for. */
#define SUFFIX_REVISIONS "revisions"

/* Settles the revisions of a valid spec that has no secure settings, and leaves any other spec alone. */
void revisions_keep_in_use(struct resource_state *resource);
/* Settles the revisions of a spec that has secure settings. */
void revisions_mix_secrets(struct resource_state *resource, const struct secrets_input *in);
/* Returns the ConfigMap if it has to be written, or NULL. The caller releases it with json_decref(). */
json_t *revisions_record(const struct resource_state *resource);

#endif

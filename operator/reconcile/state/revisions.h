/* Makes the groups' revisions depend on their secure settings. */
#ifndef OPERATOR_RECONCILE_STATE_REVISIONS_H
#define OPERATOR_RECONCILE_STATE_REVISIONS_H

#include "operator/pki/secrets.h"
#include "operator/reconcile/state/resource.h"

/* Calls keystore_mix() for the resource's spec, with the revisions of its cached sets and pods. */
void revisions_mix_secrets(struct resource_state *resource, const struct secrets_input *in);

#endif

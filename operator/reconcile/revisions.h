#ifndef OPERATOR_RECONCILE_REVISIONS_H
#define OPERATOR_RECONCILE_REVISIONS_H

#include "operator/reconcile/cluster.h"

/* Calls keystore_mix() for the cluster's spec, with the revisions of its cached sets and pods. */
void revisions_mix_secrets(struct cluster *cluster, const struct secrets_input *in);

#endif

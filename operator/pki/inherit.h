/* The passwords, CAs and names that a cluster keeps when it moves to this resource. */
#ifndef OPERATOR_PKI_INHERIT_H
#define OPERATOR_PKI_INHERIT_H

#include "operator/pki/maker.h"

/* These are keys of the Secret in spec.join.secretName, beside those of a certificate. */
#define KEY_SEED_USER "username"
#define KEY_SEED_PASSWORD "password"

/* Returns the suffixes of the source's Secrets that are needed now. */
names inherit_suffixes(struct arena *arena, const struct lineage *lineage);
/* Returns the cluster's own Secrets, with the inherited ones in their places. The caller releases the result with
 * json_decref(). It returns NULL if one is missing that must not be made anew. */
json_t *inherit_existing(struct maker *maker);
/* Returns the data of the source's public HTTP Secret, or NULL. */
const json_t *inherit_http_public(struct maker *maker);
/* Returns the data of the Secret in spec.join.secretName for as long as it counts, or NULL. */
const json_t *inherit_seed_secret(struct maker *maker);

#endif

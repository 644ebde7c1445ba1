/* Makes the groups' revisions follow the secure settings that an engine reads only as it starts. Whoever can read a pod
 * can read its revision, so the settings are hashed under a key that is kept in the cluster's keystore Secret. */
#ifndef OPERATOR_PKI_KEYSTORE_H
#define OPERATOR_PKI_KEYSTORE_H

#include "operator/pki/secrets.h"

typedef LIST(uint64_t) revision_list;

/* Sets each group's revision, and spec->secrets_digest, which secrets_make() needs in order to make a missing key.
 * `in_use` has the revisions of the cluster's sets and pods. It is quick, and needs only `spec`, `existing` and `named`
 * of the input. */
void keystore_mix(struct spec *spec, const struct secrets_input *in, const revision_list *in_use);

#endif

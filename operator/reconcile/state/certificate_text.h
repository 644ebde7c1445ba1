/* Certificates and keys are a quarter of what an idle cluster would keep in memory, and only the job that makes its
 * Secrets reads them. So the cache keeps those Secrets without that text, and the job reads them again first. Their
 * versions and hashes still show any change, and status.checked has the time of the next renewal. */
#ifndef OPERATOR_RECONCILE_STATE_CERTIFICATE_TEXT_H
#define OPERATOR_RECONCILE_STATE_CERTIFICATE_TEXT_H

#include "operator/reconcile/state/resource.h"

/* Takes the object over, and returns it as the resource's cache should keep it. */
struct object *certificate_text_admit(const struct resource_state *resource, struct object *object);
/* Keeps the text from now on. Returns the name of a Secret that has to be read again for that, or NULL. */
const char *certificate_text_require(struct resource_state *resource);
/* Frees the text. Nothing may point into the cached Secrets. */
void certificate_text_drop(struct resource_state *resource);

#endif

/* Certificates and keys are a third of what an idle cluster would keep in memory. They are needed only to make its
 * Secrets, and to show a client certificate to a node. So the cache keeps those Secrets without that text, and a pass
 * reads them again first. Their versions and hashes still show any change, and status.checked has the time of the next
 * renewal. */
#ifndef OPERATOR_RECONCILE_STATE_CERTIFICATE_TEXT_H
#define OPERATOR_RECONCILE_STATE_CERTIFICATE_TEXT_H

#include "operator/reconcile/state/resource.h"

/* Takes the object over, and returns it as the resource's cache should keep it. */
struct object *certificate_text_admit(const struct resource_state *resource, struct object *object);
/* Keeps the text from now on. Returns the name of a Secret that has to be read again for that, or NULL. */
const char *certificate_text_require(struct resource_state *resource);
/* Returns the name of a Secret whose text has been required, or is needed for a node that asks for a client
 * certificate, and has yet to be read again. Returns NULL if there is none. */
const char *certificate_text_missing(struct resource_state *resource);
/* Frees the text, unless the nodes ask for a client certificate. Nothing may point into the cached Secrets. */
void certificate_text_drop(struct resource_state *resource);

#endif

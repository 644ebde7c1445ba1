/* From a resource's JSON to its spec. */
#ifndef CRD_READ_H
#define CRD_READ_H

#include "base/json.h"
#include "crd/spec.h"

/* Accepts any JSON at all, and never returns NULL: what is wrong is among the findings. A resource without a
 * namespace is in "default". The caller releases the result with spec_free(). */
struct spec *spec_read(const json_t *resource);
/* The same under the operator's flags, whose strings it borrows. `last_trigger`, which may be NULL, stands in for a
 * missing restart trigger, so that removing the annotation restarts nothing. */
struct spec *spec_read_at(const json_t *resource, const struct site *site, const char *last_trigger);

#endif

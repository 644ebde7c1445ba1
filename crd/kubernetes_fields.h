/* Checks the keys of the Kubernetes objects that a resource embeds, which the CRD takes without looking at them. */
#ifndef CRD_KUBERNETES_FIELDS_H
#define CRD_KUBERNETES_FIELDS_H

#include "base/json.h"
#include "crd/spec.h"

/* Adds to the findings of `spec`, which was read from `resource`. A misspelling of a known key is an error. Any other
 * unknown key is a warning, since a newer Kubernetes may know it. */
void kubernetes_fields_check(const json_t *resource, struct spec *spec);

#endif

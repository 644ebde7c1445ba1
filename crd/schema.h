/* The field names and types that the API server would enforce, for manifests that have not been through one. */
#ifndef CRD_SCHEMA_H
#define CRD_SCHEMA_H

#include "base/json.h"
#include "crd/spec.h"

/* Parses the binary's copy of deploy/crd.yaml. The caller releases the result with json_decref(). */
json_t *schema_load(void);
/* Adds unknown and missing fields, wrong types and values out of range to the findings of `spec`, which was read from
 * `resource`. Free-form parts, such as a pod template, and `status` are passed over. */
void schema_check(const json_t *crd, const json_t *resource, struct spec *spec);

#endif

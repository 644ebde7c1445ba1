/* The last valid spec, which is kept in a Secret so that certificates are renewed, and access is withdrawn, while the
 * resource is invalid. It has no node sets. */
#ifndef OPERATOR_PKI_LAST_VALID_H
#define OPERATOR_PKI_LAST_VALID_H

#include "budget/types/journal.h"
#include "operator/pki/secrets.h"

/* Adds the spec to the HTTP certificate's Secret, if that is among the output and has room. */
void last_valid_record(const struct spec *spec, struct secrets_output *out);
/* A manifest to make the Secrets from in place of `invalid`, or NULL if there is none. `existing` is as in
 * struct secrets_input. The caller releases the result with json_decref(). */
json_t *last_valid_manifest(const struct spec *invalid, const json_t *existing, const struct journal *journal);
/* Reads such a manifest, or a resource. The caller releases the result with spec_free(). */
struct spec *last_valid_read(const json_t *manifest, const struct site *site);

#endif

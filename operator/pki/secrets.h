/* The Secrets whose content Drover generates: CAs, certificates, passwords and the file realm. */
#ifndef OPERATOR_PKI_SECRETS_H
#define OPERATOR_PKI_SECRETS_H

#include "operator/render/render.h"

struct secrets_input {
    const struct spec *spec;
    set_names sets;
    /* The Secrets that exist: {NAME: {KEY: base64, ...}, ...}. They may be damaged in any way. */
    const json_t *existing;
    int64_t wall_ms;
    unsigned char seed[32]; /* fresh randomness, from which passwords and salts are derived */
};

struct secrets_output {
    /* An array of every Secret that the cluster should have, whole, each after those that it was derived from.
     * Content that is still good is kept byte for byte, so feeding the output back changes nothing. */
    json_t *secrets;
    int64_t renew_at_ms; /* when the same input would first give another answer, or INT64_MAX */
};

/* The names of the Secrets that secrets_make() reads or returns. */
names secrets_names(struct arena *arena, const struct spec *spec, const set_names *sets);

/* May be slow, and may run on any thread. The caller releases out->secrets with json_decref(). */
int secrets_make(const struct secrets_input *in, struct secrets_output *out, struct error *err);

/* An array of the same Secrets with their keys, but every secret value empty. Generates nothing. */
json_t *secrets_outline(const struct spec *spec, const set_names *sets);

#endif

/* Builds lists of trusted certificates in PEM, and keeps them within their limits. Any text may be NULL. */
#ifndef OPERATOR_PKI_BUNDLE_H
#define OPERATOR_PKI_BUNDLE_H

#include "operator/pki/cert.h"
#include "operator/pki/maker.h"

/* Returns true if the text has an unexpired certificate whose key is not `except`'s. */
bool bundle_has_other(const struct maker *maker, const char *text, const X509 *except);
/* Appends those certificates of a text that are valid, that the bundle lacks, and whose key is not `except`'s (or
 * NULL), up to `most`. The output is made again when the first of them expires. */
const char *bundle_add(struct maker *maker, const char *bundle, const char *text, const X509 *except, int most);

struct bundle_source {
    const char *name; /* A warning about it starts with this. */
    const char *text;
    size_t bytes_max;
};
typedef LIST(struct bundle_source) bundle_sources;

/* Joins the sources into one text for bundle_add(). A source that is past its own limit, or that would take the text
 * past `bytes_max`, gets a warning and gives only those certificates that `stored` has already. */
const char *bundle_join(struct maker *maker, const bundle_sources *sources, const char *stored, size_t bytes_max);
/* Returns the data of a Secret with the user's certificates, or NULL with a warning if a key of it has more than
 * `bytes_max` of certificates that are not in `stored`. */
const json_t *bundle_limit_secret(struct maker *maker, const char *path, const char *secret, const char *stored,
                                  size_t bytes_max);

#endif

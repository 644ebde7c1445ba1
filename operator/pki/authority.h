/* A CA and its leaves, as they are kept in Secrets. */
#ifndef OPERATOR_PKI_AUTHORITY_H
#define OPERATOR_PKI_AUTHORITY_H

#include "operator/pki/cert.h"
#include "operator/pki/maker.h"

struct authority {
    const char *secret, *common_name;
    X509 *cert;    /* NULL if the Secret is lost or damaged */
    EVP_PKEY *key; /* NULL until something is signed */
    const char *cert_text, *key_text;
};

struct leaf {
    const char *secret, *common_name;
    GENERAL_NAMES *alt_names; /* those that it should have */
    X509 *cert;               /* NULL if it is missing, damaged, expired, or does not match its key */
    const char *cert_text, *key_text, *trusted_text;
};

/* `purpose` is "http" or "transport". Release with authority_close(). */
struct authority authority_open(struct maker *maker, const char *suffix, const char *purpose);
/* Creates the CA if it is lost, renews it if it is due, and adds its Secret to the output. */
int authority_settle(struct maker *maker, struct authority *ca);
void authority_close(struct authority *ca);

/* The common name is its first alternative name. Release with leaf_close(). */
struct leaf leaf_open(struct maker *maker, const char *secret, const char *common_name);
/* Adds the subjectAltNames at a path of the resource's spec. */
int leaf_add_user_names(struct maker *maker, struct leaf *leaf, const json_t *spec, const char *path);
/* It has the right names, and is not close to expiry. */
bool leaf_is_current(const struct maker *maker, const struct leaf *leaf);
/* Whether a CA in the leaf's own ca.crt, other than `except` (or NULL), signed it. If so, says when that CA is due. */
bool leaf_has_other_issuer(const struct maker *maker, const struct leaf *leaf, X509 *except, int64_t *due_ms);
/* Issues a new key and certificate, unless the leaf is current and from this very CA certificate. */
int leaf_settle(struct maker *maker, struct leaf *leaf, struct authority *ca);
/* Writes the leaf's three texts into a Secret's data. */
void leaf_write(struct maker *maker, const struct leaf *leaf, json_t *data);
void leaf_close(struct leaf *leaf);

#endif

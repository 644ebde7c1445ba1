/* A CA and its leaves, as they are kept in Secrets. */
#ifndef OPERATOR_PKI_AUTHORITY_H
#define OPERATOR_PKI_AUTHORITY_H

#include "operator/pki/bundle.h"
#include "operator/pki/cert.h"
#include "operator/pki/maker.h"

#define KEY_SOURCE "source" /* there while the HTTP certificate or its CA is the user's */

struct authority {
    const char *secret, *common_name;
    X509 *cert;    /* NULL if the Secret is lost or damaged */
    EVP_PKEY *key; /* NULL until something is signed */
    const char *cert_text, *key_text;
    const char *users_bundle; /* all the certificates of a CA that the user supplied, else NULL */
    bool created, signed_now; /* by this run */
    /* Some node may still have a certificate from an earlier CA. The CA's Secret records that from its first write,
     * because the earlier CA itself may have been lost with the other Secrets. */
    bool replacing;
};

struct leaf {
    const char *secret, *common_name;
    GENERAL_NAMES *alt_names; /* those that it should have */
    /* These are worth no restart, such as the ones that only one set's nodes need. */
    GENERAL_NAMES *set_names;
    X509 *cert; /* NULL if it is missing, damaged, expired, or does not match its key */
    const char *cert_text, *key_text, *trusted_text;
    bool trust_is_new;  /* ca.crt counts as changed now, whatever the Secret had */
    bool old_is_enough; /* it was reissued, but a running node may as well keep the one before */
};

/* `purpose` is "http" or "transport". Release with authority_close(). */
struct authority authority_open(struct maker *maker, const char *suffix, const char *purpose);
/* The user's, from these keys of a Secret's data. It has no `cert` unless they hold a valid CA and its key. */
struct authority authority_supplied(struct maker *maker, const char *secret, const json_t *data, const char *cert_key,
                                    const char *private_key);
/* Unless it is the user's: creates the CA if it is lost, and renews it if it is due. */
int authority_settle(struct maker *maker, struct authority *ca);
/* Unless it is the user's, adds its Secret to the output. */
void authority_write(struct maker *maker, const struct authority *ca);
/* The ID of the check that every node does what `claim` says about this CA. */
uint64_t authority_check_id(const struct authority *ca, const char *claim);
void authority_close(struct authority *ca);

/* The common name is its first alternative name. Release with leaf_close(). */
struct leaf leaf_open(struct maker *maker, const char *secret, const char *common_name);
/* Adds the subjectAltNames at a path of the resource's spec, last of all. If one is malformed, or no edit is being
 * carried out, the leaf keeps the names that it has. So it does if they are too many for `copies` certificates. */
void leaf_add_user_names(struct maker *maker, struct leaf *leaf, const char *path, int copies);
/* It has the right names, and is not close to expiry. */
bool leaf_is_current(const struct maker *maker, const struct leaf *leaf);
/* The valid CA in the leaf's own ca.crt that signed it, unless `except` did. The caller releases it with X509_free().
 */
X509 *leaf_other_issuer(const struct maker *maker, const struct leaf *leaf, X509 *except);
/* Issues a new key and certificate, unless the leaf is current and from this very CA certificate. */
int leaf_settle(struct maker *maker, struct leaf *leaf, struct authority *ca);
/* Writes the leaf's three texts into a Secret's data. */
void leaf_write(struct maker *maker, const struct leaf *leaf, json_t *data);
/* Writes only ca.crt, with the time of its last change. */
void leaf_write_trust(struct maker *maker, const struct leaf *leaf, json_t *data);
void leaf_close(struct leaf *leaf);

#endif

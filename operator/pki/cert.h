/* Certificates and keys over OpenSSL. Text is PEM, and readers accept NULL or any bytes. */
#ifndef OPERATOR_PKI_CERT_H
#define OPERATOR_PKI_CERT_H

#include "base/error.h"
#include "crd/site.h"

#include <openssl/x509v3.h>
#include <stdbool.h>
#include <stdint.h>

struct cert_request {
    const char *common_name, *unit;
    GENERAL_NAMES *alt_names; /* NULL for a CA */
    X509 *renews;             /* a CA whose subject and key identifier are kept, or NULL */
    EVP_PKEY *key;
    X509 *issuer; /* NULL for a CA, which signs itself */
    EVP_PKEY *issuer_key;
    struct lifetime lifetime;
    int64_t now_ms;
};

/* These give NULL on failure. The caller releases a result with X509_free() or EVP_PKEY_free(). */
X509 *cert_issue(const struct cert_request *request, struct error *err);
X509 *cert_read(const char *text); /* the first */
EVP_PKEY *cert_key_new(void);
EVP_PKEY *cert_key_read(const char *text);
/* Never NULL. The caller releases the result with cert_free_all(). */
STACK_OF(X509) * cert_read_all(const char *text);
void cert_free_all(STACK_OF(X509) * certs);

char *cert_text(struct arena *arena, X509 *cert);
char *cert_key_text(struct arena *arena, EVP_PKEY *key); /* PKCS#8 */

/* Tells one certificate from another, and is never 0. It is no defence against a forgery. */
uint64_t cert_fingerprint(const X509 *cert);
/* Exact for a certificate of Drover's, which is valid from a little earlier. */
int64_t cert_issued_ms(const X509 *cert);
int64_t cert_expires_ms(const X509 *cert);
int64_t cert_renew_at_ms(const X509 *cert, struct lifetime lifetime);
bool cert_is_valid_at(const X509 *cert, int64_t now_ms);
/* Not valid, or close to expiry. */
bool cert_is_due(const X509 *cert, struct lifetime lifetime, int64_t now_ms);
bool cert_shares_key(const X509 *cert, const X509 *other);

bool cert_is_signed_by(X509 *cert, X509 *issuer);
bool cert_has_key(const X509 *cert, const char *key_text);
bool cert_has_alt_names(const X509 *cert, const GENERAL_NAMES *alt_names);
/* Returns true if it has each of `alt_names` that is not in `except`, which may be NULL. It may have more. */
bool cert_covers_alt_names(const X509 *cert, const GENERAL_NAMES *alt_names, const GENERAL_NAMES *except);
/* `type` is GEN_DNS, GEN_IPADD or GEN_OTHERNAME. False if the value is not of that type. */
bool cert_add_alt_name(GENERAL_NAMES *alt_names, int type, const char *value);

#endif

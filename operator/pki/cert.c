#include "operator/pki/cert.h"

#include "base/json.h"

#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <string.h>

enum { BACKDATE_S = 600, SERIAL_BITS = 127 };

static BIO *reader(const char *text)
{
    return BIO_new_mem_buf(text_or(text, ""), -1);
}

/* With no passphrase given, OpenSSL would ask the terminal for that of an encrypted block. */
static char no_passphrase[] = "";

X509 *cert_read(const char *text)
{
    BIO *bio = reader(text);
    X509 *cert = PEM_read_bio_X509(bio, NULL, NULL, no_passphrase);
    BIO_free(bio);
    return cert;
}

STACK_OF(X509) * cert_read_all(const char *text)
{
    STACK_OF(X509) *certs = sk_X509_new_null();
    BIO *bio = reader(text);
    for (X509 *cert; (cert = PEM_read_bio_X509(bio, NULL, NULL, no_passphrase)) != NULL;)
        sk_X509_push(certs, cert);
    BIO_free(bio);
    return certs;
}

void cert_free_all(STACK_OF(X509) * certs)
{
    sk_X509_pop_free(certs, X509_free);
}

EVP_PKEY *cert_key_new(void)
{
    return EVP_EC_gen("P-256");
}

EVP_PKEY *cert_key_read(const char *text)
{
    BIO *bio = reader(text);
    EVP_PKEY *key = PEM_read_bio_PrivateKey(bio, NULL, NULL, no_passphrase);
    BIO_free(bio);
    return key;
}

static char *take_text(struct arena *arena, BIO *bio)
{
    char *data = NULL;
    long bytes = BIO_get_mem_data(bio, &data);
    char *text = bytes > 0 ? arena_copy(arena, data, (size_t)bytes) : arena_string(arena, "");
    BIO_free(bio);
    return text;
}

char *cert_text(struct arena *arena, X509 *cert)
{
    BIO *bio = BIO_new(BIO_s_mem());
    PEM_write_bio_X509(bio, cert);
    return take_text(arena, bio);
}

char *cert_key_text(struct arena *arena, EVP_PKEY *key)
{
    BIO *bio = BIO_new(BIO_s_mem());
    PEM_write_bio_PrivateKey(bio, key, NULL, NULL, 0, NULL, NULL);
    return take_text(arena, bio);
}

static int64_t unix_ms(const ASN1_TIME *time)
{
    struct tm parts;
    return ASN1_TIME_to_tm(time, &parts) == 1 ? (int64_t)timegm(&parts) * 1000 : 0;
}

uint64_t cert_fingerprint(const X509 *cert)
{
    const ASN1_BIT_STRING *signature = NULL;
    X509_get0_signature(&signature, NULL, cert);
    return hash_bytes(HASH_START, signature->data, (size_t)signature->length) | 1;
}

int64_t cert_issued_ms(const X509 *cert)
{
    return unix_ms(X509_get0_notBefore(cert)) + (int64_t)BACKDATE_S * 1000;
}

int64_t cert_expires_ms(const X509 *cert)
{
    return unix_ms(X509_get0_notAfter(cert));
}

int64_t cert_renew_at_ms(const X509 *cert, struct lifetime lifetime)
{
    return cert_expires_ms(cert) - lifetime_settle(lifetime).renew_before_ms;
}

bool cert_is_valid_at(const X509 *cert, int64_t now_ms)
{
    return unix_ms(X509_get0_notBefore(cert)) <= now_ms && now_ms < cert_expires_ms(cert);
}

bool cert_is_due(const X509 *cert, struct lifetime lifetime, int64_t now_ms)
{
    return !cert_is_valid_at(cert, now_ms) || now_ms >= cert_renew_at_ms(cert, lifetime);
}

bool cert_shares_key(const X509 *cert, const X509 *other)
{
    return ASN1_STRING_cmp(X509_get0_pubkey_bitstr(cert), X509_get0_pubkey_bitstr(other)) == 0;
}

bool cert_is_signed_by(X509 *cert, X509 *issuer)
{
    return X509_check_issued(issuer, cert) == X509_V_OK && X509_verify(cert, X509_get0_pubkey(issuer)) == 1;
}

/* Returns the private scalar of a PKCS#8 elliptic-curve key, which is the second field of RFC 5915's ECPrivateKey.
 * Returns NULL for any other text. */
static BIGNUM *read_ec_scalar(const char *text)
{
    BIO *bio = reader(text);
    PKCS8_PRIV_KEY_INFO *info = PEM_read_bio_PKCS8_PRIV_KEY_INFO(bio, NULL, NULL, no_passphrase);
    BIO_free(bio);
    const unsigned char *der = NULL;
    int bytes = 0;
    ASN1_SEQUENCE_ANY *fields = NULL;
    if (info != NULL && PKCS8_pkey_get0(NULL, &der, &bytes, NULL, info) == 1)
        fields = d2i_ASN1_SEQUENCE_ANY(NULL, &der, bytes);
    const ASN1_TYPE *field = sk_ASN1_TYPE_value(fields, 1);
    BIGNUM *scalar = NULL;
    if (field != NULL && ASN1_TYPE_get(field) == V_ASN1_OCTET_STRING)
        scalar = BN_bin2bn(field->value.octet_string->data, field->value.octet_string->length, NULL);
    sk_ASN1_TYPE_pop_free(fields, ASN1_TYPE_free);
    PKCS8_PRIV_KEY_INFO_free(info);
    return scalar;
}

static bool p256_scalar_matches(const X509 *cert, const BIGNUM *scalar)
{
    EC_GROUP *curve = EC_GROUP_new_by_curve_name(NID_X9_62_prime256v1);
    EC_POINT *point = EC_POINT_new(curve);
    const ASN1_BIT_STRING *public = X509_get0_pubkey_bitstr(cert);
    unsigned char derived[65];
    bool matches =
        point != NULL && public != NULL && public->length == sizeof(derived) &&
        EC_POINT_mul(curve, point, scalar, NULL, NULL, NULL) == 1 &&
        EC_POINT_point2oct(curve, point, POINT_CONVERSION_UNCOMPRESSED, derived, sizeof(derived), NULL) != 0 &&
        memcmp(derived, public->data, sizeof(derived)) == 0;
    EC_POINT_free(point);
    EC_GROUP_free(curve);
    return matches;
}

static bool loaded_key_matches(const X509 *cert, const char *key_text)
{
    EVP_PKEY *key = cert_key_read(key_text);
    bool matches = key != NULL && X509_check_private_key(cert, key) == 1;
    EVP_PKEY_free(key);
    return matches;
}

/* OpenSSL 3.0 needs about 450 microseconds of CPU to load a private key, and deriving the public key from a P-256
 * scalar needs about 25. Each check of a cluster's Secrets reads all of its keys, so only other kinds are loaded. */
bool cert_has_key(const X509 *cert, const char *key_text)
{
    const ASN1_BIT_STRING *public = X509_get0_pubkey_bitstr(cert);
    BIGNUM *scalar = public != NULL && public->length == 65 ? read_ec_scalar(key_text) : NULL;
    bool matches = scalar != NULL ? p256_scalar_matches(cert, scalar) : loaded_key_matches(cert, key_text);
    BN_clear_free(scalar);
    return matches;
}

/* Returns how many of the names were not in the set yet. The set's keys are the names in DER. */
static size_t add_names(json_t *set, const GENERAL_NAMES *alt_names)
{
    size_t before = json_object_size(set);
    for (int i = 0; i < sk_GENERAL_NAME_num(alt_names); i++) {
        unsigned char *der = NULL;
        int bytes = i2d_GENERAL_NAME(sk_GENERAL_NAME_value(alt_names, i), &der);
        if (bytes > 0)
            json_object_setn_new_nocheck(set, (const char *)der, (size_t)bytes, json_true());
        OPENSSL_free(der);
    }
    return json_object_size(set) - before;
}

static bool includes(const GENERAL_NAMES *whole, const GENERAL_NAMES *part, const GENERAL_NAMES *except)
{
    json_t *set = json_object();
    add_names(set, whole);
    add_names(set, except);
    bool all = add_names(set, part) == 0;
    json_decref(set);
    return all;
}

bool cert_has_alt_names(const X509 *cert, const GENERAL_NAMES *alt_names)
{
    GENERAL_NAMES *own = X509_get_ext_d2i(cert, NID_subject_alt_name, NULL, NULL);
    bool same = includes(own, alt_names, NULL) && includes(alt_names, own, NULL);
    GENERAL_NAMES_free(own);
    return same;
}

bool cert_covers_alt_names(const X509 *cert, const GENERAL_NAMES *alt_names, const GENERAL_NAMES *except)
{
    GENERAL_NAMES *own = X509_get_ext_d2i(cert, NID_subject_alt_name, NULL, NULL);
    bool covers = includes(own, alt_names, except);
    GENERAL_NAMES_free(own);
    return covers;
}

static bool is_visible_ascii(const char *text)
{
    for (const unsigned char *c = (const unsigned char *)text; *c != '\0'; c++) {
        if (*c <= ' ' || *c > '~')
            return false;
    }
    return true;
}

bool cert_add_alt_name(GENERAL_NAMES *alt_names, int type, const char *value)
{
    if (text_is_empty(value) || !is_visible_ascii(value))
        return false;
    GENERAL_NAME *name = a2i_GENERAL_NAME(NULL, NULL, NULL, type, value, 0);
    return name != NULL && sk_GENERAL_NAME_push(alt_names, name) > 0;
}

/* Naming the string's type skips OpenSSL's limit of 64 characters, which a cluster in a long namespace exceeds. */
static bool add_name_entry(X509 *cert, int nid, const char *value)
{
    return X509_NAME_add_entry_by_NID(X509_get_subject_name(cert), nid, V_ASN1_UTF8STRING, (const unsigned char *)value,
                                      -1, -1, 0) == 1;
}

static bool set_names(X509 *cert, const struct cert_request *request)
{
    bool named = request->renews != NULL ? X509_set_subject_name(cert, X509_get_subject_name(request->renews)) == 1
                                         : add_name_entry(cert, NID_organizationalUnitName, request->unit) &&
                                               add_name_entry(cert, NID_commonName, request->common_name);
    return named &&
           X509_set_issuer_name(cert, X509_get_subject_name(request->issuer != NULL ? request->issuer : cert)) == 1;
}

static bool set_serial(X509 *cert)
{
    BIGNUM *number = BN_new();
    bool done = number != NULL && BN_rand(number, SERIAL_BITS, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) == 1 &&
                BN_to_ASN1_INTEGER(number, X509_get_serialNumber(cert)) != NULL;
    BN_free(number);
    return done;
}

static bool set_validity(X509 *cert, const struct cert_request *request)
{
    time_t now = (time_t)(request->now_ms / 1000);
    long valid_s = (long)(lifetime_settle(request->lifetime).valid_ms / 1000);
    return ASN1_TIME_adj(X509_getm_notBefore(cert), now, 0, -BACKDATE_S) != NULL &&
           ASN1_TIME_adj(X509_getm_notAfter(cert), now, 0, valid_s) != NULL;
}

static bool add_extension(X509 *cert, X509 *issuer, int nid, const char *value)
{
    X509V3_CTX context = {0};
    X509V3_set_ctx(&context, issuer, cert, NULL, NULL, 0);
    X509_EXTENSION *extension = X509V3_EXT_nconf_nid(NULL, &context, nid, value);
    bool added = extension != NULL && X509_add_ext(cert, extension, -1) == 1;
    X509_EXTENSION_free(extension);
    return added;
}

static bool add_ca_extensions(X509 *cert, const X509 *renews)
{
    int kept = renews != NULL ? X509_get_ext_by_NID(renews, NID_subject_key_identifier, -1) : -1;
    return add_extension(cert, cert, NID_basic_constraints, "critical,CA:TRUE") &&
           add_extension(cert, cert, NID_key_usage, "critical,digitalSignature,keyCertSign,cRLSign") &&
           (kept >= 0 ? X509_add_ext(cert, X509_get_ext(renews, kept), -1) == 1
                      : add_extension(cert, cert, NID_subject_key_identifier, "hash"));
}

static bool add_leaf_extensions(X509 *cert, const struct cert_request *request)
{
    X509 *issuer = request->issuer;
    return add_extension(cert, issuer, NID_basic_constraints, "critical,CA:FALSE") &&
           add_extension(cert, issuer, NID_key_usage, "critical,digitalSignature") &&
           add_extension(cert, issuer, NID_ext_key_usage, "serverAuth,clientAuth") &&
           add_extension(cert, issuer, NID_subject_key_identifier, "hash") &&
           (X509_get0_subject_key_id(issuer) == NULL ||
            add_extension(cert, issuer, NID_authority_key_identifier, "keyid")) &&
           X509_add1_ext_i2d(cert, NID_subject_alt_name, request->alt_names, 0, X509V3_ADD_DEFAULT) == 1;
}

X509 *cert_issue(const struct cert_request *request, struct error *err)
{
    ERR_clear_error();
    bool ca = request->issuer == NULL;
    EVP_PKEY *signer = ca ? request->key : request->issuer_key;
    X509 *cert = X509_new();
    if (cert != NULL && request->key != NULL && signer != NULL && X509_set_version(cert, X509_VERSION_3) == 1 &&
        set_serial(cert) && set_validity(cert, request) && set_names(cert, request) &&
        X509_set_pubkey(cert, request->key) == 1 &&
        (ca ? add_ca_extensions(cert, request->renews) : add_leaf_extensions(cert, request)) &&
        X509_sign(cert, signer, EVP_sha256()) > 0)
        return cert;

    error_set(err, "cannot sign a certificate for %s: %s", request->common_name,
              text_or(ERR_reason_error_string(ERR_get_error()), "no usable key"));
    X509_free(cert);
    return NULL;
}

#include "operator/pki/authority.h"

struct authority authority_open(struct maker *maker, const char *suffix, const char *purpose)
{
    struct authority ca = {
        .secret = maker_name(maker, suffix),
        .common_name = arena_printf(&maker->arena, "%s-%s", maker->in->spec->name, purpose),
    };
    ca.key_text = maker_read(maker, ca.secret, KEY_PRIVATE);
    X509 *cert = cert_read(maker_read(maker, ca.secret, KEY_CERT));
    if (cert != NULL && X509_check_ca(cert) != 0 && cert_has_key(cert, ca.key_text)) {
        ca.cert = cert;
        ca.cert_text = cert_text(&maker->arena, cert);
    } else {
        X509_free(cert);
    }
    return ca;
}

static EVP_PKEY *signing_key(struct authority *ca)
{
    if (ca->key == NULL)
        ca->key = ca->cert != NULL ? cert_key_read(ca->key_text) : cert_key_new();
    return ca->key;
}

static int sign_self(struct maker *maker, struct authority *ca)
{
    const struct cert_request request = {
        .common_name = ca->common_name,
        .unit = maker->in->spec->name,
        .renews = ca->cert,
        .key = signing_key(ca),
        .now_ms = maker->in->wall_ms,
    };
    X509 *cert = cert_issue(&request, maker->err);
    if (cert == NULL)
        return error_wrap(maker->err, "Secret %s", ca->secret);
    if (ca->cert == NULL)
        ca->key_text = cert_key_text(&maker->arena, ca->key);
    X509_free(ca->cert);
    ca->cert = cert;
    ca->cert_text = cert_text(&maker->arena, cert);
    return 0;
}

int authority_settle(struct maker *maker, struct authority *ca)
{
    bool due = ca->cert == NULL || cert_is_due(ca->cert, maker->in->wall_ms);
    if (due && sign_self(maker, ca) != 0)
        return -1;
    json_t *data = maker_add(maker, ca->secret, NULL);
    object_set_encoded(data, KEY_CERT, due ? ca->cert_text : maker_read(maker, ca->secret, KEY_CERT));
    object_set_encoded(data, KEY_PRIVATE, ca->key_text);
    maker_wake_at(maker, cert_renew_at_ms(ca->cert));
    return 0;
}

void authority_close(struct authority *ca)
{
    X509_free(ca->cert);
    EVP_PKEY_free(ca->key);
}

struct leaf leaf_open(struct maker *maker, const char *secret, const char *common_name)
{
    struct leaf leaf = {
        .secret = secret,
        .common_name = common_name,
        .alt_names = GENERAL_NAMES_new(),
        .cert_text = maker_read(maker, secret, KEY_CERT),
        .key_text = maker_read(maker, secret, KEY_PRIVATE),
        .trusted_text = maker_read(maker, secret, KEY_TRUSTED),
    };
    cert_add_alt_name(leaf.alt_names, GEN_DNS, common_name);
    X509 *cert = cert_read(leaf.cert_text);
    if (cert != NULL && cert_is_valid_at(cert, maker->in->wall_ms) && cert_has_key(cert, leaf.key_text))
        leaf.cert = cert;
    else
        X509_free(cert);
    return leaf;
}

int leaf_add_user_names(struct maker *maker, struct leaf *leaf, const json_t *spec, const char *path)
{
    size_t index;
    json_t *entry;
    json_array_foreach (json_at(spec, path), index, entry) {
        const char *dns = json_text_of(entry, "dns");
        const char *ip = json_text_of(entry, "ip");
        if (!text_is_empty(dns) && !cert_add_alt_name(leaf->alt_names, GEN_DNS, dns))
            return error_set(maker->err, "spec.%s[%zu].dns: not a DNS name", path, index);
        if (!text_is_empty(ip) && !cert_add_alt_name(leaf->alt_names, GEN_IPADD, ip))
            return error_set(maker->err, "spec.%s[%zu].ip: not an IP address", path, index);
    }
    return 0;
}

bool leaf_is_current(const struct maker *maker, const struct leaf *leaf)
{
    return leaf->cert != NULL && !cert_is_due(leaf->cert, maker->in->wall_ms) &&
           cert_has_alt_names(leaf->cert, leaf->alt_names);
}

bool leaf_has_other_issuer(const struct maker *maker, const struct leaf *leaf, X509 *except, int64_t *due_ms)
{
    if (leaf->cert == NULL || (except != NULL && cert_is_signed_by(leaf->cert, except)))
        return false;
    STACK_OF(X509) *trusted = cert_read_all(leaf->trusted_text);
    bool found = false;
    for (int i = 0; i < sk_X509_num(trusted) && !found; i++) {
        X509 *issuer = sk_X509_value(trusted, i);
        found = cert_is_valid_at(issuer, maker->in->wall_ms) && cert_is_signed_by(leaf->cert, issuer);
        if (found)
            *due_ms = cert_renew_at_ms(issuer);
    }
    cert_free_all(trusted);
    return found;
}

int leaf_settle(struct maker *maker, struct leaf *leaf, struct authority *ca)
{
    if (leaf_is_current(maker, leaf) && text_ends(leaf->cert_text, ca->cert_text) &&
        cert_is_signed_by(leaf->cert, ca->cert))
        return 0;

    const struct cert_request request = {
        .common_name = leaf->common_name,
        .unit = maker->in->spec->name,
        .alt_names = leaf->alt_names,
        .key = cert_key_new(),
        .issuer = ca->cert,
        .issuer_key = signing_key(ca),
        .now_ms = maker->in->wall_ms,
    };
    X509_free(leaf->cert);
    leaf->cert = cert_issue(&request, maker->err);
    if (leaf->cert != NULL) {
        leaf->cert_text = arena_printf(&maker->arena, "%s%s", cert_text(&maker->arena, leaf->cert), ca->cert_text);
        leaf->key_text = cert_key_text(&maker->arena, request.key);
    }
    EVP_PKEY_free(request.key);
    return leaf->cert != NULL ? 0 : error_wrap(maker->err, "Secret %s", ca->secret);
}

void leaf_write(struct maker *maker, const struct leaf *leaf, json_t *data)
{
    object_set_encoded(data, KEY_TRUSTED, leaf->trusted_text);
    object_set_encoded(data, KEY_CERT, leaf->cert_text);
    object_set_encoded(data, KEY_PRIVATE, leaf->key_text);
    maker_wake_at(maker, cert_renew_at_ms(leaf->cert));
}

void leaf_close(struct leaf *leaf)
{
    X509_free(leaf->cert);
    GENERAL_NAMES_free(leaf->alt_names);
}

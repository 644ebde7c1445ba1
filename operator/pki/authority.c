#include "operator/pki/authority.h"

#include "base/encode.h"
#include "operator/pki/limits.h"
#include "operator/pki/saved_text.h"

#include <string.h>

#define KEY_REPLACING "replacing"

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
        ca.replacing = maker_read(maker, ca.secret, KEY_REPLACING) != NULL;
    } else {
        X509_free(cert);
    }
    return ca;
}

struct authority authority_supplied(struct maker *maker, const char *secret, const json_t *data, const char *cert_key,
                                    const char *private_key)
{
    const char *text = saved_text(&maker->arena, data, cert_key);
    struct authority ca = {.secret = secret, .key_text = saved_text(&maker->arena, data, private_key)};
    STACK_OF(X509) *certs = cert_read_all(text);
    for (int i = 0; i < sk_X509_num(certs) && ca.cert == NULL; i++) {
        X509 *cert = sk_X509_value(certs, i);
        if (X509_check_ca(cert) == 0 || !cert_is_valid_at(cert, maker->in->wall_ms) || !cert_has_key(cert, ca.key_text))
            continue;
        X509_up_ref(cert);
        ca.cert = cert;
        ca.cert_text = cert_text(&maker->arena, cert);
        ca.users_bundle = bundle_add(maker, ca.cert_text, text, NULL, INT32_MAX);
    }
    cert_free_all(certs);
    return ca;
}

static void note_expiry(struct maker *maker, const X509 *cert)
{
    int64_t *first_ms = &maker->out.report.expires_ms;
    *first_ms = cert_expires_ms(cert) < *first_ms ? cert_expires_ms(cert) : *first_ms;
    maker_wake_at(maker, cert_expires_ms(cert));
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
        .lifetime = maker->in->spec->site.authorities,
        .now_ms = maker->in->wall_ms,
    };
    X509 *cert = cert_issue(&request, maker->err);
    if (cert == NULL)
        return error_wrap(maker->err, "Secret %s", ca->secret);
    if (ca->cert == NULL)
        ca->key_text = cert_key_text(&maker->arena, ca->key);
    X509_free(ca->cert);
    ca->cert = cert;
    ca->signed_now = true;
    ca->cert_text = cert_text(&maker->arena, cert);
    return 0;
}

int authority_settle(struct maker *maker, struct authority *ca)
{
    const struct lifetime lifetime = maker->in->spec->site.authorities;
    if (ca->users_bundle != NULL) {
        note_expiry(maker, ca->cert);
        return 0;
    }
    ca->created = ca->cert == NULL;
    if ((ca->created || cert_is_due(ca->cert, lifetime, maker->in->wall_ms)) && sign_self(maker, ca) != 0)
        return -1;
    maker_wake_at(maker, cert_renew_at_ms(ca->cert, lifetime));
    note_expiry(maker, ca->cert);
    return 0;
}

void authority_write(struct maker *maker, const struct authority *ca)
{
    if (ca->users_bundle != NULL)
        return;
    json_t *data = maker_add(maker, ca->secret, NULL);
    render_object_set_encoded(data, KEY_CERT, ca->signed_now ? ca->cert_text : maker_read(maker, ca->secret, KEY_CERT));
    render_object_set_encoded(data, KEY_PRIVATE, ca->key_text);
    if (ca->replacing)
        render_object_set_encoded(data, KEY_REPLACING, "true");
}

uint64_t authority_check_id(const struct authority *ca, const char *claim)
{
    const ASN1_BIT_STRING *key = X509_get0_pubkey_bitstr(ca->cert);
    return hash_text(hash_bytes(HASH_START, key->data, (size_t)key->length), claim) | 1;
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
        .set_names = GENERAL_NAMES_new(),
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

static void keep_names(struct leaf *leaf)
{
    X509 *cert = cert_read(leaf->cert_text);
    GENERAL_NAMES *stored = cert != NULL ? X509_get_ext_d2i(cert, NID_subject_alt_name, NULL, NULL) : NULL;
    if (stored != NULL) {
        GENERAL_NAMES_free(leaf->alt_names);
        leaf->alt_names = stored;
    }
    X509_free(cert);
}

static bool has_too_many_names(struct maker *maker, const char *path, int copies)
{
    size_t share = ALT_NAMES_COPIES_BYTES_MAX / (size_t)(copies > 0 ? copies : 1);
    size_t bytes_max = share < ALT_NAMES_BYTES_MAX ? share : ALT_NAMES_BYTES_MAX;
    size_t bytes = 0;
    size_t index;
    json_t *entry;
    json_array_foreach (json_at(maker->user, path), index, entry) {
        bytes += json_string_length(json_object_get(entry, "dns")) + json_string_length(json_object_get(entry, "ip")) +
                 ALT_NAME_BYTES;
        if (bytes > bytes_max) {
            maker_warn(maker, "spec.%s: has more than %zu KiB of names, so certificates keep the names that they have",
                       path, bytes_max >> 10);
            return true;
        }
    }
    return false;
}

void leaf_add_user_names(struct maker *maker, struct leaf *leaf, const char *path, int copies)
{
    bool too_many = has_too_many_names(maker, path, copies);
    bool keeps = maker->in->keeps_names || too_many;
    const json_t *entries = too_many ? NULL : json_at(maker->user, path);
    size_t index;
    json_t *entry;
    json_array_foreach (entries, index, entry) {
        const char *dns = json_text_of(entry, "dns");
        const char *ip = json_text_of(entry, "ip");
        if (!text_is_empty(dns) && !cert_add_alt_name(leaf->alt_names, GEN_DNS, dns)) {
            maker_fail(maker, "spec.%s[%zu].dns: not a DNS name", path, index);
            keeps = true;
        }
        if (!text_is_empty(ip) && !cert_add_alt_name(leaf->alt_names, GEN_IPADD, ip)) {
            maker_fail(maker, "spec.%s[%zu].ip: not an IP address", path, index);
            keeps = true;
        }
    }
    /* The names of a certificate that the user supplied are not for Drover's own. */
    if (keeps && maker_read(maker, leaf->secret, KEY_SOURCE) == NULL)
        keep_names(leaf);
}

bool leaf_is_current(const struct maker *maker, const struct leaf *leaf)
{
    return leaf->cert != NULL && !cert_is_due(leaf->cert, maker->in->spec->site.certificates, maker->in->wall_ms) &&
           cert_has_alt_names(leaf->cert, leaf->alt_names);
}

X509 *leaf_other_issuer(const struct maker *maker, const struct leaf *leaf, X509 *except)
{
    if (leaf->cert == NULL || cert_is_signed_by(leaf->cert, except))
        return NULL;
    STACK_OF(X509) *trusted = cert_read_all(leaf->trusted_text);
    X509 *found = NULL;
    for (int i = 0; i < sk_X509_num(trusted) && found == NULL; i++) {
        X509 *issuer = sk_X509_value(trusted, i);
        if (cert_is_valid_at(issuer, maker->in->wall_ms) && cert_is_signed_by(leaf->cert, issuer))
            found = sk_X509_delete(trusted, i);
    }
    cert_free_all(trusted);
    return found;
}

int leaf_settle(struct maker *maker, struct leaf *leaf, struct authority *ca)
{
    bool sound = leaf->cert != NULL &&
                 !cert_is_due(leaf->cert, maker->in->spec->site.certificates, maker->in->wall_ms) &&
                 text_ends(leaf->cert_text, ca->cert_text) && cert_is_signed_by(leaf->cert, ca->cert);
    if (sound && cert_has_alt_names(leaf->cert, leaf->alt_names))
        return 0;
    leaf->old_is_enough = sound && cert_covers_alt_names(leaf->cert, leaf->alt_names, leaf->set_names);

    const struct cert_request request = {
        .common_name = leaf->common_name,
        .unit = spec_origin_name(maker->in->spec),
        .alt_names = leaf->alt_names,
        .key = cert_key_new(),
        .issuer = ca->cert,
        .issuer_key = signing_key(ca),
        .lifetime = maker->in->spec->site.certificates,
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

static bool replaces(struct maker *maker, const char *secret, const char *key, const char *text)
{
    const char *old = maker_read(maker, secret, key);
    return old != NULL && !text_equal(old, text);
}

static void write_time_of_change(struct maker *maker, const char *secret, json_t *data, const char *key, bool changes)
{
    const char *stored = maker_read(maker, secret, key);
    if (changes)
        render_object_set_encoded(data, key, time_format(maker->in->wall_ms).text);
    else if (stored != NULL)
        render_object_set_encoded(data, key, stored);
}

void leaf_write_trust(struct maker *maker, const struct leaf *leaf, json_t *data)
{
    render_object_set_encoded(data, KEY_TRUSTED, leaf->trusted_text);
    write_time_of_change(maker, leaf->secret, data, KEY_TRUST_CHANGED,
                         leaf->trust_is_new || replaces(maker, leaf->secret, KEY_TRUSTED, leaf->trusted_text));
}

void leaf_write(struct maker *maker, const struct leaf *leaf, json_t *data)
{
    leaf_write_trust(maker, leaf, data);
    write_time_of_change(maker, leaf->secret, data, KEY_CERT_CHANGED,
                         !leaf->old_is_enough && replaces(maker, leaf->secret, KEY_CERT, leaf->cert_text));
    render_object_set_encoded(data, KEY_CERT, leaf->cert_text);
    render_object_set_encoded(data, KEY_PRIVATE, leaf->key_text);
    maker_wake_at(maker, cert_renew_at_ms(leaf->cert, maker->in->spec->site.certificates));
    note_expiry(maker, leaf->cert);
}

void leaf_close(struct leaf *leaf)
{
    X509_free(leaf->cert);
    GENERAL_NAMES_free(leaf->alt_names);
    GENERAL_NAMES_free(leaf->set_names);
}

static void report_leaf(struct maker *maker, const char *secret, const char *set)
{
    struct secrets_report *report = &maker->out.report;
    X509 *cert = cert_read(maker_read(maker, secret, KEY_CERT));
    if (cert == NULL)
        return;
    *LIST_ADD(&report->arena, report->certificates) = (struct stored_certificate){
        .set = arena_string(&report->arena, set),
        .fingerprint = cert_fingerprint(cert),
        .issued_ms = cert_issued_ms(cert),
        .changed_ms = time_parse(maker_read(maker, secret, KEY_CERT_CHANGED)),
        .trust_changed_ms = time_parse(maker_read(maker, secret, KEY_TRUST_CHANGED)),
    };
    /* It counts even if this run replaces it, because that write may fail. */
    note_expiry(maker, cert);
    X509_free(cert);
}

void leaves_report(struct maker *maker)
{
    EACH (set, maker->in->sets)
        report_leaf(maker, name_of(&maker->arena, set->set, SUFFIX_TRANSPORT_CERTS), set->set);
    report_leaf(maker, maker_name(maker, SUFFIX_HTTP_CERTS), NULL);
}

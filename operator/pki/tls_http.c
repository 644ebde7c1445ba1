/* The HTTP certificate: the user's own, or one from the user's CA or from Drover's. */
#include "operator/pki/authority.h"

#define PATH "http.tls.certificate.secretName"
#define KEY_SOURCE "source" /* there while the certificate or its CA is the user's */

enum { PINS_MAX = 4, LOST_CAS_MAX = 8 };

struct served {
    struct leaf leaf;
    bool supplied;
    bool has_ca; /* one that clients can be given */
};

static void add_service_names(struct maker *maker, struct leaf *leaf, const char *service)
{
    const char *namespace = maker->in->spec->namespace;
    cert_add_alt_name(leaf->alt_names, GEN_DNS, arena_printf(&maker->arena, "%s.%s.svc", service, namespace));
    cert_add_alt_name(leaf->alt_names, GEN_DNS, arena_printf(&maker->arena, "%s.%s", service, namespace));
}

static int add_names(struct maker *maker, struct leaf *leaf)
{
    cert_add_alt_name(leaf->alt_names, GEN_DNS, maker_name(maker, SUFFIX_HTTP_SERVICE));
    add_service_names(maker, leaf, maker_name(maker, SUFFIX_HTTP_SERVICE));
    add_service_names(maker, leaf, maker_name(maker, SUFFIX_INTERNAL_HTTP_SERVICE));
    EACH (set, maker->in->sets)
        cert_add_alt_name(leaf->alt_names, GEN_DNS,
                          arena_printf(&maker->arena, "*.%s.%s.svc", set->set, maker->in->spec->namespace));

    /* A malformed address here is for the API server to refuse, with the Service. */
    size_t index;
    json_t *address;
    json_array_foreach (json_at(maker->user, "http.service.spec.externalIPs"), index, address)
        cert_add_alt_name(leaf->alt_names, GEN_IPADD, json_string_value(address));
    cert_add_alt_name(leaf->alt_names, GEN_IPADD, json_text_at(maker->user, "http.service.spec.loadBalancerIP"));
    json_t *ingress = json_reparse(maker->in->ingress);
    json_array_foreach (ingress, index, address) {
        cert_add_alt_name(leaf->alt_names, GEN_IPADD, json_text_of(address, "ip"));
        cert_add_alt_name(leaf->alt_names, GEN_DNS, json_text_of(address, "hostname"));
    }
    json_decref(ingress);
    return leaf_add_user_names(maker, leaf, "http.tls.selfSignedCertificate.subjectAltNames");
}

/* A good leaf from a lost CA stays, so clients that trust only that CA keep working. */
static bool outlives_its_ca(struct maker *maker, const struct leaf *leaf, const struct authority *ca)
{
    X509 *issuer = leaf_is_current(maker, leaf) ? leaf_other_issuer(maker, leaf, ca->cert) : NULL;
    int64_t due_ms = issuer != NULL ? cert_renew_at_ms(issuer, maker->in->spec->site.authorities) : 0;
    X509_free(issuer);
    maker_wake_at(maker, due_ms);
    return maker->in->wall_ms < due_ms;
}

static int use_our_ca(struct maker *maker, struct leaf *leaf)
{
    bool was_supplied = maker_read(maker, leaf->secret, KEY_SOURCE) != NULL;
    struct authority ca = authority_open(maker, SUFFIX_HTTP_CA, "http");
    int result = authority_settle(maker, &ca);
    if (result == 0 && (was_supplied || !outlives_its_ca(maker, leaf, &ca)))
        result = leaf_settle(maker, leaf, &ca);
    /* Lost CAs stay while they are valid: a pod serves its old certificate until the kubelet brings the new one. */
    const char *old =
        text_or(leaf->trusted_text, maker_read(maker, maker_name(maker, SUFFIX_HTTP_PUBLIC), KEY_TRUSTED));
    if (result == 0)
        leaf->trusted_text = bundle_add(maker, ca.cert_text, was_supplied ? NULL : old, ca.cert, LOST_CAS_MAX);
    authority_close(&ca);
    return result;
}

/* OpenSearch reads only PKCS#8. */
static bool use_their_leaf(struct maker *maker, struct served *served, const json_t *data)
{
    struct leaf *leaf = &served->leaf;
    const char *text = maker_decode(maker, data, KEY_CERT);
    X509 *cert = cert_read(text);
    EVP_PKEY *key = cert_key_read(maker_decode(maker, data, KEY_PRIVATE));
    bool sound = cert != NULL && key != NULL && X509_check_private_key(cert, key) == 1 &&
                 maker->in->wall_ms < cert_expires_ms(cert);
    if (sound) {
        const char *cas = bundle_add(maker, "", maker_decode(maker, data, KEY_TRUSTED), NULL, INT32_MAX);
        X509_up_ref(cert);
        X509_free(leaf->cert);
        leaf->cert = cert;
        leaf->cert_text = text;
        leaf->key_text = cert_key_text(&maker->arena, key);
        served->has_ca = *cas != '\0';
        leaf->trusted_text = served->has_ca ? cas : cert_text(&maker->arena, cert);
    }
    X509_free(cert);
    EVP_PKEY_free(key);
    return sound;
}

static bool use_their_ca(struct maker *maker, struct leaf *leaf, const char *secret, const json_t *data)
{
    struct authority ca = authority_supplied(maker, secret, data, KEY_TRUSTED, KEY_CA_PRIVATE);
    bool sound = ca.cert != NULL && authority_settle(maker, &ca) == 0 && leaf_settle(maker, leaf, &ca) == 0;
    if (sound)
        leaf->trusted_text = ca.users_bundle;
    authority_close(&ca);
    return sound;
}

/* While the user's Secret is unusable, what came from it last stays for as long as it is valid. */
static bool use_theirs(struct maker *maker, struct served *served, const char *secret)
{
    struct leaf *leaf = &served->leaf;
    const json_t *data = maker_require(maker, PATH, secret);
    if (json_object_get(data, KEY_CA_PRIVATE) != NULL && json_object_get(data, KEY_CERT) == NULL
            ? use_their_ca(maker, leaf, secret, data)
            : use_their_leaf(maker, served, data))
        return true;
    if (data != NULL)
        maker_warn(maker,
                   "spec." PATH ": Secret %s needs an unexpired certificate with its unencrypted key, as tls.crt and "
                   "tls.key, or a CA as ca.crt and ca.key",
                   secret);
    served->has_ca = maker_read(maker, maker_name(maker, SUFFIX_HTTP_PUBLIC), KEY_TRUSTED) != NULL;
    return leaf->cert != NULL && leaf->trusted_text != NULL && maker_read(maker, leaf->secret, KEY_SOURCE) != NULL;
}

/* A user's certificate need have no name that Drover knows, so Drover trusts the last few themselves. */
static const char *pins_of(struct maker *maker, const struct served *served)
{
    const char *secret = served->leaf.secret;
    const char *old = maker_read(maker, secret, KEY_PINNED);
    if (old == NULL && !served->supplied)
        return NULL;
    const char *pins = cert_text(&maker->arena, served->leaf.cert);
    return old != NULL ? bundle_add(maker, pins, old, NULL, PINS_MAX - 1)
                       : bundle_add(maker, pins, maker_read(maker, secret, KEY_CERT), NULL, 1);
}

static void write_secrets(struct maker *maker, const struct served *served)
{
    const struct leaf *leaf = &served->leaf;
    const char *pins = pins_of(maker, served);
    json_t *data = maker_add(maker, leaf->secret, NULL);
    leaf_write(maker, leaf, data);
    if (pins != NULL)
        object_set_encoded(data, KEY_PINNED, pins);
    if (served->supplied) {
        object_set_encoded(data, KEY_SOURCE, "user");
        maker_retire(maker, SUFFIX_HTTP_CA);
    }
    if (!maker->in->spec->http_tls) {
        maker_retire(maker, SUFFIX_HTTP_PUBLIC);
        return;
    }
    data = maker_add(maker, maker_name(maker, SUFFIX_HTTP_PUBLIC), NULL);
    if (served->has_ca || !served->supplied)
        object_set_encoded(data, KEY_TRUSTED, leaf->trusted_text);
    object_set_encoded(data, KEY_CERT, leaf->cert_text);
}

int tls_make_http(struct maker *maker)
{
    const char *theirs = json_text_at(maker->user, PATH);
    const char *common_name = arena_printf(&maker->arena, "%s.%s.es.local", maker_name(maker, SUFFIX_HTTP_SERVICE),
                                           maker->in->spec->namespace);
    struct served served = {leaf_open(maker, maker_name(maker, SUFFIX_HTTP_CERTS), common_name), .has_ca = true};
    int result = add_names(maker, &served.leaf);
    served.supplied = result == 0 && !text_is_empty(theirs) && use_theirs(maker, &served, theirs);
    if (result == 0 && !served.supplied)
        result = use_our_ca(maker, &served.leaf);
    if (result == 0)
        write_secrets(maker, &served);
    leaf_close(&served.leaf);
    return result;
}

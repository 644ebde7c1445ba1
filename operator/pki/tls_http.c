/* The HTTP certificate: the user's own, or one from the user's CA or from Drover's. Drover's CA is replaced in three
 * stages: publish both, reissue, and drop the old once every node serves the new certificate. */
#include "base/encode.h"
#include "operator/pki/authority.h"

#include <string.h>

#define PATH "http.tls.certificate.secretName"
#define SERVES "serve a certificate from the new HTTP CA"

enum {
    PINS_MAX = 4,
    PUBLISH_MS = 120000, /* by default a kubelet refreshes a client's volume within 90 s */
};

struct http_certificate {
    struct leaf leaf;
    bool supplied;
    bool has_ca;    /* one that clients can be given */
    bool confirmed; /* every node has just been seen to serve it */
};

static void add_service_names(struct maker *maker, struct leaf *leaf, const char *service)
{
    const char *namespace = maker->in->spec->namespace;
    cert_add_alt_name(leaf->alt_names, GEN_DNS, arena_printf(&maker->arena, "%s.%s.svc", service, namespace));
    cert_add_alt_name(leaf->alt_names, GEN_DNS, arena_printf(&maker->arena, "%s.%s", service, namespace));
}

static void add_names(struct maker *maker, struct leaf *leaf)
{
    cert_add_alt_name(leaf->alt_names, GEN_DNS, maker_name(maker, SUFFIX_HTTP_SERVICE));
    add_service_names(maker, leaf, maker_name(maker, SUFFIX_HTTP_SERVICE));
    add_service_names(maker, leaf, maker_name(maker, SUFFIX_INTERNAL_HTTP_SERVICE));
    EACH (set, maker->in->sets) {
        const char *pods = arena_printf(&maker->arena, "*.%s.%s.svc", set->set, maker->in->spec->namespace);
        cert_add_alt_name(leaf->alt_names, GEN_DNS, pods);
        cert_add_alt_name(leaf->set_names, GEN_DNS, pods);
    }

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
    leaf_add_user_names(maker, leaf, "http.tls.selfSignedCertificate.subjectAltNames");
}

static bool is_from_old_ca(const struct maker *maker, const struct leaf *leaf, const struct authority *ca)
{
    X509 *issuer = leaf_other_issuer(maker, leaf, ca->cert);
    bool found = issuer != NULL;
    X509_free(issuer);
    return found;
}

/* Returns true while the leaf from the old CA has to stay, so that clients that mount ca.crt get the new CA first. */
static bool waits_for_clients(struct maker *maker, struct leaf *leaf, const struct authority *ca)
{
    if (!is_from_old_ca(maker, leaf, ca) || !maker->in->spec->http_tls)
        return false;
    const char *published = maker_read(maker, maker_name(maker, SUFFIX_HTTP_PUBLIC), KEY_TRUSTED);
    leaf->trust_is_new =
        strstr(text_or(published, ""), ca->cert_text) == NULL || strstr(leaf->trusted_text, ca->cert_text) == NULL;
    int64_t since_ms = leaf->trust_is_new ? maker->in->wall_ms / 1000 * 1000
                                          : time_parse(maker_read(maker, leaf->secret, KEY_TRUST_CHANGED));
    if (maker->in->wall_ms >= since_ms + PUBLISH_MS)
        return false;
    maker_wake_at(maker, since_ms + PUBLISH_MS);
    maker->out.report.ca_step =
        arena_printf(&maker->out.report.arena,
                     "Waiting until %s for clients to load both HTTP CAs from Secret %s. Then every node gets a "
                     "certificate from the new one",
                     time_format(since_ms + PUBLISH_MS).text, maker_name(maker, SUFFIX_HTTP_PUBLIC));
    return true;
}

static void announce_start(struct maker *maker, const struct authority *ca, bool waits)
{
    const char *public = maker_name(maker, SUFFIX_HTTP_PUBLIC);
    if (waits || !maker->in->spec->http_tls)
        maker_event(maker, false, "ReplacingCA",
                    "Replacing the HTTP CA with the one in Secret %s. A client that has a copy of ca.crt must fetch it "
                    "again from Secret %s",
                    ca->secret, public);
    else
        maker_event(maker, true, "CALost",
                    "Secret %s and the HTTP certificate were lost, so there is a new HTTP CA. Clients fail until they "
                    "have fetched ca.crt again from Secret %s",
                    ca->secret, public);
}

/* An earlier CA stays in ca.crt, by which Drover trusts the nodes too, for as long as a node may serve its leaf. */
static int follow_our_ca(struct maker *maker, struct http_certificate *served, struct authority *ca)
{
    struct leaf *leaf = &served->leaf;
    struct secrets_report *report = &maker->out.report;
    const char *stored =
        text_or(leaf->trusted_text, maker_read(maker, maker_name(maker, SUFFIX_HTTP_PUBLIC), KEY_TRUSTED));
    const char *old = bundle_add(maker, "", stored, ca->cert, INT32_MAX);
    bool only_old = *old != '\0' && text_equal(old, bundle_add(maker, "", stored, NULL, INT32_MAX));
    bool begins = ca->created || (only_old && !ca->replacing);
    ca->replacing |= only_old;
    /* Release 0.1.0 left such a leaf in service. Its clients are not cut off merely because Drover is upgraded. */
    bool stays = !ca->replacing && leaf_is_current(maker, leaf) && is_from_old_ca(maker, leaf, ca);
    bool waits = stays || waits_for_clients(maker, leaf, ca);
    if (!waits && leaf_settle(maker, leaf, ca) != 0)
        return -1;
    if (begins && maker->in->formed)
        announce_start(maker, ca, waits);

    uint64_t id = authority_check_id(ca, SERVES);
    bool checks = !waits && (ca->replacing || *old != '\0');
    served->confirmed = checks && maker->in->http_confirmed == id;
    if (served->confirmed) {
        ca->replacing = false;
        report->ca_step = "Dropping the old HTTP CA";
        if (maker->in->formed)
            maker_event(maker, false, "ReplacedCA",
                        "Every node has a certificate from the new HTTP CA, and the old CA has been dropped");
    } else if (checks) {
        report->http_check =
            (struct node_check){.id = id, .claim = SERVES, .trusted_pem = arena_string(&report->arena, ca->cert_text)};
    }
    leaf->trusted_text = arena_printf(&maker->arena, "%s%s", ca->cert_text, served->confirmed ? "" : old);
    return 0;
}

static int use_our_ca(struct maker *maker, struct http_certificate *served)
{
    struct leaf *leaf = &served->leaf;
    struct authority ca = authority_open(maker, SUFFIX_HTTP_CA, "http");
    int result = authority_settle(maker, &ca);
    if (result == 0 && maker_read(maker, leaf->secret, KEY_SOURCE) != NULL) {
        ca.replacing = false;
        result = leaf_settle(maker, leaf, &ca);
        leaf->trusted_text = ca.cert_text;
    } else if (result == 0) {
        result = follow_our_ca(maker, served, &ca);
    }
    if (result == 0)
        authority_write(maker, &ca);
    authority_close(&ca);
    return result;
}

/* OpenSearch reads only PKCS#8. */
static bool use_their_leaf(struct maker *maker, struct http_certificate *served, const json_t *data)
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
static bool use_theirs(struct maker *maker, struct http_certificate *served, const char *secret)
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
static const char *pins_of(struct maker *maker, const struct http_certificate *served)
{
    const char *secret = served->leaf.secret;
    const char *old = maker_read(maker, secret, KEY_PINNED);
    if ((old == NULL && !served->supplied) || served->confirmed)
        return NULL;
    const char *pins = cert_text(&maker->arena, served->leaf.cert);
    return old != NULL ? bundle_add(maker, pins, old, NULL, PINS_MAX - 1)
                       : bundle_add(maker, pins, maker_read(maker, secret, KEY_CERT), NULL, 1);
}

static void write_secrets(struct maker *maker, const struct http_certificate *served)
{
    const struct leaf *leaf = &served->leaf;
    const char *pins = pins_of(maker, served);
    json_t *data = maker_add(maker, leaf->secret, NULL);
    leaf_write(maker, leaf, data);
    if (pins != NULL)
        render_object_set_encoded(data, KEY_PINNED, pins);
    if (served->supplied) {
        render_object_set_encoded(data, KEY_SOURCE, "user");
        maker_retire(maker, SUFFIX_HTTP_CA);
    }
    if (!maker->in->spec->http_tls) {
        maker_retire(maker, SUFFIX_HTTP_PUBLIC);
        return;
    }
    data = maker_add(maker, maker_name(maker, SUFFIX_HTTP_PUBLIC), NULL);
    if (served->has_ca || !served->supplied)
        render_object_set_encoded(data, KEY_TRUSTED, leaf->trusted_text);
    render_object_set_encoded(data, KEY_CERT, leaf->cert_text);
}

int tls_make_http(struct maker *maker)
{
    const char *theirs = json_text_at(maker->user, PATH);
    const char *common_name = arena_printf(&maker->arena, "%s.%s.es.local", maker_name(maker, SUFFIX_HTTP_SERVICE),
                                           maker->in->spec->namespace);
    struct http_certificate served = {leaf_open(maker, maker_name(maker, SUFFIX_HTTP_CERTS), common_name),
                                      .has_ca = true};
    add_names(maker, &served.leaf);
    served.supplied = !text_is_empty(theirs) && use_theirs(maker, &served, theirs);
    int result = served.supplied ? 0 : use_our_ca(maker, &served);
    if (result == 0)
        write_secrets(maker, &served);
    leaf_close(&served.leaf);
    return result;
}

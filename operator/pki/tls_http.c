/* The HTTP certificate: the user's own, or one from the user's CA or from Drover's. budget/tasks/ca_change.h decides
 * the stages in which Drover's CA is replaced. */
#include "base/encode.h"
#include "budget/tasks/ca_change.h"
#include "operator/pki/authority.h"
#include "operator/pki/inherit.h"
#include "operator/pki/limits.h"
#include "operator/pki/saved_text.h"

#include <string.h>

#define PATH "http.tls.certificate.secretName"
#define SERVES "serve a certificate from the new HTTP CA"

enum { PINS_MAX = 4 };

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
    const char *qualified = arena_printf(&maker->arena, "%s.%s.svc.cluster.local", service, namespace);
    cert_add_alt_name(leaf->alt_names, GEN_DNS, qualified);
    cert_add_alt_name(leaf->set_names, GEN_DNS, qualified);
}

/* Clients of the old Service reach these pods too, by any name that the source's certificate has. */
static void add_source_names(struct maker *maker, struct leaf *leaf)
{
    X509 *cert = cert_read(maker_decode(maker, inherit_http_public(maker), KEY_CERT));
    GENERAL_NAMES *theirs = cert != NULL ? X509_get_ext_d2i(cert, NID_subject_alt_name, NULL, NULL) : NULL;
    for (GENERAL_NAME *name; (name = sk_GENERAL_NAME_shift(theirs)) != NULL;) {
        bool is_new = name->type != GEN_DNS || ASN1_STRING_get0_data(name->d.dNSName)[0] != '*';
        for (int i = 0; i < sk_GENERAL_NAME_num(leaf->alt_names); i++)
            is_new &= GENERAL_NAME_cmp(sk_GENERAL_NAME_value(leaf->alt_names, i), name) != 0;
        if (!is_new || sk_GENERAL_NAME_push(leaf->alt_names, name) <= 0)
            GENERAL_NAME_free(name);
    }
    GENERAL_NAMES_free(theirs);
    X509_free(cert);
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
    leaf_add_user_names(maker, leaf, "http.tls.selfSignedCertificate.subjectAltNames", 1);
    add_source_names(maker, leaf);
}

static bool is_from_old_ca(const struct maker *maker, const struct leaf *leaf, const struct authority *ca)
{
    X509 *issuer = leaf_other_issuer(maker, leaf, ca->cert);
    bool found = issuer != NULL;
    X509_free(issuer);
    return found;
}

/* Returns true if the CA is in the ca.crt that clients mount, and in the one that nodes mount. */
static bool is_published(struct maker *maker, const struct leaf *leaf, const struct authority *ca)
{
    const char *public = maker_read(maker, maker_name(maker, SUFFIX_HTTP_PUBLIC), KEY_TRUSTED);
    return strstr(text_or(public, ""), ca->cert_text) != NULL &&
           strstr(text_or(leaf->trusted_text, ""), ca->cert_text) != NULL;
}

/* Sets `old` to the old CAs in the stored ca.crt. */
static struct ca_facts gather_facts(struct maker *maker, const struct leaf *leaf, const struct authority *ca,
                                    const char **old)
{
    const char *stored =
        text_or(leaf->trusted_text, maker_read(maker, maker_name(maker, SUFFIX_HTTP_PUBLIC), KEY_TRUSTED));
    *old = bundle_add(maker, "", stored, ca->cert, INT32_MAX);
    return (struct ca_facts){
        .http = true,
        .formed = maker->in->formed,
        .created = ca->created,
        .replacing = ca->replacing,
        .has_old_leaf = is_from_old_ca(maker, leaf, ca),
        .has_old_ca = **old != '\0',
        .nodes_serve = maker->in->http_confirmed == authority_check_id(ca, SERVES),
        .tls = maker->in->spec->http_tls,
        .only_old_ca = **old != '\0' && text_equal(*old, bundle_add(maker, "", stored, NULL, INT32_MAX)),
        .leaf_is_current = leaf_is_current(maker, leaf),
        /* A CA that this run publishes gets the time that the Secret will store, which is in whole seconds. */
        .published_ms = is_published(maker, leaf, ca) ? time_parse(maker_read(maker, leaf->secret, KEY_TRUST_CHANGED))
                                                      : maker->in->wall_ms / 1000 * 1000,
        .now_ms = maker->in->wall_ms,
    };
}

static void wait_for_clients(struct maker *maker, struct leaf *leaf, const struct authority *ca, int64_t until_ms)
{
    leaf->trust_is_new = !is_published(maker, leaf, ca);
    maker_wake_at(maker, until_ms);
    maker->out.report.ca_step =
        arena_printf(&maker->out.report.arena,
                     "Waiting until %s for clients to load both HTTP CAs from Secret %s. Then every node gets a "
                     "certificate from the new one",
                     time_format(until_ms).text, maker_name(maker, SUFFIX_HTTP_PUBLIC));
}

static void announce_start(struct maker *maker, const struct authority *ca, enum ca_start start)
{
    const char *public = maker_name(maker, SUFFIX_HTTP_PUBLIC);
    if (start == CA_START_REPLACING)
        maker_event(maker, false, "ReplacingCA",
                    "Replacing the HTTP CA with the one in Secret %s. A client that has a copy of ca.crt must fetch it "
                    "again from Secret %s",
                    ca->secret, public);
    else if (start == CA_START_LOST)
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
    const char *old;
    const struct ca_facts facts = gather_facts(maker, leaf, ca, &old);
    const struct ca_change next = ca_change_next(&facts);
    if (next.reissues && leaf_settle(maker, leaf, ca) != 0)
        return -1;
    ca->replacing = next.replacing;
    announce_start(maker, ca, next.start);
    served->confirmed = next.state == CA_CHANGE_DROPPING;
    if (served->confirmed)
        report->ca_step = "Dropping the old HTTP CA";
    if (next.reports_end)
        maker_event(maker, false, "ReplacedCA",
                    "Every node has a certificate from the new HTTP CA, and the old CA has been dropped");
    if (next.wait == CA_WAIT_CLIENTS)
        wait_for_clients(maker, leaf, ca, next.until_ms);
    if (next.wait == CA_WAIT_NODES_SERVE)
        report->http_check = (struct node_check){.id = authority_check_id(ca, SERVES),
                                                 .claim = SERVES,
                                                 .trusted_pem = arena_string(&report->arena, ca->cert_text)};
    leaf->trusted_text = arena_printf(&maker->arena, "%s%s", ca->cert_text, next.keeps_old_cas ? old : "");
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
    const char *text = saved_text(&maker->arena, data, KEY_CERT);
    X509 *cert = cert_read(text);
    EVP_PKEY *key = cert_key_read(saved_text(&maker->arena, data, KEY_PRIVATE));
    bool sound = cert != NULL && key != NULL && X509_check_private_key(cert, key) == 1 &&
                 maker->in->wall_ms < cert_expires_ms(cert);
    if (sound) {
        const char *cas = bundle_add(maker, "", saved_text(&maker->arena, data, KEY_TRUSTED), NULL, INT32_MAX);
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
    const json_t *data = maker_require(maker, PATH, secret) != NULL
                             ? bundle_limit_secret(maker, PATH, secret, leaf->trusted_text, TRUST_BYTES_MAX)
                             : NULL;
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

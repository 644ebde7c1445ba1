#include "operator/pki/authority.h"
#include "operator/pki/tls.h"

#include "base/buf.h"

static void add_service_names(struct maker *maker, struct leaf *leaf, const char *service)
{
    const char *namespace = maker->in->spec->namespace;
    cert_add_alt_name(leaf->alt_names, GEN_DNS, arena_printf(&maker->arena, "%s.%s.svc", service, namespace));
    cert_add_alt_name(leaf->alt_names, GEN_DNS, arena_printf(&maker->arena, "%s.%s", service, namespace));
}

static int add_names(struct maker *maker, struct leaf *leaf, const json_t *user)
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
    json_array_foreach (json_at(user, "http.service.spec.externalIPs"), index, address)
        cert_add_alt_name(leaf->alt_names, GEN_IPADD, json_string_value(address));
    cert_add_alt_name(leaf->alt_names, GEN_IPADD, json_text_at(user, "http.service.spec.loadBalancerIP"));
    return leaf_add_user_names(maker, leaf, user, "http.tls.selfSignedCertificate.subjectAltNames");
}

/* The CA, then its lost predecessors while they are valid: a pod serves its old certificate until the kubelet brings
 * the new one. */
static const char *trust_bundle(struct maker *maker, const struct authority *ca, const char *old_bundle)
{
    if (text_equal(old_bundle, ca->cert_text))
        return old_bundle;
    struct buf bundle = {0};
    buf_add_text(&bundle, ca->cert_text);
    STACK_OF(X509) *old = cert_read_all(old_bundle);
    for (int i = 0; i < sk_X509_num(old); i++) {
        X509 *cert = sk_X509_value(old, i);
        if (X509_check_ca(cert) == 0 || !cert_is_valid_at(cert, maker->in->wall_ms) ||
            X509_PUBKEY_eq(X509_get_X509_PUBKEY(cert), X509_get_X509_PUBKEY(ca->cert)) == 1)
            continue;
        buf_add_text(&bundle, cert_text(&maker->arena, cert));
        maker_wake_at(maker, cert_expires_ms(cert));
    }
    cert_free_all(old);
    return buf_move_to(&bundle, &maker->arena);
}

/* A good leaf from a lost CA stays, so clients that trust only that CA keep working. */
static int settle(struct maker *maker, struct leaf *leaf, struct authority *ca)
{
    int64_t issuer_due_ms = 0;
    if (leaf_is_current(maker, leaf) && leaf_has_other_issuer(maker, leaf, ca->cert, &issuer_due_ms) &&
        maker->in->wall_ms < issuer_due_ms) {
        maker_wake_at(maker, issuer_due_ms);
        return 0;
    }
    return leaf_settle(maker, leaf, ca);
}

static void write_secrets(struct maker *maker, struct leaf *leaf, const struct authority *ca)
{
    const char *public = maker_name(maker, SUFFIX_HTTP_PUBLIC);
    leaf->trusted_text = trust_bundle(maker, ca, text_or(leaf->trusted_text, maker_read(maker, public, KEY_TRUSTED)));
    leaf_write(maker, leaf, maker_add(maker, leaf->secret, NULL));
    if (!maker->in->spec->http_tls)
        return;
    json_t *data = maker_add(maker, public, NULL);
    object_set_encoded(data, KEY_TRUSTED, leaf->trusted_text);
    object_set_encoded(data, KEY_CERT, leaf->cert_text);
}

int tls_make_http(struct maker *maker, const json_t *user)
{
    const char *common_name = arena_printf(&maker->arena, "%s.%s.es.local", maker_name(maker, SUFFIX_HTTP_SERVICE),
                                           maker->in->spec->namespace);
    struct authority ca = authority_open(maker, SUFFIX_HTTP_CA, "http");
    struct leaf leaf = leaf_open(maker, maker_name(maker, SUFFIX_HTTP_CERTS), common_name);
    bool made =
        add_names(maker, &leaf, user) == 0 && authority_settle(maker, &ca) == 0 && settle(maker, &leaf, &ca) == 0;
    if (made)
        write_secrets(maker, &leaf, &ca);
    leaf_close(&leaf);
    authority_close(&ca);
    return made ? 0 : -1;
}

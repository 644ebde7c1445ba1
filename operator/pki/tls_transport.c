/* The certificates between nodes. budget/tasks/ca_change.h decides the stages of a change of their CA. */
#include "budget/tasks/ca_change.h"
#include "operator/pki/authority.h"
#include "operator/pki/inherit.h"
#include "operator/pki/limits.h"
#include "operator/pki/saved_text.h"

#include <string.h>

#define PATH "transport.tls.certificate.secretName"
#define MAP_PATH "transport.tls.certificateAuthorities"
#define KEY_RETIRED "retired-ca.crt" /* CAs that some node's certificate may still be from */

/* One for each set, in the same order. */
typedef LIST(struct leaf) leaves;

static void open_leaf(struct maker *maker, const char *set, struct leaf *leaf)
{
    struct arena *arena = &maker->arena;
    const struct spec *spec = maker->in->spec;
    /* OpenSearch admits nodes by this name: see its nodes_dn setting. */
    const char *domain =
        arena_printf(arena, "node.%s.%s.es.local", spec_origin_name(spec), spec_origin_namespace(spec));
    *leaf = leaf_open(maker, name_of(arena, set, SUFFIX_TRANSPORT_CERTS), arena_printf(arena, "%s.%s", set, domain));
    const char *hosts[] = {
        arena_printf(arena, "*.%s", domain),
        arena_printf(arena, "%s.%s.svc", maker_name(maker, SUFFIX_TRANSPORT_SERVICE), spec->namespace),
        arena_printf(arena, "*.%s", set),
        arena_printf(arena, "*.%s.%s.svc", set, spec->namespace),
    };
    for (size_t i = 0; i < COUNT_OF(hosts); i++)
        cert_add_alt_name(leaf->alt_names, GEN_DNS, hosts[i]);
    cert_add_alt_name(leaf->alt_names, GEN_IPADD, "127.0.0.1");
    if (spec->remote_server)
        cert_add_alt_name(leaf->alt_names, GEN_DNS,
                          arena_printf(arena, "%s.%s.svc", maker_name(maker, SUFFIX_REMOTE_SERVICE), spec->namespace));
    /* Elasticsearch's trust restrictions read this. */
    const char *suffix = json_text_at(maker->user, "transport.tls.otherNameSuffix");
    cert_add_alt_name(leaf->alt_names, GEN_OTHERNAME,
                      arena_printf(arena, "2.5.4.3;UTF8:%s.%s", set, text_is_empty(suffix) ? domain : suffix));
    leaf_add_user_names(maker, leaf, "transport.tls.subjectAltNames", maker->in->sets.count);
}

static size_t trust_bytes_max(const leaves *all)
{
    size_t share = TRUST_COPIES_BYTES_MAX / (size_t)(all->count > 0 ? all->count : 1);
    return share < TRUST_BYTES_MAX ? share : TRUST_BYTES_MAX;
}

static const char *stored_trust(const leaves *all)
{
    EACH (leaf, *all) {
        if (leaf->trusted_text != NULL)
            return leaf->trusted_text;
    }
    return NULL;
}

/* A source of CAs is unread only if it is too large by itself, and then it gives none. */
static bool warn_if_unread(struct maker *maker, const char *source, const struct reference *reference)
{
    bool unread = json_is_null(json_object_get(maker->in->named, reference_key(&maker->arena, reference)));
    if (unread)
        maker_warn(maker, "%s has CAs that are not trusted, because %s is too large to be read", source,
                   reference->name);
    return unread;
}

static void add_config_map(struct maker *maker, bundle_sources *sources, size_t bytes_max)
{
    const struct reference map = {maker->in->spec->namespace, json_text_at(maker->user, MAP_PATH ".configMapName"),
                                  .config_map = true};
    if (text_is_empty(map.name))
        return;
    const char *text = json_text_of(json_object_get(maker->in->named, reference_key(&maker->arena, &map)), KEY_TRUSTED);
    const char *name = arena_printf(&maker->arena, "spec." MAP_PATH ": ConfigMap %s", map.name);
    if (warn_if_unread(maker, name, &map))
        return;
    if (*bundle_add(maker, "", text, NULL, 1) == '\0')
        maker_warn(maker, "%s has no valid " KEY_TRUSTED, name);
    *LIST_ADD(&maker->arena, *sources) = (struct bundle_source){name, text, bytes_max};
}

static void add_remotes(struct maker *maker, bundle_sources *sources)
{
    json_t *seen = json_object();
    EACH (remote, maker->in->spec->remotes) {
        const struct link *link = &remote->link;
        const struct reference public = {link->namespace, name_of(&maker->arena, link->name, SUFFIX_TRANSPORT_PUBLIC),
                                         .config_map = false};
        const char *name =
            arena_printf(&maker->arena, "spec.remoteClusters: Elasticsearch %s/%s", link->namespace, link->name);
        if (link->refused || json_object_get(seen, name) != NULL || warn_if_unread(maker, name, &public))
            continue;
        json_object_set_new(seen, name, json_true());
        const json_t *data = link_public(maker, link, SUFFIX_TRANSPORT_PUBLIC);
        if (data == NULL)
            maker_warn(maker, "%s has published no CA", name);
        *LIST_ADD(&maker->arena, *sources) =
            (struct bundle_source){name, maker_decode(maker, data, KEY_TRUSTED), TRUST_PEER_BYTES_MAX};
    }
    json_decref(seen);
}

/* The CAs of the user's ConfigMap, of the remote clusters, and of the clusters to which this one is remote. */
static const char *other_cas(struct maker *maker, const leaves *all)
{
    const char *stored = stored_trust(all);
    bundle_sources sources = {0};
    add_config_map(maker, &sources, trust_bytes_max(all));
    add_remotes(maker, &sources);
    const char *of_seeds = saved_text(&maker->arena, inherit_seed_secret(maker), KEY_TRUSTED);
    if (of_seeds != NULL)
        *LIST_ADD(&maker->arena, sources) =
            (struct bundle_source){"spec.join.secretName", of_seeds, TRUST_PEER_BYTES_MAX};
    const char *name;
    json_t *credential;
    json_object_foreach ((json_t *)maker->in->credentials, name, credential) {
        const char *text = maker_decode(maker, credential, KEY_TRUSTED);
        if (text != NULL)
            *LIST_ADD(&maker->arena, sources) =
                (struct bundle_source){CONCAT(&maker->arena, "Secret ", name), text, TRUST_PEER_BYTES_MAX};
    }
    return bundle_join(maker, &sources, stored, trust_bytes_max(all));
}

#define TRUSTS "trust the new transport CA"
#define SERVES "use a certificate from the new transport CA"

/* Drover shows a certificate of the new CA, and accepts only those of `trusted`. */
static int ask_for_check(struct maker *maker, struct authority *ca, const char *claim, const char *trusted)
{
    struct secrets_report *report = &maker->out.report;
    struct leaf client = leaf_open(maker, "", "drover.operator");
    int result = leaf_settle(maker, &client, ca);
    if (result == 0)
        report->check = (struct node_check){authority_check_id(ca, claim), claim, arena_string(&report->arena, trusted),
                                            arena_string(&report->arena, client.cert_text),
                                            arena_string(&report->arena, client.key_text)};
    leaf_close(&client);
    return result;
}

static void announce_start(struct maker *maker, const struct authority *ca, enum ca_start start)
{
    if (start == CA_START_REPLACING)
        maker_event(maker, false, "ReplacingCA", "Replacing the transport CA with the one in Secret %s", ca->secret);
    else if (start == CA_START_LOST)
        maker_event(maker, true, "CALost",
                    "Secret %s and the nodes' certificates were lost, so there is a new transport CA. Nodes cannot "
                    "open new connections to each other until both have loaded it",
                    ca->secret);
}

/* Adds an entry to `issuers` for each leaf: the old CA that signed it, or NULL. */
static struct ca_facts gather_facts(struct maker *maker, const struct authority *ca, const leaves *all, names *issuers)
{
    struct ca_facts facts = {
        .formed = maker->in->formed,
        .created = ca->created,
        .replacing = ca->replacing,
        .nodes_trust = maker->in->confirmed == authority_check_id(ca, TRUSTS),
        .nodes_serve = maker->in->confirmed == authority_check_id(ca, SERVES),
    };
    EACH (leaf, *all) {
        const char *retired = maker_read(maker, leaf->secret, KEY_RETIRED);
        X509 *issuer = leaf_other_issuer(maker, leaf, ca->cert);
        *LIST_ADD(&maker->arena, *issuers) = issuer != NULL ? cert_text(&maker->arena, issuer) : NULL;
        facts.has_old_leaf |= issuer != NULL;
        facts.has_old_ca |= issuer != NULL || bundle_has_other(maker, retired, ca->cert);
        facts.has_retired |= retired != NULL;
        X509_free(issuer);
    }
    return facts;
}

/* Reissues the certificates that may be reissued, and sets `retired` to the old CAs that have to stay trusted. */
static int settle_leaves(struct maker *maker, struct authority *ca, const leaves *all, const char **retired)
{
    names issuers = {0};
    const struct ca_facts facts = gather_facts(maker, ca, all, &issuers);
    const struct ca_change next = ca_change_next(&facts);
    *retired = "";
    for (int i = 0; i < issuers.count; i++) {
        struct leaf *leaf = &all->items[i];
        leaf->trust_is_new = ca_change_is_replacing(&facts) && leaf->trusted_text == NULL;
        if (next.keeps_old_cas)
            *retired = bundle_add(maker, *retired, maker_read(maker, leaf->secret, KEY_RETIRED), ca->cert, INT32_MAX);
        *retired = bundle_add(maker, *retired, issuers.items[i], NULL, 1);
        if ((issuers.items[i] == NULL || next.reissues) && leaf_settle(maker, leaf, ca) != 0)
            return -1;
    }
    ca->replacing = next.replacing;
    announce_start(maker, ca, next.start);
    if (next.state == CA_CHANGE_DROPPING)
        maker->out.report.ca_step = "Dropping the old transport CA";
    if (next.reports_end)
        maker_event(maker, false, "ReplacedCA",
                    "Every node has a certificate from the new transport CA, and the old CA has been dropped");
    if (next.wait == CA_WAIT_NODES_TRUST)
        return ask_for_check(maker, ca, TRUSTS, arena_printf(&maker->arena, "%s%s", ca->cert_text, *retired));
    return next.wait == CA_WAIT_NODES_SERVE ? ask_for_check(maker, ca, SERVES, ca->cert_text) : 0;
}

static void publish(struct maker *maker, const char *cas)
{
    render_object_set_encoded(maker_add(maker, maker_name(maker, SUFFIX_TRANSPORT_PUBLIC), NULL), KEY_TRUSTED, cas);
    /* The other cluster would refuse them, and would have to hold the Secret all the same. */
    if (maker->in->spec->remotes.count > 0 && strlen(cas) > TRUST_PEER_BYTES_MAX) {
        maker_warn(maker, "spec." PATH ": has more than %d KiB of CAs, so remote clusters get none of the new ones",
                   TRUST_PEER_BYTES_MAX >> 10);
        return;
    }
    names granted = {0};
    EACH (remote, maker->in->spec->remotes) {
        const struct link *link = &remote->link;
        const char *key = arena_printf(&maker->arena, "%s/%s", link->namespace, link->credential);
        if (link_public(maker, link, SUFFIX_TRANSPORT_PUBLIC) != NULL && !names_have(&granted, key))
            render_object_set_encoded(maker_add_credential(maker, link, "remote-ca"), KEY_TRUSTED, cas);
        names_add(&maker->arena, &granted, key);
    }
}

/* ECK's certificates are one for each pod, which the three stages cannot reissue. */
static bool has_ecks_nodes_of_another_ca(struct maker *maker, const struct authority *ca, const struct leaf *leaf)
{
    const char *key;
    json_t *value;
    bool foreign = false;
    json_object_foreach (leaf->cert_text == NULL ? json_object_get(maker->in->existing, leaf->secret) : NULL, key,
                         value) {
        X509 *cert = text_ends(key, "." KEY_CERT) ? cert_read(maker_read(maker, leaf->secret, key)) : NULL;
        foreign |= cert != NULL && (ca->cert == NULL || !cert_is_signed_by(cert, ca->cert));
        X509_free(cert);
    }
    return foreign;
}

/* A cluster whose CA has no key to be had lets in only a certificate that it has already. Every node shows that one
 * until the move has ended, and then the CA is replaced like any other. */
static bool uses_seed_certificate(struct maker *maker)
{
    return maker->in->spec->lineage.uses_seed_secret && !maker->in->spec->has_own_transport_ca &&
           (inherit_seed_secret(maker) == NULL || json_object_get(inherit_seed_secret(maker), KEY_CERT) != NULL);
}

static int take_seed_certificate(struct maker *maker, const leaves *all, const char **retired)
{
    const json_t *seed = inherit_seed_secret(maker);
    const char *text = saved_text(&maker->arena, seed, KEY_CERT);
    X509 *cert = cert_read(text);
    EVP_PKEY *key = cert_key_read(saved_text(&maker->arena, seed, KEY_PRIVATE));
    bool sound = cert != NULL && key != NULL && X509_check_private_key(cert, key) == 1 &&
                 cert_is_valid_at(cert, maker->in->wall_ms);
    for (int i = 0; sound && i < all->count; i++) {
        struct leaf *leaf = &all->items[i];
        X509_up_ref(cert);
        X509_free(leaf->cert);
        leaf->cert = cert;
        leaf->cert_text = text;
        leaf->key_text = cert_key_text(&maker->arena, key);
    }
    *retired = "";
    X509_free(cert);
    EVP_PKEY_free(key);
    return sound ? 0
                 : error_set(maker->err,
                             "spec.join.secretName: Secret %s must exist until the move has ended, with an unexpired "
                             "certificate and its unencrypted key as tls.crt and tls.key",
                             maker->in->spec->join->secret);
}

static int make_secrets(struct maker *maker, struct authority *ca, const leaves *all)
{
    const char *retired;
    EACH (leaf, *all) {
        if (has_ecks_nodes_of_another_ca(maker, ca, leaf))
            return error_set(maker->err,
                             "The certificates in Secret %s are not from the CA in Secret %s. Put their CA there, or "
                             "name a Secret that has it in spec." PATH,
                             leaf->secret, ca->secret);
    }
    if (authority_settle(maker, ca) != 0 ||
        (uses_seed_certificate(maker) ? take_seed_certificate(maker, all, &retired)
                                      : settle_leaves(maker, ca, all, &retired)) != 0)
        return -1;
    authority_write(maker, ca);
    const char *ours = bundle_add(maker, text_or(ca->users_bundle, ca->cert_text), retired, NULL, INT32_MAX);
    const char *trusted = bundle_add(maker, ours, other_cas(maker, all), NULL, INT32_MAX);
    for (int i = 0; i < all->count; i++) {
        json_t *data = maker_add(maker, all->items[i].secret, &maker->in->sets.items[i]);
        all->items[i].trusted_text = trusted;
        leaf_write(maker, &all->items[i], data);
        if (*retired != '\0')
            render_object_set_encoded(data, KEY_RETIRED, retired);
    }
    publish(maker, ours);
    return 0;
}

/* The cluster's own CAs, as far as the stored Secrets tell them from those of others. */
static const char *stored_cas(struct maker *maker, const struct leaf *leaf)
{
    const char *published = maker_read(maker, maker_name(maker, SUFFIX_TRANSPORT_PUBLIC), KEY_TRUSTED);
    const char *ours = bundle_add(maker, "", published, NULL, INT32_MAX);
    X509 *cert = cert_read(leaf->cert_text);
    if (cert != NULL)
        ours = bundle_add(maker, ours, leaf->cert_text, cert, INT32_MAX);
    X509_free(cert);
    return bundle_add(maker, ours, maker_read(maker, leaf->secret, KEY_RETIRED), NULL, INT32_MAX);
}

static const char *warn_of_missing_ca(struct maker *maker, const char *secret)
{
    const char *problem =
        arena_printf(&maker->arena,
                     "spec." PATH ": Secret %s must exist, with an unexpired CA and its unencrypted key "
                     "as ca.crt and ca.key, or as tls.crt and tls.key",
                     secret);
    maker_warn(maker, "%s", problem);
    return problem;
}

/* Without the user's CA nothing can be issued, which matters only once something has to be. Trust in other CAs is
 * still given and withdrawn. */
static void do_without_ca(struct maker *maker, const char *secret, const leaves *all)
{
    const char *problem = warn_of_missing_ca(maker, secret);
    const char *others = other_cas(maker, all);
    for (int i = 0; i < all->count; i++) {
        struct leaf *leaf = &all->items[i];
        if (!leaf_is_current(maker, leaf) || leaf->trusted_text == NULL)
            maker_fail(maker, "%s", problem);
        else
            maker_wake_at(maker, cert_renew_at_ms(leaf->cert, maker->in->spec->site.certificates));
        const char *ours = stored_cas(maker, leaf);
        if (leaf->cert_text == NULL || *ours == '\0')
            continue;
        json_t *data = maker_add(maker, leaf->secret, &maker->in->sets.items[i]);
        maker_keep(maker, leaf->secret, data);
        leaf->trusted_text = bundle_add(maker, ours, others, NULL, INT32_MAX);
        leaf_write_trust(maker, leaf, data);
    }
}

/* Returns true if there are certificates, and the CA has signed all of them. Those that have expired count too. */
static bool has_signed_all(const struct authority *ca, const leaves *all)
{
    int found = 0;
    int signed_by_it = 0;
    EACH (leaf, *all) {
        X509 *cert = cert_read(leaf->cert_text);
        found += cert != NULL;
        signed_by_it += cert != NULL && ca->cert != NULL && cert_is_signed_by(cert, ca->cert);
        X509_free(cert);
    }
    return found > 0 && signed_by_it == found;
}

static struct authority open_authority(struct maker *maker, const char *theirs, const leaves *all)
{
    if (text_is_empty(theirs))
        return authority_open(maker, SUFFIX_TRANSPORT_CA, "transport");
    if (maker_is_unread(maker, theirs))
        maker_warn_unread(maker, PATH, "Secret", theirs);
    const json_t *data = bundle_limit_secret(maker, PATH, theirs, stored_trust(all), trust_bytes_max(all));
    bool as_ca = json_object_get(data, KEY_CA_PRIVATE) != NULL;
    struct authority ca =
        authority_supplied(maker, theirs, data, as_ca ? KEY_TRUSTED : KEY_CERT, as_ca ? KEY_CA_PRIVATE : KEY_PRIVATE);
    if (ca.cert != NULL) {
        maker_retire(maker, SUFFIX_TRANSPORT_CA);
        return ca;
    }
    /* Drover's CA goes on renewing certificates until the user's has taken over. */
    struct authority ours = authority_open(maker, SUFFIX_TRANSPORT_CA, "transport");
    if (has_signed_all(&ours, all)) {
        warn_of_missing_ca(maker, theirs);
        return ours;
    }
    authority_close(&ours);
    return ca;
}

int tls_make_transport(struct maker *maker)
{
    const char *theirs = json_text_at(maker->user, PATH);
    leaves all = {0};
    int result = 0;
    EACH (set, maker->in->sets)
        open_leaf(maker, set->set, LIST_ADD(&maker->arena, all));
    struct authority ca = open_authority(maker, theirs, &all);
    if (ca.cert == NULL && !text_is_empty(theirs))
        do_without_ca(maker, theirs, &all);
    else
        result = make_secrets(maker, &ca, &all);
    EACH (leaf, all)
        leaf_close(leaf);
    authority_close(&ca);
    return result;
}

#include "operator/pki/authority.h"
#include "operator/pki/tls.h"

/* One for each set, in the same order. */
typedef LIST(struct leaf) leaves;

static int open_leaf(struct maker *maker, const char *set, const json_t *user, struct leaf *leaf)
{
    struct arena *arena = &maker->arena;
    const struct spec *spec = maker->in->spec;
    /* OpenSearch admits nodes by this name: see its nodes_dn setting. */
    const char *domain = arena_printf(arena, "node.%s.%s.es.local", spec->name, spec->namespace);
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
    return leaf_add_user_names(maker, leaf, user, "transport.tls.subjectAltNames");
}

/* A working leaf, if nodes depend on a CA that the CA's Secret no longer holds. Otherwise NULL. */
static const struct leaf *find_orphan(const struct maker *maker, const struct authority *ca, const leaves *all)
{
    EACH (leaf, *all) {
        if (ca->cert != NULL && leaf->cert != NULL && cert_is_signed_by(leaf->cert, ca->cert))
            return NULL;
    }
    EACH (leaf, *all) {
        int64_t due_ms;
        if (leaf_has_other_issuer(maker, leaf, NULL, &due_ms))
            return leaf;
    }
    return NULL;
}

/* Nodes that trust the lost CA would refuse those with a certificate from a new one, so nothing is issued. */
static int keep_orphans(struct maker *maker, const struct authority *ca, const leaves *all)
{
    EACH (leaf, *all) {
        int64_t due_ms = 0;
        if (!leaf_is_current(maker, leaf) || !leaf_has_other_issuer(maker, leaf, NULL, &due_ms) ||
            maker->in->wall_ms >= due_ms)
            return error_set(maker->err,
                             "Secret %s needs a new certificate, but Secret %s no longer holds the CA that the nodes "
                             "trust, and a second CA would split the cluster. Restore it, or delete every Secret "
                             "named %s-es-*-es-" SUFFIX_TRANSPORT_CERTS " at once to change to a new CA",
                             leaf->secret, ca->secret, maker->in->spec->name);
        maker_wake_at(maker, due_ms);
    }
    if (json_object_get(maker->in->existing, ca->secret) != NULL)
        maker_keep(maker, ca->secret, maker_add(maker, ca->secret, NULL));
    return 0;
}

static int settle_all(struct maker *maker, struct authority *ca, const leaves *all)
{
    if (authority_settle(maker, ca) != 0)
        return -1;
    EACH (leaf, *all) {
        if (leaf_settle(maker, leaf, ca) != 0)
            return -1;
        leaf->trusted_text = ca->cert_text;
    }
    return 0;
}

static int make_secrets(struct maker *maker, struct authority *ca, const leaves *all)
{
    const struct leaf *orphan = find_orphan(maker, ca, all);
    if ((orphan != NULL ? keep_orphans(maker, ca, all) : settle_all(maker, ca, all)) != 0)
        return -1;
    for (int i = 0; i < all->count; i++)
        leaf_write(maker, &all->items[i], maker_add(maker, all->items[i].secret, &maker->in->sets.items[i]));
    object_set_encoded(maker_add(maker, maker_name(maker, SUFFIX_TRANSPORT_PUBLIC), NULL), KEY_TRUSTED,
                       orphan != NULL ? orphan->trusted_text : ca->cert_text);
    return 0;
}

int tls_make_transport(struct maker *maker, const json_t *user)
{
    struct authority ca = authority_open(maker, SUFFIX_TRANSPORT_CA, "transport");
    leaves all = {0};
    int result = 0;
    for (int i = 0; i < maker->in->sets.count && result == 0; i++)
        result = open_leaf(maker, maker->in->sets.items[i].set, user, LIST_ADD(&maker->arena, all));
    if (result == 0)
        result = make_secrets(maker, &ca, &all);
    EACH (leaf, all)
        leaf_close(leaf);
    authority_close(&ca);
    return result;
}

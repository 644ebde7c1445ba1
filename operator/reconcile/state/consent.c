#include "operator/reconcile/state/consent.h"

#include "budget/tasks/tenants.h"
#include "crd/field.h"
#include "crd/names.h"

enum { TRUSTED_LISTED_MAX = 50 };

static struct named_watch *watch_resource(struct resource_state *resource, struct named_watch **wanted,
                                          const char *namespace, const char *name)
{
    struct named_watch *named = named_watch_keep(&resource->watch_owner, &resource->named_bytes,
                                                 &resource->linked_resources, wanted, KIND_RESOURCE, namespace, name);
    named_watch_start(named);
    return named;
}

static bool follow_hosts(struct arena *arena, struct resource_state *resource, struct named_watch **wanted)
{
    bool known = true;
    link_list links = tenants_links(arena, resource->spec);
    EACH (item, links) {
        struct link *link = *item;
        link->refused = !field_is_dns_label(link->namespace) || !field_is_dns_label(link->name);
        if (link->refused || text_equal(link->namespace, resource->namespace))
            continue;
        const struct named_watch *host = watch_resource(resource, wanted, link->namespace, link->name);
        link->refused = !tenants_allow(host->spec, resource->namespace);
        known &= named_watch_has_answer(host);
    }
    return known;
}

/* A Secret that no guest wrote is from someone who may write Secrets in this namespace, and so needs no consent, unless
 * ECK wrote it for a cluster in another namespace. */
static bool follow_guest(struct arena *arena, struct resource_state *resource, struct named_watch **wanted,
                         struct object *credential)
{
    const char *namespace;
    const char *name;
    bool allowed =
        credential->eck_guest_namespace == NULL || tenants_allow(resource->spec, credential->eck_guest_namespace);
    credential->standing = allowed ? CREDENTIAL_VALID : CREDENTIAL_REFUSED;
    if (!name_read_credential(arena, credential->name, resource->name, &namespace, &name))
        return true;
    credential->standing = CREDENTIAL_STALE;
    if (!field_is_dns_label(namespace) || !tenants_allow(resource->spec, namespace))
        return true;
    const struct named_watch *guest = watch_resource(resource, wanted, namespace, name);
    if (!guest->known)
        credential->standing = CREDENTIAL_UNCHECKED;
    else if (tenants_want_credential(arena, guest->spec, resource->spec, credential->name))
        credential->standing = CREDENTIAL_VALID;
    return named_watch_has_answer(guest);
}

bool consent_follow(struct arena *arena, struct resource_state *resource)
{
    struct named_watch *wanted = NULL;
    bool known = follow_hosts(arena, resource, &wanted);
    EACH_CACHED (credential, &resource->cache, KIND_CREDENTIAL) {
        credential->standing = CREDENTIAL_UNCHECKED;
        known &= credential->terminating || follow_guest(arena, resource, &wanted, credential);
    }
    named_watch_stop_all(&resource->linked_resources);
    resource->linked_resources = wanted;
    return known;
}

bool consent_covers(struct resource_state *resource, const struct reference *reference)
{
    if (reference->host == NULL || text_equal(reference->namespace, resource->namespace))
        return true;
    const struct named_watch *host =
        named_watch_find(resource->linked_resources, KIND_RESOURCE, reference->namespace, reference->host);
    return host != NULL && tenants_allow(host->spec, resource->namespace);
}

static const char *field_of(struct arena *arena, const char *host, const char *credential)
{
    return text_starts(credential, name_of(arena, host, SUFFIX_HTTP_SERVICE "-for.")) ? "monitoring" : "remoteClusters";
}

/* The warning is the same for a host that does not exist, so that it reveals nothing about another namespace. */
void consent_add_warnings(struct arena *arena, struct resource_state *resource, names *warnings)
{
    link_list links = tenants_links(arena, resource->spec);
    EACH (item, links) {
        const struct link *link = *item;
        if (link->refused && resource->spec->valid)
            names_add(arena, warnings,
                      arena_printf(arena,
                                   "spec.%s: has no effect until Elasticsearch %s/%s exists and has the "
                                   "annotation " ANNOTATION_ALLOW_REFS "=%s",
                                   field_of(arena, link->name, link->credential), link->namespace, link->name,
                                   resource->namespace));
    }
    EACH_CACHED (credential, &resource->cache, KIND_CREDENTIAL) {
        if (credential->standing == CREDENTIAL_REFUSED)
            names_add(
                arena, warnings,
                arena_printf(arena,
                             "Secret %s lets nobody in until this resource has the annotation " ANNOTATION_ALLOW_REFS
                             "=%s",
                             credential->name, credential->eck_guest_namespace));
        if (credential->standing == CREDENTIAL_UNCHECKED && !credential->terminating)
            names_add(arena, warnings,
                      arena_printf(arena,
                                   "Secret %s lets nobody in, because Drover cannot read the resource that it is for",
                                   credential->name));
    }
}

const char *consent_list_trusted(struct arena *arena, struct resource_state *resource)
{
    names trusted = {0};
    EACH_CACHED (credential, &resource->cache, KIND_CREDENTIAL) {
        const char *namespace;
        const char *name;
        if (credential->standing != CREDENTIAL_VALID)
            continue;
        *LIST_ADD(arena, trusted) = name_read_credential(arena, credential->name, resource->name, &namespace, &name)
                                        ? arena_printf(arena, "Elasticsearch %s/%s (by its %s)", namespace, name,
                                                       field_of(arena, resource->name, credential->name))
                                        : arena_printf(arena, "Secret %s", credential->name);
    }
    EACH (remote, resource->spec->remotes) {
        if (!remote->link.refused)
            names_add(arena, &trusted,
                      arena_printf(arena, "Elasticsearch %s/%s (by spec.remoteClusters)", remote->link.namespace,
                                   remote->link.name));
    }
    if (trusted.count == 0 || !resource->stored.journal.security)
        return NULL;
    int more = trusted.count - TRUSTED_LISTED_MAX;
    trusted.count -= more > 0 ? more : 0;
    return arena_printf(arena, "Trusts %s%s", names_join(arena, &trusted, ", "),
                        more > 0 ? arena_printf(arena, " and %d more", more) : "");
}

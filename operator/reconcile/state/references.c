#include "operator/reconcile/state/references.h"

#include "operator/pki/limits.h"
#include "operator/reconcile/state/consent.h"
#include "operator/reconcile/state/move_watch.h"

/* An object's size is not known until it has arrived, so only this many are asked for at a time. */
enum { LISTS_AT_ONCE = 4 };

/* The ConfigMap of CAs is first, so that no other object can leave it unread. Secure settings, users and roles are
 * last, because Drover has a record of what it last read from those. */
enum turn { TURN_CAS, TURN_LINKS, TURN_REST };

static enum turn turn_of(const struct spec *spec, const struct reference *reference)
{
    if (reference->config_map)
        return TURN_CAS;
    bool for_link = reference->host != NULL || text_equal(reference->name, spec->monitors[MONITOR_METRICS].secret) ||
                    text_equal(reference->name, spec->monitors[MONITOR_LOGS].secret);
    return for_link ? TURN_LINKS : TURN_REST;
}

static bool is_of_peer(const struct reference *reference)
{
    return reference->host != NULL && !reference->written;
}

/* The share depends on the spec alone, so no other cluster can change it. */
static size_t peer_share(const struct spec *spec)
{
    size_t count = 0;
    EACH (reference, spec->references)
        count += is_of_peer(reference);
    return PEERS_BYTES_MAX / (count > 0 ? count : 1);
}

static void keep_some(struct resource_state *resource, const struct spec *spec, enum turn turn,
                      struct named_watch **wanted)
{
    if (spec == NULL || !spec->valid)
        return;
    size_t share = peer_share(spec);
    EACH (reference, spec->references) {
        if (turn_of(spec, reference) != turn || !consent_covers(resource, reference))
            continue;
        struct named_watch *named = named_watch_keep(
            &resource->watch_owner, &resource->named_bytes, &resource->references, wanted,
            reference->config_map ? KIND_CONFIGMAP : KIND_SECRET, reference->namespace, reference->name);
        named_watch_set_share(named, is_of_peer(reference) ? share : 0);
    }
}

/* The cluster's own objects are read in order for as long as they fit, so every process leaves out the same ones. */
bool references_read_within_limit(struct named_watch *list)
{
    size_t bytes = 0;
    int awaited = 0;
    for (struct named_watch *named = list; named != NULL; named = named->next) {
        bool own = named->share == 0;
        if (own && bytes > NAMED_BYTES_MAX) {
            named_watch_pause(named);
            continue;
        }
        bytes += own ? named->bytes : 0;
        /* An object that does not fit is still watched, since it may shrink. */
        if (own ? bytes > NAMED_BYTES_MAX : named->bytes > named->share)
            named_watch_drop(named);
        else if (named->unread)
            named_watch_pause(named);
        if (awaited < LISTS_AT_ONCE)
            named_watch_start(named);
        awaited += !named_watch_has_answer(named);
    }
    return awaited == 0;
}

bool references_watch(struct arena *arena, struct resource_state *resource, const struct spec *last_valid)
{
    bool is_known = move_watch_follow(arena, resource);
    if (!consent_follow(arena, resource) || !is_known)
        return false;
    struct named_watch *wanted = NULL;
    if (!resource->spec->valid && last_valid == NULL)
        return true;
    move_watch_keep_secrets(arena, resource, &wanted);
    keep_some(resource, resource->spec, TURN_CAS, &wanted);
    keep_some(resource, last_valid, TURN_CAS, &wanted);
    keep_some(resource, resource->spec, TURN_LINKS, &wanted);
    keep_some(resource, resource->spec, TURN_REST, &wanted);
    keep_some(resource, last_valid, TURN_LINKS, &wanted);
    keep_some(resource, last_valid, TURN_REST, &wanted);
    named_watch_stop_all(&resource->references);
    resource->references = wanted;
    return references_read_within_limit(wanted);
}

const struct object *references_find(const struct resource_state *resource, const char *namespace, const char *secret)
{
    const struct named_watch *named = named_watch_find(resource->references, KIND_SECRET, namespace, secret);
    return named != NULL ? named->object : NULL;
}

void references_stop(struct resource_state *resource)
{
    named_watch_stop_all(&resource->references);
    named_watch_stop_all(&resource->linked_resources);
    named_watch_stop_all(&resource->other_resource);
}

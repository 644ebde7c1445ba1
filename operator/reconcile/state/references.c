#include "operator/reconcile/state/references.h"

#include "operator/pki/limits.h"
#include "operator/reconcile/state/consent.h"

/* An object's size is not known until it has arrived, so only this many are asked for at a time. */
enum { LISTS_AT_ONCE = 4 };

static bool is_for_link(const struct spec *spec, const struct reference *reference)
{
    return reference->host != NULL || text_equal(reference->name, spec->monitors[MONITOR_METRICS].secret) ||
           text_equal(reference->name, spec->monitors[MONITOR_LOGS].secret);
}

static void keep_some(struct resource_state *resource, const struct spec *spec, bool links, struct named_watch **wanted)
{
    EACH (reference, spec->references) {
        if (is_for_link(spec, reference) == links && consent_covers(resource, reference))
            named_watch_keep(&resource->watch_owner, &resource->named_bytes, &resource->references, wanted,
                             reference->config_map ? KIND_CONFIGMAP : KIND_SECRET, reference->namespace,
                             reference->name);
    }
}

/* Secure settings, users and roles come last, because Drover has a record of what it last read from those. */
static void keep_spec(struct resource_state *resource, const struct spec *spec, struct named_watch **wanted)
{
    if (spec == NULL || !spec->valid)
        return;
    keep_some(resource, spec, true, wanted);
    keep_some(resource, spec, false, wanted);
}

/* The objects are read in order for as long as they fit, so every process leaves out the same ones. */
bool references_read_within_limit(struct named_watch *list)
{
    size_t bytes = 0;
    int awaited = 0;
    for (struct named_watch *named = list; named != NULL; named = named->next) {
        if (bytes > NAMED_BYTES_MAX) {
            named_watch_pause(named);
            continue;
        }
        bytes += named->bytes;
        /* The first object that does not fit is still watched, since it may shrink. */
        if (bytes > NAMED_BYTES_MAX)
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
    if (!consent_follow(arena, resource))
        return false;
    struct named_watch *wanted = NULL;
    if (!resource->spec->valid && last_valid == NULL)
        return true;
    keep_spec(resource, resource->spec, &wanted);
    keep_spec(resource, last_valid, &wanted);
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
}

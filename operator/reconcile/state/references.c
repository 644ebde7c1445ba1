#include "operator/reconcile/state/references.h"

#include "operator/reconcile/state/consent.h"

static bool watch_spec(struct resource_state *resource, const struct spec *spec, struct named_watch **wanted)
{
    bool known = true;
    if (spec == NULL || !spec->valid)
        return true;
    EACH (reference, spec->references) {
        if (consent_covers(resource, reference))
            known &= named_watch_has_answer(named_watch_keep(&resource->watch_owner, &resource->references, wanted,
                                                             reference->config_map ? KIND_CONFIGMAP : KIND_SECRET,
                                                             reference->namespace, reference->name));
    }
    return known;
}

bool references_watch(struct arena *arena, struct resource_state *resource, const struct spec *last_valid)
{
    if (!consent_follow(arena, resource))
        return false;
    struct named_watch *wanted = NULL;
    if (!resource->spec->valid && last_valid == NULL)
        return true;
    bool known = watch_spec(resource, resource->spec, &wanted);
    known &= watch_spec(resource, last_valid, &wanted);
    named_watch_stop_all(&resource->references);
    resource->references = wanted;
    return known;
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

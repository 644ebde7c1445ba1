#include "operator/reconcile/state/move_watch.h"

#include "budget/facts/move.h"
#include "crd/field.h"
#include "crd/names.h"
#include "operator/pki/inherit.h"

#include <string.h>

bool move_watch_follow(struct arena *arena, struct resource_state *resource)
{
    struct named_watch *wanted = NULL;
    char *name = arena_string(arena, move_other(resource->spec, &resource->stored.journal));
    const char *namespace = strsep(&name, "/");
    if (name != NULL && field_is_dns_label(namespace) && field_is_dns_label(name) &&
        (!resource->options->site.same_namespace_links || text_equal(namespace, resource->namespace))) {
        named_watch_keep(&resource->watch_owner, &resource->named_bytes, &resource->other_resource, &wanted,
                         KIND_RESOURCE, namespace, name);
        wanted->other = wanted->other != NULL ? wanted->other : mem_alloc(sizeof(*wanted->other));
        named_watch_start(wanted);
    }
    named_watch_stop_all(&resource->other_resource);
    resource->other_resource = wanted;
    return wanted == NULL || named_watch_has_answer(wanted);
}

struct other_side move_watch_side(const struct resource_state *resource)
{
    const struct named_watch *named = resource->other_resource;
    if (named == NULL || !named->known)
        return (struct other_side){0};
    return named->other->side.exists ? named->other->side : (struct other_side){.known = true};
}

void move_watch_keep_secrets(struct arena *arena, struct resource_state *resource, struct named_watch **wanted)
{
    const struct named_watch *source = resource->other_resource;
    const struct other_side side = move_watch_side(resource);
    if (resource->spec->lineage.source == NULL || !move_is_agreed(&side) || !resource->stored.journal.security)
        return;
    names suffixes = inherit_suffixes(arena, &resource->spec->lineage);
    EACH (suffix, suffixes)
        named_watch_keep(&resource->watch_owner, &resource->named_bytes, &resource->references, wanted, KIND_SECRET,
                         source->namespace, name_of(arena, source->name, *suffix));
}

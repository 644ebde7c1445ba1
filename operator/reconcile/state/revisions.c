#include "operator/reconcile/state/revisions.h"

#include "operator/pki/keystore.h"

void revisions_mix_secrets(struct resource_state *resource, const struct secrets_input *in)
{
    struct arena arena = {0};
    revision_list in_use = {0};
    EACH_CACHED (set, &resource->cache, KIND_SET)
        *LIST_ADD(&arena, in_use) = set->set.revision;
    EACH_CACHED (set, &resource->cache, KIND_DEPLOYMENT)
        *LIST_ADD(&arena, in_use) = set->set.revision;
    EACH_CACHED (pod, &resource->cache, KIND_POD)
        *LIST_ADD(&arena, in_use) = pod->pod.revision;
    keystore_mix(resource->spec, in, &in_use);
    arena_free(&arena);
}

/* Gathers the revisions that a cluster runs, on which the revisions for its secure settings depend. */
#include "operator/reconcile/revisions.h"

#include "operator/pki/keystore.h"

void revisions_mix_secrets(struct cluster *cluster, const struct secrets_input *in)
{
    struct arena arena = {0};
    revision_list in_use = {0};
    EACH_CACHED (set, &cluster->cache, KIND_SET)
        *LIST_ADD(&arena, in_use) = set->set.revision;
    EACH_CACHED (set, &cluster->cache, KIND_DEPLOYMENT)
        *LIST_ADD(&arena, in_use) = set->set.revision;
    EACH_CACHED (pod, &cluster->cache, KIND_POD)
        *LIST_ADD(&arena, in_use) = pod->pod.revision;
    keystore_mix(cluster->spec, in, &in_use);
    arena_free(&arena);
}

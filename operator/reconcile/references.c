/* Follows the Secrets and ConfigMaps that a resource names. No other Secret is ever read. */
#include "operator/reconcile/cluster.h"

enum { RECHECK_MS = 1000 };

static bool follow_spec(struct cluster *cluster, const struct spec *spec, struct followed **wanted)
{
    bool known = true;
    if (spec == NULL || !spec->valid)
        return true;
    EACH (reference, spec->references) {
        if (consent_covers(cluster, reference))
            known &= named_watch_has_answer(named_watch_keep(cluster, &cluster->followed, wanted,
                                                             reference->config_map ? KIND_CONFIGMAP : KIND_SECRET,
                                                             reference->namespace, reference->name));
    }
    return known;
}

static bool follow_objects(struct cluster *cluster)
{
    struct followed *wanted = NULL;
    if (!cluster->spec->valid && cluster->upkeep.last_valid == NULL)
        return true;
    bool known = follow_spec(cluster, cluster->spec, &wanted);
    known &= follow_spec(cluster, cluster->upkeep.last_valid, &wanted);
    named_watch_stop_all(&cluster->followed);
    cluster->followed = wanted;
    return known;
}

bool references_follow(struct cluster *cluster)
{
    bool known = consent_follow(cluster) && follow_objects(cluster);
    if (!known) {
        pass_abandon(cluster);
        schedule_wake(&cluster->schedule, RECHECK_MS);
    }
    return known;
}

const struct object *references_find(const struct cluster *cluster, const char *namespace, const char *secret)
{
    const struct followed *followed = named_watch_find(cluster->followed, KIND_SECRET, namespace, secret);
    return followed != NULL ? followed->object : NULL;
}

void references_stop(struct cluster *cluster)
{
    named_watch_stop_all(&cluster->followed);
    named_watch_stop_all(&cluster->linked_resources);
}

/* A cluster's lifetime, and its place in the work queue: one timer, which a burst of events sets only once. */
#include "operator/reconcile/cluster.h"

#include "base/log.h"

#include <stdlib.h>

/* Kubernetes reports one change as several events, in several kinds. */
enum { GATHER_MS = 20 };

struct cluster *cluster_new(struct drover *drover, const char *namespace, const char *name)
{
    struct cluster *cluster = mem_alloc(sizeof(*cluster));
    cluster->key = mem_printf("%s/%s", namespace, name);
    cluster->namespace = mem_string(namespace);
    cluster->name = mem_string(name);
    cluster->drover = drover;
    cluster->stored_arena.tight = true;
    schedule_init(&cluster->schedule, drover->io, fleet_on_due, cluster);
    return cluster;
}

void cluster_free(struct cluster *cluster)
{
    pass_clear(cluster);
    upkeep_stop(&cluster->upkeep);
    references_stop(cluster);
    confirm_stop(cluster);
    served_stop(&cluster->served);
    logins_stop(cluster);
    node_labels_stop(cluster);
    lost_volumes_stop(cluster);
    io_call_cancel(cluster->long_poll);
    schedule_free(&cluster->schedule);
    cache_clear(&cluster->cache);
    spec_free(cluster->spec);
    arena_free(&cluster->stored_arena);
    free(cluster->master);
    free(cluster->doubt_name);
    free(cluster->obstacle);
    free(cluster->key);
    free(cluster->namespace);
    free(cluster->name);
    free(cluster);
}

const struct object *cluster_resource(const struct cluster *cluster)
{
    return cluster->cache.objects[KIND_RESOURCE];
}

void cluster_changed(struct cluster *cluster, enum kind kind)
{
    const struct object *resource = cluster_resource(cluster);
    bool edited =
        kind == KIND_RESOURCE && (resource == NULL || resource->resource.manifest_hash != cluster->manifest_hash);
    cluster->pod_changes += kind == KIND_POD;
    if (edited || kind != KIND_RESOURCE)
        cluster->changed_ms = io_now_ms(cluster->drover->io);
    if (edited) {
        /* The edit may be the cure, and must not wait behind an engine that hangs. */
        cluster->retry_at_ms = 0;
        if (cluster->schedule.activity == ACTIVITY_READING)
            pass_abandon(cluster);
    }
    if (kind == KIND_POD && cluster->spec != NULL && !cluster->spec->unmanaged && cluster->stored.journal.counter > 0)
        node_labels_copy(cluster);
    schedule_wake(&cluster->schedule, edited ? 0 : GATHER_MS);
}

bool cluster_log(struct cluster *cluster, bool warning, const char *reason, const char *message)
{
    uint64_t hash = hash_text(hash_text(HASH_START, reason), message);
    if (hash == cluster->logged)
        return false;
    log_at(warning ? LOG_WARNING : LOG_INFO, cluster->key, "%s: %s", reason, message);
    cluster->logged = hash;
    return true;
}

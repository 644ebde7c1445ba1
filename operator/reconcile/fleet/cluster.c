#include "operator/reconcile/fleet/cluster.h"

#include <stdlib.h>

/* Kubernetes reports one change as several events, in several kinds. One pass after this delay takes them all in. */
enum { GATHER_MS = 20 };

/* The change may be what a failing write was waiting for, so the retry is due at once. */
static void on_reference_change(void *context)
{
    struct cluster *cluster = context;
    cluster->writer.failure.retry_at_ms = 0;
    schedule_wake(&cluster->schedule, 0);
}

struct cluster *cluster_new(struct runtime *runtime, const char *namespace, const char *name,
                            const struct cluster_handlers *handlers)
{
    struct cluster *cluster = mem_alloc(sizeof(*cluster));
    struct resource_state *resource = &cluster->resource;
    cluster->account = io_account_new(runtime->io);
    struct io_account *before = io_account_use(cluster->account);
    schedule_init(&cluster->schedule, runtime->io, handlers->on_due, cluster);
    resource_init(resource, &runtime->options, namespace, name);
    resource->runtime = runtime;
    resource->io = runtime->io;
    resource->schedule = &cluster->schedule;
    resource->watch_owner = (struct named_watch_owner){
        runtime->io, &runtime->options.site, resource->namespace, on_reference_change, cluster, resource->key};
    resource->on_reply = handlers->on_reply;
    resource->context = cluster;
    cluster->reader.resource = resource;
    cluster->writer.resource = resource;
    tasks_init(&cluster->tasks, resource);
    cluster->report = (struct report){.resource = resource, .tasks = &cluster->tasks};
    pass_init(&cluster->pass,
              (struct pass_parts){resource, &cluster->reader, &cluster->writer, &cluster->tasks, &cluster->report});
    io_account_use(before);
    runtime->cluster_count++;
    return cluster;
}

void cluster_free(struct cluster *cluster)
{
    cluster->resource.runtime->cluster_count--;
    pass_clear(&cluster->pass);
    tasks_stop(&cluster->tasks);
    writer_free(&cluster->writer);
    reader_free(&cluster->reader);
    schedule_free(&cluster->schedule);
    resource_free(&cluster->resource);
    io_account_release(cluster->account);
    free(cluster);
}

void cluster_changed(struct cluster *cluster, enum kind kind)
{
    struct resource_state *resource = &cluster->resource;
    const struct object *object = resource_object(resource);
    bool edited =
        kind == KIND_RESOURCE && (object == NULL || object->resource.manifest_hash != resource->manifest_hash);
    struct io_account *before = io_account_use(cluster->account);
    resource->pod_changes += kind == KIND_POD;
    if (edited || kind != KIND_RESOURCE)
        cluster->schedule.changed_ms = io_now_ms(resource->io);
    if (edited) {
        /* The edit may fix what is failing, so it waits neither for a retry nor for an engine that hangs. */
        cluster->writer.failure.retry_at_ms = 0;
        cluster->writer.streak = 0;
        if (cluster->schedule.activity == ACTIVITY_READING)
            pass_abandon(&cluster->pass);
    }
    if (kind == KIND_POD && resource->spec != NULL && !resource->spec->unmanaged &&
        resource->stored.journal.counter > 0)
        node_labels_start(&cluster->tasks.node_labels);
    schedule_wake(&cluster->schedule, edited ? 0 : GATHER_MS);
    io_account_use(before);
}

bool cluster_is_writing(const struct cluster *cluster)
{
    return cluster->schedule.activity == ACTIVITY_WRITING || cluster->tasks.node_labels.call != NULL ||
           scales_are_writing(&cluster->tasks.scales);
}

bool cluster_write_may_land(const struct cluster *cluster)
{
    return cluster->writer.unknown.name != NULL || resource_write_may_land(&cluster->resource);
}

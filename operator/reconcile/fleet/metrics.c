#include "operator/reconcile/fleet/metrics.h"

#include "base/metric.h"
#include "budget/facts/scaling.h"

#include <math.h>
#include <stdio.h>

/* Each of the functions for GAUGES returns NAN if the cluster has no sample. */
static double ready_of(const struct cluster *cluster)
{
    return resource_object(&cluster->resource)->resource.at_rest;
}

static double available_of(const struct cluster *cluster)
{
    return (double)cluster->resource.stored.status.available_nodes;
}

/* Under an invalid spec the sets stay as they are. */
static double wanted_of(const struct cluster *cluster)
{
    int wanted = 0;
    if (cluster->resource.spec->valid) {
        EACH (group, cluster->resource.spec->groups)
            wanted += cluster->resource.spec->hibernate ? 0 : scaling_count(group, &cluster->resource.stored.journal);
        return wanted;
    }
    EACH_CACHED (object, &cluster->resource.cache, KIND_SET)
        wanted += object->set.replicas;
    EACH_CACHED (object, &cluster->resource.cache, KIND_DEPLOYMENT)
        wanted += object->set.replicas;
    return wanted;
}

static double undrained_of(const struct cluster *cluster)
{
    return cluster->report.shards_to_drain;
}

static double bytes_left_of(const struct cluster *cluster)
{
    return cluster->resource.stored.journal.migration.bytes != 0 ? (double)cluster->report.bytes_left : NAN;
}

static double expiry_of(const struct cluster *cluster)
{
    int64_t expires_ms = cluster->tasks.secrets.report.expires_ms;
    int64_t served_ms = served_expires_ms(&cluster->tasks.served);
    expires_ms = served_ms < expires_ms ? served_ms : expires_ms;
    return expires_ms > 0 && expires_ms < INT64_MAX ? (double)expires_ms / 1000 : NAN;
}

static double last_backup_of(const struct cluster *cluster)
{
    int64_t time_ms = cluster->resource.stored.journal.backup.last_success.time_ms;
    return time_ms != 0 ? (double)time_ms / 1000 : NAN;
}

static double backup_healthy_of(const struct cluster *cluster)
{
    const char *status = cluster->resource.stored.status.conditions[CONDITION_BACKUP].status;
    return status != NULL ? (double)text_equal(status, "True") : NAN;
}

static double backup_overdue_of(const struct cluster *cluster)
{
    return cluster->resource.stored.journal.backup.schedule != 0 ? (double)cluster->report.backup_overdue : NAN;
}

static double scale_condition(const struct cluster *cluster, int condition)
{
    return cluster->resource.spec->has_scale
               ? (double)(cluster->resource.stored.status.conditions[condition].status != NULL)
               : NAN;
}

static double scaling_limited_of(const struct cluster *cluster)
{
    return scale_condition(cluster, CONDITION_SCALING);
}

static double disk_pressure_of(const struct cluster *cluster)
{
    return scale_condition(cluster, CONDITION_DISK);
}

static const struct {
    const char *name, *help;
    double (*value)(const struct cluster *cluster);
} GAUGES[] = {
    {"drover_cluster_ready", "1 if every pod runs the current spec and nothing is left to undo.", ready_of},
    {"drover_cluster_pods_available", "Pods that are Ready.", available_of},
    {"drover_cluster_pods_wanted", "Pods that the spec asks for.", wanted_of},
    {"drover_cluster_shards_to_drain", "Shard copies on the pods that are being drained.", undrained_of},
    {"drover_cluster_migration_left_bytes", "The size of the shards that a change has yet to move.", bytes_left_of},
    {"drover_cluster_certificate_expiry_timestamp_seconds",
     "When the first certificate that its nodes serve, or that its Secrets hold, expires.", expiry_of},
    {"drover_cluster_last_backup_timestamp_seconds", "When its newest good snapshot began.", last_backup_of},
    {"drover_cluster_backup_healthy", "1 if the condition BackupHealthy is true.", backup_healthy_of},
    {"drover_cluster_backup_overdue", "1 if a scheduled snapshot is overdue.", backup_overdue_of},
    {"drover_cluster_scaling_limited", "1 if the condition ScalingLimited is true.", scaling_limited_of},
    {"drover_cluster_disk_pressure", "1 if the condition DiskPressure is true.", disk_pressure_of},
};

static bool is_served(const struct cluster *cluster)
{
    return resource_object(&cluster->resource) != NULL && !resource_is_for_eck(&cluster->resource) &&
           runtime_serves(cluster->resource.runtime, cluster->resource.namespace, cluster->resource.name);
}

static bool is_reported(const struct cluster *cluster)
{
    return is_served(cluster) && cluster->resource.spec != NULL && cluster->resource.stored.status.phase != NULL &&
           !cluster->report.left_alone;
}

#define EACH_CLUSTER(cluster, fleet, wanted)                                                                           \
    for (const struct cluster *cluster = (fleet)->clusters; (cluster) != NULL; (cluster) = (cluster)->hh.next)         \
        if (wanted(cluster))
#define EACH_REPORTED(cluster, fleet) EACH_CLUSTER (cluster, fleet, is_reported)

/* `key` may be NULL. */
static void write_sample(struct buf *out, const char *name, const struct cluster *cluster, const char *key,
                         const char *word, double value)
{
    struct buf labels = {0};
    buf_printf(&labels, "namespace=\"%s\",name=\"%s\"", cluster->resource.namespace, cluster->resource.name);
    if (key != NULL)
        buf_printf(&labels, ",%s=\"%s\"", key, word);
    if (!isnan(value))
        metric_sample(out, name, buf_text(&labels), value);
    buf_free(&labels);
}

static void write_states(const struct fleet *fleet, struct buf *out)
{
    metric_describe(out, "drover_cluster_health", "1 for the cluster's health, and 0 for the others.");
    EACH_REPORTED (cluster, fleet) {
        for (size_t i = 0; i < COUNT_OF(status_healths); i++)
            write_sample(out, "drover_cluster_health", cluster, "health", status_healths[i],
                         text_equal(status_healths[i], cluster->resource.stored.status.health));
    }
    metric_describe(out, "drover_cluster_phase", "1 for the cluster's phase, and 0 for the others.");
    EACH_REPORTED (cluster, fleet) {
        for (size_t i = 0; i < COUNT_OF(status_phases); i++)
            write_sample(out, "drover_cluster_phase", cluster, "phase", status_phases[i],
                         text_equal(status_phases[i], cluster->resource.stored.status.phase));
    }
    const char *blocked = "drover_cluster_blocked_since_timestamp_seconds";
    metric_describe(out, blocked, "Since when a cluster that is not Ready has made no progress.");
    EACH_REPORTED (cluster, fleet) {
        if (cluster->report.waits_for != NULL)
            write_sample(out, blocked, cluster, "reason", cluster->report.waits_for,
                         (double)cluster->report.waits_since_ms / 1000);
    }
    metric_describe(out, "drover_cluster_left_alone",
                    "1 if Drover does not act on it, and no annotation asks for that.");
    EACH_CLUSTER (cluster, fleet, is_served)
        write_sample(out, "drover_cluster_left_alone", cluster, NULL, NULL,
                     cluster->report.left_alone &&
                         (cluster->resource.spec == NULL || !cluster->resource.spec->unmanaged));
}

static void write_disks(const struct fleet *fleet, struct buf *out, const char *name, const char *help, bool available)
{
    metric_describe(out, name, help);
    EACH_REPORTED (cluster, fleet) {
        EACH_CACHED (pod, &cluster->resource.cache, KIND_POD) {
            const struct disk_use *disk = &pod->pod.disk;
            if (disk->total > 0)
                write_sample(out, name, cluster, "pod", pod->name, (double)(available ? disk->available : disk->total));
        }
    }
}

static void write_counters(const struct work_done *work, struct buf *out)
{
    metric_write(out, "drover_passes_total", "Decisions made.", (double)work->passes);
    metric_describe(out, "drover_writes_total", "Writes to the API server and to engines, but for the Lease's.");
    for (enum target target = TARGET_API; target < TARGET_COUNT; target++) {
        for (int failed = 0; failed <= 1; failed++) {
            char labels[64];
            snprintf(labels, sizeof(labels), "target=\"%s\",result=\"%s\"", target == TARGET_API ? "api" : "engine",
                     failed ? "failed" : "ok");
            metric_sample(out, "drover_writes_total", labels, (double)work->writes[target][failed]);
        }
    }
}

void metrics_write(const struct fleet *fleet, struct buf *out)
{
    int clusters = 0;
    EACH_REPORTED (cluster, fleet)
        clusters++;
    metric_describe(out, "drover_build_info", "Always 1.");
    metric_sample(out, "drover_build_info", "version=\"" DROVER_VERSION "\"", 1);
    metric_write(out, "drover_buckets", "Of the 64, those that this replica may act on now.",
                 fleet->runtime->may_act(fleet->runtime->context, NULL) ? __builtin_popcountll(fleet->runtime->buckets)
                                                                        : 0);
    metric_write(out, "drover_clusters", "Clusters that this replica serves.", clusters);
    write_counters(&fleet->runtime->work, out);
    write_states(fleet, out);
    write_disks(fleet, out, "drover_pod_disk_total_bytes", "The size of the file systems that hold the pod's data.",
                false);
    write_disks(fleet, out, "drover_pod_disk_available_bytes", "How much of that the engine can still write.", true);
    for (size_t i = 0; i < COUNT_OF(GAUGES); i++) {
        metric_describe(out, GAUGES[i].name, GAUGES[i].help);
        EACH_REPORTED (cluster, fleet)
            write_sample(out, GAUGES[i].name, cluster, NULL, NULL, GAUGES[i].value(cluster));
    }
}

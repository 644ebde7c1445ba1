/* The watches on the buckets that this replica serves, and the clusters into whose caches they lead. */
#include "crd/names.h"
#include "operator/reconcile/cluster.h"

#include <stdlib.h>

#define BUCKET "drover.operator%2Fbucket"
#define GRANTS "common.k8s.elastic.co%2Ftype+in+%28user%2Cservice-account-token%2Cremote-ca%29"

enum { FIRST_LOOK_GAP_MS = 50 };

static bool covers(const struct watch *watch, const char *namespace)
{
    return watch->namespace == NULL || namespace == NULL || text_equal(watch->namespace, namespace);
}

bool fleet_is_synced(const struct drover *drover, const char *namespace)
{
    for (int i = 0; i < drover->watch_count; i++) {
        if (!drover->watches[i].synced && covers(&drover->watches[i], namespace))
            return false;
    }
    return true;
}

bool fleet_serves(const struct drover *drover, const char *namespace, const char *cluster)
{
    return drover->buckets == ALL_BUCKETS || (drover->buckets >> name_bucket(namespace, cluster) & 1) != 0;
}

/* An object with a wrong bucket label, such as a copy or one restored from another namespace, is hidden from its own
 * replica until this one has mended the label. */
static bool concerns_us(const struct drover *drover, const struct object *object)
{
    return fleet_serves(drover, object->namespace, object->cluster) || object->mislabelled;
}

static struct cluster *cluster_for(struct drover *drover, const struct object *object, bool create)
{
    struct cluster *cluster = NULL;
    char *key = mem_printf("%s/%s", object->namespace, object->cluster);
    HASH_FIND_STR(drover->clusters, key, cluster);
    free(key);
    if (cluster == NULL && create) {
        cluster = cluster_new(drover, object->namespace, object->cluster);
        HASH_ADD_KEYPTR(hh, drover->clusters, cluster->key, strlen(cluster->key), cluster);
    }
    return cluster;
}

static void forget(struct drover *drover, struct cluster *cluster)
{
    HASH_DEL(drover->clusters, cluster);
    cluster_free(cluster);
}

/* A cluster whose last object went during a write could not be freed then. */
void fleet_on_due(void *context)
{
    struct cluster *cluster = context;
    if (cache_is_empty(&cluster->cache))
        forget(cluster->drover, cluster);
    else
        pass_start(cluster);
}

static void after_change(struct cluster *cluster, enum kind kind)
{
    if (cache_is_empty(&cluster->cache) && cluster->schedule.activity != ACTIVITY_WRITING)
        forget(cluster->drover, cluster);
    else
        cluster_changed(cluster, kind);
}

/* A journal that this process did not write describes deeds that the rest of its cache may not show yet. */
static bool put_object(struct cluster *cluster, struct object *object)
{
    const struct object *known = object->kind == KIND_RESOURCE ? cluster_resource(cluster) : NULL;
    if (known != NULL && object->resource.journal_counter > known->resource.journal_counter &&
        object->resource.journal_counter > cluster->counter_sent)
        operator_start_over(cluster->drover, "another process has written a journal");
    object_set_seen(object, io_now_ms(cluster->drover->io));
    return cache_put(&cluster->cache, object);
}

/* An object whose cluster label was changed or removed would otherwise stay with its old cluster until the next list,
 * even after its deletion. A login that it gave would stay too. */
static void leave_old_cluster(struct drover *drover, const struct object *object)
{
    const struct cluster *own = object->cluster != NULL ? cluster_for(drover, object, false) : NULL;
    if (object->kind == KIND_RESOURCE || (own != NULL && cache_find(&own->cache, object->kind, object->name) != NULL))
        return;
    for (struct cluster *cluster = drover->clusters; cluster != NULL; cluster = cluster->hh.next) {
        if (text_equal(cluster->namespace, object->namespace) &&
            cache_remove(&cluster->cache, object->kind, object->name, object->version)) {
            after_change(cluster, object->kind);
            return;
        }
    }
}

static void on_object(const struct watch *watch, struct object *object, bool deleted)
{
    if (!object->listed)
        leave_old_cluster(watch->context, object);
    struct cluster *cluster = object->cluster != NULL
                                  ? cluster_for(watch->context, object, !deleted && concerns_us(watch->context, object))
                                  : NULL;
    bool changed = false;
    if (cluster != NULL && !deleted) {
        changed = put_object(cluster, object);
    } else {
        changed = cluster != NULL && cache_remove(&cluster->cache, object->kind, object->name, object->version);
        object_free(object);
    }
    /* The end of a list wakes every cluster. */
    if (changed && (watch->synced || cluster->spec != NULL))
        after_change(cluster, watch->kind);
}

static void on_list_start(const struct watch *watch)
{
    const struct drover *drover = watch->context;
    for (struct cluster *cluster = drover->clusters; cluster != NULL; cluster = cluster->hh.next) {
        if (!covers(watch, cluster->namespace))
            continue;
        EACH_CACHED (object, &cluster->cache, watch->kind)
            object->listed = false;
    }
}

/* Clusters that were at rest take turns, so that one with work to do does not wait behind a fleet's handshakes. */
static int64_t first_look_ms(const struct cluster *cluster, int *place)
{
    const struct object *resource = cluster_resource(cluster);
    if (resource == NULL || !resource->resource.at_rest)
        return 0;
    return (int64_t)(*place)++ * FIRST_LOOK_GAP_MS;
}

static void on_list_end(const struct watch *watch)
{
    struct drover *drover = watch->context;
    struct cluster *cluster;
    struct cluster *next;
    int place = 0;
    if (watch->went_back)
        operator_start_over(drover, "the API server has gone back in time");
    HASH_ITER (hh, drover->clusters, cluster, next) {
        if (!covers(watch, cluster->namespace))
            continue;
        if (cache_drop_unlisted(&cluster->cache, watch->kind, watch->version))
            after_change(cluster, watch->kind);
        else if (fleet_is_synced(drover, cluster->namespace))
            schedule_wake(&cluster->schedule, first_look_ms(cluster, &place));
    }
}

void fleet_take_reply(struct cluster *cluster, struct object *object)
{
    const struct drover *drover = cluster->drover;
    const struct object *cached = cache_find(&cluster->cache, object->kind, object->name);
    for (int i = 0; i < drover->watch_count; i++) {
        struct watch *watch = &drover->watches[i];
        if (watch->kind != object->kind || !covers(watch, cluster->namespace))
            continue;
        /* The watch has shown this version, and then its deletion. */
        if (cached == NULL && (object->labelled || object->kind == KIND_RESOURCE) &&
            object->version <= watch->version) {
            object_free(object);
            return;
        }
        watch_skip(watch, object->version);
    }
    enum kind kind = object->kind;
    if (put_object(cluster, object))
        cluster->pod_changes += kind == KIND_POD;
}

/* `notin` matches an object with no such label too, so every replica sees a new resource until it is labelled. */
static char *selector_of(const char *relation, uint64_t buckets)
{
    struct buf text = {0};
    buf_printf(&text, "%s+%s+%%28", BUCKET, relation);
    for (; buckets != 0; buckets &= buckets - 1)
        buf_printf(&text, "%d%s", __builtin_ctzll(buckets), (buckets & (buckets - 1)) != 0 ? "%2C" : "%29");
    return buf_take(&text);
}

void fleet_start(struct drover *drover, uint64_t buckets)
{
    static const struct watch_handlers handlers = {on_list_start, on_list_end, on_object};
    const names *namespaces = &drover->options.namespaces;
    drover->buckets = buckets;
    drover->selectors[0] = buckets != ALL_BUCKETS ? selector_of("notin", ~buckets) : NULL;
    drover->selectors[1] = buckets != ALL_BUCKETS ? selector_of("in", buckets) : mem_string(BUCKET);
    drover->watch_count = KIND_COUNT * (namespaces->count > 0 ? namespaces->count : 1);
    drover->watches = mem_alloc(sizeof(struct watch) * (size_t)drover->watch_count);
    for (int i = 0; i < drover->watch_count; i++) {
        enum kind kind = (enum kind)(i % KIND_COUNT);
        drover->watches[i] = (struct watch){
            .io = drover->io,
            .kind = kind,
            .namespace = namespaces->count > 0 ? namespaces->items[i / KIND_COUNT] : NULL,
            .selector = kind == KIND_GRANT ? GRANTS : drover->selectors[kind != KIND_RESOURCE],
            .handlers = &handlers,
            .context = drover,
        };
        watch_start(&drover->watches[i]);
    }
}

void fleet_stop(struct drover *drover)
{
    for (int i = 0; i < drover->watch_count; i++)
        watch_stop(&drover->watches[i]);
    free(drover->watches);
    drover->watches = NULL;
    drover->watch_count = 0;
    drover->buckets = 0;
    for (size_t i = 0; i < COUNT_OF(drover->selectors); i++) {
        free(drover->selectors[i]);
        drover->selectors[i] = NULL;
    }
    struct cluster *cluster = drover->clusters;
    HASH_CLEAR(hh, drover->clusters);
    while (cluster != NULL) {
        struct cluster *next = cluster->hh.next;
        cluster_free(cluster);
        cluster = next;
    }
}

#include "operator/reconcile/fleet/fleet.h"

#include "crd/names.h"

#include <stdlib.h>

#define BUCKET "drover.operator%2Fbucket"
#define CREDENTIALS "common.k8s.elastic.co%2Ftype+in+%28user%2Cservice-account-token%2Cremote-ca%29"

enum { FIRST_LOOK_GAP_MS = 50 };

static bool covers(const struct watch *watch, const char *namespace)
{
    return watch->namespace == NULL || namespace == NULL || text_equal(watch->namespace, namespace);
}

bool fleet_is_synced(const struct fleet *fleet, const char *namespace)
{
    for (int i = 0; i < fleet->watch_count; i++) {
        if (!fleet->watches[i].synced && covers(&fleet->watches[i], namespace))
            return false;
    }
    return true;
}

/* An object with a wrong bucket label, such as a copy or one restored from another namespace, is hidden from its own
 * replica. The replica that does see it has to correct the label. */
static bool concerns_us(const struct fleet *fleet, const struct object *object)
{
    return runtime_serves(fleet->runtime, object->namespace, object->cluster) || object->mislabelled;
}

static void forget(struct fleet *fleet, struct cluster *cluster)
{
    HASH_DEL(fleet->clusters, cluster);
    cluster_free(cluster);
}

/* A cluster whose last object went during a write could not be freed then. */
static void on_due(void *context)
{
    struct cluster *cluster = context;
    if (cache_is_empty(&cluster->resource.cache))
        forget(cluster->fleet, cluster);
    else
        pass_start(&cluster->pass);
}

/* If another process has written the journal, it may also have made changes that this cache does not show yet. */
static bool put_object(struct cluster *cluster, struct object *object)
{
    const struct object *known = object->kind == KIND_RESOURCE ? resource_object(&cluster->resource) : NULL;
    if (known != NULL && object->resource.journal_counter > known->resource.journal_counter &&
        object->resource.journal_counter > cluster->writer.counter_sent)
        cluster->fleet->on_stale(cluster->fleet->context, "another process has written a journal");
    object_set_seen(object, io_now_ms(cluster->resource.io));
    return cache_put(&cluster->resource.cache, object);
}

static void on_reply(void *context, struct object *object)
{
    struct cluster *cluster = context;
    const struct fleet *fleet = cluster->fleet;
    /* The watches have missed a deletion, so they may also have missed the claims that it has left. */
    const struct object *known = object->kind == KIND_RESOURCE ? resource_object(&cluster->resource) : NULL;
    if (known != NULL && !text_equal(known->uid, object->uid))
        fleet->on_stale(fleet->context, "a resource has been deleted and made again");
    const struct object *cached = cache_find(&cluster->resource.cache, object->kind, object->name);
    for (int i = 0; i < fleet->watch_count; i++) {
        struct watch *watch = &fleet->watches[i];
        if (watch->kind != object->kind || !covers(watch, cluster->resource.namespace))
            continue;
        /* The watch has already shown this version of the object and then its deletion, so the reply is out of date. */
        if (cached == NULL && (object->labelled || object->kind == KIND_RESOURCE) &&
            object->version <= watch->version) {
            object_free(object);
            return;
        }
        watch_skip(watch, object->version);
    }
    enum kind kind = object->kind;
    if (put_object(cluster, object))
        cluster->resource.pod_changes += kind == KIND_POD;
}

static struct cluster *cluster_for(struct fleet *fleet, const struct object *object, bool create)
{
    struct cluster *cluster = NULL;
    struct arena arena = {0};
    const char *key = CONCAT(&arena, object->namespace, "/", object->cluster);
    HASH_FIND_STR(fleet->clusters, key, cluster);
    arena_free(&arena);
    if (cluster == NULL && create) {
        static const struct cluster_handlers handlers = {on_due, on_reply};
        cluster = cluster_new(fleet->runtime, object->namespace, object->cluster, &handlers);
        cluster->fleet = fleet;
        HASH_ADD_KEYPTR(hh, fleet->clusters, cluster->resource.key, strlen(cluster->resource.key), cluster);
    }
    return cluster;
}

static void after_change(struct cluster *cluster, enum kind kind)
{
    if (cache_is_empty(&cluster->resource.cache) && cluster->schedule.activity != ACTIVITY_WRITING)
        forget(cluster->fleet, cluster);
    else
        cluster_changed(cluster, kind);
}

/* An object whose cluster label was changed or removed would otherwise stay with its old cluster until the next list,
 * even after its deletion. A login that it gave would stay too. */
static void leave_old_cluster(struct fleet *fleet, const struct object *object)
{
    const struct cluster *own = object->cluster != NULL ? cluster_for(fleet, object, false) : NULL;
    if (object->kind == KIND_RESOURCE ||
        (own != NULL && cache_find(&own->resource.cache, object->kind, object->name) != NULL))
        return;
    for (struct cluster *cluster = fleet->clusters; cluster != NULL; cluster = cluster->hh.next) {
        if (text_equal(cluster->resource.namespace, object->namespace) &&
            cache_remove(&cluster->resource.cache, object->kind, object->name, object->version)) {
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
        changed =
            cluster != NULL && cache_remove(&cluster->resource.cache, object->kind, object->name, object->version);
        object_free(object);
    }
    /* The end of a list wakes every cluster. */
    if (changed && (watch->synced || cluster->resource.spec != NULL))
        after_change(cluster, watch->kind);
}

static void on_list_start(const struct watch *watch)
{
    const struct fleet *fleet = watch->context;
    for (struct cluster *cluster = fleet->clusters; cluster != NULL; cluster = cluster->hh.next) {
        if (!covers(watch, cluster->resource.namespace))
            continue;
        EACH_CACHED (object, &cluster->resource.cache, watch->kind)
            object->listed = false;
    }
}

/* Clusters that were at rest take turns, so that one with work to do does not wait behind a fleet's handshakes. */
static int64_t first_look_ms(const struct cluster *cluster, int *position)
{
    const struct object *resource = resource_object(&cluster->resource);
    if (resource == NULL || !resource->resource.at_rest)
        return 0;
    return (int64_t)(*position)++ * FIRST_LOOK_GAP_MS;
}

static void on_list_end(const struct watch *watch)
{
    struct fleet *fleet = watch->context;
    struct cluster *cluster;
    struct cluster *next;
    int position = 0;
    if (watch->went_back)
        fleet->on_stale(fleet->context, "the API server has gone back in time");
    HASH_ITER (hh, fleet->clusters, cluster, next) {
        if (!covers(watch, cluster->resource.namespace))
            continue;
        if (cache_drop_unlisted(&cluster->resource.cache, watch->kind, watch->version))
            after_change(cluster, watch->kind);
        else if (fleet_is_synced(fleet, cluster->resource.namespace))
            schedule_wake(&cluster->schedule, first_look_ms(cluster, &position));
    }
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

void fleet_start(struct fleet *fleet, uint64_t buckets)
{
    static const struct watch_handlers handlers = {on_list_start, on_list_end, on_object};
    const names *namespaces = &fleet->runtime->options.namespaces;
    fleet->runtime->buckets = buckets;
    fleet->selectors[0] = buckets != ALL_BUCKETS ? selector_of("notin", ~buckets) : NULL;
    fleet->selectors[1] = buckets != ALL_BUCKETS ? selector_of("in", buckets) : mem_string(BUCKET);
    fleet->watch_count = KIND_COUNT * (namespaces->count > 0 ? namespaces->count : 1);
    fleet->watches = mem_alloc(sizeof(struct watch) * (size_t)fleet->watch_count);
    for (int i = 0; i < fleet->watch_count; i++) {
        enum kind kind = (enum kind)(i % KIND_COUNT);
        fleet->watches[i] = (struct watch){
            .io = fleet->runtime->io,
            .kind = kind,
            .namespace = namespaces->count > 0 ? namespaces->items[i / KIND_COUNT] : NULL,
            .selector = kind == KIND_CREDENTIAL ? CREDENTIALS : fleet->selectors[kind != KIND_RESOURCE],
            .handlers = &handlers,
            .context = fleet,
        };
        watch_start(&fleet->watches[i]);
    }
}

void fleet_stop(struct fleet *fleet)
{
    for (int i = 0; i < fleet->watch_count; i++)
        watch_stop(&fleet->watches[i]);
    free(fleet->watches);
    fleet->watches = NULL;
    fleet->watch_count = 0;
    fleet->runtime->buckets = 0;
    for (size_t i = 0; i < COUNT_OF(fleet->selectors); i++) {
        free(fleet->selectors[i]);
        fleet->selectors[i] = NULL;
    }
    struct cluster *cluster = fleet->clusters;
    HASH_CLEAR(hh, fleet->clusters);
    while (cluster != NULL) {
        struct cluster *next = cluster->hh.next;
        cluster_free(cluster);
        cluster = next;
    }
}

/* Ties the Lease, the watches and the clusters together. */
#include "base/log.h"
#include "crd/names.h"
#include "operator/reconcile/cluster.h"

#include <stdlib.h>

#define OUR_OBJECTS "drover.operator%2Fbucket"
#define GRANTS "common.k8s.elastic.co%2Ftype+in+%28user%2Cservice-account-token%2Cremote-ca%29"
enum { STOP_WAIT_MS = 3000, STOP_POLL_MS = 20, RELIST_MS = 1000 };

static void on_lease_change(void *context);

static bool covers(const struct watch *watch, const char *namespace)
{
    return watch->namespace == NULL || text_equal(watch->namespace, namespace);
}

bool operator_may_act(const struct drover *drover, const char *namespace)
{
    for (int i = 0; i < drover->watch_count; i++) {
        if (!drover->watches[i].synced && covers(&drover->watches[i], namespace))
            return false;
    }
    return drover->stop_timer == NULL && drover->relist_timer == NULL && drover->lease.held &&
           io_now_ms(drover->io) < drover->lease.deadline_ms;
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

static void after_change(struct cluster *cluster, enum kind kind)
{
    if (cache_is_empty(&cluster->cache) && cluster->activity != ACTING)
        forget(cluster->drover, cluster);
    else
        cluster_changed(cluster, kind);
}

static void start_over(struct drover *drover, const char *why)
{
    if (drover->relist_timer != NULL)
        return;
    log_at(LOG_WARNING, "cache", "%s, so everything is listed again", why);
    drover->relist_timer = io_timer_new(drover->io, on_lease_change, drover);
    io_timer_set(drover->relist_timer, RELIST_MS);
}

/* A journal that this process did not write describes deeds that the rest of its cache may not show yet. */
static bool put_object(struct cluster *cluster, struct object *object)
{
    const struct object *known = object->kind == KIND_RESOURCE ? cluster_resource(cluster) : NULL;
    if (known != NULL && object->resource.journal_counter > known->resource.journal_counter &&
        object->resource.journal_counter > cluster->counter_sent)
        start_over(cluster->drover, "another process has written a journal");
    return cache_put(&cluster->cache, object);
}

static void on_object(const struct watch *watch, struct object *object, bool deleted)
{
    struct cluster *cluster = object->cluster != NULL ? cluster_for(watch->context, object, !deleted) : NULL;
    bool changed = false;
    if (cluster != NULL && !deleted) {
        changed = put_object(cluster, object);
    } else {
        changed = cluster != NULL && cache_remove(&cluster->cache, object->kind, object->name, object->version);
        object_free(object);
    }
    if (changed)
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

static void on_list_end(const struct watch *watch)
{
    struct drover *drover = watch->context;
    struct cluster *cluster;
    struct cluster *next;
    if (watch->went_back)
        start_over(drover, "the API server has gone back in time");
    HASH_ITER (hh, drover->clusters, cluster, next) {
        if (!covers(watch, cluster->namespace))
            continue;
        if (cache_drop_unlisted(&cluster->cache, watch->kind, watch->version))
            after_change(cluster, watch->kind);
        else
            cluster_wake(cluster, 0);
    }
}

void operator_take_reply(struct cluster *cluster, struct object *object)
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

static void stop_leading(struct drover *drover)
{
    for (int i = 0; i < drover->watch_count; i++)
        watch_stop(&drover->watches[i]);
    io_timer_free(drover->relist_timer);
    drover->relist_timer = NULL;
    free(drover->watches);
    drover->watches = NULL;
    drover->watch_count = 0;
    struct cluster *cluster = drover->clusters;
    HASH_CLEAR(hh, drover->clusters);
    while (cluster != NULL) {
        struct cluster *next = cluster->hh.next;
        cluster_free(cluster);
        cluster = next;
    }
}

static const char *selector_of(enum kind kind)
{
    if (kind == KIND_RESOURCE)
        return NULL;
    return kind == KIND_GRANT ? GRANTS : OUR_OBJECTS;
}

/* A leader lists afresh, so that it starts from all that the last one wrote. */
static void on_lease_change(void *context)
{
    static const struct watch_handlers handlers = {on_list_start, on_list_end, on_object};
    struct drover *drover = context;
    stop_leading(drover);
    if (!drover->lease.held)
        return;
    const names *namespaces = &drover->options.namespaces;
    drover->watch_count = KIND_COUNT * (namespaces->count > 0 ? namespaces->count : 1);
    drover->watches = mem_alloc(sizeof(struct watch) * (size_t)drover->watch_count);
    for (int i = 0; i < drover->watch_count; i++) {
        enum kind kind = (enum kind)(i % KIND_COUNT);
        drover->watches[i] = (struct watch){
            .io = drover->io,
            .kind = kind,
            .namespace = namespaces->count > 0 ? namespaces->items[i / KIND_COUNT] : NULL,
            .selector = selector_of(kind),
            .handlers = &handlers,
            .context = drover,
        };
        watch_start(&drover->watches[i]);
    }
}

struct drover *operator_start(struct io *io, const struct operator_options *options)
{
    struct drover *drover = mem_alloc(sizeof(*drover));
    drover->io = io;
    drover->options = *options;
    drover->lease = (struct lease){
        .io = io,
        .namespace = options->lease_namespace,
        .name = "drover-leader",
        .identity = options->identity,
        .on_change = on_lease_change,
        .context = drover,
    };
    lease_start(&drover->lease);
    return drover;
}

bool operator_is_ready(const struct drover *drover)
{
    for (int i = 0; i < drover->watch_count; i++) {
        if (!drover->watches[i].synced)
            return false;
    }
    return drover->lease.answered;
}

static void on_released(void *context)
{
    struct drover *drover = context;
    drover->on_stopped(drover->stop_context);
}

/* A write that may still land must not meet the next leader's, so then the Lease is left to run out. */
static void try_to_stop(void *context)
{
    struct drover *drover = context;
    bool writing = drover->lease.call != NULL;
    bool doubtful = false;
    for (struct cluster *cluster = drover->clusters; cluster != NULL; cluster = cluster->hh.next) {
        writing |= cluster->activity == ACTING;
        doubtful |= cluster->doubt_name != NULL;
    }
    if (writing && io_now_ms(drover->io) < drover->stop_by_ms) {
        io_timer_set(drover->stop_timer, STOP_POLL_MS);
        return;
    }
    stop_leading(drover);
    if (writing || doubtful)
        lease_stop(&drover->lease);
    lease_release(&drover->lease, on_released);
}

void operator_stop(struct drover *drover, void (*on_stopped)(void *context), void *context)
{
    if (drover->stop_timer != NULL)
        return;
    drover->on_stopped = on_stopped;
    drover->stop_context = context;
    drover->stop_by_ms = io_now_ms(drover->io) + STOP_WAIT_MS;
    drover->stop_timer = io_timer_new(drover->io, try_to_stop, drover);
    io_timer_set(drover->stop_timer, 0);
}

void operator_free(struct drover *drover)
{
    if (drover == NULL)
        return;
    stop_leading(drover);
    lease_stop(&drover->lease);
    io_timer_free(drover->stop_timer);
    free(drover);
}

#include "operator/reconcile/fleet/fleet.h"

#include "base/log.h"
#include "crd/names.h"
#include "operator/reconcile/state/certificate_text.h"

#include <assert.h>
#include <stdlib.h>

#define BUCKET "drover.operator%2Fbucket"
#define CREDENTIALS "common.k8s.elastic.co%2Ftype+in+%28user%2Cservice-account-token%2Cremote-ca%29"

enum { FIRST_LOOK_GAP_MS = 50, REFRESH_MS_MIN = 1000, REFRESH_GAP_MS = 30000, REFRESH_MS_MAX = 300000 };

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
    return fleet->watch_count == 0 || fleet->nodes.has_answer;
}

static_assert(KIND_RESOURCE == 0, "a namespace's first watch is that of its resources");

/* Each namespace has KIND_COUNT watches in a row. */
bool fleet_is_ready(const struct fleet *fleet)
{
    bool serves_any = fleet->watch_count == 0;
    for (int i = 0; i < fleet->watch_count; i += KIND_COUNT) {
        bool synced = fleet_is_synced(fleet, fleet->watches[i].namespace);
        if (!synced && !fleet->watches[i].forbidden)
            return false;
        serves_any |= synced;
    }
    return serves_any;
}

/* A watch that is open outlasts its Role, so the one that fleet_is_ready() goes by is made to ask again. */
static void on_failure(const struct watch *watch)
{
    const struct fleet *fleet = watch->context;
    if (watch->last_status == HTTP_FORBIDDEN && watch->namespace != NULL && watch->kind != KIND_RESOURCE)
        watch_refresh(&fleet->watches[(watch - fleet->watches) / KIND_COUNT * KIND_COUNT]);
}

/* A list costs every cluster something, so no cluster can cause more than one in REFRESH_GAP_MS. */
static void refresh_within(struct fleet *fleet, int64_t delay_ms)
{
    int64_t now_ms = io_now_ms(fleet->runtime->io);
    int64_t due_ms = now_ms + delay_ms;
    if (fleet->refreshed_ms != 0 && due_ms < fleet->refreshed_ms + REFRESH_GAP_MS)
        due_ms = fleet->refreshed_ms + REFRESH_GAP_MS;
    if (fleet->refresh_due_ms != 0 && fleet->refresh_due_ms <= due_ms)
        return;
    fleet->refresh_due_ms = due_ms;
    io_timer_set(fleet->refresh_timer, due_ms - now_ms);
}

/* Lists each kind again of which some cluster's cache has left an object out. */
static void refresh_incomplete(void *context)
{
    struct fleet *fleet = context;
    fleet->refresh_due_ms = 0;
    for (const struct cluster *cluster = fleet->clusters; cluster != NULL; cluster = cluster->hh.next) {
        for (int i = 0; i < fleet->watch_count; i++) {
            struct watch *watch = &fleet->watches[i];
            if (cluster->resource.cache.left_out[watch->kind] != NULL && covers(watch, cluster->resource.namespace)) {
                watch_refresh(watch);
                fleet->refreshed_ms = io_now_ms(fleet->runtime->io);
            }
        }
    }
}

/* An event may have made room for an object that was left out, or have mended or deleted it. */
static void refresh_after_event(struct cluster *cluster, enum kind changed)
{
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        if (cluster->resource.cache.left_out[kind] != NULL && cache_shares_limit(kind, changed))
            refresh_within(cluster->fleet, REFRESH_MS_MIN);
    }
}

/* Returns true if the reason is news to the cluster. */
static bool leave_out(struct cluster *cluster, enum kind kind, const char *why)
{
    refresh_within(cluster->fleet, REFRESH_MS_MAX);
    bool is_new = cache_leave_out(&cluster->resource.cache, kind, why);
    if (is_new)
        log_at(LOG_WARNING, cluster->resource.key, "%s", why);
    return is_new;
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
    return cache_put(&cluster->resource.cache, certificate_text_admit(&cluster->resource, object));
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

/* A restore of etcd can raise the version of a list, while its objects keep their old ones. */
static void check_listed_version(const struct watch *watch, const struct cluster *cluster, const struct object *object)
{
    const struct object *cached =
        object->listed && watch->version != 0 ? cache_find(&cluster->resource.cache, object->kind, object->name) : NULL;
    if (cached != NULL && object->version < cached->version && cached->version <= watch->version)
        cluster->fleet->on_stale(cluster->fleet->context, "the API server has gone back in time");
}

static bool put_if_room(struct cluster *cluster, struct object *object)
{
    if (cache_has_room(&cluster->resource.cache, object)) {
        if (!object->listed)
            refresh_after_event(cluster, object->kind);
        return put_object(cluster, object);
    }
    struct error why;
    error_set(&why,
              "%s %s does not fit: objects of this sort with the cluster's labels may take %zu MiB of Drover's memory. "
              "Delete some, or remove their label " LABEL_CLUSTER,
              kind_name(object->kind), object->name, cache_bytes_max(object->kind) >> 20);
    bool changed = leave_out(cluster, object->kind, why.message);
    object_free(object);
    return changed;
}

static void on_object(const struct watch *watch, struct object *object, bool deleted)
{
    if (!object->listed)
        leave_old_cluster(watch->context, object);
    struct cluster *cluster = object->cluster != NULL
                                  ? cluster_for(watch->context, object, !deleted && concerns_us(watch->context, object))
                                  : NULL;
    if (cluster == NULL) {
        object_free(object);
        return;
    }
    bool changed = false;
    if (deleted) {
        refresh_after_event(cluster, object->kind);
        changed = cache_remove(&cluster->resource.cache, object->kind, object->name, object->version);
        object_free(object);
    } else {
        check_listed_version(watch, cluster, object);
        changed = put_if_room(cluster, object);
    }
    /* The end of a list wakes every cluster. */
    if (changed && (watch->synced || cluster->resource.spec != NULL))
        after_change(cluster, watch->kind);
}

static void on_unreadable(const struct watch *watch, const struct object *identity, bool deleted)
{
    struct fleet *fleet = watch->context;
    struct error why;
    error_set(&why, "%s %s has this cluster's labels, but Drover cannot read it. Delete it, or remove its label %s",
              kind_name(identity->kind), identity->name, LABEL_BUCKET);
    struct cluster *cluster =
        identity->cluster != NULL ? cluster_for(fleet, identity, !deleted && concerns_us(fleet, identity)) : NULL;
    if (cluster == NULL) {
        if (!deleted)
            log_at(LOG_WARNING, "watch", "%s %s/%s cannot be read, and is ignored", kind_name(identity->kind),
                   identity->namespace, identity->name);
        return;
    }
    /* The cache may hold an earlier state of a deleted object, which the list then drops. */
    if (leave_out(cluster, identity->kind, why.message))
        after_change(cluster, identity->kind);
    if (deleted)
        refresh_within(fleet, REFRESH_MS_MIN);
}

static void on_list_start(const struct watch *watch)
{
    const struct fleet *fleet = watch->context;
    for (struct cluster *cluster = fleet->clusters; cluster != NULL; cluster = cluster->hh.next) {
        if (covers(watch, cluster->resource.namespace))
            cache_begin_list(&cluster->resource.cache, watch->kind);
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

static bool has_pod_on(const struct cluster *cluster, const char *node)
{
    EACH_CACHED (pod, &cluster->resource.cache, KIND_POD) {
        if (text_equal(pod->pod.host, node) || pod->pod.unschedulable)
            return true;
    }
    return false;
}

static void on_taints(void *context, const char *node)
{
    const struct fleet *fleet = context;
    int position = 0;
    for (struct cluster *cluster = fleet->clusters; cluster != NULL; cluster = cluster->hh.next) {
        if (node != NULL ? has_pod_on(cluster, node) : fleet_is_synced(fleet, cluster->resource.namespace))
            schedule_wake(&cluster->schedule, node != NULL ? 0 : first_look_ms(cluster, &position));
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
    fleet->refresh_timer = io_timer_new(fleet->runtime->io, refresh_incomplete, fleet);
    fleet->nodes = (struct nodes){fleet->runtime, on_taints, .context = fleet};
    nodes_start(&fleet->nodes);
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
            .on_unreadable = on_unreadable,
            .on_failure = on_failure,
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
    nodes_stop(&fleet->nodes);
    fleet->watches = NULL;
    fleet->watch_count = 0;
    io_timer_free(fleet->refresh_timer);
    fleet->refresh_timer = NULL;
    fleet->refreshed_ms = fleet->refresh_due_ms = 0;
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

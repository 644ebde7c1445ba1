#include "operator/kube/cache.h"

#include <stdlib.h>
#include <string.h>

struct object *cache_find(const struct cache *cache, enum kind kind, const char *name)
{
    EACH_CACHED (object, cache, kind) {
        if (strcmp(object->name, name) == 0)
            return object;
    }
    return NULL;
}

struct object *cache_find_set(const struct cache *cache, const char *name)
{
    struct object *set = cache_find(cache, KIND_SET, name);
    return set != NULL ? set : cache_find(cache, KIND_DEPLOYMENT, name);
}

/* Returns the link that points, or would point, at the object of that name. */
static struct object **link_to(struct cache *cache, enum kind kind, const char *name)
{
    struct object **link = &cache->objects[kind];
    while (*link != NULL && strcmp((*link)->name, name) < 0)
        link = &(*link)->next;
    return link;
}

static void link_object(struct cache *cache, struct object **link, struct object *object)
{
    object->cached_bytes = (uint32_t)object_bytes(object);
    cache->bytes[object->kind] += object->cached_bytes;
    object->next = *link;
    *link = object;
}

static void unlink_object(struct cache *cache, struct object **link)
{
    struct object *object = *link;
    cache->bytes[object->kind] -= object->cached_bytes;
    *link = object->next;
    object_free(object);
}

/* The kubelet's times are compared too, because a watch can miss a restart or a short spell of being unready. */
static void keep_seen_times(struct object *object, const struct object *old)
{
    if (!text_equal(old->uid, object->uid))
        return;
    object->seen_ms = old->seen_ms;
    if (object->kind == KIND_CLAIM && object->claim.remount_since_ms == old->claim.remount_since_ms)
        object->wait_seen_ms = old->wait_seen_ms;
    if (object->kind == KIND_CLAIM)
        object->claim.locality = old->claim.locality;
    if (object->kind != KIND_POD)
        return;
    object->pod.disk = old->pod.disk;
    object->exits_read = old->exits_read;
    if (object->pod.last_error == NULL && text_equal(object->pod.crashing, old->pod.crashing) &&
        !old->ran_out_of_memory)
        object->pod.last_error = arena_string(&object->arena, old->pod.last_error);

    if (object->pod.grace_ends_ms != 0 && old->pod.grace_ends_ms != 0)
        object->wait_seen_ms = old->wait_seen_ms;
    if (object->pod.running == old->pod.running && object->pod.running_since_ms == old->pod.running_since_ms)
        object->running_seen_ms = old->running_seen_ms;
    if (object->pod.ready == old->pod.ready && object->pod.ready_changed_ms == old->pod.ready_changed_ms)
        object->ready_seen_ms = old->ready_seen_ms;
}

bool cache_put(struct cache *cache, struct object *object)
{
    struct object **link = link_to(cache, object->kind, object->name);
    struct object *old = *link != NULL && strcmp((*link)->name, object->name) == 0 ? *link : NULL;
    bool adds_text = old != NULL && old->kind == KIND_SECRET && old->version == object->version && old->lacks_text &&
                     !object->lacks_text;
    if (old != NULL && old->version >= object->version && !adds_text) {
        old->listed |= object->listed;
        old->just_written |= object->just_written && old->version == object->version;
        object_free(object);
        return false;
    }
    /* Drover may have deleted the object already, and this event may be from just before that. */
    if (old != NULL && old->terminating && text_equal(old->uid, object->uid))
        object_set_terminating(object);
    bool changed = old == NULL || old->digest != object->digest;
    if (old != NULL) {
        keep_seen_times(object, old);
        object->listed |= old->listed;
        object->just_written |= old->just_written && !changed;
        unlink_object(cache, link);
    }
    link_object(cache, link, object);
    return changed;
}

void cache_replace(struct cache *cache, struct object *object)
{
    struct object **link = link_to(cache, object->kind, object->name);
    unlink_object(cache, link);
    link_object(cache, link, object);
}

bool cache_remove(struct cache *cache, enum kind kind, const char *name, uint64_t version)
{
    struct object **link = link_to(cache, kind, name);
    if (*link == NULL || strcmp((*link)->name, name) != 0 || (*link)->version > version)
        return false;
    unlink_object(cache, link);
    return true;
}

bool cache_drop_unlisted(struct cache *cache, enum kind kind, uint64_t version)
{
    bool changed = cache->left_out[kind] != NULL && !cache->left_out_since_list[kind];
    if (changed) {
        free(cache->left_out[kind]);
        cache->left_out[kind] = NULL;
    }
    for (struct object **link = &cache->objects[kind]; *link != NULL;) {
        if (!(*link)->listed && (*link)->version <= version) {
            unlink_object(cache, link);
            changed = true;
        } else {
            link = &(*link)->next;
        }
    }
    return changed;
}

static bool is_workload(enum kind kind)
{
    return kind_is_set(kind) || kind == KIND_POD || kind == KIND_CLAIM;
}

bool cache_shares_limit(enum kind one, enum kind other)
{
    return one == other || (one != KIND_RESOURCE && other != KIND_RESOURCE && is_workload(one) == is_workload(other));
}

size_t cache_bytes_max(enum kind kind)
{
    return is_workload(kind) ? CACHE_WORKLOAD_BYTES_MAX : CACHE_OTHER_BYTES_MAX;
}

bool cache_has_room(const struct cache *cache, const struct object *object)
{
    size_t bytes = object_bytes(object);
    size_t total = bytes;
    for (enum kind kind = 0; kind < KIND_COUNT; kind++)
        total += cache_shares_limit(kind, object->kind) ? cache->bytes[kind] : 0;
    if (object->kind == KIND_RESOURCE || total <= cache_bytes_max(object->kind))
        return true;
    const struct object *old = cache_find(cache, object->kind, object->name);
    return old != NULL && (old->version >= object->version || bytes <= old->cached_bytes ||
                           total - old->cached_bytes <= cache_bytes_max(object->kind));
}

bool cache_leave_out(struct cache *cache, enum kind kind, const char *why)
{
    bool is_new = !cache->left_out_since_list[kind] && !text_equal(cache->left_out[kind], why);
    cache->left_out_since_list[kind] = true;
    if (is_new) {
        free(cache->left_out[kind]);
        cache->left_out[kind] = mem_string(why);
    }
    return is_new;
}

const char *cache_why_incomplete(const struct cache *cache)
{
    for (int kind = 0; kind < KIND_COUNT; kind++) {
        if (cache->left_out[kind] != NULL)
            return cache->left_out[kind];
    }
    return NULL;
}

void cache_begin_list(struct cache *cache, enum kind kind)
{
    cache->left_out_since_list[kind] = false;
    EACH_CACHED (object, cache, kind)
        object->listed = false;
}

bool cache_is_empty(const struct cache *cache)
{
    for (int kind = 0; kind < KIND_COUNT; kind++) {
        if (cache->objects[kind] != NULL)
            return false;
    }
    return cache_why_incomplete(cache) == NULL;
}

void cache_clear(struct cache *cache)
{
    for (int kind = 0; kind < KIND_COUNT; kind++) {
        while (cache->objects[kind] != NULL)
            unlink_object(cache, &cache->objects[kind]);
        free(cache->left_out[kind]);
    }
    *cache = (struct cache){0};
}

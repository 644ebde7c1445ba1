#include "operator/kube/cache.h"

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

static void unlink_object(struct object **link)
{
    struct object *object = *link;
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
    if (object->kind != KIND_POD)
        return;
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
    if (old != NULL && old->version >= object->version) {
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
        unlink_object(link);
    }
    object->next = *link;
    *link = object;
    return changed;
}

bool cache_remove(struct cache *cache, enum kind kind, const char *name, uint64_t version)
{
    struct object **link = link_to(cache, kind, name);
    if (*link == NULL || strcmp((*link)->name, name) != 0 || (*link)->version > version)
        return false;
    unlink_object(link);
    return true;
}

bool cache_drop_unlisted(struct cache *cache, enum kind kind, uint64_t version)
{
    bool changed = false;
    for (struct object **link = &cache->objects[kind]; *link != NULL;) {
        if (!(*link)->listed && (*link)->version <= version) {
            unlink_object(link);
            changed = true;
        } else {
            link = &(*link)->next;
        }
    }
    return changed;
}

bool cache_is_empty(const struct cache *cache)
{
    for (int kind = 0; kind < KIND_COUNT; kind++) {
        if (cache->objects[kind] != NULL)
            return false;
    }
    return true;
}

void cache_clear(struct cache *cache)
{
    for (int kind = 0; kind < KIND_COUNT; kind++) {
        while (cache->objects[kind] != NULL)
            unlink_object(&cache->objects[kind]);
    }
}

/* The objects of one cluster, as last seen in a watch or in the reply to a request of our own.
 *
 * Replies overtake watch events, so versions decide which is newer. That is what makes the cache show our own writes
 * before the next decision. Versions are compared only within a kind. */
#ifndef OPERATOR_KUBE_CACHE_H
#define OPERATOR_KUBE_CACHE_H

#include "operator/kube/object.h"

struct cache {
    struct object *objects[KIND_COUNT]; /* Each list is sorted by name. */
    size_t bytes[KIND_COUNT];
    /* Each says why an object of that kind that a watch has shown is not cached as it now is, or is NULL. */
    char *left_out[KIND_COUNT];
    bool left_out_since_list[KIND_COUNT]; /* One has been left out since the last list began. */
};

/* Sets, pods and claims have a limit of their own, so that no other object can push them out. */
enum { CACHE_WORKLOAD_BYTES_MAX = 16 << 20, CACHE_OTHER_BYTES_MAX = 8 << 20 };

#define EACH_CACHED(item, cache, kind)                                                                                 \
    for (struct object *item = (cache)->objects[kind]; (item) != NULL; (item) = (item)->next)

/* The result is borrowed until the cache next changes. */
struct object *cache_find(const struct cache *cache, enum kind kind, const char *name);
/* Returns the StatefulSet or Deployment of that name. */
struct object *cache_find_set(const struct cache *cache, const char *name);

/* These return whether anything changed that a decision can depend on. cache_put() takes the object over. */
bool cache_put(struct cache *cache, struct object *object);
/* Takes over another form of an object that is cached, and frees the old one. */
void cache_replace(struct cache *cache, struct object *object);
/* Removes the object, unless the cached one is newer than `version`. */
bool cache_remove(struct cache *cache, enum kind kind, const char *name, uint64_t version);
/* Removes the objects that a list taken at `version` should have shown and did not. If that list left nothing
 * out, the kind is complete again. */
bool cache_drop_unlisted(struct cache *cache, enum kind kind, uint64_t version);

/* Returns true if the two kinds count towards the same limit. */
bool cache_shares_limit(enum kind one, enum kind other);
size_t cache_bytes_max(enum kind kind);
/* Returns false if putting the object would take the cache past its limit. */
bool cache_has_room(const struct cache *cache, const struct object *object);
/* Notes that the cache lacks an object until a list shows otherwise. Only the first reason for a kind since the last
 * list began is kept. Returns true if the reason is a new one. */
bool cache_leave_out(struct cache *cache, enum kind kind, const char *why);
/* Returns why the cache lacks an object, or NULL. */
const char *cache_why_incomplete(const struct cache *cache);
/* Marks every object of the kind as not yet listed. */
void cache_begin_list(struct cache *cache, enum kind kind);

/* A cache that has left an object out is not empty. */
bool cache_is_empty(const struct cache *cache);
void cache_clear(struct cache *cache);

#endif

/* The objects of one cluster, as last seen in a watch or in the reply to a request of our own.
 *
 * Replies overtake watch events, so versions decide which is newer. That is what makes the cache show our own writes
 * before the next decision. Versions are compared only within a kind. */
#ifndef OPERATOR_KUBE_CACHE_H
#define OPERATOR_KUBE_CACHE_H

#include "operator/kube/object.h"

struct cache {
    struct object *objects[KIND_COUNT]; /* Each list is sorted by name. */
};

#define EACH_CACHED(item, cache, kind)                                                                                 \
    for (struct object *item = (cache)->objects[kind]; (item) != NULL; (item) = (item)->next)

/* The result is borrowed until the cache next changes. */
struct object *cache_find(const struct cache *cache, enum kind kind, const char *name);
/* Returns the StatefulSet or Deployment of that name. */
struct object *cache_find_set(const struct cache *cache, const char *name);

/* These return whether anything changed that a decision can depend on. cache_put() takes the object over. */
bool cache_put(struct cache *cache, struct object *object);
/* Removes the object, unless the cached one is newer than `version`. */
bool cache_remove(struct cache *cache, enum kind kind, const char *name, uint64_t version);
/* Removes the objects that a list taken at `version` should have shown and did not. */
bool cache_drop_unlisted(struct cache *cache, enum kind kind, uint64_t version);

bool cache_is_empty(const struct cache *cache);
void cache_clear(struct cache *cache);

#endif

/* A set of connections and the transfers on them: one libcurl multi handle, driven by the loop. */
#ifndef OPERATOR_IO_POOL_H
#define OPERATOR_IO_POOL_H

#include <curl/curl.h>
#include <event2/event.h>

struct pool;

/* Gets the transfer's CURLOPT_PRIVATE, outside libcurl's callbacks. It must pool_remove() the transfer. */
typedef void pool_done_fn(void *owner, CURLcode result);

struct pool *pool_new(struct event_base *base, long idle_connections_max, int priority, pool_done_fn *on_done);
CURLMcode pool_add(struct pool *pool, CURL *easy);
void pool_remove(struct pool *pool, CURL *easy);
/* Gives up the creator's claim. The pool and its connections go when its last transfer has been removed. */
void pool_release(struct pool *pool);

#endif

#include "operator/io/pool.h"

#include "operator/io/internal.h"

#include <stdlib.h>
#include <utlist.h>

struct pool_socket {
    struct event *event;
    struct pool_socket *prev, *next;
};

struct pool {
    CURLM *multi;
    struct event_base *base;
    struct event *timer;
    struct pool_socket *sockets;
    pool_done_fn *on_done;
    int priority; /* of its events */
    int claims;   /* the creator's, one for each transfer, and one while on_activity() runs */
};

static void on_activity(evutil_socket_t fd, short what, void *context)
{
    struct pool *pool = context;
    int flags = ((what & EV_READ) ? CURL_CSELECT_IN : 0) | ((what & EV_WRITE) ? CURL_CSELECT_OUT : 0);
    int count;
    pool->claims++;
    curl_multi_socket_action(pool->multi, (what & EV_TIMEOUT) ? CURL_SOCKET_TIMEOUT : fd, flags, &count);
    for (CURLMsg *message; (message = curl_multi_info_read(pool->multi, &count)) != NULL;) {
        char *owner = NULL;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &owner);
        if (message->msg == CURLMSG_DONE)
            pool->on_done(owner, message->data.result);
    }
    pool_release(pool);
}

static void forget_socket(struct pool *pool, struct pool_socket *watched)
{
    DL_DELETE(pool->sockets, watched);
    event_free(watched->event);
    free(watched);
}

static int on_socket_change(CURL *easy, curl_socket_t fd, int wanted, void *context, void *socket_context)
{
    (void)easy;
    struct pool *pool = context;
    if (socket_context != NULL)
        forget_socket(pool, socket_context);

    struct pool_socket *watched = NULL;
    if (wanted != CURL_POLL_REMOVE) {
        int what = EV_PERSIST | ((wanted & CURL_POLL_IN) ? EV_READ : 0) | ((wanted & CURL_POLL_OUT) ? EV_WRITE : 0);
        watched = mem_alloc(sizeof *watched);
        watched->event = loop_require(event_new(pool->base, fd, (short)what, on_activity, pool));
        event_priority_set(watched->event, pool->priority);
        event_add(watched->event, NULL);
        DL_APPEND(pool->sockets, watched);
    }
    curl_multi_assign(pool->multi, fd, watched);
    return 0;
}

static int on_timer_change(CURLM *multi, long delay_ms, void *context)
{
    (void)multi;
    struct pool *pool = context;
    if (delay_ms < 0)
        event_del(pool->timer);
    else
        loop_arm(pool->timer, delay_ms);
    return 0;
}

struct pool *pool_new(struct event_base *base, long idle_connections_max, int priority, pool_done_fn *on_done)
{
    struct pool *pool = mem_alloc(sizeof *pool);
    pool->multi = loop_require(curl_multi_init());
    pool->base = base;
    pool->timer = loop_require(evtimer_new(base, on_activity, pool));
    event_priority_set(pool->timer, priority);
    pool->priority = priority;
    pool->on_done = on_done;
    pool->claims = 1;
    curl_multi_setopt(pool->multi, CURLMOPT_SOCKETFUNCTION, on_socket_change);
    curl_multi_setopt(pool->multi, CURLMOPT_SOCKETDATA, pool);
    curl_multi_setopt(pool->multi, CURLMOPT_TIMERFUNCTION, on_timer_change);
    curl_multi_setopt(pool->multi, CURLMOPT_TIMERDATA, pool);
    curl_multi_setopt(pool->multi, CURLMOPT_MAXCONNECTS, idle_connections_max);
    return pool;
}

CURLMcode pool_add(struct pool *pool, CURL *easy)
{
    CURLMcode code = curl_multi_add_handle(pool->multi, easy);
    if (code == CURLM_OK)
        pool->claims++;
    return code;
}

void pool_remove(struct pool *pool, CURL *easy)
{
    curl_multi_remove_handle(pool->multi, easy);
    pool_release(pool);
}

void pool_release(struct pool *pool)
{
    if (--pool->claims > 0)
        return;
    curl_multi_cleanup(pool->multi);
    /* libcurl does not promise to report the sockets that it closes while cleaning up. */
    while (pool->sockets != NULL)
        forget_socket(pool, pool->sockets);
    event_free(pool->timer);
    free(pool);
}

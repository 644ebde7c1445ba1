#include "operator/reconcile/tasks/crash_logs.h"

#include "base/buf.h"
#include "base/log.h"
#include "esclient/last_error.h"

#include <stdlib.h>

static void on_log(void *context, const struct http_reply *reply)
{
    struct crash_logs *task = context;
    struct object *pod = cache_find(&task->resource->cache, KIND_POD, task->pod);
    struct arena arena = {0};
    const char *error = http_ok(reply) ? es_last_error(&arena, reply->body) : NULL;
    if (!http_ok(reply))
        log_at(LOG_DEBUG, task->resource->key, "reading the log of %s: HTTP %d", task->pod, reply->status);
    if (error != NULL && pod != NULL && text_equal(pod->uid, task->uid) && !text_equal(error, pod->pod.last_error)) {
        pod->pod.last_error = arena_string(&pod->arena, error);
        schedule_wake(task->resource->schedule, 0);
    }
    arena_free(&arena);
    task->call = NULL;
    crash_logs_stop(task);
}

/* The API server gives the log of the last run for as long as the container waits to be started again. */
void crash_logs_start(struct crash_logs *task)
{
    EACH_CACHED (pod, &task->resource->cache, KIND_POD) {
        if (task->call != NULL || pod->pod.crashing == NULL || pod->pod.running || pod->terminating ||
            pod->ran_out_of_memory || pod->exits == pod->exits_read)
            continue;
        struct buf path = {0};
        buf_printf(&path, "/api/v1/namespaces/%s/pods/%s/log?tailLines=150&limitBytes=262144&container=",
                   task->resource->namespace, pod->name);
        buf_add_url_escaped(&path, pod->pod.crashing);
        struct http_request request = kube_get(buf_text(&path));
        request.accept = "*/*";
        pod->exits_read = pod->exits;
        task->pod = mem_string(pod->name);
        task->uid = mem_string(pod->uid);
        task->call = io_call_api(task->resource->io, &request, 0, on_log, task);
        buf_free(&path);
    }
}

void crash_logs_stop(struct crash_logs *task)
{
    io_call_cancel(task->call);
    free(task->pod);
    free(task->uid);
    *task = (struct crash_logs){.resource = task->resource};
}

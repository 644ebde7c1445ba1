#include "operator/reconcile/tasks/scales.h"

#include "base/log.h"
#include "crd/names.h"
#include "operator/kube/object_read.h"
#include "operator/render/render.h"

#include <stdlib.h>

enum { RETRY_MS = 5000 };

struct group_scale_watch {
    struct group_scale_watch *next;
    struct scales *task;
    char *group, *name;
    struct watch watch;
    struct object *object; /* It is NULL if there is none. */
    bool is_known, is_listed;
    struct io_call *call;
    int64_t retry_at_ms;
    char *refusal; /* It is the API server's reason for refusing the last write, or NULL. */
};

static void wake(const struct group_scale_watch *entry, int64_t delay_ms)
{
    schedule_wake(entry->task->resource->schedule, delay_ms);
}

/* Replies overtake watch events, so the version decides which is newer. */
static void take(struct group_scale_watch *entry, struct object *object, bool deleted)
{
    if (entry->object != NULL && entry->object->version > object->version) {
        object_free(object);
        return;
    }
    object_free(entry->object);
    entry->object = deleted ? NULL : object;
    if (deleted)
        object_free(object);
    wake(entry, 0);
}

static void on_list_start(const struct watch *watch)
{
    struct group_scale_watch *entry = watch->context;
    entry->is_listed = false;
}

static void on_list_end(const struct watch *watch)
{
    struct group_scale_watch *entry = watch->context;
    if (!entry->is_listed) {
        object_free(entry->object);
        entry->object = NULL;
    }
    entry->is_known = true;
    wake(entry, 0);
}

static void on_object(const struct watch *watch, struct object *object, bool deleted)
{
    struct group_scale_watch *entry = watch->context;
    entry->is_listed = object->listed;
    take(entry, object, deleted);
}

static void on_failure(const struct watch *watch)
{
    wake(watch->context, 0);
}

static void on_written(void *context, const struct http_reply *reply)
{
    struct group_scale_watch *entry = context;
    struct resource_state *resource = entry->task->resource;
    struct error err;
    struct object *object =
        http_ok(reply) ? object_read(KIND_SCALE, (struct span){reply->body, reply->body_bytes}, &err) : NULL;
    entry->call = NULL;
    resource->runtime->work.writes[TARGET_API][object == NULL]++;
    if (object == NULL && !http_is_refusal(reply->status))
        resource_note_lost_write(resource, LEASE_LANDING_MS);

    free(entry->refusal);
    entry->refusal = NULL;
    /* If the watch has passed this version, it has shown the object already, and perhaps its deletion. */
    if (object != NULL) {
        if (object->version > entry->watch.version)
            take(entry, object, false);
        else
            object_free(object);
        wake(entry, 0);
        return;
    }
    kube_read_failure(reply, &err);
    log_at(LOG_WARNING, resource->key, "Cannot write NodeSetScale %s: %s", entry->name, err.message);
    entry->refusal = http_is_refusal(reply->status) ? mem_string(err.message) : NULL;
    entry->retry_at_ms = io_now_ms(resource->io) + RETRY_MS;
    wake(entry, RETRY_MS);
}

/* The status has the count that Drover has accepted. An HPA writes that figure back into the spec, so it must not count
 * a surge pod or one that drains, nor lack one that restarts. */
static void write_if_due(struct group_scale_watch *entry, const struct group *group)
{
    struct resource_state *resource = entry->task->resource;
    const struct group_number *count = group_number_find(&resource->stored.journal.counts, group->name);
    const struct object *object = entry->object;
    if (count == NULL || !entry->is_known || !entry->watch.synced || entry->call != NULL ||
        io_now_ms(resource->io) < entry->retry_at_ms || !resource_is_managed(resource) ||
        (object != NULL && (object->terminating || resource_has_other_owner(resource, object))))
        return;
    struct arena arena = {0};
    json_t *wanted = render_scale(resource->spec, group, (int)count->number);
    json_t *status = json_pack("{sO}", "status", json_object_get(wanted, "status"));
    const char *path = kind_path(&arena, KIND_SCALE, resource->namespace, object != NULL ? entry->name : NULL);
    struct http_request request = {0};
    if (object == NULL)
        request = (struct http_request){
            .method = "POST", .path = path, .body = json_print(&arena, wanted), .timeout_ms = API_TIMEOUT_MS};
    else if (object->scale.accepted != count->number ||
             !text_equal(object->scale.selector, json_text_at(wanted, "status.selector")))
        request = kube_merge(&arena, CONCAT(&arena, path, "/status"), status, as_seen(object));
    if (request.method != NULL)
        entry->call = io_call_api(resource->io, &request, resource->runtime->lease->deadline_ms, on_written, entry);
    json_decref(status);
    json_decref(wanted);
    arena_free(&arena);
}

static struct group_scale_watch *new_entry(struct scales *task, const struct group *group)
{
    static const struct watch_handlers handlers = {on_list_start, on_list_end, on_object};
    const struct resource_state *resource = task->resource;
    struct arena arena = {0};
    struct group_scale_watch *entry = mem_alloc(sizeof(*entry));
    *entry = (struct group_scale_watch){.task = task,
                                        .group = mem_string(group->name),
                                        .name = mem_string(name_of_set(&arena, resource->name, group->name))};
    entry->watch = (struct watch){.io = resource->io,
                                  .kind = KIND_SCALE,
                                  .namespace = resource->namespace,
                                  .name = entry->name,
                                  .handlers = &handlers,
                                  .on_failure = on_failure,
                                  .context = entry};
    watch_start(&entry->watch);
    arena_free(&arena);
    return entry;
}

/* An invalid spec may not show all its groups, so the watches stay as they are. */
void scales_start(struct scales *task)
{
    const struct spec *spec = task->resource->spec;
    if (!spec->valid)
        return;
    struct group_scale_watch *kept = NULL;
    EACH (group, spec->groups) {
        if (!group_scales(group))
            continue;
        struct group_scale_watch **link = &task->watches;
        while (*link != NULL && !text_equal((*link)->group, group->name))
            link = &(*link)->next;
        struct group_scale_watch *entry = *link != NULL ? *link : new_entry(task, group);
        *link = entry->next;
        entry->next = kept;
        kept = entry;
        write_if_due(entry, group);
    }
    scales_stop(task);
    task->watches = kept;
}

static const char *problem_of(struct arena *arena, const struct group_scale_watch *entry)
{
    if (!entry->watch.synced && entry->watch.last_status == HTTP_NOT_FOUND)
        return SCALE_LACKS_CRD;
    if (!entry->watch.synced && entry->watch.last_status == HTTP_FORBIDDEN)
        return "Drover may not read NodeSetScales. Apply this release's deploy/drover.yaml, or upgrade its Helm chart, "
               "which have the CRD and the Roles";
    if (entry->object != NULL && resource_has_other_owner(entry->task->resource, entry->object))
        return CONCAT(arena, "NodeSetScale ", entry->name, " has another owner. Delete it");
    return entry->refusal != NULL ? CONCAT(arena, "NodeSetScale ", entry->name, " cannot be written: ", entry->refusal)
                                  : NULL;
}

node_set_scale_list scales_list(struct arena *arena, const struct scales *task)
{
    node_set_scale_list list = {0};
    for (const struct group_scale_watch *entry = task->watches; entry != NULL; entry = entry->next) {
        const char *problem = problem_of(arena, entry);
        bool exists = entry->object != NULL && !resource_has_other_owner(task->resource, entry->object);
        if (entry->is_known || problem != NULL)
            *LIST_ADD(arena, list) = (struct node_set_scale){arena_string(arena, entry->group), exists,
                                                             exists ? entry->object->scale.asked : 0, problem};
    }
    return list;
}

bool scales_are_writing(const struct scales *task)
{
    for (const struct group_scale_watch *entry = task->watches; entry != NULL; entry = entry->next) {
        if (entry->call != NULL)
            return true;
    }
    return false;
}

void scales_stop(struct scales *task)
{
    while (task->watches != NULL) {
        struct group_scale_watch *entry = task->watches;
        task->watches = entry->next;
        watch_stop(&entry->watch);
        if (entry->call != NULL)
            resource_note_lost_write(task->resource, LEASE_LANDING_MS);
        io_call_cancel(entry->call);
        object_free(entry->object);
        free(entry->refusal);
        free(entry->group);
        free(entry->name);
        free(entry);
    }
}

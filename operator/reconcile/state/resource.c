#include "operator/reconcile/state/resource.h"

#include "base/log.h"
#include "budget/tasks/lineage.h"
#include "crd/names.h"
#include "crd/read.h"

#include <stdlib.h>
#include <string.h>

void resource_init(struct resource_state *resource, const struct operator_options *options, const char *namespace,
                   const char *name)
{
    *resource = (struct resource_state){
        .key = mem_printf("%s/%s", namespace, name),
        .namespace = mem_string(namespace),
        .name = mem_string(name),
        .options = options,
        .stored_arena.tight = true,
    };
}

void resource_free(struct resource_state *resource)
{
    named_watch_stop_all(&resource->references);
    named_watch_stop_all(&resource->linked_resources);
    named_watch_stop_all(&resource->other_resource);
    cache_clear(&resource->cache);
    spec_free(resource->spec);
    arena_free(&resource->stored_arena);
    free(resource->password_history);
    free(resource->service_refusal);
    free(resource->key);
    free(resource->namespace);
    free(resource->name);
}

static void read_manifest(struct resource_state *resource, const struct object *object)
{
    json_t *manifest = json_reparse(object->resource.manifest);
    spec_free(resource->spec);
    resource->spec = spec_read_at(manifest, &resource->options->site, resource->stored.journal.restart_trigger);
    resource->secrets_mixed = resource->lineage_inputs = 0;
    resource->manifest_hash = object->resource.manifest_hash;
    json_decref(manifest);
}

void resource_note_lost_write(struct resource_state *resource, int64_t lands_within_ms)
{
    int64_t until_ms = io_now_ms(resource->io) + lands_within_ms;
    if (until_ms > resource->lost_writes_until_ms)
        resource->lost_writes_until_ms = until_ms;
}

bool resource_write_may_land(const struct resource_state *resource)
{
    int64_t now_ms = io_now_ms(resource->io);
    return now_ms < resource->lost_writes_until_ms ||
           (resource->unanswered_task_writes > 0 && now_ms < resource->task_writes_until_ms);
}

void resource_note_task_request(struct resource_state *resource, const struct http_request *request)
{
    if (text_equal(request->method, "GET"))
        return;
    int64_t now_ms = io_now_ms(resource->io);
    if (now_ms >= resource->task_writes_until_ms)
        resource->unanswered_task_writes = 0;
    resource->unanswered_task_writes++;
    if (now_ms + request->timeout_ms > resource->task_writes_until_ms)
        resource->task_writes_until_ms = now_ms + request->timeout_ms;
}

void resource_note_task_write_reply(struct resource_state *resource, const struct http_reply *reply)
{
    resource->runtime->work.writes[TARGET_ENGINE][!http_ok(reply)]++;
    if (reply->status != 0 && resource->unanswered_task_writes > 0)
        resource->unanswered_task_writes--;
}

bool resource_is_for_eck(const struct resource_state *resource)
{
    return resource->options->opt_in && resource->spec != NULL && !resource->spec->handover.opted_in;
}

static int check_handover(const struct resource_state *resource, struct error *err)
{
    const struct spec *spec = resource->spec;
    if (!spec->handover.opted_in && spec->handover.marked)
        return error_set(err,
                         "ECK has run this cluster. To take it over, add the annotation " ANNOTATION_MANAGED "=true");
    if (spec->handover.opted_in && !spec->handover.released && resource->options->opt_in)
        return error_set(err, "ECK may be running too. Tell it to leave this resource with the annotation "
                              "eck.k8s.elastic.co/managed=false");
    if (spec->handover.busy)
        return error_set(err, "ECK is bootstrapping this cluster or recreating a StatefulSet. Let it finish first");
    return 0;
}

int resource_refresh_status(struct resource_state *resource, struct error *err)
{
    const struct object *object = resource_object(resource);
    if (resource->stored_version == object->version)
        return 0;
    json_t *status = json_reparse(object->resource.status);
    arena_free(&resource->stored_arena);
    resource->stored_version = 0;
    int result = status == NULL && object->resource.status != NULL
                     ? error_set(err, "its status is not JSON")
                     : stored_read(&resource->stored_arena, status, &resource->stored, err);
    json_decref(status);
    if (result != 0)
        return -1;
    resource->stored_version = object->version;
    return 0;
}

int resource_refresh(struct resource_state *resource, struct error *err)
{
    const struct object *object = resource_object(resource);
    if (resource_refresh_status(resource, err) != 0)
        return -1;
    if (resource->spec == NULL || resource->manifest_hash != object->resource.manifest_hash)
        read_manifest(resource, object);
    if (resource->lineage_inputs != lineage_inputs(&resource->stored.journal))
        lineage_apply(resource->spec, &resource->stored.journal);
    resource->lineage_inputs = lineage_inputs(&resource->stored.journal);
    return resource->stored.journal.counter == 0 ? check_handover(resource, err) : 0;
}

bool resource_is_saved_set(const struct object *object)
{
    return object->kind == KIND_SECRET && text_starts(object->name, object->set_name) &&
           text_equal(object->name + strlen(object->set_name), SAVED_SET_SUFFIX);
}

static bool is_being_recreated(const struct resource_state *resource, const char *set)
{
    EACH_CACHED (secret, &resource->cache, KIND_SECRET) {
        if (text_equal(secret->set_name, set) && resource_is_saved_set(secret))
            return true;
    }
    return false;
}

bool resource_shows_pod(const struct resource_state *resource, const struct object *pod)
{
    const struct object *set = cache_find_set(&resource->cache, pod->pod.set);
    if (set != NULL && set->owner_uid != NULL && !text_equal(set->owner_uid, resource_object(resource)->uid))
        return false;
    /* A Deployment's pods belong to its ReplicaSets. */
    return pod->owner_uid == NULL || (set != NULL && (set->set.deployment || text_equal(set->uid, pod->owner_uid))) ||
           is_being_recreated(resource, pod->pod.set);
}

bool resource_has_other_owner(const struct resource_state *resource, const struct object *object)
{
    return object->owner_uid != NULL && !text_equal(object->owner_uid, resource_object(resource)->uid);
}

const struct object *resource_object(const struct resource_state *resource)
{
    return resource->cache.objects[KIND_RESOURCE];
}

bool resource_log(struct resource_state *resource, bool warning, const char *reason, const char *message)
{
    uint64_t hash = hash_text(hash_text(HASH_START, reason), message);
    if (hash == resource->logged)
        return false;
    log_at(warning ? LOG_WARNING : LOG_INFO, resource->key, "%s: %s", reason, message);
    resource->logged = hash;
    return true;
}

bool resource_is_managed(const struct resource_state *resource)
{
    const struct object *object = resource_object(resource);
    return object != NULL && !object->terminating && !resource->spec->unmanaged && resource_may_act(resource);
}

bool resource_may_act(const struct resource_state *resource)
{
    return resource->runtime->may_act(resource->runtime->context, resource->namespace);
}

void resource_take_reply(struct resource_state *resource, struct object *object)
{
    resource->on_reply(resource->context, object);
}

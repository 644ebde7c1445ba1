#include "operator/reconcile/tasks/sync.h"

#include "crd/names.h"
#include "operator/reconcile/state/references.h"
#include "operator/render/object.h"
#include "operator/render/render.h"

enum { HALTED_RETRY_MS = 30000 };

/* Returns true if `live` has everything in `wanted`. It may also have the server's defaults and what others have
 * added. */
static bool is_within(const json_t *wanted, const json_t *live)
{
    const char *key;
    size_t index;
    json_t *item;
    if (json_is_object(wanted)) {
        json_object_foreach ((json_t *)wanted, key, item) {
            if (!is_within(item, json_object_get(live, key)))
                return false;
        }
        return true;
    }
    if (json_is_array(wanted)) {
        json_array_foreach (wanted, index, item) {
            if (!is_within(item, json_array_get(live, index)))
                return false;
        }
        return true;
    }
    return json_equal(wanted, live) != 0;
}

static bool is_current(const struct object *cached, const json_t *wanted, uint64_t applied)
{
    const char *owner = json_text_of(json_array_get(json_at(wanted, "metadata.ownerReferences"), 0), "uid");
    if (cached == NULL || cached->applied != applied || !text_equal(cached->owner_uid, owner))
        return false;
    /* The server may change a Service as it is written. Writing it again would only give the same result. */
    if (cached->just_written && cached->kind == KIND_SERVICE)
        return true;
    json_t *live = json_reparse(cached->content);
    bool current = is_within(json_object_get(wanted, cached->kind == KIND_SERVICE ? "spec" : "data"), live);
    json_decref(live);
    return current;
}

/* Whoever may read a Secret's annotations need not be allowed to test guesses at its values. */
static uint64_t applied_hash(enum kind kind, const json_t *wanted)
{
    if (kind != KIND_SECRET)
        return json_hash(HASH_START, wanted);
    uint64_t keys = 0;
    const char *key;
    json_t *value;
    json_object_foreach (json_object_get(wanted, "data"), key, value)
        keys += hash_text(HASH_START, key);
    return json_hash(keys, json_object_get(wanted, "metadata"));
}

static bool is_headless(const json_t *spec)
{
    const char *first = json_string_value(json_array_get(json_object_get(spec, "clusterIPs"), 0));
    return text_equal(json_text_of(spec, "clusterIP"), "None") || text_equal(first, "None");
}

/* A Service has to be deleted and created again to change whether it is headless. */
static bool must_be_made_again(const struct object *service, const json_t *wanted)
{
    json_t *live = json_reparse(service->content);
    bool differs = is_headless(live) != is_headless(json_object_get(wanted, "spec"));
    json_decref(live);
    return differs;
}

static void add_deletion_for_recreation(struct actions *actions, const json_t *service)
{
    actions_add_service_trial(actions, service);
    actions_add_delete(actions, KIND_SERVICE, json_text_at(service, "metadata.name"), true);
}

/* Returns whether the object is as wanted already. */
static bool add_write(struct actions *actions, enum kind kind, json_t *wanted)
{
    const char *name = json_text_at(wanted, "metadata.name");
    bool credential = json_object_get(json_at(wanted, "metadata.labels"), LABEL_BUCKET) == NULL;
    const struct object *cached =
        credential ? references_find(actions->resource, json_text_at(wanted, "metadata.namespace"), name)
                   : cache_find(&actions->resource->cache, kind, name);
    uint64_t applied = applied_hash(kind, wanted);
    if (cached != NULL &&
        (cached->terminating || (is_current(cached, wanted, applied) && (credential || cached->labelled))))
        return true;
    render_object_annotate_hash(wanted, ANNOTATION_APPLIED, applied);
    if (credential)
        actions_add_credential(actions, json_incref(wanted));
    else if (kind == KIND_SERVICE && cached != NULL && must_be_made_again(cached, wanted))
        add_deletion_for_recreation(actions, wanted);
    else
        actions_add_apply(actions, kind, json_incref(wanted));
    return false;
}

/* Returns whether every object is as wanted already. */
static bool add_writes(struct actions *actions, enum kind kind, const json_t *objects)
{
    bool all_current = true;
    size_t index;
    json_t *wanted;
    json_array_foreach (objects, index, wanted)
        all_current &= add_write(actions, kind, wanted);
    return all_current;
}

static struct action *last_action(struct actions *actions)
{
    return &actions->list.items[actions->list.count - 1];
}

static void add_events(struct actions *actions, struct secrets_task *task)
{
    EACH (event, task->report.events) {
        if ((event->family & actions->failed_families) != 0)
            continue;
        resource_log(actions->resource, event->warning, event->reason, event->text);
        actions_add_event(actions, event->warning, event->reason, event->text);
        last_action(actions)->needs = event->family;
    }
    task->report.events.count = 0;
}

void sync_add_actions(struct actions *actions, struct secrets_task *task, const struct view *view,
                      const struct plan *plan)
{
    if (task->made != NULL && add_writes(actions, KIND_SECRET, task->made)) {
        task->secrets_digest = task->made_digest;
        task->written_families = FAMILY_ALL;
    }
    if (task->made != NULL)
        add_events(actions, task);
    secrets_task_drop_made(task);
    uint64_t digest = secrets_task_digest(task, view, plan, KIND_SERVICE);
    if (digest == task->services_digest)
        return;
    set_names sets = secrets_task_sets(actions->arena, view, plan);
    json_t *services = render_services(actions->resource->spec, &sets);
    task->services_digest = add_writes(actions, KIND_SERVICE, services) ? digest : 0;
    json_decref(services);
}

static bool has_wanted_data(const struct object *secret, const json_t *wanted)
{
    json_t *live = json_reparse(secret->content);
    bool has = is_within(json_object_get(wanted, "data"), live);
    json_decref(live);
    return has;
}

/* Returns whether the Secret needs no write. One that has another owner is never written, and if it needs to be, nor
 * are those that are derived from it. */
static bool add_halted_write(struct actions *actions, struct secrets_task *task, json_t *wanted, unsigned family)
{
    const json_t *labels = json_at(wanted, "metadata.labels");
    /* Nothing is derived from a set's certificate, or from what lets this cluster into another. */
    bool is_source = json_object_get(labels, LABEL_SET) == NULL && json_object_get(labels, LABEL_BUCKET) != NULL;
    const struct object *cached =
        cache_find(&actions->resource->cache, KIND_SECRET, json_text_at(wanted, "metadata.name"));
    if ((actions->failed_families & family) != 0)
        return false;
    if (cached != NULL && resource_has_other_owner(actions->resource, cached)) {
        bool current = has_wanted_data(cached, wanted);
        actions->failed_families |= is_source && !current ? family : 0;
        return current;
    }
    if (add_write(actions, KIND_SECRET, wanted))
        return true;
    last_action(actions)->optional = true;
    last_action(actions)->needs = family;
    last_action(actions)->provides = is_source ? family : 0;
    task->halted_retry_at_ms = io_wall_ms(actions->resource->io) + HALTED_RETRY_MS;
    return false;
}

void sync_add_halted_actions(struct actions *actions, struct secrets_task *task)
{
    task->halted_digest = task->made_digest;
    task->halted_retry_at_ms = INT64_MAX;
    task->written_families = FAMILY_ALL;
    size_t index;
    json_t *wanted;
    json_array_foreach (task->made, index, wanted) {
        unsigned family = task->report.families.items[index];
        if (!add_halted_write(actions, task, wanted, family))
            task->written_families &= ~family;
    }
    add_events(actions, task);
    secrets_task_drop_made(task);
}

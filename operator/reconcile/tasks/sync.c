#include "operator/reconcile/tasks/sync.h"

#include "crd/names.h"
#include "operator/reconcile/state/references.h"
#include "operator/reconcile/state/revisions.h"
#include "operator/reconcile/tasks/service_change.h"
#include "operator/render/object.h"
#include "operator/render/render.h"

enum { HALTED_RETRY_MS = 30000, OPTIONAL_RETRY_MS = 30000 };

/* The dry run of each Service has a bit of its own in an action's masks, above those of the families of Secrets. */
#define FIRST_TRIAL_BIT (1U << 24)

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
    if (kind == KIND_SERVICE)
        return service_applied_hash(wanted);
    uint64_t keys = 0;
    const char *key;
    json_t *value;
    json_object_foreach (json_object_get(wanted, "data"), key, value)
        keys += hash_text(HASH_START, key);
    return json_hash(keys, json_object_get(wanted, "metadata"));
}

/* Returns false, and adds nothing, if the Service can be edited. It is created again once it has gone. */
static bool adds_deletion_for_recreation(struct actions *actions, const struct object *cached, const json_t *service)
{
    json_t *live = json_reparse(cached->content);
    bool must = service_must_be_made_again(live, cached->applied, json_object_get(service, "spec"));
    if (must) {
        json_t *trial = service_for_trial(live, service);
        /* The dry run keeps a working Service from being deleted for one that the API server refuses. */
        *LIST_ADD(actions->arena, actions->list) =
            actions_service_trial(actions->arena, actions->resource->namespace, trial);
        actions_add_delete(actions, KIND_SERVICE, cached->name, true);
        json_decref(trial);
    }
    json_decref(live);
    return must;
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
    else if (kind != KIND_SERVICE || cached == NULL || !adds_deletion_for_recreation(actions, cached, wanted))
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

/* These are the Services that have a template, which the API server may refuse. No node needs one to join. */
static bool is_for_clients(struct actions *actions, const json_t *service)
{
    static const char *const suffixes[] = {SUFFIX_HTTP_SERVICE, SUFFIX_TRANSPORT_SERVICE, SUFFIX_REMOTE_SERVICE};
    const char *name = json_text_at(service, "metadata.name");
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        if (text_equal(name, name_of(actions->arena, actions->resource->name, suffixes[i])))
            return true;
    }
    return false;
}

/* A deletion is still skipped if the dry run before it fails. */
static void make_optional(struct actions *actions, int first, unsigned trial_bit)
{
    for (int i = first; i < actions->list.count; i++) {
        actions->list.items[i].optional = true;
        actions->list.items[i].needs = actions->list.items[i].provides = trial_bit;
    }
}

/* While a cluster that exists has anything else to do, a Service for clients is tried only now and then, and its
 * failure is a warning that holds nothing up. After that its failure is reported like any other. The record of
 * revisions is always optional. */
static void add_services(struct actions *actions, struct secrets_task *task, const struct view *view,
                         const struct plan *plan)
{
    uint64_t digest = secrets_task_digest(task, view, plan, KIND_SERVICE);
    uint64_t tried = hash_number(digest, (uint64_t)(io_now_ms(actions->resource->io) / OPTIONAL_RETRY_MS));
    bool insists = view->sets.count == 0 || (plan->phase == PHASE_READY && plan->steps.count == 0);
    json_t *record = revisions_record(actions->resource);
    bool done = record == NULL;
    if (record != NULL && task->services_digest != tried) {
        actions_add_apply(actions, KIND_CONFIGMAP, json_incref(record));
        last_action(actions)->optional = true;
    }
    json_decref(record);
    if ((done && task->services_digest == digest) || (!insists && task->services_digest == tried))
        return;

    free(actions->resource->service_refusal);
    actions->resource->service_refusal = NULL;
    set_names sets = secrets_task_sets(actions->arena, view, plan);
    json_t *services = render_services(actions->resource->spec, &sets);
    bool must_retry = false;
    unsigned trial_bit = FIRST_TRIAL_BIT;
    size_t index;
    json_t *service;
    json_array_foreach (services, index, service) {
        int first = actions->list.count;
        if (add_write(actions, KIND_SERVICE, service))
            continue;
        done = false;
        if (is_for_clients(actions, service)) {
            if (!insists)
                make_optional(actions, first, trial_bit);
            trial_bit <<= 1;
        } else {
            must_retry = true;
        }
    }
    task->services_digest = must_retry ? 0 : tried;
    if (done)
        task->services_digest = digest;
    json_decref(services);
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
    add_services(actions, task, view, plan);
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

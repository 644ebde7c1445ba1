#include "operator/reconcile/tasks/adoption.h"

#include "crd/names.h"
#include "operator/render/object.h"

#define UNLABELLED                                                                                                     \
    "?labelSelector=!drover.operator%%2Fbucket,common.k8s.elastic.co%%2Ftype%%3Delasticsearch," API_GROUP              \
    "%%2Fcluster-name%%3D%s"

static const struct group *group_of(struct arena *arena, const struct resource_state *resource, const char *set)
{
    EACH (group, resource->spec->groups) {
        if (text_equal(name_of_set(arena, resource->name, group->name), set))
            return group;
    }
    return NULL;
}

static bool has_claims_of(const json_t *set, const struct group *group)
{
    const json_t *templates = json_at(set, "spec.volumeClaimTemplates");
    int same = 0;
    EACH (claim, group->claims) {
        json_t *wanted = json_reparse(claim->json);
        size_t index;
        json_t *has;
        json_array_foreach (templates, index, has)
            same +=
                text_equal(json_text_at(has, "metadata.name"), claim->name) &&
                text_equal(json_text_at(has, "spec.storageClassName"), json_text_at(wanted, "spec.storageClassName"));
        json_decref(wanted);
    }
    return same == group->claims.count && json_array_size(templates) == (size_t)same;
}

/* Returns why a StatefulSet cannot be taken over, or NULL. Drover is about to record that it has its group's storage,
 * so that has to be true. */
static const char *check_set(struct arena *arena, const struct resource_state *resource, const json_t *set)
{
    const char *name = json_text_at(set, "metadata.name");
    const struct group *group = group_of(arena, resource, name);
    const char *fault = NULL;
    if (resource->spec->handover.uuid == NULL)
        fault = "the resource has no annotation " ANNOTATION_CLUSTER_UUID ", so ECK has not seen the cluster form";
    else if (resource->spec->client_certificates)
        fault =
            "its pods would refuse Drover's client certificate. Have ECK turn http.tls.client.authentication off first";
    else if (resource->spec->remote_api_keys)
        fault = "Drover's pods would lack the keys of remoteClusters[].apiKey. Move them to secureSettings first";
    else if (group == NULL)
        fault = "it belongs to no group. Put that group back, or let ECK finish removing it";
    else if (group->deployment || !has_claims_of(set, group))
        fault = "its claim templates are not its group's. Undo that edit until the takeover has ended";
    else if (!text_equal(json_text_at(set, "spec.updateStrategy.type"), "OnDelete"))
        fault = "its updateStrategy is not OnDelete";
    return fault != NULL ? arena_printf(arena, "StatefulSet %s is not taken over: %s", name, fault) : NULL;
}

const char *adoption_preview(struct arena *arena, const struct resource_state *resource, struct object *object,
                             const json_t *json)
{
    const struct group *group = group_of(arena, resource, object->kind == KIND_SET ? object->name : object->set_name);
    if (group != NULL && object->kind == KIND_SET) {
        object->set.group = group->name;
        object->set.storage_shape = group->storage_shape;
        object->set.ephemeral = group->ephemeral;
    } else if (group != NULL && object->kind == KIND_POD) {
        object->pod.group = group->name;
        object->pod.ephemeral = group->ephemeral;
    } else if (group != NULL && object->kind == KIND_CLAIM) {
        object->claim.group = group->name;
        object->claim.storage_shape = group->storage_shape;
    }
    return object->kind == KIND_SET ? check_set(arena, resource, json) : NULL;
}

static void mark_pod(struct actions *actions, json_t *patch, const struct set_name *set, const struct group *group)
{
    render_object_label(patch, actions->resource->spec, set);
    json_object_set_new(json_at(patch, "metadata.labels"), LABEL_CLASS,
                        json_string(class_name(class_of(group->roles))));
    if (group->ephemeral)
        json_object_set_new(json_make_path(patch, "metadata.annotations"), ANNOTATION_EPHEMERAL, json_string("true"));
}

/* ECK's pods find masters by a list of addresses, which Drover does not keep up. */
static void add_seed(struct actions *actions, json_t *patch, const json_t *map)
{
    static const char key[] = "unicast_hosts.txt";
    const char *hosts = json_text_of(json_object_get(map, "data"), key);
    if (hosts != NULL)
        json_object_set_new(
            json_make_path(patch, "data"), key,
            json_sprintf("%s-es-" SUFFIX_DISCOVERY_SERVICE ":%d\n%s", actions->resource->name, PORT_TRANSPORT, hosts));
}

/* An apply removes only what its own manager set, so what the user takes out of a template would otherwise stay. */
static void take_fields_over(json_t *patch, const json_t *service)
{
    json_t *managers = json_deep_copy(json_at(service, "metadata.managedFields"));
    size_t index;
    json_t *entry;
    json_array_foreach (managers, index, entry) {
        if (text_starts(json_text_of(entry, "manager"), "elastic-operator") &&
            json_object_get(entry, "subresource") == NULL) {
            json_object_update_new(entry, json_pack("{ss ss}", "manager", "drover", "operation", "Apply"));
            json_put(patch, "metadata.managedFields", json_incref(managers));
            break;
        }
    }
    json_decref(managers);
}

/* Removes ECK's fields from the status, since an apply of Drover's would leave them there. */
static void clear_status(struct actions *actions)
{
    struct arena *arena = actions->arena;
    const struct object *resource = resource_object(actions->resource);
    if (resource == NULL || resource->resource.status == NULL || resource->resource.journal_counter > 0)
        return;
    json_t *patch = json_pack("{s{sn sn}}", "status", "inProgressOperations", "monitoringAssociationStatus");
    struct action *action = actions_add_write(actions, "clear the status of", KIND_RESOURCE, actions->resource->name);
    action->request = kube_merge(arena, arena_printf(arena, "%s/status", action->request.path), patch,
                                 (struct precondition){.uid = resource->uid});
    json_decref(patch);
}

static bool has_another_controller(const struct actions *actions, const json_t *object)
{
    size_t index;
    json_t *owner;
    json_array_foreach (json_at(object, "metadata.ownerReferences"), index, owner) {
        if (json_true_at(owner, "controller") && !text_equal(json_text_of(owner, "uid"), actions->resource->spec->uid))
            return true;
    }
    return false;
}

static void add_patch(struct actions *actions, enum kind kind, const json_t *object)
{
    const char *name = json_text_at(object, "metadata.name");
    const char *set_name = kind == KIND_SET ? name : json_text_of(json_at(object, "metadata.labels"), LABEL_SET);
    const struct group *group = group_of(actions->arena, actions->resource, set_name);
    bool of_group = kind == KIND_SET || kind == KIND_POD || kind == KIND_CLAIM;
    if (name == NULL || (of_group && group == NULL) || (kind != KIND_POD && has_another_controller(actions, object)))
        return;
    const struct set_name set = {set_name, group != NULL ? group->name : NULL};
    json_t *patch = json_pack("{s{ss*}}", "metadata", "uid", json_text_at(object, "metadata.uid"));
    render_object_label(patch, actions->resource->spec, group != NULL ? &set : NULL);
    if (kind == KIND_SET || kind == KIND_POD)
        mark_pod(actions, kind == KIND_SET ? json_make_path(patch, "spec.template") : patch, &set, group);
    if (kind == KIND_SET || kind == KIND_CLAIM)
        render_object_annotate_hash(patch, ANNOTATION_STORAGE, group->storage_shape);
    if (kind == KIND_SERVICE)
        take_fields_over(patch, object);
    if (kind == KIND_CONFIGMAP)
        add_seed(actions, patch, object);
    struct action *action = actions_add_write(actions, "adopt", kind, name);
    action->request = kube_merge(actions->arena, action->request.path, patch, (struct precondition){0});
    json_decref(patch);
}

static void fail(struct adoption *task, const struct http_reply *reply, const char *what)
{
    struct error err;
    kube_read_failure(reply, &err);
    error_wrap(&err, "Cannot %s", what);
    task->handlers->on_failed(
        task->context, &(struct pass_error){FAILURE_WRITE, err.message, false, .retry_after_s = reply->retry_after_s});
}

/* The reason is copied, because the handler frees the arena. */
static void refuse(struct adoption *task, const char *why)
{
    struct error err;
    error_set(&err, "%s", why);
    task->handlers->on_refused(task->context, err.message);
}

static void read_policy_secret(struct adoption *task, enum policy_secret which);

static void on_policy_secret(void *context, const struct http_reply *reply)
{
    struct adoption *task = context;
    struct arena *arena = task->actions->arena;
    const struct spec *spec = task->resource->spec;
    struct error err;
    task->call = NULL;
    json_t *secret = http_ok(reply) ? json_parse(reply->body, reply->body_bytes, &err) : NULL;
    if (secret == NULL && reply->status != HTTP_NOT_FOUND) {
        fail(task, reply, CONCAT(arena, "read Secret ", eck_policy_secret(arena, spec, task->policy_secret)));
        return;
    }
    const char *refusal = eck_policy_check(arena, spec, task->policy_secret, secret);
    json_decref(secret);
    if (refusal != NULL)
        refuse(task, refusal);
    else if (task->policy_secret + 1 < POLICY_SECRETS)
        read_policy_secret(task, task->policy_secret + 1);
    else
        task->handlers->on_listed(task->context);
}

static void read_policy_secret(struct adoption *task, enum policy_secret which)
{
    const struct resource_state *resource = task->resource;
    struct arena *arena = task->actions->arena;
    struct http_request request =
        kube_get(kind_path(arena, KIND_SECRET, resource->namespace, eck_policy_secret(arena, resource->spec, which)));
    task->policy_secret = which;
    task->call = io_call_api(resource->io, &request, 0, on_policy_secret, task);
}

static void on_list(void *context, const struct http_reply *reply)
{
    struct adoption *task = context;
    struct error err;
    task->call = NULL;
    /* A large cluster's list would be too large a tree, so its objects are parsed one by one. */
    struct span items = {0};
    struct scan list = scan_open((struct span){reply->body, reply->body_bytes});
    SCAN_PICK(&list, &items, "items");
    if (!http_ok(reply) || list.broken) {
        fail(task, reply, CONCAT(task->actions->arena, "list ECK's objects of kind ", kind_name(task->kind)));
        return;
    }
    const char *refusal = NULL;
    struct scan scan = scan_open(items);
    for (struct span key, text; scan_next(&scan, &key, &text);) {
        json_t *object = json_parse(text.at, text.bytes, &err);
        if (object == NULL)
            refusal = arena_printf(task->actions->arena, "One of ECK's objects of kind %s cannot be read: %s",
                                   kind_name(task->kind), err.message);
        if (task->kind == KIND_SET && refusal == NULL)
            refusal = check_set(task->actions->arena, task->resource, object);
        add_patch(task->actions, task->kind, object);
        json_decref(object);
    }
    if (refusal != NULL) {
        refuse(task, refusal);
        return;
    }
    /* The StatefulSets are adopted first, so nothing has been written yet. */
    if (task->kind == KIND_SET && task->actions->list.count > 0 && task->resource->stored.journal.counter == 0) {
        read_policy_secret(task, POLICY_FILE_SETTINGS);
        return;
    }
    if (task->actions->list.count == 0 && ++task->kind == KIND_CREDENTIAL) {
        clear_status(task->actions);
        task->kind = KIND_RESOURCE;
        task->due_ms = io_now_ms(task->resource->io) + ADOPTION_REPEAT_MS;
    }
    task->handlers->on_listed(task->context);
}

/* It looks again during the takeover, for what a controller has made from ECK's templates meanwhile. */
static bool listing_is_due(const struct adoption *task)
{
    const struct resource_state *resource = task->resource;
    const struct journal *journal = &resource->stored.journal;
    bool due = journal->counter == 0 ? task->due_ms == 0
                                     : journal->takeover != TAKEOVER_NONE && io_now_ms(resource->io) >= task->due_ms;
    return due && resource->spec->valid && resource->spec->handover.opted_in;
}

bool adoption_is_due(struct adoption *task)
{
    return listing_is_due(task) || eck_hints_are_due(&task->hints, task->resource) ||
           owners_are_due(&task->owners, task->resource);
}

void adoption_start(struct adoption *task, struct actions *actions)
{
    const struct resource_state *resource = task->resource;
    if (!listing_is_due(task)) {
        if (eck_hints_are_due(&task->hints, resource))
            eck_hints_add_write(&task->hints, actions);
        if (owners_are_due(&task->owners, resource))
            owners_add_writes(&task->owners, actions);
        task->handlers->on_listed(task->context);
        return;
    }
    task->actions = actions;
    task->kind = task->kind == KIND_RESOURCE ? KIND_SET : task->kind;
    const char *path = kind_path(actions->arena, task->kind, resource->namespace, NULL);
    struct http_request request = kube_get(arena_printf(actions->arena, "%s" UNLABELLED, path, resource->name));
    task->call = io_call_api(resource->io, &request, 0, on_list, task);
}

void adoption_stop(struct adoption *task)
{
    io_call_cancel(task->call);
    task->call = NULL;
    task->actions = NULL;
}

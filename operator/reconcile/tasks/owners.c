#include "operator/reconcile/tasks/owners.h"

#include "crd/names.h"
#include "operator/render/object.h"

/* A deletion with --cascade=orphan takes the owner away too. By then the watch has shown that the resource is gone. */
enum { WAIT_MS = 60000 };

static const enum kind kinds[] = {KIND_SET, KIND_DEPLOYMENT, KIND_BUDGET, KIND_CONFIGMAP, KIND_SECRET};

static bool is_named_as_config(const struct object *secret)
{
    struct arena arena = {0};
    bool same = text_equal(secret->name, name_of_config(&arena, secret->set_name, secret->revision));
    arena_free(&arena);
    return same;
}

static bool lacks_owner(const struct object *object)
{
    if (object->owner_uid != NULL || object->terminating || !object->labelled)
        return false;
    if (kind_is_set(object->kind))
        return object->set.storage_shape != 0;
    if (object->kind == KIND_CONFIGMAP)
        return text_starts(object->name, object->cluster) &&
               text_equal(object->name + strlen(object->cluster), "-es-" SUFFIX_STARTUP);
    /* Of the Secrets, only those with a group's config have a revision. A copy of one is not named after it. */
    return object->kind == KIND_BUDGET ||
           (object->revision != 0 && object->set_name != NULL && is_named_as_config(object));
}

bool owners_are_due(struct owners *task, const struct resource_state *resource)
{
    bool any = false;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        EACH_CACHED (object, &resource->cache, kinds[i])
            any |= lacks_owner(object);
    }
    if (!any || !resource->spec->valid || resource->spec->unmanaged || resource->stored.journal.counter == 0)
        task->due_ms = 0;
    else if (task->due_ms == 0)
        task->due_ms = io_now_ms(resource->io) + WAIT_MS;
    return task->due_ms != 0 && io_now_ms(resource->io) >= task->due_ms;
}

void owners_add_writes(struct owners *task, struct actions *actions)
{
    task->due_ms = 0;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        EACH_CACHED (object, &actions->resource->cache, kinds[i]) {
            if (!lacks_owner(object))
                continue;
            json_t *patch =
                json_pack("{s{so}}", "metadata", "ownerReferences", render_object_owners(actions->resource->spec));
            struct action *action = actions_add_merge(actions, "set the owner of", object->kind, object->name, patch);
            /* This kind of patch keeps any other owner in the list. */
            action->request.content_type = "application/strategic-merge-patch+json";
            action->optional = true;
        }
    }
}

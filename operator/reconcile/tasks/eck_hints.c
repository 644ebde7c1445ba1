#include "operator/reconcile/tasks/eck_hints.h"

#include "crd/names.h"

enum { RETRY_MS = 5 * 60 * 1000 };

static bool takes_service_tokens(const struct resource_state *resource)
{
    const struct journal *journal = &resource->stored.journal;
    struct version lowest;
    return resource->spec->valid && !resource->spec->unmanaged && journal->uuid != NULL && journal->security &&
           journal->distribution == DISTRIBUTION_ELASTICSEARCH &&
           version_parse(resource->stored.status.version, &lowest) && version_at_least(lowest, 7, 17);
}

/* Returns the annotation with the missing key added, or NULL if it has a value for that key or cannot be read. */
static const char *wanted_hints(struct arena *arena, const struct resource_state *resource)
{
    const char *manifest = resource_object(resource)->resource.manifest;
    struct span annotations =
        scan_member(scan_member((struct span){manifest, strlen(manifest)}, "metadata"), "annotations");
    const char *text = span_text(arena, scan_member(annotations, ANNOTATION_ECK_HINTS));
    if (text_is_empty(text))
        return DROVERS_ECK_HINTS;
    struct error ignored;
    json_t *hints = json_parse(text, strlen(text), &ignored);
    const json_t *value = json_object_get(hints, "service_accounts");
    const char *wanted = NULL;
    if (json_is_object(hints) && (value == NULL || json_is_null(value))) {
        json_object_set_new(hints, "service_accounts", json_true());
        wanted = json_print(arena, hints);
    }
    json_decref(hints);
    return wanted;
}

bool eck_hints_are_due(struct eck_hints *task, const struct resource_state *resource)
{
    if (!takes_service_tokens(resource) ||
        (task->checked_manifest == resource->manifest_hash && io_now_ms(resource->io) < task->due_ms))
        return false;
    struct arena arena = {0};
    bool due = wanted_hints(&arena, resource) != NULL;
    arena_free(&arena);
    if (!due)
        *task = (struct eck_hints){resource->manifest_hash, INT64_MAX};
    return due;
}

void eck_hints_add_write(struct eck_hints *task, struct actions *actions)
{
    const struct resource_state *resource = actions->resource;
    *task = (struct eck_hints){resource->manifest_hash, io_now_ms(resource->io) + RETRY_MS};
    json_t *patch = json_pack("{s{s{ss}}}", "metadata", "annotations", ANNOTATION_ECK_HINTS,
                              wanted_hints(actions->arena, resource));
    struct action *action = actions_add_write(actions, "annotate", KIND_RESOURCE, resource->name);
    action->request =
        kube_merge(actions->arena, action->request.path, patch, (struct precondition){.uid = action->uid});
    action->optional = true;
    json_decref(patch);
}

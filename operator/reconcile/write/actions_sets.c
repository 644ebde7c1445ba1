#include "operator/reconcile/write/actions_sets.h"

#include "base/encode.h"
#include "crd/names.h"
#include "operator/render/object.h"
#include "operator/render/render.h"

static void set_range(json_t *set, const struct object *cached, const struct step *step)
{
    json_put(set, "spec.replicas", json_integer(step->replicas));
    if (step->first_ordinal != 0 || (cached != NULL && cached->set.first_ordinal != 0))
        json_put(set, "spec.ordinals.start", json_integer(step->first_ordinal));
    else
        json_object_del(json_object_get(set, "spec"), "ordinals");
}

static json_t *render_step(const struct actions *actions, const struct object *cached, const struct step *step)
{
    json_t *set = render_set(actions->resource->spec, step->group, step->name, step->replicas);
    if (step->group->deployment)
        return set;
    set_range(set, cached, step);
    json_put(set, "spec.updateStrategy", render_strategy(step->partition));
    if (step->storage_shape != 0)
        render_object_annotate_hash(set, ANNOTATION_STORAGE, step->storage_shape);
    return set;
}

static void add_write(struct actions *actions, const struct object *cached, const struct step *step)
{
    json_t *set = render_step(actions, cached, step);
    /* A StatefulSet's claim templates cannot be changed, even if this release would render the same claims
     * differently. */
    if (cached != NULL)
        json_put(set, "spec.volumeClaimTemplates", json_reparse(cached->claim_templates));
    actions_add_apply(actions, step->group->deployment ? KIND_DEPLOYMENT : KIND_SET, set);
}

static void add_save(struct actions *actions, const struct step *step)
{
    json_t *set = render_step(actions, NULL, step);
    actions_add_apply(actions, KIND_SECRET, render_saved_set(actions->resource->spec, step->group, set));
    json_decref(set);
}

/* If someone has damaged the Secret, deleting it lets the set come back as any deleted one does. */
static void add_restore(struct actions *actions, const struct step *step)
{
    struct arena *arena = actions->arena;
    const struct object *saved =
        cache_find(&actions->resource->cache, KIND_SECRET, name_of_saved_set(arena, step->name));
    json_t *data = json_reparse(saved->content);
    json_t *set = json_reparse(base64_decode(arena, json_text_of(data, SAVED_SET_KEY), NULL));
    if (text_equal(json_text_at(set, "metadata.name"), step->name)) {
        /* After a restore from a backup the saved owner no longer exists, and the garbage collector would delete the
         * set. */
        json_put(set, "metadata.ownerReferences", render_object_owners(actions->resource->spec));
        json_put(set, "metadata.namespace", json_string(actions->resource->namespace));
        actions_add_apply(actions, KIND_SET, json_incref(set));
    } else {
        actions_add_delete(actions, KIND_SECRET, saved->name, true);
    }
    json_decref(set);
    json_decref(data);
}

static void add_partition(struct actions *actions, const struct step *step)
{
    json_t *strategy = render_strategy(step->partition);
    if (step->partition == ON_DELETE)
        json_object_set_new(strategy, "rollingUpdate", json_null());
    actions_add_merge(actions, "set the partition of", KIND_SET, step->name,
                      json_pack("{s:{s:o}}", "spec", "updateStrategy", strategy));
}

void actions_add_set_step(struct actions *actions, const struct step *step)
{
    struct arena *arena = actions->arena;
    const struct object *cached = cache_find_set(&actions->resource->cache, step->name);
    if (step->kind == STEP_WRITE_SET) {
        add_write(actions, cached, step);
    } else if (step->kind == STEP_SAVE_SET) {
        add_save(actions, step);
    } else if (step->kind == STEP_RESTORE_SET) {
        add_restore(actions, step);
    } else if (step->kind == STEP_SET_PARTITION || step->kind == STEP_LOWER_PARTITION) {
        add_partition(actions, step);
    } else if (step->kind == STEP_SCALE || step->kind == STEP_SCALE_DOWN) {
        json_t *patch = json_object();
        set_range(patch, cached, step);
        if (step->is_check)
            render_object_annotate_hash(patch, ANNOTATION_FENCE, cached->version);
        actions_add_merge(actions, "scale", cached->kind, step->name, patch);
    } else {
        struct action *action = actions_add_delete(actions, cached->kind, step->name, true);
        if (step->kind == STEP_ORPHAN_SET)
            action->request = kube_orphan(arena, action->request.path, as_seen(cached));
    }
}

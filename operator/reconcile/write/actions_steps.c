#include "operator/reconcile/write/actions_steps.h"

#include "crd/field.h"
#include "crd/names.h"
#include "crd/quantity.h"
#include "operator/reconcile/write/actions_sets.h"
#include "operator/render/object.h"
#include "operator/render/render.h"
#include "operator/render/slices.h"

static void add_engine_call(struct actions *actions, const char *what, struct http_request request, bool optional)
{
    *LIST_ADD(actions->arena, actions->list) =
        (struct action){.target = TARGET_ENGINE, .request = request, .what = what, .optional = optional};
}

static void add_setting(struct actions *actions, enum layer layer, const char *setting, const char *value)
{
    struct arena *arena = actions->arena;
    add_engine_call(actions, arena_printf(arena, "set %s", setting), es_put_setting(arena, layer, setting, value),
                    false);
}

static void add_with_metadata(struct actions *actions, const char *setting, const char *metadata,
                              const struct step *step)
{
    struct arena *arena = actions->arena;
    if (step->unchanged)
        add_setting(actions, step->layer, metadata, step->metadata);
    else
        add_engine_call(actions, arena_printf(arena, "set %s", setting),
                        es_put_with_metadata(arena, step->layer, setting, step->text, metadata, step->metadata), false);
}

static void add_config(struct actions *actions, const struct step *step)
{
    json_t *secret = render_config(actions->resource->spec, step->group, step->name);
    render_object_annotate_hash(secret, ANNOTATION_APPLIED, json_hash(HASH_START, json_object_get(secret, "data")));
    actions_add_apply(actions, KIND_SECRET, secret);
}

/* An invalid spec cannot be rendered, so only the limits are patched then. They must still follow the cluster's
 * health. */
static void add_budget(struct actions *actions, const struct disruption_budget *budget)
{
    bool valid = actions->resource->spec->valid;
    json_t *body =
        valid ? render_disruption_budget(actions->resource->spec, budget->name, budget->classes, budget->min_available)
              : json_pack("{s:{s:i}}", "spec", "minAvailable", budget->min_available);
    if (budget->classes != 0)
        json_put(body, "spec.unhealthyPodEvictionPolicy",
                 json_string(budget->keeps_unready ? "IfHealthyBudget" : "AlwaysAllow"));
    if (valid)
        actions_add_apply(actions, KIND_BUDGET, body);
    else
        actions_add_merge(actions, "write", KIND_BUDGET, budget->name, body);
}

static void add_resize(struct actions *actions, const struct step *step)
{
    json_t *patch = json_object();
    json_put(patch, "spec.resources.requests.storage", json_string(quantity_format(actions->arena, step->bytes)));
    struct action *action = actions_add_merge(actions, "resize", KIND_CLAIM, step->name, patch);
    action->resizes = true;
    action->optional = step->is_optional;
}

/* Deletes an object that the cache does not hold. */
static void add_deletion(struct actions *actions, const char *kind, const char *name, const char *path)
{
    *LIST_ADD(actions->arena, actions->list) =
        (struct action){.target = TARGET_API,
                        .request = kube_delete(actions->arena, path, (struct precondition){0}),
                        .what = CONCAT(actions->arena, "delete ", kind, " ", name),
                        .may_be_gone = true};
}

/* The journal can be edited, so only what a group could be named is taken from it. */
static void add_scale_deletion(struct actions *actions, const char *group)
{
    const char *name = name_of_set(actions->arena, actions->resource->name, group);
    if (field_is_dns_label(name))
        add_deletion(actions, kind_name(KIND_SCALE), name,
                     kind_path(actions->arena, KIND_SCALE, actions->resource->namespace, name));
}

static json_t *other_owners(const struct object *object)
{
    return object->other_owners != NULL ? json_reparse(object->other_owners) : json_array();
}

/* This is a merge patch, because an apply cannot remove an owner that ECK has set. It requires no resourceVersion,
 * because the same pass may have written the Secret already. */
static void add_secret_disowning(struct actions *actions, const char *name)
{
    json_t *patch = json_pack("{s{so s{sn sn sn}}}", "metadata", "ownerReferences",
                              other_owners(cache_find(&actions->resource->cache, KIND_SECRET, name)), "labels",
                              LABEL_ECK_OWNER "kind", LABEL_ECK_OWNER "name", LABEL_ECK_OWNER "namespace");
    struct action *action = actions_add_write(actions, "remove the owner of", KIND_SECRET, name);
    action->request =
        kube_merge(actions->arena, action->request.path, patch, (struct precondition){.uid = action->uid});
    json_decref(patch);
}

/* The claim is not in the cache, so there is no version to ask for. A running pod keeps it from being replaced. */
static void add_claim_adoption(struct actions *actions, const struct step *step)
{
    const struct object *pod = cache_find(&actions->resource->cache, KIND_POD, step->text);
    const struct set *set = &cache_find_set(&actions->resource->cache, pod->pod.set)->set;
    json_t *patch = json_object();
    render_object_label(patch, actions->resource->spec, &(struct set_name){set->name, set->group});
    render_object_annotate_hash(patch, ANNOTATION_STORAGE, set->storage_shape);
    struct action *action = actions_add_write(actions, "adopt", KIND_CLAIM, step->name);
    action->request = kube_merge(actions->arena, action->request.path, patch, (struct precondition){0});
    action->adopts_for = arena_string(actions->arena, pod->name);
    json_decref(patch);
}

static void add_claim_marks(struct actions *actions, const struct step *step)
{
    json_t *owners = other_owners(cache_find(&actions->resource->cache, KIND_CLAIM, step->name));
    if (!actions->resource->spec->keep_claims) {
        json_array_append_new(owners,
                              json_pack("{s:s,s:s,s:s,s:s}", "apiVersion", API_VERSION, "kind", "Elasticsearch", "name",
                                        actions->resource->name, "uid", resource_object(actions->resource)->uid));
    }
    json_t *patch = json_pack("{s:{s:o}}", "metadata", "ownerReferences", owners);
    if (step->text != NULL)
        json_put(patch, "metadata.annotations",
                 json_pack("{ss ss}", ANNOTATION_CLUSTER_UUID, step->text, ANNOTATION_JOINED_VERSION,
                           version_format(step->version).text));
    if (step->restored != NULL)
        json_object_set_new(json_make_path(patch, "metadata.annotations"), ANNOTATION_RESTORED,
                            json_string(step->restored));
    actions_add_merge(actions, "mark", KIND_CLAIM, step->name, patch);
}

static void add_fence(struct actions *actions, enum kind kind, const char *name)
{
    json_t *patch = json_object();
    render_object_annotate_hash(patch, ANNOTATION_FENCE, cache_find(&actions->resource->cache, kind, name)->version);
    actions_add_merge(actions, "annotate", kind, name, patch);
}

static void add_move_note(struct actions *actions, const struct step *step)
{
    add_engine_call(actions, "set " METADATA_MOVE,
                    es_put_with_metadata(actions->arena, LAYER_PERSISTENT, METADATA_MOVE, step->text, METADATA_RELEASED,
                                         step->metadata),
                    false);
}

static void add_end_of_forwarding(struct actions *actions)
{
    const struct resource_state *resource = actions->resource;
    for (enum forwarded which = 0; which < FORWARDED_COUNT; which++) {
        const char *name = slices_name(actions->arena, resource->name, which);
        add_deletion(actions, "EndpointSlice", name, slices_path(actions->arena, resource->namespace, name));
    }
}

static void add_move_step(struct actions *actions, const struct step *step)
{
    if (step->kind == STEP_SET_EXCLUDE_IDS)
        add_with_metadata(actions, SETTING_EXCLUDE_IDS, METADATA_EXCLUDE_IDS, step);
    else if (step->kind == STEP_SET_AWARENESS)
        add_with_metadata(actions, SETTING_AWARENESS, METADATA_AWARENESS, step);
    else if (step->kind == STEP_NOTE_MOVE)
        add_move_note(actions, step);
    else
        add_end_of_forwarding(actions);
}

static void add_migration_step(struct actions *actions, const struct step *step, struct dialect dialect)
{
    const struct shard_move *first = step->moves.items;
    if (step->kind == STEP_SET_REBALANCING)
        add_with_metadata(actions, SETTING_REBALANCE, METADATA_REBALANCE, step);
    else
        add_engine_call(actions, arena_printf(actions->arena, "move shard %d of %.200s", first->shard, first->index),
                        es_move_shards(actions->arena, dialect, &step->moves), true);
}

static void add_remote(struct actions *actions, const struct step *step)
{
    struct arena *arena = actions->arena;
    add_engine_call(actions, arena_printf(arena, "set remote cluster %s", step->name),
                    es_put_with_metadata(arena, LAYER_PERSISTENT,
                                         arena_printf(arena, "cluster.remote.%s.seeds", step->name), step->text,
                                         arena_printf(arena, METADATA_REMOTE_PREFIX "%s", step->name), step->text),
                    false);
}

static void add_step(struct actions *actions, const struct step *step, struct dialect dialect)
{
    struct arena *arena = actions->arena;

    switch (step->kind) {
    case STEP_RECORD: /* The pass writes the journal itself, with the whole status. */
        break;
    case STEP_NOTICE:
    case STEP_WARNING:
        actions_add_event(actions, step->kind == STEP_WARNING, step->name, step->text);
        break;
    case STEP_WRITE_STARTUP:
        actions_add_apply(actions, KIND_CONFIGMAP, render_startup(actions->resource->spec, &step->startup));
        break;
    case STEP_WRITE_CONFIG:
        add_config(actions, step);
        break;
    case STEP_WRITE_SET:
    case STEP_SAVE_SET:
    case STEP_ORPHAN_SET:
    case STEP_RESTORE_SET:
    case STEP_SCALE:
    case STEP_SCALE_DOWN:
    case STEP_SET_PARTITION:
    case STEP_LOWER_PARTITION:
    case STEP_DELETE_SET:
        actions_add_set_step(actions, step);
        break;
    case STEP_RESIZE_CLAIM:
        add_resize(actions, step);
        break;
    case STEP_TRY_TEMPLATE:
        *LIST_ADD(arena, actions->list) = actions_trial(arena, actions->resource->spec, step);
        break;
    case STEP_WRITE_BUDGET:
        add_budget(actions, &step->budget);
        break;
    case STEP_DELETE_SCALE:
        add_scale_deletion(actions, step->name);
        break;
    case STEP_DELETE_BUDGET:
        actions_add_delete(actions, KIND_BUDGET, step->name, false);
        break;
    case STEP_MARK_CLAIM:
        add_claim_marks(actions, step);
        break;
    case STEP_ADOPT_CLAIM:
        add_claim_adoption(actions, step);
        break;
    case STEP_FENCE_POD:
        add_fence(actions, KIND_POD, step->name);
        break;
    case STEP_FENCE_CLAIM:
        add_fence(actions, KIND_CLAIM, step->name);
        break;
    case STEP_DISOWN_SECRET:
        add_secret_disowning(actions, step->name);
        break;
    case STEP_SET_EXCLUDE:
        add_with_metadata(actions, SETTING_EXCLUDE, METADATA_EXCLUDE, step);
        break;
    case STEP_SET_EXCLUDE_IDS:
    case STEP_SET_AWARENESS:
    case STEP_NOTE_MOVE:
    case STEP_STOP_FORWARDING:
        add_move_step(actions, step);
        break;
    case STEP_SET_ALLOCATION:
        add_with_metadata(actions, SETTING_ENABLE, METADATA_ENABLE, step);
        break;
    case STEP_SET_REBALANCING:
    case STEP_MOVE_SHARDS:
        add_migration_step(actions, step, dialect);
        break;
    case STEP_SET_MINIMUM_MASTERS:
        add_setting(actions, step->layer, SETTING_MINIMUM_MASTERS, step->text);
        break;
    case STEP_FLUSH:
        add_engine_call(actions, "flush", es_flush(dialect), true);
        break;
    case STEP_EXCLUDE_VOTER:
        add_setting(actions, LAYER_PERSISTENT, METADATA_VOTER, step->name);
        add_engine_call(actions, arena_printf(arena, "take the vote from %s", step->name),
                        es_exclude_voter(arena, dialect, step->name, step->text), false);
        break;
    case STEP_CLEAR_VOTERS:
        add_engine_call(actions, "clear the voting exclusions", es_clear_voters(), false);
        add_setting(actions, LAYER_PERSISTENT, METADATA_VOTER, NULL);
        break;
    case STEP_SET_REMOTE:
        add_remote(actions, step);
        break;
    case STEP_CLEAR_SHUTDOWN:
        add_engine_call(actions, "clear a shutdown record", es_clear_shutdown(arena, step->name), false);
        break;
    case STEP_CLEAR_DESIRED_NODES:
        add_engine_call(actions, "clear the desired nodes", es_clear_desired_nodes(), false);
        break;
    case STEP_CLEAR_ARCHIVED:
        add_engine_call(actions, "remove the archived settings", es_clear_archived(), true);
        break;
    case STEP_DELETE_CREDENTIAL:
        actions_add_credential_deletion(actions, step->name);
        break;
    case STEP_DELETE_STALE_CREDENTIAL:
        actions_add_delete(actions, KIND_CREDENTIAL, step->name, true)->may_be_gone = true;
        break;
    case STEP_DELETE_POD:
        actions_add_delete(actions, KIND_POD, step->name, step->unchanged);
        break;
    case STEP_DELETE_CLAIM:
        actions_add_delete(actions, KIND_CLAIM, step->name, step->unchanged);
        break;
    case STEP_DELETE_SECRET:
        actions_add_delete(actions, KIND_SECRET, step->name, true);
        break;
    case STEP_DELETE_SERVICE:
        actions_add_delete(actions, KIND_SERVICE, step->name, true);
        break;
    }
}

void actions_add_step(struct actions *actions, const struct step *step, struct dialect dialect)
{
    int first = actions->list.count;
    add_step(actions, step, dialect);
    if (step_is_destructive(step->kind))
        actions->list.items[first].destructive = true;
}

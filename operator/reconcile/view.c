/* Makes the planner's view from a cluster's cache. */
#include "crd/names.h"
#include "crd/read.h"
#include "operator/reconcile/cluster.h"

#include <stdlib.h>
#include <string.h>

/* A value in the user's config is in effect until one is set through the API. */
static const char *file_setting(struct spec *spec, const char *name)
{
    const char *found = NULL;
    EACH (group, spec->groups) {
        if (found != NULL || strstr(group->config, name) == NULL)
            continue;
        json_t *config = json_reparse(group->config);
        const json_t *value = json_object_get(config, name);
        names entries = {0};
        size_t index;
        json_t *entry;
        json_array_foreach (value, index, entry)
            names_add(&spec->arena, &entries, text_or(json_string_value(entry), ""));
        found = entries.count > 0 ? names_join(&spec->arena, &entries, ",")
                                  : arena_string(&spec->arena, json_string_value(value));
        json_decref(config);
    }
    return found;
}

static void read_manifest(struct cluster *cluster, const struct object *resource)
{
    json_t *manifest = json_reparse(resource->resource.manifest);
    spec_free(cluster->spec);
    cluster->spec = spec_read_at(manifest, &cluster->drover->options.site, cluster->stored.journal.restart_trigger);
    cluster->secrets_mixed = 0;
    cluster->manifest_hash = resource->resource.manifest_hash;
    cluster->file_exclude = cluster->spec->valid ? file_setting(cluster->spec, SETTING_EXCLUDE) : NULL;
    cluster->file_enable = cluster->spec->valid ? file_setting(cluster->spec, SETTING_ENABLE) : NULL;
    json_decref(manifest);
}

bool view_is_for_eck(const struct cluster *cluster)
{
    return cluster->drover->options.opt_in && cluster->spec != NULL && !cluster->spec->handover.opted_in;
}

static int check_handover(const struct cluster *cluster, struct error *err)
{
    const struct spec *spec = cluster->spec;
    if (!spec->handover.opted_in && spec->handover.marked)
        return error_set(err,
                         "ECK has run this cluster. To take it over, add the annotation " ANNOTATION_MANAGED "=true");
    if (spec->handover.opted_in && !spec->handover.released && cluster->drover->options.opt_in)
        return error_set(err, "ECK may be running too. Tell it to leave this resource with the annotation "
                              "eck.k8s.elastic.co/managed=false");
    if (spec->handover.busy)
        return error_set(err, "ECK is bootstrapping this cluster or recreating a StatefulSet. Let it finish first");
    return 0;
}

int view_refresh(struct cluster *cluster, struct error *err)
{
    const struct object *resource = cluster_resource(cluster);
    if (cluster->stored_version != resource->version) {
        json_t *status = json_reparse(resource->resource.status);
        arena_free(&cluster->stored_arena);
        cluster->stored_version = 0;
        int result = status == NULL && resource->resource.status != NULL
                         ? error_set(err, "its status is not JSON")
                         : stored_read(&cluster->stored_arena, status, &cluster->stored, err);
        json_decref(status);
        if (result != 0)
            return -1;
        cluster->stored_version = resource->version;
    }
    if (cluster->spec == NULL || cluster->manifest_hash != resource->resource.manifest_hash)
        read_manifest(cluster, resource);
    return cluster->stored.journal.counter == 0 ? check_handover(cluster, err) : 0;
}

static bool is_stash(const struct object *object)
{
    return object->kind == KIND_SECRET && text_starts(object->name, object->set_name) &&
           text_equal(object->name + strlen(object->set_name), STASH_SUFFIX);
}

static bool is_being_recreated(const struct cluster *cluster, const char *set)
{
    EACH_CACHED (secret, &cluster->cache, KIND_SECRET) {
        if (text_equal(secret->set_name, set) && is_stash(secret))
            return true;
    }
    return false;
}

bool view_shows_pod(const struct cluster *cluster, const struct object *pod)
{
    const struct object *set = cache_find_set(&cluster->cache, pod->pod.set);
    if (set != NULL && set->owner_uid != NULL && !text_equal(set->owner_uid, cluster_resource(cluster)->uid))
        return false;
    /* A Deployment's pods belong to its ReplicaSets. */
    return pod->owner_uid == NULL || (set != NULL && (set->set.deployment || text_equal(set->uid, pod->owner_uid))) ||
           is_being_recreated(cluster, pod->pod.set);
}

/* A Deployment replaces a pod that was evicted, and leaves it lying there. */
static bool is_litter(const struct cluster *cluster, const struct object *pod)
{
    return pod->finished && cache_find(&cluster->cache, KIND_DEPLOYMENT, pod->pod.set) != NULL;
}

bool view_has_other_owner(const struct cluster *cluster, const struct object *object)
{
    return object->owner_uid != NULL && !text_equal(object->owner_uid, cluster_resource(cluster)->uid);
}

/* What a resource of the same name left behind, or what is not Drover's at all, is neither used nor overwritten. */
static const char *stranger(struct cluster *cluster, const struct object *object)
{
    struct arena *arena = &cluster->pass.arena;
    const char *kind = kind_name(object->kind);
    if (object->kind == KIND_POD)
        return view_shows_pod(cluster, object)
                   ? NULL
                   : arena_printf(arena, "Waiting for pod %s to go, because its set was deleted", object->name);
    if (view_has_other_owner(cluster, object))
        return arena_printf(arena, "Waiting for %s %s to be deleted, because it has another owner", kind, object->name);
    if (kind_is_set(object->kind) && object->set.storage_shape == 0)
        return arena_printf(arena, "%s %s exists and was not made by Drover, which leaves it alone", kind,
                            object->name);
    return NULL;
}

/* A copy of a claim, such as a backup, has its labels too. Only the name shows which one a pod mounts. */
static bool is_mounted_claim(struct cluster *cluster, const struct object *claim)
{
    const struct object *set = cache_find(&cluster->cache, KIND_SET, claim->claim.set);
    if (set == NULL)
        return claim->claim.template != NULL;
    EACH (template, set->set.claims) {
        if (text_equal(claim->claim.template, template->name))
            return true;
    }
    return false;
}

static void add_obstacle(struct cluster *cluster, struct view *view, const struct object *object, const char *message)
{
    if (view->failure != NULL)
        return;
    view->failure = message;
    view->failure_kind = FAILURE_NAME_IN_USE;
    if (!object->labelled) {
        cluster->pass.unwatched_kind = object->kind;
        cluster->pass.unwatched_name = arena_string(&cluster->pass.arena, object->name);
    }
}

/* Converts a monotonic time to the view's clock, so that an age is right even if the wall clock has been set since. */
static int64_t in_view_time(const struct cluster *cluster, const struct view *view, int64_t monotonic_ms)
{
    return monotonic_ms != 0 ? view->now_ms - (io_now_ms(cluster->drover->io) - monotonic_ms) : 0;
}

static void add_set(struct cluster *cluster, struct view *view, struct object *object)
{
    object->viewed_ms = object->viewed_ms != 0 ? object->viewed_ms : io_now_ms(cluster->drover->io);
    object->set.seen_ms = in_view_time(cluster, view, object->viewed_ms);
    *LIST_ADD(&cluster->pass.arena, view->sets) = &object->set;
}

static void add_claim(struct cluster *cluster, struct view *view, struct object *object)
{
    if (!is_mounted_claim(cluster, object))
        return;
    if (object->owner_uid == NULL)
        object->claim.owner = OWNER_NONE;
    else
        object->claim.owner = text_equal(object->owner_uid, cluster_resource(cluster)->uid) ? OWNER_US : OWNER_OTHER;
    *LIST_ADD(&cluster->pass.arena, view->claims) = &object->claim;
}

static void add_part(struct arena *arena, struct view *view, const struct object *object)
{
    if (object->has_owner && !object->terminating && name_outlives_resource(view->spec->name, object->name))
        *LIST_ADD(arena, view->owned_secrets) = object->name;
    if (object->set_name == NULL || object->terminating || !object->labelled)
        return;
    struct set_object *part = arena_alloc(arena, sizeof(*part));
    *part = (struct set_object){
        .name = object->name,
        .set = object->set_name,
        .service = object->kind == KIND_SERVICE,
        .saves_set = is_stash(object),
        .revision = object->revision,
        .altered = object->applied != object->content_hash && !object->just_written,
    };
    *LIST_ADD(arena, view->set_objects) = part;
}

static struct startup startup_of(struct cluster *cluster)
{
    struct arena *arena = &cluster->pass.arena;
    const struct object *object =
        cache_find(&cluster->cache, KIND_CONFIGMAP, name_of(arena, cluster->name, SUFFIX_STARTUP));
    json_t *data = object != NULL ? json_reparse(object->content) : NULL;
    struct startup startup = {
        arena_string(arena, json_text_of(data, STARTUP_INITIAL_MASTERS)),
        (int)(strtol(text_or(json_text_of(data, STARTUP_MINIMUM_MASTERS), "0"), NULL, 10) & INT32_MAX),
        arena_string(arena, json_text_of(data, STARTUP_SUSPENDED)),
    };
    json_decref(data);
    return startup;
}

/* An install with Roles only brings no Namespace of its own, and `default` cannot be deleted. */
static bool is_in_operator_namespace(const struct cluster *cluster)
{
    const struct operator_options *options = &cluster->drover->options;
    return options->namespaces.count == 0 && text_equal(cluster->namespace, options->lease_namespace) &&
           !text_equal(cluster->namespace, "default");
}

static struct unfinished unfinished_of(struct cluster *cluster)
{
    const char *new_ca = confirm_describe(cluster);
    if (new_ca != NULL)
        return (struct unfinished){"ReplacingCA", new_ca};
    struct unfinished logins = logins_unfinished(cluster);
    return logins.reason != NULL ? logins : served_unfinished(cluster);
}

static void add_pod(struct cluster *cluster, struct view *view, struct object *object)
{
    object->pod.old_certificates = served_judge(cluster, object) == LOADED_RESTART;
    object->pod.created_seen_ms = in_view_time(cluster, view, object->seen_ms);
    object->pod.running_seen_ms = in_view_time(cluster, view, object->running_seen_ms);
    object->pod.ready_seen_ms = in_view_time(cluster, view, object->ready_seen_ms);
    *LIST_ADD(&cluster->pass.arena, view->pods) = &object->pod;
}

struct view view_build(struct cluster *cluster)
{
    struct arena *arena = &cluster->pass.arena;
    cluster->pass.unwatched_name = NULL;
    struct view view = {
        .now_ms = io_wall_ms(cluster->drover->io),
        .spec = cluster->spec,
        .journal = cluster->stored.journal,
        .failure = cluster->pass.halted ? cluster->obstacle : NULL,
        .failure_kind = cluster->obstacle_kind,
        .unfinished = unfinished_of(cluster),
        .in_operator_namespace = is_in_operator_namespace(cluster),
        .was_ready = text_equal(cluster->stored.status.phase, status_phases[PHASE_READY]),
        .startup = startup_of(cluster),
        .engine = cluster->pass.observation.engine,
        .changed_pods = cluster->pass.observation.changed_pods,
        .checked_masters = cluster->checked_masters,
    };
    view.unassigned_since_ms = in_view_time(cluster, &view, cluster->unassigned_since_ms);
    view.engine.exclude[LAYER_FILE] = cluster->file_exclude;
    view.engine.enable[LAYER_FILE] = cluster->file_enable;
    for (enum kind kind = KIND_SET; kind < KIND_GRANT; kind++) {
        EACH_CACHED (object, &cluster->cache, kind) {
            if (kind == KIND_POD && is_litter(cluster, object))
                continue;
            const char *obstacle = kind != KIND_CLAIM ? stranger(cluster, object) : NULL;
            if (obstacle != NULL)
                add_obstacle(cluster, &view, object, obstacle);
            else if (kind_is_set(kind))
                add_set(cluster, &view, object);
            else if (kind == KIND_POD)
                add_pod(cluster, &view, object);
            else if (kind == KIND_CLAIM)
                add_claim(cluster, &view, object);
            else if (kind == KIND_BUDGET && !object->terminating)
                *LIST_ADD(arena, view.budgets) = object->budget;
            else if (kind == KIND_SERVICE || kind == KIND_SECRET)
                add_part(arena, &view, object);
        }
    }
    EACH_CACHED (grant, &cluster->cache, KIND_GRANT) {
        if (grant->standing == GRANT_STALE)
            *LIST_ADD(arena, view.stale_grants) = grant->name;
    }
    return view;
}

#include "operator/reconcile/read/view.h"

#include "crd/names.h"
#include "operator/reconcile/state/taints.h"

#include <stdlib.h>
#include <string.h>

/* The planner's work grows with the square of this. It leaves room for every group to move to a new StatefulSet. */
enum { REPLICAS_IN_ALL_MAX = 2000 };

/* A quota that kept a claim from growing may have been raised by then. */

/* A Deployment replaces a pod that was evicted, but does not delete it. */
static bool is_evicted_and_replaced(const struct resource_state *resource, const struct object *pod)
{
    return pod->finished && cache_find(&resource->cache, KIND_DEPLOYMENT, pod->pod.set) != NULL;
}

/* Returns a message if the object was left by an earlier resource of the same name, or is not Drover's at all. Such an
 * object is neither used nor overwritten. */
static const char *name_conflict(struct arena *arena, const struct resource_state *resource,
                                 const struct object *object)
{
    const char *kind = kind_name(object->kind);
    if (object->kind == KIND_POD)
        return resource_shows_pod(resource, object)
                   ? NULL
                   : arena_printf(arena, "Waiting for pod %s to go, because its set was deleted", object->name);
    if (resource_has_other_owner(resource, object))
        return arena_printf(arena, "Waiting for %s %s to be deleted, because it has another owner", kind, object->name);
    if (kind_is_set(object->kind) && object->set.storage_shape == 0)
        return arena_printf(arena, "%s %s exists and was not made by Drover, which leaves it alone", kind,
                            object->name);
    return NULL;
}

/* A copy of a claim, such as a backup, has its labels too. Only the name shows which one a pod mounts. */
static bool is_mounted_claim(const struct resource_state *resource, const struct object *claim)
{
    const struct object *set = cache_find(&resource->cache, KIND_SET, claim->claim.set);
    if (set == NULL)
        return claim->claim.template != NULL;
    EACH (template, set->set.claims) {
        if (text_equal(claim->claim.template, template->name))
            return true;
    }
    return false;
}

/* Converts a monotonic time to the view's clock, so that an age is right even if the wall clock has been set since. */
static int64_t in_view_time(const struct view_inputs *inputs, int64_t monotonic_ms)
{
    return monotonic_ms != 0 ? inputs->wall_ms - (inputs->monotonic_ms - monotonic_ms) : 0;
}

static void add_set(struct arena *arena, const struct view_inputs *inputs, struct view *view, struct object *object)
{
    object->viewed_ms = object->viewed_ms != 0 ? object->viewed_ms : inputs->monotonic_ms;
    object->set.seen_ms = in_view_time(inputs, object->viewed_ms);
    *LIST_ADD(arena, view->sets) = &object->set;
}

static void add_claim(struct arena *arena, const struct resource_state *resource, const struct view_inputs *inputs,
                      struct view *view, struct object *object)
{
    if (!is_mounted_claim(resource, object))
        return;
    if (object->owner_uid == NULL)
        object->claim.owner = OWNER_NONE;
    else
        object->claim.owner = text_equal(object->owner_uid, resource_object(resource)->uid) ? OWNER_US : OWNER_OTHER;
    object->claim.remount_seen_ms = in_view_time(inputs, object->wait_seen_ms);
    object->claim.host_taints = taints_to_vacate(inputs->taints, resource->spec, object->volume_host);
    if (object->growth_retry_at_ms != 0 && inputs->monotonic_ms >= object->growth_retry_at_ms) {
        object->growth_retry_at_ms = 0;
        object->claim.growth_refusal = NULL;
        object->claim.cannot_grow = false;
    }
    *LIST_ADD(arena, view->claims) = &object->claim;
}

/* Returns true for a cluster-wide Secret or Service that Drover made for a feature which the spec no longer uses. */
static bool is_obsolete(const struct view_inputs *inputs, const struct spec *spec, const struct object *object)
{
    if (!spec->valid)
        return false;
    if (object->kind == KIND_SERVICE)
        return !spec->remote_server && text_starts(object->name, spec->name) &&
               text_equal(object->name + strlen(spec->name), "-es-" SUFFIX_REMOTE_SERVICE);
    EACH (reference, spec->references) {
        if (reference->written && text_equal(reference->name, object->name))
            return false;
    }
    return names_have(&inputs->obsolete_secrets, object->name);
}

static void add_set_object(struct arena *arena, const struct view_inputs *inputs, struct view *view,
                           const struct object *object)
{
    if (object->has_owner && !object->terminating && name_outlives_resource(view->spec->name, object->name))
        *LIST_ADD(arena, view->owned_secrets) = object->name;
    if (object->terminating || !object->labelled ||
        (object->set_name == NULL && !is_obsolete(inputs, view->spec, object)))
        return;
    struct set_object *entry = arena_alloc(arena, sizeof(*entry));
    *entry = (struct set_object){
        .name = object->name,
        .set = object->set_name,
        .service = object->kind == KIND_SERVICE,
        .saves_set = object->set_name != NULL && resource_is_saved_set(object),
        .revision = object->revision,
        .seeds_hash = object->seeds_hash,
        .altered = object->applied != object->content_hash && !object->just_written,
    };
    *LIST_ADD(arena, view->set_objects) = entry;
}

static struct startup startup_of(struct arena *arena, const struct resource_state *resource)
{
    const struct object *object =
        cache_find(&resource->cache, KIND_CONFIGMAP, name_of(arena, resource->name, SUFFIX_STARTUP));
    struct span values[5] = {0};
    const char *content = object != NULL ? text_or(object->content, "") : "";
    struct scan scan = scan_open((struct span){content, strlen(content)});
    SCAN_PICK(&scan, values, STARTUP_INITIAL_MASTERS, STARTUP_MINIMUM_MASTERS, STARTUP_SUSPENDED, STARTUP_CLUSTER_NAME,
              STARTUP_ORIGIN);
    int minimum = span_count(span_inside(values[1]));
    return (struct startup){span_text(arena, values[0]), minimum > 0 ? minimum : 0, span_text(arena, values[2]),
                            span_text(arena, values[3]), span_text(arena, values[4])};
}

/* Returns true if deleting Drover's manifest would delete the cluster's namespace. An install with only Roles brings no
 * Namespace of its own, and `default` cannot be deleted. */
static bool is_in_operator_namespace(const struct resource_state *resource)
{
    const struct operator_options *options = resource->options;
    return options->namespaces.count == 0 && text_equal(resource->namespace, options->lease_namespace) &&
           !text_equal(resource->namespace, "default");
}

/* Kubernetes reports a Secret that cannot be mounted only in Events, and shows the pod as if it were starting. */
static const struct pod *with_missing_config(struct arena *arena, const struct resource_state *resource,
                                             const struct pod *pod)
{
    if (pod->ever_started || pod->problem != NULL || pod->revision == 0)
        return pod;
    const char *config = name_of_config(arena, pod->set, pod->revision);
    if (cache_find(&resource->cache, KIND_SECRET, config) != NULL)
        return pod;
    struct pod *copy = arena_copy(arena, pod, sizeof(*pod));
    copy->problem = arena_printf(arena, "its Secret %s has been deleted", config);
    return copy;
}

static void add_pod(struct arena *arena, const struct resource_state *resource, const struct view_inputs *inputs,
                    struct view *view, struct object *object)
{
    object->pod.host_taints = taints_to_vacate(inputs->taints, resource->spec, object->pod.host);
    object->pod.created_seen_ms = in_view_time(inputs, object->seen_ms);
    object->pod.running_seen_ms = in_view_time(inputs, object->running_seen_ms);
    object->pod.ready_seen_ms = in_view_time(inputs, object->ready_seen_ms);
    object->pod.terminating_seen_ms = in_view_time(inputs, object->wait_seen_ms);
    *LIST_ADD(arena, view->pods) =
        inputs->has_secrets ? with_missing_config(arena, resource, &object->pod) : &object->pod;
}

/* Only the first conflict is reported, and a failing write comes before any. */
static void add_conflict(struct arena *arena, struct view *view, const struct object *object, const char *message,
                         struct unwatched *unwatched)
{
    if (view->failure != NULL)
        return;
    view->failure = message;
    view->failure_kind = FAILURE_NAME_IN_USE;
    if (!object->labelled && unwatched != NULL)
        *unwatched = (struct unwatched){object->kind, arena_string(arena, object->name)};
}

/* Returns true if the set has been scaled so far, as by a mistyped `kubectl scale`, that it has to be left out. */
static bool leaves_out_large_set(struct arena *arena, struct view *view, const struct object *object)
{
    int replicas = object->set.replicas;
    EACH (set, view->sets)
        replicas += (*set)->replicas;
    if (replicas <= REPLICAS_IN_ALL_MAX)
        return false;
    if (view->failure == NULL) {
        view->failure_kind = FAILURE_TOO_MANY_REPLICAS;
        view->failure =
            arena_printf(arena,
                         "With %s %s the cluster has more than %d replicas, which is too many. If it was "
                         "scaled by hand, scale it back. Otherwise, lower its replicas to the pods that have joined",
                         kind_name(object->kind), object->name, REPLICAS_IN_ALL_MAX);
    }
    return true;
}

static void add_object(struct arena *arena, const struct resource_state *resource, const struct view_inputs *inputs,
                       struct view *view, struct object *object)
{
    if (kind_is_set(object->kind))
        add_set(arena, inputs, view, object);
    else if (object->kind == KIND_POD)
        add_pod(arena, resource, inputs, view, object);
    else if (object->kind == KIND_CLAIM)
        add_claim(arena, resource, inputs, view, object);
    else if (object->kind == KIND_BUDGET && !object->terminating)
        *LIST_ADD(arena, view->budgets) = object->budget;
    else if (object->kind == KIND_SERVICE || object->kind == KIND_SECRET)
        add_set_object(arena, inputs, view, object);
}

struct view view_build(struct arena *arena, struct resource_state *resource, const struct view_inputs *inputs,
                       struct unwatched *unwatched)
{
    struct view view = {
        .now_ms = inputs->wall_ms,
        .spec = resource->spec,
        .journal = resource->stored.journal,
        .failure = inputs->failure,
        .failure_kind = inputs->failure_kind,
        .unfinished = inputs->unfinished,
        .in_operator_namespace = is_in_operator_namespace(resource),
        .was_ready = text_equal(resource->stored.status.phase, status_phases[PHASE_READY]),
        .startup = startup_of(arena, resource),
        .engine = inputs->engine,
        .changed_pods = inputs->changed_pods,
        .checked_pods = inputs->checked_pods,
        .answers_since_ms = in_view_time(inputs, inputs->answers_since_ms),
        .unassigned_since_ms = in_view_time(inputs, inputs->unassigned_since_ms),
        .snapshots_since_ms = in_view_time(inputs, inputs->snapshots_since_ms),
        .backup = inputs->backup,
        .restore = inputs->restore,
        .scales = inputs->scales,
        .outside_disks = resource->outside_disks,
        .low_watermark = inputs->low_watermark,
        .other = inputs->other,
        .engine_write_may_land = inputs->engine_write_may_land,
    };
    if (resource->spec->valid) {
        view.engine.exclude[LAYER_FILE] = resource->spec->file_exclude;
        view.engine.exclude_ids[LAYER_FILE] = resource->spec->file_exclude_ids;
        view.engine.enable[LAYER_FILE] = resource->spec->file_enable;
        view.engine.rebalance[LAYER_FILE] = resource->spec->file_rebalance;
        view.engine.recoveries_max = recoveries_max(view.engine.recoveries, resource->spec->file_recoveries);
    }
    if (unwatched != NULL)
        *unwatched = (struct unwatched){0};
    for (enum kind kind = KIND_SET; kind < KIND_CREDENTIAL; kind++) {
        EACH_CACHED (object, &resource->cache, kind) {
            if (kind == KIND_POD && is_evicted_and_replaced(resource, object))
                continue;
            const char *conflict = kind != KIND_CLAIM ? name_conflict(arena, resource, object) : NULL;
            if (conflict != NULL)
                add_conflict(arena, &view, object, conflict, unwatched);
            else if (!kind_is_set(kind) || !leaves_out_large_set(arena, &view, object))
                add_object(arena, resource, inputs, &view, object);
        }
    }
    EACH_CACHED (credential, &resource->cache, KIND_CREDENTIAL) {
        if (credential->standing == CREDENTIAL_STALE)
            *LIST_ADD(arena, view.stale_credentials) = credential->name;
    }
    return view;
}

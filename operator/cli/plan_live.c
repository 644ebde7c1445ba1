/* Gathers what a forecast for a live cluster needs beyond its view: the resource as an apply would leave it, its secure
 * settings, which claims can grow, and whether the API server would take the new pods. */
#include "budget/rules/deprecations.h"
#include "crd/field.h"
#include "crd/names.h"
#include "crd/read.h"
#include "esclient/replies.h"
#include "esclient/requests.h"
#include "operator/cli/leftovers.h"
#include "operator/cli/live.h"
#include "operator/cli/plan.h"
#include "operator/reconcile/state/revisions.h"
#include "operator/reconcile/tasks/eck_policy.h"
#include "operator/reconcile/write/actions.h"
#include "operator/render/draft.h"
#include "operator/render/scripts.h"

#include <string.h>

/* Returns true if an earlier `kubectl apply` set a label or annotation, so that a manifest without it removes it. */
static bool was_applied(struct arena *arena, const json_t *stored, const char *map, const char *key)
{
    json_t *last = json_reparse(json_text_of(json_at(stored, "metadata.annotations"), ANNOTATION_LAST_APPLIED));
    bool applied = json_object_get(json_object_get(json_at(last, "metadata"), map), key) != NULL;
    json_decref(last);
    size_t index;
    json_t *entry;
    json_array_foreach (json_at(stored, "metadata.managedFields"), index, entry) {
        const json_t *fields = json_at(entry, arena_printf(arena, "fieldsV1.f:metadata.f:%s", map));
        applied |= text_equal(json_text_of(entry, "operation"), "Apply") &&
                   json_object_get(fields, arena_printf(arena, "f:%s", key)) != NULL;
    }
    return applied;
}

/* `stored` is NULL for a new cluster. */
static json_t *as_applied(struct arena *arena, const json_t *manifest, const json_t *stored)
{
    const char *const maps[] = {"labels", "annotations"};
    json_t *resource = json_deep_copy(manifest);
    json_put(resource, "metadata.uid", json_string(text_or(json_text_at(stored, "metadata.uid"), "new")));
    json_put(resource, "metadata.resourceVersion", json_string("1"));
    json_object_del(resource, "status");
    json_object_set(resource, "status", json_object_get(stored, "status"));
    for (size_t i = 0; i < COUNT_OF(maps); i++) {
        json_t *wanted = json_make_path(json_object_get(resource, "metadata"), maps[i]);
        const char *key;
        json_t *value;
        json_object_foreach (json_object_get(json_object_get(stored, "metadata"), maps[i]), key, value) {
            if (json_object_get(wanted, key) == NULL && !was_applied(arena, stored, maps[i], key))
                json_object_set(wanted, key, value);
        }
        json_object_del(wanted, ANNOTATION_LAST_APPLIED);
    }
    return resource;
}

/* One that does not exist is left out. */
static int read_secret(struct client *client, const char *namespace, const char *name, json_t *into, const char *key,
                       struct error *err)
{
    json_t *secret = client_get(client, KIND_SECRET, namespace, name, err);
    if (secret == NULL)
        return client->status == HTTP_NOT_FOUND ? 0 : error_wrap(err, "secure settings decide which pods restart");
    json_object_set(into, key, json_make_path(secret, "data"));
    json_decref(secret);
    return 0;
}

static int mix_secure_settings(struct client *client, struct resource_state *resource, struct error *err)
{
    const struct spec *spec = resource->spec;
    if (!spec->valid || !spec->secure_settings)
        return 0;
    json_t *user = json_reparse(spec->json);
    json_t *named = json_object();
    json_t *existing = json_object();
    const char *keystore = name_of(&client->arena, spec->name, SUFFIX_KEYSTORE);
    int result = read_secret(client, spec->namespace, keystore, existing, keystore, err);
    size_t index;
    json_t *source;
    json_array_foreach (json_object_get(user, "secureSettings"), index, source) {
        const struct reference reference = {spec->namespace, json_text_of(source, "secretName"), .config_map = false};
        if (result == 0)
            result = read_secret(client, spec->namespace, reference.name, named,
                                 reference_key(&client->arena, &reference), err);
    }
    revisions_mix_secrets(resource, &(struct secrets_input){spec, .existing = existing, .named = named});
    json_decref(user);
    json_decref(named);
    json_decref(existing);
    return result;
}

/* The operator learns this from a refused resize. False if the storage classes cannot be read. */
static bool mark_fixed_claims(struct live *live, struct client *client)
{
    struct error ignored;
    json_t *classes = client_call(client, kube_get("/apis/storage.k8s.io/v1/storageclasses"), &ignored);
    size_t index;
    json_t *claim;
    json_array_foreach (classes != NULL ? live->objects[KIND_CLAIM] : NULL, index, claim) {
        bool can_grow = false;
        size_t at;
        json_t *class;
        json_array_foreach (json_object_get(classes, "items"), at, class)
            can_grow |=
                text_equal(json_text_at(class, "metadata.name"), json_text_at(claim, "spec.storageClassName")) &&
                json_true_at(class, "allowVolumeExpansion");
        cache_find(&live->resource.cache, KIND_CLAIM, json_text_at(claim, "metadata.name"))->claim.cannot_grow =
            !can_grow;
    }
    bool known = classes != NULL;
    json_decref(classes);
    return known;
}

/* The operator watches the Node for spec.recovery.lostNodeTimeout. Returns whether there are any. */
static bool mark_homeless_claims(struct live *live)
{
    bool any = false;
    int64_t timeout_ms = live->view.spec->lost_node_ms;
    EACH_CACHED (claim, &live->resource.cache, KIND_CLAIM) {
        const struct object *pod = cache_find(&live->resource.cache, KIND_POD, claim->claim.pod);
        if (timeout_ms > 0 && claim->claim.bound && pod != NULL && pod->pod.unschedulable &&
            strcasestr(pod->pod.problem, "volume") != NULL) {
            claim->claim.node_deleted_ms = timeout_ms;
            any = true;
        }
    }
    return any;
}

/* False if the user may not make dry runs. */
static bool try_templates(struct live *live, struct client *client, const struct forecast *forecast,
                          named_list *refusals)
{
    struct arena *arena = &client->arena;
    EACH (step, forecast->dry_runs) {
        struct error err;
        struct action trial = actions_trial(arena, live->resource.spec, step);
        json_t *pod = client_call(client, trial.request, &err);
        json_decref(pod);
        if (pod != NULL || actions_trial_can_wait(client->status, err.message))
            continue;
        if (!http_is_refusal(client->status) || strstr(err.message, "cannot create resource") != NULL)
            return false;
        named_set(arena, refusals, step->group->name, arena_printf(arena, "Cannot %s: %s", trial.what, err.message));
    }
    return true;
}

/* Returns false if the Secrets of a StackConfigPolicy could not be read. */
static bool check_policy(struct live *live, struct client *client)
{
    const struct spec *spec = live->view.spec;
    bool takes_over = false;
    EACH (set, live->view.sets)
        takes_over |= is_made_by_eck(*set) && live->view.journal.counter == 0 && spec->valid;
    for (enum policy_secret which = 0; takes_over && which < POLICY_SECRETS && live->left_alone == NULL; which++) {
        struct error ignored;
        json_t *secret =
            client_get(client, KIND_SECRET, spec->namespace, eck_policy_secret(&live->arena, spec, which), &ignored);
        if (secret == NULL && client->status != HTTP_NOT_FOUND)
            return false;
        live->left_alone = eck_policy_check(&live->arena, spec, which, secret);
        json_decref(secret);
    }
    return true;
}

/* Returns false if the engine's deprecations could not be read. */
static bool read_deprecations(struct live *live, struct client *client)
{
    static const char script[] = "source " SCRIPTS SCRIPT_ASK_ENGINE " && ask_engine \"$1\" --max-time 25";
    const char *const command[] = {"bash", "-c", script, "drover", es_get_deprecations().path, NULL};
    const struct pod *asked = NULL;
    EACH (pod, live->view.pods)
        asked = (*pod)->ready && !(*pod)->terminating && (*pod)->revision != 0 ? *pod : asked;
    if (asked == NULL || !live->view.engine.answered)
        return false;
    struct error ignored;
    const char *body = client_exec(client, &live->arena, live->resource.namespace, asked->name, command, &ignored);
    const struct http_reply reply = {.status = 200, .body = text_or(body, ""), .body_bytes = strlen(text_or(body, ""))};
    struct deprecations found = es_read_deprecations(&live->arena, &reply, asked->version);
    if (found.failure == NULL)
        live->view.engine.deprecations = found;
    return found.failure == NULL;
}

/* Returns the view of the resource in spec.join.clusterRef, or NULL if the user cannot read one. */
static const struct view *read_source(struct live *source, struct client *client, const struct spec *spec)
{
    struct error ignored;
    char *name = arena_string(&client->arena, spec->join->source);
    const char *namespace = strsep(&name, "/");
    json_t *resource = name != NULL ? client_get(client, KIND_RESOURCE, namespace, name, &ignored) : NULL;
    bool is_read = resource != NULL && live_read(source, client, resource, &ignored) == 0 && source->view.spec->valid;
    json_decref(resource);
    if (is_read)
        live_ask_engine(source, client);
    return is_read ? &source->view : NULL;
}

static struct forecast forecast_of(struct live *live, const struct view *source, const named_list *refusals)
{
    return forecast_is_joining(&live->view) ? forecast_join(&live->arena, &live->view, source, refusals)
                                            : forecast_edit(&live->arena, &live->view, refusals);
}

static json_t *report_on(struct live *live, struct client *client, bool dry_run)
{
    struct arena *arena = &live->arena;
    const struct view *view = &live->view;
    names assumptions = {0};
    if (!check_policy(live, client))
        names_add(arena, &assumptions, "No StackConfigPolicy applies, since its Secrets could not be read");
    if (live->left_alone != NULL || view->failure != NULL) {
        const struct forecast nothing = {
            .pods_before = view->pods.count,
            .pods_peak = view->pods.count,
            .pods_after = view->pods.count,
            .phase = PHASE_STALLED,
            .reason = live->left_alone != NULL ? "LeftAlone" : "NameInUse",
            .message = text_or(live->left_alone, view->failure),
        };
        return plan_report(view->spec, "live", &nothing, &assumptions);
    }
    live_ask_engine(live, client);
    live_ask_disks(live, client, true);
    live_read_scales(live, client);
    if (view->engine.answered && view->engine.placement == NULL)
        names_add(arena, &assumptions, "The disks have room and no index has a filter, since those could not be read");
    bool classes_known = mark_fixed_claims(live, client);
    if (view->spec->secure_settings)
        names_add(arena, &assumptions,
                  "The Secrets of secureSettings stay as they are now, and any that is missing stays so");
    if (deprecations_are_needed(view->spec, &view->journal) && !read_deprecations(live, client))
        names_add(arena, &assumptions, ASSUMED_NO_DEPRECATIONS);
    if (mark_homeless_claims(live))
        names_add(arena, &assumptions, "A pod that its volume keeps from being scheduled has lost its Node for good");
    named_list refusals = {0};
    struct live other = {0};
    const struct view *source = forecast_is_joining(view) ? read_source(&other, client, view->spec) : NULL;
    if (forecast_is_joining(view))
        names_add(arena, &assumptions, source != NULL ? ASSUMED_CONSENT : ASSUMED_OTHER_SIDE);
    struct forecast forecast = forecast_of(live, source, &refusals);
    if (forecast.dry_runs.count > 0 && (!dry_run || !try_templates(live, client, &forecast, &refusals)))
        names_add(arena, &assumptions, "The API server takes the new pods, since none was tried in a dry run");
    if (refusals.count > 0)
        forecast = forecast_of(live, source, &refusals);
    if (live->unasked != NULL && view->claims.count + view->pods.count > 0)
        names_add(arena, &assumptions,
                  arena_printf(arena, ASSUMED_SHARDS ", since the engine was not read: %s", live->unasked));
    if (!classes_known && forecast_objects(arena, &forecast, CHANGE_GROW_CLAIM).count > 0)
        names_add(arena, &assumptions, "Claims can grow, since the storage classes could not be read");
    json_t *report = plan_report(view->spec, "live", &forecast, &assumptions);
    live_free(&other);
    return report;
}

/* Adds what a new resource would pick up from a deleted one of its name, which is the claims of the groups that it has,
 * and the Secrets. */
static int add_old_data(struct client *client, const struct spec *spec, json_t *report, struct error *err)
{
    json_t *leftovers = leftovers_read(client, spec->namespace, spec->name, err);
    if (leftovers == NULL)
        return -1;
    json_t *entry = json_array_get(leftovers, 0);
    size_t index;
    json_t *claim;
    json_array_foreach (json_at(entry, "claims"), index, claim) {
        bool picked_up = false;
        EACH (group, spec->groups)
            picked_up |= text_equal(group->name, json_text_of(claim, "group"));
        json_object_set_new(claim, "pickedUp", json_boolean(picked_up));
    }
    json_object_set(report, "oldData", entry);
    json_decref(leftovers);
    return 0;
}

json_t *plan_against_live(struct client *client, const json_t *manifest, bool dry_run, struct error *err)
{
    json_t *stored = client_get(client, KIND_RESOURCE, json_text_at(manifest, "metadata.namespace"),
                                json_text_at(manifest, "metadata.name"), err);
    if (stored == NULL && client->status != HTTP_NOT_FOUND)
        return NULL;
    struct live live;
    json_t *resource = as_applied(&client->arena, manifest, stored);
    bool read = live_read(&live, client, resource, err) == 0 && mix_secure_settings(client, &live.resource, err) == 0;
    json_t *report = read ? report_on(&live, client, dry_run) : NULL;
    struct spec *old = stored != NULL ? spec_read(stored) : NULL;
    if (report != NULL)
        plan_add_causes(old, &live.view, manifest, report);
    spec_free(old);
    if (report != NULL && stored == NULL && add_old_data(client, live.resource.spec, report, err) != 0) {
        json_decref(report);
        report = NULL;
    }
    live_free(&live);
    json_decref(resource);
    json_decref(stored);
    return report;
}

/* Turns steps into requests, with the preconditions of the objects that the view was made from. */
#include "base/encode.h"
#include "crd/field.h"
#include "crd/names.h"
#include "crd/quantity.h"
#include "operator/kube/backoff.h"
#include "operator/reconcile/cluster.h"
#include "operator/render/object.h"

#include <inttypes.h>

struct action *actions_add_write(struct cluster *cluster, const char *verb, enum kind kind, const char *name)
{
    struct arena *arena = &cluster->pass.arena;
    const struct object *cached = cache_find(&cluster->cache, kind, name);
    struct action *action = LIST_ADD(arena, cluster->pass.actions);
    *action = (struct action){
        .target = TARGET_API,
        .what = arena_printf(arena, "%s %s %s", verb, kind_name(kind), name),
        .secret = kind == KIND_SECRET,
        .kind = kind,
        .name = arena_string(arena, name),
        .uid = cached != NULL ? arena_string(arena, cached->uid) : NULL,
    };
    action->request.path = kind_path(arena, kind, cluster->namespace, name);
    return action;
}

void actions_add_apply(struct cluster *cluster, enum kind kind, json_t *body)
{
    const char *name = json_text_at(body, "metadata.name");
    struct action *action = actions_add_write(cluster, "write", kind, name);
    const struct object *cached = cache_find(&cluster->cache, kind, name);
    struct precondition precondition = as_seen(cached);
    /* Its controller rewrites a budget's status with every change to a pod. */
    if (kind == KIND_BUDGET && cached != NULL)
        precondition.version = 0;
    action->request = kube_apply(&cluster->pass.arena, action->request.path, body, precondition);
    json_decref(body);
}

struct action *actions_add_merge(struct cluster *cluster, const char *verb, enum kind kind, const char *name,
                                 json_t *body)
{
    struct action *action = actions_add_write(cluster, verb, kind, name);
    action->request =
        kube_merge(&cluster->pass.arena, action->request.path, body, as_seen(cache_find(&cluster->cache, kind, name)));
    json_decref(body);
    return action;
}

struct action *actions_add_delete(struct cluster *cluster, enum kind kind, const char *name, bool unchanged)
{
    struct precondition precondition = as_seen(cache_find(&cluster->cache, kind, name));
    precondition.version = unchanged ? precondition.version : 0;
    struct action *action = actions_add_write(cluster, "delete", kind, name);
    action->request = kube_delete(&cluster->pass.arena, action->request.path, precondition);
    return action;
}

void actions_add_bucket_label(struct cluster *cluster, const struct object *object)
{
    json_t *patch = json_pack("{s{s{so}}}", "metadata", "labels", LABEL_BUCKET,
                              json_sprintf("%u", name_bucket(object->namespace, object->cluster)));
    struct action *action = actions_add_write(cluster, "label", object->kind, object->name);
    action->request =
        kube_merge(&cluster->pass.arena, action->request.path, patch, (struct precondition){.uid = action->uid});
    json_decref(patch);
}

static struct action *add_grant_write(struct cluster *cluster, const char *verb, const char *namespace,
                                      const char *name)
{
    struct arena *arena = &cluster->pass.arena;
    struct action *action = LIST_ADD(arena, cluster->pass.actions);
    *action = (struct action){
        .target = TARGET_API, .what = arena_printf(arena, "%s Secret %s/%s", verb, namespace, name), .secret = true};
    action->request.path = kind_path(arena, KIND_SECRET, namespace, name);
    return action;
}

void actions_add_grant(struct cluster *cluster, json_t *secret)
{
    struct action *action = add_grant_write(cluster, "write", json_text_at(secret, "metadata.namespace"),
                                            json_text_at(secret, "metadata.name"));
    action->request = kube_apply(&cluster->pass.arena, action->request.path, secret, (struct precondition){0});
    json_decref(secret);
}

/* The journal can be edited, so only a name that this cluster's grants would have is taken from it. */
static void add_grant_deletion(struct cluster *cluster, const char *key)
{
    struct arena *arena = &cluster->pass.arena;
    char *name = arena_string(arena, key);
    const char *namespace = strsep(&name, "/");
    if (!field_is_dns_label(namespace) || !field_is_dns_name(name) ||
        !text_ends(name, arena_printf(arena, "-for.%s.%s", cluster->namespace, cluster->name)))
        return;
    struct action *action = add_grant_write(cluster, "delete", namespace, name);
    action->request = kube_delete(arena, action->request.path, (struct precondition){0});
    action->may_be_gone = true;
}

static void add_engine_call(struct cluster *cluster, const char *what, struct http_request request, bool optional)
{
    *LIST_ADD(&cluster->pass.arena, cluster->pass.actions) =
        (struct action){.target = TARGET_ENGINE, .request = request, .what = what, .optional = optional};
}

static void add_setting(struct cluster *cluster, enum layer layer, const char *setting, const char *value)
{
    struct arena *arena = &cluster->pass.arena;
    add_engine_call(cluster, arena_printf(arena, "set %s", setting), es_put_setting(arena, layer, setting, value),
                    false);
}

static void add_with_metadata(struct cluster *cluster, const char *setting, const char *metadata,
                              const struct step *step)
{
    struct arena *arena = &cluster->pass.arena;
    if (step->unchanged)
        add_setting(cluster, step->layer, metadata, step->metadata);
    else
        add_engine_call(cluster, arena_printf(arena, "set %s", setting),
                        es_put_with_metadata(arena, step->layer, setting, step->text, metadata, step->metadata), false);
}

void actions_add_status(struct cluster *cluster, const struct status *status, const struct journal *journal,
                        bool records)
{
    struct arena *arena = &cluster->pass.arena;
    json_t *body =
        json_pack("{s:s,s:s,s:{s:s,s:s},s:o}", "apiVersion", API_VERSION, "kind", "Elasticsearch", "metadata", "name",
                  cluster->name, "namespace", cluster->namespace, "status", stored_write(status, journal));
    struct action *action = actions_add_write(cluster, "write the status of", KIND_RESOURCE, cluster->name);
    action->request = kube_apply(arena, arena_printf(arena, "%s/status", action->request.path), body,
                                 as_seen(cluster_resource(cluster)));
    action->records = records;
    cluster->counter_sent = journal->counter > cluster->counter_sent ? journal->counter : cluster->counter_sent;
    cluster->status_written_ms = io_now_ms(cluster->drover->io);
    json_decref(body);
}

void actions_add_event(struct cluster *cluster, bool warning, const char *reason, const char *text)
{
    struct arena *arena = &cluster->pass.arena;
    struct io *io = cluster->drover->io;
    char *note = arena_printf(arena, "%.1000s", text);
    text_make_utf8(note);
    /* A name of our own makes a request that was sent twice one Event. */
    const char *name = arena_printf(arena, "%.200s.%" PRIx64 "%06" PRIx64, cluster->name, (uint64_t)io_wall_ms(io),
                                    (uint64_t)random_below(io, 1 << 24));
    json_t *event = json_pack("{s:s,s:s,s:{s:s},s:s,s:s,s:s,s:s,s:s,s:s,s:s,s:{s:s,s:s,s:s,s:s,s:s}}", "apiVersion",
                              "events.k8s.io/v1", "kind", "Event", "metadata", "name", name, "eventTime",
                              time_format_micro(io_wall_ms(io)).text, "type", warning ? "Warning" : "Normal", "reason",
                              reason, "action", reason, "note", note, "reportingController", "drover.operator/drover",
                              "reportingInstance", arena_printf(arena, "%.128s", cluster->drover->options.identity),
                              "regarding", "apiVersion", API_VERSION, "kind", "Elasticsearch", "namespace",
                              cluster->namespace, "name", cluster->name, "uid", cluster_resource(cluster)->uid);
    *LIST_ADD(arena, cluster->pass.actions) = (struct action){
        .target = TARGET_API,
        .request = {.method = "POST",
                    .path = arena_printf(arena, "/apis/events.k8s.io/v1/namespaces/%s/events", cluster->namespace),
                    .body = json_print(arena, event),
                    .timeout_ms = 3000},
        .what = arena_printf(arena, "announce %s", reason),
        .optional = true,
    };
    json_decref(event);
}

static void add_config(struct cluster *cluster, const struct step *step)
{
    json_t *secret = render_config(cluster->spec, step->group, step->name);
    object_annotate_hash(secret, ANNOTATION_APPLIED, json_hash(HASH_START, json_object_get(secret, "data")));
    actions_add_apply(cluster, KIND_SECRET, secret);
}

static struct action trial(struct arena *arena, enum kind kind, const char *namespace, const json_t *object,
                           const char *what)
{
    return (struct action){
        .target = TARGET_API,
        .request = {.method = "POST",
                    .path = arena_printf(arena, "%s?dryRun=All", kind_path(arena, kind, namespace, NULL)),
                    .body = json_print(arena, object),
                    .timeout_ms = API_TIMEOUT_MS},
        .what = what,
        .kind = kind,
        .trial = true,
    };
}

struct action actions_trial(struct arena *arena, const struct spec *spec, const struct step *step)
{
    json_t *pod = render_trial_pod(spec, step->group, step->name);
    const char *what = arena_printf(arena, "create a pod from the template of group %s", step->group->name);
    struct action action = trial(arena, KIND_POD, spec->namespace, pod, what);
    json_decref(pod);
    return action;
}

/* So that one that works is not deleted for one that the API server refuses. */
void actions_add_service_trial(struct cluster *cluster, const json_t *service)
{
    struct arena *arena = &cluster->pass.arena;
    const char *what = arena_printf(arena, "write Service %s", json_text_at(service, "metadata.name"));
    *LIST_ADD(arena, cluster->pass.actions) = trial(arena, KIND_SERVICE, cluster->namespace, service, what);
}

/* A quota that is full has room again once the pod that is replaced has gone. */
bool actions_trial_can_wait(int status, const char *message)
{
    return status == HTTP_FORBIDDEN && strstr(message, "exceeded quota") != NULL;
}

/* An invalid spec cannot be rendered, and the number must follow the cluster's health all the same. */
static void add_budget(struct cluster *cluster, const struct disruption_budget *budget)
{
    bool valid = cluster->spec->valid;
    json_t *body = valid ? render_disruption_budget(cluster->spec, budget->name, budget->classes, budget->min_available)
                         : json_pack("{s:{s:i}}", "spec", "minAvailable", budget->min_available);
    if (budget->classes != 0)
        json_put(body, "spec.unhealthyPodEvictionPolicy",
                 json_string(budget->keeps_unready ? "IfHealthyBudget" : "AlwaysAllow"));
    if (valid)
        actions_add_apply(cluster, KIND_BUDGET, body);
    else
        actions_add_merge(cluster, "write", KIND_BUDGET, budget->name, body);
}

static void add_resize(struct cluster *cluster, const struct step *step)
{
    json_t *patch = json_object();
    json_put(patch, "spec.resources.requests.storage", json_string(quantity_format(&cluster->pass.arena, step->bytes)));
    actions_add_merge(cluster, "resize", KIND_CLAIM, step->name, patch)->resizes = true;
}

static json_t *other_owners(const struct object *object)
{
    return object->other_owners != NULL ? json_reparse(object->other_owners) : json_array();
}

/* An apply could not remove an owner that ECK has set. It may come first in the same pass, so any version will do. */
static void add_secret_disowning(struct cluster *cluster, const char *name)
{
    json_t *patch = json_pack("{s{so s{sn sn sn}}}", "metadata", "ownerReferences",
                              other_owners(cache_find(&cluster->cache, KIND_SECRET, name)), "labels",
                              LABEL_ECK_OWNER "kind", LABEL_ECK_OWNER "name", LABEL_ECK_OWNER "namespace");
    struct action *action = actions_add_write(cluster, "remove the owner of", KIND_SECRET, name);
    action->request =
        kube_merge(&cluster->pass.arena, action->request.path, patch, (struct precondition){.uid = action->uid});
    json_decref(patch);
}

/* The claim is not in the cache, so there is no version to ask for. A running pod keeps it from being replaced. */
static void add_claim_adoption(struct cluster *cluster, const struct step *step)
{
    const struct object *pod = cache_find(&cluster->cache, KIND_POD, step->text);
    const struct set *set = &cache_find_set(&cluster->cache, pod->pod.set)->set;
    json_t *patch = json_object();
    object_label(patch, cluster->spec, &(struct set_name){set->name, set->group});
    object_annotate_hash(patch, ANNOTATION_STORAGE, set->storage_shape);
    struct action *action = actions_add_write(cluster, "adopt", KIND_CLAIM, step->name);
    action->request = kube_merge(&cluster->pass.arena, action->request.path, patch, (struct precondition){0});
    action->adopts_for = arena_string(&cluster->pass.arena, pod->name);
    json_decref(patch);
}

static void add_claim_marks(struct cluster *cluster, const struct step *step)
{
    json_t *owners = other_owners(cache_find(&cluster->cache, KIND_CLAIM, step->name));
    if (!cluster->spec->keep_claims) {
        json_array_append_new(owners, json_pack("{s:s,s:s,s:s,s:s}", "apiVersion", API_VERSION, "kind", "Elasticsearch",
                                                "name", cluster->name, "uid", cluster_resource(cluster)->uid));
    }
    json_t *patch = json_pack("{s:{s:o}}", "metadata", "ownerReferences", owners);
    if (step->text != NULL)
        json_put(patch, "metadata.annotations", json_pack("{s:s}", ANNOTATION_CLUSTER_UUID, step->text));
    actions_add_merge(cluster, "mark", KIND_CLAIM, step->name, patch);
}

void actions_add_step(struct cluster *cluster, const struct step *step)
{
    struct arena *arena = &cluster->pass.arena;
    struct dialect dialect = cluster->pass.observation.dialect;
    switch (step->kind) {
    case STEP_RECORD: /* the pass writes the journal, with the whole status */
        break;
    case STEP_NOTICE:
    case STEP_WARNING:
        actions_add_event(cluster, step->kind == STEP_WARNING, step->name, step->text);
        break;
    case STEP_WRITE_STARTUP:
        actions_add_apply(cluster, KIND_CONFIGMAP, render_startup(cluster->spec, &step->startup));
        break;
    case STEP_WRITE_CONFIG:
        add_config(cluster, step);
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
        actions_add_set_step(cluster, step);
        break;
    case STEP_RESIZE_CLAIM:
        add_resize(cluster, step);
        break;
    case STEP_TRY_TEMPLATE:
        *LIST_ADD(arena, cluster->pass.actions) = actions_trial(arena, cluster->spec, step);
        break;
    case STEP_WRITE_BUDGET:
        add_budget(cluster, &step->budget);
        break;
    case STEP_DELETE_BUDGET:
        actions_add_delete(cluster, KIND_BUDGET, step->name, false);
        break;
    case STEP_MARK_CLAIM:
        add_claim_marks(cluster, step);
        break;
    case STEP_ADOPT_CLAIM:
        add_claim_adoption(cluster, step);
        break;
    case STEP_DISOWN_SECRET:
        add_secret_disowning(cluster, step->name);
        break;
    case STEP_SET_EXCLUDE:
        add_with_metadata(cluster, SETTING_EXCLUDE, METADATA_EXCLUDE, step);
        break;
    case STEP_SET_ALLOCATION:
        add_with_metadata(cluster, SETTING_ENABLE, METADATA_ENABLE, step);
        break;
    case STEP_SET_MINIMUM_MASTERS:
        add_setting(cluster, step->layer, SETTING_MINIMUM_MASTERS, step->text);
        break;
    case STEP_FLUSH:
        add_engine_call(cluster, "flush", es_flush(dialect), true);
        break;
    case STEP_EXCLUDE_VOTER:
        add_setting(cluster, LAYER_PERSISTENT, METADATA_VOTER, step->name);
        add_engine_call(cluster, arena_printf(arena, "take the vote from %s", step->name),
                        es_exclude_voter(arena, dialect, step->name, step->text), false);
        break;
    case STEP_CLEAR_VOTERS:
        add_engine_call(cluster, "clear the voting exclusions", es_clear_voters(), false);
        add_setting(cluster, LAYER_PERSISTENT, METADATA_VOTER, NULL);
        break;
    case STEP_SET_REMOTE:
        add_engine_call(cluster, arena_printf(arena, "set remote cluster %s", step->name),
                        es_put_with_metadata(arena, LAYER_PERSISTENT,
                                             arena_printf(arena, "cluster.remote.%s.seeds", step->name), step->text,
                                             arena_printf(arena, METADATA_REMOTE_PREFIX "%s", step->name), step->text),
                        false);
        break;
    case STEP_CLEAR_SHUTDOWN:
        add_engine_call(cluster, "clear a shutdown record", es_clear_shutdown(arena, step->name), false);
        break;
    case STEP_CLEAR_DESIRED_NODES:
        add_engine_call(cluster, "clear the desired nodes", es_clear_desired_nodes(), false);
        break;
    case STEP_DELETE_GRANT:
        add_grant_deletion(cluster, step->name);
        break;
    case STEP_DELETE_STALE_GRANT:
        actions_add_delete(cluster, KIND_GRANT, step->name, true)->may_be_gone = true;
        break;
    case STEP_DELETE_POD:
        actions_add_delete(cluster, KIND_POD, step->name, step->unchanged);
        break;
    case STEP_DELETE_CLAIM:
        actions_add_delete(cluster, KIND_CLAIM, step->name, step->unchanged);
        break;
    case STEP_DELETE_SECRET:
        actions_add_delete(cluster, KIND_SECRET, step->name, true);
        break;
    case STEP_DELETE_SERVICE:
        actions_add_delete(cluster, KIND_SERVICE, step->name, true);
        break;
    }
}

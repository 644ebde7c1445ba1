#include "operator/reconcile/write/actions.h"

#include "base/encode.h"
#include "crd/field.h"
#include "crd/names.h"
#include "operator/kube/backoff.h"
#include "operator/render/render.h"

#include <inttypes.h>
#include <string.h>

struct action *actions_add_write(struct actions *actions, const char *verb, enum kind kind, const char *name)
{
    struct arena *arena = actions->arena;
    const struct object *cached = cache_find(&actions->resource->cache, kind, name);
    struct action *action = LIST_ADD(arena, actions->list);
    *action = (struct action){
        .target = TARGET_API,
        .what = CONCAT(arena, verb, " ", kind_name(kind), " ", name),
        .secret = kind == KIND_SECRET,
        .kind = kind,
        .name = arena_string(arena, name),
        .uid = cached != NULL ? arena_string(arena, cached->uid) : NULL,
    };
    action->request.path = kind_path(arena, kind, actions->resource->namespace, name);
    return action;
}

void actions_add_apply(struct actions *actions, enum kind kind, json_t *body)
{
    const char *name = json_text_at(body, "metadata.name");
    struct action *action = actions_add_write(actions, "write", kind, name);
    const struct object *cached = cache_find(&actions->resource->cache, kind, name);
    struct precondition precondition = as_seen(cached);
    /* A PodDisruptionBudget's resourceVersion is not required, because its controller rewrites its status with every
     * change to a pod. */
    if (kind == KIND_BUDGET && cached != NULL)
        precondition.version = 0;
    action->request = kube_apply(actions->arena, action->request.path, body, precondition);
    json_decref(body);
}

struct action *actions_add_merge(struct actions *actions, const char *verb, enum kind kind, const char *name,
                                 json_t *body)
{
    struct action *action = actions_add_write(actions, verb, kind, name);
    action->request = kube_merge(actions->arena, action->request.path, body,
                                 as_seen(cache_find(&actions->resource->cache, kind, name)));
    json_decref(body);
    return action;
}

struct action *actions_add_delete(struct actions *actions, enum kind kind, const char *name, bool unchanged)
{
    struct precondition precondition = as_seen(cache_find(&actions->resource->cache, kind, name));
    precondition.version = unchanged ? precondition.version : 0;
    struct action *action = actions_add_write(actions, "delete", kind, name);
    action->request = kube_delete(actions->arena, action->request.path, precondition);
    return action;
}

void actions_add_bucket_label(struct actions *actions, const struct object *object)
{
    json_t *patch = json_pack("{s{s{so}}}", "metadata", "labels", LABEL_BUCKET,
                              json_sprintf("%u", name_bucket(object->namespace, object->cluster)));
    struct action *action = actions_add_write(actions, "label", object->kind, object->name);
    action->request =
        kube_merge(actions->arena, action->request.path, patch, (struct precondition){.uid = action->uid});
    json_decref(patch);
}

static struct action *add_credential_write(struct actions *actions, const char *verb, const char *namespace,
                                           const char *name)
{
    struct arena *arena = actions->arena;
    struct action *action = LIST_ADD(arena, actions->list);
    *action = (struct action){
        .target = TARGET_API, .what = arena_printf(arena, "%s Secret %s/%s", verb, namespace, name), .secret = true};
    action->request.path = kind_path(arena, KIND_SECRET, namespace, name);
    return action;
}

void actions_add_credential(struct actions *actions, json_t *secret)
{
    struct action *action = add_credential_write(actions, "write", json_text_at(secret, "metadata.namespace"),
                                                 json_text_at(secret, "metadata.name"));
    action->request = kube_apply(actions->arena, action->request.path, secret, (struct precondition){0});
    json_decref(secret);
}

/* The journal can be edited, so only a name that this cluster's credentials would have is taken from it. */
void actions_add_credential_deletion(struct actions *actions, const char *key)
{
    struct arena *arena = actions->arena;
    char *name = arena_string(arena, key);
    const char *namespace = strsep(&name, "/");
    if (!field_is_dns_label(namespace) || !field_is_dns_name(name) ||
        !text_ends(name, arena_printf(arena, "-for.%s.%s", actions->resource->namespace, actions->resource->name)))
        return;
    struct action *action = add_credential_write(actions, "delete", namespace, name);
    action->request = kube_delete(arena, action->request.path, (struct precondition){0});
    action->may_be_gone = true;
}

void actions_add_status(struct actions *actions, const struct status *status, const struct journal *journal,
                        bool records)
{
    struct arena *arena = actions->arena;
    json_t *body = json_pack("{s:s,s:s,s:{s:s,s:s},s:o}", "apiVersion", API_VERSION, "kind", "Elasticsearch",
                             "metadata", "name", actions->resource->name, "namespace", actions->resource->namespace,
                             "status", stored_write(status, journal));
    struct action *action = actions_add_write(actions, "write the status of", KIND_RESOURCE, actions->resource->name);
    action->request = kube_apply(arena, CONCAT(arena, action->request.path, "/status"), body,
                                 as_seen(resource_object(actions->resource)));
    action->records = records;
    action->journal_counter = journal->counter;
    json_decref(body);
}

void actions_add_event(struct actions *actions, bool warning, const char *reason, const char *text)
{
    struct arena *arena = actions->arena;
    struct io *io = actions->resource->io;
    char *note = arena_printf(arena, "%.1000s", text);
    text_make_utf8(note);
    /* Drover names the Event itself, so that a request which is sent twice creates only one. */
    const char *name = arena_printf(arena, "%.200s.%" PRIx64 "%06" PRIx64, actions->resource->name,
                                    (uint64_t)io_wall_ms(io), (uint64_t)random_below(io, 1 << 24));
    json_t *event =
        json_pack("{s:s,s:s,s:{s:s},s:s,s:s,s:s,s:s,s:s,s:s,s:s,s:{s:s,s:s,s:s,s:s,s:s}}", "apiVersion",
                  "events.k8s.io/v1", "kind", "Event", "metadata", "name", name, "eventTime",
                  time_format_micro(io_wall_ms(io)).text, "type", warning ? "Warning" : "Normal", "reason", reason,
                  "action", reason, "note", note, "reportingController", "drover.operator/drover", "reportingInstance",
                  arena_printf(arena, "%.128s", actions->resource->options->identity), "regarding", "apiVersion",
                  API_VERSION, "kind", "Elasticsearch", "namespace", actions->resource->namespace, "name",
                  actions->resource->name, "uid", resource_object(actions->resource)->uid);
    *LIST_ADD(arena, actions->list) = (struct action){
        .target = TARGET_API,
        .request = {.method = "POST",
                    .path = arena_printf(arena, "/apis/events.k8s.io/v1/namespaces/%s/events",
                                         actions->resource->namespace),
                    .body = json_print(arena, event),
                    .timeout_ms = 3000},
        .what = arena_printf(arena, "announce %s", reason),
        .optional = true,
    };
    json_decref(event);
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

struct action actions_service_trial(struct arena *arena, const char *namespace, const json_t *service)
{
    const char *what = arena_printf(arena, "write Service %s", json_text_at(service, "metadata.name"));
    return trial(arena, KIND_SERVICE, namespace, service, what);
}

/* A quota that is full has room again once the pod that is replaced has gone. */
bool actions_trial_can_wait(int status, const char *message)
{
    return status == HTTP_FORBIDDEN && strstr(message, "exceeded quota") != NULL;
}

/* The one executor: runs a pass's actions in order, stops at a failure, and shows each write to the cache. */
#include "base/log.h"
#include "esclient/replies.h"
#include "operator/reconcile/cluster.h"

#include <stdlib.h>

static void run_next(struct cluster *cluster);

static int show_write(struct cluster *cluster, const struct action *action, const struct http_reply *reply,
                      struct error *err)
{
    struct object *cached = cache_find(&cluster->cache, action->kind, action->name);
    if (text_equal(action->request.method, "DELETE")) {
        if (cached != NULL && text_equal(cached->uid, action->uid)) {
            object_set_terminating(cached);
            cluster->pod_changes += action->kind == KIND_POD;
        }
        return 0;
    }
    struct span text = {reply->body, reply->body_bytes};
    bool shown = cached != NULL && cached->version == metadata_version(scan_member(text, "metadata"));
    struct object *object = shown ? cached : object_read(action->kind, text, err);
    if (object == NULL)
        return -1;
    const char *status = action->records ? object->resource.status : NULL;
    bool pruned =
        action->records && (status == NULL || scan_member((struct span){status, strlen(status)}, "journal").at == NULL);
    object->just_written = true;
    if (!shown)
        fleet_take_reply(cluster, object);
    return pruned ? error_set(err, "the installed CRD is not Drover's: it drops status.journal. Apply Drover's CRD")
                  : 0;
}

/* The API server finds that out only after every other check has passed, unlike other conflicts. */
static bool is_name_taken(const struct http_reply *reply)
{
    return reply->status == HTTP_CONFLICT &&
           span_is(scan_member((struct span){reply->body, reply->body_bytes}, "reason"), "\"AlreadyExists\"");
}

static int read_reply(struct cluster *cluster, const struct action *action, const struct http_reply *reply,
                      struct error *err)
{
    if (action->target == TARGET_ENGINE)
        return http_ok(reply) ? 0 : es_read_failure(reply, err);
    if (action->trial && is_name_taken(reply))
        return 0;
    /* A Service that works is not given up in the hope that its quota will then have room for the new one. */
    if (action->trial && action->kind == KIND_POD && actions_trial_can_wait(reply->status, reply->body))
        return 0;
    /* Where Drover has no rights, it has written nothing either. */
    if (action->may_be_gone && (reply->status == HTTP_NOT_FOUND || reply->status == HTTP_FORBIDDEN))
        return 0;
    if (!http_ok(reply))
        return kube_read_failure(reply, err);
    return action->name != NULL ? show_write(cluster, action, reply, err) : 0;
}

/* Asking the API server needs no right to read StorageClasses, and is right for static volumes too. */
static bool learns_that_claim_is_fixed(struct cluster *cluster, const struct action *action,
                                       const struct http_reply *reply)
{
    if (!action->resizes || reply->status != HTTP_FORBIDDEN || strstr(reply->body, "must support resize") == NULL)
        return false;
    struct object *claim = cache_find(&cluster->cache, KIND_CLAIM, action->name);
    if (claim != NULL)
        claim->claim.cannot_grow = true;
    return true;
}

/* A claim can be deleted from under its pod by removing its finalizer. */
static bool learns_that_claim_is_missing(struct cluster *cluster, const struct action *action,
                                         const struct http_reply *reply)
{
    if (action->adopts_for == NULL || reply->status != HTTP_NOT_FOUND)
        return false;
    struct object *pod = cache_find(&cluster->cache, KIND_POD, action->adopts_for);
    if (pod != NULL)
        pod->pod.lacks_claim = true;
    return true;
}

static void on_reply(void *context, const struct http_reply *reply)
{
    struct cluster *cluster = context;
    const struct action *action = &cluster->pass.actions.items[cluster->pass.next_action++];
    struct error err;
    cluster->call = NULL;
    bool failed = read_reply(cluster, action, reply, &err) != 0;
    cluster->drover->work.writes[action->target][failed]++;
    if (!failed) {
        log_at(LOG_DEBUG, cluster->key, "done: %s", action->what);
        if (cluster->failed_action == hash_text(HASH_START, action->what))
            cluster->failed_action = 0;
        run_next(cluster);
        return;
    }
    if (learns_that_claim_is_fixed(cluster, action, reply) || learns_that_claim_is_missing(cluster, action, reply)) {
        pass_end(cluster);
        return;
    }
    /* A refusal can quote what was sent. */
    if (action->secret && reply->status != 0 && reply->status != HTTP_FORBIDDEN)
        error_set(&err, "HTTP %d", reply->status);
    error_wrap(&err, "Cannot %s", action->what);
    if (action->name != NULL && !http_is_refusal(reply->status) && reply->status != HTTP_TOO_MANY &&
        cluster->doubt_name == NULL) {
        cluster->doubt_kind = action->kind;
        cluster->doubt_name = mem_string(action->name);
    }
    if (action->optional) {
        log_at(LOG_WARNING, cluster->key, "%s", err.message);
        cluster->pass.failed_families |= action->provides;
        run_next(cluster);
        return;
    }
    if (action->target == TARGET_ENGINE && reply->status == 0)
        cluster->doubt_until_ms = io_now_ms(cluster->drover->io) + action->request.timeout_ms;
    enum failure_kind kind = action->name != NULL && action->kind == KIND_BUDGET ? FAILURE_BUDGET_WRITE : FAILURE_WRITE;
    cluster->failed_action = hash_text(HASH_START, action->what);
    pass_fail(cluster, kind, err.message, http_is_refusal(reply->status), reply->retry_after_s);
}

static void run_next(struct cluster *cluster)
{
    struct pass *pass = &cluster->pass;
    struct drover *drover = cluster->drover;

    while (pass->next_action < pass->actions.count &&
           (pass->actions.items[pass->next_action].needs & pass->failed_families) != 0)
        pass->next_action++;
    if (pass->next_action == pass->actions.count) {
        pass_end(cluster);
        return;
    }
    if (!operator_may_act(drover, cluster->namespace)) {
        pass_abandon(cluster);
        return;
    }
    const struct action *action = &pass->actions.items[pass->next_action];
    if (action->target == TARGET_ENGINE)
        cluster->call = io_call_engine(drover->io, &pass->observation.peer, &action->request, on_reply, cluster);
    else
        cluster->call = io_call_api(drover->io, &action->request, drover->lease.deadline_ms, on_reply, cluster);
}

void execute(struct cluster *cluster)
{
    schedule_enter(&cluster->schedule, ACTIVITY_WRITING);
    run_next(cluster);
}

/* It may also be an object without our labels, such as a password that the user created, which no watch shows. */
static void on_doubt_reply(void *context, const struct http_reply *reply)
{
    struct cluster *cluster = context;
    struct error err;
    struct object *object = NULL;
    cluster->call = NULL;
    if (http_ok(reply))
        object = object_read(cluster->doubt_kind, (struct span){reply->body, reply->body_bytes}, &err);
    else
        kube_read_failure(reply, &err);

    if (object != NULL) {
        fleet_take_reply(cluster, object);
    } else if (reply->status == HTTP_NOT_FOUND) {
        cache_remove(&cluster->cache, cluster->doubt_kind, cluster->doubt_name, cluster->doubt_version);
        cluster->pod_changes += cluster->doubt_kind == KIND_POD;
    } else {
        error_wrap(&err, "Cannot read %s %s", kind_name(cluster->doubt_kind), cluster->doubt_name);
        pass_fail(cluster, FAILURE_WRITE, err.message, false, reply->retry_after_s);
        return;
    }
    free(cluster->doubt_name);
    cluster->doubt_name = NULL;
    pass_abandon(cluster);
    schedule_wake(&cluster->schedule, 0);
}

void execute_resolve_doubt(struct cluster *cluster)
{
    const struct object *cached = cache_find(&cluster->cache, cluster->doubt_kind, cluster->doubt_name);
    struct http_request request =
        kube_get(kind_path(&cluster->pass.arena, cluster->doubt_kind, cluster->namespace, cluster->doubt_name));
    cluster->doubt_version = cached != NULL ? cached->version : 0;
    schedule_enter(&cluster->schedule, ACTIVITY_READING);
    cluster->call = io_call_api(cluster->drover->io, &request, 0, on_doubt_reply, cluster);
}

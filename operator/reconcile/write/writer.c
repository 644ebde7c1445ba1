#include "operator/reconcile/write/writer.h"

#include "base/log.h"
#include "esclient/replies.h"
#include "operator/kube/object_read.h"

#include <stdlib.h>
#include <string.h>

enum { PLAN_FRESH_MS = 2000, OUTDATED_PLANS_MAX = 2 };

static void run_next(struct writer *writer);

static int show_write(struct writer *writer, const struct action *action, const struct http_reply *reply,
                      struct error *err)
{
    struct object *cached = cache_find(&writer->resource->cache, action->kind, action->name);
    if (text_equal(action->request.method, "DELETE")) {
        if (cached != NULL && text_equal(cached->uid, action->uid)) {
            object_set_terminating(cached);
            writer->resource->pod_changes += action->kind == KIND_POD;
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
        resource_take_reply(writer->resource, object);
    return pruned ? error_set(err, "the installed CRD is not Drover's: it drops status.journal. Apply Drover's CRD")
                  : 0;
}

/* A dry run that fails with AlreadyExists has passed, because the API server checks the name after everything else. */
static bool is_name_taken(const struct http_reply *reply)
{
    return reply->status == HTTP_CONFLICT &&
           span_is(scan_member((struct span){reply->body, reply->body_bytes}, "reason"), "\"AlreadyExists\"");
}

static int read_reply(struct writer *writer, const struct action *action, const struct http_reply *reply,
                      struct error *err)
{
    if (action->target == TARGET_ENGINE)
        return http_ok(reply) ? 0 : es_read_failure(reply, err);
    if (action->trial && is_name_taken(reply))
        return 0;
    /* A Service that works is not given up in the hope that its quota will then have room for the new one. */
    if (action->trial && action->kind == KIND_POD && actions_trial_can_wait(reply->status, reply->body))
        return 0;
    /* HTTP 403 counts as gone too, because Drover cannot have created an object where it has no rights. */
    if (action->may_be_gone && (reply->status == HTTP_NOT_FOUND || reply->status == HTTP_FORBIDDEN))
        return 0;
    if (!http_ok(reply))
        return kube_read_failure(reply, err);
    return action->name != NULL ? show_write(writer, action, reply, err) : 0;
}

/* Drover learns from a refused resize that a claim cannot grow. That needs no right to read StorageClasses, and is
 * correct for static volumes too. Of a resize that nobody asked for, any failure is only noted for a while, so that
 * it holds nothing else up. */
static bool learns_that_claim_is_fixed(struct writer *writer, const struct action *action,
                                       const struct http_reply *reply, const struct error *err)
{
    bool is_fixed = reply->status == HTTP_FORBIDDEN && strstr(reply->body, "must support resize") != NULL;
    if (!action->resizes || !(is_fixed || (action->optional && reply->status != HTTP_CONFLICT)))
        return false;
    bool is_refused = http_is_refusal(reply->status);
    if (!is_refused)
        resource_note_lost_write(writer->resource, LEASE_LANDING_MS);
    struct object *claim = cache_find(&writer->resource->cache, KIND_CLAIM, action->name);
    if (claim == NULL)
        return true;
    claim->claim.cannot_grow = is_fixed;
    int64_t retry_ms = is_refused ? 5 * MINUTE_MS : MINUTE_MS / 2;
    claim->growth_retry_at_ms = action->optional ? io_now_ms(writer->resource->io) + retry_ms : 0;
    if (!is_fixed && claim->refusal == NULL)
        claim->refusal = arena_alloc(&claim->arena, sizeof(*claim->refusal));
    if (!is_fixed) {
        *claim->refusal = *err;
        claim->claim.growth_refusal = claim->refusal->message;
    }
    return true;
}

/* A claim can be deleted from under its pod by removing its finalizer. */
static bool learns_that_claim_is_missing(struct writer *writer, const struct action *action,
                                         const struct http_reply *reply)
{
    if (action->adopts_for == NULL || reply->status != HTTP_NOT_FOUND)
        return false;
    struct object *pod = cache_find(&writer->resource->cache, KIND_POD, action->adopts_for);
    if (pod != NULL)
        pod->pod.lacks_claim = true;
    return true;
}

static void on_reply(void *context, const struct http_reply *reply)
{
    struct writer *writer = context;
    const struct action *action = &writer->actions->list.items[writer->next_action++];
    struct error err;
    writer->call = NULL;
    bool failed = read_reply(writer, action, reply, &err) != 0;
    writer->resource->runtime->work.writes[action->target][failed]++;
    if (!failed) {
        log_at(LOG_DEBUG, writer->resource->key, "done: %s", action->what);
        if (writer->failure.action == hash_text(HASH_START, action->what))
            writer->failure.action = 0;
        run_next(writer);
        return;
    }
    if (learns_that_claim_is_fixed(writer, action, reply, &err) ||
        learns_that_claim_is_missing(writer, action, reply)) {
        writer->handlers->on_done(writer->context);
        return;
    }
    /* The server's message is dropped, because it can quote the Secret that was sent. */
    if (action->secret && reply->status != 0 && reply->status != HTTP_FORBIDDEN)
        error_set(&err, "HTTP %d", reply->status);
    error_wrap(&err, "Cannot %s", action->what);
    if (action->name != NULL && !http_is_refusal(reply->status) && reply->status != HTTP_TOO_MANY)
        writer_set_unknown(writer, action->kind, action->name);
    if (action->optional) {
        log_at(LOG_WARNING, writer->resource->key, "%s", err.message);
        writer->actions->failed_families |= action->provides;
        if (action->kind == KIND_SERVICE && http_is_refusal(reply->status) && writer->resource->service_refusal == NULL)
            writer->resource->service_refusal = mem_string(err.message);
        run_next(writer);
        return;
    }
    if (action->target == TARGET_ENGINE && reply->status == 0)
        resource_note_lost_write(writer->resource, action->request.timeout_ms);
    enum failure_kind kind = action->name != NULL && action->kind == KIND_BUDGET ? FAILURE_BUDGET_WRITE : FAILURE_WRITE;
    writer->failure.action = hash_text(HASH_START, action->what);
    writer->handlers->on_failed(
        writer->context, &(struct pass_error){kind, err.message, http_is_refusal(reply->status), reply->retry_after_s,
                                              action->target == TARGET_ENGINE && !http_is_refusal(reply->status)});
}

/* After slow writes the cluster may have changed since it was read, so the plan is made again before anything is
 * stopped. That is tried only a few times, so that a server which is always slow cannot hold a change up for ever. */
static bool is_outdated_plan(struct writer *writer, const struct action *action)
{
    if (!action->destructive || writer->fresh_until_ms == 0)
        return false;
    bool outdated =
        io_now_ms(writer->resource->io) > writer->fresh_until_ms && writer->outdated_plans < OUTDATED_PLANS_MAX;
    writer->outdated_plans = outdated ? writer->outdated_plans + 1 : 0;
    writer->fresh_until_ms = 0;
    return outdated;
}

static void run_next(struct writer *writer)
{
    const struct actions *actions = writer->actions;

    while (writer->next_action < actions->list.count &&
           (actions->list.items[writer->next_action].needs & actions->failed_families) != 0)
        writer->next_action++;
    if (writer->next_action == actions->list.count) {
        writer->handlers->on_done(writer->context);
        return;
    }
    if (!resource_may_act(writer->resource)) {
        writer->handlers->on_stopped(writer->context);
        return;
    }
    const struct action *action = &actions->list.items[writer->next_action];
    if (is_outdated_plan(writer, action)) {
        schedule_wake(writer->resource->schedule, 0);
        writer->handlers->on_stopped(writer->context);
        return;
    }
    if (action->target == TARGET_ENGINE)
        writer->call = io_call_engine(writer->resource->io, writer->engine, &action->request, on_reply, writer);
    else
        writer->call = io_call_api(writer->resource->io, &action->request,
                                   writer->resource->runtime->lease->deadline_ms, on_reply, writer);
}

void writer_run(struct writer *writer, struct actions *actions, const struct io_peer *engine, int64_t age_ms)
{
    writer->actions = actions;
    writer->engine = engine;
    writer->next_action = 0;
    writer->fresh_until_ms = io_now_ms(writer->resource->io) + (age_ms < PLAN_FRESH_MS ? PLAN_FRESH_MS - age_ms : -1);
    EACH (action, actions->list) {
        if (action->journal_counter > writer->counter_sent)
            writer->counter_sent = action->journal_counter;
    }
    run_next(writer);
}

/* The object may lack Drover's labels, like a password that the user created, so that no watch would ever show it. */
static void on_reread(void *context, const struct http_reply *reply)
{
    struct writer *writer = context;
    struct error err;
    struct object *object = NULL;
    writer->call = NULL;
    if (http_ok(reply))
        object = object_read(writer->unknown.kind, (struct span){reply->body, reply->body_bytes}, &err);
    else
        kube_read_failure(reply, &err);

    bool failed = object == NULL && reply->status != HTTP_NOT_FOUND;
    if (object != NULL) {
        resource_take_reply(writer->resource, object);
    } else if (!failed) {
        cache_remove(&writer->resource->cache, writer->unknown.kind, writer->unknown.name, writer->unknown.version);
        writer->resource->pod_changes += writer->unknown.kind == KIND_POD;
    }
    if (writer->unknown.only_text) {
        const struct object *secret = cache_find(&writer->resource->cache, KIND_SECRET, writer->unknown.name);
        if (!failed && secret != NULL && secret->lacks_text) {
            error_set(&err, "the reply is out of date or too large");
            failed = true;
        }
        writer->text_is_unreadable = failed;
    }
    if (failed)
        error_wrap(&err, "Cannot read %s %s", kind_name(writer->unknown.kind), writer->unknown.name);
    if (!failed || writer->unknown.only_text) {
        free(writer->unknown.name);
        writer->unknown.name = NULL;
    }
    if (failed)
        writer->handlers->on_failed(writer->context, &(struct pass_error){FAILURE_WRITE, err.message, false,
                                                                          .retry_after_s = reply->retry_after_s});
    else
        writer->handlers->on_reread(writer->context);
}

void writer_reread(struct writer *writer)
{
    struct arena arena = {0};
    const struct object *cached = cache_find(&writer->resource->cache, writer->unknown.kind, writer->unknown.name);
    struct http_request request =
        kube_get(kind_path(&arena, writer->unknown.kind, writer->resource->namespace, writer->unknown.name));
    writer->unknown.version = cached != NULL ? cached->version : 0;

    writer->call = io_call_api(writer->resource->io, &request, 0, on_reread, writer);
    arena_free(&arena);
}

void writer_set_unknown(struct writer *writer, enum kind kind, const char *name)
{
    if (writer->unknown.name == NULL)
        writer->unknown = (struct unknown_object){.kind = kind, .name = mem_string(name)};
}

void writer_want_text(struct writer *writer, const char *secret)
{
    if (writer->unknown.name == NULL)
        writer->unknown = (struct unknown_object){.kind = KIND_SECRET, .name = mem_string(secret), .only_text = true};
}

void writer_cancel(struct writer *writer)
{
    io_call_cancel(writer->call);
    writer->call = NULL;
    writer->actions = NULL;
    writer->engine = NULL;
}

void writer_free(struct writer *writer)
{
    writer_cancel(writer);
    free(writer->unknown.name);
    failure_clear(&writer->failure);
}

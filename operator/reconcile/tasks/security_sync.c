#include "operator/reconcile/tasks/security_sync.h"

#include "base/log.h"
#include "crd/names.h"
#include "esclient/security.h"
#include "operator/kube/backoff.h"
#include "operator/pki/opensearch_users.h"
#include "operator/reconcile/read/dial.h"
#include "operator/render/object.h"

#include <stdlib.h>

enum { RETRY_MS_MIN = 1000, RETRY_MS_MAX = 15000, RETRY_REFUSED_MS = 60000, RECHECK_MS = 600000 };

enum stage { READING_UUID, READING_USERS, READING_ROLES, WRITING_FIRST, READING_ROLES_AGAIN, WRITING_SECOND };

struct security_run {
    struct arena arena;
    struct io_call *call;
    struct io_peer peer;
    const char *uuid, *engine_uuid;
    uint64_t passwords;
    enum stage stage;

    /* The run changes these passwords as it goes, so any request may have to be sent again with the next. */
    login_list logins;
    int login, refusals;

    struct security_json json;
    struct security_plan plan;
    int next_write;
    names problems;
};

static void send_next(struct security_sync *sync);

static void cancel_run(struct security_sync *sync)
{
    struct security_run *run = sync->run;
    if (run == NULL)
        return;
    io_call_cancel(run->call);
    opensearch_users_close(&run->json);
    arena_free(&run->arena);
    free(run);
    sync->run = NULL;
}

/* `failure` says why the run ends early, or is NULL. */
static void finish(struct security_sync *sync, const char *failure)
{

    struct security_run *run = sync->run;
    struct io *io = sync->resource->io;
    if (failure != NULL)
        *LIST_ADD(&run->arena, run->problems) = failure;
    char *problem =
        run->problems.count > 0 ? mem_printf("%.2000s", names_join(&run->arena, &run->problems, ". ")) : NULL;
    if (problem != NULL && !text_equal(problem, sync->status.problem))
        log_at(LOG_WARNING, sync->resource->key, "%s", problem);
    free(sync->status.problem);
    sync->status.problem = problem;
    sync->failures = failure != NULL ? sync->failures + 1 : 0;
    /* One lost reply is not worth a change to the status. */
    sync->status.has_result = sync->failures != 1;
    int64_t delay_ms = problem != NULL ? RETRY_REFUSED_MS : RECHECK_MS;
    if (failure != NULL)
        delay_ms = backoff_ms(io, sync->failures, RETRY_MS_MIN, RETRY_MS_MAX, 0);
    sync->due_ms = io_now_ms(io) + delay_ms;
    cancel_run(sync);
    schedule_wake(sync->resource->schedule, 0);
}

static int make_plan(struct security_run *run, struct error *err)
{
    struct security_facts facts = opensearch_users_facts(&run->arena, &run->json);
    facts.recorded_uuid = run->uuid;
    facts.engine_uuid = run->engine_uuid;
    facts.passwords_changed = run->passwords != 0;
    run->plan = run->stage == READING_ROLES ? security_plan_first(&run->arena, &facts)
                                            : security_plan_second(&run->arena, &facts);
    run->next_write = 0;
    EACH (problem, run->plan.problems)
        *LIST_ADD(&run->arena, run->problems) = *problem;
    return run->plan.wrong_cluster ? error_set(err, "it does not have this cluster's UUID") : 0;
}

static int take_reading(struct security_run *run, json_t *body, struct error *err)
{
    if (run->stage == READING_UUID) {
        run->engine_uuid = arena_string(&run->arena, json_text_of(body, "cluster_uuid"));
    } else if (run->stage == READING_USERS) {
        run->json.users = json_incref(body);
    } else {
        json_decref(run->json.roles);
        run->json.roles = json_incref(body);
        if (make_plan(run, err) != 0)
            return -1;
    }
    run->stage++;
    return 0;
}

static bool is_writing(const struct security_run *run)
{
    return run->stage == WRITING_FIRST || run->stage == WRITING_SECOND;
}

/* A login that is under way during a write can put the old password back into a node's cache, where it stays valid for
 * an hour. So the writes of each plan are followed by a flush of that cache. */
static bool is_flushing(const struct security_sync *sync)
{
    return is_writing(sync->run) && sync->run->next_write == sync->run->plan.writes.count && sync->must_flush;
}

static int take_flush(struct security_sync *sync, const struct http_reply *reply, bool failed, struct error *err)
{

    resource_note_task_write_reply(sync->resource, reply);
    if (failed && !http_is_refusal(reply->status))
        return error_wrap(err, "flush the cache of logins");
    if (failed)
        log_at(LOG_WARNING, sync->resource->key, "Cannot flush the cache of logins: %s", err->message);
    sync->must_flush = false;
    return 0;
}

/* A user or role that the engine refuses must not keep the others from being written. */
static int take_write(struct security_sync *sync, const struct http_reply *reply, bool failed, struct error *err)
{
    struct security_run *run = sync->run;
    const struct security_write *write = &run->plan.writes.items[run->next_write++];
    const char *what = arena_printf(&run->arena, "%s the %s %s", write->mark != NULL ? "write" : "delete",
                                    write->is_role ? "role" : "user", write->name);
    resource_note_task_write_reply(sync->resource, reply);
    sync->must_flush |= !http_is_refusal(reply->status);
    if (!failed) {
        log_at(LOG_DEBUG, sync->resource->key, "done: %s", what);
        return 0;
    }
    if (write->builtin || (!http_is_refusal(reply->status) && reply->status != HTTP_NOT_FOUND))
        return error_wrap(err, "%s", what);
    *LIST_ADD(&run->arena, run->problems) = arena_printf(&run->arena, "Cannot %s: %s", what, err->message);
    return 0;
}

static void fail(struct security_sync *sync, const char *why)
{

    finish(sync, arena_printf(&sync->run->arena, "Cannot update the users through %s: %s", sync->pod, why));
}

static void on_reply(void *context, const struct http_reply *reply)
{
    struct security_sync *sync = context;
    struct security_run *run = sync->run;
    run->call = NULL;
    if (reply->status == HTTP_UNAUTHORIZED || (reply->status == HTTP_FORBIDDEN && !is_writing(run))) {
        run->login = (run->login + 1) % run->logins.count;
        if (++run->refusals < run->logins.count)
            send_next(sync);
        else
            fail(sync, dial_describe_lockout(&run->arena, sync->resource));
        return;
    }
    run->refusals = 0;
    struct error err;
    json_t *body = es_read_security(reply, &err);
    int result = -1;
    if (is_flushing(sync))
        result = take_flush(sync, reply, body == NULL, &err);
    else if (is_writing(run))
        result = take_write(sync, reply, body == NULL, &err);
    else if (body != NULL)
        result = take_reading(run, body, &err);
    json_decref(body);
    if (result != 0)
        fail(sync, err.message);
    else
        send_next(sync);
}

static struct http_request next_request(struct security_run *run)
{
    if (run->stage == READING_UUID)
        return es_get_uuid();
    if (!is_writing(run))
        return es_get_security(&run->arena, run->stage == READING_USERS ? SECURITY_USER : SECURITY_ROLE);
    const struct security_write *write = &run->plan.writes.items[run->next_write];
    return es_put_security(&run->arena, write->is_role ? SECURITY_ROLE : SECURITY_USER, write->name,
                           opensearch_users_body(&run->arena, &run->json, write));
}

static void send_next(struct security_sync *sync)
{

    struct security_run *run = sync->run;
    bool all_written = is_writing(run) && run->next_write == run->plan.writes.count && !sync->must_flush;
    if (all_written && run->stage == WRITING_SECOND) {
        finish(sync, NULL);
        return;
    }
    if (all_written) {
        sync->written = run->passwords != 0 ? run->passwords : sync->written;
        run->stage = READING_ROLES_AGAIN;
    }
    if (!resource_is_managed(sync->resource) || !text_equal(sync->resource->stored.journal.uuid, run->uuid)) {
        cancel_run(sync);
        return;
    }
    const struct http_request request = is_flushing(sync) ? es_flush_security_cache() : next_request(run);
    run->peer.user = run->logins.items[run->login].user;
    run->peer.password = run->logins.items[run->login].password;
    resource_note_task_request(sync->resource, &request);
    run->call = io_call_engine(sync->resource->io, &run->peer, &request, on_reply, sync);
}

/* The elected master is asked first, and after a failure each pod in turn. */
static const struct object *choose_pod(const struct security_sync *sync, const char *master)
{

    const struct object *pod = sync->failures > 0 ? dial_next_pod(sync->resource, sync->pod, false)
                                                  : dial_next_pod(sync->resource, master, true);
    return pod != NULL ? pod : dial_next_pod(sync->resource, NULL, true);
}

static void begin_run(struct security_sync *sync, const struct object *realm, const struct object *pod,
                      uint64_t passwords)
{

    struct security_run *run = mem_alloc(sizeof(*run));
    sync->run = run;
    free(sync->pod);
    sync->pod = mem_string(pod->name);
    run->uuid = arena_string(&run->arena, sync->resource->stored.journal.uuid);
    run->passwords = passwords;
    run->json = opensearch_users_open(&run->arena, realm->content);
    dial_add_logins(&run->arena, sync->resource, OPERATOR_USER, &run->logins);
    dial_add_logins(&run->arena, sync->resource, ELASTIC_USER, &run->logins);
    struct error err;
    if (dial_pod(&run->arena, sync->resource, pod, &run->peer, &err) != 0 || run->logins.count == 0)
        fail(sync, "the cluster's Secrets are missing");
    else
        send_next(sync);
}

void security_sync_start(struct arena *arena, struct security_sync *sync, uint64_t passwords, const char *master)
{

    const char *name = name_of(arena, sync->resource->name, SUFFIX_FILE_REALM);
    const struct object *realm = cache_find(&sync->resource->cache, KIND_SECRET, name);
    const struct object *pod = choose_pod(sync, master);
    if (realm == NULL || pod == NULL || sync->run != NULL || sync->resource->stored.journal.uuid == NULL)
        return;
    passwords = passwords != sync->written ? passwords : 0;
    uint64_t digest = hash_text(hash_text(HASH_START, realm->content), sync->resource->stored.journal.uuid);
    bool news = digest != sync->digest || (passwords != 0 && sync->failures == 0);
    if ((!sync->status.managed && passwords == 0) || (!news && io_now_ms(sync->resource->io) < sync->due_ms))
        return;
    sync->digest = digest;
    begin_run(sync, realm, pod, passwords);
}

void security_sync_stop(struct security_sync *sync)
{

    cancel_run(sync);
    free(sync->pod);
    free(sync->status.problem);
    *sync = (struct security_sync){0};
}

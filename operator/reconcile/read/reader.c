#include "operator/reconcile/read/reader.h"

#include "base/log.h"
#include "budget/facts/move.h"
#include "budget/rules/deprecations.h"
#include "crd/names.h"
#include "esclient/replies.h"
#include "esclient/security.h"
#include "operator/reconcile/read/dial.h"
#include "operator/reconcile/read/disks.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_DISKS_MS = 60000 };
enum { PODS_TRIED_MAX = 4, TRIES_MAX = 2, LONG_POLL_GAP_MS = 100, LATE_WRITE_MS = 40000, SNAPSHOT_GAP_MS = 300000 };

static void ask_pod(struct reader *reader, const struct object *pod);
static bool ask_other_side(struct reader *reader);

static void start_reading(struct reader *reader, enum depth depth, struct question question, int tries);

static void finish(struct reader *reader)
{
    reader->on_read(reader->context);
}

static bool expects_outside_nodes(const struct reader *reader)
{
    return move_expects_outside_nodes(reader->resource->spec, &reader->resource->stored.journal);
}

static login_list logins_of(struct reader *reader)
{
    login_list logins = {0};
    dial_add_logins(&reader->arena, reader->resource, OPERATOR_USER, &logins);
    return logins;
}

/* With more clusters than connections, an idle cluster's connection is not kept, since it would push out a busy one's.
 */
static bool keeps_no_connection(const struct reader *reader)
{
    return reader->reading.depth == DEPTH_HEALTH && resource_object(reader->resource)->resource.at_rest &&
           reader->resource->runtime->cluster_count > IO_ENGINE_CONNECTIONS;
}

static bool reads_disks(const struct reader *reader)
{
    return disks_are_due(reader->resource, io_now_ms(reader->resource->io) - reader->disks_read_ms);
}

static int dial(struct reader *reader, const struct object *pod, struct error *err)
{
    struct arena *arena = &reader->arena;
    struct reading *reading = &reader->reading;
    const struct journal *journal = &reader->resource->stored.journal;
    bool recorded = journal->counter > 0;
    if (!text_equal(reading->pod, pod->name))
        reader->reading.refusals = 0;
    reading->pod = arena_string(arena, pod->name);
    reading->dialect =
        (struct dialect){recorded ? journal->distribution : reader->resource->spec->distribution, pod->pod.version};
    struct io_peer *peer = &reading->peer;
    if (dial_pod(arena, reader->resource, pod, peer, err) != 0)
        return -1;
    peer->once = keeps_no_connection(reader);
    if (!(recorded ? journal->security : reader->resource->spec->security))
        return 0;
    login_list logins = logins_of(reader);
    if (logins.count == 0)
        return error_set(err, "the cluster's Secrets are missing");
    peer->user = OPERATOR_USER;
    peer->password = logins.items[reader->reading.refusals % logins.count].password;
    return 0;
}

static bool can_ask(const struct reader *reader, const struct object *pod)
{
    return pod != NULL && pod->pod.address != NULL && pod->pod.running && resource_shows_pod(reader->resource, pod) &&
           !names_have(&reader->reading.tried, pod->name);
}

/* Returns the best pod to ask next. In order, it prefers one that is not terminating, one that is Ready, the last
 * elected master, and any master-eligible one. */
static const struct object *next_pod(const struct reader *reader)
{
    const struct object *best = NULL;
    int best_score = -1;
    EACH_CACHED (pod, &reader->resource->cache, KIND_POD) {
        int score = 8 * !pod->terminating + 4 * pod->pod.ready + 2 * text_equal(pod->name, reader->master) +
                    ((pod->pod.roles & ROLE_MASTER) != 0);
        if (score > best_score && can_ask(reader, pod)) {
            best = pod;
            best_score = score;
        }
    }
    return best;
}

static void try_next(struct reader *reader, const char *failure)
{
    struct reading *reading = &reader->reading;
    const char *first_failure = text_or(reading->engine.failure, failure);
    reading->engine = (struct engine){
        .asked = reading->depth, .failure = first_failure, .refuses_login = reading->engine.refuses_login};
    const struct object *pod = reading->tried.count < PODS_TRIED_MAX ? next_pod(reader) : NULL;
    if (pod != NULL) {
        ask_pod(reader, pod);
        return;
    }
    if (ask_other_side(reader))
        return;
    reading->engine.failure = text_or(first_failure, "no engine is running");
    reading->pod = NULL;
    reader->answers_since_ms = 0;
    finish(reader);
}

/* While passwords change, a node may have an older one. The first is tried again last, since the node may have taken it
 * up meanwhile. Returns true if the pod is being asked again. */
static bool try_another_password(struct reader *reader)
{
    const struct object *pod = cache_find(&reader->resource->cache, KIND_POD, reader->reading.pod);
    int count = logins_of(reader).count;
    if (pod == NULL || pod->pod.address == NULL || count < 2 || ++reader->reading.refusals > count)
        return false;
    ask_pod(reader, pod);
    return true;
}

static void give_up_on_pod(struct reader *reader, const struct http_reply *reply, const struct error *err)
{
    const char *pod = reader->reading.pod;
    bool refused = reply != NULL && reply->status == HTTP_UNAUTHORIZED;
    if (refused && try_another_password(reader))
        return;
    log_at(LOG_DEBUG, reader->resource->key, "asking %s: %s", pod, err->message);
    /* libcurl's messages include timings, so quoting them would change the status on every try. */
    bool is_silent = reply != NULL && reply->status == 0 && !http_is_too_large(reply);
    const char *why = is_silent ? "no connection, or no reply in time" : err->message;
    if (is_silent && strcasestr(err->message, "certificate") != NULL)
        why = "its certificate is not trusted";
    reader->locked_out |= refused && !reader->reading.peer.by_name;
    if (refused)
        why = reader->reading.peer.by_name ? "it refuses the login"
                                           : dial_describe_lockout(&reader->arena, reader->resource);
    const char *failure = arena_printf(&reader->arena, "asked %s: %s", pod, why);
    /* A refusal says more than the silence of a pod that was asked before. */
    if (refused && !reader->reading.peer.by_name && !reader->reading.engine.refuses_login) {
        reader->reading.engine.failure = failure;
        reader->reading.engine.refuses_login = true;
    }
    try_next(reader, failure);
}

static uint64_t digest_of_pod(const struct object *pod)
{
    return pod != NULL ? hash_number(pod->digest, (uint64_t)pod->pod.ready_changed_ms) : 0;
}

static void remember_pods(struct reader *reader)
{
    struct arena *arena = &reader->arena;
    struct reading *reading = &reader->reading;
    reading->pod_changes = reader->resource->pod_changes;
    reading->pods_before.count = 0;
    if (reading->depth == DEPTH_HEALTH || reading->tries < TRIES_MAX)
        return;
    EACH_CACHED (pod, &reader->resource->cache, KIND_POD)
        *LIST_ADD(arena, reading->pods_before) = (struct pod_state){arena_string(arena, pod->name), digest_of_pod(pod)};
}

/* Lists the pods that have come, gone or changed since remember_pods(). */
static void list_changed_pods(struct reader *reader)
{
    struct arena *arena = &reader->arena;
    struct reading *reading = &reader->reading;
    names known = {0};
    EACH (before, reading->pods_before) {
        *LIST_ADD(arena, known) = before->name;
        if (digest_of_pod(cache_find(&reader->resource->cache, KIND_POD, before->name)) != before->digest)
            *LIST_ADD(arena, reading->changed_pods) = before->name;
    }
    EACH_CACHED (pod, &reader->resource->cache, KIND_POD) {
        if (!names_have(&known, pod->name))
            *LIST_ADD(arena, reading->changed_pods) = arena_string(arena, pod->name);
    }
}

/* An idle cluster's state is not read, so a snapshot that is seen after a long gap is taken for a new one. */
static void note_snapshots(struct reader *reader)
{
    int64_t now_ms = io_now_ms(reader->resource->io);
    if (reader->reading.engine.running_snapshot == NULL) {
        reader->snapshots_since_ms = 0;
        return;
    }
    if (reader->snapshots_since_ms == 0 || now_ms - reader->snapshot_seen_ms > SNAPSHOT_GAP_MS)
        reader->snapshots_since_ms = now_ms;
    reader->snapshot_seen_ms = now_ms;
}

static void note_nodes(struct reader *reader)
{
    struct engine *engine = &reader->reading.engine;
    int64_t now_ms = io_now_ms(reader->resource->io);
    uint64_t digest = HASH_START;
    EACH (node, engine->nodes)
        digest += hash_stir(hash_text(hash_text(HASH_START, node->id), node->address));
    if (digest != reader->nodes_digest)
        reader->nodes_since_ms = now_ms;
    reader->nodes_digest = digest;
    engine->nodes_kept_ms = now_ms - reader->nodes_since_ms;
}

static void succeed(struct reader *reader)
{
    struct reading *reading = &reader->reading;
    reading->engine.answered = true;
    reading->engine.through_other_side = reading->peer.by_name;
    reader->locked_out &= reading->peer.by_name;
    if (reader->answers_since_ms == 0 || (reading->depth > DEPTH_HEALTH && !text_equal(reader->master, reading->pod)))
        reader->answers_since_ms = io_now_ms(reader->resource->io);
    const struct health *health = &reading->engine.health;
    if (reader->unassigned_since_ms == 0 || health->unassigned != reader->last_health.unassigned ||
        health->delayed != reader->last_health.delayed || health->initializing != reader->last_health.initializing)
        reader->unassigned_since_ms = io_now_ms(reader->resource->io);
    reader->last_health = *health;
    if (reading->depth > DEPTH_HEALTH) {
        note_snapshots(reader);
        note_nodes(reader);
    }
    if (!text_equal(reader->master, reading->pod)) {
        free(reader->master);
        reader->master = mem_string(reading->pod);
    }
    /* A pod that was replaced meanwhile would be credited with its predecessor's shards. If pods keep changing, the
     * planner is told which ones, so that only the steps that depend on them wait. */
    bool outdated = reading->depth > DEPTH_HEALTH && reading->pod_changes != reader->resource->pod_changes;
    if (outdated && reading->tries < TRIES_MAX) {
        start_reading(reader, reading->depth, reading->question, reading->tries + 1);
        return;
    }
    if (outdated)
        list_changed_pods(reader);
    finish(reader);
}

static void send_request(struct reader *reader, struct http_request request, io_reply_fn *on_reply)
{
    reader->call = io_call_engine(reader->resource->io, &reader->reading.peer, &request, on_reply, reader);
}

static void on_explanation(void *context, const struct http_reply *reply)
{
    struct reader *reader = context;
    struct reading *reading = &reader->reading;
    struct error err;
    reader->call = NULL;
    reading->queued_ms += reply->queued_ms;
    reading->engine.explanation.question = reading->question;
    names leaving = {0};
    EACH (node, reading->engine.nodes) {
        if (journal_excludes(&reader->resource->stored.journal, node->name) ||
            journal_excludes(&reader->resource->stored.journal, node->id))
            *LIST_ADD(&reader->arena, leaving) = node->name;
    }
    reading->engine.explanation.failed =
        es_read_explanation(&reader->arena, reply, &leaving, &reading->engine.explanation, &err) != 0;
    if (reading->engine.explanation.failed)
        log_at(LOG_DEBUG, reader->resource->key, "asking why a shard stays: %s", err.message);
    succeed(reader);
}

static void ask_question(struct reader *reader)
{
    const struct question *question = &reader->reading.question;
    if (question->index != NULL)
        send_request(reader, es_explain(&reader->arena, question), on_explanation);
    else
        succeed(reader);
}

static void on_stores(void *context, const struct http_reply *reply)
{
    struct reader *reader = context;
    struct error err;
    reader->call = NULL;
    /* If this fails no shard store is known, which can only keep a step blocked. */
    reader->reading.queued_ms += reply->queued_ms;
    if (es_read_stores(&reader->arena, reply, &reader->reading.engine, &err) != 0)
        log_at(LOG_WARNING, reader->resource->key, "reading the shard stores: %s", err.message);
    ask_question(reader);
}

/* Returns the name of the pod that has to give the state. During a move the master may be on the other side, and then
 * the node that has answered is believed. A name does not tell the sides apart, but an address does. */
static const char *master_to_ask(const struct reader *reader)
{
    const struct reading *reading = &reader->reading;
    if (reading->engine.master == NO_NODE)
        return reading->pod;
    const struct node *master = &reading->engine.nodes.items[reading->engine.master];
    if (!expects_outside_nodes(reader))
        return master->name;
    const struct object *pod = cache_find(&reader->resource->cache, KIND_POD, master->name);
    return can_ask(reader, pod) && text_equal(pod->pod.address, master->address) ? master->name : reading->pod;
}

static void on_state(void *context, const struct http_reply *reply)
{
    struct reader *reader = context;
    struct reading *reading = &reader->reading;
    struct engine *engine = &reading->engine;
    struct error err;
    reader->call = NULL;
    reading->queued_ms = reply->queued_ms;
    engine->master = NO_NODE;
    engine->zen1 = version_is_zen1(reading->dialect.distribution, reading->dialect.version);
    int failed = es_read_state(&reader->arena, reply, reading->depth >= DEPTH_SHARDS, engine, &err);
    /* In the middle of an upgrade the master may speak another dialect, so only its own reply has to be whole. */
    const char *master = master_to_ask(reader);
    if (failed != 0 && text_equal(master, reading->pod)) {
        give_up_on_pod(reader, reply, &err);
    } else if (!text_equal(master, reading->pod)) {
        const struct object *pod = cache_find(&reader->resource->cache, KIND_POD, master);
        error_set(&err, "its master %.100s %s", master, pod != NULL ? "does not answer" : "is no pod of this cluster");
        if (can_ask(reader, pod))
            ask_pod(reader, pod);
        else
            give_up_on_pod(reader, NULL, &err);
    } else if (reading->depth == DEPTH_STORES) {
        send_request(reader, es_get_stores(), on_stores);
    } else {
        ask_question(reader);
    }
}

static void ask_state(struct reader *reader)
{
    const struct reading *reading = &reader->reading;
    send_request(reader, es_get_state(&reader->arena, reading->dialect, reading->depth >= DEPTH_SHARDS), on_state);
}

static void on_shutdowns(void *context, const struct http_reply *reply)
{
    struct reader *reader = context;
    struct error err;
    reader->call = NULL;
    if (es_read_shutdowns(&reader->arena, reply, &reader->reading.engine, &err) != 0)
        log_at(LOG_WARNING, reader->resource->key, "reading the shutdown records: %s", err.message);
    ask_state(reader);
}

static void on_node_infos(void *context, const struct http_reply *reply)
{
    struct reader *reader = context;
    struct error err;
    reader->call = NULL;
    if (es_read_node_infos(&reader->arena, reply, &reader->reading.engine, &err) != 0)
        give_up_on_pod(reader, reply, &err);
    else
        ask_state(reader);
}

static void on_settings(void *context, const struct http_reply *reply)
{
    struct reader *reader = context;
    struct arena *arena = &reader->arena;
    struct reading *reading = &reader->reading;
    struct error err;
    reader->call = NULL;
    if (es_read_settings(arena, reply, &reading->engine, &err) != 0)
        give_up_on_pod(reader, reply, &err);
    else if (expects_outside_nodes(reader))
        send_request(reader, es_get_node_infos(), on_node_infos);
    else if (reader->resource->stored.journal.takeover != TAKEOVER_NONE)
        send_request(reader, es_get_shutdowns(), on_shutdowns);
    else
        ask_state(reader);
}

static void ask_settings(struct reader *reader)
{
    if (reader->reading.depth == DEPTH_HEALTH)
        succeed(reader);
    else
        send_request(reader, es_get_settings(&reader->arena, reader->reading.dialect), on_settings);
}

static void on_disks(void *context, const struct http_reply *reply)
{
    struct reader *reader = context;
    struct error err;
    node_disk_list disks = {0};
    reader->call = NULL;
    reader->disks_read_ms = io_now_ms(reader->resource->io);
    if (es_read_disks(&reader->arena, reply, &disks, &err) != 0)
        log_at(LOG_DEBUG, reader->resource->key, "reading the disks: %s", err.message);
    disks_assign(reader->resource, &disks);
    ask_settings(reader);
}

static void ask_disks(struct reader *reader)
{
    send_request(reader, es_get_disks(), on_disks);
}

static void on_watermark(void *context, const struct http_reply *reply)
{
    struct reader *reader = context;
    struct error err;
    reader->call = NULL;
    if (es_read_watermark(reply, &reader->low_watermark, &err) != 0)
        log_at(LOG_DEBUG, reader->resource->key, "reading the low watermark: %s", err.message);
    ask_disks(reader);
}

static void on_health(void *context, const struct http_reply *reply)
{
    struct reader *reader = context;
    struct reading *reading = &reader->reading;
    struct error err;
    reader->call = NULL;
    if (es_read_health(reply, &reading->engine, &err) != 0)
        give_up_on_pod(reader, reply, &err);
    else if (!reads_disks(reader))
        ask_settings(reader);
    else if (reader->resource->spec->has_scale)
        send_request(reader, es_get_watermark(), on_watermark);
    else
        ask_disks(reader);
}

static void ask_health(struct reader *reader)
{
    send_request(reader, es_get_health(&reader->arena, reader->reading.dialect), on_health);
}

static void on_deprecations(void *context, const struct http_reply *reply)
{
    struct reader *reader = context;
    struct reading *reading = &reader->reading;
    reader->call = NULL;
    reading->engine.deprecations = es_read_deprecations(&reader->arena, reply, reading->dialect.version);
    ask_health(reader);
}

/* They can take long to work out, so they come first, where they do not make the rest of the reading older. */
static void ask_deprecations(struct reader *reader)
{
    const struct resource_state *resource = reader->resource;
    struct deprecations *deprecations = &reader->reading.engine.deprecations;
    deprecations->skipped =
        reader->reading.depth == DEPTH_HEALTH || !deprecations_are_needed(resource->spec, &resource->stored.journal);
    if (deprecations->skipped)
        ask_health(reader);
    else
        send_request(reader, es_get_deprecations(), on_deprecations);
}

static void ask_pod(struct reader *reader, const struct object *pod)
{
    struct reading *reading = &reader->reading;
    struct error err;
    reading->engine = (struct engine){
        .asked = reading->depth, .failure = reading->engine.failure, .refuses_login = reading->engine.refuses_login};
    remember_pods(reader);
    int failed = dial(reader, pod, &err);
    names_add(&reader->arena, &reading->tried, reading->pod);
    if (failed != 0)
        give_up_on_pod(reader, NULL, &err);
    else
        ask_deprecations(reader);
}

/* Returns false if no host of the other side of a move is left to ask. */
static bool ask_other_side(struct reader *reader)
{
    struct reading *reading = &reader->reading;
    const struct spec *spec = reader->resource->spec;
    names hosts = dial_other_hosts(&reader->arena, reader->resource);
    EACH (host, hosts) {
        struct error err;
        if (names_have(&reading->tried, *host))
            continue;
        names_add(&reader->arena, &reading->tried, *host);
        remember_pods(reader);
        reading->pod = *host;
        reading->dialect = (struct dialect){spec->distribution, spec->version};
        reading->engine.deprecations.skipped = true;
        if (dial_other_side(&reader->arena, reader->resource, *host, &reading->peer, &err) != 0)
            give_up_on_pod(reader, NULL, &err);
        else
            ask_health(reader);
        return true;
    }
    return false;
}

static void start_reading(struct reader *reader, enum depth depth, struct question question, int tries)
{
    /* Only the question is kept from an earlier reading, because a large cluster's reading takes much memory. */
    struct arena fresh = {0};
    question.index = arena_string(&fresh, question.index);
    question.node = arena_string(&fresh, question.node);
    arena_free(&reader->arena);
    reader->arena = fresh;
    reader->reading = (struct reading){.depth = depth, .question = question, .tries = tries};
    if (depth > DEPTH_HEALTH && reader_checked_pods(reader) == 0) {
        reader->checked_pods = 0;
        if (io_now_ms(reader->resource->io) >= reader->recheck_at_ms)
            reader->recheck_at_ms = 0;
    }
    try_next(reader, NULL);
}

void reader_start(struct reader *reader, enum depth depth, struct question question)
{
    /* A fleet that is being created or taken up has enough to do, so the disks that are only for the metrics wait. */
    if (reader->disks_read_ms == 0)
        reader->disks_read_ms = io_now_ms(reader->resource->io) - DISKS_METRICS_GAP_MS + FIRST_DISKS_MS;
    start_reading(reader, depth, question, 1);
}

static void on_long_poll(void *context, const struct http_reply *reply)
{
    struct reader *reader = context;
    reader->long_poll = NULL;
    if (http_ok(reply))
        schedule_wake(
            reader->resource->schedule,
            reader->long_poll_since_ms + LONG_POLL_GAP_MS > io_now_ms(reader->resource->io) ? 2 * LONG_POLL_GAP_MS : 0);
}

void reader_long_poll(struct reader *reader, enum wake wake, int nodes)
{
    uint64_t awaited = hash_number(hash_number(hash_text(HASH_START, reader->reading.pod), wake), (uint64_t)nodes);
    /* A long poll that is no longer wanted is left to time out, because cancelling it would close the connection. */
    if (wake == WAKE_NEVER || !reader->reading.engine.answered ||
        (reader->long_poll != NULL && reader->awaited == awaited))
        return;
    io_call_cancel(reader->long_poll);
    struct http_request request = wake == WAKE_RECOVERED ? es_wait_for_recoveries() : es_wait_for_relocations();
    if (wake == WAKE_NODES)
        request = es_wait_for_nodes(&reader->arena, nodes);
    reader->awaited = awaited;
    reader->long_poll_since_ms = io_now_ms(reader->resource->io);
    reader->long_poll = io_call_engine(reader->resource->io, &reader->reading.peer, &request, on_long_poll, reader);
}

void reader_expect_late_write(struct reader *reader, bool may_be_to_engine)
{
    reader->recheck_at_ms = io_now_ms(reader->resource->io) + LATE_WRITE_MS;
    if (may_be_to_engine)
        reader->landed_by_ms = reader->recheck_at_ms;
}

void reader_take_plan(struct reader *reader, const struct plan *plan)
{
    reader->usual_depth = plan->used;
    reader->checked_pods = plan->checked_pods;
}

uint64_t reader_checked_pods(const struct reader *reader)
{
    bool due = reader->recheck_at_ms != 0 && io_now_ms(reader->resource->io) >= reader->recheck_at_ms;
    return due ? 0 : reader->checked_pods;
}

void reader_clear(struct reader *reader)
{
    io_call_cancel(reader->call);
    reader->call = NULL;
    arena_free(&reader->arena);
    reader->reading = (struct reading){0};
}

void reader_free(struct reader *reader)
{
    reader_clear(reader);
    io_call_cancel(reader->long_poll);
    free(reader->master);
}

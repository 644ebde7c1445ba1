/* Reads a cluster's engine: health, then settings, then the state, which must come from the elected master itself. */
#include "base/log.h"
#include "crd/names.h"
#include "esclient/replies.h"
#include "esclient/security.h"
#include "operator/reconcile/cluster.h"
#include "operator/reconcile/dial.h"

#include <stdlib.h>

enum { PODS_TRIED_MAX = 4, TRIES_MAX = 2, LONG_POLL_GAP_MS = 100 };

static void ask_pod(struct cluster *cluster, const struct object *pod);

static void start_reading(struct cluster *cluster, enum depth depth, struct question question, int tries);

static void finish(struct cluster *cluster)
{
    schedule_enter(&cluster->schedule, ACTIVITY_DECIDING);
    pass_decide(cluster);
}

static login_list logins_of(struct cluster *cluster)
{
    login_list logins = {0};
    dial_add_logins(&cluster->pass.arena, cluster, OPERATOR_USER, &logins);
    return logins;
}

static int dial(struct cluster *cluster, const struct object *pod, struct error *err)
{
    struct arena *arena = &cluster->pass.arena;
    struct observation *observation = &cluster->pass.observation;
    const struct journal *journal = &cluster->stored.journal;
    bool recorded = journal->counter > 0;
    if (!text_equal(observation->pod, pod->name))
        cluster->logins.refusals = 0;
    observation->pod = arena_string(arena, pod->name);
    observation->dialect =
        (struct dialect){recorded ? journal->distribution : cluster->spec->distribution, pod->pod.version};
    struct io_peer *peer = &observation->peer;
    if (dial_pod(arena, cluster, pod, peer, err) != 0)
        return -1;
    /* With more clusters than connections, a resting cluster's would only push out a busy one's. */
    peer->once = observation->depth == DEPTH_HEALTH && cluster_resource(cluster)->resource.at_rest &&
                 HASH_COUNT(cluster->drover->clusters) > IO_ENGINE_CONNECTIONS;
    if (!(recorded ? journal->security : cluster->spec->security))
        return 0;
    login_list logins = logins_of(cluster);
    if (logins.count == 0)
        return error_set(err, "the cluster's Secrets are missing");
    peer->user = OPERATOR_USER;
    peer->password = logins.items[cluster->logins.refusals % logins.count].password;
    return 0;
}

static bool can_ask(const struct cluster *cluster, const struct object *pod)
{
    return pod != NULL && pod->pod.address != NULL && pod->pod.running && view_shows_pod(cluster, pod) &&
           !names_have(&cluster->pass.observation.tried, pod->name);
}

/* The last master first, then Ready pods before others, and among those masters first. */
static const struct object *next_pod(const struct cluster *cluster)
{
    const struct object *best = NULL;
    int best_score = -1;
    EACH_CACHED (pod, &cluster->cache, KIND_POD) {
        int score = 8 * !pod->terminating + 4 * pod->pod.ready + 2 * text_equal(pod->name, cluster->master) +
                    ((pod->pod.roles & ROLE_MASTER) != 0);
        if (score > best_score && can_ask(cluster, pod)) {
            best = pod;
            best_score = score;
        }
    }
    return best;
}

static void try_next(struct cluster *cluster, const char *failure)
{
    struct observation *observation = &cluster->pass.observation;
    const char *first_failure = text_or(observation->engine.failure, failure);
    observation->engine = (struct engine){.asked = observation->depth, .failure = first_failure};
    const struct object *pod = observation->tried.count < PODS_TRIED_MAX ? next_pod(cluster) : NULL;
    if (pod != NULL) {
        ask_pod(cluster, pod);
        return;
    }
    observation->engine.failure = text_or(first_failure, "no engine is running");
    observation->pod = NULL;
    finish(cluster);
}

/* While passwords change, a node may have an older one. The first is tried again last, since the node may have taken
 * it up meanwhile. Returns true if the pod is being asked again. */
static bool try_another_password(struct cluster *cluster)
{
    const struct object *pod = cache_find(&cluster->cache, KIND_POD, cluster->pass.observation.pod);
    int count = logins_of(cluster).count;
    if (pod == NULL || pod->pod.address == NULL || count < 2 || ++cluster->logins.refusals > count)
        return false;
    ask_pod(cluster, pod);
    return true;
}

static void give_up_on_pod(struct cluster *cluster, const struct http_reply *reply, const struct error *err)
{
    const char *pod = cluster->pass.observation.pod;
    bool refused = reply != NULL && reply->status == HTTP_UNAUTHORIZED;
    if (refused && try_another_password(cluster))
        return;
    log_at(LOG_DEBUG, cluster->key, "asking %s: %s", pod, err->message);
    /* libcurl's words carry timings, which would make every try a new status. */
    const char *why = reply != NULL && reply->status == 0 ? "no connection, or no reply in time" : err->message;
    if (reply != NULL && reply->status == 0 && strcasestr(err->message, "certificate") != NULL)
        why = "its certificate is not trusted";
    cluster->logins.locked_out |= refused;
    if (refused)
        why = dial_way_out(&cluster->pass.arena, cluster);
    try_next(cluster, arena_printf(&cluster->pass.arena, "asked %s: %s", pod, why));
}

static uint64_t digest_of_pod(const struct object *pod)
{
    return pod != NULL ? hash_number(pod->digest, (uint64_t)pod->pod.ready_changed_ms) : 0;
}

static void remember_pods(struct cluster *cluster)
{
    struct arena *arena = &cluster->pass.arena;
    struct observation *observation = &cluster->pass.observation;
    observation->pod_changes = cluster->pod_changes;
    observation->pods_before.count = 0;
    if (observation->depth == DEPTH_HEALTH || observation->tries < TRIES_MAX)
        return;
    EACH_CACHED (pod, &cluster->cache, KIND_POD)
        *LIST_ADD(arena, observation->pods_before) =
            (struct pod_state){arena_string(arena, pod->name), digest_of_pod(pod)};
}

/* Lists the pods that have come, gone or changed since remember_pods(). */
static void list_changed_pods(struct cluster *cluster)
{
    struct arena *arena = &cluster->pass.arena;
    struct observation *observation = &cluster->pass.observation;
    names known = {0};
    EACH (before, observation->pods_before) {
        *LIST_ADD(arena, known) = before->name;
        if (digest_of_pod(cache_find(&cluster->cache, KIND_POD, before->name)) != before->digest)
            *LIST_ADD(arena, observation->changed_pods) = before->name;
    }
    EACH_CACHED (pod, &cluster->cache, KIND_POD) {
        if (!names_have(&known, pod->name))
            *LIST_ADD(arena, observation->changed_pods) = arena_string(arena, pod->name);
    }
}

static void succeed(struct cluster *cluster)
{
    struct observation *observation = &cluster->pass.observation;
    observation->engine.answered = true;
    cluster->logins.locked_out = false;
    const struct health *health = &observation->engine.health;
    if (cluster->unassigned_since_ms == 0 || health->unassigned != cluster->last_health.unassigned ||
        health->delayed != cluster->last_health.delayed || health->initializing != cluster->last_health.initializing)
        cluster->unassigned_since_ms = io_now_ms(cluster->drover->io);
    cluster->last_health = *health;
    if (!text_equal(cluster->master, observation->pod)) {
        free(cluster->master);
        cluster->master = mem_string(observation->pod);
    }
    /* A pod that was replaced meanwhile would be credited with its predecessor's shards. If pods keep changing, the
     * planner is told which ones, so that only the steps that depend on them wait. */
    bool outdated = observation->depth > DEPTH_HEALTH && observation->pod_changes != cluster->pod_changes;
    if (outdated && observation->tries < TRIES_MAX) {
        start_reading(cluster, observation->depth, observation->question, observation->tries + 1);
        return;
    }
    if (outdated)
        list_changed_pods(cluster);
    finish(cluster);
}

static void send_request(struct cluster *cluster, struct http_request request, io_reply_fn *on_reply)
{
    cluster->call = io_call_engine(cluster->drover->io, &cluster->pass.observation.peer, &request, on_reply, cluster);
}

static void on_explanation(void *context, const struct http_reply *reply)
{
    struct cluster *cluster = context;
    struct observation *observation = &cluster->pass.observation;
    struct error err;
    cluster->call = NULL;
    observation->engine.explanation.question = observation->question;
    observation->engine.explanation.failed =
        es_read_explanation(&cluster->pass.arena, reply, &observation->engine.explanation, &err) != 0;
    if (observation->engine.explanation.failed)
        log_at(LOG_DEBUG, cluster->key, "asking why a shard stays: %s", err.message);
    succeed(cluster);
}

static void ask_question(struct cluster *cluster)
{
    const struct question *question = &cluster->pass.observation.question;
    if (question->index != NULL)
        send_request(cluster, es_explain(&cluster->pass.arena, question), on_explanation);
    else
        succeed(cluster);
}

static void on_stores(void *context, const struct http_reply *reply)
{
    struct cluster *cluster = context;
    struct error err;
    cluster->call = NULL;
    /* Without it no store is known, which only keeps a blocker in place. */
    if (es_read_stores(&cluster->pass.arena, reply, &cluster->pass.observation.engine, &err) != 0)
        log_at(LOG_WARNING, cluster->key, "reading the shard stores: %s", err.message);
    ask_question(cluster);
}

static void on_state(void *context, const struct http_reply *reply)
{
    struct cluster *cluster = context;
    struct observation *observation = &cluster->pass.observation;
    struct engine *engine = &observation->engine;
    struct error err;
    cluster->call = NULL;
    engine->master = NO_NODE;
    engine->zen1 = version_is_zen1(observation->dialect.distribution, observation->dialect.version);
    int failed = es_read_state(&cluster->pass.arena, reply, observation->depth >= DEPTH_SHARDS, engine, &err);
    /* In the middle of an upgrade the master may speak another dialect, so only its own reply has to be whole. */
    const char *master = engine->master != NO_NODE ? engine->nodes.items[engine->master].name : observation->pod;
    if (failed != 0 && text_equal(master, observation->pod)) {
        give_up_on_pod(cluster, reply, &err);
    } else if (!text_equal(master, observation->pod)) {
        const struct object *pod = cache_find(&cluster->cache, KIND_POD, master);
        error_set(&err, "its master %.100s %s", master, pod != NULL ? "does not answer" : "is no pod of this cluster");
        if (can_ask(cluster, pod))
            ask_pod(cluster, pod);
        else
            give_up_on_pod(cluster, NULL, &err);
    } else if (observation->depth == DEPTH_STORES) {
        send_request(cluster, es_get_stores(), on_stores);
    } else {
        ask_question(cluster);
    }
}

static void ask_state(struct cluster *cluster)
{
    const struct observation *observation = &cluster->pass.observation;
    send_request(cluster, es_get_state(&cluster->pass.arena, observation->dialect, observation->depth >= DEPTH_SHARDS),
                 on_state);
}

static void on_shutdowns(void *context, const struct http_reply *reply)
{
    struct cluster *cluster = context;
    struct error err;
    cluster->call = NULL;
    if (es_read_shutdowns(&cluster->pass.arena, reply, &cluster->pass.observation.engine, &err) != 0)
        log_at(LOG_WARNING, cluster->key, "reading the shutdown records: %s", err.message);
    ask_state(cluster);
}

static void on_settings(void *context, const struct http_reply *reply)
{
    struct cluster *cluster = context;
    struct arena *arena = &cluster->pass.arena;
    struct observation *observation = &cluster->pass.observation;
    struct error err;
    cluster->call = NULL;
    if (es_read_settings(arena, reply, &observation->engine, &err) != 0)
        give_up_on_pod(cluster, reply, &err);
    else if (cluster->stored.journal.takeover != TAKEOVER_NONE)
        send_request(cluster, es_get_shutdowns(), on_shutdowns);
    else
        ask_state(cluster);
}

static void on_health(void *context, const struct http_reply *reply)
{
    struct cluster *cluster = context;
    struct observation *observation = &cluster->pass.observation;
    struct error err;
    cluster->call = NULL;
    if (es_read_health(reply, &observation->engine, &err) != 0)
        give_up_on_pod(cluster, reply, &err);
    else if (observation->depth == DEPTH_HEALTH)
        succeed(cluster);
    else
        send_request(cluster, es_get_settings(&cluster->pass.arena, observation->dialect), on_settings);
}

static void ask_pod(struct cluster *cluster, const struct object *pod)
{
    struct observation *observation = &cluster->pass.observation;
    struct error err;
    observation->engine = (struct engine){.asked = observation->depth, .failure = observation->engine.failure};
    remember_pods(cluster);
    int failed = dial(cluster, pod, &err);
    names_add(&cluster->pass.arena, &observation->tried, observation->pod);
    if (failed != 0)
        give_up_on_pod(cluster, NULL, &err);
    else
        send_request(cluster, es_get_health(&cluster->pass.arena, observation->dialect), on_health);
}

static void start_reading(struct cluster *cluster, enum depth depth, struct question question, int tries)
{
    /* Nothing else from an earlier reading is in use, and a large cluster's are large. */
    struct arena fresh = {0};
    question.index = arena_string(&fresh, question.index);
    question.node = arena_string(&fresh, question.node);
    arena_free(&cluster->pass.arena);
    cluster->pass.arena = fresh;
    cluster->pass.observation = (struct observation){.depth = depth, .question = question, .tries = tries};
    try_next(cluster, NULL);
}

void observe(struct cluster *cluster, enum depth depth, struct question question)
{
    schedule_enter(&cluster->schedule, ACTIVITY_READING);
    start_reading(cluster, depth, question, 1);
}

static void on_long_poll(void *context, const struct http_reply *reply)
{
    struct cluster *cluster = context;
    cluster->long_poll = NULL;
    if (http_ok(reply))
        schedule_wake(
            &cluster->schedule,
            cluster->long_poll_since_ms + LONG_POLL_GAP_MS > io_now_ms(cluster->drover->io) ? 2 * LONG_POLL_GAP_MS : 0);
}

void observe_long_poll(struct cluster *cluster)
{
    struct pass *pass = &cluster->pass;
    uint64_t awaited =
        hash_number(hash_number(hash_text(HASH_START, pass->observation.pod), pass->wake), (uint64_t)pass->wake_nodes);
    /* One that is no longer wanted is left to run out, because cancelling it would cost the connection. */
    if (pass->wake == WAKE_NEVER || !pass->observation.engine.answered ||
        (cluster->long_poll != NULL && cluster->awaited == awaited))
        return;
    io_call_cancel(cluster->long_poll);
    struct http_request request = pass->wake == WAKE_RECOVERED ? es_wait_for_recoveries() : es_wait_for_relocations();
    if (pass->wake == WAKE_NODES)
        request = es_wait_for_nodes(&pass->arena, pass->wake_nodes);
    cluster->awaited = awaited;
    cluster->long_poll_since_ms = io_now_ms(cluster->drover->io);
    cluster->long_poll = io_call_engine(cluster->drover->io, &pass->observation.peer, &request, on_long_poll, cluster);
}

/* The life of an HTTP call: queued, running, finished, delivered.
 *
 * libcurl forbids touching its handles from its callbacks, and our callers do just that from theirs. So what arrives
 * is only buffered, and an event of the call's own hands it over afterwards. */
#include "operator/io/call.h"

#include "base/text.h"
#include "operator/io/receive.h"

#include <openssl/ssl.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

enum {
    ENGINE_CONNECTIONS_MAX = IO_ENGINE_CONNECTIONS,
    TIMEOUT_MS_DEFAULT = 60000,
    RETRY_AFTER_S_MAX = 3600,
    HTTP_STATUS_UNAUTHORIZED = 401,
};

static const char TOO_LATE[] = "the request's time to start had passed";

static void on_transfer_done(void *owner, CURLcode result);

static struct pool *new_pool(const struct io *io, enum traffic traffic)
{
    long idle_max = traffic == TRAFFIC_ENGINE ? ENGINE_CONNECTIONS_MAX : io->options.api_calls_max;
    /* The Lease's requests are in the API server's pool, whose own callbacks only buffer what arrives. */
    return pool_new(io->base, idle_max, traffic == TRAFFIC_API ? PRIORITY_URGENT : PRIORITY_NORMAL, on_transfer_done);
}

/* Later calls get new connections, while those under way finish on the old ones. */
static void replace_pool(struct calls *calls, enum traffic traffic)
{
    pool_release(calls->pools[traffic]);
    calls->pools[traffic] = new_pool(calls->io, traffic);
}

static void move_to(struct io_call *call, enum stage stage)
{
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it cannot see that every call is on its stage's list
    DL_DELETE(call->calls->stages[call->stage], call);
    call->stage = stage;
    DL_APPEND(call->calls->stages[stage], call);
}

static void end_transfer(struct io_call *call)
{
    if (call->pool != NULL)
        pool_remove(call->pool, call->transfer.easy);
    call->pool = NULL;
    transfer_free(&call->transfer);
    poll_free(call->poll);
    call->poll = NULL;
    if (call->has_turn) {
        call->has_turn = false;
        call->calls->turns_taken--;
        call->account->api_turns--;
        event_active(call->calls->dispatch, 0, 0);
    }
}

static void call_free(struct io_call *call)
{
    end_transfer(call);
    DL_DELETE(call->calls->stages[call->stage], call);
    event_free(call->deadline);
    event_free(call->delivery);
    account_stop_waiting(call->calls->io, &call->waiter);
    io_account_release(call->account);
    receive_drop_body(call);
    buf_free(&call->streamed);
    arena_free(&call->arena);
    free(call);
}

static void finish(struct io_call *call)
{
    end_transfer(call);
    event_del(call->deadline);
    move_to(call, STAGE_FINISHED);
    call->finished_ms = io_now_ms(call->calls->io);
    event_active(call->delivery, 0, 0);
}

static void fail(struct io_call *call, const char *failure)
{
    call->reply = (struct http_reply){.failure = arena_string(&call->arena, failure)};
    receive_drop_body(call);
    finish(call);
}

static void on_delivery(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    struct io_call *call = context;
    /* A plan is made in the callback of an engine's reply. The API server's replies cost little, and must not lag. */
    if (call->traffic == TRAFFIC_ENGINE && account_must_wait(call->account, &call->waiter))
        return;
    struct charge charge = account_begin(call->account);
    call->delivering = true;
    if (call->streamed.length > 0) {
        call->on_data(call->context, call->streamed.data, call->streamed.length);
        buf_free(&call->streamed);
    }
    if (call->stage == STAGE_FINISHED && !call->cancelled) {
        call->reply.body = buf_text(&call->body);
        call->reply.body_bytes = call->body.length;
        call->reply.queued_ms = (int)(io_now_ms(call->calls->io) - call->finished_ms);
        call->on_reply(call->context, &call->reply);
    }
    call->delivering = false;
    account_end(charge);
    if (call->stage == STAGE_FINISHED || call->cancelled)
        call_free(call);
}

static void on_deadline(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    struct io_call *call = context;
    struct calls *calls = call->calls;
    if (call->reply.failure != NULL) {
        fail(call, call->reply.failure);
        return;
    }
    if (call->poll != NULL && call->reply.status != 0) {
        finish(call);
        return;
    }
    /* A shared HTTP/2 connection that has gone silent would swallow every later request too, and libcurl cannot be
     * told to drop one. */
    if (call->traffic != TRAFFIC_ENGINE && call->pool == calls->pools[call->traffic])
        replace_pool(calls, call->traffic);
    const char *detail = call->stage == STAGE_RUNNING ? "" : ", still waiting for credentials or its turn";
    fail(call, arena_printf(&call->arena, "timed out after %d ms%s", call->request.timeout_ms, detail));
}

static bool is_too_late(const struct io_call *call)
{
    return call->start_by_ms > 0 && io_now_ms(call->calls->io) >= call->start_by_ms;
}

/* libcurl calls this with the connection made, just before it sends, and again before it resends on a new one. */
// NOLINTNEXTLINE(readability-non-const-parameter): libcurl fixes the signature
static int on_about_to_send(void *context, char *remote_ip, char *local_ip, int remote_port, int local_port)
{
    (void)remote_ip, (void)local_ip, (void)remote_port, (void)local_port;
    struct io_call *call = context;
    if (!is_too_late(call))
        return CURL_PREREQFUNC_OK;
    call->reply.failure = TOO_LATE;
    return CURL_PREREQFUNC_ABORT;
}

static void on_transfer_done(void *owner, CURLcode result)
{
    struct io_call *call = owner;
    const char *failure = receive_failure(call, result);
    if (failure != NULL) {
        fail(call, failure);
        return;
    }
    curl_off_t retry_after_s = 0;
    curl_easy_getinfo(call->transfer.easy, CURLINFO_RETRY_AFTER, &retry_after_s);
    if (retry_after_s > 0)
        call->reply.retry_after_s = retry_after_s < RETRY_AFTER_S_MAX ? (int)retry_after_s : RETRY_AFTER_S_MAX;
    call->reply.status = call->transfer.handshake ? HTTP_STATUS_OK : receive_status(call);
    if (call->transfer.handshake) {
        const char *certificate = transfer_server_certificate(&call->transfer);
        receive_add_to_body(call, certificate, strlen(certificate));
    }

    const struct login_source *source = &call->calls->source;
    if (call->reply.status == HTTP_STATUS_UNAUTHORIZED && call->traffic != TRAFFIC_ENGINE && source->refused != NULL)
        source->refused(source->context, call->login_serial);
    finish(call);
}

static void start_transfer(struct io_call *call)
{
    CURL *easy = call->transfer.easy;
    curl_easy_setopt(easy, CURLOPT_PRIVATE, call);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, call->curl_error);
    curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, on_about_to_send);
    curl_easy_setopt(easy, CURLOPT_PREREQDATA, call);
    receive_start(call);

    struct pool *pool = call->calls->pools[call->traffic];
    CURLMcode code = pool_add(pool, easy);
    if (code != CURLM_OK) {
        fail(call, curl_multi_strerror(code));
        return;
    }
    call->pool = pool;
    if (call->traffic == TRAFFIC_ENGINE)
        call->calls->engine_pool_used_ms = io_now_ms(call->calls->io);
    call->has_turn = call->traffic == TRAFFIC_API && call->stage == STAGE_QUEUED;
    if (call->has_turn) {
        call->calls->turns_taken++;
        call->account->api_turns++;
        call->account->last_api_turn = ++call->calls->turns_given;
    }
    move_to(call, STAGE_RUNNING);
}

static enum login_state get_login(const struct calls *calls, struct api_login *login, struct error *err)
{
    if (calls->route.server.url == NULL) {
        error_set(err, "no API server is set");
        return LOGIN_FAILED;
    }
    return calls->source.get != NULL ? calls->source.get(calls->source.context, login, err) : LOGIN_READY;
}

/* Accounts take turns. Half of the limit is kept for those with no request under way, since one can take long. */
static struct io_call *next_to_start(const struct calls *calls)
{
    if (calls->stages[STAGE_URGENT] != NULL)
        return calls->stages[STAGE_URGENT];
    int turns_max = calls->io->options.api_calls_max;
    if (calls->turns_taken >= turns_max)
        return NULL;
    struct io_call *next = NULL;
    for (struct io_call *call = calls->stages[STAGE_QUEUED]; call != NULL; call = call->next) {
        const struct io_account *account = call->account;
        bool may_start = account->api_turns == 0 || calls->turns_taken < turns_max / 2 || account_is_common(account);
        if (may_start && (next == NULL || account->last_api_turn < next->account->last_api_turn))
            next = call;
    }
    return next;
}

static void on_dispatch(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    struct calls *calls = context;
    for (struct io_call *call = next_to_start(calls); call != NULL; call = next_to_start(calls)) {
        struct api_login login = {0};
        struct error err;
        enum login_state state = get_login(calls, &login, &err);
        if (state == LOGIN_PENDING)
            return;
        call->login_serial = login.serial;
        if (is_too_late(call))
            fail(call, TOO_LATE);
        else if (state == LOGIN_FAILED ||
                 transfer_to_api(&call->transfer, &calls->route, &login, &call->request, &err) != 0)
            fail(call, err.message);
        else
            start_transfer(call);
    }
}

static struct io_call *call_new(struct io *io, enum traffic traffic, const struct http_request *request,
                                io_reply_fn *on_reply, void *context)
{
    struct io_call *call = mem_alloc(sizeof *call);
    call->calls = io->calls;
    call->account = account_claim(io);
    call->traffic = traffic;
    call->on_reply = on_reply;
    call->context = context;
    call->request = (struct http_request){
        .method = arena_string(&call->arena, request->method),
        .path = arena_string(&call->arena, request->path),
        .body = arena_string(&call->arena, request->body),
        .content_type = arena_string(&call->arena, request->content_type),
        .accept = arena_string(&call->arena, request->accept),
        .websocket = arena_string(&call->arena, request->websocket),
        .timeout_ms = request->timeout_ms > 0 ? request->timeout_ms : TIMEOUT_MS_DEFAULT,
        .reply_bytes_max = request->reply_bytes_max > 0 ? request->reply_bytes_max : io->options.reply_bytes_max,
    };
    call->delivery = loop_require(event_new(io->base, -1, 0, on_delivery, call));
    call->waiter.event = call->delivery;
    call->deadline = loop_require(evtimer_new(io->base, on_deadline, call));
    loop_arm(call->deadline, call->request.timeout_ms);
    DL_APPEND(io->calls->stages[call->stage], call);
    return call;
}

/* The connection cannot be freed from within its own callback, so the call's deadline event ends it. */
static void on_polled(void *context, const struct http_reply *reply)
{
    struct io_call *call = context;
    call->reply = (struct http_reply){.status = reply->status, .failure = arena_string(&call->arena, reply->failure)};
    receive_add_to_body(call, reply->body, reply->body_bytes);
    event_active(call->deadline, 0, 0);
}

static void start_poll(struct io_call *call, const struct io_peer *peer)
{
    struct calls *calls = call->calls;
    if (calls->poll_tls == NULL)
        calls->poll_tls = poll_new_tls_context();
    /* libcurl closes idle connections only when it is given a request, and polls do not go through it. */
    if (calls->engine_pool_used_ms != 0 &&
        io_now_ms(calls->io) - calls->engine_pool_used_ms > calls->io->options.crowded_idle_ms) {
        replace_pool(calls, TRAFFIC_ENGINE);
        calls->engine_pool_used_ms = 0;
    }
    move_to(call, STAGE_RUNNING);
    call->poll = poll_start(call->account, calls->poll_tls, peer, call->request.path, on_polled, call);
}

struct io_call *io_call_engine(struct io *io, const struct io_peer *peer, const struct http_request *request,
                               io_reply_fn *on_reply, void *context)
{
    struct io_call *call = call_new(io, TRAFFIC_ENGINE, request, on_reply, context);
    struct error err;
    if (poll_can_serve(peer, request))
        start_poll(call, peer);
    else if (transfer_to_engine(&call->transfer, peer, io->options.engine_port, &call->request, &err) != 0)
        fail(call, err.message);
    else
        start_transfer(call);
    return call;
}

struct io_call *io_call_api(struct io *io, const struct http_request *request, int64_t start_by_ms,
                            io_reply_fn *on_reply, void *context)
{
    struct io_call *call = call_new(io, TRAFFIC_API, request, on_reply, context);
    call->start_by_ms = start_by_ms;
    if (request->urgent) {
        move_to(call, STAGE_URGENT);
        event_priority_set(call->delivery, PRIORITY_URGENT);
    }
    event_active(io->calls->dispatch, 0, 0);
    return call;
}

struct io_call *io_stream_api(struct io *io, const struct http_request *request, io_data_fn *on_data,
                              io_reply_fn *on_reply, void *context)
{
    struct io_call *call = call_new(io, TRAFFIC_STREAM, request, on_reply, context);
    call->on_data = on_data;
    move_to(call, STAGE_URGENT);
    event_active(io->calls->dispatch, 0, 0);
    return call;
}

void io_call_cancel(struct io_call *call)
{
    if (call == NULL)
        return;
    call->cancelled = true;
    if (!call->delivering)
        call_free(call);
}

int loop_set_api(struct io *io, const struct api_server *server, const struct login_source *source, struct error *err)
{
    if (source != NULL)
        io->calls->source = *source;
    return transfer_route(&io->calls->route, &io->calls->arena, server, err);
}

void loop_login_settled(struct io *io)
{
    event_active(io->calls->dispatch, 0, 0);
}

struct calls *calls_new(struct io *io)
{
    struct calls *calls = mem_alloc(sizeof *calls);
    calls->io = io;
    calls->dispatch = loop_require(event_new(io->base, -1, 0, on_dispatch, calls));
    event_priority_set(calls->dispatch, PRIORITY_URGENT);
    for (enum traffic traffic = 0; traffic < TRAFFIC_COUNT; traffic++)
        calls->pools[traffic] = new_pool(io, traffic);
    return calls;
}

void calls_free(struct calls *calls)
{
    if (calls == NULL)
        return;
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        struct io_call *call;
        struct io_call *next;
        DL_FOREACH_SAFE (calls->stages[stage], call, next)
            call_free(call);
    }
    for (enum traffic traffic = 0; traffic < TRAFFIC_COUNT; traffic++)
        pool_release(calls->pools[traffic]);
    event_free(calls->dispatch);
    SSL_CTX_free(calls->poll_tls);
    arena_free(&calls->arena);
    free(calls);
}

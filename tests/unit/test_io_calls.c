/* Calls and streams of the real loop, against a server on loopback. */
#include "base/text.h"
#include "tests/unit/check.h"
#include "tests/unit/loopback.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { REPLY_BYTES_MAX = 4 << 20 };

/* One TLS server plays both the engine and the API server. One ordinary API call runs at a time. */
struct world {
    struct arena arena;
    struct loopback *server;
    struct io *io;
    struct io_peer peer;
    bool login_pending;
};

static enum login_state get_login(void *context, struct api_login *login, struct error *err)
{
    (void)err;
    const struct world *world = context;
    login->token = "t0ken";
    return world->login_pending ? LOGIN_PENDING : LOGIN_READY;
}

static int set_up(void **state)
{
    struct world *world = *state = mem_alloc(sizeof *world);
    struct test_identity identity = test_identity_new(&world->arena, "node.test");
    struct error err;
    world->server = loopback_start("127.0.0.1", &identity);
    int port = loopback_port(world->server);
    world->io = loop_new(
        &(struct loop_options){
            .engine_port = port, .api_calls_max = 1, .crowded_idle_ms = 1, .reply_bytes_max = REPLY_BYTES_MAX},
        &err);
    world->peer =
        (struct io_peer){.address = "127.0.0.1", .host = "node.test", .tls = true, .ca_pem = identity.cert_pem};
    struct api_server api = {
        .url = arena_printf(&world->arena, "https://127.0.0.1:%d/", port),
        .ca_pem = identity.cert_pem,
        .tls_server_name = "node.test",
    };
    return loop_set_api(world->io, &api, &(struct login_source){.get = get_login, .context = world}, &err);
}

static int tear_down(void **state)
{
    struct world *world = *state;
    loop_free(world->io);
    loopback_free(world->server);
    arena_free(&world->arena);
    free(world);
    return 0;
}

static struct outcome ask_engine(struct world *world, const struct http_request *request)
{
    struct outcome outcome = {.io = world->io};
    io_call_engine(world->io, &world->peer, request, outcome_note, &outcome);
    assert_false(outcome.done);
    outcome_await(&outcome);
    return outcome;
}

static struct outcome get_from_engine(struct world *world, const char *path)
{
    return ask_engine(world, &(struct http_request){.method = "GET", .path = path});
}

static struct io_call *start_get(struct outcome *outcome, const char *path, int64_t start_by_ms)
{
    return io_call_api(outcome->io, &(struct http_request){.method = "GET", .path = path}, start_by_ms, outcome_note,
                       outcome);
}

static void await_requests(struct world *world, int count)
{
    while (loopback_requests(world->server) < count)
        run_loop_for(world->io, 1);
}

static void expect_failure(struct outcome outcome, const char *reason)
{
    assert_int_equal(outcome.status, 0);
    assert_int_equal(outcome.body_bytes, 0);
    assert_false(text_is_empty(outcome.text));
    assert_has(outcome.text, reason);
}

static void an_engine_is_dialled_by_address_with_its_login_and_the_connection_is_kept(void **state)
{
    struct world *world = *state;
    struct test_identity client = test_identity_new(&world->arena, "drover");
    world->peer.user = "user";
    world->peer.password = "pass";
    world->peer.cert_pem = client.cert_pem;
    world->peer.key_pem = client.key_pem;

    struct outcome outcome = ask_engine(world, &(struct http_request){.method = "PUT", .path = "/a?b", .body = "{}"});
    assert_int_equal(outcome.status, 200);
    assert_has(outcome.text, "client: drover\nPUT /a?b HTTP/1.1\r\nHost: node.test:");
    assert_has(outcome.text, "Authorization: Basic dXNlcjpwYXNz\r\n");
    assert_has(outcome.text, "Content-Type: application/json\r\n");
    assert_true(text_ends(outcome.text, "\r\n\r\n{}"));

    outcome = ask_engine(world, &(struct http_request){.method = "POST", .path = "/_flush"});
    assert_has(outcome.text, "Content-Length: 0\r\n");
    assert_int_equal(loopback_connections(world->server), 1);
}

static void a_poll_closes_the_connections_that_have_been_idle(void **state)
{
    struct world *world = *state;
    assert_int_equal(get_from_engine(world, "/").status, 200);
    nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
    world->peer.once = true;
    assert_int_equal(get_from_engine(world, "/").status, 200);
    world->peer.once = false;
    assert_int_equal(get_from_engine(world, "/").status, 200);
    assert_int_equal(loopback_connections(world->server), 3);
}

static void a_poll_resumes_its_session_only_while_the_same_ca_and_name_are_trusted(void **state)
{
    struct world *world = *state;
    world->peer.once = true;
    world->peer.user = "user";
    world->peer.password = "pass";
    const struct io_peer right = world->peer;
    struct outcome outcome = get_from_engine(world, "/a?b");
    assert_true(text_starts(outcome.text, "GET /a?b HTTP/1.1\r\nHost: node.test:"));
    assert_has(outcome.text, "Authorization: Basic dXNlcjpwYXNz\r\n");
    for (int i = 0; i < 3; i++)
        assert_true(text_starts(get_from_engine(world, "/").text, "resumed\n"));
    assert_int_equal(loopback_connections(world->server), 4);

    world->peer.ca_pem = test_identity_new(&world->arena, "node.test").cert_pem;
    expect_failure(get_from_engine(world, "/"), "certificate");
    world->peer = right;
    world->peer.host = "other.test";
    expect_failure(get_from_engine(world, "/"), "certificate");
    assert_int_equal(loopback_requests(world->server), 4);
    world->peer.any_name = true;
    assert_true(text_starts(get_from_engine(world, "/").text, "GET "));
}

static void a_poll_fails_like_any_other_call(void **state)
{
    struct world *world = *state;
    world->peer.once = true;
    assert_int_equal(get_from_engine(world, "/denied").status, 401);
    expect_failure(get_from_engine(world, "/fill/200/900000/900000"), HTTP_TOO_LARGE);
    expect_failure(get_from_engine(world, "/raw/HTTP/1.1_200_OK~Content-Length:_9~~short"), "ended");
    expect_failure(get_from_engine(world, "/raw/nonsense~~"), "ended");
    expect_failure(ask_engine(world, &(struct http_request){.method = "GET", .path = "/hang", .timeout_ms = 50}),
                   "timed out");
    struct outcome cancelled = {.io = world->io};
    io_call_cancel(io_call_engine(world->io, &world->peer, &(struct http_request){.method = "GET", .path = "/"},
                                  outcome_note, &cancelled));
    world->peer.address = "127.0.0.2";
    expect_failure(get_from_engine(world, "/"), "connection");
    assert_false(cancelled.done);
}

static void an_engine_with_another_ca_or_name_gets_no_request(void **state)
{
    struct world *world = *state;
    const struct io_peer right = world->peer;
    assert_int_equal(get_from_engine(world, "/").status, 200);

    world->peer.ca_pem = test_identity_new(&world->arena, "node.test").cert_pem;
    expect_failure(get_from_engine(world, "/"), "certificate");
    world->peer.ca_pem = NULL;
    expect_failure(get_from_engine(world, "/"), "no CA");
    world->peer = right;
    world->peer.host = "other.test";
    expect_failure(get_from_engine(world, "/"), "other.test");
    world->peer = right;
    world->peer.address = "";
    expect_failure(get_from_engine(world, "/"), "no IP address");
    assert_int_equal(loopback_requests(world->server), 1);
}

static void a_handshake_returns_the_certificate_that_the_node_shows(void **state)
{
    struct world *world = *state;
    const char *served = world->peer.ca_pem;
    world->peer.handshake = world->peer.http_port = true;
    assert_string_equal(get_from_engine(world, "/").text, served);
    world->peer.ca_pem = test_identity_new(&world->arena, "node.test").cert_pem;
    expect_failure(get_from_engine(world, "/"), "certificate");
    world->peer.any_certificate = true;
    assert_string_equal(get_from_engine(world, "/").text, served);

    /* A request carries a password, so it goes only to a node that has been verified. */
    world->peer.handshake = false;
    expect_failure(get_from_engine(world, "/"), "certificate");
    assert_int_equal(loopback_requests(world->server), 0);
}

static void an_engine_is_reached_over_ipv6(void **state)
{
    (void)state;
    struct loopback *server = loopback_start("::1", NULL);
    if (server == NULL) {
        skip();
        return;
    }
    struct error err;
    struct world world = {.peer = {.address = "::1", .host = "node.test"}};
    world.io = loop_new(&(struct loop_options){.engine_port = loopback_port(server)}, &err);
    assert_int_equal(get_from_engine(&world, "/").status, 200);
    loop_free(world.io);
    loopback_free(server);
}

static void proxy_variables_do_not_apply_to_engines_or_loopback(void **state)
{
    struct world *world = *state;
    struct loopback *proxy = loopback_start("127.0.0.1", NULL);
    unsetenv("no_proxy");
    unsetenv("NO_PROXY");
    setenv("https_proxy", arena_printf(&world->arena, "http://127.0.0.1:%d", loopback_port(proxy)), 1);
    assert_int_equal(get_from_engine(world, "/").status, 200);
    assert_int_equal(outcome_of_get(world->io, "/").status, 200);
    assert_int_equal(loopback_connections(proxy), 0);
    unsetenv("https_proxy");
    loopback_free(proxy);
}

static void a_reply_that_is_cut_short_is_no_reply(void **state)
{
    expect_failure(get_from_engine(*state, "/raw/HTTP/1.1_200_OK~Content-Length:_9~~{}"), "");
    expect_failure(get_from_engine(*state, "/raw/HTTP/1.1_200_OK~Transfer-Encoding:_chunked~~2~{}~"), "");
    expect_failure(get_from_engine(*state, "/raw/HTTP/1.1_200_OK~Server:_x~"), "");
    expect_failure(get_from_engine(*state, "/raw/nonsense"), "");
}

static void redirects_and_throttling_are_left_to_the_caller(void **state)
{
    assert_int_equal(get_from_engine(*state, "/raw/HTTP/1.1_302_X~Location:_/b~Content-Length:_0~~").status, 302);
    struct outcome outcome = get_from_engine(*state, "/raw/HTTP/1.1_429_X~Retry-After:_7~Content-Length:_4~~slow");
    assert_int_equal(outcome.status, 429);
    assert_int_equal(outcome.retry_after_s, 7);
    assert_string_equal(outcome.text, "slow");
}

static void large_bodies_go_at_once_and_large_replies_are_bounded(void **state)
{
    struct world *world = *state;
    char *body = memset(arena_alloc(&world->arena, REPLY_BYTES_MAX + 1), 'x', REPLY_BYTES_MAX);
    struct http_request request = {.method = "POST", .path = "/", .body = body + REPLY_BYTES_MAX / 2};
    struct outcome outcome = ask_engine(world, &request);
    assert_true(outcome.body_bytes > REPLY_BYTES_MAX / 2);
    assert_lacks(outcome.text, "Expect");

    request.body = body;
    expect_failure(ask_engine(world, &request), HTTP_TOO_LARGE ": the limit is 4 MiB");
}

static void a_silent_server_times_out_and_later_calls_work(void **state)
{
    struct world *world = *state;
    struct http_request request = {.method = "GET", .path = "/hang", .timeout_ms = 100};
    expect_failure(ask_engine(world, &request), "timed out");

    struct outcome outcome = {.io = world->io};
    io_call_api(world->io, &request, 0, outcome_note, &outcome);
    outcome_await(&outcome);
    expect_failure(outcome, "timed out");
    outcome = outcome_of_get(world->io, "/api");
    assert_has(outcome.text, "GET /api HTTP/1.1\r\nHost: 127.0.0.1:");
    assert_has(outcome.text, "Authorization: Bearer t0ken\r\n");
}

static void calls_queue_in_order_and_urgent_ones_pass_them(void **state)
{
    struct world *world = *state;
    struct outcome stuck = {.io = world->io}, first = stuck, dropped = stuck, second = stuck;
    struct io_call *stuck_call = start_get(&stuck, "/hang", 0);
    start_get(&first, "/namespaces/leases/pods", 0);
    struct io_call *dropped_call = start_get(&dropped, "/dropped", 0);
    start_get(&second, "/second", 0);
    await_requests(world, 1);

    struct outcome urgent = {.io = world->io};
    io_call_api(world->io, &(struct http_request){.method = "GET", .path = "/", .urgent = true}, 0, outcome_note,
                &urgent);
    outcome_await(&urgent);
    assert_int_equal(urgent.status, 200);
    assert_int_equal(loopback_requests(world->server), 2);
    io_call_cancel(dropped_call);
    io_call_cancel(stuck_call);
    outcome_await(&first);
    assert_false(second.done);
    outcome_await(&second);
    assert_false(stuck.done || dropped.done);
    assert_int_equal(loopback_requests(world->server), 4);
}

static void a_request_is_not_sent_if_its_login_comes_too_late(void **state)
{
    struct world *world = *state;
    struct outcome late = {.io = world->io}, patient = late;
    world->login_pending = true;
    start_get(&late, "/late", io_now_ms(world->io) + 10);
    start_get(&patient, "/patient", 0);
    run_loop_for(world->io, 20);

    world->login_pending = false;
    loop_login_settled(world->io);
    outcome_await(&patient);
    expect_failure(late, "time to start had passed");
    assert_int_equal(loopback_requests(world->server), 1);
}

static void a_request_is_not_resent_after_its_time_to_start(void **state)
{
    struct world *world = *state;
    struct outcome outcome = {.io = world->io};
    /* libcurl resends only when a connection that it had kept dies. */
    assert_int_equal(outcome_of_get(world->io, "/").status, 200);
    start_get(&outcome, "/drop", io_now_ms(world->io) + 500);
    run_loop_for(world->io, 510);

    loopback_release(world->server);
    outcome_await(&outcome);
    expect_failure(outcome, "time to start had passed");
    assert_true(loopback_requests(world->server) <= 2);
}

struct listener {
    struct outcome outcome; /* first, for outcome_note() */
    struct io_call *call;
    char heard[32];
    struct outcome *follow_up; /* if set, the first data cancels the stream and starts this */
};

static void on_data(void *context, const char *data, size_t bytes)
{
    struct listener *listener = context;
    if (listener->follow_up != NULL) {
        io_call_cancel(listener->call);
        start_get(listener->follow_up, "/next", 0);
    }
    size_t length = strlen(listener->heard);
    snprintf(listener->heard + length, sizeof listener->heard - length, "%.*s", (int)bytes, data);
}

static void listen_to(struct world *world, struct listener *listener, const char *path)
{
    listener->outcome.io = world->io;
    listener->call = io_stream_api(world->io, &(struct http_request){.method = "GET", .path = path}, on_data,
                                   outcome_note, listener);
}

static void a_stream_delivers_only_a_200_body_and_before_its_end(void **state)
{
    struct listener good = {0}, gone = {0};
    listen_to(*state, &good, "/raw/HTTP/1.1_200_OK~Transfer-Encoding:_chunked~~1~a~1~b~0~~");
    listen_to(*state, &gone, "/raw/HTTP/1.1_410_X~Content-Length:_4~~gone");
    outcome_await(&good.outcome);
    assert_string_equal(good.heard, "ab");
    assert_int_equal(good.outcome.status, 200);
    assert_int_equal(good.outcome.body_bytes, 0);
    outcome_await(&gone.outcome);
    assert_string_equal(gone.heard, "");
    assert_string_equal(gone.outcome.text, "gone");
}

static void a_stream_takes_no_turn_and_may_cancel_itself(void **state)
{
    struct world *world = *state;
    struct outcome next = {.io = world->io};
    struct listener endless = {0}, quitter = {.follow_up = &next};
    listen_to(world, &endless, "/stream");
    listen_to(world, &quitter, "/raw/HTTP/1.1_200_OK~Content-Length:_3~~bye");
    outcome_await(&next);
    assert_int_equal(next.status, 200);
    assert_string_equal(quitter.heard, "bye");
    assert_false(quitter.outcome.done || endless.outcome.done);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(an_engine_is_dialled_by_address_with_its_login_and_the_connection_is_kept),
        TEST(a_poll_closes_the_connections_that_have_been_idle),
        TEST(a_poll_resumes_its_session_only_while_the_same_ca_and_name_are_trusted),
        TEST(a_poll_fails_like_any_other_call),
        TEST(an_engine_with_another_ca_or_name_gets_no_request),
        TEST(a_handshake_returns_the_certificate_that_the_node_shows),
        TEST(an_engine_is_reached_over_ipv6),
        TEST(proxy_variables_do_not_apply_to_engines_or_loopback),
        TEST(a_reply_that_is_cut_short_is_no_reply),
        TEST(redirects_and_throttling_are_left_to_the_caller),
        TEST(large_bodies_go_at_once_and_large_replies_are_bounded),
        TEST(a_silent_server_times_out_and_later_calls_work),
        TEST(calls_queue_in_order_and_urgent_ones_pass_them),
        TEST(a_request_is_not_sent_if_its_login_comes_too_late),
        TEST(a_request_is_not_resent_after_its_time_to_start),
        TEST(a_stream_delivers_only_a_200_body_and_before_its_end),
        TEST(a_stream_takes_no_turn_and_may_cancel_itself),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* How clusters share the loop, the worker thread, the API server and the memory for replies. */
#include "base/text.h"
#include "operator/io/account.h"
#include "tests/unit/check.h"
#include "tests/unit/loopback.h"

#include <stdatomic.h>
#include <unistd.h>

enum { MEBIBYTE = 1 << 20, API_CALLS_MAX = 4 };

static struct io *io;
static struct loopback *server;
static struct io_account *common, *hog, *neighbour;
static struct buf order;

static int set_up(void **state)
{
    (void)state;
    struct error err;
    server = loopback_start("127.0.0.1", NULL);
    io = loop_new(&(struct loop_options){.engine_port = loopback_port(server),
                                         .api_calls_max = API_CALLS_MAX,
                                         .engine_bytes_max = 4 * MEBIBYTE},
                  &err);
    hog = io_account_new(io);
    neighbour = io_account_new(io);
    common = io_account_use(hog);
    char url[64];
    (void)snprintf(url, sizeof(url), "http://127.0.0.1:%d", loopback_port(server));
    return loop_set_api(io, &(struct api_server){.url = url}, NULL, &err);
}

static int tear_down(void **state)
{
    (void)state;
    io_account_use(common);
    io_account_release(hog);
    io_account_release(neighbour);
    loop_free(io);
    loopback_free(server);
    buf_free(&order);
    return 0;
}

static void await_order(size_t length)
{
    while (order.length < length)
        run_loop_for(io, 1);
}

static void note(void *letter)
{
    buf_add_text(&order, letter);
}

static void burn(int64_t us)
{
    for (int64_t until_us = thread_time_us() + us; thread_time_us() < until_us;) {
    }
}

static void overdraw(void *letter)
{
    burn(150000);
    note(letter);
}

static struct io_timer *start_timer(struct io_account *account, void (*on_time)(void *), const char *letter)
{
    io_account_use(account);
    struct io_timer *timer = io_timer_new(io, on_time, (void *)letter);
    io_account_use(common);
    io_timer_set(timer, 0);
    return timer;
}

static void an_account_that_has_used_the_loop_up_goes_last(void **state)
{
    (void)state;
    struct io_timer *slow = start_timer(hog, overdraw, "H");
    await_order(1);
    hog->credit_us = -500000; /* so that it is still in debt however slowly the test runs */
    struct io_timer *timers[] = {slow, start_timer(hog, note, "h"), start_timer(hog, note, "x"),
                                 start_timer(neighbour, note, "n")};
    await_order(2);
    io_timer_stop(timers[2]);
    await_order(3);
    assert_true(text_starts(buf_text(&order), "Hnh"));
    for (size_t i = 0; i < COUNT_OF(timers); i++)
        io_timer_free(timers[i]);
}

static void a_callback_is_charged_to_its_account(void **state)
{
    (void)state;
    struct io_timer *slow = start_timer(hog, overdraw, "H");
    await_order(1);
    assert_true(hog->credit_us < 0 && neighbour->credit_us > 0);
    io_timer_free(slow);
}

static void an_urgent_timer_goes_first(void **state)
{
    (void)state;
    struct io_timer *first = start_timer(neighbour, note, "n");
    struct io_timer *urgent = start_timer(common, note, "u");
    io_timer_make_urgent(urgent);
    usleep(1000);
    await_order(2);
    assert_string_equal(buf_text(&order), "un");
    io_timer_free(first);
    io_timer_free(urgent);
}

static atomic_bool all_queued;

static void work(void *letter)
{
    (void)letter;
    while (!all_queued)
        usleep(100);
}

static void note_job(void *letter, bool cancelled)
{
    (void)cancelled;
    note(letter);
}

static void a_job_waits_for_at_most_one_of_another_account(void **state)
{
    (void)state;
    for (int i = 0; i < 5; i++)
        io_job_start(io, work, note_job, "h");
    io_account_use(neighbour);
    io_job_start(io, work, note_job, "n");
    all_queued = true;
    await_order(6);
    assert_string_equal(buf_text(&order), "hnhhhh");
}

static void a_request_does_not_queue_behind_those_of_another_account(void **state)
{
    (void)state;
    struct outcome stuck = {.io = io};
    const struct http_request request = {.method = "GET", .path = "/hang/namespaces/leases/leases-es-http"};
    for (int i = 0; i < 20; i++)
        io_call_api(io, &request, 0, outcome_note, &stuck);
    while (loopback_requests(server) < API_CALLS_MAX / 2)
        run_loop_for(io, 1);
    io_account_use(neighbour);
    assert_int_equal(outcome_of_get(io, "/").status, 200);
    assert_int_equal(loopback_requests(server), API_CALLS_MAX / 2 + 1);
    assert_false(stuck.done);
}

static void ask_engine(struct outcome *outcome, const char *path)
{
    *outcome = (struct outcome){.io = io};
    io_call_engine(io, &(struct io_peer){.address = "127.0.0.1"}, &(struct http_request){.method = "GET", .path = path},
                   outcome_note, outcome);
}

static void only_the_start_of_an_engines_error_is_read(void **state)
{
    (void)state;
    struct outcome outcome;
    ask_engine(&outcome, "/fill/500/3000000/3000000");
    outcome_await(&outcome);
    assert_int_equal(outcome.status, 500);
    assert_int_equal(outcome.body_bytes, 64 << 10);
}

static void a_reply_that_stalls_makes_way_for_one_that_arrives(void **state)
{
    (void)state;
    struct outcome stalled;
    struct outcome brisk;
    ask_engine(&stalled, "/fill/200/3500000/3400000");
    run_loop_for(io, 300);
    io_account_use(neighbour);
    for (int i = 0; i < 3; i++) {
        ask_engine(&brisk, "/fill/200/3000000/3000000");
        outcome_await(&brisk);
        assert_int_equal(brisk.body_bytes, 3000000);
    }
    assert_true(stalled.done);
    assert_has(stalled.text, HTTP_TOO_LARGE ": the replies of all engines may take 4 MiB");
}

static void a_reply_does_not_make_way_for_a_much_larger_one(void **state)
{
    (void)state;
    struct outcome modest;
    struct outcome huge;
    ask_engine(&modest, "/fill/200/1100000/1000000");
    run_loop_for(io, 500);
    io_account_use(neighbour);
    ask_engine(&huge, "/fill/200/4100000/4100000");
    outcome_await(&huge);
    assert_has(huge.text, HTTP_TOO_LARGE);
    assert_false(modest.done);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(an_account_that_has_used_the_loop_up_goes_last),
        TEST(a_callback_is_charged_to_its_account),
        TEST(an_urgent_timer_goes_first),
        TEST(a_job_waits_for_at_most_one_of_another_account),
        TEST(a_request_does_not_queue_behind_those_of_another_account),
        TEST(only_the_start_of_an_engines_error_is_read),
        TEST(a_reply_does_not_make_way_for_a_much_larger_one),
        TEST(a_reply_that_stalls_makes_way_for_one_that_arrives),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

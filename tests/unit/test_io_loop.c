/* The real loop's timers, jobs, signals and commands, and its server for probes. */
#include "operator/io/command.h"
#include "operator/io/server.h"
#include "tests/unit/check.h"
#include "tests/unit/loopback.h"

#include <netinet/in.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static int set_up(void **state)
{
    struct error err;
    *state = loop_new(&(struct loop_options){0}, &err);
    return *state != NULL ? 0 : -1;
}

static int tear_down(void **state)
{
    loop_free(*state);
    return 0;
}

struct alarm {
    struct io *io;
    struct io_timer *timer;
    int64_t rang_at_ms;
};

static void ring_once(void *context)
{
    struct alarm *alarm = context;
    alarm->rang_at_ms = io_now_ms(alarm->io);
    io_timer_free(alarm->timer);
}

static void a_timer_obeys_its_last_setting_and_may_free_itself(void **state)
{
    struct alarm moved = {.io = *state}, stopped = moved;
    moved.timer = io_timer_new(*state, ring_once, &moved);
    stopped.timer = io_timer_new(*state, ring_once, &stopped);
    int64_t start_ms = io_now_ms(*state);
    io_timer_set(moved.timer, 0);
    io_timer_set(moved.timer, 30);
    io_timer_set(stopped.timer, -1);
    io_timer_stop(stopped.timer);
    run_loop_for(*state, 50);
    assert_true(moved.rang_at_ms >= start_ms + 30);
    assert_int_equal(stopped.rang_at_ms, 0);
    io_timer_free(stopped.timer);
}

struct chore {
    pthread_t worked_on;
    int endings;
    bool cancelled;
};

static void do_chore(void *data)
{
    struct chore *chore = data;
    chore->worked_on = pthread_self();
}

static void end_chore(void *data, bool cancelled)
{
    struct chore *chore = data;
    chore->endings++;
    chore->cancelled = cancelled;
}

static void every_job_ends_once_whether_run_cancelled_or_abandoned(void **state)
{
    struct chore cancelled = {0}, run = {.worked_on = pthread_self()}, abandoned = {0};
    io_job_cancel(io_job_start(*state, do_chore, end_chore, &cancelled));
    io_job_start(*state, do_chore, end_chore, &run);
    while (run.endings == 0)
        run_loop_for(*state, 1);
    io_job_start(*state, do_chore, end_chore, &abandoned);
    loop_free(*state);
    *state = NULL;

    assert_false(pthread_equal(run.worked_on, pthread_self()));
    assert_true(run.endings == 1 && !run.cancelled);
    assert_true(cancelled.endings == 1 && cancelled.cancelled);
    assert_true(abandoned.endings == 1 && abandoned.cancelled);
}

static void stop(void *context)
{
    loop_stop(context);
}

static void the_first_signal_reaches_the_loop_and_the_second_exits(void **state)
{
    (void)state;
    pid_t child = fork();
    if (child == 0) {
        struct error err;
        struct io *io = loop_new(&(struct loop_options){0}, &err);
        alarm(30);
        loop_catch_signals(io, stop, io, &err);
        raise(SIGTERM);
        loop_run(io, &err);
        raise(SIGINT);
        _exit(0);
    }
    int status = 0;
    waitpid(child, &status, 0);
    assert_true(WIFEXITED(status));
    assert_int_equal(WEXITSTATUS(status), 128 + SIGINT);
}

static void note_command(void *context, const struct buf *output, const char *failure)
{
    outcome_note(context,
                 &(struct http_reply){.status = failure == NULL, .body = buf_text(output), .failure = failure});
}

static struct outcome run_script(struct io *io, const char *script, int timeout_ms)
{
    struct command_options options = {
        .program = "sh",
        .arguments = {.items = (const char *[]){"-c", script}, .count = 2},
        .environment = {.items = (const char *[]){"HOME=elsewhere"}, .count = 1},
        .timeout_ms = timeout_ms,
        .output_bytes_max = 100,
    };
    struct outcome outcome = {.io = io};
    struct error err;
    assert_non_null(command_start(io, &options, note_command, &outcome, &err));
    outcome_await(&outcome);
    return outcome;
}

static void a_command_is_bounded_in_time_and_output(void **state)
{
    assert_string_equal(run_script(*state, "echo $HOME", 30000).text, "elsewhere\n");
    assert_string_equal(run_script(*state, "exit 3", 30000).text, "exited with status 3");
    assert_string_equal(run_script(*state, "yes", 30000).text, "printed more than 100 bytes");
    assert_string_equal(run_script(*state, "sleep 60", 20).text, "did not finish in time");
}

static int write_page(void *context, struct buf *body)
{
    buf_add_text(body, context);
    return 503;
}

static struct server *start_server(struct io *io)
{
    static const struct server_page pages[] = {{.path = "/readyz", .write = write_page}};
    struct server_options options = {.loopback_only = true, .pages = pages, .page_count = 1, .context = "not yet"};
    struct error err;
    struct server *server = server_start(io, &options, &err);
    char url[64];
    snprintf(url, sizeof url, "http://127.0.0.1:%d", server_port(server));
    assert_int_equal(loop_set_api(io, &(struct api_server){.url = url}, NULL, &err), 0);
    return server;
}

static void the_server_answers_for_its_pages_only(void **state)
{
    struct server *server = start_server(*state);
    struct outcome outcome = outcome_of_get(*state, "/readyz?verbose");
    assert_int_equal(outcome.status, 503);
    assert_string_equal(outcome.text, "not yet");
    assert_int_equal(outcome_of_get(*state, "/other").status, 404);

    struct error err;
    assert_null(
        server_start(*state, &(struct server_options){.port = server_port(server), .loopback_only = true}, &err));
    assert_has(err.message, "in use");
    server_free(server);
}

static void idle_clients_are_dropped_oldest_first_and_block_no_probe(void **state)
{
    struct server *server = start_server(*state);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons((uint16_t)server_port(server))};
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    int clients[100];
    for (size_t i = 0; i < COUNT_OF(clients); i++) {
        clients[i] = socket(AF_INET, SOCK_STREAM, 0);
        assert_int_equal(connect(clients[i], (struct sockaddr *)&address, sizeof address), 0);
        run_loop_for(*state, 1);
    }
    assert_int_equal(outcome_of_get(*state, "/readyz").status, 503);
    char byte;
    assert_true(recv(clients[0], &byte, 1, MSG_DONTWAIT) >= 0);
    assert_int_equal(recv(clients[COUNT_OF(clients) - 1], &byte, 1, MSG_DONTWAIT), -1);
    for (size_t i = 0; i < COUNT_OF(clients); i++)
        close(clients[i]);
    server_free(server);
}

static void a_descriptor_that_follows_a_probe_is_heard(void **state)
{
    struct server *server = start_server(*state);
    assert_int_equal(outcome_of_get(*state, "/readyz").status, 503);
    run_loop_for(*state, 20);
    int lowest_free = dup(0); /* the client's, so that the worker gets the number after it */
    struct chore chore = {0};
    io_job_start(*state, do_chore, end_chore, &chore);
    for (int tries = 0; tries < 500 && chore.endings == 0; tries++)
        run_loop_for(*state, 10);
    assert_int_equal(chore.endings, 1);
    close(lowest_free);
    server_free(server);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_timer_obeys_its_last_setting_and_may_free_itself),
        TEST(every_job_ends_once_whether_run_cancelled_or_abandoned),
        TEST(the_first_signal_reaches_the_loop_and_the_second_exits),
        TEST(a_command_is_bounded_in_time_and_output),
        TEST(a_descriptor_that_follows_a_probe_is_heard),
        TEST(the_server_answers_for_its_pages_only),
        TEST(idle_clients_are_dropped_oldest_first_and_block_no_probe),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

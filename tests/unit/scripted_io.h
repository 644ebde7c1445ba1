/* The API server's half of operator/io/io.h, for a test that plays the server and moves the clock by hand. It defines
 * that interface's functions, so one file of a program includes it. It allows one call at a time. */
#ifndef TESTS_UNIT_SCRIPTED_IO_H
#define TESTS_UNIT_SCRIPTED_IO_H

#include "base/log.h"
#include "base/text.h"
#include "operator/io/io.h"
#include "tests/unit/check.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct io_call {
    struct io *io;
    struct arena arena;
    struct http_request request;
    io_data_fn *on_data;
    io_reply_fn *on_reply;
    void *context;
};

struct io_timer {
    struct io *io; /* NULL while the slot is free */
    void (*on_time)(void *context);
    void *context;
    bool set, urgent;
    int64_t due_ms;
};

struct io {
    int64_t now_ms;
    uint8_t random; /* every random byte */
    struct io_call *call;
    struct io_timer timers[4];
};

#define SCRIPT_WALL_MS INT64_C(1893456000000) /* 2030-01-01T00:00:00Z, when now_ms is 0 */

int64_t io_now_ms(struct io *io)
{
    return io->now_ms;
}

int64_t io_wall_ms(struct io *io)
{
    return SCRIPT_WALL_MS + io->now_ms;
}

void io_random(struct io *io, void *out, size_t bytes)
{
    memset(out, io->random, bytes);
}

struct io_call *io_stream_api(struct io *io, const struct http_request *request, io_data_fn *on_data,
                              io_reply_fn *on_reply, void *context)
{
    assert_null(io->call);
    struct io_call *call = mem_alloc(sizeof(*call));
    *call = (struct io_call){.io = io, .on_data = on_data, .on_reply = on_reply, .context = context};
    call->request.method = arena_string(&call->arena, request->method);
    call->request.path = arena_string(&call->arena, request->path);
    call->request.body = arena_string(&call->arena, request->body);
    call->request.timeout_ms = request->timeout_ms;
    call->request.reply_bytes_max = request->reply_bytes_max;
    call->request.urgent = request->urgent;
    io->call = call;
    return call;
}

struct io_call *io_call_api(struct io *io, const struct http_request *request, int64_t start_by_ms,
                            io_reply_fn *on_reply, void *context)
{
    assert_int_equal(start_by_ms, 0);
    return io_stream_api(io, request, NULL, on_reply, context);
}

void io_call_cancel(struct io_call *call)
{
    if (call == NULL)
        return;
    call->io->call = NULL;
    arena_free(&call->arena);
    free(call);
}

struct io_timer *io_timer_new(struct io *io, void (*on_time)(void *context), void *context)
{
    size_t slot = 0;
    while (slot < COUNT_OF(io->timers) - 1 && io->timers[slot].io != NULL)
        slot++;
    assert_null(io->timers[slot].io);
    io->timers[slot] = (struct io_timer){.io = io, .on_time = on_time, .context = context};
    return &io->timers[slot];
}

void io_timer_set(struct io_timer *timer, int64_t delay_ms)
{
    timer->set = true;
    timer->due_ms = timer->io->now_ms + delay_ms;
}

void io_timer_make_urgent(struct io_timer *timer)
{
    timer->urgent = true;
}

void io_timer_stop(struct io_timer *timer)
{
    timer->set = false;
}

void io_timer_free(struct io_timer *timer)
{
    if (timer != NULL)
        *timer = (struct io_timer){0};
}

/* The timer that is due first, or NULL. */
static inline struct io_timer *script_next_timer(struct io *io)
{
    struct io_timer *next = NULL;
    for (size_t i = 0; i < COUNT_OF(io->timers); i++) {
        if (io->timers[i].set && (next == NULL || io->timers[i].due_ms < next->due_ms))
            next = &io->timers[i];
    }
    return next;
}

/* Runs timers as their times come. To pause the process instead, add to now_ms. */
static inline void script_advance(struct io *io, int64_t ms)
{
    int64_t until_ms = io->now_ms + ms;
    for (struct io_timer *timer; (timer = script_next_timer(io)) != NULL && timer->due_ms <= until_ms;) {
        io->now_ms = timer->due_ms > io->now_ms ? timer->due_ms : io->now_ms;
        timer->set = false;
        timer->on_time(timer->context);
    }
    io->now_ms = until_ms;
}

/* Advances until a call is open, and returns how long that took. */
static inline int64_t script_await_call(struct io *io)
{
    int64_t from_ms = io->now_ms;
    for (struct io_timer *timer; io->call == NULL && (timer = script_next_timer(io)) != NULL;)
        script_advance(io, timer->due_ms > io->now_ms ? timer->due_ms - io->now_ms : 0);
    assert_non_null(io->call);
    return io->now_ms - from_ms;
}

static inline struct http_request script_request(const struct io *io)
{
    return io->call != NULL ? io->call->request : (struct http_request){.method = "no call", .path = "no call"};
}

static inline void script_reply_with(struct io *io, struct http_reply reply)
{
    if (io->call == NULL) {
        fail_msg("there is no call to answer");
        return;
    }
    io_reply_fn *on_reply = io->call->on_reply;
    void *context = io->call->context;
    io_call_cancel(io->call);
    reply.body = text_or(reply.body, "");
    reply.body_bytes = strlen(reply.body);
    on_reply(context, &reply);
}

static inline void script_reply(struct io *io, int status, const char *body)
{
    script_reply_with(io, (struct http_reply){.status = status, .body = body});
}

/* From a block of exactly that size, so that the sanitizer sees a read past its end or after the call. */
static inline void script_send(struct io *io, const char *data, size_t bytes)
{
    if (io->call == NULL || io->call->on_data == NULL) {
        fail_msg("there is no stream to send to");
        return;
    }
    char *copy = memcpy(mem_alloc(bytes), data, bytes);
    io->call->on_data(io->call->context, copy, bytes);
    free(copy);
}

static inline bool script_is_idle(const struct io *io)
{
    bool idle = io->call == NULL;
    for (size_t i = 0; i < COUNT_OF(io->timers); i++)
        idle = idle && io->timers[i].io == NULL;
    return idle;
}

static struct {
    int count;
    char last[2048];
} script_warnings;

/* For log_set_sink(). */
static inline void script_log(enum log_level level, const char *subject, const char *message)
{
    if (level < LOG_WARNING)
        return;
    script_warnings.count++;
    (void)snprintf(script_warnings.last, sizeof(script_warnings.last), "%s: %s", subject, message);
}

#endif

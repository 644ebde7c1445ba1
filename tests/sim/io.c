/* operator/io/io.h, simulated. A request that has gone out still lands after its process has died. */
#include "tests/sim/sim.h"

#include "tests/sim/snapshots.h"

#include <string.h>

int64_t io_now_ms(struct io *io)
{
    (void)io;
    return sim.now_ms;
}

int64_t io_wall_ms(struct io *io)
{
    return WALL_START_MS + sim.now_ms + io->clock_offset_ms;
}

void io_random(struct io *io, void *out, size_t bytes)
{
    (void)io;
    for (size_t i = 0; i < bytes; i++)
        ((unsigned char *)out)[i] = (unsigned char)sim_between(0, 255);
}

/* A paused process hears everything late, and in order. */
static bool is_put_off(const struct io *io, void (*run)(void *data), void *data)
{
    if (io->paused_until_ms > sim.now_ms)
        sim_after(io->paused_until_ms - sim.now_ms, run, data);
    return io->paused_until_ms > sim.now_ms;
}

static void deliver_reply(void *data)
{
    struct io_call *call = data;
    if (call->over || is_put_off(call->io, deliver_reply, call))
        return;
    call->over = true;
    if (call->address != NULL && strstr(call->request.path, "wait_for") == NULL)
        call->io->read_ended_ms = sim.now_ms;
    call->on_reply(call->context, &call->reply);
}

static bool is_write(const struct io_call *call)
{
    return !text_equal(call->request.method, "GET");
}

static void time_out(void *data)
{
    struct io_call *call = data;
    if (call->over)
        return;
    call->answered = true;
    call->reply = (struct http_reply){.body = "", .failure = "it timed out"};
    deliver_reply(call);
}

/* Returns for how long the request or its reply is held up. Its sender may give up before that. */
static int64_t stall(struct io_call *call, int64_t most_ms)
{
    int64_t delay_ms = sim_between(2500, most_ms);
    int64_t left_ms = call->sent_ms + call->request.timeout_ms - sim.now_ms;
    sim.counts.faults++;
    sim_trace("FAULT: %s %.90s takes %.3f s", call->request.method, call->request.path, (double)delay_ms / 1000);
    sim_after(sim_chance(200) ? sim_between(0, delay_ms) : left_ms > 0 ? left_ms : 0, time_out, call);
    if (sim.stalled_until_ms < sim.now_ms + delay_ms)
        sim.stalled_until_ms = sim.now_ms + delay_ms;
    return delay_ms;
}

void call_answer(struct io_call *call, int status, const char *body)
{
    if (call->answered)
        return;
    call->answered = true;
    if (status != 0 && call->on_data == NULL && sim_chance(sim.weather.lost_replies)) {
        sim.counts.faults++;
        sim_trace("FAULT: the reply to %s %.90s is lost or cut short", call->request.method, call->request.path);
        status = sim_chance(500) ? 0 : status;
        body = arena_copy(&sim.arena, body, (size_t)sim_between(0, (int64_t)strlen(body)) * 9 / 10);
    }
    call->reply = (struct http_reply){status,
                                      status != 0 ? body : "",
                                      status != 0 ? strlen(body) : 0,
                                      status == 429 ? 1 : 0,
                                      status == 0 ? "the connection broke" : NULL,
                                      sim.queued_ms};
    bool stalls = call->on_data == NULL && sim_chance(sim.weather.stalled_requests);
    sim_after(stalls ? stall(call, SECONDS(60)) : sim_between(1, 8), deliver_reply, call);
}

void call_send(struct io_call *call, const char *data)
{
    size_t bytes = strlen(data);
    size_t first = sim_chance(100) ? (size_t)sim_between(0, (int64_t)bytes) : 0;
    if (first > 0 && !call->over)
        call->on_data(call->context, data, first);
    if (!call->over)
        call->on_data(call->context, data + first, bytes - first);
}

static void arrive(void *data)
{
    struct io_call *call = data;
    sim.is_late_write = call->stalled && is_write(call) && (call->over || process_leader() != call->io);
    if (sim.is_late_write) {
        sim_trace("FAULT: %s %.90s lands late", call->request.method, call->request.path);
        sim.late_write_ms = sim.now_ms;
        if (strstr(call->request.path, "/leases") == NULL && strstr(call->request.path, "/events") == NULL)
            nature_changed(true);
    }
    if (call->start_by_ms > 0 && call->sent_ms >= call->start_by_ms) {
        call_answer(call, 0, "");
    } else if (sim_chance(sim.weather.refusals)) {
        const int statuses[] = {0, 429, 500, 503, is_write(call) ? 409 : 504};
        int status = statuses[sim_between(0, COUNT_OF(statuses) - 1)];
        sim.counts.faults++;
        sim_trace("FAULT: %d for %s %.90s", status, call->request.method, call->request.path);
        call_answer(call, status, status == 429 ? "Too many requests" : "{}");
    } else if (call->handshake) {
        call_answer(call, is_reachable(&sim.world, mirror_node_at(call->address)) ? 200 : 0, "");
    } else if (call->address != NULL) {
        engine_serve(call);
    } else {
        node_mask members = is_write(call) ? snapshots_members() : 0;
        api_serve(call);
        snapshots_check_stops(call->io, members);
    }
    sim.is_late_write = false;
}

static struct io_call *start(struct io *io, const struct http_request *request, io_reply_fn *on_reply, void *context)
{
    struct io_call *call = arena_alloc(&sim.arena, sizeof(*call));
    *call = (struct io_call){.io = io, .request = *request, .sent_ms = sim.now_ms, .on_reply = on_reply};
    call->context = context;
    call->request.path = arena_string(&sim.arena, request->path);
    call->request.body = arena_string(&sim.arena, request->body);
    int64_t delay_ms = sim.slow != NULL && is_write(call) && strstr(request->path, sim.slow) != NULL ? SECONDS(4) : 0;
    sim.slow_writes += delay_ms > 0;
    /* A server drops a write that it has not begun after 30 s. A read may be held up for longer. */
    call->stalled = strstr(request->path, "watch=") == NULL && sim_chance(sim.weather.stalled_requests);
    if (call->stalled)
        delay_ms = stall(call, SECONDS(is_write(call) ? 27 : 60));
    if (sim.late != NULL && is_write(call) && strstr(request->path, sim.late) != NULL) {
        sim.late = NULL;
        call->stalled = true;
        delay_ms = SECONDS(20);
        sim_after(SECONDS(1), time_out, call);
    }
    sim_after(delay_ms + (sim_chance(sim.weather.slow_requests) ? sim_between(100, 2500) : sim_between(1, 8)), arrive,
              call);
    return call;
}

struct io_call *io_call_engine(struct io *io, const struct io_peer *peer, const struct http_request *request,
                               io_reply_fn *on_reply, void *context)
{
    struct io_call *call = start(io, request, on_reply, context);
    call->address = arena_string(&sim.arena, peer->address);
    call->user = arena_string(&sim.arena, peer->user);
    call->password = arena_string(&sim.arena, peer->password);
    call->handshake = peer->handshake;
    if (text_starts(request->path, "/_cluster/health") && strstr(request->path, "wait_for") == NULL &&
        io->read_ended_ms != sim.now_ms)
        io->read_began_ms = sim.now_ms;
    return call;
}

struct io_call *io_call_api(struct io *io, const struct http_request *request, int64_t start_by_ms,
                            io_reply_fn *on_reply, void *context)
{
    struct io_call *call = start(io, request, on_reply, context);
    call->start_by_ms = start_by_ms;
    bool trial = strstr(request->path, "dryRun") != NULL;
    if (trial || strstr(request->path, "/status?") != NULL) {
        if (!io->after_trial)
            process_note_decision(io);
        io->after_trial = trial;
    }
    return call;
}

struct io_call *io_stream_api(struct io *io, const struct http_request *request, io_data_fn *on_data,
                              io_reply_fn *on_reply, void *context)
{
    struct io_call *call = start(io, request, on_reply, context);
    call->on_data = on_data;
    return call;
}

void io_call_cancel(struct io_call *call)
{
    if (call != NULL)
        call->over = true;
}

struct io_timer {
    struct io *io;
    void (*on_time)(void *context);
    void *context;
    int64_t due_ms; /* or 0 */
};

struct io_timer *io_timer_new(struct io *io, void (*on_time)(void *context), void *context)
{
    return arena_copy(&sim.arena, &(struct io_timer){io, on_time, context, 0}, sizeof(struct io_timer));
}

static void fire(void *data)
{
    struct io_timer *timer = data;
    if (timer->due_ms == 0 || timer->due_ms > sim.now_ms || is_put_off(timer->io, fire, timer))
        return;
    timer->due_ms = 0;
    timer->on_time(timer->context);
}

void io_timer_set(struct io_timer *timer, int64_t delay_ms)
{
    timer->due_ms = sim.now_ms + delay_ms;
    sim_after(delay_ms, fire, timer);
}

void io_timer_stop(struct io_timer *timer)
{
    timer->due_ms = 0;
}

void io_timer_free(struct io_timer *timer)
{
    if (timer != NULL)
        io_timer_stop(timer);
}

struct io_job {
    struct io *io;
    void (*work)(void *data);
    void (*done)(void *data, bool cancelled);
    void *data;
    bool over;
};

static void run_job(void *data)
{
    struct io_job *job = data;
    if (job->over || is_put_off(job->io, run_job, job))
        return;
    job->over = true;
    job->work(job->data);
    job->done(job->data, false);
}

struct io_job *io_job_start(struct io *io, void (*work)(void *data), void (*done)(void *data, bool cancelled),
                            void *data)
{
    struct io_job *job = arena_copy(&sim.arena, &(struct io_job){io, work, done, data, false}, sizeof(*job));
    sim_after(sim_between(1, 50), run_job, job);
    return job;
}

void io_job_cancel(struct io_job *job)
{
    if (job == NULL || job->over)
        return;
    job->over = true;
    job->done(job->data, true);
}

#include "operator/io/loop.h"

#include "base/log.h"
#include "operator/io/internal.h"

#include <curl/curl.h>
#include <errno.h>
#include <openssl/rand.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum {
    ENGINE_PORT = 9200,
    API_CALLS_MAX = 32,
    REPLY_BYTES_MAX = 256 << 20,
    OPEN_FILES_WANTED = 65536,
    CALLBACKS_PER_POLL = 64,
    POLL_GAP_US = 5000,
    EXIT_SIGNAL_BASE = 128,
};

struct io_timer {
    struct event *event;
    struct io_account *account;
    struct waiter waiter;
    void (*on_time)(void *context);
    void *context;
};

/* A signal handler can reach nothing but globals. */
static atomic_int signal_fd = -1;
static atomic_bool signal_seen;

void *loop_require(void *object)
{
    if (object == NULL) {
        log_at(LOG_ERROR, "io", "out of memory");
        abort();
    }
    return object;
}

void loop_arm(struct event *timer, int64_t delay_ms)
{
    int64_t ms = delay_ms > 0 ? delay_ms : 0;
    int64_t seconds = ms / 1000 < INT32_MAX ? ms / 1000 : INT32_MAX;
    event_add(timer, &(struct timeval){.tv_sec = seconds, .tv_usec = ms % 1000 * 1000});
}

static int64_t clock_ms(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int64_t io_now_ms(struct io *io)
{
    (void)io;
    return clock_ms(CLOCK_BOOTTIME);
}

int64_t io_wall_ms(struct io *io)
{
    (void)io;
    return clock_ms(CLOCK_REALTIME);
}

void io_random(struct io *io, void *out, size_t bytes)
{
    (void)io;
    if (RAND_bytes_ex(NULL, out, bytes, 0) != 1) {
        log_at(LOG_ERROR, "io", "the system has no source of randomness");
        abort();
    }
}

static void on_timer(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    struct io_timer *timer = context;
    if (account_must_wait(timer->account, &timer->waiter))
        return;
    struct charge charge = account_begin(timer->account);
    timer->on_time(timer->context);
    account_end(charge);
}

struct io_timer *io_timer_new(struct io *io, void (*on_time)(void *context), void *context)
{
    struct io_timer *timer = mem_alloc(sizeof *timer);
    timer->on_time = on_time;
    timer->context = context;
    timer->event = loop_require(evtimer_new(io->base, on_timer, timer));
    timer->account = account_claim(io);
    timer->waiter.event = timer->event;
    return timer;
}

void io_timer_set(struct io_timer *timer, int64_t delay_ms)
{
    io_timer_stop(timer);
    loop_arm(timer->event, delay_ms);
}

void io_timer_make_urgent(struct io_timer *timer)
{
    event_priority_set(timer->event, PRIORITY_URGENT);
}

void io_timer_stop(struct io_timer *timer)
{
    account_stop_waiting(timer->account->io, &timer->waiter);
    event_del(timer->event);
}

void io_timer_free(struct io_timer *timer)
{
    if (timer == NULL)
        return;
    io_timer_stop(timer);
    io_account_release(timer->account);
    event_free(timer->event);
    free(timer);
}

/* The default action cannot serve for the second signal: the first process of a container has none. */
static void handle_signal(int number)
{
    if (atomic_exchange(&signal_seen, true))
        _exit(EXIT_SIGNAL_BASE + number);
    int saved_errno = errno;
    eventfd_write(signal_fd, 1);
    errno = saved_errno;
}

static void on_signal_event(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    struct io *io = context;
    io->on_signal(io->signal_context);
}

int loop_catch_signals(struct io *io, void (*on_signal)(void *context), void *context, struct error *err)
{
    signal_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (signal_fd < 0)
        return error_set(err, "catch signals: %s", strerror(errno));
    signal_seen = false;
    io->on_signal = on_signal;
    io->signal_context = context;
    io->signal_event = loop_require(event_new(io->base, signal_fd, EV_READ, on_signal_event, io));
    event_add(io->signal_event, NULL);

    struct sigaction action = {.sa_handler = handle_signal, .sa_flags = SA_RESTART};
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGINT, &action, NULL);
    return 0;
}

/* Each cluster keeps a connection open, and the usual soft limit is 1024. */
static void raise_open_files_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= OPEN_FILES_WANTED)
        return;
    limit.rlim_cur = limit.rlim_max < OPEN_FILES_WANTED ? limit.rlim_max : OPEN_FILES_WANTED;
    setrlimit(RLIMIT_NOFILE, &limit);
}

static struct event_base *new_event_base(void)
{
    struct event_config *config = loop_require(event_config_new());
    /* With a coarse or cached clock, a timer could fire before io_now_ms() shows that its time has come. */
    event_config_set_flag(config, EVENT_BASE_FLAG_PRECISE_TIMER | EVENT_BASE_FLAG_NO_CACHE_TIME);
    /* Callbacks that are slow, or keep causing each other, must not keep sockets and timers waiting. */
    event_config_set_max_dispatch_interval(config, &(struct timeval){.tv_usec = POLL_GAP_US}, CALLBACKS_PER_POLL, 0);
    struct event_base *base = event_base_new_with_config(config);
    event_config_free(config);
    if (base != NULL)
        event_base_priority_init(base, PRIORITY_COUNT);
    return base;
}

struct io *loop_new(const struct loop_options *options, struct error *err)
{
    CURLcode code = curl_global_init(CURL_GLOBAL_DEFAULT);
    if (code != CURLE_OK) {
        error_set(err, "start libcurl: %s", curl_easy_strerror(code));
        return NULL;
    }
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
    raise_open_files_limit();

    struct io *io = mem_alloc(sizeof *io);
    io->options = (struct loop_options){
        .engine_port = options->engine_port > 0 ? options->engine_port : ENGINE_PORT,
        .api_calls_max = options->api_calls_max > 0 ? options->api_calls_max : API_CALLS_MAX,
        .crowded_idle_ms = options->crowded_idle_ms > 0 ? options->crowded_idle_ms : CROWDED_IDLE_S * 1000,
        .reply_bytes_max = options->reply_bytes_max > 0 ? options->reply_bytes_max : REPLY_BYTES_MAX,
        .engine_bytes_max = options->engine_bytes_max > 0 ? options->engine_bytes_max : SIZE_MAX,
    };
    io->base = new_event_base();
    if (io->base == NULL) {
        error_set(err, "start the event loop: %s", strerror(errno));
        loop_free(io);
        return NULL;
    }
    accounts_init(io);
    io->calls = calls_new(io);
    return io;
}

int loop_run(struct io *io, struct error *err)
{
    if (event_base_loop(io->base, EVLOOP_NO_EXIT_ON_EMPTY) < 0)
        return error_set(err, "the event loop failed: %s", strerror(errno));
    return 0;
}

void loop_stop(struct io *io)
{
    event_base_loopbreak(io->base);
}

void loop_free(struct io *io)
{
    if (io == NULL)
        return;
    worker_free(io->worker);
    calls_free(io->calls);
    accounts_free(io);
    if (io->signal_event != NULL) {
        event_free(io->signal_event);
        close(atomic_exchange(&signal_fd, -1));
    }
    if (io->base != NULL)
        event_base_free(io->base);
    free(io);
    curl_global_cleanup();
}

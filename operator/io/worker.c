/* The one worker thread, for work that would hold the loop up. The account that has used it least goes first. */
#include "base/log.h"
#include "operator/io/internal.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>
#include <utlist.h>

struct io_job {
    void (*work)(void *data);
    void (*done)(void *data, bool cancelled);
    void *data;
    struct io_account *account;
    atomic_bool cancelled;
    struct io_job *prev, *next;
};

struct worker {
    pthread_t thread;
    int finished_fd; /* counts the finished jobs */
    struct event *finished_event;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    struct io_job *waiting, *finished;
    int64_t floor_us; /* An account starts from here at least, so that it saves nothing up while it is idle. */
    bool stopping;
};

static struct io_job *take_first(struct io_job **list)
{
    struct io_job *job = *list;
    if (job != NULL)
        DL_DELETE(*list, job);
    return job;
}

static struct io_job *take_next(struct worker *worker)
{
    struct io_job *next = worker->waiting;
    for (struct io_job *job = next->next; job != NULL; job = job->next) {
        if (job->account->worker_us < next->account->worker_us)
            next = job;
    }
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it cannot see that the job is on this list
    DL_DELETE(worker->waiting, next);
    if (next->account->worker_us > worker->floor_us)
        worker->floor_us = next->account->worker_us;
    return next;
}

static void finish_job(struct io_job *job, bool cancelled)
{
    struct charge charge = account_begin(job->account);
    job->done(job->data, cancelled);
    account_end(charge);
    io_account_release(job->account);
    free(job);
}

/* NULL when the worker is to stop. */
static struct io_job *await_job(struct worker *worker)
{
    pthread_mutex_lock(&worker->lock);
    while (worker->waiting == NULL && !worker->stopping)
        pthread_cond_wait(&worker->changed, &worker->lock);
    struct io_job *job = worker->stopping ? NULL : take_next(worker);
    pthread_mutex_unlock(&worker->lock);
    return job;
}

static void *run_jobs(void *context)
{
    struct worker *worker = context;
    for (struct io_job *job = await_job(worker); job != NULL; job = await_job(worker)) {
        int64_t from_us = thread_time_us();
        if (!job->cancelled)
            job->work(job->data);
        pthread_mutex_lock(&worker->lock);
        job->account->worker_us = worker->floor_us + (thread_time_us() - from_us) + 1;
        DL_APPEND(worker->finished, job);
        pthread_mutex_unlock(&worker->lock);
        eventfd_write(worker->finished_fd, 1);
    }
    return NULL;
}

static void on_finished(evutil_socket_t fd, short what, void *context)
{
    (void)what;
    struct worker *worker = context;
    eventfd_t one;
    if (eventfd_read(fd, &one) != 0)
        return;
    pthread_mutex_lock(&worker->lock);
    struct io_job *job = take_first(&worker->finished);
    pthread_mutex_unlock(&worker->lock);
    finish_job(job, job->cancelled);
}

static struct worker *worker_new(struct io *io)
{
    struct worker *worker = mem_alloc(sizeof *worker);
    pthread_mutex_init(&worker->lock, NULL);
    pthread_cond_init(&worker->changed, NULL);
    worker->finished_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK | EFD_SEMAPHORE);

    /* The thread inherits this mask, which leaves every signal to the loop's thread. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    if (worker->finished_fd < 0 || pthread_create(&worker->thread, NULL, run_jobs, worker) != 0) {
        log_at(LOG_ERROR, "io", "cannot start the worker thread: out of threads, files or memory");
        abort();
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);

    worker->finished_event =
        loop_require(event_new(io->base, worker->finished_fd, EV_READ | EV_PERSIST, on_finished, worker));
    event_add(worker->finished_event, NULL);
    return worker;
}

struct io_job *io_job_start(struct io *io, void (*work)(void *data), void (*done)(void *data, bool cancelled),
                            void *data)
{
    if (io->worker == NULL)
        io->worker = worker_new(io);
    struct io_job *job = mem_alloc(sizeof *job);
    job->work = work;
    job->done = done;
    job->data = data;
    job->account = account_claim(io);

    pthread_mutex_lock(&io->worker->lock);
    DL_APPEND(io->worker->waiting, job);
    pthread_cond_signal(&io->worker->changed);
    pthread_mutex_unlock(&io->worker->lock);
    return job;
}

void io_job_cancel(struct io_job *job)
{
    if (job != NULL)
        job->cancelled = true;
}

static void cancel_all(struct io_job **list)
{
    for (struct io_job *job = take_first(list); job != NULL; job = take_first(list))
        finish_job(job, true);
}

void worker_free(struct worker *worker)
{
    if (worker == NULL)
        return;
    pthread_mutex_lock(&worker->lock);
    worker->stopping = true;
    pthread_cond_signal(&worker->changed);
    pthread_mutex_unlock(&worker->lock);
    pthread_join(worker->thread, NULL);

    cancel_all(&worker->finished);
    cancel_all(&worker->waiting);
    event_free(worker->finished_event);
    close(worker->finished_fd);
    pthread_cond_destroy(&worker->changed);
    pthread_mutex_destroy(&worker->lock);
    free(worker);
}

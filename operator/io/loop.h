/* The real implementation of io.h: one libevent loop, libcurl and a worker thread. Only commands include this file. */
#ifndef OPERATOR_IO_LOOP_H
#define OPERATOR_IO_LOOP_H

#include "base/error.h"
#include "operator/io/io.h"

/* A field left at zero takes the default. */
struct loop_options {
    int engine_port;         /* 9200 */
    int api_calls_max;       /* 32 at once. Streams and urgent requests are not counted */
    int crowded_idle_ms;     /* 15 s. Among polls, connections to engines are closed after this long without use */
    size_t reply_bytes_max;  /* 256 MiB for one reply */
    size_t engine_bytes_max; /* no limit. It is for all the engines' replies that are in memory at one time */
};

struct api_server {
    const char *url;             /* http or https, perhaps with a path that every request starts with */
    const char *ca_pem;          /* NULL trusts the system's CAs */
    const char *tls_server_name; /* to verify in place of the URL's host, or NULL */
    const char *proxy_url;       /* "" for none. NULL follows the environment, except to a loopback address */
    bool insecure;               /* verify nothing */
};

struct api_login {
    const char *token, *cert_pem, *key_pem; /* each may be NULL */
    int serial;                             /* differs from that of every earlier login */
};

enum login_state { LOGIN_READY, LOGIN_PENDING, LOGIN_FAILED };

/* Asked before each request to the API server. Neither function may block, or start or cancel a call. */
struct login_source {
    /* The login's strings are borrowed until the next get(). After LOGIN_PENDING, requests wait until the source
     * calls loop_login_settled(). LOGIN_FAILED sets err, and the request fails unsent. */
    enum login_state (*get)(void *context, struct api_login *login, struct error *err);
    void (*refused)(void *context, int serial); /* the server answered 401 to this login */
    void *context;
};

/* Also ignores SIGPIPE and raises the soft limit on open files, for the whole process. NULL on failure. */
struct io *loop_new(const struct loop_options *options, struct error *err);
/* Until this has succeeded, every API call fails. Copies both structs, but borrows the source's context for as long as
 * the loop runs. A NULL source sends no credentials. */
int loop_set_api(struct io *io, const struct api_server *server, const struct login_source *source, struct error *err);
void loop_login_settled(struct io *io);

/* The first SIGTERM or SIGINT calls on_signal from the loop. The second ends the process at once, even if the loop is
 * stuck, with status 128 plus the signal's number. For one loop in a process. */
int loop_catch_signals(struct io *io, void (*on_signal)(void *context), void *context, struct error *err);

/* Runs until a callback calls loop_stop(), and can then be run again. */
int loop_run(struct io *io, struct error *err);
void loop_stop(struct io *io);

/* Drops the calls in flight without a callback, waits for the running job and cancels all jobs. Timers, commands and
 * servers must be freed first. Accepts NULL. */
void loop_free(struct io *io);

#endif

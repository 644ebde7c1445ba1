/* The only door to the network, the clocks and randomness. The simulator links a second implementation of this file.
 *
 * Everything runs on one thread. No callback runs before the call that registered it has returned, or after its
 * handle was cancelled. A handle is invalid once its last callback has begun. */
#ifndef OPERATOR_IO_IO_H
#define OPERATOR_IO_IO_H

#include "base/http.h"

#include <stdint.h>

struct io;
struct io_account;
struct io_call;
struct io_timer;
struct io_job;

int64_t io_now_ms(struct io *io);  /* never goes back, and counts while the process or machine is paused */
int64_t io_wall_ms(struct io *io); /* since 1970 */
void io_random(struct io *io, void *out, size_t bytes); /* fit for passwords */

/* Each cluster has an account, by which the loop, the worker thread and the API server are shared fairly. A timer, call
 * or job belongs to the account that was current when it was made, and that account is current in its callbacks. */
struct io_account *io_account_new(struct io *io);
/* The account lives on until its last timer, call and job have gone. */
void io_account_release(struct io_account *account);
/* Makes the account current, and returns the one that was. The caller puts that one back before it returns. */
struct io_account *io_account_use(struct io_account *account);

enum { IO_ENGINE_CONNECTIONS = 32 }; /* the most that are kept while idle, at about 65 KiB each */

/* One engine node. */
struct io_peer {
    const char *address; /* the IP to dial, on port 9200 */
    const char *host;    /* the name that its certificate must have */
    bool tls;
    const char *ca_pem;             /* the only certificates to trust. Any of them may be a leaf or an intermediate */
    const char *user, *password;    /* or NULL */
    const char *cert_pem, *key_pem; /* a client certificate, or NULL */
    bool once;                      /* the connection is not kept, but a GET resumes the TLS session of the last one */
    bool any_name;                  /* its certificate need not name `host` */
    bool by_name;                   /* `host` is looked up, and `address` is not used */

    /* No request is sent. Status 200 says that port 9300 accepted the client and was trusted, and the body is the
     * certificate that it showed, in PEM. The last two fields count only with this one. */
    bool handshake;
    bool http_port;       /* in place of 9300. Whether it accepts the client is then not checked */
    bool any_certificate; /* it need not be trusted, or valid */
};

typedef void io_reply_fn(void *context, const struct http_reply *reply);
typedef void io_data_fn(void *context, const char *data, size_t bytes);

/* These copy their arguments, and call on_reply once. The reply is borrowed for that call. Of an engine's reply
 * that is not 2xx, only the start of the body is kept. */
struct io_call *io_call_engine(struct io *io, const struct io_peer *peer, const struct http_request *request,
                               io_reply_fn *on_reply, void *context);
/* To the API server, with the current credentials. With start_by_ms above 0, the request fails unsent unless it can
 * go out before io_now_ms() reaches that. */
struct io_call *io_call_api(struct io *io, const struct http_request *request, int64_t start_by_ms,
                            io_reply_fn *on_reply, void *context);
/* The same, but the body of a 200 reply goes to on_data as it comes, in pieces of any size. on_data may start and
 * cancel calls, its own included. */
struct io_call *io_stream_api(struct io *io, const struct http_request *request, io_data_fn *on_data,
                              io_reply_fn *on_reply, void *context);
void io_call_cancel(struct io_call *call); /* accepts NULL */

/* A timer can be set again and again, and lives until it is freed, which its own callback may do. */
struct io_timer *io_timer_new(struct io *io, void (*on_time)(void *context), void *context);
void io_timer_set(struct io_timer *timer, int64_t delay_ms); /* replaces an earlier setting */
void io_timer_make_urgent(struct io_timer *timer);           /* when it is due, it goes ahead of other callbacks */
void io_timer_stop(struct io_timer *timer);
void io_timer_free(struct io_timer *timer); /* accepts NULL */

/* Runs work(data) on the worker thread and then done(data, false) on the loop. work touches nothing but data.
 * After io_job_cancel(), done(data, true) is still called, at once or later, only so that it can free data. */
struct io_job *io_job_start(struct io *io, void (*work)(void *data), void (*done)(void *data, bool cancelled),
                            void *data);
void io_job_cancel(struct io_job *job); /* accepts NULL */

#endif

/* One GET from an engine, on a connection of its own that resumes the account's last TLS session. libcurl builds an
 * OpenSSL context and parses the CAs for each connection, which costs many times what such a request does. So this uses
 * libevent's HTTP client, with one context for all engines. */
#ifndef OPERATOR_IO_POLL_H
#define OPERATOR_IO_POLL_H

#include "operator/io/account.h"

struct poll;
struct ssl_ctx_st;

/* The caller releases it with SSL_CTX_free(). */
struct ssl_ctx_st *poll_new_tls_context(void);
bool poll_can_serve(const struct io_peer *peer, const struct http_request *request);
/* Copies its arguments. It calls on_reply at most once, perhaps before it returns. That must not call poll_free(). */
struct poll *poll_start(struct io_account *account, struct ssl_ctx_st *tls, const struct io_peer *peer,
                        const char *path, io_reply_fn *on_reply, void *context);
void poll_free(struct poll *poll); /* It accepts NULL. */

#endif

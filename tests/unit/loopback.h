/* For tests of the real loop: an HTTP/1.1 server on loopback, on threads of its own, and a way to await replies.
 *
 * The path picks the behaviour:
 *   /raw/TEXT   sends TEXT, with '_' for a space and '~' for a line's end, and hangs up
 *   /hang       never answers
 *   /stream     sends one chunk, and then nothing
 *   /drop       hangs up without answering, once loopback_release() is called
 *   /fill/S/N/M has status S and a length of N, and sends M bytes of that
 *   /denied     401
 * Any other path is answered with the request itself, after a line "client: NAME" if a certificate was shown, or
 * "resumed" if the TLS session was. */
#ifndef TESTS_UNIT_LOOPBACK_H
#define TESTS_UNIT_LOOPBACK_H

#include "base/buf.h"
#include "operator/io/loop.h"

/* A self-signed certificate for one DNS name. */
struct test_identity {
    const char *cert_pem, *key_pem;
};
struct test_identity test_identity_new(struct arena *arena, const char *name);

struct loopback;

/* Plain HTTP without an identity. NULL if the machine lacks the address. */
struct loopback *loopback_start(const char *address, const struct test_identity *identity);
int loopback_port(const struct loopback *server);
int loopback_connections(const struct loopback *server);
int loopback_requests(const struct loopback *server);
void loopback_release(struct loopback *server);
void loopback_free(struct loopback *server);

/* What became of a call. Start with {.io = io}, and pass it as the context of outcome_note(). */
struct outcome {
    struct io *io;
    bool done;
    int status, retry_after_s;
    char text[2048]; /* the start of the body, or the failure */
    size_t body_bytes;
};
void outcome_note(void *context, const struct http_reply *reply);
void outcome_await(struct outcome *outcome);
struct outcome outcome_of_get(struct io *io, const char *path);
void run_loop_for(struct io *io, int ms);

#endif

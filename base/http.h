/* An HTTP exchange as plain data. */
#ifndef BASE_HTTP_H
#define BASE_HTTP_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

enum { HTTP_FORBIDDEN = 403, HTTP_NOT_FOUND = 404, HTTP_CONFLICT = 409, HTTP_TOO_MANY = 429, HTTP_UNAVAILABLE = 503 };

struct http_request {
    const char *method;
    const char *path;         /* with its query, escaped */
    const char *body;         /* or NULL */
    const char *content_type; /* NULL means application/json */
    const char *accept;       /* NULL means application/json */
    int timeout_ms;           /* for the whole exchange */
    const char *websocket;  /* a subprotocol to switch to, or NULL. The reply's body is then all the server's frames */
    size_t reply_bytes_max; /* 0 leaves the limit to the loop */
    bool urgent;            /* it goes ahead of other requests and callbacks, as a Lease's renewal must */
};

struct http_reply {
    int status;       /* 0 when no whole reply came. The server may still have acted */
    const char *body; /* never NULL, and followed by a zero byte */
    size_t body_bytes;
    int retry_after_s;   /* 0 without that header */
    const char *failure; /* why status is 0 */
    int queued_ms;       /* how long it waited for its turn on the event loop */
};

static inline bool http_ok(const struct http_reply *reply)
{
    return reply->status >= 200 && reply->status < 300;
}

#define HTTP_TOO_LARGE "the reply is too large"

/* Returns true if the reply was dropped for its size. The failure then starts with HTTP_TOO_LARGE. */
static inline bool http_is_too_large(const struct http_reply *reply)
{
    return reply->status == 0 && reply->failure != NULL &&
           strncmp(reply->failure, HTTP_TOO_LARGE, strlen(HTTP_TOO_LARGE)) == 0;
}

/* Returns true if the server has turned a request down for what it is, so that sending it again would not help. */
static inline bool http_is_refusal(int status)
{
    return status == 400 || status == HTTP_FORBIDDEN || status == 413 || status == 422;
}

#endif

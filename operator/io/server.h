/* A small plain-HTTP server on the loop, for read-only pages such as probes. Each connection gets one reply. */
#ifndef OPERATOR_IO_SERVER_H
#define OPERATOR_IO_SERVER_H

#include "base/buf.h"
#include "base/error.h"
#include "operator/io/io.h"

struct server;

struct server_page {
    const char *path;
    const char *content_type;                      /* NULL means plain text */
    int (*write)(void *context, struct buf *body); /* returns the HTTP status */
};

struct server_options {
    int port; /* 0 takes any free one */
    bool loopback_only;
    const struct server_page *pages; /* borrowed until server_free() */
    size_t page_count;
    void *context;
};

/* Listens on IPv4 and, unless loopback_only is set, on IPv6 where the machine has it. NULL on failure. */
struct server *server_start(struct io *io, const struct server_options *options, struct error *err);
int server_port(const struct server *server);
void server_free(struct server *server); /* accepts NULL */

#endif

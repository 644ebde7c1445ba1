#include "operator/io/server.h"

#include "base/text.h"
#include "operator/io/internal.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CONNECTIONS_MAX = 64, HEADER_BYTES_MAX = 8192, TIMEOUT_S = 10 };

union address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

struct server {
    struct server_options options;
    struct evhttp *http;
    int fd;
    /* The latest connections, open or not, each with a reference of ours. */
    struct bufferevent *recent[CONNECTIONS_MAX];
    size_t oldest;
};

static const struct server_page *find_page(const struct server *server, const char *path)
{
    for (size_t i = 0; i < server->options.page_count; i++) {
        if (text_equal(server->options.pages[i].path, path))
            return &server->options.pages[i];
    }
    return NULL;
}

static void on_request(struct evhttp_request *request, void *context)
{
    struct server *server = context;
    const struct server_page *page = find_page(server, evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request)));
    struct buf body = {0};
    int status = page != NULL ? page->write(server->options.context, &body) : HTTP_NOTFOUND;

    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    evhttp_add_header(headers, "Content-Type",
                      text_or(page != NULL ? page->content_type : NULL, "text/plain; charset=utf-8"));
    evhttp_add_header(headers, "Connection", "close");
    if (evhttp_request_get_command(request) != EVHTTP_REQ_HEAD)
        evbuffer_add(evhttp_request_get_output_buffer(request), buf_text(&body), body.length);
    evhttp_send_reply(request, status, NULL, NULL);
    buf_free(&body);
}

static void hang_up(struct bufferevent *connection)
{
    if (connection == NULL)
        return;
    shutdown(bufferevent_getfd(connection), SHUT_RDWR);
    bufferevent_decref(connection);
}

/* evhttp has no limit on connections. Dropping the oldest, not the newest, keeps idle clients from failing a probe. */
static struct bufferevent *on_connection(struct event_base *base, void *context)
{
    struct server *server = context;
    /* Our reference keeps its events registered, so it must keep the descriptor open too. If evhttp closed it, libevent
     * would take whatever got that number next for watched already, and it would never be heard. */
    struct bufferevent *connection = loop_require(bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE));
    bufferevent_incref(connection);
    hang_up(server->recent[server->oldest]);
    server->recent[server->oldest] = connection;
    server->oldest = (server->oldest + 1) % CONNECTIONS_MAX;
    return connection;
}

/* The socket, or -1 with errno set. */
static int listen_on(const union address *address)
{
    int fd = socket(address->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -1;
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (address->any.sa_family == AF_INET6)
        setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
    if (bind(fd, &address->any, sizeof *address) == 0 && listen(fd, CONNECTIONS_MAX) == 0)
        return fd;
    int saved_errno = errno;
    close(fd);
    errno = saved_errno;
    return -1;
}

static int open_listener(const struct server_options *options)
{
    in_port_t port = htons((uint16_t)options->port);
    union address both = {.v6 = {.sin6_family = AF_INET6, .sin6_port = port}};
    union address v4 = {.v4 = {.sin_family = AF_INET, .sin_port = port}};
    v4.v4.sin_addr.s_addr = htonl(options->loopback_only ? INADDR_LOOPBACK : INADDR_ANY);
    int fd = options->loopback_only ? -1 : listen_on(&both);
    return fd >= 0 ? fd : listen_on(&v4);
}

struct server *server_start(struct io *io, const struct server_options *options, struct error *err)
{
    int fd = open_listener(options);
    if (fd < 0) {
        error_set(err, "listen on port %d: %s", options->port, strerror(errno));
        return NULL;
    }
    struct server *server = mem_alloc(sizeof *server);
    server->options = *options;
    server->fd = fd;
    server->http = loop_require(evhttp_new(io->base));
    evhttp_set_allowed_methods(server->http, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
    evhttp_set_max_headers_size(server->http, HEADER_BYTES_MAX);
    evhttp_set_max_body_size(server->http, 0);
    evhttp_set_timeout(server->http, TIMEOUT_S);
    evhttp_set_bevcb(server->http, on_connection, server);
    evhttp_set_gencb(server->http, on_request, server);
    unsigned flags = LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC;
    loop_require(
        evhttp_bind_listener(server->http, loop_require(evconnlistener_new(io->base, NULL, NULL, flags, 0, fd))));
    return server;
}

int server_port(const struct server *server)
{
    union address address = {.v6 = {0}};
    getsockname(server->fd, &address.any, &(socklen_t){sizeof address});
    return ntohs(address.any.sa_family == AF_INET6 ? address.v6.sin6_port : address.v4.sin_port);
}

void server_free(struct server *server)
{
    if (server == NULL)
        return;
    evhttp_free(server->http);
    for (size_t i = 0; i < CONNECTIONS_MAX; i++)
        hang_up(server->recent[i]);
    free(server);
}

#include "tests/unit/loopback.h"

#include "base/text.h"

#include <assert.h>
#include <netdb.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CONNECTIONS_MAX = 64 };

struct connection {
    struct loopback *server;
    pthread_t thread;
    int fd;
    BIO *stream;
    SSL *tls; /* or NULL */
};

struct loopback {
    int fd, port;
    SSL_CTX *tls;
    pthread_t thread;
    struct connection connections[CONNECTIONS_MAX];
    atomic_int connection_count, request_count;
    atomic_bool released;
};

static const char *take_text(struct arena *arena, BIO *bio)
{
    char *data = NULL;
    long bytes = BIO_get_mem_data(bio, &data);
    const char *text = arena_copy(arena, data, (size_t)bytes);
    (void)BIO_reset(bio);
    return text;
}

struct test_identity test_identity_new(struct arena *arena, const char *name)
{
    EVP_PKEY *key = EVP_EC_gen("P-256");
    X509 *cert = X509_new();
    X509_NAME_add_entry_by_txt(X509_get_subject_name(cert), "CN", MBSTRING_ASC, (const unsigned char *)name, -1, -1, 0);
    X509_set_issuer_name(cert, X509_get_subject_name(cert));
    X509_gmtime_adj(X509_getm_notBefore(cert), -3600);
    X509_gmtime_adj(X509_getm_notAfter(cert), 3600);
    X509_set_pubkey(cert, key);
    X509_sign(cert, key, EVP_sha256());

    struct test_identity identity;
    BIO *bio = BIO_new(BIO_s_mem());
    PEM_write_bio_X509(bio, cert);
    identity.cert_pem = take_text(arena, bio);
    PEM_write_bio_PrivateKey(bio, key, NULL, NULL, 0, NULL, NULL);
    identity.key_pem = take_text(arena, bio);
    BIO_free(bio);
    X509_free(cert);
    EVP_PKEY_free(key);
    return identity;
}

static bool read_request(struct connection *connection, struct buf *request)
{
    char byte;
    while (!text_ends(buf_text(request), "\r\n\r\n")) {
        if (BIO_read(connection->stream, &byte, 1) != 1)
            return false;
        buf_add(request, &byte, 1);
    }
    const char *header = strstr(buf_text(request), "Content-Length: ");
    for (long left = header != NULL ? strtol(strchr(header, ' '), NULL, 10) : 0; left > 0;) {
        char piece[4096];
        int bytes = BIO_read(connection->stream, piece, left < (long)sizeof piece ? (int)left : (int)sizeof piece);
        if (bytes <= 0)
            return false;
        buf_add(request, piece, (size_t)bytes);
        left -= bytes;
    }
    return true;
}

static void write_raw(struct buf *reply, const char *text)
{
    for (; *text != ' '; text++) {
        if (*text == '~')
            buf_add_text(reply, "\r\n");
        else
            buf_add(reply, *text == '_' ? " " : text, 1);
    }
}

static void write_echo(struct buf *reply, const struct connection *connection, const char *request, int status)
{
    X509 *cert = connection->tls != NULL ? SSL_get0_peer_certificate(connection->tls) : NULL;
    char name[64] = "";
    if (cert != NULL)
        X509_NAME_get_text_by_NID(X509_get_subject_name(cert), NID_commonName, name, sizeof name);
    bool is_resumed = connection->tls != NULL && SSL_session_reused(connection->tls) == 1;
    char *body = cert != NULL ? mem_printf("client: %s\n%s", name, request)
                              : mem_printf("%s%s", is_resumed ? "resumed\n" : "", request);
    buf_printf(reply, "HTTP/1.1 %d X\r\nContent-Length: %zu\r\n\r\n%s", status, strlen(body), body);
    free(body);
}

static void write_filler(struct buf *reply, const char *numbers)
{
    char *rest = NULL;
    long status = strtol(numbers, &rest, 10);
    long length = strtol(rest + 1, &rest, 10);
    buf_printf(reply, "HTTP/1.1 %ld X\r\nContent-Length: %ld\r\n\r\n", status, length);
    for (long left = strtol(rest + 1, NULL, 10); left > 0; left--)
        buf_add_char(reply, 'x');
}

/* False to hang up. */
static bool answer(struct connection *connection, const char *request)
{
    const char *path = strchr(request, ' ') + 1;
    struct buf reply = {0};
    connection->server->request_count++;
    if (text_starts(path, "/drop")) {
        while (!connection->server->released)
            usleep(1000);
        return false;
    }
    if (text_starts(path, "/raw/"))
        write_raw(&reply, path + strlen("/raw/"));
    else if (text_starts(path, "/fill/"))
        write_filler(&reply, path + strlen("/fill/"));
    else if (text_starts(path, "/stream"))
        buf_add_text(&reply, "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nevent\r\n");
    else if (!text_starts(path, "/hang"))
        write_echo(&reply, connection, request, text_starts(path, "/denied") ? 401 : 200);
    BIO_write(connection->stream, reply.data, (int)reply.length);
    buf_free(&reply);
    return !text_starts(path, "/raw/");
}

static void *serve_connection(void *context)
{
    struct connection *connection = context;
    connection->stream = BIO_new_socket(connection->fd, BIO_NOCLOSE);
    if (connection->server->tls != NULL) {
        connection->stream = BIO_push(BIO_new_ssl(connection->server->tls, 0), connection->stream);
        BIO_get_ssl(connection->stream, &connection->tls);
    }
    struct buf request = {0};
    while (read_request(connection, &request) && answer(connection, buf_text(&request)))
        buf_free(&request);
    buf_free(&request);
    BIO_free_all(connection->stream);
    shutdown(connection->fd, SHUT_RDWR);
    return NULL;
}

static void *accept_connections(void *context)
{
    struct loopback *server = context;
    for (int fd; (fd = accept4(server->fd, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
        assert(server->connection_count < CONNECTIONS_MAX);
        struct connection *connection = &server->connections[server->connection_count++];
        *connection = (struct connection){.server = server, .fd = fd};
        pthread_create(&connection->thread, NULL, serve_connection, connection);
    }
    return NULL;
}

static int accept_any_client(int verified, X509_STORE_CTX *store)
{
    (void)verified, (void)store;
    return 1;
}

static SSL_CTX *new_tls(const struct test_identity *identity)
{
    BIO *cert_bio = BIO_new_mem_buf(identity->cert_pem, -1);
    BIO *key_bio = BIO_new_mem_buf(identity->key_pem, -1);
    X509 *cert = PEM_read_bio_X509(cert_bio, NULL, NULL, NULL);
    EVP_PKEY *key = PEM_read_bio_PrivateKey(key_bio, NULL, NULL, NULL);
    SSL_CTX *tls = SSL_CTX_new(TLS_server_method());
    SSL_CTX_use_cert_and_key(tls, cert, key, NULL, 1);
    SSL_CTX_set_verify(tls, SSL_VERIFY_PEER, accept_any_client);
    SSL_CTX_set_session_id_context(tls, (const unsigned char *)"test", strlen("test"));
    EVP_PKEY_free(key);
    X509_free(cert);
    BIO_free(key_bio);
    BIO_free(cert_bio);
    return tls;
}

struct loopback *loopback_start(const char *address, const struct test_identity *identity)
{
    struct addrinfo *found = NULL;
    if (getaddrinfo(address, "0", &(struct addrinfo){.ai_flags = AI_NUMERICHOST}, &found) != 0)
        return NULL;
    int fd = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bool listening = bind(fd, found->ai_addr, found->ai_addrlen) == 0 && listen(fd, CONNECTIONS_MAX) == 0;
    char port[8] = "";
    getsockname(fd, found->ai_addr, &found->ai_addrlen);
    getnameinfo(found->ai_addr, found->ai_addrlen, NULL, 0, port, sizeof port, NI_NUMERICSERV);
    freeaddrinfo(found);
    if (!listening) {
        close(fd);
        return NULL;
    }
    struct loopback *server = mem_alloc(sizeof *server);
    server->fd = fd;
    server->port = (int)strtol(port, NULL, 10);
    server->tls = identity != NULL ? new_tls(identity) : NULL;
    pthread_create(&server->thread, NULL, accept_connections, server);
    return server;
}

int loopback_port(const struct loopback *server)
{
    return server->port;
}

int loopback_connections(const struct loopback *server)
{
    return server->connection_count;
}

int loopback_requests(const struct loopback *server)
{
    return server->request_count;
}

void loopback_release(struct loopback *server)
{
    server->released = true;
}

void loopback_free(struct loopback *server)
{
    loopback_release(server);
    shutdown(server->fd, SHUT_RDWR);
    pthread_join(server->thread, NULL);
    for (int i = 0; i < server->connection_count; i++) {
        shutdown(server->connections[i].fd, SHUT_RDWR);
        pthread_join(server->connections[i].thread, NULL);
        close(server->connections[i].fd);
    }
    close(server->fd);
    SSL_CTX_free(server->tls);
    free(server);
}

void outcome_note(void *context, const struct http_reply *reply)
{
    struct outcome *outcome = context;
    assert(!outcome->done);
    outcome->done = true;
    outcome->status = reply->status;
    outcome->retry_after_s = reply->retry_after_s;
    outcome->body_bytes = reply->body_bytes;
    snprintf(outcome->text, sizeof outcome->text, "%s", reply->status != 0 ? reply->body : reply->failure);
    loop_stop(outcome->io);
}

void outcome_await(struct outcome *outcome)
{
    struct error err;
    while (!outcome->done)
        loop_run(outcome->io, &err);
}

struct outcome outcome_of_get(struct io *io, const char *path)
{
    struct outcome outcome = {.io = io};
    io_call_api(io, &(struct http_request){.method = "GET", .path = path}, 0, outcome_note, &outcome);
    outcome_await(&outcome);
    return outcome;
}

static void note_time_up(void *context)
{
    outcome_note(context, &(struct http_reply){.failure = "time is up"});
}

void run_loop_for(struct io *io, int ms)
{
    struct outcome outcome = {.io = io};
    struct io_timer *timer = io_timer_new(io, note_time_up, &outcome);
    io_timer_set(timer, ms);
    outcome_await(&outcome);
    io_timer_free(timer);
}

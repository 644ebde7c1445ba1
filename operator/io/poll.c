#include "operator/io/poll.h"

#include "base/encode.h"
#include "base/text.h"
#include "operator/io/internal.h"

#include <arpa/inet.h>
#include <event2/buffer.h>
#include <event2/bufferevent_ssl.h>
#include <event2/http.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <stdlib.h>

enum { HEADERS_BYTES_MAX = 16 << 10, BODY_BYTES_MAX = 512 << 10, CONNECT_MS = 3000 };
/* A resumed session would outlast its certificate, so that is verified again after this long, or up to twice that. */
enum { VERIFIED_MS = 30 * 60 * 1000 };

#define TOO_LARGE HTTP_TOO_LARGE ": the limit for a poll is 512 KiB"

struct poll {
    struct arena arena;
    struct io_account *account;
    const char *ca_pem;
    uint64_t peer_digest;
    struct evhttp_connection *connection;
    SSL *tls;
    struct event *connect_deadline;
    size_t received_bytes;
    bool has_replied;
    const char *failure;
    io_reply_fn *on_reply;
    void *context;
};

/* A resumed session shows no certificate, so the CAs are parsed only here. */
static int verify_chain(X509_STORE_CTX *chain, void *context)
{
    (void)context;
    struct poll *poll = SSL_get_app_data(X509_STORE_CTX_get_ex_data(chain, SSL_get_ex_data_X509_STORE_CTX_idx()));
    STACK_OF(X509) *trusted = loop_require(sk_X509_new_null());
    BIO *pem = loop_require(BIO_new_mem_buf(poll->ca_pem, -1));
    for (X509 *ca; (ca = PEM_read_bio_X509(pem, NULL, NULL, NULL)) != NULL;)
        sk_X509_push(trusted, ca);
    ERR_clear_error();
    X509_STORE_CTX_set0_trusted_stack(chain, trusted);
    X509_STORE_CTX_set_flags(chain, X509_V_FLAG_PARTIAL_CHAIN);
    int verified = X509_verify_cert(chain);
    if (verified != 1)
        poll->failure =
            CONCAT(&poll->arena,
                   "its certificate is not trusted: ", X509_verify_cert_error_string(X509_STORE_CTX_get_error(chain)));
    else
        poll->account->verified_ms = io_now_ms(poll->account->io);
    sk_X509_pop_free(trusted, X509_free);
    BIO_free(pem);
    return verified == 1;
}

/* Nothing reads the peer's certificates again, and each would take 7 KiB for as long as the session is kept. OpenSSL
 * has no call that drops them, but its encoding of a session has only the first, as an optional field. */
static SSL_SESSION *without_certificates(const SSL_SESSION *session)
{
    enum { PEER_CERTIFICATE_TAG = V_ASN1_CONTEXT_SPECIFIC | V_ASN1_CONSTRUCTED | 3 };
    unsigned char *whole = NULL, *kept = NULL;
    int whole_bytes = i2d_SSL_SESSION(session, &whole);
    ASN1_SEQUENCE_ANY *fields = loop_require(d2i_ASN1_SEQUENCE_ANY(NULL, &(const unsigned char *){whole}, whole_bytes));
    for (int i = sk_ASN1_TYPE_num(fields) - 1; i >= 0; i--) {
        const ASN1_TYPE *field = sk_ASN1_TYPE_value(fields, i);
        if (field->type == V_ASN1_OTHER && ASN1_STRING_get0_data(field->value.asn1_string)[0] == PEER_CERTIFICATE_TAG)
            ASN1_TYPE_free(sk_ASN1_TYPE_delete(fields, i));
    }
    int kept_bytes = i2d_ASN1_SEQUENCE_ANY(fields, &kept);
    SSL_SESSION *copy = d2i_SSL_SESSION(NULL, &(const unsigned char *){kept}, kept_bytes);
    sk_ASN1_TYPE_pop_free(fields, ASN1_TYPE_free);
    OPENSSL_clear_free(whole, (size_t)whole_bytes);
    OPENSSL_clear_free(kept, (size_t)kept_bytes);
    return copy;
}

static int keep_session(SSL *tls, SSL_SESSION *session)
{
    const struct poll *poll = SSL_get_app_data(tls);
    if (poll == NULL)
        return 0;
    bool is_kept_whole = SSL_SESSION_get0_peer(session) == NULL;
    SSL_SESSION_free(poll->account->session);
    poll->account->session = is_kept_whole ? session : without_certificates(session);
    poll->account->session_peer = poll->peer_digest;
    return is_kept_whole;
}

SSL_CTX *poll_new_tls_context(void)
{
    SSL_CTX *context = loop_require(SSL_CTX_new(TLS_client_method()));
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    SSL_CTX_set_cert_verify_callback(context, verify_chain, NULL);
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_CLIENT | SSL_SESS_CACHE_NO_INTERNAL_STORE);
    SSL_CTX_sess_set_new_cb(context, keep_session);
    SSL_CTX_set_read_ahead(context, 1);
    return context;
}

bool poll_can_serve(const struct io_peer *peer, const struct http_request *request)
{
    struct in6_addr address;
    return peer->once && peer->tls && !peer->by_name && !peer->handshake && peer->cert_pem == NULL &&
           !text_is_empty(peer->ca_pem) && !text_is_empty(peer->host) && text_equal(request->method, "GET") &&
           peer->address != NULL &&
           (inet_pton(AF_INET, peer->address, &address) == 1 || inet_pton(AF_INET6, peer->address, &address) == 1);
}

static void deliver(struct poll *poll, const struct http_reply *reply)
{
    if (!poll->has_replied)
        poll->on_reply(poll->context, reply);
    poll->has_replied = true;
}

static void on_connect_deadline(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    struct poll *poll = context;
    if (SSL_is_init_finished(poll->tls) != 1)
        deliver(poll, &(struct http_reply){.failure = "the connection timed out"});
}

/* libevent's own limits do not cover the line that gives a chunk's size. */
static void on_input(struct evbuffer *input, const struct evbuffer_cb_info *change, void *context)
{
    (void)input;
    struct poll *poll = context;
    poll->received_bytes += change->n_added;
    if (poll->received_bytes > 2 * (size_t)BODY_BYTES_MAX)
        deliver(poll, &(struct http_reply){.failure = TOO_LARGE});
}

static void on_error(enum evhttp_request_error error, void *context)
{
    struct poll *poll = context;
    if (error == EVREQ_HTTP_DATA_TOO_LONG)
        poll->failure = TOO_LARGE;
}

static void on_response(struct evhttp_request *request, void *context)
{
    struct poll *poll = context;
    struct http_reply reply = {.status = request != NULL ? evhttp_request_get_response_code(request) : 0, .body = ""};
    struct evbuffer *body = reply.status != 0 ? evhttp_request_get_input_buffer(request) : NULL;
    if (body != NULL && evbuffer_get_length(body) > 0) {
        reply.body_bytes = evbuffer_get_length(body);
        reply.body = (const char *)evbuffer_pullup(body, -1);
    }
    if (reply.status == 0)
        reply.failure = text_or(poll->failure, "the connection failed, or ended before the reply");
    deliver(poll, &reply);
}

static SSL *new_tls(struct poll *poll, SSL_CTX *context, const struct io_peer *peer)
{
    SSL *tls = loop_require(SSL_new(context));
    SSL_set_app_data(tls, poll);
    SSL_set_tlsext_host_name(tls, arena_string(&poll->arena, peer->host));
    if (!peer->any_name && SSL_set1_host(tls, peer->host) != 1)
        poll->ca_pem = "";
    int64_t age_ms = io_now_ms(poll->account->io) - poll->account->verified_ms;
    if (poll->account->session != NULL && poll->account->session_peer == poll->peer_digest &&
        age_ms < VERIFIED_MS + (int64_t)(poll->peer_digest % VERIFIED_MS))
        SSL_set_session(tls, poll->account->session);
    return tls;
}

struct poll *poll_start(struct io_account *account, SSL_CTX *tls, const struct io_peer *peer, const char *path,
                        io_reply_fn *on_reply, void *context)
{
    struct poll *poll = mem_alloc(sizeof(*poll));
    struct arena *arena = &poll->arena;
    *poll = (struct poll){.arena.tight = true, .account = account, .on_reply = on_reply, .context = context};
    poll->ca_pem = arena_string(arena, peer->ca_pem);
    /* A session vouches for the peer only while the same CAs and name are trusted. */
    poll->peer_digest = hash_text(hash_text(hash_text(peer->any_name, peer->address), peer->host), peer->ca_pem);
    poll->tls = new_tls(poll, tls, peer);

    const struct io *io = account->io;
    struct bufferevent *stream = loop_require(bufferevent_openssl_socket_new(
        io->base, -1, poll->tls, BUFFEREVENT_SSL_CONNECTING, BEV_OPT_CLOSE_ON_FREE | BEV_OPT_DEFER_CALLBACKS));
    poll->connection = loop_require(evhttp_connection_base_bufferevent_new(io->base, NULL, stream, peer->address,
                                                                           (uint16_t)io->options.engine_port));
    evhttp_connection_set_max_headers_size(poll->connection, HEADERS_BYTES_MAX);
    evhttp_connection_set_max_body_size(poll->connection, BODY_BYTES_MAX);
    evbuffer_add_cb(bufferevent_get_input(stream), on_input, poll);
    poll->connect_deadline = loop_require(evtimer_new(io->base, on_connect_deadline, poll));
    loop_arm(poll->connect_deadline, CONNECT_MS);

    struct evhttp_request *request = loop_require(evhttp_request_new(on_response, poll));
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    evhttp_request_set_error_cb(request, on_error);
    evhttp_add_header(headers, "Host", arena_printf(arena, "%s:%d", peer->host, io->options.engine_port));
    evhttp_add_header(headers, "Accept", "application/json");
    evhttp_add_header(headers, "User-Agent", "drover/" DROVER_VERSION);
    if (peer->user != NULL) {
        const char *login = CONCAT(arena, peer->user, ":", text_or(peer->password, ""));
        evhttp_add_header(headers, "Authorization",
                          CONCAT(arena, "Basic ", base64_encode(arena, login, strlen(login))));
    }
    if (evhttp_make_request(poll->connection, request, EVHTTP_REQ_GET, path) != 0)
        on_response(NULL, poll);
    else
        setsockopt(bufferevent_getfd(stream), IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return poll;
}

void poll_free(struct poll *poll)
{
    if (poll == NULL)
        return;
    /* OpenSSL does not resume the session of a connection that was not shut down. */
    SSL_set_app_data(poll->tls, NULL);
    SSL_set_shutdown(poll->tls, SSL_SENT_SHUTDOWN | SSL_RECEIVED_SHUTDOWN);
    evbuffer_remove_cb(bufferevent_get_input(evhttp_connection_get_bufferevent(poll->connection)), on_input, poll);
    event_free(poll->connect_deadline);
    evhttp_connection_free(poll->connection);
    arena_free(&poll->arena);
    free(poll);
}

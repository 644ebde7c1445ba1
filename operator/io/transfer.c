#include "operator/io/transfer.h"

#include "base/text.h"
#include "operator/io/internal.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>
#include <stdlib.h>
#include <string.h>

enum {
    TRANSPORT_PORT = 9300,
    ENGINE_CONNECT_MS = 3000,
    API_CONNECT_MS = 10000,
    KEEPALIVE_IDLE_S = 30,
    KEEPALIVE_INTERVAL_S = 5,
    SILENCE_MS_MAX = 45000,
    UPLOAD_BUFFER_BYTES = 16384,
};

/* An option that is not taken may be the one that limits trust, so any refusal fails the request. */
#define SET(transfer, option, value) note_result(transfer, curl_easy_setopt((transfer)->easy, option, value))

static void note_result(struct transfer *transfer, CURLcode code)
{
    if (transfer->refusal == CURLE_OK)
        transfer->refusal = code;
}

static void append(struct curl_slist **list, const char *prefix, const char *value)
{
    char *line = mem_printf("%s%s", prefix, value);
    *list = loop_require(curl_slist_append(*list, line));
    free(line);
}

static void set_pem(struct transfer *transfer, CURLoption option, const char *pem)
{
    struct curl_blob blob = {.data = (void *)pem, .len = strlen(pem), .flags = CURL_BLOB_COPY};
    SET(transfer, option, &blob);
}

/* NULL trusts nothing. */
static void trust_only(struct transfer *transfer, const char *ca_pem)
{
    /* The system's directory stays trusted beside a blob unless it is cleared. */
    SET(transfer, CURLOPT_CAINFO, NULL);
    SET(transfer, CURLOPT_CAPATH, NULL);
    if (ca_pem != NULL)
        set_pem(transfer, CURLOPT_CAINFO_BLOB, ca_pem);
}

static void set_client_certificate(struct transfer *transfer, const char *cert_pem, const char *key_pem)
{
    if (cert_pem == NULL || key_pem == NULL)
        return;
    set_pem(transfer, CURLOPT_SSLCERT_BLOB, cert_pem);
    set_pem(transfer, CURLOPT_SSLKEY_BLOB, key_pem);
    SET(transfer, CURLOPT_KEYPASSWD, ""); /* an encrypted key fails instead of prompting */
}

static int on_new_socket(void *context, curl_socket_t fd, curlsocktype purpose)
{
    (void)context, (void)purpose;
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    /* Keepalive alone does not notice a dead peer while sent data is unacknowledged. */
    setsockopt(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, &(unsigned){SILENCE_MS_MAX}, sizeof(unsigned));
    return CURL_SOCKOPT_OK;
}

static void set_method(struct transfer *transfer, const struct http_request *request)
{
    if (text_equal(request->method, "HEAD")) {
        SET(transfer, CURLOPT_NOBODY, 1L);
        return;
    }
    SET(transfer, CURLOPT_CUSTOMREQUEST, request->method);
    if (request->body != NULL) {
        SET(transfer, CURLOPT_POSTFIELDS, request->body);
        append(&transfer->headers, "Content-Type: ", text_or(request->content_type, "application/json"));
    } else if (text_equal(request->method, "POST") || text_equal(request->method, "PUT")) {
        append(&transfer->headers, "Content-Length: ", "0");
    }
}

static int set_request(struct transfer *transfer, const char *base_url, const struct http_request *request,
                       struct error *err)
{
    /* Anything else would become part of the host. */
    if (!text_starts(request->path, "/"))
        return error_set(err, "the path does not start with a slash");
    char *url = mem_printf("%s%s", base_url, request->path);
    SET(transfer, CURLOPT_URL, url);
    free(url);

    set_method(transfer, request);
    append(&transfer->headers, "Accept: ", text_or(request->accept, "application/json"));
    append(&transfer->headers, "Expect:", "");
    SET(transfer, CURLOPT_HTTPHEADER, transfer->headers);
    SET(transfer, CURLOPT_CONNECT_TO, transfer->connect_to);
    SET(transfer, CURLOPT_USERAGENT, "drover/" DROVER_VERSION);
    SET(transfer, CURLOPT_PROTOCOLS_STR, "http,https");
    SET(transfer, CURLOPT_FOLLOWLOCATION, 0L);
    SET(transfer, CURLOPT_PATH_AS_IS, 1L);
    SET(transfer, CURLOPT_NOSIGNAL, 1L);
    /* In TLS 1.3 a client's handshake ends before the server has judged its certificate. */
    SET(transfer, CURLOPT_SSLVERSION,
        (long)CURL_SSLVERSION_TLSv1_2 | (transfer->transport ? CURL_SSLVERSION_MAX_TLSv1_2 : 0));
    SET(transfer, CURLOPT_CONNECT_ONLY, (long)transfer->handshake);
    SET(transfer, CURLOPT_FRESH_CONNECT, (long)transfer->handshake);
    if (transfer->handshake)
        SET(transfer, CURLOPT_CERTINFO, 1L);
    SET(transfer, CURLOPT_SSL_SESSIONID_CACHE, 0L);
    SET(transfer, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    SET(transfer, CURLOPT_TCP_KEEPALIVE, 1L);
    SET(transfer, CURLOPT_TCP_KEEPIDLE, (long)KEEPALIVE_IDLE_S);
    SET(transfer, CURLOPT_TCP_KEEPINTVL, (long)KEEPALIVE_INTERVAL_S);
    SET(transfer, CURLOPT_SOCKOPTFUNCTION, on_new_socket);
    SET(transfer, CURLOPT_UPLOAD_BUFFERSIZE, (long)UPLOAD_BUFFER_BYTES);
    if (transfer->refusal != CURLE_OK)
        return error_set(err, "libcurl refused an option: %s", curl_easy_strerror(transfer->refusal));
    return 0;
}

/* Only HTTP/1.1 can switch, and the connection is good for nothing afterwards. */
static void ask_for_websocket(struct transfer *transfer, const char *protocol)
{
    SET(transfer, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    SET(transfer, CURLOPT_FRESH_CONNECT, 1L);
    SET(transfer, CURLOPT_FORBID_REUSE, 1L);
    append(&transfer->headers, "Connection: ", "Upgrade");
    append(&transfer->headers, "Upgrade: ", "websocket");
    append(&transfer->headers, "Sec-WebSocket-Version: ", "13");
    append(&transfer->headers, "Sec-WebSocket-Key: ", "AAAAAAAAAAAAAAAAAAAAAA==");
    append(&transfer->headers, "Sec-WebSocket-Protocol: ", protocol);
}

int transfer_to_api(struct transfer *transfer, const struct api_route *route, const struct api_login *login,
                    const struct http_request *request, struct error *err)
{
    const struct api_server *server = &route->server;
    transfer->easy = loop_require(curl_easy_init());
    SET(transfer, CURLOPT_CONNECTTIMEOUT_MS, (long)API_CONNECT_MS);
    SET(transfer, CURLOPT_HTTP_VERSION, (long)(route->tls ? CURL_HTTP_VERSION_2TLS : CURL_HTTP_VERSION_1_1));
    /* Without this, requests that start together each open a connection. */
    SET(transfer, CURLOPT_PIPEWAIT, (long)route->tls);
    if (request->websocket != NULL)
        ask_for_websocket(transfer, request->websocket);
    if (server->proxy_url != NULL) {
        SET(transfer, CURLOPT_PROXY, server->proxy_url);
        SET(transfer, CURLOPT_NOPROXY, "");
    }
    if (route->connect_to != NULL) {
        append(&transfer->connect_to, "::", route->connect_to);
        append(&transfer->headers, "Host: ", route->host_header);
    }
    if (server->insecure || server->ca_pem != NULL)
        trust_only(transfer, server->ca_pem);
    if (server->insecure) {
        SET(transfer, CURLOPT_SSL_VERIFYPEER, 0L);
        SET(transfer, CURLOPT_SSL_VERIFYHOST, 0L);
    }
    set_client_certificate(transfer, login->cert_pem, login->key_pem);
    if (login->token != NULL)
        append(&transfer->headers, "Authorization: Bearer ", login->token);
    return set_request(transfer, server->url, request, err);
}

static const char *bracket_ipv6(struct arena *arena, const char *host)
{
    return strchr(host, ':') != NULL && host[0] != '[' ? arena_printf(arena, "[%s]", host) : host;
}

static bool is_ip_address(const char *text)
{
    struct in6_addr address;
    return text != NULL && (inet_pton(AF_INET, text, &address) == 1 || inet_pton(AF_INET6, text, &address) == 1);
}

/* An idle connection would otherwise keep 34 KiB of buffers. */
static CURLcode on_tls_context(CURL *easy, void *tls, void *context)
{
    (void)easy, (void)context;
    if (text_starts(curl_version_info(CURLVERSION_NOW)->ssl_version, "OpenSSL/3"))
        SSL_CTX_set_mode(tls, SSL_MODE_RELEASE_BUFFERS);
    return CURLE_OK;
}

int transfer_to_engine(struct transfer *transfer, const struct io_peer *peer, int port,
                       const struct http_request *request, struct error *err)
{
    /* Given no address, libcurl would look the host up and reach any node of the cluster. */
    if (peer->by_name ? text_is_empty(peer->host) : !is_ip_address(peer->address))
        return error_set(err, "the node has no IP address");
    bool unverified = peer->handshake && peer->any_certificate;
    if (peer->tls && text_is_empty(peer->ca_pem) && !unverified)
        return error_set(err, "there is no CA to verify the node with");

    transfer->easy = loop_require(curl_easy_init());
    SET(transfer, CURLOPT_CONNECTTIMEOUT_MS, (long)ENGINE_CONNECT_MS);
    SET(transfer, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    SET(transfer, CURLOPT_PROXY, "");
    /* Otherwise the event loop would wait for a lookup that has timed out. */
    SET(transfer, CURLOPT_QUICK_EXIT, (long)peer->by_name);
    trust_only(transfer, peer->tls ? peer->ca_pem : NULL);

    set_client_certificate(transfer, peer->cert_pem, peer->key_pem);
    SET(transfer, CURLOPT_FORBID_REUSE, (long)peer->once);
    if (peer->once) /* libcurl prunes its whole cache by the age that the current request allows */
        SET(transfer, CURLOPT_MAXAGE_CONN, (long)CROWDED_IDLE_S);
    curl_easy_setopt(transfer->easy, CURLOPT_SSL_CTX_FUNCTION, on_tls_context); /* only a libcurl on OpenSSL has it */
    if (unverified)
        SET(transfer, CURLOPT_SSL_VERIFYPEER, 0L);
    if (peer->any_name || unverified)
        SET(transfer, CURLOPT_SSL_VERIFYHOST, 0L);
    if (peer->user != NULL) {
        SET(transfer, CURLOPT_USERNAME, peer->user);
        SET(transfer, CURLOPT_PASSWORD, text_or(peer->password, ""));
    }

    transfer->handshake = peer->handshake;
    transfer->transport = peer->handshake && !peer->http_port;
    port = transfer->transport ? TRANSPORT_PORT : port;
    struct arena arena = {0};
    const char *address = bracket_ipv6(&arena, peer->by_name ? peer->host : peer->address);
    const char *host = text_is_empty(peer->host) ? address : bracket_ipv6(&arena, peer->host);
    append(&transfer->connect_to, "::", arena_printf(&arena, "%s:%d", address, port));
    const char *base_url = arena_printf(&arena, "%s://%s:%d", peer->tls ? "https" : "http", host, port);
    int result = set_request(transfer, base_url, request, err);
    arena_free(&arena);
    return result;
}

const char *transfer_server_certificate(const struct transfer *transfer)
{
    static const char prefix[] = "Cert:";
    struct curl_certinfo *chain = NULL;
    if (curl_easy_getinfo(transfer->easy, CURLINFO_CERTINFO, &chain) != CURLE_OK || chain->num_of_certs < 1)
        return "";
    for (const struct curl_slist *line = chain->certinfo[0]; line != NULL; line = line->next) {
        if (text_starts(line->data, prefix))
            return line->data + strlen(prefix);
    }
    return "";
}

void transfer_free(struct transfer *transfer)
{
    curl_easy_cleanup(transfer->easy);
    curl_slist_free_all(transfer->headers);
    curl_slist_free_all(transfer->connect_to);
    *transfer = (struct transfer){0};
}

/* Empty if the URL has no such part. */
static char *url_part(struct arena *arena, CURLU *url, CURLUPart which, unsigned flags)
{
    char *part = NULL;
    curl_url_get(url, which, &part, flags);
    char *copy = arena_string(arena, text_or(part, ""));
    curl_free(part);
    return copy;
}

static bool is_loopback(const char *host)
{
    return text_equal(host, "localhost") || text_equal(host, "[::1]") ||
           (text_starts(host, "127.") && is_ip_address(host));
}

int transfer_route(struct api_route *route, struct arena *arena, const struct api_server *server, struct error *err)
{
    CURLU *url = loop_require(curl_url());
    CURLUcode code = curl_url_set(url, CURLUPART_URL, server->url, CURLU_DISALLOW_USER);
    const char *scheme = url_part(arena, url, CURLUPART_SCHEME, 0);
    const char *host = url_part(arena, url, CURLUPART_HOST, 0);
    const char *port = url_part(arena, url, CURLUPART_PORT, CURLU_DEFAULT_PORT);
    char *prefix = url_part(arena, url, CURLUPART_PATH, 0);
    curl_url_cleanup(url);
    if (code != CURLUE_OK)
        return error_set(err, "the API server's address is not a usable URL: %s", curl_url_strerror(code));
    if (!text_equal(scheme, "https") && !text_equal(scheme, "http"))
        return error_set(err, "the API server's address must start with https:// or http://");
    if (text_ends(prefix, "/"))
        prefix[strlen(prefix) - 1] = '\0';

    *route = (struct api_route){.tls = text_equal(scheme, "https")};
    route->server.insecure = server->insecure;
    route->server.ca_pem = arena_string(arena, server->ca_pem);
    route->server.proxy_url =
        server->proxy_url == NULL && is_loopback(host) ? "" : arena_string(arena, server->proxy_url);
    if (route->tls && server->tls_server_name != NULL) {
        route->connect_to = arena_printf(arena, "%s:%s", host, port);
        route->host_header = text_equal(port, "443") ? host : route->connect_to;
        host = bracket_ipv6(arena, server->tls_server_name);
    }
    route->server.url = arena_printf(arena, "%s://%s:%s%s", scheme, host, port, prefix);
    return 0;
}

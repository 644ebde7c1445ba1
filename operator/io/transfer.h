/* Turns a request and its destination into libcurl's options. It does no I/O. */
#ifndef OPERATOR_IO_TRANSFER_H
#define OPERATOR_IO_TRANSFER_H

#include "operator/io/loop.h"

#include <curl/curl.h>

/* An api_server, worked out once into what libcurl needs. */
struct api_route {
    struct api_server server; /* url has no final slash, and its host is the name to verify */
    const char *connect_to;   /* where to dial if that is not the url's host, else NULL */
    const char *host_header;  /* with connect_to */
    bool tls;
};

/* A zeroed struct is an unused one. */
struct transfer {
    CURL *easy;
    struct curl_slist *headers, *connect_to;
    bool handshake;
    bool transport;   /* the handshake is with the transport port */
    CURLcode refusal; /* for the first option that libcurl did not take */
};

int transfer_route(struct api_route *route, struct arena *arena, const struct api_server *server, struct error *err);

/* These borrow the request's body and copy the rest. Call transfer_free() whether or not they fail. */
int transfer_to_api(struct transfer *transfer, const struct api_route *route, const struct api_login *login,
                    const struct http_request *request, struct error *err);
int transfer_to_engine(struct transfer *transfer, const struct io_peer *peer, int port,
                       const struct http_request *request, struct error *err);
/* After a handshake: PEM, or "". Borrowed until transfer_free(). */
const char *transfer_server_certificate(const struct transfer *transfer);
void transfer_free(struct transfer *transfer);

#endif

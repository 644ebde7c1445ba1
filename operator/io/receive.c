#include "operator/io/receive.h"

enum {
    /* No more is kept of an engine's error, and no reply so small makes way for another. */
    SMALL_REPLY_BYTES = 64 << 10,
    HTTP_STATUS_REDIRECT = 300,
};

void receive_drop_body(struct io_call *call)
{
    if (call->traffic == TRAFFIC_ENGINE)
        call->calls->engine_bytes -= call->body.length;
    buf_free(&call->body);
}

void receive_add_to_body(struct io_call *call, const char *data, size_t bytes)
{
    if (call->body.length == 0)
        call->body_since_ms = io_now_ms(call->calls->io);
    if (call->traffic == TRAFFIC_ENGINE)
        call->calls->engine_bytes += bytes;
    buf_add(&call->body, data, bytes);
}

int receive_status(const struct io_call *call)
{
    long status = 0;
    curl_easy_getinfo(call->transfer.easy, CURLINFO_RESPONSE_CODE, &status);
    return (int)status;
}

/* libcurl reports success for a reply that is cut off among its headers. */
static size_t on_header(char *line, size_t size, size_t count, void *context)
{
    struct io_call *call = context;
    size_t bytes = size * count;
    if (bytes > 0 && (line[0] == '\r' || line[0] == '\n') &&
        (receive_status(call) >= HTTP_STATUS_OK || call->request.websocket != NULL))
        call->headers_ended = true;
    return bytes;
}

/* Returns the engine's reply that has held the most memory for the longest, or NULL if all are small. So a large reply
 * that arrives briskly outlasts those that stall. Each counts as a second older than it is, so that among brisk ones
 * the largest goes. */
static struct io_call *costliest_reply(const struct calls *calls)
{
    int64_t now_ms = io_now_ms(calls->io);
    struct io_call *costliest = NULL;
    uint64_t most = 0;
    for (enum stage stage = STAGE_RUNNING; stage <= STAGE_FINISHED; stage++) {
        for (struct io_call *call = calls->stages[stage]; call != NULL; call = call->next) {
            uint64_t cost = call->body.length * (uint64_t)(now_ms - call->body_since_ms + 1000);
            if (call->traffic == TRAFFIC_ENGINE && call->body.length > SMALL_REPLY_BYTES && !call->delivering &&
                cost > most) {
                costliest = call;
                most = cost;
            }
        }
    }
    return costliest;
}

/* This runs inside libcurl, so a transfer that is dropped is ended later, by its deadline's event. */
static void drop_replies_over_limit(struct calls *calls)
{
    size_t bytes_max = calls->io->options.engine_bytes_max;
    for (struct io_call *call; calls->engine_bytes > bytes_max && (call = costliest_reply(calls)) != NULL;) {
        const char *failure = arena_printf(
            &call->arena, HTTP_TOO_LARGE ": the replies of all engines may take %zu MiB at a time", bytes_max >> 20);
        call->reply = (struct http_reply){.failure = failure};
        receive_drop_body(call);
        if (call->stage == STAGE_RUNNING)
            event_active(call->deadline, 0, 0);
    }
}

static size_t on_body(char *data, size_t size, size_t count, void *context)
{
    struct io_call *call = context;
    size_t bytes = size * count;
    if (call->reply.failure != NULL)
        return 0;
    int status = receive_status(call);
    if (call->traffic == TRAFFIC_ENGINE && status >= HTTP_STATUS_REDIRECT &&
        bytes > SMALL_REPLY_BYTES - call->body.length) {
        receive_add_to_body(call, data, SMALL_REPLY_BYTES - call->body.length);
        call->cut = true;
        return 0;
    }
    bool streaming = call->on_data != NULL && status == HTTP_STATUS_OK;
    size_t bytes_max = call->request.reply_bytes_max;
    if (bytes > bytes_max - (streaming ? call->streamed.length : call->body.length)) {
        call->reply.failure = arena_printf(&call->arena, HTTP_TOO_LARGE ": the limit is %zu MiB", bytes_max >> 20);
        return 0;
    }
    if (streaming) {
        buf_add(&call->streamed, data, bytes);
        event_active(call->delivery, 0, 0);
    } else {
        receive_add_to_body(call, data, bytes);
        drop_replies_over_limit(call->calls);
    }
    return bytes;
}

const char *receive_failure(const struct io_call *call, CURLcode result)
{
    if (call->reply.failure != NULL)
        return call->reply.failure;
    if (result != CURLE_OK && !call->cut)
        return call->curl_error[0] != '\0' ? call->curl_error : curl_easy_strerror(result);
    return call->headers_ended || call->transfer.handshake ? NULL : "the reply ended among its headers";
}

void receive_start(struct io_call *call)
{
    CURL *easy = call->transfer.easy;
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, call);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, call);
}

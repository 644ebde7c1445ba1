#include "operator/kube/exec.h"

#include "base/buf.h"
#include "base/scan.h"
#include "base/text.h"

#include <string.h>

enum { HTTP_SWITCHING_PROTOCOLS = 101, EXEC_TIMEOUT_MS = 90000 };
/* The first byte of a message says which stream it belongs to. */
enum { CHANNEL_OUTPUT = 1, CHANNEL_ERRORS, CHANNEL_RESULT, CHANNEL_COUNT };
/* These values are from RFC 6455. */
enum { OPCODE_BITS = 0x0f, OPCODE_CONTINUATION = 0, OPCODE_CONTROL = 8, LENGTH_16 = 126, LENGTH_64 = 127 };

struct http_request exec_request(struct arena *arena, const char *namespace, const char *pod, const char *container,
                                 const char *const *command)
{
    struct buf path = {0};
    buf_printf(&path, "%s/exec?stdout=true&stderr=true&container=%s", kind_path(arena, KIND_POD, namespace, pod),
               container);
    for (; *command != NULL; command++) {
        buf_add_text(&path, "&command=");
        buf_add_url_escaped(&path, *command);
    }
    return (struct http_request){
        .method = "GET",
        .path = buf_move_to(&path, arena),
        .accept = "*/*",
        .websocket = "v4.channel.k8s.io",
        .timeout_ms = EXEC_TIMEOUT_MS,
    };
}

/* Takes one frame off the front. Returns false if no whole frame is left, or if it is masked, which a server's never
 * is. */
static bool next_frame(struct span *rest, int *opcode, struct span *payload)
{
    const unsigned char *at = (const unsigned char *)rest->at;
    if (rest->bytes < 2 || at[1] > LENGTH_64)
        return false;
    size_t header = 2 + (at[1] == LENGTH_16 ? 2 : 0) + (at[1] == LENGTH_64 ? 8 : 0);
    if (rest->bytes < header)
        return false;
    uint64_t bytes = header == 2 ? at[1] : 0;
    for (size_t i = 2; i < header; i++)
        bytes = bytes << 8 | at[i];
    if (bytes > rest->bytes - header)
        return false;
    *opcode = at[0] & OPCODE_BITS;
    *payload = (struct span){rest->at + header, bytes};
    *rest = (struct span){payload->at + bytes, rest->bytes - header - bytes};
    return true;
}

static void sort_into_channels(struct span rest, struct buf *channels)
{
    int opcode = 0;
    unsigned channel = 0;
    for (struct span payload; next_frame(&rest, &opcode, &payload);) {
        if (opcode >= OPCODE_CONTROL || payload.bytes == 0)
            continue;
        bool first = opcode != OPCODE_CONTINUATION;
        channel = first ? (unsigned char)payload.at[0] : channel;
        if (channel < CHANNEL_COUNT)
            buf_add(&channels[channel], payload.at + first, payload.bytes - first);
    }
}

char *exec_read_output(struct arena *arena, const struct http_reply *reply, struct error *err)
{
    if (reply->status != HTTP_SWITCHING_PROTOCOLS) {
        kube_read_failure(reply, err);
        return NULL;
    }
    struct buf channels[CHANNEL_COUNT] = {0};
    sort_into_channels((struct span){reply->body, reply->body_bytes}, channels);
    json_t *result = json_parse(buf_text(&channels[CHANNEL_RESULT]), channels[CHANNEL_RESULT].length, err);
    const char *errors = buf_text(&channels[CHANNEL_ERRORS]);
    char *output = NULL;
    if (text_equal(json_text_of(result, "status"), "Success"))
        output = buf_move_to(&channels[CHANNEL_OUTPUT], arena);
    else if (*errors != '\0')
        error_set(err, "%.*s", (int)strcspn(errors, "\n"), errors);
    else
        error_set(err, "%s", text_or(json_text_of(result, "message"), "the command was cut short"));
    json_decref(result);
    for (int i = 0; i < CHANNEL_COUNT; i++)
        buf_free(&channels[i]);
    return output;
}

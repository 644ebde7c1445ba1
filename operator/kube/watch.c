#include "operator/kube/watch.h"

#include "base/log.h"
#include "operator/kube/backoff.h"
#include "operator/kube/object_read.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    PAGE_OBJECTS = 100,
    PAGE_BYTES_MAX = 4 << 20,
    FAILED_STREAMS_MAX = 3,
    EVENT_BYTES_MAX = 16 << 20,
    WATCH_SECONDS_MIN = 300,
    HTTP_GONE = 410,
    HTTP_VERSION_TOO_LARGE = 504
};

static void resume(void *context);

static void retry_with_status(struct watch *watch, const char *why, int status, int retry_after_s)
{
    bool is_expected = watch->is_optional && status == HTTP_FORBIDDEN;
    int64_t delay_ms = backoff_ms(watch->io, ++watch->failures, 800,
                                  is_expected && !watch->is_streaming ? 300000 : 30000, retry_after_s);
    log_at(is_expected && watch->last_status == status ? LOG_DEBUG : LOG_WARNING, "watch",
           "%s: %s. Trying again in %.1f s", kind_name(watch->kind), why, (double)delay_ms / 1000);
    watch->last_status = status;
    watch->forbidden |= status == HTTP_FORBIDDEN;
    io_timer_set(watch->timer, delay_ms);
    if (watch->on_failure != NULL)
        watch->on_failure(watch);
}

static void retry(struct watch *watch, const char *why, int retry_after_s)
{
    watch->outage = false;
    retry_with_status(watch, why, 0, retry_after_s);
}

static void retry_after_reply(struct watch *watch, const struct http_reply *reply)
{
    struct error err;
    kube_read_failure(reply, &err);
    if (reply->status == HTTP_NOT_FOUND && (watch->kind == KIND_RESOURCE || watch->kind == KIND_SCALE))
        error_wrap(&err, "the CRD is not installed");
    watch->outage = !http_is_refusal(reply->status) && reply->status != HTTP_NOT_FOUND;
    retry_with_status(watch, err.message, reply->status, reply->retry_after_s);
}

/* A watch that cannot get going again knows nothing of the present, however good its last list was. */
static void count_failed_stream(struct watch *watch)
{
    if (++watch->failed_streams < FAILED_STREAMS_MAX)
        return;
    watch->expired = true;
    watch->synced = false;
}

/* Returns false, with the error set, if the list or the stream cannot go on. */
static bool hand_over(struct watch *watch, struct span text, bool deleted, struct error *err)
{
    struct object *object = object_read(watch->kind, text, err);
    bool readable = object != NULL;
    object = readable ? object : object_read_identity(watch->kind, text);
    if (object == NULL)
        return false;
    if (!readable && watch->on_unreadable == NULL) {
        error_set(err, "%s/%s cannot be read", object->namespace, object->name);
        object_free(object);
        return false;
    }
    object->listed = watch->expired;
    if (!object->listed)
        watch->version = object->version;
    if (readable) {
        watch->handlers->on_object(watch, object, deleted);
    } else {
        watch->on_unreadable(watch, object, deleted);
        object_free(object);
    }
    return true;
}

static void set_next_page(struct watch *watch, struct span quoted)
{
    struct error ignored;
    json_t *token = quoted.at != NULL ? json_parse(quoted.at, quoted.bytes, &ignored) : NULL;
    free(watch->next_page);
    watch->next_page = text_is_empty(json_string_value(token)) ? NULL : mem_string(json_string_value(token));
    json_decref(token);
}

static int read_page(struct watch *watch, struct span page, struct error *err)
{
    struct span metadata = {0};
    struct span items = {0};
    struct span key;
    struct span value;
    struct scan members = scan_open(page);
    while (scan_next(&members, &key, &value)) {
        metadata = span_is(key, "metadata") ? value : metadata;
        items = span_is(key, "items") ? value : items;
    }
    /* Half a list would read as objects that are gone. */
    if (members.broken || items.at == NULL || metadata_version(metadata) == 0)
        return error_set(err, "the server sent a malformed list");
    struct scan scan = scan_open(span_is(items, "null") ? (struct span){"[]", 2} : items);
    while (scan_next(&scan, &key, &value)) {
        if (!hand_over(watch, value, false, err))
            return -1;
    }
    if (scan.broken)
        return error_set(err, "the server sent a malformed list");
    set_next_page(watch, scan_member(metadata, "continue"));
    if (watch->next_page == NULL) {
        watch->went_back = metadata_version(metadata) < watch->version;
        watch->version = metadata_version(metadata);
    }
    return 0;
}

static void on_page(void *context, const struct http_reply *reply)
{
    struct watch *watch = context;
    struct error err;
    watch->call = NULL;
    watch->is_streaming = false;
    if (http_is_too_large(reply) && watch->page_objects > 1) {
        watch->page_objects = (watch->page_objects + 3) / 4;
        resume(watch);
        return;
    }
    if (!http_ok(reply)) {
        watch->synced = false;
        set_next_page(watch, (struct span){0});
        retry_after_reply(watch, reply);
        return;
    }
    if (read_page(watch, (struct span){reply->body, reply->body_bytes}, &err) != 0) {
        watch->synced = false;
        set_next_page(watch, (struct span){0});
        retry(watch, err.message, 0);
        return;
    }
    watch->forbidden = false;
    if (reply->body_bytes < PAGE_BYTES_MAX / 4)
        watch->page_objects = watch->page_objects * 2 < PAGE_OBJECTS ? watch->page_objects * 2 : PAGE_OBJECTS;
    if (watch->next_page == NULL) {
        watch->expired = false;
        watch->synced = true;
        watch->handlers->on_list_end(watch);
    }
    resume(watch);
}

void watch_skip(struct watch *watch, uint64_t version)
{
    watch->known[watch->known_count++ % COUNT_OF(watch->known)] = version;
}

static bool skips(struct watch *watch, struct span text)
{
    uint64_t version = watch->known_count > 0 ? metadata_version(scan_member(text, "metadata")) : 0;
    for (size_t i = 0; version != 0 && i < COUNT_OF(watch->known); i++) {
        if (watch->known[i] == version) {
            watch->version = version;
            return true;
        }
    }
    return false;
}

/* Returns false if the stream cannot go on. */
static bool read_event(struct watch *watch, struct span event, struct error *err)
{
    struct span type = scan_member(event, "type");
    /* The object's end is left for its reader to find, since that has to go through it anyway. */
    struct span text = scan_rest_from(event, "object");
    if (span_is(type, "\"ERROR\"")) {
        watch->expired = span_is(scan_member(text, "code"), "410") || span_is(scan_member(text, "code"), "504");
        error_set(err, "the server ended the watch with an error");
        return false;
    }
    if (span_is(type, "\"BOOKMARK\"")) {
        uint64_t version = metadata_version(scan_member(text, "metadata"));
        watch->version = version > watch->version ? version : watch->version;
        return true;
    }
    bool deleted = span_is(type, "\"DELETED\"");
    bool known = deleted || span_is(type, "\"ADDED\"") || span_is(type, "\"MODIFIED\"");
    if (known && !deleted && skips(watch, text))
        return true;
    if (!known)
        error_set(err, "the server sent a malformed event");
    watch->expired = !known || !hand_over(watch, text, deleted, err);
    return !watch->expired;
}

static void break_off(struct watch *watch, const char *why)
{
    io_call_cancel(watch->call);
    watch->call = NULL;
    watch->synced = !watch->expired;
    retry(watch, watch->expired ? "the watch has expired, so it is listed again" : why, 0);
}

static bool has_lasted(const struct watch *watch)
{
    return io_now_ms(watch->io) - watch->started_ms >= 10000;
}

/* A watch that ran for a while was healthy, however it ended. */
static void forgive_if_lasting(struct watch *watch)
{
    if (has_lasted(watch))
        watch->failures = 0;
}

static void on_data(void *context, const char *data, size_t bytes)
{
    struct watch *watch = context;
    struct error err;
    forgive_if_lasting(watch);
    for (const char *end; (end = memchr(data, '\n', bytes)) != NULL;) {
        struct span event = {data, (size_t)(end - data)};
        if (watch->line.length > 0) {
            buf_add(&watch->line, event.at, event.bytes);
            event = (struct span){watch->line.data, watch->line.length};
        }
        bool healthy = event.bytes == 0 || read_event(watch, event, &err);
        buf_free(&watch->line);
        if (!healthy) {
            count_failed_stream(watch);
            break_off(watch, err.message);
            return;
        }
        watch->failed_streams = 0;
        bytes -= (size_t)(end + 1 - data);
        data = end + 1;
    }
    if (bytes + watch->line.length > EVENT_BYTES_MAX) {
        watch->expired = true;
        break_off(watch, "");
    } else if (bytes > 0) {
        buf_add(&watch->line, data, bytes);
    }
}

static void on_stream_end(void *context, const struct http_reply *reply)
{
    struct watch *watch = context;
    watch->call = NULL;
    watch->is_streaming = true;
    forgive_if_lasting(watch);
    if (reply->status == HTTP_GONE || reply->status == HTTP_VERSION_TOO_LARGE) {
        watch->expired = true;
        break_off(watch, "");
    } else if (!http_ok(reply)) {
        /* A proxy may cut a healthy connection for being quiet. */
        if (reply->status == 0 && has_lasted(watch))
            watch->failed_streams = 0;
        else
            count_failed_stream(watch);
        retry_after_reply(watch, reply);
    } else if (io_now_ms(watch->io) - watch->started_ms < 1000) {
        count_failed_stream(watch);
        retry(watch, "the server ended the watch at once", 0);
    } else {
        watch->failed_streams = 0;
        resume(watch);
    }
}

static void resume(void *context)
{
    struct watch *watch = context;
    struct arena arena = {0};
    struct buf path = {0};
    buf_printf(&path, "%s?", kind_path(&arena, watch->kind, watch->namespace, NULL));
    if (watch->selector != NULL)
        buf_printf(&path, "labelSelector=%s&", watch->selector);
    if (watch->name != NULL)
        buf_printf(&path, "fieldSelector=metadata.name%%3D%s&", watch->name);
    buf_free(&watch->line);
    if (watch->expired) {
        buf_printf(&path, "limit=%d%s", watch->page_objects, watch->next_page != NULL ? "&continue=" : "");
        buf_add_url_escaped(&path, text_or(watch->next_page, ""));
        if (watch->next_page == NULL)
            watch->handlers->on_list_start(watch);
        struct http_request request = kube_get(buf_text(&path));
        request.reply_bytes_max = watch->page_objects > 1 ? PAGE_BYTES_MAX : EVENT_BYTES_MAX;
        watch->call = io_call_api(watch->io, &request, 0, on_page, watch);
    } else {
        int seconds = WATCH_SECONDS_MIN + (int)random_below(watch->io, WATCH_SECONDS_MIN);
        buf_printf(&path, "watch=true&allowWatchBookmarks=true&resourceVersion=%" PRIu64 "&timeoutSeconds=%d",
                   watch->version, seconds);
        struct http_request request = {.method = "GET", .path = buf_text(&path), .timeout_ms = (seconds + 15) * 1000};
        watch->started_ms = io_now_ms(watch->io);
        watch->call = io_stream_api(watch->io, &request, on_data, on_stream_end, watch);
    }
    buf_free(&path);
    arena_free(&arena);
}

void watch_start(struct watch *watch)
{
    watch->expired = true;
    watch->page_objects = PAGE_OBJECTS;
    watch->timer = io_timer_new(watch->io, resume, watch);
    io_timer_set(watch->timer, 0);
}

void watch_refresh(struct watch *watch)
{
    if (watch->expired)
        return;
    io_call_cancel(watch->call);
    watch->call = NULL;
    watch->expired = true;
    io_timer_set(watch->timer, 0);
}

void watch_stop(struct watch *watch)
{
    io_call_cancel(watch->call);
    io_timer_free(watch->timer);
    buf_free(&watch->line);
    free(watch->next_page);
    *watch = (struct watch){0};
}

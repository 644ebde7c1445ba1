/* Lists, watch events, the objects in them and a resource's stored status, from a scripted API server.
 *
 * The first line is two digits: the kind, and how finely streams are cut. Each later line is a page while the watch
 * lists, and an event while it streams. "!STATUS BODY" ends the call with that reply. */
#include "crd/read.h"
#include "operator/kube/watch.h"
#include "operator/reconcile/state/journal_json.h"
#include "operator/reconcile/state/status.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/scripted_io.h"

#include <inttypes.h>

static void check_stored(const char *text)
{
    struct arena arena = {0};
    struct error err = {0};
    struct stored stored;
    json_t *status = json_reparse(text);
    if (succeeded(stored_read(&arena, status, &stored, &err), &err) && stored.journal.counter > 0) {
        struct journal back;
        json_t *written = journal_write(&stored.journal);
        CHECK(journal_read(&arena, written, &back, &err) == 0);
        json_t *again = journal_write(&back);
        CHECK(json_equal(written, again));
        json_decref(again);
        json_decref(written);
    }
    json_decref(status);
    arena_free(&arena);
}

static void on_list_start(const struct watch *watch)
{
    buf_add_text(watch->context, "start;");
}

static void on_list_end(const struct watch *watch)
{
    CHECK(watch->synced && watch->version != 0);
    buf_printf(watch->context, "end %" PRIu64 ";", watch->version);
}

static void on_object(const struct watch *watch, struct object *object, bool deleted)
{
    CHECK(object->kind == watch->kind && object->version != 0 && !text_is_empty(object->uid));
    /* These go into URLs. */
    CHECK(strpbrk(object->name, "/?%\"") == NULL && strpbrk(object->namespace, "/?%\"") == NULL);
    if (object->kind == KIND_RESOURCE) {
        json_t *manifest = json_reparse(object->resource.manifest);
        spec_free(spec_read(manifest));
        json_decref(manifest);
        check_stored(object->resource.status);
    }
    buf_printf(watch->context, "%s %" PRIu64 " %" PRIx64 " %d;", object->name, object->version, object->digest,
               deleted);
    object_free(object);
}

/* Sends the lines up to the next reply, or until the watch breaks off. */
static void stream(struct io *io, struct span *script, size_t piece_bytes)
{
    const char *at = script->at;
    while (script->bytes > 0 && *script->at != '!')
        take_line(script);
    while (at < script->at && io->call != NULL) {
        size_t left = (size_t)(script->at - at);
        size_t bytes = left < piece_bytes ? left : piece_bytes;
        script_send(io, at, bytes);
        at += bytes;
    }
}

static void reply(struct io *io, struct span *script)
{
    char *line = copy_of(take_line(script));
    char *body = line;
    int status = *line == '!' ? (int)(strtoul(line + 1, &body, 10) % 600) : 200;
    script_advance(io, (int64_t)strlen(body) * 100);
    script_reply(io, status, body);
    free(line);
}

/* What the watch handed over and asked for. The caller releases it with free(). */
static char *play(enum kind kind, struct span script, size_t piece_bytes)
{
    static const struct watch_handlers handlers = {on_list_start, on_list_end, on_object};
    struct buf trace = {0};
    struct io io = {0};
    struct watch watch = {.io = &io, .kind = kind, .handlers = &handlers, .context = &trace};
    watch_start(&watch);
    for (script_await_call(&io); script.bytes > 0; script_await_call(&io)) {
        CHECK(strpbrk(script_request(&io).path, " #\r\n") == NULL);
        buf_printf(&trace, "%s;", script_request(&io).path);
        if (io.call != NULL && io.call->on_data != NULL && *script.at != '!')
            stream(&io, &script, piece_bytes);
        else
            reply(&io, &script);
    }
    watch_stop(&watch);
    CHECK(script_is_idle(&io));
    return buf_take(&trace);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    struct span script = {(const char *)data, bytes};
    if (take_line(&script).bytes < 2)
        return 0;
    log_set_sink(script_log);
    enum kind kind = (uint8_t)(data[0] - '0') % KIND_COUNT;
    char *whole = play(kind, script, SIZE_MAX);
    char *cut = play(kind, script, (size_t)(uint8_t)(data[1] - '0') * 7 + 1);
    CHECK(text_equal(whole, cut));
    free(whole);
    free(cut);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t bytes, size_t bytes_max, unsigned seed)
{
    return mutate_line(data, bytes, bytes_max, seed);
}

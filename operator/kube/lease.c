#include "operator/kube/lease.h"

#include "base/encode.h"
#include "base/log.h"
#include "base/text.h"
#include "operator/kube/object.h"

#include <inttypes.h>
#include <stdlib.h>

/* A request that starts just before our deadline has the difference between the first two to land. */
enum { DURATION_S = 15, DEADLINE_MS = 10000, RETRY_MS = 2000, CALL_MS = 4000, RELEASE_MS = 1500 };

static void set_held(struct lease *lease, bool held)
{
    if (lease->held == held)
        return;
    lease->held = held;
    log_at(held ? LOG_INFO : LOG_WARNING, "lease", "%s %s/%s", held ? "acquired" : "lost", lease->namespace,
           lease->name);
    lease->on_change(lease->context);
}

static void on_expiry(void *context)
{
    set_held(context, false);
}

static char *path_of(struct arena *arena, const struct lease *lease, bool named)
{
    return arena_printf(arena, "/apis/coordination.k8s.io/v1/namespaces/%s/leases%s%s", lease->namespace,
                        named ? "/" : "", named ? lease->name : "");
}

static void send_record(struct lease *lease, const char *holder, int timeout_ms, io_reply_fn *on_reply)
{
    struct arena arena = {0};
    bool exists = lease->version != 0;
    json_t *record = json_pack(
        "{s:s,s:s,s:{s:s,s:s},s:{s:s,s:i,s:s,s:s,s:I}}", "apiVersion", "coordination.k8s.io/v1", "kind", "Lease",
        "metadata", "name", lease->name, "namespace", lease->namespace, "spec", "holderIdentity", holder,
        "leaseDurationSeconds", DURATION_S, "acquireTime", time_format_micro(lease->acquired_wall_ms).text, "renewTime",
        time_format_micro(io_wall_ms(lease->io)).text, "leaseTransitions", (json_int_t)lease->transitions);
    if (exists)
        json_put(record, "metadata.resourceVersion", json_sprintf("%" PRIu64, lease->version));
    struct http_request request = {
        .method = exists ? "PUT" : "POST",
        .path = path_of(&arena, lease, exists),
        .body = json_print(&arena, record),
        .timeout_ms = timeout_ms,
    };
    lease->sent_ms = io_now_ms(lease->io);
    lease->call = io_call_api(lease->io, &request, 0, on_reply, lease);
    json_decref(record);
    arena_free(&arena);
}

/* Notes the version of the record in a reply. False if it has none. */
static bool read_version(struct lease *lease, const struct http_reply *reply)
{
    struct error err;
    struct span record = {reply->body, reply->body_bytes};
    uint64_t version = http_ok(reply) ? metadata_version(scan_member(record, "metadata")) : 0;
    if (version == 0) {
        if (reply->status != 409 && !lease->complained) {
            kube_read_failure(reply, &err);
            log_at(LOG_WARNING, "lease", "%s/%s: %s", lease->namespace, lease->name, err.message);
            lease->complained = true;
        }
        return false;
    }
    if (version != lease->version)
        lease->seen_ms = io_now_ms(lease->io);
    lease->version = version;
    lease->answered = true;
    lease->complained = false;
    return true;
}

static void on_written(void *context, const struct http_reply *reply)
{
    struct lease *lease = context;
    bool written = read_version(lease, reply);
    lease->call = NULL;
    io_timer_set(lease->timer, written ? RETRY_MS : RETRY_MS / 4);
    int64_t now_ms = io_now_ms(lease->io);
    /* After a gap another process may have led, so what this one had cached must go first. */
    if (now_ms >= lease->deadline_ms)
        set_held(lease, false);
    if (!written)
        lease->version = 0;
    if (!written || now_ms >= lease->sent_ms + DEADLINE_MS)
        return;
    lease->deadline_ms = lease->sent_ms + DEADLINE_MS;
    io_timer_set(lease->expiry, lease->deadline_ms - now_ms);
    set_held(lease, true);
}

static void claim(struct lease *lease)
{
    if (!lease->held)
        lease->acquired_wall_ms = io_wall_ms(lease->io);
    send_record(lease, lease->identity, CALL_MS, on_written);
}

static void on_read(void *context, const struct http_reply *reply)
{
    struct lease *lease = context;
    lease->call = NULL;
    /* Deleting the Lease does not stop the holder that we last saw. */
    if (reply->status == 404 &&
        (lease->held || lease->version == 0 || (io_now_ms(lease->io) - lease->seen_ms) / 1000 >= DURATION_S)) {
        lease->version = 0;
        claim(lease);
        return;
    }
    /* With the version of a record that was cut short, the next claim could overwrite another holder's. */
    struct error ignored;
    json_t *record = http_ok(reply) ? json_parse(reply->body, reply->body_bytes, &ignored) : NULL;
    if ((record != NULL || !http_ok(reply)) && !read_version(lease, reply)) {
        json_decref(record);
        record = NULL;
    }
    const char *holder = json_text_at(record, "spec.holderIdentity");
    bool ours = text_equal(holder, lease->identity);
    int64_t duration_s = json_int_at(record, "spec.leaseDurationSeconds", DURATION_S);
    bool lapsed = (io_now_ms(lease->io) - lease->seen_ms) / 1000 >= duration_s;
    if (record != NULL && !ours)
        set_held(lease, false);
    if (record != NULL && (ours || text_is_empty(holder) || lapsed)) {
        lease->transitions = (json_int_at(record, "spec.leaseTransitions", 0) & INT32_MAX / 2) + !ours;
        claim(lease);
    } else {
        io_timer_set(lease->timer, RETRY_MS / 2);
    }
    json_decref(record);
}

static void on_time(void *context)
{
    struct lease *lease = context;
    if (lease->held && lease->version != 0) {
        claim(lease);
        return;
    }
    struct arena arena = {0};
    struct http_request request = {.method = "GET", .path = path_of(&arena, lease, true), .timeout_ms = CALL_MS};
    lease->call = io_call_api(lease->io, &request, 0, on_read, lease);
    arena_free(&arena);
}

void lease_start(struct lease *lease)
{
    lease->timer = io_timer_new(lease->io, on_time, lease);
    lease->expiry = io_timer_new(lease->io, on_expiry, lease);
    io_timer_set(lease->timer, 0);
}

static void on_release_written(void *context, const struct http_reply *reply)
{
    struct lease *lease = context;
    (void)reply;
    lease->call = NULL;
    lease->on_released(lease->context);
}

void lease_release(struct lease *lease, void (*on_released)(void *context))
{
    bool held = lease->held && lease->version != 0;
    lease_stop(lease);
    lease->on_released = on_released;
    if (held)
        send_record(lease, "", RELEASE_MS, on_release_written);
    else
        on_released(lease->context);
}

void lease_stop(struct lease *lease)
{
    io_call_cancel(lease->call);
    io_timer_free(lease->timer);
    io_timer_free(lease->expiry);
    lease->call = NULL;
    lease->timer = lease->expiry = NULL;
    lease->held = false;
    lease->deadline_ms = 0;
}

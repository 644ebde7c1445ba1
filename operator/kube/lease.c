#include "operator/kube/lease.h"

#include "base/encode.h"
#include "base/log.h"
#include "operator/kube/backoff.h"
#include "operator/kube/object_read.h"

#include <inttypes.h>

enum {
    DEADLINE_MS = SHARE_LAPSE_MS - LEASE_LANDING_MS,
    RENEW_MS = 2000,
    LOOK_MS = 1000, /* The Lease is read this often while it has other holders. */
    MISSES_MAX = 4,
    RACE_MS = 200,
    CALL_MS = 4000,
    RELEASE_MS = 1500,
};

static void set_buckets(struct lease *lease, uint64_t buckets)
{
    if (lease->buckets == buckets)
        return;
    lease->buckets = buckets;
    log_at(buckets != 0 ? LOG_INFO : LOG_WARNING, "lease",
           "%s/%s: this replica has %d of the 64 buckets (%016" PRIx64 ")", lease->namespace, lease->name,
           __builtin_popcountll(buckets), buckets);
    lease->on_change(lease->context);
}

static void finish_release(struct lease *lease)
{
    void (*on_released)(void *context) = lease->on_released;
    lease_stop(lease);
    on_released(lease->context);
}

static void on_expiry(void *context)
{
    struct lease *lease = context;
    if (lease->on_released != NULL)
        finish_release(lease);
    else
        set_buckets(lease, 0);
}

static char *path_of(struct arena *arena, const struct lease *lease, bool named)
{
    return CONCAT(arena, "/apis/coordination.k8s.io/v1/namespaces/", lease->namespace, named ? "/leases/" : "/leases",
                  named ? lease->name : "");
}

/* Returns false, with `version` cleared, for a failure or a record that is cut short. */
static bool read_record(struct lease *lease, const struct http_reply *reply)
{
    struct span metadata = {0};
    struct scan scan = scan_open((struct span){reply->body, reply->body_bytes});
    SCAN_PICK(&scan, &metadata, "metadata");
    lease->call = NULL;
    lease->version = http_ok(reply) && !scan.broken ? metadata_version(metadata) : 0;
    if (lease->version == 0) {
        struct error err;
        if (reply->status != HTTP_CONFLICT && reply->status != HTTP_NOT_FOUND && !lease->complained) {
            kube_read_failure(reply, &err);
            log_at(LOG_WARNING, "lease", "%s/%s: %s", lease->namespace, lease->name, err.message);
            lease->complained = true;
        }
        return false;
    }
    struct arena arena = {0};
    struct span table = scan_member(scan_member(metadata, "annotations"), ANNOTATION_SHARES);
    shares_read(&lease->shares, text_or(span_text(&arena, table), "missing"), io_now_ms(lease->io));
    arena_free(&arena);
    lease->answered = true;
    lease->complained = false;
    /* After a restore the watches may wait in silence for versions to come. The Lease changes often, so it shows one.
     */
    bool went_back = lease->version < lease->last_version;
    lease->last_version = lease->version;
    if (went_back) {
        log_at(LOG_WARNING, "lease", "the API server has gone back in time, so everything is listed again");
        lease->on_change(lease->context);
    }
    return true;
}

static bool is_alone(const struct lease *lease)
{
    return lease->version != 0 && lease->shares.list.count == 1 && lease->buckets == ALL_BUCKETS;
}

static void on_written(void *context, const struct http_reply *reply)
{
    struct lease *lease = context;
    bool written = read_record(lease, reply);
    if (written && lease->on_released != NULL) {
        finish_release(lease);
        return;
    }
    if (reply->status == HTTP_NOT_FOUND && !lease->answered && !lease->complained) {
        log_at(LOG_WARNING, "lease", "namespace %s does not exist", lease->namespace);
        lease->complained = true;
    }
    int64_t now_ms = io_now_ms(lease->io);
    /* After a gap another process may have had our buckets, so what this one had cached must go first. */
    if (now_ms >= lease->deadline_ms)
        set_buckets(lease, 0);
    if (written && now_ms < lease->sent_ms + DEADLINE_MS) {
        lease->renewed_ms = lease->sent_ms;
        lease->deadline_ms = lease->sent_ms + DEADLINE_MS;
        io_timer_set(lease->expiry, lease->deadline_ms - now_ms);
        set_buckets(lease, lease->claimed);
    }
    if (written)
        io_timer_set(lease->timer, is_alone(lease) ? RENEW_MS : LOOK_MS);
    else
        io_timer_set(lease->timer, (reply->status == HTTP_CONFLICT ? 0 : RACE_MS) + random_below(lease->io, RACE_MS));
}

static void send_record(struct lease *lease, const char *table)
{
    struct arena arena = {0};
    bool exists = lease->version != 0;
    json_t *record = json_pack("{ss ss s{ss ss s{ss}} s{ss si ss}}", "apiVersion", "coordination.k8s.io/v1", "kind",
                               "Lease", "metadata", "name", lease->name, "namespace", lease->namespace, "annotations",
                               ANNOTATION_SHARES, table, "spec", "holderIdentity",
                               lease->on_released != NULL ? "" : lease->identity, "leaseDurationSeconds",
                               SHARE_LAPSE_MS / 1000, "renewTime", time_format_micro(io_wall_ms(lease->io)).text);
    if (exists)
        json_put(record, "metadata.resourceVersion", json_sprintf("%" PRIu64, lease->version));
    struct http_request request = {
        .method = exists ? "PUT" : "POST",
        .path = path_of(&arena, lease, exists),
        .body = json_print(&arena, record),
        .timeout_ms = CALL_MS,
        .urgent = true,
    };
    lease->sent_ms = io_now_ms(lease->io);
    lease->call = io_call_api(lease->io, &request, 0, on_written, lease);
    json_decref(record);
    arena_free(&arena);
}

/* Writes the table if that is due or changes anything. `shares` stays as it was seen until the write is. */
static void claim(struct lease *lease)
{
    int64_t now_ms = io_now_ms(lease->io);
    struct shares next = {.list = lease->shares.list};
    next.list.items = arena_copy(&next.arena, next.list.items, sizeof(struct share) * (size_t)next.list.count);
    next.list.capacity = next.list.count;
    if (lease->on_released != NULL)
        shares_leave(&next, lease->identity);
    else
        lease->claimed = shares_renew(&next, lease->identity, lease->in_use | lease->buckets, now_ms);

    bool same = lease->version != 0 && next.list.count == lease->shares.list.count &&
                lease->claimed == lease->buckets &&
                shares_of(&next, lease->identity) == shares_of(&lease->shares, lease->identity);
    if (same && now_ms - lease->renewed_ms < RENEW_MS && lease->on_released == NULL)
        io_timer_set(lease->timer, LOOK_MS);
    else
        send_record(lease, shares_write(&next.arena, &next));
    shares_free(&next);
}

static void on_read(void *context, const struct http_reply *reply)
{
    struct lease *lease = context;
    /* Deleting the Lease does not stop its holders. It comes back with those that we last saw, and a process that has
     * seen none gives them time to bring it back. */
    if (!read_record(lease, reply) &&
        (reply->status != HTTP_NOT_FOUND || (!lease->answered && ++lease->misses < MISSES_MAX))) {
        io_timer_set(lease->timer, LOOK_MS);
        return;
    }
    set_buckets(lease, lease->buckets & shares_of(&lease->shares, lease->identity));
    claim(lease);
}

static void on_time(void *context)
{
    struct lease *lease = context;
    if (is_alone(lease)) {
        claim(lease);
        return;
    }
    struct arena arena = {0};
    struct http_request request = {
        .method = "GET", .path = path_of(&arena, lease, true), .timeout_ms = CALL_MS, .urgent = true};
    lease->call = io_call_api(lease->io, &request, 0, on_read, lease);
    arena_free(&arena);
}

void lease_start(struct lease *lease)
{
    lease->renewed_ms = io_now_ms(lease->io) - RENEW_MS;
    lease->timer = io_timer_new(lease->io, on_time, lease);
    io_timer_make_urgent(lease->timer);
    lease->expiry = io_timer_new(lease->io, on_expiry, lease);
    io_timer_set(lease->timer, 0);
}

void lease_use(struct lease *lease, uint64_t buckets)
{
    if ((lease->in_use & ~buckets) != 0 && lease->call == NULL)
        io_timer_set(lease->timer, 0);
    lease->in_use = buckets;
}

void lease_release(struct lease *lease, void (*on_released)(void *context))
{
    lease->on_released = on_released;
    if (lease->timer == NULL || !lease->answered) {
        finish_release(lease);
        return;
    }
    io_call_cancel(lease->call);
    lease->call = NULL;
    lease->buckets = 0;
    lease->deadline_ms = 0;
    io_timer_set(lease->timer, 0);
    io_timer_set(lease->expiry, RELEASE_MS);
}

void lease_stop(struct lease *lease)
{
    io_call_cancel(lease->call);
    io_timer_free(lease->timer);
    io_timer_free(lease->expiry);
    shares_free(&lease->shares);
    lease->call = NULL;
    lease->timer = lease->expiry = NULL;
    lease->buckets = 0;
    lease->deadline_ms = 0;
}

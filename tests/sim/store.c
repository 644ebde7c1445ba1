/* The API server's storage: objects with resourceVersions, the history of each kind, and the watches on it. */
#include "tests/sim/sim.h"

#include "base/buf.h"
#include "base/encode.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct change {
    const char *type, *name, *text;
    uint64_t version;
    int64_t at_ms;
};

struct watcher {
    struct io_call *call;
    enum resource resource;
    int next; /* in its kind's history */
    bool scheduled;
};

struct record *store_records[R_COUNT];

static struct store {
    uint64_t version;
    int uids;
    LIST(struct change) history[R_COUNT];
    LIST(struct watcher *) watchers;
} store;

void store_reset(void)
{
    store = (struct store){.version = 100};
    memset(store_records, 0, sizeof(store_records));
}

uint64_t store_version(void)
{
    return store.version;
}

struct record *store_find(enum resource resource, const char *name)
{
    EACH_RECORD (record, resource) {
        if (strcmp(record->name, name) == 0)
            return record;
    }
    return NULL;
}

struct record *store_find_set(int set)
{
    struct record *record = store_find(R_SET, catalog.sets[set].name);
    return record != NULL ? record : store_find(R_DEPLOYMENT, catalog.sets[set].name);
}

struct record *store_create(enum resource resource, const char *name)
{
    struct record *record = arena_alloc(&sim.arena, sizeof(*record));
    *record = (struct record){.resource = resource, .name = name, .uid = ++store.uids, .created_ms = sim.now_ms};
    record->next = store_records[resource];
    store_records[resource] = record;
    return record;
}

static void add_member(struct buf *out, const char *key, const char *json)
{
    if (json == NULL)
        return;
    buf_add_text(out, key);
    buf_add_text(out, json);
}

static const char *print_record(const struct record *record)
{
    static struct buf out;
    out.length = 0;
    BUF_ADD(&out, "{\"metadata\":{\"name\":\"", record->name, "\",\"namespace\":\"", NAMESPACE, "\",\"uid\":\"uid-",
            decimal_format(record->uid).text, "\",\"resourceVersion\":\"",
            decimal_format((int64_t)record->version).text,
            "\",\"generation\":", decimal_format(record->generation).text, ",\"creationTimestamp\":\"",
            time_format(WALL_START_MS + record->created_ms).text, "\"");
    if (record->terminating)
        buf_printf(&out, ",\"deletionGracePeriodSeconds\":30,\"deletionTimestamp\":\"%s\"",
                   time_format(WALL_START_MS + sim.now_ms + SECONDS(30)).text);
    add_member(&out, ",\"labels\":", record->labels);
    add_member(&out, ",\"annotations\":", record->annotations);
    add_member(&out, ",\"ownerReferences\":", record->owners);
    buf_add_text(&out, "}");
    add_member(&out, ",\"spec\":", record->spec);
    add_member(&out, ",\"status\":", record->status);
    add_member(&out, ",\"data\":", record->data);
    buf_add_text(&out, "}");
    return arena_copy(&sim.arena, out.data, out.length);
}

/* Returns false if the request asks for another object by name. */
static bool selects(const struct io_call *call, enum resource resource, const char *name)
{
    return resource != R_SCALE || strstr(call->request.path, CONCAT(&sim.arena, "name%3D", name, "&")) != NULL;
}

static void deliver(void *data);

static void schedule(struct watcher *watcher, int64_t least_ms)
{
    if (watcher->scheduled || watcher->call->over || watcher->next == store.history[watcher->resource].count)
        return;
    watcher->scheduled = true;
    int64_t lag_ms = sim_chance(150) ? sim.weather.watch_lag_ms : 0;
    if (sim.unseen_until_ms[watcher->resource] > sim.now_ms)
        least_ms += sim.unseen_until_ms[watcher->resource] - sim.now_ms;
    sim_after(least_ms + sim_between(1, 10 + lag_ms), deliver, watcher);
}

static void break_watch(struct watcher *watcher)
{
    sim.counts.faults++;
    sim_trace("FAULT: the watch on %.60s breaks", watcher->call->request.path);
    if (sim_chance(500))
        call_send(watcher->call, "{\"type\":\"ERROR\",\"object\":{\"kind\":\"Status\",\"code\":410}}\n");
    else
        call_send(watcher->call, "{\"type\":\"MODIFIED\",\"object\":{\"meta");
    call_answer(watcher->call, 0, "");
}

static void deliver(void *data)
{
    struct watcher *watcher = data;
    struct io_call *call = watcher->call;
    int64_t until_ms =
        call->io->paused_until_ms > call->io->stale_until_ms ? call->io->paused_until_ms : call->io->stale_until_ms;
    watcher->scheduled = false;
    if (call->over || call->answered)
        return;
    if (until_ms > sim.now_ms) {
        schedule(watcher, until_ms - sim.now_ms);
        return;
    }
    if (sim_chance(sim.weather.broken_watches)) {
        break_watch(watcher);
        return;
    }
    struct buf events = {0};
    for (; watcher->next < store.history[watcher->resource].count; watcher->next++) {
        const struct change *change = &store.history[watcher->resource].items[watcher->next];
        if (!selects(call, watcher->resource, change->name))
            continue;
        add_member(&events, "{\"type\":\"", change->type);
        add_member(&events, "\",\"object\":", change->text);
        buf_add_text(&events, "}\n");
    }
    call_send(call, buf_text(&events));
    buf_free(&events);
}

static void publish(struct record *record, const char *type)
{
    record->version = ++store.version;
    record->text = print_record(record);
    if (!record->labelled && record->resource != R_ELASTICSEARCH)
        return;
    *LIST_ADD(&sim.arena, store.history[record->resource]) =
        (struct change){type, record->name, record->text, record->version, sim.now_ms};
    EACH (watcher, store.watchers) {
        if ((*watcher)->resource == record->resource)
            schedule(*watcher, 0);
    }
}

void store_commit(struct record *record)
{
    publish(record, record->version == 0 ? "ADDED" : "MODIFIED");
}

void store_remove(struct record *record)
{
    struct record **link = &store_records[record->resource];
    while (*link != record)
        link = &(*link)->next;
    *link = record->next;
    publish(record, "DELETED");
}

/* Pages are short, so that every list has several. The token is the list's version and the place in it. */
void store_list(struct io_call *call, enum resource resource)
{
    enum { PAGE = 4 };
    const char *token = strstr(call->request.path, "continue=");
    char *rest = NULL;
    uint64_t version = call->io->stale_until_ms > sim.now_ms ? call->io->stale_version : store.version;
    version = token != NULL ? strtoull(token + strlen("continue="), &rest, 10) : version;
    long skip = token != NULL ? strtol(rest + 1, NULL, 10) : 0;

    names seen = {0};
    names texts = {0};
    long count = 0;
    for (int i = store.history[resource].count - 1; i >= 0; i--) {
        const struct change *change = &store.history[resource].items[i];
        if (change->version > version || names_have(&seen, change->name) || !selects(call, resource, change->name))
            continue;
        *LIST_ADD(&sim.arena, seen) = change->name;
        if (!text_equal(change->type, "DELETED") && count++ >= skip && texts.count < PAGE)
            *LIST_ADD(&sim.arena, texts) = change->text;
    }
    const char *next = count > skip + PAGE ? arena_printf(&sim.arena, "%" PRIu64 "-%ld", version, skip + PAGE) : "";
    struct buf page = {0};
    buf_printf(&page, "{\"metadata\":{\"resourceVersion\":\"%" PRIu64 "\",\"continue\":\"%s\"},\"items\":[", version,
               next);
    EACH (text, texts)
        add_member(&page, text == texts.items ? "" : ",", *text);
    buf_add_text(&page, "]}");
    call_answer(call, 200, buf_move_to(&page, &sim.arena));
}

void store_watch(struct io_call *call, enum resource resource, uint64_t version)
{
    if (call->over)
        return;
    struct watcher *watcher = arena_alloc(&sim.arena, sizeof(*watcher));
    *watcher = (struct watcher){call, resource, store.history[resource].count, false};
    while (watcher->next > 0 && store.history[resource].items[watcher->next - 1].version > version)
        watcher->next--;
    int kept = 0;
    EACH (other, store.watchers) {
        if ((*other)->call->io->drover != NULL && ((*other)->call->io != call->io || (*other)->resource != resource ||
                                                   (resource == R_SCALE && !(*other)->call->over)))
            store.watchers.items[kept++] = *other;
    }
    store.watchers.count = kept;
    *LIST_ADD(&sim.arena, store.watchers) = watcher;
    schedule(watcher, 0);
}

int64_t store_shown_until_ms(const struct io *io)
{
    int64_t until_ms = sim.now_ms;
    int watched = 0;
    EACH (item, store.watchers) {
        const struct watcher *watcher = *item;
        watched += watcher->call->io == io && watcher->resource != R_SCALE;
        if (watcher->call->io != io || watcher->resource == R_SERVICE || watcher->resource == R_SCALE ||
            watcher->next == store.history[watcher->resource].count)
            continue;
        int64_t at_ms = store.history[watcher->resource].items[watcher->next].at_ms;
        until_ms = at_ms < until_ms ? at_ms : until_ms;
    }
    return watched == R_SCALE + 1 ? until_ms : 0;
}

#include "esclient/snapshot_replies.h"

#include "base/encode.h"
#include "base/json.h"
#include "base/scan.h"
#include "crd/field.h"

#include <stdlib.h>
#include <string.h>

/* Sums and multiples of such times and sizes cannot overflow. */
#define NUMBER_MAX (INT64_C(1) << 44)

/* A reply with more than this is refused, since its few bytes for each could otherwise fill the memory. */
enum { SNAPSHOTS_MAX = 50000, INDICES_MAX = 100000 };

/* Finds the members of a long reply, which is not parsed as a whole. Returns false for anything but a whole object in a
 * reply of success. */
static bool pick_members(const struct http_reply *reply, const char *const *keys, struct span *values)
{
    struct scan scan = scan_open((struct span){reply->body, reply->body_bytes});
    scan_pick(&scan, keys, values);
    return http_ok(reply) && !scan.broken && scan.closer == '}';
}

static struct span member_at(struct span object, const char *const *keys)
{
    for (; *keys != NULL; keys++)
        object = scan_member(object, *keys);
    return object;
}
#define MEMBER_AT(object, ...) member_at(object, (const char *const[]){__VA_ARGS__, NULL})

/* The caller releases the result, which is NULL for anything but a whole object in a reply of success. */
static json_t *body_of(const struct http_reply *reply)
{
    struct error ignored;
    json_t *body = http_ok(reply) ? json_parse(reply->body, reply->body_bytes, &ignored) : NULL;
    if (json_is_object(body))
        return body;
    json_decref(body);
    return NULL;
}

static int64_t number_at(const json_t *json, const char *path)
{
    int64_t number = json_int_at(json, path, 0);
    return number > 0 && number < NUMBER_MAX ? number : 0;
}

/* It goes into the journal and the status, and so has to be short, valid UTF-8 and on one line. */
static const char *shortened(struct arena *arena, const char *text)
{
    if (text_is_empty(text))
        return NULL;
    char *copy = arena_printf(arena, "%.400s", text);
    text_make_utf8(copy);
    text_blank_controls(copy);
    return copy;
}

const char *es_read_reason(struct arena *arena, const struct http_reply *reply)
{
    if (http_is_too_large(reply))
        return arena_string(arena, reply->failure);
    struct error ignored;
    json_t *body = json_parse(reply->body, reply->body_bytes, &ignored);
    const json_t *error = json_object_get(body, "error");
    const char *reason = shortened(arena, text_or(json_text_of(error, "reason"), json_string_value(error)));
    const json_t *cause = NULL;
    while ((error = json_object_get(error, "caused_by")) != NULL)
        cause = error;
    /* A cause such as access_denied_exception has only a path for its reason. */
    if (reason != NULL && cause != NULL)
        reason = CONCAT(arena, reason, ": ", text_or(shortened(arena, json_text_of(cause, "type")), "error"), ": ",
                        text_or(shortened(arena, json_text_of(cause, "reason")), "no reason"));
    json_decref(body);
    return reason;
}

bool es_says_missing(const struct http_reply *reply)
{
    return reply->status == HTTP_NOT_FOUND && strstr(reply->body, "_missing_exception") != NULL;
}

bool es_says_snapshot_is_gone(const struct http_reply *reply)
{
    return !http_ok(reply) && (strstr(reply->body, "snapshot_missing_exception") != NULL ||
                               strstr(reply->body, "snapshot does not exist") != NULL);
}

bool es_says_in_use(const struct http_reply *reply)
{
    return !http_ok(reply) && strstr(reply->body, "currently used") != NULL;
}

bool es_read_registration(const struct http_reply *reply, const char *name, const struct repository *wanted,
                          enum registration *registration)
{
    if (es_says_missing(reply)) {
        *registration = REGISTRATION_NONE;
        return true;
    }
    json_t *body = body_of(reply);
    json_t *found = json_object_get(body, name);
    if (json_is_object(found)) {
        json_t *has = json_make_path(found, "settings");
        json_t *settings = json_reparse(wanted->settings);
        *registration =
            text_equal(json_text_of(has, "readonly"), "true") ? REGISTRATION_READ_ONLY : REGISTRATION_WRITABLE;
        json_object_del(has, "readonly");
        if (!text_equal(json_text_of(found, "type"), wanted->type) || json_equal(has, settings) == 0)
            *registration = REGISTRATION_OTHER;
        json_decref(settings);
    }
    bool whole = json_is_object(found);
    json_decref(body);
    return whole;
}

/* Anyone who can take a snapshot can write this, and the names go into a URL. */
static struct snapshot_writer read_writer(struct arena *arena, const json_t *json)
{
    if (!field_is_dns_label(json_text_of(json, "namespace")) || !field_is_dns_label(json_text_of(json, "name")))
        return (struct snapshot_writer){0};
    return (struct snapshot_writer){
        .kubernetes = hash_parse(json_text_of(json, "kubernetes")),
        .namespace = arena_string(arena, json_text_of(json, "namespace")),
        .name = arena_string(arena, json_text_of(json, "name")),
        .cluster_uuid = shortened(arena, json_text_of(json, "cluster_uuid")),
        .place = hash_parse(json_text_of(json, "place")),
        .next_ms = time_parse(json_text_of(json, "next")),
    };
}

static struct snapshot read_snapshot(struct arena *arena, const json_t *json)
{
    const char *state = json_text_of(json, "state");
    const json_t *first_failure = json_array_get(json_object_get(json, "failures"), 0);
    struct snapshot snapshot = {
        .name = arena_string(arena, json_text_of(json, "snapshot")),
        .state = text_equal(state, "SUCCESS") ? SNAPSHOT_SUCCESS : SNAPSHOT_FAILED,
        .state_text = shortened(arena, state),
        .failure = shortened(arena, text_or(json_text_of(json, "reason"), json_text_of(first_failure, "reason"))),
        .start_ms = number_at(json, "start_time_in_millis"),
        .end_ms = number_at(json, "end_time_in_millis"),
        .writer = read_writer(arena, json_at(json, "metadata.drover")),
    };
    if (text_equal(state, "IN_PROGRESS"))
        snapshot.state = SNAPSHOT_RUNNING;
    return snapshot;
}

static int newest_first(const void *left, const void *right)
{
    const struct snapshot *a = left;
    const struct snapshot *b = right;
    return a->start_ms != b->start_ms ? (a->start_ms < b->start_ms) - (a->start_ms > b->start_ms)
                                      : strcmp(b->name, a->name);
}

/* The filter leaves an empty list out. */
bool es_read_snapshots(struct arena *arena, const struct http_reply *reply, snapshot_list *snapshots)
{
    struct span list = {"[]", 2};
    bool whole = pick_members(reply, (const char *const[]){"snapshots", NULL}, &list);
    *snapshots = (snapshot_list){0};
    struct scan items = scan_open(list);
    for (struct span key, text; whole && scan_next(&items, &key, &text);) {
        struct error ignored;
        json_t *item = json_parse(text.at, text.bytes, &ignored);
        struct snapshot snapshot = read_snapshot(arena, item);
        json_decref(item);
        whole = snapshot.name != NULL && snapshot.state_text != NULL && snapshots->count < SNAPSHOTS_MAX;
        *LIST_ADD(arena, *snapshots) = snapshot;
    }
    if (whole && snapshots->count > 1)
        qsort(snapshots->items, (size_t)snapshots->count, sizeof(struct snapshot), newest_first);
    return whole && !items.broken;
}

static names read_names(struct arena *arena, const json_t *array)
{
    names list = {0};
    size_t index;
    json_t *item;
    json_array_foreach (array, index, item) {
        if (json_is_string(item))
            *LIST_ADD(arena, list) = arena_string(arena, json_string_value(item));
    }
    return list;
}

bool es_read_snapshot_content(struct arena *arena, const struct http_reply *reply, struct snapshot_content *content)
{
    json_t *body = body_of(reply);
    const json_t *json = json_array_get(json_object_get(body, "snapshots"), 0);
    *content = (struct snapshot_content){
        .has_global_state = !json_is_false(json_object_get(json, "include_global_state")),
        .end_ms = number_at(json, "end_time_in_millis"),
        .indices = read_names(arena, json_object_get(json, "indices")),
        .data_streams = read_names(arena, json_object_get(json, "data_streams")),
    };
    size_t index;
    json_t *feature;
    json_array_foreach (json_object_get(json, "feature_states"), index, feature)
        *LIST_ADD(arena, content->features) =
            (struct feature_state){arena_string(arena, text_or(json_text_of(feature, "feature_name"), "")),
                                   read_names(arena, json_object_get(feature, "indices"))};
    bool whole = text_equal(json_text_of(json, "state"), "SUCCESS") && content->end_ms != 0;
    json_decref(body);
    return whole;
}

static void count_primaries(struct span shards, struct live_index *index)
{
    struct scan numbers = scan_open(shards);
    for (struct span number, list; scan_next(&numbers, &number, &list);) {
        struct scan copies = scan_open(list);
        for (struct span key, copy; scan_next(&copies, &key, &copy);) {
            if (!span_is(scan_member(copy, "primary"), "true"))
                continue;
            struct span state = span_inside(scan_member(copy, "state"));
            index->primaries++;
            index->started += span_is(state, "STARTED") || span_is(state, "RELOCATING");
            index->unassigned += span_is(state, "UNASSIGNED") &&
                                 !span_is(MEMBER_AT(copy, "unassigned_info", "allocation_status"), "\"throttled\"");
        }
    }
}

/* This is an index of the routing table, with its name as the reply spells it. */
struct routed_index {
    struct span name, text;
};

static int by_name(const void *left, const void *right)
{
    struct span a = ((const struct routed_index *)left)->name;
    struct span b = ((const struct routed_index *)right)->name;
    return a.bytes != b.bytes ? (a.bytes > b.bytes) - (a.bytes < b.bytes) : memcmp(a.at, b.at, a.bytes);
}

static bool read_indices(struct arena *arena, struct span metadata, struct span routing, struct live_indices *live)
{
    struct arena scratch = {0};
    LIST(struct routed_index) routed = {0};
    struct routed_index next;
    for (struct scan scan = scan_open(routing);
         routed.count <= INDICES_MAX && scan_next(&scan, &next.name, &next.text);)
        *LIST_ADD(&scratch, routed) = next;
    if (routed.count > 1)
        qsort(routed.items, (size_t)routed.count, sizeof(next), by_name);
    bool whole = routed.count <= INDICES_MAX;
    for (struct scan scan = scan_open(metadata); whole && scan_next(&scan, &next.name, &next.text);) {
        struct live_index index = {span_key_text(arena, next.name),
                                   .created =
                                       span_text(arena, MEMBER_AT(next.text, "settings", "index", "creation_date"))};
        const struct routed_index *found =
            routed.count > 0 ? bsearch(&next, routed.items, (size_t)routed.count, sizeof(next), by_name) : NULL;
        if (found != NULL)
            count_primaries(scan_member(found->text, "shards"), &index);
        whole = index.name != NULL && index.created != NULL && live->indices.count < INDICES_MAX;
        *LIST_ADD(arena, live->indices) = index;
    }
    arena_free(&scratch);
    return whole;
}

/* Until the master has recovered its state, every index would seem to be missing. */
bool es_read_live_indices(struct arena *arena, const struct http_reply *reply, struct live_indices *live)
{
    enum { UUID, BLOCKS, RESTORE, METADATA, ROUTING, FIELDS };
    static const char *const keys[] = {"cluster_uuid", "blocks", "restore", "metadata", "routing_table", NULL};
    struct span at[FIELDS] = {0};
    struct span key;
    struct span value;
    bool whole = pick_members(reply, keys, at) && span_inside(at[UUID]).at != NULL &&
                 MEMBER_AT(at[BLOCKS], "global", "1").at == NULL;
    struct scan restores = scan_open(scan_member(at[RESTORE], "snapshots"));
    *live = (struct live_indices){.restoring = scan_next(&restores, &key, &value)};
    whole =
        whole && read_indices(arena, scan_member(at[METADATA], "indices"), scan_member(at[ROUTING], "indices"), live);
    struct scan streams = scan_open(MEMBER_AT(at[METADATA], "data_stream", "data_stream"));
    while (whole && scan_next(&streams, &key, &value)) {
        const char *name = span_key_text(arena, key);
        whole = name != NULL && live->data_streams.count < INDICES_MAX;
        *LIST_ADD(arena, live->data_streams) = name;
    }
    return whole;
}

static int64_t size_of(struct span sizes, const char *key)
{
    struct span digits = scan_member(sizes, key);
    int64_t number = digits.at != NULL ? strtoll(digits.at, NULL, 10) : 0;
    return number > 0 && number < NUMBER_MAX ? number : 0;
}

bool es_read_recoveries(const struct http_reply *reply, int64_t *recovered_bytes, int64_t *total_bytes)
{
    if (!pick_members(reply, (const char *const[]){NULL}, NULL))
        return false;
    *recovered_bytes = *total_bytes = 0;
    struct scan indices = scan_open((struct span){reply->body, reply->body_bytes});
    for (struct span name, index; scan_next(&indices, &name, &index);) {
        struct scan shards = scan_open(scan_member(index, "shards"));
        for (struct span key, shard; scan_next(&shards, &key, &shard);) {
            if (!span_is(scan_member(shard, "type"), "\"SNAPSHOT\"") || *total_bytes > INT64_MAX / 2 ||
                *recovered_bytes > INT64_MAX / 2)
                continue;
            struct span sizes = MEMBER_AT(shard, "index", "size");
            *recovered_bytes += size_of(sizes, "recovered_in_bytes");
            *total_bytes += size_of(sizes, "total_in_bytes");
        }
    }
    return true;
}

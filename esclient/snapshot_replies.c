#include "esclient/snapshot_replies.h"

#include "base/encode.h"
#include "base/json.h"
#include "crd/field.h"

#include <stdlib.h>
#include <string.h>

/* Sums and multiples of such times and sizes cannot overflow. */
#define NUMBER_MAX (INT64_C(1) << 44)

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
    json_t *body = body_of(reply);
    bool whole = body != NULL;
    size_t index;
    json_t *item;
    *snapshots = (snapshot_list){0};
    json_array_foreach (json_object_get(body, "snapshots"), index, item) {
        struct snapshot snapshot = read_snapshot(arena, item);
        whole &= snapshot.name != NULL && snapshot.state_text != NULL;
        *LIST_ADD(arena, *snapshots) = snapshot;
    }
    if (whole && snapshots->count > 1)
        qsort(snapshots->items, (size_t)snapshots->count, sizeof(struct snapshot), newest_first);
    json_decref(body);
    return whole;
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

static void count_primaries(json_t *shards, struct live_index *index)
{
    const char *number;
    json_t *copies;
    json_object_foreach (shards, number, copies) {
        size_t at;
        json_t *copy;
        json_array_foreach (copies, at, copy) {
            const char *state = json_text_of(copy, "state");
            if (!json_true_at(copy, "primary"))
                continue;
            index->primaries++;
            index->started += text_equal(state, "STARTED") || text_equal(state, "RELOCATING");
            index->unassigned += text_equal(state, "UNASSIGNED") &&
                                 !text_equal(json_text_at(copy, "unassigned_info.allocation_status"), "throttled");
        }
    }
}

/* Until the master has recovered its state, every index would seem to be missing. */
bool es_read_live_indices(struct arena *arena, const struct http_reply *reply, struct live_indices *live)
{
    json_t *body = body_of(reply);
    bool whole = json_text_of(body, "cluster_uuid") != NULL && json_at(body, "blocks.global.1") == NULL;
    *live = (struct live_indices){.restoring = json_array_size(json_at(body, "restore.snapshots")) > 0};
    const char *name;
    json_t *item;
    json_object_foreach (json_at(body, "metadata.indices"), name, item) {
        struct live_index index = {arena_string(arena, name),
                                   .created = arena_string(arena, json_text_at(item, "settings.index.creation_date"))};
        count_primaries(json_object_get(json_object_get(json_at(body, "routing_table.indices"), name), "shards"),
                        &index);
        whole &= index.created != NULL;
        *LIST_ADD(arena, live->indices) = index;
    }
    json_object_foreach (json_at(body, "metadata.data_stream.data_stream"), name, item)
        *LIST_ADD(arena, live->data_streams) = arena_string(arena, name);
    json_decref(body);
    return whole;
}

bool es_read_recoveries(const struct http_reply *reply, int64_t *recovered_bytes, int64_t *total_bytes)
{
    json_t *body = body_of(reply);
    if (body == NULL)
        return false;
    const char *name;
    json_t *index;
    *recovered_bytes = *total_bytes = 0;
    json_object_foreach (body, name, index) {
        size_t at;
        json_t *shard;
        json_array_foreach (json_object_get(index, "shards"), at, shard) {
            if (!text_equal(json_text_of(shard, "type"), "SNAPSHOT") || *total_bytes > INT64_MAX / 2 ||
                *recovered_bytes > INT64_MAX / 2)
                continue;
            *recovered_bytes += number_at(shard, "index.size.recovered_in_bytes");
            *total_bytes += number_at(shard, "index.size.total_in_bytes");
        }
    }
    json_decref(body);
    return true;
}

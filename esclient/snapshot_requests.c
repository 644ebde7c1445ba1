#include "esclient/snapshot_requests.h"

#include "base/buf.h"
#include "base/encode.h"
#include "base/json.h"

/* An object store that cannot be reached takes a while to say so. */
enum { READ_MS = 8000, WRITE_MS = 35000, REPOSITORY_MS = 120000 };

#define SNAPSHOT_FIELDS                                                                                                \
    "filter_path=snapshots.snapshot,snapshots.state,snapshots.reason,snapshots.failures.reason,"                       \
    "snapshots.start_time_in_millis,snapshots.end_time_in_millis,snapshots.metadata.drover"
#define CONTENT_FIELDS                                                                                                 \
    "filter_path=snapshots.state,snapshots.end_time_in_millis,snapshots.include_global_state,snapshots.indices,"       \
    "snapshots.data_streams,snapshots.feature_states"

/* Takes the body over, which may be NULL. */
static struct http_request request_for(struct arena *arena, const char *method, const char *path, json_t *body,
                                       int timeout_ms)
{
    struct http_request request = {
        .method = method, .path = path, .body = json_print(arena, body), .timeout_ms = timeout_ms};
    json_decref(body);
    return request;
}

static const char *snapshot_path(struct arena *arena, const char *repository, const char *snapshot, const char *rest)
{
    struct buf path = {0};
    BUF_ADD(&path, "/_snapshot/", repository, "/");
    buf_add_url_escaped(&path, snapshot);
    buf_add_text(&path, rest);
    return buf_move_to(&path, arena);
}

struct http_request es_get_repository(struct arena *arena, const char *name)
{
    return request_for(arena, "GET", CONCAT(arena, "/_snapshot/", name, "?flat_settings=true"), NULL, READ_MS);
}

struct http_request es_put_repository(struct arena *arena, const char *name, const struct repository *repository,
                                      bool read_only)
{
    json_t *settings = json_reparse(repository->settings);
    if (read_only)
        json_object_set_new(settings, "readonly", json_string("true"));
    return request_for(arena, "PUT", CONCAT(arena, "/_snapshot/", name, "?verify=false"),
                       json_pack("{ss so}", "type", repository->type, "settings", settings), WRITE_MS);
}

struct http_request es_delete_repository(struct arena *arena, const char *name)
{
    return request_for(arena, "DELETE", CONCAT(arena, "/_snapshot/", name), NULL, WRITE_MS);
}

struct http_request es_verify_backup_repository(void)
{
    return (struct http_request){
        .method = "POST", .path = "/_snapshot/" BACKUP_REPOSITORY "/_verify", .timeout_ms = REPOSITORY_MS};
}

struct http_request es_list_snapshots(struct arena *arena, const char *repository, bool skips_unreadable)
{
    const char *query = skips_unreadable ? "?ignore_unavailable=true&" SNAPSHOT_FIELDS : "?" SNAPSHOT_FIELDS;
    return request_for(arena, "GET", snapshot_path(arena, repository, "_all", query), NULL, REPOSITORY_MS);
}

struct http_request es_get_backup(struct arena *arena, const char *snapshot)
{
    return request_for(arena, "GET", snapshot_path(arena, BACKUP_REPOSITORY, snapshot, "?" SNAPSHOT_FIELDS), NULL,
                       REPOSITORY_MS);
}

struct http_request es_create_backup(struct arena *arena, const char *snapshot, const struct snapshot_writer *writer)
{
    json_t *metadata = json_pack("{ss ss ss ss ss}", "kubernetes", hash_format(writer->kubernetes).text, "namespace",
                                 writer->namespace, "name", writer->name, "cluster_uuid", writer->cluster_uuid, "place",
                                 hash_format(writer->place).text);
    if (writer->next_ms != 0)
        json_object_set_new(metadata, "next", json_string(time_format(writer->next_ms).text));
    return request_for(arena, "PUT", snapshot_path(arena, BACKUP_REPOSITORY, snapshot, ""),
                       json_pack("{sb s{so}}", "include_global_state", true, "metadata", "drover", metadata), WRITE_MS);
}

struct http_request es_delete_backup(struct arena *arena, const char *snapshot)
{
    return request_for(arena, "DELETE", snapshot_path(arena, BACKUP_REPOSITORY, snapshot, ""), NULL, WRITE_MS);
}

struct http_request es_get_snapshot_content(struct arena *arena, const char *snapshot)
{
    return request_for(arena, "GET", snapshot_path(arena, RESTORE_REPOSITORY, snapshot, "?" CONTENT_FIELDS), NULL,
                       REPOSITORY_MS);
}

/* An engine without feature states refuses that key, and its snapshots have none. */
struct http_request es_restore_global_state(struct arena *arena, const char *snapshot,
                                            const struct snapshot_content *content)
{
    json_t *body = json_pack("{ss sb so*}", "indices", "-*", "include_global_state", true, "feature_states",
                             content->features.count > 0 ? json_pack("[s]", "none") : NULL);
    return request_for(arena, "POST",
                       snapshot_path(arena, RESTORE_REPOSITORY, snapshot, "/_restore?wait_for_completion=true"), body,
                       REPOSITORY_MS);
}

struct http_request es_reset_allocation(void)
{
    static const char body[] =
        "{\"persistent\":{\"cluster.routing.allocation.exclude.*\":null,"
        "\"cluster.routing.allocation.include.*\":null,\"cluster.routing.allocation.require.*\":null,"
        "\"cluster.routing.allocation.enable\":null,\"cluster.routing.rebalance.enable\":null,"
        "\"cluster.metadata.drover.exclude\":null,\"cluster.metadata.drover.enable\":null,"
        "\"cluster.metadata.drover.voting_exclusion\":null}}";
    return (struct http_request){.method = "PUT", .path = "/_cluster/settings", .body = body, .timeout_ms = WRITE_MS};
}

/* An empty list of indices would mean all of them. */
struct http_request es_restore_indices(struct arena *arena, const char *snapshot, const names *indices,
                                       const names *features, const names *ignored_settings)
{
    json_t *body =
        json_pack("{so sb so* so*}", "indices", indices->count > 0 ? json_of_names(indices) : json_string("-*"),
                  "include_global_state", false, "feature_states", features->count > 0 ? json_of_names(features) : NULL,
                  "ignore_index_settings", ignored_settings->count > 0 ? json_of_names(ignored_settings) : NULL);
    return request_for(arena, "POST", snapshot_path(arena, RESTORE_REPOSITORY, snapshot, "/_restore"), body,
                       REPOSITORY_MS);
}

struct http_request es_get_live_indices(void)
{
    static const char path[] =
        "/_cluster/state/blocks,metadata,routing_table,customs?filter_path=cluster_uuid,blocks.global,"
        "metadata.indices.*.settings.index.creation_date,metadata.data_stream.data_stream.*.name,"
        "routing_table.indices.*.shards.*.state,routing_table.indices.*.shards.*.primary,"
        "routing_table.indices.*.shards.*.unassigned_info.allocation_status,restore.snapshots.snapshot";
    return (struct http_request){.method = "GET", .path = path, .timeout_ms = REPOSITORY_MS};
}

struct http_request es_get_recoveries(void)
{
    static const char path[] =
        "/_all/_recovery?expand_wildcards=all&filter_path=*.shards.type,*.shards.index.size.*_in_bytes";
    return (struct http_request){.method = "GET", .path = path, .timeout_ms = REPOSITORY_MS};
}

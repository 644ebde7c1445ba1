#include "esclient/requests.h"

#include "base/buf.h"
#include "base/json.h"

enum { READ_MS = 8000, LARGE_READ_MS = 60000, WRITE_MS = 35000, FLUSH_MS = 60000, WAIT_MS = 20000 };

#define WAIT_PATH "/_cluster/health?timeout=10s&filter_path=timed_out&"
#define MEMBER_FIELDS                                                                                                  \
    "cluster_uuid,master_node,cluster_manager_node,blocks.global,nodes.*.name,nodes.*.transport_address,"              \
    "metadata.cluster_uuid_committed,metadata.cluster_coordination,snapshots.snapshots.snapshot"
#define EXPLANATION_FIELDS                                                                                             \
    "can_move_to_other_node,can_allocate,node_allocation_decisions.deciders,node_allocation_decisions.node_name"
#define COPY "routing_table.indices.*.shards.*."
#define SHARD_FIELDS                                                                                                   \
    "metadata.indices.*.state,metadata.indices.*.settings.index.auto_expand_replicas,"                                 \
    "metadata.indices.*.settings.index.routing.allocation.enable," COPY "state," COPY "primary," COPY "node," COPY     \
    "relocating_node"

static struct http_request get(const char *path, int timeout_ms)
{
    return (struct http_request){.method = "GET", .path = path, .timeout_ms = timeout_ms};
}

static bool is_elasticsearch_before(struct dialect dialect, int major, int minor)
{
    return dialect.distribution == DISTRIBUTION_ELASTICSEARCH && !version_at_least(dialect.version, major, minor);
}

/* A node with no master would otherwise keep a read waiting for 30 s. */
static const char *impatience(struct dialect dialect)
{
    bool renamed = dialect.distribution == DISTRIBUTION_OPENSEARCH && version_at_least(dialect.version, 2, 0);
    return renamed ? "cluster_manager_timeout=1s" : "master_timeout=1s";
}

struct http_request es_get_health(struct arena *arena, struct dialect dialect)
{
    return get(arena_printf(arena, "/_cluster/health?%s", impatience(dialect)), READ_MS);
}

struct http_request es_get_settings(struct arena *arena, struct dialect dialect)
{
    return get(arena_printf(arena, "/_cluster/settings?flat_settings=true&%s", impatience(dialect)), READ_MS);
}

struct http_request es_get_state(struct arena *arena, struct dialect dialect, bool with_shards)
{
    const char *path =
        with_shards ? ",routing_table?filter_path=" MEMBER_FIELDS "," SHARD_FIELDS : "?filter_path=" MEMBER_FIELDS;
    const char *more = with_shards && dialect.distribution == DISTRIBUTION_OPENSEARCH ? "," COPY "searchOnly" : "";
    return get(CONCAT(arena, "/_cluster/state/master_node,blocks,nodes,customs,metadata", path, more, "&",
                      impatience(dialect)),
               with_shards ? LARGE_READ_MS : 2 * READ_MS);
}

struct http_request es_get_node_infos(void)
{
    return get("/_nodes/plugins?timeout=3s&filter_path=cluster_name,nodes.*.roles,nodes.*.version,nodes.*.plugins.name,"
               "nodes.*.attributes." HOST_ATTRIBUTE,
               READ_MS);
}

struct http_request es_get_stores(void)
{
    return get("/_shard_stores?status=red&expand_wildcards=all", LARGE_READ_MS);
}

struct http_request es_get_deprecations(void)
{
    return get("/_migration/deprecations", LARGE_READ_MS);
}

struct http_request es_explain(struct arena *arena, const struct question *question)
{
    json_t *body = json_pack("{s:s,s:i,s:b,s:s*}", "index", question->index, "shard", question->shard, "primary",
                             question->primary, "current_node", question->node);
    struct http_request request = {
        .method = "POST",
        .path = "/_cluster/allocation/explain?filter_path=" EXPLANATION_FIELDS,
        .body = json_print(arena, body),
        .timeout_ms = READ_MS,
    };
    json_decref(body);
    return request;
}

struct http_request es_wait_for_nodes(struct arena *arena, int count)
{
    return get(arena_printf(arena, WAIT_PATH "wait_for_nodes=%%3E%%3D%d", count), WAIT_MS);
}

struct http_request es_wait_for_recoveries(void)
{
    return get(WAIT_PATH "wait_for_no_initializing_shards=true", WAIT_MS);
}

struct http_request es_wait_for_relocations(void)
{
    return get(WAIT_PATH "wait_for_no_relocating_shards=true", WAIT_MS);
}

static struct http_request put_settings(struct arena *arena, enum layer layer, json_t *values)
{
    json_t *body = json_pack("{s:o}", layer == LAYER_TRANSIENT ? "transient" : "persistent", values);
    struct http_request request = {
        .method = "PUT", .path = "/_cluster/settings", .body = json_print(arena, body), .timeout_ms = WRITE_MS};
    json_decref(body);
    return request;
}

struct http_request es_put_setting(struct arena *arena, enum layer layer, const char *name, const char *value)
{
    return put_settings(arena, layer, json_pack("{s:s?}", name, value));
}

struct http_request es_put_with_metadata(struct arena *arena, enum layer layer, const char *name, const char *value,
                                         const char *metadata_name, const char *metadata)
{
    return put_settings(arena, layer, json_pack("{s:s?,s:s?}", name, value, metadata_name, metadata));
}

/* With `explain`, the engine leaves out the moves that its rules refuse, where it would otherwise refuse them all. */
struct http_request es_move_shards(struct arena *arena, struct dialect dialect, const shard_move_list *moves)
{
    bool sends_state = dialect.distribution == DISTRIBUTION_OPENSEARCH || is_elasticsearch_before(dialect, 9, 0);
    json_t *commands = json_array();
    EACH (move, *moves)
        json_array_append_new(commands, json_pack("{s{so si so so}}", "move", "index", json_of_text(move->index),
                                                  "shard", move->shard, "from_node", json_of_text(move->from),
                                                  "to_node", json_of_text(move->to)));
    json_t *body = json_pack("{so}", "commands", commands);
    struct http_request request = {.method = "POST",
                                   .path = CONCAT(arena, "/_cluster/reroute?explain=true&filter_path=acknowledged",
                                                  sends_state ? "&metric=none" : ""),
                                   .body = json_print(arena, body),
                                   .timeout_ms = WRITE_MS};
    json_decref(body);
    return request;
}

struct http_request es_clear_archived(void)
{
    return (struct http_request){
        .method = "PUT",
        .path = "/_cluster/settings",
        .body = "{\"persistent\":{\"archived.*\":null},\"transient\":{\"archived.*\":null}}",
        .timeout_ms = WRITE_MS,
    };
}

struct http_request es_flush(struct dialect dialect)
{
    /* Before 7.6 only a synced flush lets a replica recover without copying files. */
    const char *path = is_elasticsearch_before(dialect, 7, 6) ? "/_flush/synced" : "/_flush";
    return (struct http_request){.method = "POST", .path = path, .timeout_ms = FLUSH_MS};
}

struct http_request es_exclude_voter(struct arena *arena, struct dialect dialect, const char *name, const char *id)
{
    struct buf path = {0};
    buf_add_text(&path, "/_cluster/voting_config_exclusions");
    if (is_elasticsearch_before(dialect, 7, 8))
        buf_add_text(&path, "/");
    else
        buf_add_text(&path, id != NULL ? "?node_ids=" : "?node_names=");
    buf_add_url_escaped(&path, text_or(id, name));
    return (struct http_request){.method = "POST", .path = buf_move_to(&path, arena), .timeout_ms = WRITE_MS};
}

struct http_request es_clear_voters(void)
{
    return (struct http_request){
        .method = "DELETE",
        .path = "/_cluster/voting_config_exclusions?wait_for_removal=false",
        .timeout_ms = WRITE_MS,
    };
}

struct http_request es_get_shutdowns(void)
{
    return get("/_nodes/shutdown", READ_MS);
}

struct http_request es_clear_shutdown(struct arena *arena, const char *node_id)
{
    struct buf path = {0};
    buf_add_text(&path, "/_nodes/");
    buf_add_url_escaped(&path, node_id);
    buf_add_text(&path, "/shutdown");
    return (struct http_request){.method = "DELETE", .path = buf_move_to(&path, arena), .timeout_ms = WRITE_MS};
}

struct http_request es_clear_desired_nodes(void)
{
    return (struct http_request){.method = "DELETE", .path = "/_internal/desired_nodes", .timeout_ms = WRITE_MS};
}

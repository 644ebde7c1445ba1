#include "esclient/security.h"

#include "base/buf.h"

enum { READ_MS = 8000, WRITE_MS = 35000 };

static struct http_request get(const char *path)
{
    return (struct http_request){.method = "GET", .path = path, .timeout_ms = READ_MS};
}

struct http_request es_authenticate(enum distribution distribution)
{
    return get(distribution == DISTRIBUTION_OPENSEARCH ? "/_plugins/_security/authinfo" : "/_security/_authenticate");
}

struct http_request es_get_uuid(void)
{
    return get("/_cluster/state/master_node?filter_path=cluster_uuid");
}

static const char *path_of(struct arena *arena, enum security_kind kind, const char *name)
{
    struct buf path = {0};
    buf_printf(&path, "/_plugins/_security/api/%s/", kind == SECURITY_USER ? "internalusers" : "roles");
    buf_add_url_escaped(&path, name);
    return buf_move_to(&path, arena);
}

struct http_request es_get_security(struct arena *arena, enum security_kind kind)
{
    return get(path_of(arena, kind, ""));
}

struct http_request es_put_security(struct arena *arena, enum security_kind kind, const char *name, const char *body)
{
    return (struct http_request){.method = body != NULL ? "PUT" : "DELETE",
                                 .path = path_of(arena, kind, name),
                                 .body = body,
                                 .timeout_ms = WRITE_MS};
}

struct http_request es_flush_security_cache(void)
{
    return (struct http_request){.method = "DELETE", .path = "/_plugins/_security/api/cache", .timeout_ms = WRITE_MS};
}

json_t *es_read_security(const struct http_reply *reply, struct error *err)
{
    struct error ignored;
    json_t *body = json_parse(reply->body, reply->body_bytes, &ignored);
    if (http_ok(reply) && json_is_object(body))
        return body;
    const char *reason = text_or(json_text_of(body, "message"), json_text_of(body, "reason"));
    if (reply->status == 0)
        error_set(err, "no connection, or no reply in time");
    else if (http_ok(reply))
        error_set(err, "the reply is incomplete");
    else
        error_set(err, "HTTP %d%s%.200s", reply->status, reason != NULL ? ", " : "", text_or(reason, ""));
    json_decref(body);
    return NULL;
}

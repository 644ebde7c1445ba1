#include "esclient/disks.h"

#include "base/json.h"
#include "esclient/replies.h"

#include <stdlib.h>

enum { READ_MS = 8000, NODES_MAX = 2000 };

/* No disk is this large, and the sum of NODES_MAX of them fits into 64 bits. */
#define BYTES_MAX (INT64_C(1) << 51)

struct http_request es_get_disks(void)
{
    return (struct http_request){
        .method = "GET",
        .path = "/_nodes/stats/fs,indices/store?timeout=3s&filter_path=nodes.*.name,nodes.*.transport_address,"
                "nodes.*.fs.total.total_in_bytes,nodes.*.fs.total.available_in_bytes,"
                "nodes.*.indices.store.size_in_bytes",
        .timeout_ms = READ_MS,
    };
}

int es_read_disks(struct arena *arena, const struct http_reply *reply, node_disk_list *disks, struct error *err)
{
    json_t *body = es_read_json(reply, err);
    if (body == NULL)
        return -1;
    const char *id;
    json_t *node;
    json_object_foreach (json_object_get(body, "nodes"), id, node) {
        const struct disk_use use = {json_int_at(node, "fs.total.total_in_bytes", 0),
                                     json_int_at(node, "fs.total.available_in_bytes", -1),
                                     json_int_at(node, "indices.store.size_in_bytes", 0)};
        const char *name = json_text_of(node, "name");
        if (name == NULL || use.total <= 0 || use.total > BYTES_MAX || use.available < 0 || use.available > use.total ||
            use.shard_bytes < 0 || use.shard_bytes > BYTES_MAX || disks->count == NODES_MAX)
            continue;
        *LIST_ADD(arena, *disks) = (struct node_disk){{arena_string(arena, id), arena_string(arena, name),
                                                       es_read_address(arena, json_text_of(node, "transport_address"))},
                                                      use};
    }
    json_decref(body);
    return 0;
}

/* The defaults have what the node's config file says, too. */
struct http_request es_get_watermark(void)
{
    return (struct http_request){
        .method = "GET",
        .path = "/_cluster/settings?include_defaults=true&filter_path=*.cluster.routing.allocation.disk",
        .timeout_ms = READ_MS,
    };
}

/* Reads a size as the engines write it, such as 1.5gb. Returns -1 for other text. */
static int64_t bytes_of(const char *text)
{
    static const char units[] = "bkmgtp";
    char *end = NULL;
    double number = strtod(text_or(text, ""), &end);
    end += strspn(end, " ");
    const char *unit = *end != '\0' ? strchr(units, *end | ' ') : NULL;
    double bytes = unit != NULL ? number * (double)(INT64_C(1) << 10 * (unit - units)) : -1;
    return bytes >= 0 && bytes <= (double)BYTES_MAX ? (int64_t)bytes : -1;
}

/* The engine nests a setting's name, except where a shorter name has a value in the same layer. */
static const char *setting_of(const json_t *body, const char *key)
{
    static const char *const layers[] = {"transient", "persistent", "defaults"};
    const char *value = NULL;
    for (size_t i = 0; value == NULL && i < COUNT_OF(layers); i++) {
        const json_t *watermark =
            json_at(json_object_get(body, layers[i]), "cluster.routing.allocation.disk.watermark");
        value = text_or(json_text_of(watermark, key), json_text_at(watermark, key));
    }
    return value;
}

int es_read_watermark(const struct http_reply *reply, struct watermark *low, struct error *err)
{
    json_t *body = es_read_json(reply, err);
    if (body == NULL)
        return -1;
    const char *text = text_or(setting_of(body, "low"), "");
    int64_t headroom = bytes_of(setting_of(body, "low.max_headroom"));
    char *end = NULL;
    double ratio = strtod(text, &end) / (text_ends(text, "%") ? 100 : 1);
    int result = 0;
    if (bytes_of(text) >= 0)
        *low = (struct watermark){WATERMARK_BYTES, .bytes = bytes_of(text)};
    else if (end != text && ratio >= 0 && ratio <= 1)
        *low = (struct watermark){WATERMARK_RATIO, ratio, headroom > 0 ? headroom : 0};
    else
        result = error_set(err, "its settings have no low watermark");
    json_decref(body);
    return result;
}

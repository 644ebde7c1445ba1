#include "operator/kube/parts.h"

#include "crd/names.h"

#include <ctype.h>

static json_t *parse(struct parts *parts, struct span text)
{
    struct error ignored;
    json_t *value = text.at != NULL ? json_parse(text.at, text.bytes, &ignored) : NULL;
    parts->broken |= text.at != NULL && value == NULL;
    return value;
}

static json_t *parse_member(struct parts *parts, struct span text)
{
    struct span inner = span_inside(text);
    return inner.at != NULL && span_is_plain(inner) ? json_stringn_nocheck(inner.at, inner.bytes) : parse(parts, text);
}

/* The values in a Secret or a ConfigMap are long, and their plain text needs no lexer. */
json_t *parts_parse_map(struct parts *parts, struct span text)
{
    json_t *map = json_object();
    struct scan scan = scan_open(text);
    struct span key;
    struct span value;
    bool plain = true;
    while (plain && scan_next(&scan, &key, &value)) {
        plain = span_is_plain(key);
        json_object_setn_new_nocheck(map, key.at, key.bytes, parse_member(parts, value));
    }
    if (plain && !scan.broken)
        return map;
    json_decref(map);
    return parse(parts, text);
}

json_t *parts_parse_only(struct parts *parts, struct span text, const char *const *keys)
{
    json_t *object = json_object();
    struct scan scan = scan_open(text);
    struct span key;
    struct span value;
    while (scan_next(&scan, &key, &value)) {
        for (const char *const *wanted = keys; *wanted != NULL; wanted++) {
            if (span_is(key, *wanted))
                json_object_set_new_nocheck(
                    object, *wanted, *value.at == '{' ? parts_parse_map(parts, value) : parse_member(parts, value));
        }
    }
    parts->broken |= text.at != NULL && scan.broken;
    return object;
}

const char *parts_copy_name(struct arena *arena, const char *name)
{
    const char *end = text_or(name, "");
    while (isalnum((unsigned char)*end) || *end == '-' || *end == '.' || *end == '_')
        end++;
    return !text_is_empty(name) && *end == '\0' ? arena_string(arena, name) : NULL;
}

static bool is_resource_reference(const json_t *owner)
{
    return text_equal(json_text_at(owner, "kind"), "Elasticsearch") &&
           text_starts(json_text_at(owner, "apiVersion"), API_GROUP "/");
}

const char *parts_read_owners(struct object *object, struct parts *parts)
{
    const char *uid = NULL;
    json_t *owners = parse(parts, parts->metadata.owners_text);
    json_t *others = json_array();
    size_t index;
    json_t *owner;
    json_array_foreach (owners, index, owner) {
        if (is_resource_reference(owner))
            uid = arena_string(&object->arena, json_text_at(owner, "uid"));
        else
            json_array_append(others, owner);
    }
    object->other_owners = json_array_size(others) > 0 ? json_print(&object->arena, others) : NULL;
    json_decref(others);
    json_decref(owners);
    return uid;
}

/* The readers of objects share these helpers, which parse only the parts of the text that they need. */
#ifndef OPERATOR_KUBE_PARTS_H
#define OPERATOR_KUBE_PARTS_H

#include "base/json.h"
#include "operator/kube/object.h"

/* These are the top-level parts of an object's text. Only `metadata`, less its managedFields, is always parsed. */
struct parts {
    json_t *metadata;
    struct span labels, annotations, spec, status, data;
    bool broken;
};

/* These two mark the parts as broken if the text is. The caller releases the result with json_decref(). */
json_t *parts_parse_map(struct parts *parts, struct span text);
/* Parses the named members of an object. `keys` ends with NULL. */
json_t *parts_parse_only(struct parts *parts, struct span text, const char *const *keys);
#define PARSE_ONLY(parts, text, ...) parts_parse_only(parts, text, (const char *const[]){__VA_ARGS__, NULL})

/* Names and UIDs go into URLs and JSON as they are, so this gives NULL for one that would need escaping. */
const char *parts_copy_name(struct arena *arena, const char *name);
unsigned parts_roles(const json_t *metadata);

static inline const char *label(const json_t *metadata, const char *key)
{
    return json_text_of(json_object_get(metadata, "labels"), key);
}

static inline const char *annotation(const json_t *metadata, const char *key)
{
    return json_text_of(json_object_get(metadata, "annotations"), key);
}

/* Sets object->other_owners. Returns the UID of the Elasticsearch resource that owns the object, or NULL. */
const char *parts_read_owners(struct object *object, const json_t *metadata);

#endif

/* The readers of objects share these helpers, which parse only the parts of the text that they need. */
#ifndef OPERATOR_KUBE_PARTS_H
#define OPERATOR_KUBE_PARTS_H

#include "base/json.h"
#include "operator/kube/metadata.h"
#include "operator/kube/object.h"

/* These are the top-level parts of an object's text. Only `metadata`, less its managedFields, is always read. */
struct parts {
    struct arena scratch; /* It holds what is needed only while the object is read. */
    struct object_metadata metadata;
    struct span spec, status, data;
    bool broken;
};

/* These two mark the parts as broken if the text is. The caller releases the result with json_decref(). */
json_t *parts_parse_map(struct parts *parts, struct span text);
/* Parses the named members of an object. `keys` ends with NULL. */
json_t *parts_parse_only(struct parts *parts, struct span text, const char *const *keys);
#define PARSE_ONLY(parts, text, ...) parts_parse_only(parts, text, (const char *const[]){__VA_ARGS__, NULL})

/* Names and UIDs go into URLs and JSON as they are, so this gives NULL for one that would need escaping. */
const char *parts_copy_name(struct arena *arena, const char *name);

/* Sets object->other_owners. Returns the UID of the Elasticsearch resource that owns the object, or NULL. */
const char *parts_read_owners(struct object *object, struct parts *parts);

#endif

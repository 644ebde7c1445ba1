/* Reads an object from the JSON that the API server sends. */
#ifndef OPERATOR_KUBE_OBJECT_READ_H
#define OPERATOR_KUBE_OBJECT_READ_H

#include "operator/kube/object.h"

/* Returns NULL if the text is no such object. The caller releases the result with object_free(). */
struct object *object_read(enum kind kind, struct span text, struct error *err);
/* Returns the resourceVersion in an object's metadata, or 0. */
uint64_t metadata_version(struct span metadata);

#endif

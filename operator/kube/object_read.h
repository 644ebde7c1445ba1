/* Reads an object from the JSON that the API server sends. */
#ifndef OPERATOR_KUBE_OBJECT_READ_H
#define OPERATOR_KUBE_OBJECT_READ_H

#include "operator/kube/object.h"

/* Returns NULL if the text is no such object. The caller releases the result with object_free(). */
struct object *object_read(enum kind kind, struct span text, struct error *err);
/* Returns the resourceVersion in an object's metadata, or 0. */
uint64_t metadata_version(struct span metadata);
/* For an object that object_read() refuses. The result has only a kind, namespace, name, version and cluster, and must
 * not be cached. Its name is for messages only. Returns NULL if the text does not even say which object it is. */
struct object *object_read_identity(enum kind kind, struct span text);

/* A resource is `too_large` if its spec would take more than this once parsed. */
enum { SPEC_TREE_BYTES_MAX = 16 << 20 };

#endif

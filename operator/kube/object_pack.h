/* A fleet keeps tens of thousands of objects, so each takes one block that is no larger than its kind needs. */
#ifndef OPERATOR_KUBE_OBJECT_PACK_H
#define OPERATOR_KUBE_OBJECT_PACK_H

#include "operator/kube/object.h"

/* Returns a copy that points at nothing of the original's, for object_free(). The copy has only its own kind's part of
 * the union, and not what a task has added to a cached claim. */
struct object *object_pack(const struct object *object);
/* Returns a packed object as a whole struct, which borrows its texts. */
struct object object_unpack(const struct object *object);

#endif

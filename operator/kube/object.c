#include "operator/kube/object.h"

#include "base/text.h"

#include <stdlib.h>

void object_set_terminating(struct object *object)
{
    if (object->terminating)
        return;
    object->terminating = true;
    object->digest = hash_text(object->digest, "terminating");
    if (kind_is_set(object->kind))
        object->set.terminating = true;
    else if (object->kind == KIND_POD)
        object->pod.terminating = true;
    else if (object->kind == KIND_CLAIM)
        object->claim.terminating = true;
}

void object_set_seen(struct object *object, int64_t monotonic_ms)
{
    object->seen_ms = object->wait_seen_ms = monotonic_ms;
    if (object->kind == KIND_POD)
        object->running_seen_ms = object->ready_seen_ms = monotonic_ms;
}

void object_free(struct object *object)
{
    if (object == NULL)
        return;
    arena_free(&object->arena);
    free((char *)object - object->text_bytes);
}

size_t object_bytes(const struct object *object)
{
    return object->block_bytes + arena_bytes(&object->arena);
}

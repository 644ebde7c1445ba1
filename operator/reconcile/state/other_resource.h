/* What one side of a move sees of the resource on the other side. */
#ifndef OPERATOR_RECONCILE_STATE_OTHER_RESOURCE_H
#define OPERATOR_RECONCILE_STATE_OTHER_RESOURCE_H

#include "budget/types/move.h"
#include "crd/spec.h"
#include "operator/kube/object.h"

struct other_resource {
    struct arena arena;
    struct other_side side; /* `known` is false for a journal that cannot be read, and for no resource. */
    const char *uid;
    struct spec *spec; /* It has only the consent, spec.join, and the Services and certificates. It is NULL if there is
                          no resource. */
    uint64_t spec_digest, digest;
};

/* `object` is NULL if the resource does not exist, and `self` is this side's NAMESPACE/NAME. Returns true if anything
 * that a decision depends on has changed. */
bool other_resource_update(struct other_resource *other, const struct object *object, const char *self,
                           const struct site *site);
void other_resource_clear(struct other_resource *other);

#endif

/* Keeps a NodeSetScale for each group that has scale.min and scale.max, and reads the count that it asks for. Each is
 * watched by name, so an install that lacks the CRD or the rights holds up no other cluster. */
#ifndef OPERATOR_RECONCILE_TASKS_SCALES_H
#define OPERATOR_RECONCILE_TASKS_SCALES_H

#include "operator/reconcile/state/resource.h"

struct scales {
    struct resource_state *resource;
    struct group_scale_watch *watches; /* It is a linked list. */
};

/* Starts and stops watches to match the spec, and writes the objects that differ from the stored journal. */
void scales_start(struct scales *task);
/* Returns an entry for each group whose NodeSetScale is known to exist, to be missing or to have a problem. */
node_set_scale_list scales_list(struct arena *arena, const struct scales *task);
bool scales_are_writing(const struct scales *task);
void scales_stop(struct scales *task);

#endif

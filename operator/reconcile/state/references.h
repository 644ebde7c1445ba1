/* Watches the Secrets and ConfigMaps that a resource names. No other Secret is ever read. */
#ifndef OPERATOR_RECONCILE_STATE_REFERENCES_H
#define OPERATOR_RECONCILE_STATE_REFERENCES_H

#include "operator/reconcile/state/resource.h"

/* Watches what the spec names, and what `last_valid` names unless that is NULL. Returns false until all are listed. */
bool references_watch(struct arena *arena, struct resource_state *resource, const struct spec *last_valid);
/* Starts and pauses the watches of a list so that it stays within NAMED_BYTES_MAX. Returns false until each object
 * has been listed or left out. */
bool references_read_within_limit(struct named_watch *list);
void references_stop(struct resource_state *resource);
const struct object *references_find(const struct resource_state *resource, const char *namespace, const char *secret);

#endif

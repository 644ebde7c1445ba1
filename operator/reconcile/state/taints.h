/* The taints of Nodes, as a JSON object from each tainted Node's name to the list of its taints' keys. */
#ifndef OPERATOR_RECONCILE_STATE_TAINTS_H
#define OPERATOR_RECONCILE_STATE_TAINTS_H

#include "operator/kube/object.h"

/* Returns true if that changes anything. */
bool taints_set(json_t *taints, const char *node, const names *keys);
/* Returns a bit for each of the spec's vacate_taints that the Node has. `taints` and `node` may be NULL. */
uint32_t taints_to_vacate(const json_t *taints, const struct spec *spec, const char *node);
/* Returns true if any Node has one of them. */
bool taints_vacate_any(const json_t *taints, const struct spec *spec);

#endif

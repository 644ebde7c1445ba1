/* ECK connects a Kibana or Fleet Server only to a resource with an annotation that says whether it takes service
 * tokens. ECK's own Elasticsearch controller would write it. */
#ifndef OPERATOR_RECONCILE_TASKS_ECK_HINTS_H
#define OPERATOR_RECONCILE_TASKS_ECK_HINTS_H

#include "operator/reconcile/write/actions.h"

struct eck_hints {
    uint64_t checked_manifest; /* The manifest with this hash needs no write before the next time. */
    int64_t due_ms;
};

bool eck_hints_are_due(struct eck_hints *task, const struct resource_state *resource);
/* Adds a write whose failure holds nothing up. */
void eck_hints_add_write(struct eck_hints *task, struct actions *actions);

#endif

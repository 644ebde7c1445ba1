/* Which changes to a Service Kubernetes refuses as an edit, so that it has to be deleted and created again. Pure. */
#ifndef OPERATOR_RECONCILE_TASKS_SERVICE_CHANGE_H
#define OPERATOR_RECONCILE_TASKS_SERVICE_CHANGE_H

#include "base/json.h"

/* Returns the value of the Service's `applied` annotation. A stored format. */
uint64_t service_applied_hash(const json_t *service);
/* `live` and `wanted` are specs, and `applied` is the live Service's annotation. */
bool service_must_be_made_again(const json_t *live, uint64_t applied, const json_t *wanted);
/* Returns the Service for a dry run beside the live one, whose address and node ports it will take over. The caller
 * releases it with json_decref(). */
json_t *service_for_trial(const json_t *live, const json_t *service);

#endif

/* Writes status.inProgressOperations and status.monitoringAssociationStatus, in ECK's format. */
#ifndef OPERATOR_RECONCILE_STATE_DETAILS_H
#define OPERATOR_RECONCILE_STATE_DETAILS_H

#include "base/json.h"
#include "budget/plan.h"

/* `linked` has an entry for each enum monitor. The caller releases the result with json_decref(). */
json_t *details_write(const struct view *view, const struct plan *plan, const bool *linked);
uint64_t details_hash(const json_t *status);

#endif

/* Turns the planner's steps into requests. */
#ifndef OPERATOR_RECONCILE_WRITE_ACTIONS_STEPS_H
#define OPERATOR_RECONCILE_WRITE_ACTIONS_STEPS_H

#include "esclient/requests.h"
#include "operator/reconcile/write/actions.h"

/* `dialect` is that of the engine which the pass has read. */
void actions_add_step(struct actions *actions, const struct step *step, struct dialect dialect);

#endif

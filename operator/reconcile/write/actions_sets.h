/* Turns the steps that write a StatefulSet or a Deployment into requests. */
#ifndef OPERATOR_RECONCILE_WRITE_ACTIONS_SETS_H
#define OPERATOR_RECONCILE_WRITE_ACTIONS_SETS_H

#include "operator/reconcile/write/actions.h"

void actions_add_set_step(struct actions *actions, const struct step *step);

#endif

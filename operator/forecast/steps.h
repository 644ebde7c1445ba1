/* What each of the planner's steps does to the simulated cluster. */
#ifndef OPERATOR_FORECAST_STEPS_H
#define OPERATOR_FORECAST_STEPS_H

#include "operator/forecast/simulated_cluster.h"

/* Applies a plan's steps in order, and stops at the first that fails. Returns why it failed, or NULL. Only a dry run
 * can fail: `refusals` maps a group's name to the API server's reason for refusing its pods. */
const char *forecast_apply_steps(struct simulated_cluster *cluster, const struct plan *plan,
                                 const named_list *refusals);

#endif

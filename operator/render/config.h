/* The engine's settings, as far as the pod template has to agree with them. */
#ifndef OPERATOR_RENDER_CONFIG_H
#define OPERATOR_RENDER_CONFIG_H

#include "crd/spec.h"

#define VARIABLE_INITIAL_MASTERS "INITIAL_MASTER_NODES"

/* Whether the group's engines read VARIABLE_INITIAL_MASTERS. */
bool config_takes_initial_masters(const struct group *group);
int config_readiness_port(const struct group *group);

#endif

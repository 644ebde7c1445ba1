/* The engine's settings, as far as the pod template has to agree with them. */
#ifndef OPERATOR_RENDER_CONFIG_H
#define OPERATOR_RENDER_CONFIG_H

#include "crd/spec.h"

int config_readiness_port(const struct group *group);

#endif

/* The engine's settings, as far as the pod template has to agree with them. */
#ifndef OPERATOR_RENDER_CONFIG_H
#define OPERATOR_RENDER_CONFIG_H

#include "crd/spec.h"

/* Whether the group's engines get the layout's `election` setting. */
bool config_holds_elections(const struct group *group);
int config_readiness_port(const struct group *group);

#endif

/* What a pod needs to know its Node's labels, and to be spread over zones. */
#ifndef OPERATOR_RENDER_ZONES_H
#define OPERATOR_RENDER_ZONES_H

#include "base/json.h"
#include "crd/spec.h"

/* After the defaults of `template`, since a Node affinity must not displace the default anti-affinity. */
void zones_shape_pod(const struct spec *spec, const struct group *group, const char *set, json_t *template);
void zones_add_settings(const struct spec *spec, json_t *settings);

#endif

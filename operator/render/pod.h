/* A group's pod template: the user's, with its gaps filled. docs/pod.md describes it. */
#ifndef OPERATOR_RENDER_POD_H
#define OPERATOR_RENDER_POD_H

#include "base/json.h"
#include "crd/spec.h"

/* The caller releases the result with json_decref(). */
json_t *pod_template(const struct spec *spec, const struct group *group, const char *set);

#endif

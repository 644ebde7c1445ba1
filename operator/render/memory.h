/* The default memory of the engine's container. */
#ifndef OPERATOR_RENDER_MEMORY_H
#define OPERATOR_RENDER_MEMORY_H

#include "base/json.h"
#include "crd/spec.h"

/* Fills the gaps in the container's memory request and limit. */
void memory_add_defaults(const struct spec *spec, json_t *container);

#endif

/* A container's variables. Kubernetes goes through them in order, and replaces each $(NAME) in a value with what the
 * latest earlier variable of that name holds. */
#ifndef CRD_ENV_H
#define CRD_ENV_H

#include "base/json.h"

/* Leaves one variable of each name, as server-side apply demands, and keeps the values that the container sees. */
void env_merge_repeats(json_t *env);
/* Sorts the variables, unless that could change a value. Each stays after those that it refers to. */
void env_sort(json_t *env);

#endif

/* Finds what a StackConfigPolicy has put into a cluster of ECK's. Drover serves no policy, so a takeover would lose it.
 */
#ifndef OPERATOR_RECONCILE_TASKS_ECK_POLICY_H
#define OPERATOR_RECONCILE_TASKS_ECK_POLICY_H

#include "base/json.h"
#include "crd/spec.h"

enum policy_secret { POLICY_FILE_SETTINGS, POLICY_CONFIG, POLICY_SECRETS };

/* Returns the name of that Secret. */
const char *eck_policy_secret(struct arena *arena, const struct spec *spec, enum policy_secret which);
/* Returns why the cluster cannot be taken over, or NULL. `secret` is NULL if it does not exist. */
const char *eck_policy_check(struct arena *arena, const struct spec *spec, enum policy_secret which,
                             const json_t *secret);

#endif

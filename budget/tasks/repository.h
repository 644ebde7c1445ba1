/* Says in the user's terms why an engine cannot use a snapshot repository. */
#ifndef BUDGET_TASKS_REPOSITORY_H
#define BUDGET_TASKS_REPOSITORY_H

#include "crd/spec.h"

/* Returns the engine's reason, followed by what is missing if the reason shows that. */
const char *repository_explain(struct arena *arena, const struct repository *repository, const char *reason);

#endif

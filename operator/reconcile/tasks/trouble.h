/* Keeps why a task's requests to a repository fail, in words that do not change with every try. */
#ifndef OPERATOR_RECONCILE_TASKS_TROUBLE_H
#define OPERATOR_RECONCILE_TASKS_TROUBLE_H

#include "base/http.h"
#include "crd/spec.h"

struct trouble {
    int failures;  /* It counts those in a row. */
    char *problem; /* It is NULL until the second failure, since one is often just a node that restarts. */
};

/* `what` starts the sentence. The repository may be NULL. Returns true if `problem` has changed. */
bool trouble_add(struct trouble *trouble, const char *what, const struct repository *repository,
                 const struct http_reply *reply);
void trouble_clear(struct trouble *trouble);

#endif

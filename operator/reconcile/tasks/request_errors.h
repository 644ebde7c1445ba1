/* Keeps why a task's requests to a repository fail, in words that do not change with every try. */
#ifndef OPERATOR_RECONCILE_TASKS_REQUEST_ERRORS_H
#define OPERATOR_RECONCILE_TASKS_REQUEST_ERRORS_H

#include "base/http.h"
#include "crd/spec.h"

struct request_errors {
    int failures;  /* It counts those in a row. */
    char *problem; /* It is NULL until the second failure, since one is often just a node that restarts. */
};

/* `what` starts the sentence. The repository may be NULL. Returns true if `problem` has changed. */
bool request_errors_add(struct request_errors *errors, const char *what, const struct repository *repository,
                        const struct http_reply *reply);
void request_errors_clear(struct request_errors *errors);

#endif

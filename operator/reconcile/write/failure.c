#include "operator/reconcile/write/failure.h"

#include "base/log.h"
#include "operator/kube/backoff.h"

#include <stdlib.h>

enum { FAILURES_BEFORE_REPORT = 4 };

void failure_add(struct failure *failure, const struct resource_state *resource, const struct pass_error *error,
                 bool halted)
{
    failure->count += error->lasting && failure->count < FAILURES_BEFORE_REPORT ? FAILURES_BEFORE_REPORT : 1;
    failure->while_halted = halted;
    log_at(failure->count > 1 ? LOG_WARNING : LOG_DEBUG, resource->key, "%s", error->message);
    if (failure->count >= FAILURES_BEFORE_REPORT && !halted) {
        free(failure->message);
        failure->message = mem_string(error->message);
        failure->kind = error->kind;
    } else if (halted && error->kind == FAILURE_BUDGET_WRITE && failure->kind != error->kind) {
        /* The next halted pass leaves the PodDisruptionBudgets out, so it gets as far as writing the status. */
        failure->kind = error->kind;
        failure->while_halted = false;
    }
    int64_t delay_ms = backoff_ms(resource->io, failure->count, 100, 30000, error->retry_after_s);
    failure->retry_at_ms = io_now_ms(resource->io) + (failure->count == 1 && error->retry_after_s == 0 ? 0 : delay_ms);
}

void failure_clear(struct failure *failure)
{
    failure->count = 0;
    free(failure->message);
    failure->message = NULL;
}

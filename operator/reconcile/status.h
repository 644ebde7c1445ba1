/* The resource's status and journal, between structs and their stored JSON. */
#ifndef OPERATOR_RECONCILE_STATUS_H
#define OPERATOR_RECONCILE_STATUS_H

#include "base/json.h"
#include "budget/plan.h"

enum { CONDITION_READY, CONDITION_COMPLETE, CONDITION_REACHABLE, CONDITION_VERSION, CONDITION_COUNT };

struct condition {
    const char *status, *reason, *message;
    const char *since;
};

struct status {
    const char *health, *phase, *version;
    int64_t available_nodes, observed_generation;
    struct condition conditions[CONDITION_COUNT];
};

struct stored {
    struct status status;
    struct journal journal;
};

/* `status` may be NULL. Fails on a journal that this release cannot read whole. */
int stored_read(struct arena *arena, const json_t *status, struct stored *out, struct error *err);
/* The caller releases these with json_decref(). */
json_t *stored_write(const struct status *status, const struct journal *journal);
json_t *journal_write(const struct journal *journal);
int journal_read(struct arena *arena, const json_t *json, struct journal *journal, struct error *err);

/* What the status should say after a plan. It borrows from its arguments. */
struct status status_next(struct arena *arena, const struct status *last, const struct view *view,
                          const struct plan *plan, int64_t generation);
bool status_equal(const struct status *a, const struct status *b);

#endif

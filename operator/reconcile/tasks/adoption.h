/* Gives the objects that ECK made the labels and annotations of Drover's own, so that the watches show them. Nothing
 * here restarts a pod, and each write can be repeated. The planner does the rest of a takeover. The other
 * writes that change only metadata, and come before a plan, are started from here too. */
#ifndef OPERATOR_RECONCILE_TASKS_ADOPTION_H
#define OPERATOR_RECONCILE_TASKS_ADOPTION_H

#include "operator/reconcile/tasks/eck_hints.h"
#include "operator/reconcile/tasks/eck_policy.h"
#include "operator/reconcile/tasks/owners.h"
#include "operator/reconcile/write/actions.h"
#include "operator/reconcile/write/failure.h"

enum { ADOPTION_REPEAT_MS = 30000 };

struct adoption_handlers {
    void (*on_listed)(void *context);                   /* The patches have been added to the actions. */
    void (*on_refused)(void *context, const char *why); /* The cluster cannot be taken over as it is. */
    void (*on_failed)(void *context, const struct pass_error *error);
};

struct adoption {
    struct resource_state *resource;
    const struct adoption_handlers *handlers;
    void *context;
    struct actions *actions; /* They are borrowed from adoption_start() until adoption_stop(). */
    struct io_call *call;
    enum kind kind;                   /* This is the next kind to look through for ECK's objects. */
    int64_t due_ms;                   /* It is 0 until all kinds have been looked through once. */
    enum policy_secret policy_secret; /* This one is being read. */
    struct eck_hints hints;
    struct owners owners;
};

bool adoption_is_due(struct adoption *task);
/* Lists ECK's objects of the next kind, or adds the other writes, and then calls one of the handlers. */
void adoption_start(struct adoption *task, struct actions *actions);
void adoption_stop(struct adoption *task);
/* Makes an object of ECK's read as it would once adopted, for a forecast. Returns what would prevent that, or NULL. */
const char *adoption_preview(struct arena *arena, const struct resource_state *resource, struct object *object,
                             const json_t *json);

#endif

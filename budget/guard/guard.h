/* The guard alone decides whether what a stage wants is safe. */
#ifndef BUDGET_GUARD_GUARD_H
#define BUDGET_GUARD_GUARD_H

#include "budget/rules/granted.h"

struct allowed_proposal {
    struct proposal proposal;
    message_list warnings;
};

struct guard {
    struct arena *arena;
    const struct facts *facts;
    struct plan *plan;
    struct granted granted;
    LIST(struct allowed_proposal) pending; /* those that emit.c has yet to turn into steps */
    LIST(struct step) emitted_steps;       /* the destructive ones */
};

struct guard guard_new(struct arena *arena, const struct facts *facts, struct plan *plan);
/* Returns a guard whose grants do not count for the original, for trying several proposals together. */
struct guard guard_copy(const struct guard *guard);

/* Runs every rule on the proposal. READ_MORE makes the plan a request to read the engine. */
struct verdict guard_try(const struct guard *guard, struct proposal proposal);
/* Runs every rule, as guard_try() does. If the proposal is allowed it is granted, and later checks count it as done. */
struct verdict guard_propose(struct guard *guard, struct proposal proposal);

#endif

/* The only maker of steps that stop a pod or delete storage, and of the journal entries that must come before them. */
#ifndef BUDGET_GUARD_EMIT_H
#define BUDGET_GUARD_EMIT_H

#include "budget/guard/guard.h"

/* Turns what has been granted so far into steps, after a Warning for whatever they take offline. */
void guard_emit(struct guard *guard);

#endif

/* The last look at a plan's steps. */
#ifndef BUDGET_GUARD_SEAL_H
#define BUDGET_GUARD_SEAL_H

#include "budget/guard/guard.h"

/* Puts the journal write before the steps that depend on it. Asserts that the guard made every step that stops a pod or
 * deletes storage, and that no other step has that effect. */
void guard_seal(const struct guard *guard);

#endif

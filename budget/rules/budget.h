/* The Budget rule: maxSurge and maxUnavailable, over all groups. */
#ifndef BUDGET_RULES_BUDGET_H
#define BUDGET_RULES_BUDGET_H

#include "budget/rules/granted.h"

rule_check budget_check_surge, budget_check_unavailable, budget_check_last_of_role, budget_check_removal,
    budget_check_drains;

/* How many more pods maxSurge allows. It is negative if there are too many already. */
int surge_room(const struct facts *facts, const struct granted *granted);
/* Returns true if its roles would still have their wanted pods without it and those that are draining or stopped. A pod
 * that has never joined does not count. */
bool is_surplus(const struct facts *facts, const struct granted *granted, const struct replica *replica,
                bool count_unavailable);
/* Returns true if the cluster still needs this pod, which is to be scaled down, because a new one cannot start. */
bool replacement_is_stuck(const struct facts *facts, const struct granted *granted, const struct replica *replica);
/* The wait of a pod that is to be scaled down for a new one. */
struct message budget_await_new_pod(const struct facts *facts, const struct replica *replica,
                                    const struct replica *awaited);

#endif

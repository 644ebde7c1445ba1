/* The table has every way in which Drover adds a new pod, stops one or deletes storage, and every rule on each. */
#ifndef BUDGET_GUARD_TABLE_H
#define BUDGET_GUARD_TABLE_H

#include "budget/rules/cause.h"

struct way {
    enum proposed_action action;
    enum cause cause;
    cause_check *condition; /* or NULL */
};

struct rule {
    enum rule_name name;
    rule_check *check;
    unsigned actions, exempt_causes; /* masks */
    unsigned waiver;                 /* with which the user can switch it off, or 0 */
};

extern const struct way WAYS[];
extern const struct rule RULES[];
extern const int WAY_COUNT, RULE_COUNT;

bool rule_applies(const struct rule *rule, const struct way *way);

#endif

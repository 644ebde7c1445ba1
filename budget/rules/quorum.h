/* The Quorum rule, counted over all groups from the committed voting configuration. */
#ifndef BUDGET_RULES_QUORUM_H
#define BUDGET_RULES_QUORUM_H

#include "budget/rules/granted.h"

rule_check quorum_check_stop, quorum_check_leaving, quorum_check_elected_last;
bool quorum_outlives_any_master(const struct facts *facts, const struct granted *granted);

#endif

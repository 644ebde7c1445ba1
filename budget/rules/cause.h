/* The condition of each cause. A stage gets a cause's exemptions only if the facts bear it out. */
#ifndef BUDGET_RULES_CAUSE_H
#define BUDGET_RULES_CAUSE_H

#include "budget/rules/granted.h"

typedef bool cause_check(RULE_ARGUMENTS);

cause_check cause_is_restart, cause_is_repair, cause_is_master_pair, cause_is_suspension, cause_is_hibernation,
    cause_is_rebootstrap, cause_is_scale_down, cause_is_move, cause_is_replacement, cause_is_recorded_claim,
    cause_is_unwanted_claim, cause_is_begun_drain, cause_is_lost_volume;

#endif

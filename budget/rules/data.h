/* The Data rule: storage is given up only on fresh, positive evidence. */
#ifndef BUDGET_RULES_DATA_H
#define BUDGET_RULES_DATA_H

#include "budget/rules/granted.h"

rule_check data_check_volume, data_check_hidden_role, data_check_evidence, data_check_old_claims;
/* Returns true if the claims of a pod that is being removed may go only while every primary is active elsewhere. */
bool data_needs_recheck(const struct facts *facts, const struct replica *replica);

#endif

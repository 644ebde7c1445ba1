/* Elasticsearch 6.8 has no voting configuration: minimum_master_nodes must follow every change to the masters, both in
 * the running cluster and in what a master reads as it starts. */
#ifndef BUDGET_RULES_ZEN1_H
#define BUDGET_RULES_ZEN1_H

#include "budget/rules/granted.h"

rule_check zen1_check_new_master;
bool zen1_applies(const struct facts *facts);
/* Returns true if someone has deleted the StatefulSet of a master, or scaled it down by hand. No minimum is lowered
 * then, since that master may still run, or come back. */
bool zen1_misses_set_of_masters(const struct facts *facts);
/* The values that the running cluster and a starting master should have. Both are 0 on later versions. */
int zen1_live_minimum(const struct facts *facts, const struct granted *granted);
int zen1_startup_minimum(const struct facts *facts, const struct granted *granted);
int zen1_minimum_in_effect(const struct facts *facts);
bool zen1_is_current(const struct facts *facts, const struct granted *granted);

#endif

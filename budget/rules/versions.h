/* The Versions rule: groups are upgraded in the order frozen, cold, warm, hot, other non-masters, masters. */
#ifndef BUDGET_RULES_VERSIONS_H
#define BUDGET_RULES_VERSIONS_H

#include "budget/rules/granted.h"

rule_check versions_check_template, versions_check_stop;
/* A group with a lower rank is upgraded first. */
int version_rank(unsigned roles);
/* Checks that the group which this set serves may be given the spec's version now. */
struct verdict versions_check_turn(const struct facts *facts, const struct set_state *set);

#endif

/* Part of the Versions rule: a major upgrade does not begin while the engine says that it would fail. */
#ifndef BUDGET_RULES_DEPRECATIONS_H
#define BUDGET_RULES_DEPRECATIONS_H

#include "budget/rules/granted.h"

rule_check deprecations_check_template, deprecations_check_stop;
/* Returns true if the spec asks for a major version of Elasticsearch on which no node has started yet, and the user has
 * not switched the check off. */
bool deprecations_are_needed(const struct spec *spec, const struct journal *journal);
/* Checks that the upgrade may begin. */
struct verdict deprecations_check(const struct facts *facts);

#endif

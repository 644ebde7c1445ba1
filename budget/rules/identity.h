/* The Identity rule: a cluster is bootstrapped once, and nothing is done to pods that have formed another. */
#ifndef BUDGET_RULES_IDENTITY_H
#define BUDGET_RULES_IDENTITY_H

#include "budget/rules/granted.h"

rule_check identity_check_uuid, identity_check_new_master;

#endif

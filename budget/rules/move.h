/* The rules that only a move needs. */
#ifndef BUDGET_RULES_MOVE_H
#define BUDGET_RULES_MOVE_H

#include "budget/rules/granted.h"

rule_check move_check;

#endif

/* A StatefulSet, or one of its Secrets or Services, is deleted only when no pod needs it. */
#ifndef BUDGET_RULES_UNUSED_H
#define BUDGET_RULES_UNUSED_H

#include "budget/rules/granted.h"

rule_check unused_check_object;

#endif

/* The Backups rule: no member stops while a snapshot runs, and an upgrade begins with a snapshot. */
#ifndef BUDGET_RULES_BACKUPS_H
#define BUDGET_RULES_BACKUPS_H

#include "budget/rules/granted.h"

rule_check backups_check_stop, backups_check_upgrade;

#endif

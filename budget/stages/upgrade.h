/* What the user is told before an upgrade begins. */
#ifndef BUDGET_STAGES_UPGRADE_H
#define BUDGET_STAGES_UPGRADE_H

#include "budget/stages/planner.h"

void upgrade_report_deprecations(struct planner *p);
/* Adds a warning to the plan that writes the first template of another minor or major version. */
void upgrade_warn_of_release_order(struct planner *p);

#endif

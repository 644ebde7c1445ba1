/* Writes Elasticsearch 6.8's minimum_master_nodes, and carries its masters over to version 7. */
#ifndef BUDGET_STAGES_ZEN1_H
#define BUDGET_STAGES_ZEN1_H

#include "budget/stages/planner.h"

void zen1_keep_minimum(struct planner *p);
/* Masters carry their quorum into version 7 only while a majority stays up. Otherwise they need to be named once. */
void zen1_bridge_upgrade(struct planner *p);

#endif

/* This stage carries out updateStrategy Partition. A pod below the partition comes back on the set's currentRevision,
 * so the partition is used only while that is what those pods run. Otherwise the set is OnDelete until every pod is up
 * to date. */
#ifndef BUDGET_STAGES_PARTITION_H
#define BUDGET_STAGES_PARTITION_H

#include "budget/stages/planner.h"

bool partition_is_in_the_way(const struct set_state *set);
int partition_for_template(const struct planner *p, const struct set_state *set);
void partition_write(struct planner *p, const struct set_state *set, int partition);
void partition_keep(struct planner *p);
bool partition_allows(const struct planner *p, const struct replica *replica);

#endif

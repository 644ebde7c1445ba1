/* Drover's masters keep a shard's copies on different hosts, by an attribute of the nodes. Such a master allows no
 * shard on a node without that attribute, so the rule is lifted during a move with outside nodes that lack it. It is
 * also lifted where it would keep OpenSearch's security index from moving. */
#ifndef BUDGET_STAGES_AWARENESS_H
#define BUDGET_STAGES_AWARENESS_H

#include "budget/stages/planner.h"

void awareness_write(struct planner *p);

#endif

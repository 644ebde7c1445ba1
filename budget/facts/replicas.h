/* Lists the replicas of the sets, and joins each to its pod, claims, engine node and shards. */
#ifndef BUDGET_FACTS_REPLICAS_H
#define BUDGET_FACTS_REPLICAS_H

#include "budget/facts/facts.h"

void replicas_list(struct arena *arena, struct facts *facts);
/* Adds the data roles that are not declared and that no shard shows now. It needs the intents. */
void replicas_infer_data_roles(struct facts *facts);

#endif

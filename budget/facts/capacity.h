/* Whether the nodes that would stay have room for a group's shards. */
#ifndef BUDGET_FACTS_CAPACITY_H
#define BUDGET_FACTS_CAPACITY_H

#include "budget/facts/facts.h"
#include "budget/types/message.h"

/* Returns why the group cannot have only this many pods, or a message of no kind. It needs DEPTH_SHARDS. */
struct message capacity_check(struct arena *arena, const struct facts *facts, const struct group *group, int count);

#endif

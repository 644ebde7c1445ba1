/* What the engine's settings and routing table say about shards. */
#ifndef BUDGET_FACTS_ROUTING_H
#define BUDGET_FACTS_ROUTING_H

#include "budget/facts/facts.h"

/* How long every pod must have been up before a replica that is still unassigned counts as impossible to place. */
#define CALM_MS (15 * SECOND_MS)

/* `list` is a value of the exclude setting, or NULL. The engine ignores spaces around its entries. */
bool exclude_list_has(const char *list, const char *name);
bool exclusion_in_effect(const struct facts *facts, const char *pod);
/* The replica that has this copy active, or NULL. */
const struct replica *holder_of(const struct facts *facts, const struct copy *copy);
const struct copy *primary_of(const struct shard *shard);
bool shards_are_recovering(const struct facts *facts);
/* Returns true if recoveries are under way, or so little time has passed that the engine may be about to start some. */
bool shards_are_coming_back(const struct facts *facts, int64_t wave_ended_ms);

#endif

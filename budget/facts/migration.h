/* Which pods have shards to give up in the change that is under way, and how far that has come. */
#ifndef BUDGET_FACTS_MIGRATION_H
#define BUDGET_FACTS_MIGRATION_H

#include "budget/facts/facts.h"
#include "budget/types/plan.h"

/* Returns true for a member that may hold shards, and is to be removed or rebuilt now or in its turn. */
bool is_to_be_emptied(const struct replica *replica);
/* Returns NULL unless Drover is moving the pod's shards by hand, and has yet to exclude it. */
const struct steered_pod *steered_record(const struct journal *journal, const struct replica *replica);
bool is_steered(const struct journal *journal, const struct replica *replica);
/* Returns true if the pod is steered or excluded. */
bool is_being_emptied(const struct journal *journal, const struct replica *replica);
/* Returns the size of the shards that have yet to move, or -1 if one's disk has not been read. */
int64_t migration_bytes_left(const struct facts *facts);

struct migration_progress migration_progress(const struct migration_record *record, int64_t left, int64_t now_ms);

#endif

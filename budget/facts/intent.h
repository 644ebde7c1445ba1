/* What the spec and the annotations ask for each replica. */
#ifndef BUDGET_FACTS_INTENT_H
#define BUDGET_FACTS_INTENT_H

#include "budget/facts/facts.h"

void intent_assign(struct facts *facts);
/* Returns true if a replica that stays has a restart ahead of it, or is in the middle of one. */
bool needs_restart(const struct replica *replica);
/* Returns true if its host is going away, and Drover has yet to learn whether its volume can follow it. */
bool may_be_tied_to_tainted_host(const struct replica *replica);
/* Returns true if this journal has its allocation exclusion, or its voting exclusion. */
bool has_begun_to_leave(const struct journal *journal, const struct replica *replica);
/* Returns true if its allocation exclusion stays, whatever the spec says now. A scale-down may be taken back while its
 * pod is stopping, and a shard that moved to an ephemeral volume would go with that pod. */
bool stays_excluded(const struct journal *journal, const struct replica *replica);

#endif

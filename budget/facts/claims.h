/* What is known about PersistentVolumeClaims. */
#ifndef BUDGET_FACTS_CLAIMS_H
#define BUDGET_FACTS_CLAIMS_H

#include "budget/facts/facts.h"

/* A pod or claim that the view has not shown by then was never made. */
#define CLAIM_LAG_MS MINUTE_MS

/* A pod and a claim that were created further apart than this were not made for each other. */
#define CLAIM_TO_POD_MS (2 * SECOND_MS)

/* Returns true if it is another resource's, or holds another cluster. */
bool claim_is_foreign(const struct facts *facts, const struct claim *claim);
/* Returns true if it holds a cluster's data that a new resource of this name could use. */
bool claim_is_kept(const struct facts *facts, const struct claim *claim);
/* Returns true if a StatefulSet of Drover's made it for a pod that was never seen to join. */
bool claim_is_unused(const struct claim *claim);
const struct claim *find_claim_by_uid(const struct facts *facts, const char *uid);
bool has_terminating_claim(const struct replica *replica);
/* Returns true if a claim of its has a cluster's UUID. */
bool has_marked_claim(const struct replica *replica);
/* What the group asks for in the claim template of this name, or 0. */
int64_t bytes_wanted(const struct group *group, const char *template);
/* What a claim that exists must have. It is less than that if the group's other claims have grown by themselves. */
int64_t bytes_required(const struct group *group, const char *template);
/* Returns true if the group asks for more than a claim template of its set has. */
bool has_small_template(const struct set_state *set);

#endif

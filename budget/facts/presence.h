/* How alive each pod is. This is the only file that says what "down" means, and the only one that takes a pod's age. */
#ifndef BUDGET_FACTS_PRESENCE_H
#define BUDGET_FACTS_PRESENCE_H

#include "budget/facts/facts.h"

/* A pod that has failed for this long is not just being restarted by its kubelet. */
#define KEPT_OUT_MS (90 * SECOND_MS)

enum presence presence_of(const struct facts *facts, const struct replica *replica);

/* For how long the pod has existed, has run, and has been as ready as it is. Each is the time for which this process
 * has seen that, because the pod's own times are from other machines' clocks. */
int64_t existed_ms(const struct facts *facts, const struct pod *pod);
int64_t ran_ms(const struct facts *facts, const struct pod *pod);
int64_t readiness_kept_ms(const struct facts *facts, const struct pod *pod);
/* In the same way: for how long a terminating pod has outlasted its grace period, and a claim has waited for its pod to
 * restart. */
int64_t overdue_ms(const struct facts *facts, const struct pod *pod);
int64_t remount_awaited_ms(const struct facts *facts, const struct claim *claim);

/* Returns true if a replica within `replicas` that is no member is not about to become one. */
bool cannot_start(const struct facts *facts, const struct replica *replica);
/* Returns true if its pod has failed, or has run for minutes without joining, in which Kubernetes sees no problem. */
bool stays_down(const struct facts *facts, const struct replica *replica);
/* Returns true if the cluster may be waiting for it. That is so for a former member, for a master while none is elected
 * or on Elasticsearch 6, which adds them one at a time, and for a data node while a primary is missing. */
bool may_be_needed(const struct facts *facts, const struct replica *replica);
/* Returns true if giving it up leaves no fewer pods that work. A member gets minutes to become Ready before that holds.
 */
bool is_out_of_service(const struct facts *facts, const struct replica *replica);

bool has_ready_master(const struct facts *facts);
/* Returns true if a container keeps exiting, also in the moments for which it runs again. */
bool is_crashing(const struct facts *facts, const struct pod *pod);

#endif

/* Decides when a wait for a pod has become a failure that the user has to mend. */
#ifndef BUDGET_EXPLAIN_FAILING_H
#define BUDGET_EXPLAIN_FAILING_H

#include "budget/facts/facts.h"
#include "budget/types/plan.h"

/* Makes the phase Stalled if the plan waits for a pod that has failed for minutes, and puts that pod first. */
void failing_report(struct arena *arena, const struct facts *facts, struct plan *plan);
/* Returns true if the scheduler says that a cordoned Node is among the reasons why the pod has no host. */
bool is_kept_off_by_cordon(const struct pod *pod);
/* Returns true if the pod's template may be why it fails, because no pod that has the same is Ready. */
bool may_have_bad_template(const struct view *view, const struct pod *pod);

#endif

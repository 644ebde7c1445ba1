/* Takes a running cluster over from ECK. Its objects have been labelled by then, so its pods are merely outdated. */
#ifndef BUDGET_STAGES_TAKEOVER_H
#define BUDGET_STAGES_TAKEOVER_H

#include "budget/stages/planner.h"

/* An apply would leave ECK's fields in the template, and new claims would lack Drover's labels. So the set is created
 * again, as for larger claims, once the engine has been seen to accept Drover. */
void takeover_recreate(struct planner *p);
void takeover_tidy(struct planner *p);
void takeover_announce(struct planner *p);

#endif

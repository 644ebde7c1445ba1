/* Keeps track of what this cluster has set up in order to reach others, so that it goes when the spec drops it. */
#ifndef BUDGET_STAGES_LINKS_H
#define BUDGET_STAGES_LINKS_H

#include "budget/stages/planner.h"

bool links_are_current(const struct planner *p);
void links_set_remotes(struct planner *p);
/* A credential in another namespace can have no owner, so only the journal knows that it is there. */
void links_record_credentials(struct planner *p);
/* They are no longer honoured by now, so this only tidies up after a guest that cannot. */
void links_delete_stale_credentials(struct planner *p);

#endif

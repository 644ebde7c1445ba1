/* The Deletion rule: unless the spec asks for it, nothing that cannot be made again goes with the resource. Kubernetes
 * deletes by owner references alone, so the rule holds whether or not Drover runs at that moment. */
#ifndef BUDGET_STAGES_DELETION_H
#define BUDGET_STAGES_DELETION_H

#include "budget/stages/planner.h"

/* Returns true for a new cluster in the namespace that uninstalling Drover can delete. */
bool deletion_refuses_namespace(struct planner *p);
/* This comes before whatever holds the cluster up, since the user may be about to delete it for that very reason. */
void deletion_disown(struct planner *p);
/* Someone who deletes a resource to correct its storage class would otherwise get the misspelt claims back. Returns
 * true if it deletes any. No pod may be added then, because it could take a claim that is about to go. */
bool deletion_clear_unbound_claims(struct planner *p);

#endif

/* How far the removal of one pod has come. It can be reverted until a claim is deleted. */
#ifndef BUDGET_MACHINES_REMOVAL_H
#define BUDGET_MACHINES_REMOVAL_H

#include "budget/facts/facts.h"

enum removal_state {
    REMOVAL_WANTED,
    REMOVAL_EXCLUDING, /* the exclusion is in the journal, and not yet in effect */
    REMOVAL_DRAINING,
    REMOVAL_RECORDED, /* the evidence is recorded, and the scale-down has not been seen */
    REMOVAL_STOPPING,
    REMOVAL_REVERTING, /* the pod has gone and is wanted again, so it gets its claims back once it can be added */
    REMOVAL_DELETING_CLAIMS,
    REMOVAL_UNEXCLUDING,
};

enum removal_state removal_state(const struct facts *facts, const struct journal *journal, const char *pod);
/* Returns true if the deletion of a recorded claim has begun and not ended. */
bool removal_is_deleting(const struct facts *facts, const struct removal *removal);
bool removal_is_revertible(const struct facts *facts, const struct removal *removal);

#endif

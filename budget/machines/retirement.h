/* How far one master has come in giving up its vote. Only one retires at a time. */
#ifndef BUDGET_MACHINES_RETIREMENT_H
#define BUDGET_MACHINES_RETIREMENT_H

#include "budget/facts/facts.h"

enum retirement_state {
    RETIREMENT_VOTING,    /* the engine has no voting exclusion for it, and could give it a vote at any moment */
    RETIREMENT_EXCLUDING, /* it has an exclusion, and still a vote */
    RETIREMENT_WITHOUT_VOTE,
    RETIREMENT_GONE,
    RETIREMENT_CLEARING, /* it is not the next to go after all */
};

enum retirement_state retirement_state(const struct facts *facts, const struct journal *journal, const char *pod);
/* The node ID under which it may be in the voting configuration, or NULL. */
const char *voter_id(const struct facts *facts, const struct replica *replica);

#endif

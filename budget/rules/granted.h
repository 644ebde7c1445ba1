/* What the plan has been granted so far. A rule counts all of it as done. */
#ifndef BUDGET_RULES_GRANTED_H
#define BUDGET_RULES_GRANTED_H

#include "budget/facts/facts.h"
#include "budget/types/plan.h"
#include "budget/types/proposal.h"

/* A set as it will be after the plan's steps. */
struct planned_set {
    int first, end;
    unsigned roles;
};

struct granted {
    const struct journal *journal; /* as the plan will store it */
    bool *stopped, *draining;      /* by the index of the replica */
    struct planned_set *sets;      /* by the index of the set */
    int recreated_masters;         /* in the sets that the plan brings back over kept claims */
};

/* Every rule has this form, and writes nothing. Few need all three arguments. */
#define RULE_ARGUMENTS                                                                                                 \
    const struct facts *facts __attribute__((unused)), const struct granted *granted __attribute__((unused)),          \
        const struct proposal *proposal __attribute__((unused))
typedef struct verdict rule_check(RULE_ARGUMENTS);

static inline bool is_stopped(const struct granted *granted, const struct replica *replica)
{
    return granted->stopped[replica->index];
}

static inline bool is_draining(const struct granted *granted, const struct replica *replica)
{
    return granted->draining[replica->index];
}

static inline bool stays_available(const struct granted *granted, const struct replica *replica)
{
    return is_available(replica) && !is_stopped(granted, replica);
}

static inline int planned_replicas(const struct granted *granted, const struct set_state *set)
{
    return granted->sets[set->index].end - granted->sets[set->index].first;
}

/* Returns true if the set will still lack a pod that the spec wants. */
static inline bool lacks_pods(const struct granted *granted, const struct set_state *set)
{
    const struct planned_set *planned = &granted->sets[set->index];
    return planned->end < set->wanted_end ||
           (planned->first > set->wanted_first && set->wanted_end > set->wanted_first);
}

#endif

/* What a stage asks of the guard, and what it is told. */
#ifndef BUDGET_TYPES_PROPOSAL_H
#define BUDGET_TYPES_PROPOSAL_H

#include "budget/types/message.h"
#include "budget/types/replica.h"

enum proposed_action {
    ADD_POD,        /* `pod`, to `set` */
    WRITE_TEMPLATE, /* of the group of `source`, to `set` */
    DRAIN_POD,      /* move the shards off `replica`, or go on doing so */
    STOP_POD,       /* `replica`, which keeps its volumes */
    REMOVE_POD,     /* scale `replica` down, and record the claims that are to follow it */
    REPLACE_POD,    /* delete the claims and the pod of `replica`, which keeps its ordinal */
    DELETE_CLAIM,   /* `claim`, which has no pod */
    EXCLUDE_VOTER,  /* `replica` */
    DELETE_OBJECT,  /* `object`, or else `set` */
};

enum cause {
    FOR_EDIT,
    FOR_REPAIR,      /* the pod is outdated, and down anyway */
    FOR_MASTER_PAIR, /* the only two masters are upgraded together */
    FOR_REPLACE,
    FOR_BEGUN_DRAIN, /* the pod has begun to leave, or is not available anyway */
    FOR_SUSPEND,
    FOR_HIBERNATE,
    FOR_REBOOTSTRAP,
    FOR_MOVE,      /* the other side of a move has let the pod go, within its own change budget */
    FOR_NEW_CLASS, /* a deleted resource left a claim that has no volume, and the spec asks for another kind */
};

struct proposal {
    enum proposed_action action;
    enum cause cause;
    const struct replica *replica;
    const struct set_state *set, *source;
    const struct claim *claim;
    const struct set_object *object;
    const char *pod;
    bool makes_room; /* for DRAIN_POD: it goes first, so that a new pod can be added */
};

#define PROPOSAL(what, why, ...) ((struct proposal){.action = (what), .cause = (why), __VA_ARGS__})

/* The rules of docs/safety.md that the guard keeps. RULE_CAUSE means that the stated cause is not true. */
enum rule_name {
    RULE_CAUSE,
    RULE_IDENTITY,
    RULE_DATA,
    RULE_SHARDS,
    RULE_QUORUM,
    RULE_BUDGET,
    RULE_VERSIONS,
    RULE_BACKUPS,
    RULE_MOVE,
    RULE_UNUSED
};

struct verdict {
    enum { ALLOW, BLOCK, READ_MORE } kind;
    enum depth depth;       /* for READ_MORE */
    struct message blocker; /* for BLOCK */
    enum rule_name rule;    /* the one that blocks, which the guard fills in */
    struct message warning; /* what would go offline, whether or not that is allowed */
};

#define ALLOWED ((struct verdict){.kind = ALLOW})
#define BLOCKED(...) ((struct verdict){.kind = BLOCK, .blocker = MESSAGE(__VA_ARGS__)})
#define NEEDS(wanted) ((struct verdict){.kind = READ_MORE, .depth = (wanted)})

#endif

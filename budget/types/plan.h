/* A plan: the next steps, and the reason for whatever has to wait. */
#ifndef BUDGET_TYPES_PLAN_H
#define BUDGET_TYPES_PLAN_H

#include "budget/types/message.h"

enum step_kind {
    STEP_RECORD,          /* store plan.journal. Fails if the resource has changed since the view was taken */
    STEP_NOTICE,          /* an Event: `name` is its reason, `text` its note */
    STEP_WARNING,         /* the same, of type Warning */
    STEP_WRITE_STARTUP,   /* `startup` */
    STEP_TRY_TEMPLATE,    /* a dry run of a pod of `group`, for set `name` */
    STEP_WRITE_CONFIG,    /* the config Secret of `group`, for set `name` */
    STEP_WRITE_SET,       /* create set `name` or replace its template, from `group`, with `replicas` and `partition` */
    STEP_SAVE_SET,        /* put into a Secret what STEP_WRITE_SET would create */
    STEP_ORPHAN_SET,      /* delete set `name` and leave its pods */
    STEP_RESTORE_SET,     /* create set `name` from its Secret */
    STEP_RESIZE_CLAIM,    /* claim `name` requests `bytes` */
    STEP_SCALE,           /* set `name` gets `replicas` and `first_ordinal` */
    STEP_SET_PARTITION,   /* set `name` gets `partition` */
    STEP_WRITE_BUDGET,    /* `budget` */
    STEP_MARK_CLAIM,      /* claim `name` gets the owner that the spec asks for, and any UUID `text` and `version` */
    STEP_ADOPT_CLAIM,     /* claim `name`, if it exists, gets the labels of a claim of pod `text` */
    STEP_FENCE_POD,       /* pod `name` gets a new resourceVersion, so that a deletion that is on its way fails */
    STEP_FENCE_CLAIM,     /* the same, for claim `name` */
    STEP_DISOWN_SECRET,   /* Secret `name` no longer goes with the resource */
    STEP_SET_EXCLUDE,     /* `text`, or no value, in `layer`, with `metadata`. With `unchanged`, only the metadata */
    STEP_SET_EXCLUDE_IDS, /* the same */
    STEP_SET_ALLOCATION,  /* the same */
    STEP_SET_AWARENESS,   /* the same */
    STEP_SET_REBALANCING, /* the same */
    STEP_MOVE_SHARDS,     /* `moves`. May fail without ending the pass */
    STEP_NOTE_MOVE,       /* METADATA_MOVE gets `text`, and METADATA_RELEASED gets `metadata` */
    STEP_SET_MINIMUM_MASTERS, /* `text`, or no value, in `layer` */
    STEP_FLUSH,               /* may fail without ending the pass */
    STEP_CLEAR_VOTERS,        /* all voting exclusions, and then their metadata */
    STEP_SET_REMOTE,          /* remote cluster `name` gets the seed `text`, or is removed, with its metadata */
    STEP_CLEAR_SHUTDOWN,      /* the record of the node whose ID is `name` */
    STEP_CLEAR_DESIRED_NODES,
    STEP_CLEAR_ARCHIVED,          /* settings, in both layers. May fail without ending the pass */
    STEP_DELETE_CREDENTIAL,       /* the Secret NAMESPACE/NAME in `name`, if it exists */
    STEP_DELETE_STALE_CREDENTIAL, /* `name`, which another resource wrote into this namespace */
    STEP_DELETE_BUDGET,           /* `name` */
    STEP_DELETE_SCALE,            /* the NodeSetScale of group `name`, if it exists */
    STEP_STOP_FORWARDING,         /* this resource's Services no longer lead to the other side's pods */

    /* The rest stop pods, take votes or delete what pods need, so only the guard makes them. */
    STEP_SCALE_DOWN,      /* as STEP_SCALE, where that removes pods */
    STEP_LOWER_PARTITION, /* as STEP_SET_PARTITION, where that stops a pod */
    STEP_EXCLUDE_VOTER,   /* node `name`, whose ID is `text` if known. The metadata gets its name first */
    STEP_DELETE_POD,      /* `name`. With `unchanged`, only if it is still as the view had it */
    STEP_DELETE_CLAIM,    /* the same */
    STEP_DELETE_SET,      /* `name` */
    STEP_DELETE_SECRET,   /* `name` */
    STEP_DELETE_SERVICE,  /* `name` */
};

static inline bool step_is_destructive(enum step_kind kind)
{
    return kind >= STEP_SCALE_DOWN;
}

static inline bool step_writes_to_engine(enum step_kind kind)
{
    return (kind >= STEP_SET_EXCLUDE && kind <= STEP_CLEAR_ARCHIVED) || kind == STEP_EXCLUDE_VOTER;
}

struct step {
    enum step_kind kind;
    const char *name, *text;
    const char *metadata;
    struct message event; /* what an Event's name and text are made from */
    const struct group *group;
    int replicas, first_ordinal, partition;
    uint64_t storage_shape; /* for a set that is created over kept claims. 0 means the group's */
    int64_t bytes;
    struct version version;
    struct startup startup;
    struct disruption_budget budget;
    shard_move_list moves;
    enum layer layer;
    bool unchanged;
    const char *restored; /* It is the snapshot for STEP_MARK_CLAIM to record, or NULL. */
    bool is_optional;     /* Drover makes it unasked, so its failure holds up nothing else. */
    bool is_check;        /* it can do no harm, and comes before the journal is written */
};

enum phase {
    PHASE_APPLYING,
    PHASE_MIGRATING,
    PHASE_STALLED,
    PHASE_INVALID,
    PHASE_READY,
    PHASE_HIBERNATED,
    PHASE_MOVED
};

/* What the engine can be asked to wait for, so that the next look is neither early nor late. */
enum wake { WAKE_NEVER, WAKE_NODES, WAKE_RECOVERED, WAKE_RELOCATED };

/* What has yet to happen to one pod. */
struct operation {
    enum { OPERATION_ADD, OPERATION_RESTART, OPERATION_REMOVE, OPERATION_KINDS } kind;
    const char *pod;
    enum { STAGE_PENDING, STAGE_BEGUN, STAGE_STALLED, STAGE_EMPTY } stage; /* the last two are a removal's */
};

struct migration_progress {
    int64_t moved, left; /* These are bytes. */
    int64_t end_ms;      /* The rest takes until then at the average rate so far. It is 0 if there is no estimate. */
};

struct plan {
    /* Deeper than view.engine.asked when the planner cannot decide yet. Then all else but `phase` is void. */
    enum depth need;
    struct question question; /* with a need: what else the engine is to explain */
    enum depth used;          /* the deepest that it looked, and so the likely need of the next pass */

    LIST(struct step) steps; /* to be run in order, stopping at a failure. Afterwards, plan again */
    struct journal journal;
    named_list new_sets; /* those that the steps create, with their groups' names */
    bool set_is_away;    /* for a moment, so the view's sets are not all that certificates have to name */

    message_list reports;  /* all that is happening or blocked, in the order of the stages */
    struct message status; /* the one of them that the Ready condition shows */
    message_list hints;    /* the sentences that follow it */
    enum phase phase;
    const char *reason, *message; /* the text of those, for the Ready condition */

    /* These are for the conditions ScalingLimited and DiskPressure. explain/ makes the texts from the messages. */
    struct message scaling_limit, disk_limit;
    struct notice scaling, disk_pressure;

    /* These are for the condition MigratingData. */
    bool has_progress;
    struct migration_progress progress;
    struct notice migration;

    LIST(struct operation) operations;
    int shards_to_drain; /* copies, or -1 if a drain is under way and they were not read */

    uint64_t checked_pods; /* identity_hash_pods() when this cluster's UUID was last read */

    enum wake wake;
    int wake_nodes;
};

/* These assert that the kind is not destructive. */
struct step *steps_add(struct arena *arena, struct plan *plan, enum step_kind kind, const char *name);
struct step *steps_insert(struct arena *arena, struct plan *plan, int at, enum step_kind kind, const char *name);

/* Returns true if the engine has been read that deeply, or would not tell more. */
bool engine_covers(const struct engine *engine, enum depth depth);
/* Returns engine_covers(). If that is false, the plan becomes a request to read the engine, and the caller should
 * return. */
bool plan_ask(struct plan *plan, const struct engine *engine, enum depth depth);

#endif

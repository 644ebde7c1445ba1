/* A move has two sides: the source, and the target, which has spec.join. At any time one of them takes over and the
 * other gives up. Only the first writes to the engine, and each removes only its own pods. docs/moving.md has the
 * protocol. */
#ifndef BUDGET_TYPES_MOVE_H
#define BUDGET_TYPES_MOVE_H

#include "crd/engine.h"

/* These are the values of METADATA_MOVE. */
#define MOVE_NOTE_TARGET "target"
#define MOVE_NOTE_SOURCE "source"
#define MOVE_NOTE_FORMER_TARGET "former-target" /* It is a source whose cluster came to it by a move. */
#define MOVE_NOTE_WITHDRAWN "withdrawn"

enum move_state {
    MOVE_NONE,
    MOVE_ASKING,    /* The target fits the source, and waits for it to stop writing to the engine. */
    MOVE_TAKING,    /* It adds pods, empties the other side's nodes, and says which of them may go. */
    MOVE_GIVING,    /* It only removes those of its pods that may go. */
    MOVE_RECALLING, /* The source has lost its annotation, and waits for the target to stop writing to the engine. */
    MOVE_ARRIVED,   /* It has the whole cluster, and the other side may still exist. */
    MOVE_LEFT,      /* The cluster is on the other side. */
    MOVE_STATES
};

enum outside_state {
    OUTSIDE_SERVING,
    OUTSIDE_RELEASED, /* It has no shard and no vote, and may be shut down. */
    OUTSIDE_GONE,     /* It has been released, and was no member at the last look. */
    OUTSIDE_STATES
};

/* A node of the other side. Its name may also be that of one of this side's pods. */
struct outside_node {
    const char *id, *name;
    unsigned roles;
    bool has_roles; /* The node has said which they are. */
    enum outside_state state;
    bool was_released; /* It serves, although the change budget has already counted it as gone. */
};

struct move_record {
    enum move_state state;
    bool is_source;
    const char *other; /* It is NAMESPACE/NAME, or MOVE_EXTERNAL. */
    int round;         /* It tells a move from an earlier one between the same two resources. */
    int pods;          /* It counts this side's pods while it gives up, for the other side's change budget. */
    bool has_counted;  /* The other side's nodes are known. */
    bool is_alone;     /* The other resource has been deleted, and the old Service no longer leads to its pods. */
    int64_t gone_ms;   /* Every outside node has been gone since then, or it is 0. */
    LIST(struct outside_node) nodes;
    names excluded[WRITABLE_LAYERS]; /* They are Drover's entries in SETTING_EXCLUDE_IDS. */
};

/* The resource on the other side of a move, as far as this Drover sees it. It is zeroed for MOVE_EXTERNAL. */
struct other_side {
    bool known;    /* Drover has been able to look for it. */
    bool exists;   /* Without this, the rest is zeroed. */
    bool names_us; /* Its annotation or its spec.join does. */

    /* These come from its journal. `state` is MOVE_NONE unless that records a move with this resource. */
    enum move_state state;
    int round, pods;
    const char *uuid, *cluster_name, *origin;
    enum distribution distribution;
    struct version version;
    bool security;
    LIST(struct outside_node) members;

    /* These come from its spec. */
    bool has_backup, has_auth, has_secure_settings, http_tls, has_own_http_certificate, has_own_transport_ca;

    /* These say whether the source's Services lead to the target's pods too. */
    bool is_forwarded;
    const char *forwarding_failure;
};

/* Returns true while nodes may be on both sides. */
static inline bool move_is_under_way(const struct move_record *move)
{
    return move->state == MOVE_TAKING || move->state == MOVE_GIVING || move->state == MOVE_RECALLING;
}

/* Returns true if this side must write nothing to the engine. */
static inline bool move_only_follows(const struct move_record *move)
{
    return move->state == MOVE_ASKING || move->state == MOVE_GIVING || move->state == MOVE_RECALLING ||
           move->state == MOVE_LEFT;
}

#endif

/* What the planner has to say, as data. Only explain/ turns it into text, and no code reads that text. */
#ifndef BUDGET_TYPES_MESSAGE_H
#define BUDGET_TYPES_MESSAGE_H

#include "budget/types/view.h"

struct replica;

enum message_kind {
    MESSAGE_NONE, /* also the blocker of a wait that is not worth reporting */

    /* The spec is refused. */
    INVALID_FIELD,
    INVALID_FIELDS,
    INVALID_FIXED_FIELD,
    INVALID_NAMESPACE,
    INVALID_DOWNGRADE,
    INVALID_COUNT,
    INVALID_HIBERNATION,
    INVALID_CLAIM_LAYOUT,

    /* Something outside the rules holds the cluster up. */
    BLOCKER_WRITE_FAILED,
    BLOCKER_NAME_IN_USE,
    BLOCKER_TWO_SETS,
    BLOCKER_PAUSED,
    BLOCKER_NO_MASTER,
    BLOCKER_POD,
    BLOCKER_EXPANSION_FAILED,

    /* The Identity rule. */
    BLOCKER_FOREIGN_UUID,
    BLOCKER_CLUSTER_LOST,
    BLOCKER_MASTERS_NOT_EMPTY,

    /* The Data rule. */
    BLOCKER_CLAIM_DELETED,
    BLOCKER_EPHEMERAL,
    BLOCKER_NOT_SUSPENDED,
    BLOCKER_NOT_HIBERNATED,
    BLOCKER_HIDDEN_ROLE,
    BLOCKER_POD_CHANGED,
    BLOCKER_CLAIMS_UNSEEN,
    BLOCKER_NOT_EXCLUDED,
    BLOCKER_HAS_SHARDS,
    BLOCKER_DRAIN_STALLED,
    BLOCKER_STATE_UNKNOWN,
    BLOCKER_CLOSED_INDEX,
    BLOCKER_NO_PRIMARY,
    BLOCKER_OLD_STORAGE,
    BLOCKER_OLD_CLAIM,
    BLOCKER_FOREIGN_CLAIM,
    BLOCKER_ON_FOREIGN_CLAIM,

    /* The Shards rule. */
    BLOCKER_ROUTING_UNKNOWN,
    BLOCKER_LAST_COPY,
    BLOCKER_ALLOCATION_DISABLED,
    BLOCKER_REPLICA_REFUSED,
    BLOCKER_REPLICA_UNEXPLAINED,
    BLOCKER_RECOVERIES,

    /* The Quorum rule. */
    BLOCKER_MASTER_STOPPING,
    BLOCKER_MASTER_GOES_FIRST,
    BLOCKER_MINORITY,
    BLOCKER_VOTERS_CHANGING,
    BLOCKER_MASTER_STARTING,
    BLOCKER_BACK_AS_MASTER,
    BLOCKER_MASTER_LEAVING,
    BLOCKER_NEW_MASTER,
    BLOCKER_MAY_VOTE,
    BLOCKER_STILL_VOTES,
    BLOCKER_TOO_FEW_MASTERS,

    /* The Budget rule. */
    BLOCKER_MAX_UNAVAILABLE,
    BLOCKER_WANTED_PODS,
    BLOCKER_LAST_OF_ROLE,
    BLOCKER_MIN_AVAILABLE,
    BLOCKER_NEW_POD,
    BLOCKER_NEW_POD_STUCK,
    BLOCKER_NEW_MASTER_STUCK,
    BLOCKER_SURGE_UNUSED,
    BLOCKER_BOTH_LIMITS_ZERO,
    BLOCKER_CANNOT_REPLACE,

    /* The Versions rule. */
    BLOCKER_OLD_POD_LEAVING,
    BLOCKER_OLD_POD,
    BLOCKER_SET_MISSING,

    /* Work that is under way, or done. */
    STATUS_RECONCILING,
    STATUS_UNFINISHED,
    STATUS_BOOTSTRAPPING,
    STATUS_BOOTSTRAPPING_EDITED,
    STATUS_REBOOTSTRAPPING,
    STATUS_GROWING,
    STATUS_RECREATING_SET,
    STATUS_NEW_TEMPLATE,
    STATUS_FIXING_TEMPLATE,
    STATUS_TEMPLATE_UNOBSERVED,
    STATUS_PREPARING_WAVE,
    STATUS_REJOINING,
    STATUS_RESTORING_ALLOCATION,
    STATUS_RECOVERING,
    STATUS_DRAINING,
    STATUS_REMOVING,
    STATUS_POD_STOPPING,
    STATUS_DELETING_CLAIM,
    STATUS_CLAIM_TERMINATING,
    STATUS_REPLACED_POD_STOPPING,
    STATUS_CLEARING_EXCLUDES,
    STATUS_CLEARING_VOTERS,
    STATUS_DELETING_SET,
    STATUS_SETTING_MINIMUM,
    STATUS_CLEARING_MINIMUM,
    STATUS_EXPANDING,
    STATUS_CLAIM_GROWING,
    STATUS_SAVING_SET,
    STATUS_RESTORING_SET,
    STATUS_TAKING_SET_OVER,
    STATUS_CLEARING_ECK,
    STATUS_HIBERNATING_POD,
    STATUS_HIBERNATING,
    STATUS_WAKING_SET,
    STATUS_WAKING_POD,
    STATUS_HIBERNATED,
    STATUS_READY,

    /* This plan stops pods. These take the place of any wait in the status, because an Event can be lost. */
    STOPPING_WAVE,
    STOPPING_OUTDATED,
    STOPPING_OLD_CERTIFICATES,
    STOPPING_TO_REPLACE,
    STOPPING_TO_SUSPEND,
    STOPPING_TO_HIBERNATE,
    STOPPING_TO_BOOTSTRAP,

    /* What goes offline with a pod. Each is a Warning Event, and a sentence after the status. */
    WARNING_DOWNTIME,
    WARNING_QUORUM_WAIVED,
    WARNING_MASTER_PAIR,
    WARNING_SHARDS_OFFLINE,

    /* Events that have words of their own. */
    EVENT_DRAINING,
    EVENT_VOTE_TAKEN,
    EVENT_REMOVING,
    EVENT_CLAIM_DELETED,
    EVENT_CLAIM_UNUSED,
    EVENT_CLAIMS_REUSED,
    EVENT_REBOOTSTRAPPING,
    EVENT_TAKEOVER_BEGUN,
    EVENT_TAKEOVER_ROLLING,

    /* Sentences after the status, which name a cause or a way out. */
    HINT_POD_UNAVAILABLE,
    HINT_STUCK_TERMINATING,
    HINT_REPLACE,
    HINT_REPLACE_ABANDONED,
    HINT_DELETE_ABANDONED,
    HINT_FIX_TEMPLATE,
    HINT_UPGRADE_ORDER,
    HINT_TOO_OLD,
    HINT_REPLACEMENT_WAITS,
    HINT_STORAGE_CLASS,
    HINT_RAISE_SURGE,
    HINT_SAVED_SET,
    HINT_ONLY_STATE,
    HINT_ONLY_COPY,
    HINT_NO_SPARE_MASTER,
    HINT_TOO_FEW_VOTERS,

    MESSAGE_KINDS
};

/* Each kind uses the fields that its text in explain/wording.c names. */
struct message {
    enum message_kind kind;
    const struct replica *replica;
    const struct replica *waits_for; /* one that is not available, or NULL */
    const struct shard *shard;
    const struct claim *claim;
    const struct group *group;
    const char *name;   /* of any other object or field */
    const char *detail; /* words from outside the planner */
    int have, need;
};
typedef LIST(struct message) message_list;

#define MESSAGE(...) ((struct message){.kind = __VA_ARGS__})

#endif

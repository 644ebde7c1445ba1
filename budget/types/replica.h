/* The StatefulSets and their replicas, as they are and as the spec wants them. */
#ifndef BUDGET_TYPES_REPLICA_H
#define BUDGET_TYPES_REPLICA_H

#include "budget/types/view.h"

/* A StatefulSet or Deployment that exists, is wanted, or both. Each range of ordinals ends before its `end`. */
struct set_state {
    const char *name;
    int index;                 /* in the list of sets */
    const struct set *live;    /* NULL until it is created */
    const struct group *group; /* NULL if it is to go */
    int first, end;
    int wanted_first, wanted_end;
    unsigned roles; /* of its template */
    /* Each node of the other side of a move has a set of its own, which stands for nothing in Kubernetes. Its one
     * replica has the node's ID for a name. */
    const struct outside_node *outside;
};

enum presence {
    POD_ABSENT,
    POD_STARTING,  /* it is no member, and may be about to join */
    POD_AVAILABLE, /* it is Ready, is not stopping, and is a member */
    POD_UNREADY,   /* it is a member that has been unready only for a moment */
    POD_DOWN,      /* it serves nothing, and is not just waiting for an election */
    POD_STOPPING,
    POD_UNKNOWN, /* the engine has not answered, or its reply may be about an earlier pod */
};

/* What is to happen to a replica next. Of several that apply, it has the last in this list. */
enum intent { INTENT_KEEP, INTENT_ADD, INTENT_RESTART, INTENT_SUSPEND, INTENT_REPLACE, INTENT_REMOVE };

/* This says whether a replica is to be rebuilt on empty volumes, and whether its turn has come. */
enum replacement_turn { REPLACEMENT_NONE, REPLACEMENT_QUEUED, REPLACEMENT_DUE };

/* One ordinal within a set's `replicas`, or a pod outside them that has yet to go. A Deployment's replicas have
 * numbered names too, and its pods fill them in the order in which Kubernetes would keep them. */
struct replica {
    const char *name;
    int index;                   /* in the list of replicas */
    const struct set_state *set; /* NULL if the set is gone */
    int ordinal;
    bool within_replicas;

    unsigned roles;          /* as its pod or template declares them */
    unsigned observed_roles; /* ROLE_MASTER if the engine shows a vote, and ROLE_DATA if it shows shards or a drain */

    const struct pod *pod;   /* or NULL */
    const struct node *node; /* or NULL, which means "not a member" only if the engine answered */
    const char *node_id;     /* under which it last joined, or NULL if that is not known */
    bool was_member;
    LIST(const struct claim *) claims; /* of its name, whoever owns them */
    LIST(const struct shard *) shards; /* those that it holds, sends or receives */

    enum presence presence;
    enum intent intent;
    enum replacement_turn replacement;
    const struct claim *claim_to_replace; /* the one that the user named or whose Node is gone, or NULL */
    const char *host_taint;  /* Its data is tied to a host that is going away, as this taint says, or it is NULL. */
    bool asks_to_be_rebuilt; /* The user, its claim or its host does, whether or not the spec wants the replica. */
    bool suspended;          /* the user's annotation names it */
    bool loses_volume;       /* a claim of its goes with its pod, which leaves no time for a second look */
    bool needs_remount;      /* one of its volumes grows only when the pod restarts */
};
typedef LIST(const struct replica *) replica_list;

static inline bool is_outside(const struct replica *replica)
{
    return replica->set != NULL && replica->set->outside != NULL;
}

/* Returns true for an outside node that has come back after its release. Its leaving has been paid for already. */
static inline bool was_released(const struct replica *replica)
{
    return is_outside(replica) && replica->set->outside->was_released;
}

static inline bool holds_shards(unsigned roles)
{
    return (roles & ROLES_HOLDING_SHARDS) != 0;
}

static inline bool is_master(unsigned roles)
{
    return (roles & ROLE_MASTER) != 0;
}

static inline bool is_electable(unsigned roles)
{
    return (roles & (ROLE_MASTER | ROLE_VOTING_ONLY)) == ROLE_MASTER;
}

/* Roles can reach an engine in ways that Drover cannot see, such as envFrom. */
static inline unsigned real_roles(const struct replica *replica)
{
    return replica->roles | replica->observed_roles;
}

/* An outdated pod can come back on its set's template at any time, even before the view shows it. */
static inline unsigned possible_roles(const struct replica *replica)
{
    return replica->roles | (replica->set != NULL ? replica->set->roles : 0);
}

static inline bool may_hold_shards(const struct replica *replica)
{
    return holds_shards(possible_roles(replica) | replica->observed_roles);
}

/* Should a member have a data role that it has never shown, only an exclusion keeps a new index off its volume. */
static inline bool needs_exclusion(const struct replica *replica)
{
    return may_hold_shards(replica) || is_outside(replica) || (replica->loses_volume && replica->node != NULL);
}

static inline bool is_available(const struct replica *replica)
{
    return replica->presence == POD_AVAILABLE;
}

/* Returns true if it is still within its set's `replicas`, although the spec does not want it. */
static inline bool is_to_be_scaled_down(const struct replica *replica)
{
    return replica->within_replicas && replica->intent == INTENT_REMOVE;
}

/* Returns true if it is within its set's `replicas`, and the spec wants it there. */
static inline bool is_staying(const struct replica *replica)
{
    return replica->intent != INTENT_REMOVE;
}

/* Returns true if its pod is not stopping yet, and runs another template than its set's. */
static inline bool is_outdated(const struct replica *replica)
{
    return replica->within_replicas && replica->pod != NULL && !replica->pod->terminating &&
           replica->pod->revision != replica->set->live->revision;
}

/* The number that a partition is compared with, which counts from the set's first ordinal. */
static inline int partition_index(const struct replica *replica)
{
    return replica->ordinal - replica->set->live->first_ordinal;
}

/* Returns true if the StatefulSet controller is about to stop it, because it is outdated and at or above the partition.
 */
static inline bool is_past_partition(const struct replica *replica)
{
    return is_outdated(replica) && replica->set->live->partition != ON_DELETE &&
           partition_index(replica) >= replica->set->live->partition;
}

static inline struct version version_of(const struct replica *replica)
{
    return replica->pod != NULL ? replica->pod->version : replica->set->live->version;
}

static inline bool has_current_template(const struct set_state *set)
{
    return set->group != NULL && set->live != NULL && set->live->revision == set->group->revision;
}

static inline bool is_made_by_eck(const struct set *set)
{
    return set != NULL && set->revision == 0;
}

#endif

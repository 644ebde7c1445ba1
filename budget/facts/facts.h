/* What the planner knows about a cluster. survey.c works it out once for each plan, and all else only reads it. */
#ifndef BUDGET_FACTS_FACTS_H
#define BUDGET_FACTS_FACTS_H

#include "budget/types/replica.h"

struct facts {
    const struct view *view;
    const struct spec *spec;
    const struct engine *engine;
    struct journal journal; /* the stored one, with what this view adds to it */

    bool trusted;        /* the engine answered as this cluster, at DEPTH_MEMBERS or deeper */
    bool reuses_claims;  /* the UUID has just been taken from kept claims */
    bool takeover_begun; /* the cluster has just been taken over from ECK */
    bool has_old_master; /* a master that no journal knows has started, on an ephemeral volume */
    int wanted;          /* pods */
    LIST(struct set_state) sets;
    LIST(struct replica) replicas;          /* a set's lie side by side, in the order of their ordinals */
    const struct replica **replica_of_node; /* by index into engine->nodes. NULL for a node that is no pod of ours */
    struct replica_name *replica_names;

    const struct set_state *surge_set; /* It wants one pod more than its group's count, or is NULL. */

    /* These are for a move. */
    const bool *node_is_foreign; /* by index into engine->nodes: it is not known to be one of our pods. May be NULL */
    bool has_unclear_node;       /* some node has the name of one of our pods, and may be on either side */
    int idle_outside_pods;       /* the other side's pods that have no replica here, since they serve nothing */
};

/* Lets find_replica() find the replica, unless an earlier one has its name. */
void index_replica(struct arena *arena, struct facts *facts, const struct replica *replica);

/* These return NULL if there is none. */
const struct replica *find_replica(const struct facts *facts, const char *name);
const struct set_state *find_set(const struct facts *facts, const char *name);
const struct group *find_group(const struct facts *facts, const char *name);
const struct pod *pod_of_name(const struct facts *facts, const char *name);
/* The set whose pod has, or would have, this name. */
const struct set_state *set_of_pod(const struct facts *facts, const char *pod);
/* The set that serves this group of the spec. */
const struct set_state *set_of_group(const struct facts *facts, const char *group);
const struct replica *elected_master(const struct facts *facts);

bool set_exists(const struct facts *facts, const char *name);
bool group_has_set(const struct facts *facts, const char *group);
/* Returns true if the journal lists a pod of this set as a member, whether or not the set still exists. */
bool set_had_members(const struct facts *facts, const struct set_state *set);
bool is_wanted(const struct facts *facts, const char *pod);
bool is_member(const struct facts *facts, const char *name);
bool is_elected(const struct facts *facts, const struct replica *replica);

/* Returns true if the StatefulSet or Deployment exists and is not being deleted. The set may be NULL. */
static inline bool set_is_live(const struct set_state *set)
{
    return set != NULL && set->live != NULL && !set->live->terminating;
}

static inline bool is_foreign_node(const struct facts *facts, const struct node *node)
{
    return facts->node_is_foreign != NULL && facts->node_is_foreign[node - facts->engine->nodes.items];
}

/* Returns true if the cluster exists already, whether or not its UUID is known. Only a rebootstrap gives it up. */
static inline bool joins_a_cluster(const struct facts *facts)
{
    return (facts->spec->join != NULL || move_is_under_way(&facts->journal.move)) &&
           facts->journal.abandoned_uuid == NULL;
}

/* Returns true if no master has ever started, so that no document can exist. */
static inline bool is_before_bootstrap(const struct facts *facts)
{
    return facts->journal.uuid == NULL && !facts->journal.initial_masters_frozen && !facts->has_old_master &&
           !joins_a_cluster(facts);
}

static inline bool engine_is_silent(const struct facts *facts)
{
    return facts->engine->asked > DEPTH_NONE && !facts->engine->answered;
}

static inline bool is_waived(const struct facts *facts, unsigned waiver)
{
    return (facts->spec->waivers & waiver) != 0;
}

#endif

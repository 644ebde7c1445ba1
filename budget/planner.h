/* What the planner's files share. plan.c says in which order they run. */
#ifndef BUDGET_PLANNER_H
#define BUDGET_PLANNER_H

#include "budget/plan.h"

#define SECOND_MS INT64_C(1000)
#define MINUTE_MS (60 * SECOND_MS)
/* A pod or claim that the view has not shown by then was never made. */
#define CLAIM_LAG_MS MINUTE_MS

/* A StatefulSet as it is, as it should be, or both. */
struct lane {
    const char *name;
    const struct set *set;     /* NULL until it is created */
    const struct group *group; /* NULL if it is to go */
    int first, end;            /* the ordinals that it has, or will have after this plan's steps */
    int wanted_first, wanted_end;
    unsigned roles;
};

/* A place for one pod: an ordinal within a set's range, or a pod that has not yet gone from outside it. A Deployment's
 * places have numbered names too, and its pods fill them in the order in which Kubernetes would keep them. */
struct slot {
    const char *name;
    struct lane *lane; /* NULL if the set is gone */
    int ordinal;
    unsigned roles;
    const struct pod *pod;   /* or NULL */
    const struct node *node; /* or NULL, which means "not a member" only if the engine answered */

    bool placed;    /* within its set's range */
    bool leaving;   /* placed, but not wanted */
    bool joined;    /* it has been a member */
    bool available; /* placed, Ready, not terminating, and a member */
    bool doomed;    /* the partition has passed it, so its controller is about to stop it */
    bool suspended; /* by the user */
    bool condemned; /* its storage is to be given up, and the pod rebuilt under the same name */
    bool replacing; /* and its turn has come */
    bool remounts;  /* a volume of its grows only when the pod restarts */
    bool chosen;    /* this plan stops it */
    bool draining;  /* this plan wants its shards moved away */

    LIST(const struct claim *) claims; /* of its name, whoever owns them */
    LIST(const struct shard *) shards; /* those that it holds, sends or receives */
};

typedef LIST(struct slot *) slot_list;

struct planner {
    struct arena *arena;
    const struct view *view;
    const struct spec *spec;
    const struct engine *engine;
    struct plan plan;
    struct journal *journal; /* the plan's */

    bool halted;     /* nothing new may begin */
    bool may_write;  /* it is not halted, or only by the user's pause */
    bool trusted;    /* the engine answered as this cluster, at DEPTH_MEMBERS or deeper */
    bool recovering; /* only shard recoveries keep it from being Ready */
    int wanted;      /* pods */
    int revived_masters;
    LIST(struct lane) lanes;
    LIST(struct slot) slots;
    struct slot **slot_of_node; /* by index into engine->nodes. NULL for a node that is no pod of ours */
};

static inline bool holds_shards(unsigned roles)
{
    return (roles & ROLES_HOLDING_SHARDS) != 0;
}

/* For the Data rule. An outdated pod can come back on its set's template at any time, and before the view shows it. */
static inline bool may_hold_shards(const struct slot *slot)
{
    return holds_shards(slot->roles | (slot->lane != NULL ? slot->lane->roles : 0));
}

static inline bool is_master(unsigned roles)
{
    return (roles & ROLE_MASTER) != 0;
}

static inline bool is_waived(const struct planner *p, unsigned waiver)
{
    return (p->spec->waivers & waiver) != 0;
}

static inline bool is_electable(unsigned roles)
{
    return (roles & (ROLE_MASTER | ROLE_VOTING_ONLY)) == ROLE_MASTER;
}

static inline struct version version_of(const struct slot *slot)
{
    return slot->pod != NULL ? slot->pod->version : slot->lane->set->version;
}

/* Another resource's, or another cluster's. */
static inline bool is_foreign(const struct planner *p, const struct claim *claim)
{
    return claim->owner == OWNER_OTHER ||
           (claim->cluster_uuid != NULL && !text_equal(claim->cluster_uuid, p->journal->uuid));
}

/* Whether a StatefulSet of Drover's made the claim for a pod that was never seen to join. */
static inline bool is_left_unused(const struct claim *claim)
{
    return claim->storage_shape != 0 && claim->cluster_uuid == NULL && !claim->terminating &&
           claim->owner != OWNER_OTHER;
}

/* A rule's objection to a step. No reason means none. */
struct objection {
    const char *reason, *message;
};
#define NO_OBJECTION ((struct objection){0})

/* outcome.c: building the plan */
struct step *add_step(struct planner *p, enum step_kind kind, const char *name);
struct step *insert_step(struct planner *p, int at, enum step_kind kind, const char *name);
void notice(struct planner *p, enum step_kind kind, const char *reason, const char *format, ...) PRINTF_LIKE(4);
/* What is happening or what blocks. The gravest phase is reported, and within a phase the first. */
void say(struct planner *p, enum phase phase, const char *reason, const char *format, ...) PRINTF_LIKE(4);
/* The status of a plan that stops pods. It beats any wait, since an Event may be lost and the status cannot. */
void announce(struct planner *p, const char *reason, const char *format, ...) PRINTF_LIKE(3);
/* To what has been said. */
void add_sentence(struct planner *p, const char *sentence);
struct objection object(struct planner *p, const char *reason, const char *format, ...) PRINTF_LIKE(3);
/* Reports it, if there is one, as an ordinary wait. */
void say_objection(struct planner *p, struct objection objection);
/* False if the engine has yet to be read that deeply: the caller returns, and the plan is void. */
bool ask(struct planner *p, enum depth depth);
/* Why a slot is not available, as a clause that starts with its name. */
const char *why_unavailable(struct planner *p, const struct slot *slot);
void finish_plan(struct planner *p);

/* causes.c */
void explain_causes(struct planner *p);
/* Asks the engine why a drain stands still, and says so. */
void explain_drain(struct planner *p, const struct slot *slot);
/* Asks the engine why a shard that only this slot has is without its replica. True while it asks, or if that is for the
 * user to mend, which it says. */
bool replica_is_held_back(struct planner *p, const struct slot *slot, const struct shard *shard);

/* survey.c: matching sets to groups, and pods to nodes */
void survey(struct planner *p);
struct slot *find_slot(struct planner *p, const char *name);
struct lane *find_lane(struct planner *p, const char *name);
/* The lane whose pod has, or would have, this name. */
struct lane *lane_of_pod(struct planner *p, const char *pod);
/* The lane that serves a group, or NULL if the spec has none of that name. */
const struct lane *lane_of_group(const struct planner *p, const char *group);
bool is_wanted(struct planner *p, const char *pod);
bool is_elected(const struct planner *p, const struct slot *slot);
/* Whether a placed slot that is no member is not about to become one. */
bool is_stuck(const struct planner *p, const struct slot *slot);
bool is_member(const struct planner *p, const char *name);
/* Whether its pod is placed, is not stopping yet, and runs another template than its set's. */
bool is_outdated(const struct slot *slot);
/* Whether the journal has its exclusion, or the loss of its vote. */
bool has_begun_to_leave(const struct planner *p, const struct slot *slot);
/* The ID under which a slot votes, or would. NULL if it never joined. */
const char *node_id_of(const struct planner *p, const struct slot *slot);
bool group_has_set(const struct planner *p, const char *group);
const struct group *find_group(const struct planner *p, const char *name);

/* match.c */
void match_lanes(struct planner *p);

/* expand.c */
/* What the group asks for in the template of this name, or 0. */
int64_t bytes_wanted(const struct group *group, const char *template);
bool expand_needs_remount(const struct planner *p, const struct slot *slot);
bool expand_is_done(struct planner *p);
void expand_claims(struct planner *p);
void expand_templates(struct planner *p);
/* True while a StatefulSet is away, when nothing else may be decided. */
bool expand_finish_recreation(struct planner *p);
void expand_explain(struct planner *p);

/* replace.c */
void replace_survey(struct planner *p);
bool has_terminating_claim(const struct slot *slot);
void replace(struct planner *p);

/* revive.c */
void revive_adopt_claims(struct planner *p);
/* True if nothing else may grow in this pass. */
bool revive_sets(struct planner *p);

/* hibernate.c. True while the cluster is stopping, stopped or waking, when nothing else may be decided. */
bool hibernate(struct planner *p);

/* takeover.c */
static inline bool is_ecks(const struct set *set)
{
    return set != NULL && set->revision == 0;
}
void takeover_begin(struct planner *p);
void takeover_recreate(struct planner *p);
void takeover_tidy(struct planner *p);

/* links.c */
bool links_are_settled(const struct planner *p);
void links_record_grants(struct planner *p);
void links_delete_stale_grants(struct planner *p);
void links_set_remotes(struct planner *p);

/* operations.c */
void operations_list(struct planner *p);

/* rebootstrap.c */
void rebootstrap(struct planner *p);
void rebootstrap_explain(struct planner *p);

/* identity.c */
void identity_record_uuid(struct planner *p, const char *uuid);
void identity_learn(struct planner *p);
void identity_check_engine(struct planner *p);
void identity_bootstrap(struct planner *p);
void identity_mark_claims(struct planner *p);
bool identity_claims_are_marked(struct planner *p);
void identity_explain_silence(struct planner *p);
/* No master has ever started, so no document can exist. */
bool is_unborn(const struct planner *p);

/* deletion.c: the Deletion rule */
bool deletion_refuses_namespace(struct planner *p);
void deletion_disown(struct planner *p);
/* True if it deletes any. No pod may be added then, because it could take a claim that is about to go. */
bool deletion_clear_unbound_claims(struct planner *p);

/* own_claims.c */
bool own_claims_are_adopted(struct planner *p);
void own_claims_adopt(struct planner *p);

/* versions.c */
void versions_check(struct planner *p);
struct objection versions_object(struct planner *p, const struct lane *lane);
/* Whether the template of the lane's group would upgrade the set before its turn. */
bool versions_hold_back(struct planner *p, const struct set *set, const struct lane *lane);
int version_rank(unsigned roles);

/* limits.c: the Budget rule */
int surge_room(const struct planner *p);
struct objection limits_object_to_restart(struct planner *p, const struct slot *slot);
struct objection limits_object_to_replacement(struct planner *p, const struct slot *slot);
struct objection limits_object_to_removal(struct planner *p, const struct slot *slot, bool count_draining);
/* The wait of a leaving pod for a new one, with the way out if that is stuck. */
struct objection limits_await_new_pod(struct planner *p, const struct slot *slot, const struct slot *awaited);
/* Whether the cluster still needs this leaving pod, because a new one cannot start. */
bool replacement_is_stuck(const struct planner *p, const struct slot *slot);
/* Whether its roles would still have their wanted pods without it and those draining or chosen. A pod that has never
 * joined does not count. */
bool is_surplus(const struct planner *p, const struct slot *slot, bool count_unavailable);

/* shards.c: the Shards and Data rules */
struct objection shards_object_to_stop(struct planner *p, const struct slot *slot, const struct shard **offline);
bool shards_are_recovering(const struct planner *p);
/* False once the engine has had time to give the last wave's replicas a place. */
bool shards_await_assignment(const struct planner *p);
/* Whether recoveries are under way, or so little time has passed that the engine may be about to start some. */
bool shards_are_coming_back(const struct planner *p);
/* A shard that would have no active copy on an available pod without this slot, or NULL. */
const struct shard *shards_find_sole_copy(const struct planner *p, const struct slot *slot);
struct objection data_objects_to_release(struct planner *p, const struct slot *slot, bool *saw_every_primary);
struct objection data_objects_to_stop(struct planner *p, const struct slot *slot);
struct objection data_objects_to_loss(struct planner *p, const char *pod);

/* quorum.c */
struct objection quorum_objects_to_stop(struct planner *p, const struct slot *slot, bool *downtime);
struct objection quorum_objects_to_removal(struct planner *p, const struct slot *slot);
struct objection quorum_objects_to_replacement(struct planner *p, const struct slot *slot);
bool quorum_outlives_any_master(const struct planner *p);
void quorum_call_back(struct planner *p);
void quorum_tidy(struct planner *p);

/* excludes.c and wave.c: the No trace rule */
void excludes_write(struct planner *p);
bool exclusion_is_ours(const struct planner *p, const char *name);
bool exclusion_in_effect(const struct planner *p, const char *name);
void wave_follow(struct planner *p);
bool wave_is_open(struct planner *p);
/* False if steps were added that have to be seen to work before any pod stops. */
bool wave_prepare(struct planner *p, bool moves_shards);
void wave_close_if_empty(struct planner *p);

/* metadata.c. Puts into the journal whatever the engine's metadata says that Drover has set. */
void metadata_adopt(struct planner *p);

/* zen1.c */
bool zen1_applies(const struct planner *p);
int zen1_startup_minimum(struct planner *p);
int zen1_minimum_in_effect(const struct planner *p);
bool zen1_is_settled(struct planner *p);
bool zen1_may_add_master(struct planner *p);
void zen1_keep_minimum(struct planner *p);
void zen1_bridge_upgrade(struct planner *p);

/* partition.c */
int partition_for_template(const struct planner *p, const struct lane *lane);
void partition_write(struct planner *p, const struct lane *lane, int partition);
void partition_keep(struct planner *p);
bool partition_allows(const struct planner *p, const struct slot *slot);
bool partition_is_in_the_way(const struct lane *lane);
bool partition_dooms(const struct slot *slot);
void stop_pod(struct planner *p, const struct slot *slot);

/* startup.c and disruption.c */
void startup_write(struct planner *p);
void startup_suspend(struct planner *p);
void disruption_follow(struct planner *p);

/* grow.c */
void grow(struct planner *p);
bool is_wanting(const struct lane *lane);
/* Whether it gets no pod before it gets its template, which in an upgrade may have to wait. */
bool grows_only_in_turn(const struct planner *p, const struct lane *lane);
/* With its dry run and its config. */
struct step *write_template(struct planner *p, const char *set, const struct group *group, int first, int replicas);
struct step *add_scale(struct planner *p, const char *set, int first, int replicas);

/* shrink.c */
void shrink(struct planner *p);
/* With no engine, while no master has been seen to start. */
void shrink_unborn(struct planner *p);
/* Whether the Data rule lets a slot's storage go. If not, it has said why, or asked for a deeper look. */
bool is_drained(struct planner *p, const struct slot *slot, bool *saw_every_primary);

/* release.c */
void releases_void(struct planner *p);
bool release_is_revertible(struct planner *p, const struct removal *release);
void release_revert(struct planner *p, const char *pod);
void releases_finish(struct planner *p);

/* restart.c */
void restart(struct planner *p);
/* Adds a Warning for whatever goes down with the pod, and returns the same as sentences to append to the status. */
const char *warn_of_stop(struct planner *p, const struct slot *slot);

/* repair.c */
void repair(struct planner *p);
/* The lane whose template a draining set could take, or NULL. */
const struct lane *mender_of(const struct planner *p, const struct set *set);
void repair_templates(struct planner *p);

/* sweep.c */
void sweep_sets(struct planner *p);
void sweep_parts(struct planner *p);

#endif

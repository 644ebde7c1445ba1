#include "budget/rules/data.h"

#include "budget/facts/claims.h"
#include "budget/facts/move.h"
#include "budget/facts/presence.h"
#include "budget/facts/routing.h"
#include "budget/machines/removal.h"
#include "budget/rules/shards.h"

/* Kubernetes keeps a deleted claim only for as long as its pod, and then deletes the volume. */
static bool holds_deleted_volume(const struct replica *replica)
{
    if (replica->pod == NULL || replica->pod->terminating ||
        !(roles_keep_state(replica->roles) || replica->was_member || has_marked_claim(replica)))
        return false;
    EACH (claim, replica->claims) {
        if ((*claim)->terminating && (*claim)->bound && (*claim)->owner != OWNER_OTHER)
            return true;
    }
    return false;
}

/* These two causes delete a pod only if it is still as the view had it: it has not started, or is in no cluster. */
static bool has_written_nothing(const struct proposal *proposal)
{
    const struct pod *pod = proposal->replica->pod;
    return (proposal->cause == FOR_REPAIR && pod != NULL && !pod->ever_started) || proposal->cause == FOR_REBOOTSTRAP;
}

/* A stop that would end a volume is refused. Such a pod can only be removed or replaced, which takes evidence. */
struct verdict data_check_volume(RULE_ARGUMENTS)
{
    const struct replica *replica = proposal->replica;
    if (is_before_bootstrap(facts) && proposal->cause != FOR_HIBERNATE)
        return ALLOWED;
    /* For a rebootstrap the user has given up whatever an unmarked claim of a master may hold. */
    if (holds_deleted_volume(replica) && (proposal->cause != FOR_REBOOTSTRAP || has_marked_claim(replica)))
        return BLOCKED(BLOCKER_CLAIM_DELETED, .replica = replica);
    bool ephemeral = replica->pod != NULL ? replica->pod->ephemeral : replica->set->live->ephemeral;
    if (!ephemeral || has_written_nothing(proposal))
        return ALLOWED;
    if (roles_keep_state(real_roles(replica)))
        return BLOCKED(BLOCKER_EPHEMERAL, .replica = replica);
    return replica->node != NULL && !engine_covers(facts->engine, DEPTH_SHARDS) ? NEEDS(DEPTH_SHARDS) : ALLOWED;
}

/* An engine does not start over shards without the data role, and loses its vote for good without the master role. */
struct verdict data_check_hidden_role(RULE_ARGUMENTS)
{
    const struct replica *replica = proposal->replica;
    if (replica->node != NULL && !engine_covers(facts->engine, DEPTH_SHARDS))
        return NEEDS(DEPTH_SHARDS);
    /* A pod that leaves is drained of the shards that it is seen to have, whatever its declared roles. */
    if ((proposal->action == STOP_POD && replica->shards.count > 0 && !holds_shards(possible_roles(replica))) ||
        (is_master(replica->observed_roles) && !is_master(possible_roles(replica))))
        return BLOCKED(BLOCKER_HIDDEN_ROLE, .replica = replica);
    return ALLOWED;
}

/* The declared roles prove nothing about the disk of a pod that is no member now. One that has started may have joined
 * while Drover was not looking. */
static bool may_have_unseen_shards(const struct replica *replica)
{
    return replica->node == NULL && (replica->was_member || (replica->pod != NULL && replica->pod->ever_started));
}

static bool is_only_on_deleted_claims(const struct facts *facts, const struct shard *shard)
{
    for (int i = 0; i < shard->copy_count; i++) {
        const struct replica *holder = holder_of(facts, &shard->copies[i]);
        if (holder != NULL && !has_terminating_claim(holder))
            return false;
    }
    return true;
}

/* A node that is down or has just restarted may have a whole copy, which is worth more than one whose claim has been
 * deleted. That one's host may have failed too, and the engine takes a while to notice. */
static bool may_have_unlisted_copy(const struct facts *facts, const struct replica *replica)
{
    if (replica == NULL || !replica->was_member)
        return false;
    if (replica->node == NULL)
        return replica->claim_to_replace == NULL || replica->claim_to_replace->node_deleted_ms == 0;
    return replica->pod != NULL && !has_terminating_claim(replica) && ran_ms(facts, replica->pod) < MINUTE_MS;
}

/* A node that has just rejoined shows no shards, although its disk may have the only copy of one. So every primary must
 * be active elsewhere, unless the shard stores show that this node has no copy. `replica` is NULL if the pod has gone.
 */
static struct verdict check_primaries(const struct facts *facts, const struct granted *granted, const char *pod,
                                      const struct replica *replica)
{
    const struct engine *engine = facts->engine;
    if (!engine_covers(engine, DEPTH_SHARDS))
        return NEEDS(DEPTH_SHARDS);
    if (!facts->trusted || !engine->recovered)
        return BLOCKED(BLOCKER_STATE_UNKNOWN);
    if (engine->unrouted_index != NULL)
        return BLOCKED(BLOCKER_CLOSED_INDEX, .name = pod, .detail = engine->unrouted_index);
    EACH (shard, engine->shards) {
        const struct copy *primary = primary_of(shard);
        if (copy_outlives(facts, granted, primary, replica) &&
            !(may_have_unlisted_copy(facts, replica) && is_only_on_deleted_claims(facts, shard)))
            continue;
        bool can_look = !copy_is_active(primary) && replica != NULL && is_available(replica);
        if (can_look && !engine_covers(engine, DEPTH_STORES))
            return NEEDS(DEPTH_STORES);
        if (!can_look || !shard->stores_known || names_have(&shard->stores, replica->node->id))
            return BLOCKED(BLOCKER_NO_PRIMARY, .shard = shard, .name = pod);
    }
    return ALLOWED;
}

/* A member with no declared data role is held up only by an unassigned primary that may be on its own disk. */
static struct verdict check_hidden_copies(const struct facts *facts, const struct replica *replica)
{
    if (!facts->engine->recovered)
        return BLOCKED(BLOCKER_STATE_UNKNOWN);
    EACH (shard, facts->engine->shards) {
        /* One that is starting on another node, as in a restore, does not need this one. */
        if (primary_of(shard)->state != COPY_UNASSIGNED)
            continue;
        if (!engine_covers(facts->engine, DEPTH_STORES))
            return NEEDS(DEPTH_STORES);
        if (!shard->stores_known || names_have(&shard->stores, replica->node->id))
            return BLOCKED(BLOCKER_NO_PRIMARY, .shard = shard, .name = replica->name);
    }
    return ALLOWED;
}

bool data_needs_recheck(const struct facts *facts, const struct replica *replica)
{
    /* The exclusion of a pod that moves away is the other side's, which may lift it while the pod stops. */
    if (!facts->trusted || replica->node == NULL || move_gives_up(facts))
        return true;
    /* If only the shard stores have cleared it, a second look without the node could never do so. A member that is not
     * excluded from allocation gets one even then, since a hidden data role could bring it a shard while it stops. */
    EACH (shard, facts->engine->shards) {
        if (!copy_is_active(primary_of(shard)) && needs_exclusion(replica))
            return false;
    }
    return facts->engine->unrouted_index == NULL;
}

/* A claim that the record misses would be left behind, and one that seems to be terminating may have been made anew.
 * One that has not shown up some time after its set and its pod was never made. */
static bool claims_are_known(const struct facts *facts, const struct replica *replica)
{
    const struct set *set = replica->set->live;
    if (replica->claims.count >= set->claims.count && !has_terminating_claim(replica))
        return true;
    return set->observed && facts->view->now_ms - set->seen_ms >= CLAIM_LAG_MS &&
           (replica->pod == NULL || existed_ms(facts, replica->pod) >= CLAIM_LAG_MS);
}

/* A master that only seems to be starting may have formed the cluster, and taken documents, since the view was taken.
 */
static bool cannot_have_documents(const struct facts *facts, const struct replica *replica)
{
    bool may_have_formed = false;
    EACH (other, facts->replicas)
        may_have_formed |= other->within_replicas && is_master(other->roles) && !cannot_start(facts, other);
    bool may_have_run = replica->pod != NULL && replica->pod->ever_started;
    EACH (claim, replica->claims)
        may_have_run |= replica->pod == NULL && (*claim)->bound;
    return is_before_bootstrap(facts) && (!may_have_formed || (cannot_start(facts, replica) && !may_have_run));
}

static bool has_never_had_volume(const struct replica *replica)
{
    EACH (claim, replica->claims) {
        if ((*claim)->bound || !claim_is_unused(*claim))
            return false;
    }
    return !replica->was_member && replica->claims.count > 0 && (replica->pod == NULL || !replica->pod->ever_started);
}

static struct verdict check_pod(RULE_ARGUMENTS)
{
    const struct replica *replica = proposal->replica;
    if (!facts->trusted && !(proposal->action == REMOVE_POD && cannot_have_documents(facts, replica)))
        return BLOCKED(MESSAGE_NONE);
    if (proposal->action == REMOVE_POD && !claims_are_known(facts, replica))
        return BLOCKED(BLOCKER_CLAIMS_UNSEEN, .replica = replica);
    if (!facts->trusted)
        return ALLOWED;
    /* The node of a pod that seems to be down may be one whose side is not clear yet. */
    if (replica->presence == POD_UNKNOWN ||
        (facts->has_unclear_node && replica->node == NULL && !is_outside(replica) && !cannot_start(facts, replica)))
        return BLOCKED(BLOCKER_POD_CHANGED, .replica = replica);
    struct verdict verdict = data_check_hidden_role(facts, granted, proposal);
    if (verdict.kind != ALLOW)
        return verdict;
    if (needs_exclusion(replica) && removal_state(facts, granted->journal, replica->name) != REMOVAL_DRAINING &&
        !move_cannot_exclude(facts, replica))
        return BLOCKED(BLOCKER_NOT_EXCLUDED, .replica = replica);
    if (!may_hold_shards(replica) && replica->node != NULL)
        return check_hidden_copies(facts, replica);
    /* A scale-down looks at the primaries later, before it deletes the claims. That is too late for a volume that
     * goes with its pod. */
    if (!may_hold_shards(replica))
        return (proposal->action == REPLACE_POD || has_terminating_claim(replica)) && may_have_unseen_shards(replica)
                   ? check_primaries(facts, granted, replica->name, NULL)
                   : ALLOWED;
    if (replica->shards.count > 0)
        return BLOCKED(BLOCKER_HAS_SHARDS, .replica = replica, .shard = replica->shards.items[0],
                       .have = replica->shards.count);
    if (proposal->action == REMOVE_POD && has_never_had_volume(replica))
        return ALLOWED;
    return check_primaries(facts, granted, replica->name, replica);
}

static struct verdict check_claim(RULE_ARGUMENTS)
{
    const struct claim *claim = proposal->claim;
    if (proposal->cause == FOR_NEW_CLASS)
        return !claim->bound && claim_is_unused(claim) ? ALLOWED : BLOCKED(MESSAGE_NONE);
    const struct removal *removal = removal_find(&granted->journal->removals, claim->pod);
    const struct named *recorded = removal != NULL ? named_find(&removal->claims, claim->name) : NULL;
    if (recorded == NULL || !text_equal(recorded->id, claim->uid) || claim_is_foreign(facts, claim) ||
        !(facts->trusted || move_has_lost_sight(facts) || (is_before_bootstrap(facts) && !claim->bound)))
        return BLOCKED(MESSAGE_NONE);
    /* With the last pod of a move went the way to the engine, so the recorded evidence has to do. */
    if (move_has_lost_sight(facts))
        return ALLOWED;
    /* A second look costs little, and catches a node that died after the evidence was taken. */
    return removal->recheck && claim->bound ? check_primaries(facts, granted, claim->pod, NULL) : ALLOWED;
}

struct verdict data_check_evidence(RULE_ARGUMENTS)
{
    return proposal->action == DELETE_CLAIM ? check_claim(facts, granted, proposal)
                                            : check_pod(facts, granted, proposal);
}

struct verdict data_check_old_claims(RULE_ARGUMENTS)
{
    const char *pod = proposal->pod;
    const struct removal *removal = removal_find(&granted->journal->removals, pod);
    if (removal != NULL && !removal_is_revertible(facts, removal))
        return BLOCKED(BLOCKER_OLD_STORAGE, .name = pod);
    EACH (item, facts->view->claims) {
        const struct claim *claim = *item;
        if (!text_equal(claim->pod, pod))
            continue;
        if (claim->terminating || claim->owner == OWNER_OTHER)
            return BLOCKED(BLOCKER_OLD_CLAIM, .claim = claim, .name = pod);
        if (claim_is_foreign(facts, claim))
            return BLOCKED(BLOCKER_FOREIGN_CLAIM, .claim = claim, .name = pod, .detail = claim->cluster_uuid);
    }
    return ALLOWED;
}

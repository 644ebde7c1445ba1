#include "budget/rules/shards.h"

#include "budget/facts/presence.h"
#include "budget/facts/routing.h"

/* The engine notices a silent node late, so a copy counts only on a pod that Kubernetes also sees Ready. */
bool copy_outlives(const struct facts *facts, const struct granted *granted, const struct copy *copy,
                   const struct replica *replica)
{
    const struct replica *holder = holder_of(facts, copy);
    return holder != NULL && holder != replica && stays_available(granted, holder);
}

static bool has_last_copy(const struct facts *facts, const struct granted *granted, const struct shard *shard,
                          const struct replica *replica)
{
    bool holds = false;
    bool survives = false;
    for (int i = 0; i < shard->copy_count; i++) {
        holds |= holder_of(facts, &shard->copies[i]) == replica;
        survives |= copy_outlives(facts, granted, &shard->copies[i], replica);
    }
    return holds && !survives;
}

/* A shard with no active copy may be on any pod's disk. */
bool may_hold_sole_copy(const struct facts *facts, const struct granted *granted, const struct replica *replica)
{
    EACH (shard, facts->engine->shards) {
        bool active = false;
        for (int i = 0; i < shard->copy_count; i++)
            active |= copy_is_active(&shard->copies[i]);
        if (!active || has_last_copy(facts, granted, shard, replica))
            return true;
    }
    return false;
}

/* Drover's own hold comes between the decision to stop a pod and the stop, and so does not count as closed. */
static bool allocation_was_open(const struct facts *facts, const struct journal *journal)
{
    return allocation_is_open(facts->engine) ||
           (journal->hold.active && journal->wave.count == 0 && journal->wave_deadline_ms != 0 &&
            facts->engine->health.unassigned <= journal->unassigned_before_wave);
}

/* Returns true if the engine has had every chance to place this shard's replicas, and has placed none. */
static bool has_no_placeable_replica(const struct facts *facts, const struct granted *granted,
                                     const struct shard *shard, const struct replica *replica)
{
    if (shard->copy_count == 1)
        return true;
    for (int i = 0; i < shard->copy_count; i++) {
        if (shard->copies[i].state != COPY_UNASSIGNED && holder_of(facts, &shard->copies[i]) != replica)
            return false;
    }
    const struct view *view = facts->view;
    bool alone = true;
    bool calm = view->now_ms - granted->journal->wave_ended_ms >= CALM_MS &&
                view->now_ms - view->unassigned_since_ms >= CALM_MS;
    EACH (other, facts->replicas) {
        if (other == replica || !holds_shards(real_roles(other)))
            continue;
        if (!stays_available(granted, other))
            return false;
        alone = false;
        calm &= readiness_kept_ms(facts, other->pod) >= CALM_MS;
    }
    return alone || (calm && allocation_was_open(facts, granted->journal) && facts->engine->health.delayed == 0 &&
                     !shards_are_recovering(facts));
}

struct verdict shards_check_stop(RULE_ARGUMENTS)
{
    const struct replica *replica = proposal->replica;
    if (replica->node == NULL)
        return ALLOWED;
    if (!engine_covers(facts->engine, DEPTH_SHARDS))
        return NEEDS(DEPTH_SHARDS);
    if (holds_shards(replica->roles) && !facts->engine->recovered)
        return BLOCKED(BLOCKER_ROUTING_UNKNOWN);
    bool disabled_by_user = !allocation_is_open(facts->engine) && !granted->journal->hold.active;
    struct verdict verdict = ALLOWED;
    const struct shard *offline = NULL;
    EACH (item, replica->shards) {
        const struct shard *shard = *item;
        if (!has_last_copy(facts, granted, shard, replica))
            continue;
        if (verdict.kind == ALLOW && !has_no_placeable_replica(facts, granted, shard, replica))
            verdict = BLOCKED(disabled_by_user ? BLOCKER_ALLOCATION_DISABLED : BLOCKER_LAST_COPY, .replica = replica,
                              .shard = shard);
        offline = offline == NULL || shard->copy_count > 1 ? shard : offline;
    }
    if (offline != NULL)
        verdict.warning = MESSAGE(WARNING_SHARDS_OFFLINE, .replica = replica, .shard = offline);
    return verdict;
}

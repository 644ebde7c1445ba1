#include "budget/stages/restart.h"

#include "budget/facts/intent.h"
#include "budget/facts/routing.h"
#include "budget/machines/wave.h"
#include "budget/rules/versions.h"
#include "budget/stages/allocation.h"
#include "budget/stages/partition.h"
#include "budget/stages/wave.h"

#include <stdlib.h>

/* A wave that a copy of the guard has granted. It takes effect when that copy replaces the planner's guard. */
struct choice {
    struct guard guard;
    replica_list replicas;
    struct verdict refusal; /* of the first pod that was passed over */
    struct message offline; /* the first warning of a shard that is offline although it should have a replica */
};

static int by_turn(const void *left, const void *right)
{
    const struct replica *a = *(const struct replica *const *)left;
    const struct replica *b = *(const struct replica *const *)right;
    if (version_rank(a->roles) != version_rank(b->roles))
        return version_rank(a->roles) - version_rank(b->roles);
    return a->set != b->set ? a->set->index - b->set->index : b->ordinal - a->ordinal;
}

static replica_list candidates_of(struct planner *p)
{
    replica_list candidates = {0};
    EACH (replica, p->facts->replicas) {
        if (!needs_restart(replica) || !is_available(replica) || replica->replacement == REPLACEMENT_DUE ||
            !has_current_template(replica->set))
            continue;
        if (!replica->set->live->observed)
            report(p, MESSAGE(STATUS_TEMPLATE_UNOBSERVED, .name = replica->set->name));
        else if (partition_allows(p, replica))
            *LIST_ADD(p->arena, candidates) = replica;
    }
    if (candidates.count > 1)
        qsort(candidates.items, (size_t)candidates.count, sizeof(const struct replica *), by_turn);
    return candidates;
}

static void try_to_add(struct planner *p, struct choice *choice, const struct replica *replica, enum cause cause)
{
    struct verdict verdict = guard_propose(&choice->guard, PROPOSAL(STOP_POD, cause, .replica = replica));
    if (verdict.kind != ALLOW) {
        choice->refusal = choice->refusal.blocker.kind == MESSAGE_NONE ? verdict : choice->refusal;
        return;
    }
    *LIST_ADD(p->arena, choice->replicas) = replica;
    /* A restart that grows a disk is the cure for a missing replica, and so does not wait for one. */
    const struct shard *shard = verdict.warning.shard;
    if (shard != NULL && shard->copy_count > 1 && !replica->needs_remount && choice->offline.kind == MESSAGE_NONE)
        choice->offline = verdict.warning;
}

/* Takes as many as the guard allows, those of one zone first. */
static struct choice choose(struct planner *p, const replica_list *candidates, const char *zone)
{
    struct choice choice = {.guard = guard_copy(&p->guard)};
    for (int others = 0; others <= 1; others++) {
        EACH (replica, *candidates) {
            bool full = choice.refusal.blocker.kind == BLOCKER_MAX_UNAVAILABLE || p->plan.need != DEPTH_NONE;
            if (text_equal((*replica)->pod->zone, zone) != others && !full)
                try_to_add(p, &choice, *replica, FOR_EDIT);
        }
    }
    return choice;
}

static struct choice choose_best_zone(struct planner *p, const replica_list *candidates)
{
    names zones = {0};
    EACH (replica, *candidates)
        names_add(p->arena, &zones, (*replica)->pod->zone);
    struct choice best = choose(p, candidates, candidates->items[0]->pod->zone);
    for (int i = 1; i < zones.count && p->spec->max_unavailable > 1; i++) {
        struct choice choice = choose(p, candidates, zones.items[i]);
        best = choice.replicas.count > best.replicas.count ? choice : best;
    }
    return best;
}

/* A restart that grows a disk goes first, since the others may be waiting for that space. Among those, the pods whose
 * shards all have other copies are first, since the missing replicas are likely to belong on them. */
static struct choice choose_wave(struct planner *p, const replica_list *candidates)
{
    for (int offline = 0; offline <= 1; offline++) {
        replica_list remounts = {0};
        EACH (replica, *candidates) {
            if ((*replica)->needs_remount &&
                (offline ||
                 guard_try(&p->guard, PROPOSAL(STOP_POD, FOR_EDIT, .replica = *replica)).warning.shard == NULL))
                *LIST_ADD(p->arena, remounts) = *replica;
        }
        struct choice choice = remounts.count > 0 ? choose_best_zone(p, &remounts) : (struct choice){0};
        if (choice.replicas.count > 0)
            return choice;
    }
    return choose_best_zone(p, candidates);
}

/* `warning` is one for the wave as a whole, or of no kind. */
static void stop_wave(struct planner *p, const struct choice *choice, struct message warning)
{
    names stopped = {0};
    int holders = 0;
    bool moves_shards = false;
    EACH (replica, p->facts->replicas)
        holders += holds_shards(real_roles(replica));
    EACH (replica, choice->replicas) {
        names_add(p->arena, &stopped, (*replica)->name);
        moves_shards |= holds_shards(real_roles(*replica));
    }
    const char *list = names_join(p->arena, &stopped, ", ");
    if (!wave_prepare(p, moves_shards && holders > 1)) {
        report(p, MESSAGE(STATUS_PREPARING_WAVE, .name = list));
        return;
    }
    if (warning.kind != MESSAGE_NONE) {
        add_event(p, STEP_WARNING, warning);
        add_hint(p, warning);
    }
    p->guard = choice->guard;
    guard_emit(&p->guard);
    report(p, MESSAGE(STOPPING_WAVE, .name = list));
    add_event(p, STEP_NOTICE, MESSAGE(STOPPING_WAVE, .name = list));
}

static bool waits_for_recoveries(struct planner *p)
{
    /* The engine needs a moment after the last wave to give its replicas a place. */
    bool unplaced = p->engine->health.unassigned > p->journal->unassigned_before_wave &&
                    p->view->now_ms - p->journal->wave_ended_ms < CALM_MS;
    /* Once the hold is in place the wave has begun, and waiting would only keep it there. */
    if (p->journal->wave_deadline_ms != 0 || is_waived(p->facts, WAIVE_RECOVERIES) ||
        !(shards_are_recovering(p->facts) || unplaced))
        return false;
    report(p, MESSAGE(BLOCKER_RECOVERIES));
    p->plan.wake = WAKE_RECOVERED;
    return true;
}

/* Returns false unless the only two masters are due to be upgraded together. */
static bool restart_master_pair(struct planner *p)
{
    struct choice pair = {.guard = guard_copy(&p->guard)};
    EACH (replica, p->facts->replicas) {
        if (is_master(replica->roles))
            try_to_add(p, &pair, replica, FOR_MASTER_PAIR);
    }
    if (pair.replicas.count != 2)
        return false;
    EACH (replica, pair.replicas) {
        if ((*replica)->set->live->partition != ON_DELETE) {
            partition_write(p, (*replica)->set, ON_DELETE);
            return true;
        }
    }
    if (!waits_for_recoveries(p))
        stop_wave(p, &pair, MESSAGE(WARNING_MASTER_PAIR));
    return true;
}

static void report_version_order(struct planner *p)
{
    EACH (replica, p->facts->replicas) {
        if (!is_available(replica))
            return;
    }
    EACH (set, p->facts->sets) {
        if (set->group != NULL && !has_current_template(set) && (set->live == NULL || !set->live->terminating))
            report(p, versions_check_turn(p->facts, set).blocker);
    }
}

void restart(struct planner *p)
{
    EACH (entry, p->journal->wave) {
        const struct replica *replica = find_replica(p->facts, entry->name);
        if (replica != NULL && !is_available(replica))
            report(p, MESSAGE(STATUS_REJOINING, .waits_for = replica));
    }
    if (restart_master_pair(p))
        return;
    replica_list candidates = candidates_of(p);
    if (candidates.count == 0 || wave_state(p->facts, p->journal) == WAVE_REJOINING) {
        report_version_order(p);
        return;
    }
    struct choice choice = choose_wave(p, &candidates);
    if (p->plan.need != DEPTH_NONE)
        return;
    bool recovery_could_help = choice.refusal.rule == RULE_SHARDS && choice.refusal.blocker.kind != BLOCKER_HIDDEN_ROLE;
    if ((choice.replicas.count > 0 || recovery_could_help) && waits_for_recoveries(p))
        return;
    if (choice.replicas.count == 0 && choice.refusal.blocker.kind == MESSAGE_NONE)
        report_version_order(p);
    else if (choice.replicas.count == 0)
        report(p, choice.refusal.blocker);
    else if (choice.offline.kind == MESSAGE_NONE || is_waived(p->facts, WAIVE_SHARDS) ||
             !replica_is_held_back(p, choice.offline.replica, choice.offline.shard))
        stop_wave(p, &choice, MESSAGE(MESSAGE_NONE));
}

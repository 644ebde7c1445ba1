#include "budget/explain/causes.h"

#include "budget/explain/failing.h"
#include "budget/explain/text.h"
#include "budget/explain/wording.h"
#include "budget/facts/claims.h"
#include "budget/facts/intent.h"
#include "budget/facts/presence.h"
#include "budget/facts/routing.h"
#include "budget/rules/budget.h"
#include "budget/rules/versions.h"
#include "budget/rules/zen1.h"

#include <string.h>

#define OVERDUE_MS (15 * SECOND_MS)

/* Kubernetes removes the pod once the user has done what the hint says, so Drover never has to force a deletion. */
static struct message stuck_pod(const struct facts *facts)
{
    EACH (item, facts->view->pods) {
        const struct pod *pod = *item;
        if (pod->grace_ends_ms != 0 && overdue_ms(facts, pod) >= OVERDUE_MS && pod->host != NULL)
            return MESSAGE(HINT_STUCK_TERMINATING, .name = pod->name, .detail = pod->host);
    }
    return MESSAGE(MESSAGE_NONE);
}

static bool may_have_lost_volume(const struct replica *replica)
{
    return replica->pod != NULL && replica->pod->unschedulable && replica->was_member &&
           strcasestr(replica->pod->problem, "volume") != NULL;
}

static struct message way_to_fix(const struct facts *facts, const struct replica *replica)
{
    const struct set_state *set = replica->set;
    if (may_have_lost_volume(replica) && !has_terminating_claim(replica)) {
        if (replica->replacement == REPLACEMENT_NONE)
            return MESSAGE(HINT_REPLACE, .replica = replica);
        if (!facts->trusted && is_master(replica->roles))
            return MESSAGE(HINT_REPLACE_NEEDS_MASTER, .replica = replica);
    }
    if (set->group == NULL && may_be_needed(facts, replica) &&
        (replica->pod == NULL || needs_edit_for_template(facts, set->live)))
        return MESSAGE(HINT_FIX_TEMPLATE, .replica = replica);
    return MESSAGE(MESSAGE_NONE);
}

static bool fix_waits_for_upgrade(const struct facts *facts, const struct set *set)
{
    const struct set_state *source = set_of_group(facts, set->group);
    return source != NULL && source->group->revision != set->revision &&
           versions_check_turn(facts, source).kind != ALLOW;
}

static struct message locked_out_pod(const struct facts *facts)
{
    EACH (replica, facts->replicas) {
        const struct pod *pod = replica->pod;
        if (facts->trusted && replica->within_replicas && replica->set->group == NULL && replica->node == NULL &&
            pod != NULL && pod->running && version_compare(pod->version, facts->journal.started) < 0 &&
            needs_edit_for_template(facts, replica->set->live))
            return MESSAGE(HINT_TOO_OLD, .replica = replica);
    }
    return MESSAGE(MESSAGE_NONE);
}

/* A pod whose claim has been deleted takes no shard, and may be just where a drain needs to put one. */
static struct message waiting_replacement(const struct facts *facts, enum message_kind status)
{
    if (facts->spec->max_unavailable > 0 || facts->surge_set != NULL || status == BLOCKER_MAX_UNAVAILABLE ||
        status == BLOCKER_CANNOT_REPLACE)
        return MESSAGE(MESSAGE_NONE);
    EACH (replica, facts->replicas) {
        if (replica->replacement == REPLACEMENT_DUE && is_available(replica))
            return MESSAGE(HINT_REPLACEMENT_WAITS, .replica = replica);
    }
    return MESSAGE(MESSAGE_NONE);
}

/* No master is removed while none is elected, so correcting the class in the spec may not help if the others need this
 * one in order to elect. */
static struct message master_without_volume(const struct facts *facts)
{
    if (facts->trusted || is_before_bootstrap(facts))
        return MESSAGE(MESSAGE_NONE);
    EACH (replica, facts->replicas) {
        if (!replica->within_replicas || !is_master(replica->roles) || !cannot_start(facts, replica))
            continue;
        EACH (claim, replica->claims) {
            if (!(*claim)->bound && !text_is_empty((*claim)->storage_class))
                return MESSAGE(HINT_STORAGE_CLASS, .replica = replica, .name = (*claim)->storage_class);
        }
    }
    return MESSAGE(MESSAGE_NONE);
}

/* Returns what the scheduler's own message leaves out. */
static struct message unscheduled_pod(const struct facts *facts)
{
    EACH (replica, facts->replicas) {
        const struct pod *pod = replica->pod;
        if (pod == NULL || !pod->unschedulable || pod->terminating)
            continue;
        if (is_kept_off_by_cordon(pod))
            return MESSAGE(HINT_CORDONED, .replica = replica);
        EACH (item, replica->claims) {
            const struct claim *claim = *item;
            if (!claim->bound && strstr(text_or(pod->problem, ""), "unbound immediate") != NULL)
                return MESSAGE(text_is_empty(claim->storage_class) ? HINT_NO_DEFAULT_CLASS : HINT_MISSING_CLASS,
                               .claim = claim, .name = claim->storage_class);
        }
    }
    return MESSAGE(MESSAGE_NONE);
}

/* The user may have forgotten the annotation, and whatever waits may be waiting for this pod. */
static struct message suspended_pod(const struct facts *facts, const struct message *status)
{
    EACH (replica, facts->replicas) {
        if (replica->suspended && replica->within_replicas && replica->pod != NULL && !replica->pod->ever_started &&
            status->waits_for != replica)
            return MESSAGE(HINT_POD_UNAVAILABLE, .waits_for = replica);
    }
    return MESSAGE(MESSAGE_NONE);
}

/* Neither an ephemeral volume nor a claim that was never marked says which cluster it holds. */
static struct message pod_of_abandoned_cluster(const struct facts *facts, enum message_kind status)
{
    if (facts->journal.abandoned_uuid == NULL || status == BLOCKER_ON_FOREIGN_CLAIM)
        return MESSAGE(MESSAGE_NONE);
    EACH (replica, facts->replicas) {
        if (!facts->trusted &&
            (facts->journal.uuid != NULL || !names_have(&facts->journal.initial_masters, replica->name)))
            continue;
        if (!replica->within_replicas || replica->node != NULL || replica->presence != POD_DOWN ||
            !replica->pod->running || ran_ms(facts, replica->pod) < MINUTE_MS ||
            (facts->trusted && replica->replacement != REPLACEMENT_NONE))
            continue;
        const struct set *set = replica->set->live;
        if (set->deployment || !facts->trusted || (!replica->was_member && replica->claims.count < set->claims.count))
            return MESSAGE(HINT_DELETE_ABANDONED, .name = replica->pod->name);
        if (!replica->was_member)
            return MESSAGE(HINT_REPLACE_ABANDONED, .replica = replica);
    }
    return MESSAGE(MESSAGE_NONE);
}

/* Every master has run for minutes, and none knows an elected one. A rebootstrap is suggested only if no majority is on
 * claims that are known to hold the cluster. Even a majority may lack votes, if it got its role late. */
static struct message lost_majority(const struct facts *facts, enum message_kind status)
{
    if (status != BLOCKER_NO_MASTER)
        return MESSAGE(MESSAGE_NONE);
    int masters = 0;
    int marked = 0;
    const struct replica *emptied = NULL;
    EACH (replica, facts->replicas) {
        if (!is_master(replica->roles))
            continue;
        if (replica->presence != POD_DOWN || !replica->pod->running)
            return MESSAGE(MESSAGE_NONE);
        masters++;
        marked += has_marked_claim(replica);
        emptied = replica->was_member && !has_marked_claim(replica) ? replica : emptied;
    }
    if (masters > 0 && 2 * marked <= masters)
        return MESSAGE(HINT_MAYBE_LOST);
    return MESSAGE(emptied != NULL ? HINT_LOST_VOTE : MESSAGE_NONE, .replica = emptied);
}

/* A master of version 6 may have started while the minimum was raised for another that was never added. */
static struct message old_minimum(const struct facts *facts, enum message_kind status)
{
    if ((status != BLOCKER_NO_MASTER && status != BLOCKER_MASTERS_NOT_EMPTY) || !zen1_applies(facts))
        return MESSAGE(MESSAGE_NONE);
    int running = 0;
    const struct replica *kept = NULL;
    EACH (replica, facts->replicas) {
        if (!is_master(replica->roles) || replica->presence != POD_DOWN || !replica->pod->running)
            continue;
        if (replica->pod->ephemeral || has_terminating_claim(replica))
            kept = replica;
        running++;
    }
    int minimum = facts->view->startup.minimum_masters;
    if (kept != NULL)
        return MESSAGE(minimum == 1 && kept->pod->has_crashed ? HINT_OLD_MINIMUM_KEPT : MESSAGE_NONE, .replica = kept);
    return MESSAGE(minimum > 0 && running >= minimum ? HINT_OLD_MINIMUM : MESSAGE_NONE);
}

/* In an upgrade from version 6, the only master that stays may have started while it was listed with one that has left.
 */
static struct message old_initial_masters(const struct facts *facts, enum message_kind status)
{
    const names *list = &facts->journal.initial_masters;
    const struct replica *replica = list->count == 1 ? find_replica(facts, list->items[0]) : NULL;
    bool waits = status == BLOCKER_NO_MASTER && replica != NULL && replica->presence == POD_DOWN &&
                 replica->pod->running && !zen1_applies(facts);
    return MESSAGE(waits ? HINT_OLD_INITIAL_MASTERS : MESSAGE_NONE, .replica = replica);
}

static int count_data_pods(const struct facts *facts, const struct set_state *set)
{
    int pods = 0;
    EACH (replica, facts->replicas)
        pods += replica->set == set && holds_shards(replica->roles) && is_available(replica);
    return pods;
}

static bool awaits_new_template(const struct facts *facts, const struct set_state *set)
{
    bool awaits = !has_current_template(set);
    EACH (replica, facts->replicas)
        awaits |= replica->set == set && needs_restart(replica);
    return awaits;
}

/* The masters that are to take over its role get that role only with their upgrade, which waits for this pod to leave.
 */
static struct message role_behind_upgrade(const struct facts *facts, const struct message *status)
{
    if ((status->kind != BLOCKER_LAST_OF_ROLE && status->kind != BLOCKER_DRAIN_STALLED) ||
        status->replica->set->group != NULL)
        return MESSAGE(MESSAGE_NONE);
    bool lacks_data_pod = false;
    EACH (set, facts->sets)
        lacks_data_pod |=
            set->group != NULL && holds_shards(set->group->roles) && count_data_pods(facts, set) < set->group->count;
    EACH (set, facts->sets) {
        if (lacks_data_pod && set->group != NULL && awaits_new_template(facts, set) &&
            versions_check_turn(facts, set).blocker.kind == BLOCKER_OLD_POD_LEAVING)
            return MESSAGE(HINT_ROLE_BEHIND_UPGRADE, .replica = status->replica, .group = set->group);
    }
    return MESSAGE(MESSAGE_NONE);
}

static bool is_broken(const struct facts *facts, const struct replica *replica)
{
    if (!replica->within_replicas || is_outside(replica))
        return false;
    /* Admission may refuse the pods of a set that gets no new template. */
    if (replica->pod == NULL)
        return replica->set->group == NULL && may_be_needed(facts, replica) && cannot_start(facts, replica);
    return stays_down(facts, replica) && !replica->pod->terminating;
}

/* The other masters may need its vote, and it gets the master role or their version only with a restart. */
static bool is_missed_as_master(const struct facts *facts, const struct replica *replica)
{
    return !facts->trusted && replica->presence == POD_DOWN && is_master(replica->set->roles) && is_outdated(replica);
}

/* Drover never restarts such a pod, whatever its set's template, since its volume would go with it. */
static struct message broken_pod_that_keeps_its_volume(const struct facts *facts, const struct message *status)
{
    EACH (replica, facts->replicas) {
        if (replica->pod == NULL ||
            !((is_broken(facts, replica) && (may_be_needed(facts, replica) || replica->pod->ever_started)) ||
              is_missed_as_master(facts, replica)))
            continue;
        if (has_terminating_claim(replica))
            return MESSAGE(HINT_DELETED_CLAIM, .replica = replica);
        bool holds_up_the_change = status->kind == BLOCKER_EPHEMERAL && status->replica == replica;
        if ((!facts->trusted || !replica->was_member || holds_up_the_change) && replica->pod->ephemeral &&
            replica->pod->ever_started && is_outdated(replica) && roles_keep_state(replica->roles))
            return MESSAGE(HINT_EPHEMERAL, .replica = replica);
    }
    return MESSAGE(MESSAGE_NONE);
}

/* Returns true if only maxSurge keeps wanted pods from being added, and nothing is moving that would make room. */
static bool is_out_of_surge(const struct facts *facts, const struct granted *granted, enum message_kind status)
{
    if (status == BLOCKER_BOTH_LIMITS_ZERO || status == BLOCKER_NEW_POD_STUCK || status == BLOCKER_NEW_MASTER_STUCK)
        return false;
    EACH (replica, facts->replicas) {
        if (!is_available(replica) && !is_broken(facts, replica))
            return false;
    }
    bool lacking = false;
    EACH (set, facts->sets)
        lacking |= set->live != NULL && lacks_pods(granted, set);
    return lacking && surge_room(facts, granted) <= 0 && facts->engine->health.relocating == 0;
}

static struct message newest_snapshot(const struct facts *facts, const struct plan *plan)
{
    enum message_kind status = plan->status.kind;
    bool cluster_lost =
        status == BLOCKER_CLUSTER_LOST || status == BLOCKER_FOREIGN_UUID || status == BLOCKER_MASTERS_NOT_EMPTY;
    EACH (hint, plan->hints)
        cluster_lost |= hint->kind == HINT_MAYBE_LOST || hint->kind == HINT_LOST_VOTE;
    if (facts->journal.backup.last_success.name == NULL)
        return MESSAGE(MESSAGE_NONE);
    if (status == BLOCKER_NO_PRIMARY && primary_of(plan->status.shard)->state == COPY_UNASSIGNED)
        return MESSAGE(HINT_RESTORE_INDEX);
    return MESSAGE(cluster_lost ? HINT_RESTORE_CLUSTER : MESSAGE_NONE);
}

static void add(struct arena *arena, struct plan *plan, struct message hint)
{
    if (hint.kind != MESSAGE_NONE)
        *LIST_ADD(arena, plan->hints) = hint;
}

static void add_broken_pod(struct arena *arena, const struct facts *facts, struct plan *plan,
                           const struct replica *replica)
{
    if (plan->status.waits_for != replica)
        add(arena, plan, MESSAGE(HINT_POD_UNAVAILABLE, .waits_for = replica));
    add(arena, plan, way_to_fix(facts, replica));
    if (fix_waits_for_upgrade(facts, replica->set->live))
        add(arena, plan, MESSAGE(HINT_UPGRADE_ORDER));
}

/* Names a pod that the cluster may need of each set, since each may need another cure, and a
 * new pod if that is what has to take their place. */
static void add_broken_pods(struct arena *arena, const struct facts *facts, struct plan *plan)
{
    const struct replica *named = NULL;
    const struct replica *new_pod = NULL;
    bool named_one_that_stays = false;
    EACH (replica, facts->replicas) {
        if (!is_broken(facts, replica))
            continue;
        if (!may_be_needed(facts, replica)) {
            new_pod = new_pod == NULL ? replica : new_pod;
        } else if (named == NULL || named->set != replica->set ||
                   may_have_lost_volume(named) != may_have_lost_volume(replica)) {
            add_broken_pod(arena, facts, plan, named = replica);
            named_one_that_stays |= is_staying(replica);
        }
    }
    if (new_pod != NULL && (named == NULL || (!named_one_that_stays && is_staying(new_pod))))
        add_broken_pod(arena, facts, plan, new_pod);
}

/* These never end by themselves, so whatever else waits may be waiting for them. */
static void add_other_blockers(struct arena *arena, struct plan *plan)
{
    EACH (report, plan->reports) {
        if (report->kind != plan->status.kind &&
            (report->kind == BLOCKER_TOO_FEW_MASTERS || report->kind == BLOCKER_CLOSED_INDEX ||
             WORDINGS[report->kind].phase == PHASE_STALLED)) {
            add(arena, plan, *report);
            return;
        }
    }
}

void causes_add_hints(struct arena *arena, const struct facts *facts, const struct granted *granted, struct plan *plan)
{
    if (plan->status.kind == MESSAGE_NONE || plan->steps.count > 0 || plan->phase >= PHASE_INVALID)
        return;
    add_other_blockers(arena, plan);
    add_broken_pods(arena, facts, plan);
    add(arena, plan, broken_pod_that_keeps_its_volume(facts, &plan->status));
    add(arena, plan, suspended_pod(facts, &plan->status));
    add(arena, plan, pod_of_abandoned_cluster(facts, plan->status.kind));
    add(arena, plan, lost_majority(facts, plan->status.kind));
    add(arena, plan, old_minimum(facts, plan->status.kind));
    add(arena, plan, old_initial_masters(facts, plan->status.kind));
    add(arena, plan, role_behind_upgrade(facts, &plan->status));
    add(arena, plan, locked_out_pod(facts));
    add(arena, plan, unscheduled_pod(facts));
    add(arena, plan, master_without_volume(facts));
    add(arena, plan, stuck_pod(facts));
    add(arena, plan, waiting_replacement(facts, plan->status.kind));
    add(arena, plan, newest_snapshot(facts, plan));
    if (plan->status.kind == BLOCKER_HAS_SHARDS && facts->engine->running_snapshot != NULL)
        add(arena, plan, MESSAGE(HINT_SNAPSHOT_SLOWS_DRAIN, .name = facts->engine->running_snapshot));
    if (is_out_of_surge(facts, granted, plan->status.kind))
        add(arena, plan, MESSAGE(HINT_RAISE_SURGE));
    failing_report(arena, facts, plan);
}

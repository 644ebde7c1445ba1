#include "budget/explain/failing.h"

#include "budget/explain/text.h"
#include "budget/facts/intent.h"
#include "budget/facts/presence.h"

#include <string.h>

#define FAILING_MS (2 * MINUTE_MS)
/* An autoscaler of Nodes needs minutes to add one. */
#define UNSCHEDULED_MS (5 * MINUTE_MS)
/* A node with many shards needs minutes to start. */
#define NOT_JOINED_MS (15 * MINUTE_MS)

static bool is_failing(const struct facts *facts, const struct replica *replica)
{
    const struct pod *pod = replica->pod;
    if (!replica->within_replicas || is_outside(replica) || replica->suspended)
        return false;
    if (pod == NULL)
        return facts->view->now_ms - replica->set->live->seen_ms >= UNSCHEDULED_MS;
    if (pod->ready || pod->terminating)
        return false;
    if (pod->problem != NULL || is_crashing(facts, pod))
        return readiness_kept_ms(facts, pod) >= (pod->unschedulable ? UNSCHEDULED_MS : FAILING_MS);
    return facts->trusted && replica->presence == POD_DOWN && stays_down(facts, replica) &&
           readiness_kept_ms(facts, pod) >= NOT_JOINED_MS;
}

/* Returns true if the wait may yet end without the failing pod, because shards or other pods are on their way. */
static bool something_else_moves(const struct facts *facts)
{
    EACH (replica, facts->replicas) {
        const struct pod *pod = replica->pod;
        if (pod != NULL && !is_outside(replica) &&
            (pod->terminating || (!pod->ready && readiness_kept_ms(facts, pod) < FAILING_MS)))
            return true;
    }
    return facts->engine->health.initializing + facts->engine->health.relocating > 0;
}

static const struct replica *find_failing(const struct facts *facts, const struct message *status)
{
    if (status->waits_for != NULL && is_failing(facts, status->waits_for))
        return status->waits_for;
    EACH (replica, facts->replicas) {
        if (is_failing(facts, replica))
            return something_else_moves(facts) ? NULL : replica;
    }
    return NULL;
}

bool is_kept_off_by_cordon(const struct pod *pod)
{
    return pod != NULL && pod->unschedulable && strstr(text_or(pod->problem, ""), "were unschedulable") != NULL;
}

bool may_have_bad_template(const struct view *view, const struct pod *pod)
{
    EACH (other, view->pods) {
        if ((*other)->ready && (*other)->revision == pod->revision && text_equal((*other)->set, pod->set))
            return false;
    }
    return true;
}

static bool is_part_of_a_change(const struct facts *facts, const struct replica *replica)
{
    bool is_rolling = named_find(&facts->journal.wave, replica->name) != NULL;
    EACH (other, facts->replicas)
        is_rolling |= other->set == replica->set && other->pod != NULL && needs_restart(other);
    return is_rolling || !replica->was_member;
}

static enum message_kind advice_for(const struct facts *facts, const struct replica *replica, enum message_kind status)
{
    const struct pod *pod = replica->pod;
    if (pod == NULL)
        return HINT_POD_REFUSED;
    if (status == BLOCKER_NEW_POD_STUCK || status == BLOCKER_NEW_MASTER_STUCK || !is_staying(replica) ||
        needs_restart(replica) || !may_have_bad_template(facts->view, pod) ||
        (pod->unschedulable && replica->was_member && strcasestr(pod->problem, "volume") != NULL))
        return MESSAGE_NONE;
    /* The scheduler mentions a cordoned Node whether or not the pod would fit on it. */
    if (is_kept_off_by_cordon(pod))
        return is_part_of_a_change(facts, replica) ? HINT_MAYBE_REVERT : MESSAGE_NONE;
    return is_part_of_a_change(facts, replica) ? HINT_REVERT : HINT_MAYBE_REVERT;
}

/* These would only say that the next pod waits for this one, and so point to a rule and not to the cause. */
static bool only_waits(enum message_kind status)
{
    return status == BLOCKER_POD || status == BLOCKER_MAX_UNAVAILABLE || status == BLOCKER_MASTER_STOPPING;
}

void failing_report(struct arena *arena, const struct facts *facts, struct plan *plan)
{
    const struct message status = plan->status;
    const struct replica *replica =
        plan->phase == PHASE_APPLYING && status.kind != BLOCKER_PAUSED ? find_failing(facts, &status) : NULL;
    if (replica == NULL || (status.kind == BLOCKER_NO_MASTER && !is_master(replica->roles)))
        return;
    bool names_it = status.waits_for == replica;
    struct message first =
        names_it && !only_waits(status.kind) ? status : MESSAGE(HINT_POD_UNAVAILABLE, .waits_for = replica);
    plan->phase = PHASE_STALLED;
    plan->status = MESSAGE(BLOCKER_POD_FAILING, .detail = message_text(arena, facts, &first));
    __typeof__(plan->hints) hints = {0};
    if (advice_for(facts, replica, status.kind) != MESSAGE_NONE)
        *LIST_ADD(arena, hints) = MESSAGE(advice_for(facts, replica, status.kind), .replica = replica);
    if (!names_it)
        *LIST_ADD(arena, hints) = status;
    EACH (hint, plan->hints) {
        if (hint->kind != HINT_POD_UNAVAILABLE || hint->waits_for != replica)
            *LIST_ADD(arena, hints) = *hint;
    }
    plan->hints = hints;
}

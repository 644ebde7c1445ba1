#include "budget/facts/presence.h"

#include "budget/facts/claims.h"

/* An election makes every pod unready for a moment, and so does a busy node. */
#define UNREADY_MEMBER_MS (30 * SECOND_MS)
#define MASTERLESS_MS (3 * MINUTE_MS)
#define WATCH_LAG_MS (30 * SECOND_MS)
/* An engine that cannot start has exited by then. */
#define CRASH_MS (2 * MINUTE_MS)
#define START_MS (5 * MINUTE_MS)

/* A command such as `drover plan` has seen no history, and takes the pod's own time. */
static int64_t age_ms(const struct facts *facts, int64_t seen_ms, int64_t reported_ms)
{
    return facts->view->now_ms - (seen_ms != 0 ? seen_ms : reported_ms);
}

int64_t existed_ms(const struct facts *facts, const struct pod *pod)
{
    return age_ms(facts, pod->created_seen_ms, pod->created_ms);
}

int64_t ran_ms(const struct facts *facts, const struct pod *pod)
{
    return age_ms(facts, pod->running_seen_ms, pod->running_since_ms);
}

int64_t readiness_kept_ms(const struct facts *facts, const struct pod *pod)
{
    return age_ms(facts, pod->ready_seen_ms, pod->ready_changed_ms);
}

int64_t overdue_ms(const struct facts *facts, const struct pod *pod)
{
    return age_ms(facts, pod->terminating_seen_ms, pod->grace_ends_ms - pod->grace_ms) - pod->grace_ms;
}

int64_t remount_awaited_ms(const struct facts *facts, const struct claim *claim)
{
    return age_ms(facts, claim->remount_seen_ms, claim->remount_since_ms);
}

/* After an outage the master is back before the others have found it. */
static bool has_had_time_to_rejoin(const struct facts *facts)
{
    const struct replica *master = elected_master(facts);
    const struct pod *pod = master != NULL ? master->pod : NULL;
    /* A master that is not Ready may have run for long, and been elected only now. */
    if (pod != NULL && !pod->ready && facts->view->now_ms - facts->view->answers_since_ms < UNREADY_MEMBER_MS)
        return false;
    return pod == NULL || (pod->ready ? readiness_kept_ms(facts, pod) : ran_ms(facts, pod)) >= UNREADY_MEMBER_MS;
}

/* Unknown membership is not "down", so here only a stopped engine or minutes without a master count. */
static enum presence presence_without_engine(const struct facts *facts, const struct pod *pod)
{
    bool masterless = readiness_kept_ms(facts, pod) >= MASTERLESS_MS && ran_ms(facts, pod) >= MASTERLESS_MS;
    return !pod->ready && (!pod->running || masterless) ? POD_DOWN : POD_UNKNOWN;
}

/* The StatefulSet controller may have deleted the pod before an edit closed the partition again or took a scale-down
 * back, and only a watch shows that. */
static bool may_be_stopping_unseen(const struct facts *facts, const struct replica *replica)
{
    const struct named *entry = named_find(&facts->journal.wave, replica->name);
    bool was_uncovered = facts->journal.wave_by_partition && entry != NULL && text_equal(entry->id, replica->pod->uid);
    return (was_uncovered || removal_find(&facts->journal.reverted, replica->name) != NULL) &&
           facts->view->now_ms - replica->set->live->seen_ms < WATCH_LAG_MS;
}

enum presence presence_of(const struct facts *facts, const struct replica *replica)
{
    const struct pod *pod = replica->pod;
    if (pod == NULL)
        return POD_ABSENT;
    if (is_outside(replica))
        return replica->set->outside->has_roles ? POD_AVAILABLE : POD_UNKNOWN;
    if (pod->terminating || !replica->within_replicas || is_past_partition(replica) ||
        may_be_stopping_unseen(facts, replica))
        return POD_STOPPING;
    if (!facts->trusted || names_have(&facts->view->changed_pods, pod->name))
        return presence_without_engine(facts, pod);
    if (replica->node == NULL)
        return !pod->ready && (!pod->running || !replica->was_member || has_had_time_to_rejoin(facts)) ? POD_DOWN
                                                                                                       : POD_STARTING;
    if (pod->ready)
        return POD_AVAILABLE;
    return readiness_kept_ms(facts, pod) >= UNREADY_MEMBER_MS && has_had_time_to_rejoin(facts) ? POD_DOWN : POD_UNREADY;
}

bool cannot_start(const struct facts *facts, const struct replica *replica)
{
    const struct pod *pod = replica->pod;
    if (pod == NULL)
        return facts->view->now_ms - replica->set->live->seen_ms >= CLAIM_LAG_MS;
    return pod->problem != NULL || replica->suspended ||
           (existed_ms(facts, pod) >= START_MS && (!pod->running || ran_ms(facts, pod) >= START_MS));
}

bool is_crashing(const struct facts *facts, const struct pod *pod)
{
    if (pod->crashing == NULL)
        return false;
    return pod->running ? facts->view->now_ms - pod->running_since_ms < CRASH_MS : pod->problem != NULL;
}

bool stays_down(const struct facts *facts, const struct replica *replica)
{
    const struct pod *pod = replica->pod;
    return pod != NULL &&
           (pod->problem != NULL || (facts->trusted && pod->running && !pod->ready && replica->node == NULL &&
                                     readiness_kept_ms(facts, pod) >= START_MS));
}

bool may_be_needed(const struct facts *facts, const struct replica *replica)
{
    if (replica->was_member || (is_master(replica->roles) && (!facts->trusted || facts->engine->zen1)))
        return true;
    return facts->trusted && holds_shards(replica->roles) && facts->engine->health.color == COLOR_RED;
}

bool is_out_of_service(const struct facts *facts, const struct replica *replica)
{
    const struct pod *pod = replica->pod;
    return replica->node == NULL || pod == NULL || pod->terminating ||
           (!pod->ready && readiness_kept_ms(facts, pod) >= START_MS && has_had_time_to_rejoin(facts));
}

bool has_ready_master(const struct facts *facts)
{
    EACH (replica, facts->replicas) {
        if (is_master(replica->roles) && replica->pod != NULL && replica->pod->ready)
            return true;
    }
    return false;
}

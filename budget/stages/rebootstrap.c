#include "budget/stages/rebootstrap.h"

#include "budget/facts/claims.h"
#include "budget/facts/presence.h"
#include "budget/rules/zen1.h"
#include "budget/stages/restore.h"

/* Returns true if the masters run, and none of them on a disk that has been part of the cluster. */
static bool master_disks_are_empty(const struct facts *facts)
{
    int masters = 0;
    EACH (replica, facts->replicas) {
        if (!is_master(replica->roles))
            continue;
        const struct pod *pod = replica->pod;
        if (pod == NULL || !pod->running || pod->ready || ran_ms(facts, pod) < MINUTE_MS)
            return false;
        /* With no claim that could have been marked, only a pod that has never been Ready is known to have nothing. */
        bool cannot_tell = replica->within_replicas && (replica->claims.count == 0 || has_terminating_claim(replica));
        if (has_marked_claim(replica) ||
            (cannot_tell && (pod->has_crashed || pod->ready_changed_ms > pod->running_since_ms)))
            return false;
        masters++;
    }
    return masters > 0;
}

/* Returns the UUID of another cluster that answers in this very reading, or NULL. */
static const char *formed_unasked(const struct planner *p)
{
    return p->engine->answered && p->engine->uuid_committed ? p->facts->journal.foreign_uuid : NULL;
}

/* One master starts the new cluster alone, since another may hold the old one on a volume that was never marked. One
 * that is to stay is preferred. */
static const struct replica *first_new_master(const struct facts *facts)
{
    const struct replica *first = NULL;
    EACH (replica, facts->replicas) {
        if (replica->within_replicas && is_electable(replica->roles) &&
            (first == NULL || (!is_staying(first) && is_staying(replica))))
            first = replica;
    }
    return first;
}

/* The removal records go too, because their evidence is about the old cluster. A cluster that has formed unasked is
 * recorded in the same write, so that a silent engine is never taken for one that has yet to form. */
static void abandon(struct planner *p)
{
    struct journal *journal = p->journal;
    add_event(p, STEP_WARNING, MESSAGE(EVENT_REBOOTSTRAPPING, .name = journal->uuid));
    report(p, MESSAGE(STATUS_REBOOTSTRAPPING, .name = journal->uuid));
    *journal = (struct journal){
        .counter = journal->counter,
        .distribution = journal->distribution,
        .security = journal->security,
        .uuid = formed_unasked(p),
        .abandoned_uuid = journal->uuid,
        .initial_masters_frozen = formed_unasked(p) == NULL,
        .started = journal->started,
        .credentials = journal->credentials,
        .restart_trigger = journal->restart_trigger,
        .cluster_name = journal->cluster_name,
        .origin = journal->origin,
        .backup = {.repository = journal->backup.repository, .request = journal->backup.request},
        .restore.state = p->spec->restore != NULL ? RESTORE_WAITING : RESTORE_NONE,
    };
    const struct replica *first = first_new_master(p->facts);
    EACH (replica, p->facts->replicas) {
        bool is_initial =
            zen1_applies(p->facts) ? replica->within_replicas && is_master(replica->roles) : replica == first;
        if (journal->uuid == NULL && is_initial)
            names_add(p->arena, &journal->initial_masters, replica->name);
    }
}

/* An engine reads the initial masters only as it starts, and one that has them is enough. Restarting several would let
 * the first give votes to pods that are about to lose an ephemeral volume. The wave's list says which pod is from
 * before. */
static void restart_one_master(struct planner *p)
{
    named_list *wave = &p->journal->wave;
    if (!text_equal(p->view->startup.initial_masters, names_join(p->arena, &p->journal->initial_masters, ",")))
        return;
    EACH (replica, p->facts->replicas) {
        const struct named *old = named_find(wave, replica->name);
        bool is_chosen = wave->count == 0
                             ? is_electable(replica->roles) && names_have(&p->journal->initial_masters, replica->name)
                             : old != NULL && replica->pod != NULL && text_equal(old->id, replica->pod->uid);
        if (is_chosen && propose(p, PROPOSAL(STOP_POD, FOR_REBOOTSTRAP, .replica = replica))) {
            named_set(p->arena, wave, replica->name, replica->pod->uid);
            report(p, MESSAGE(STOPPING_TO_BOOTSTRAP, .replica = replica));
        }
    }
}

void rebootstrap(struct planner *p)
{
    const struct journal *journal = p->journal;
    if (journal->uuid == NULL) {
        if (journal->abandoned_uuid != NULL && !p->halted && !p->engine->answered)
            restart_one_master(p);
        return;
    }
    /* On 6.8 empty masters form a cluster unasked, which halts the planner. */
    if (p->spec->valid && !p->spec->paused && !move_is_under_way(&journal->move) &&
        text_equal(p->spec->rebootstrap, journal->uuid) && !restore_would_bring_old_data(p) &&
        (formed_unasked(p) != NULL || (!p->halted && master_disks_are_empty(p->facts))))
        abandon(p);
}

void rebootstrap_explain(struct planner *p)
{
    const struct facts *facts = p->facts;
    if (p->journal->uuid == NULL)
        return;
    if (!facts->trusted && master_disks_are_empty(facts))
        report(p, MESSAGE(BLOCKER_CLUSTER_LOST));
    else if (!facts->trusted && text_equal(p->spec->rebootstrap, p->journal->uuid) && !has_ready_master(facts))
        report(p, MESSAGE(BLOCKER_MASTERS_NOT_EMPTY));
    EACH (item, p->view->claims) {
        const struct claim *claim = *item;
        const struct replica *replica =
            claim_is_foreign(facts, claim) && !claim->terminating ? find_replica(facts, claim->pod) : NULL;
        if (replica != NULL && is_staying(replica) && replica->replacement == REPLACEMENT_NONE &&
            replica->node == NULL && claim->owner != OWNER_OTHER)
            report(p, MESSAGE(BLOCKER_ON_FOREIGN_CLAIM, .replica = replica, .claim = claim,
                              .detail = claim->cluster_uuid));
    }
}

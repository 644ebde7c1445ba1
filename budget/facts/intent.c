#include "budget/facts/intent.h"

#include "budget/facts/claims.h"
#include "budget/facts/presence.h"

/* A driver that can grow a mounted file system has done so by then. */
#define REMOUNT_MS (3 * MINUTE_MS)

/* No pod restarts for a size that the spec has stopped asking for. */
static bool needs_remount(const struct facts *facts, const struct replica *replica)
{
    if (replica->pod == NULL || replica->set == NULL || replica->set->group == NULL)
        return false;
    EACH (item, replica->claims) {
        const struct claim *claim = *item;
        if (replica->pod->created_ms < claim->remount_since_ms && remount_awaited_ms(facts, claim) >= REMOUNT_MS &&
            claim->capacity < bytes_wanted(replica->set->group, claim->template))
            return true;
    }
    return false;
}

bool needs_restart(const struct replica *replica)
{
    if (!is_staying(replica) || replica->set->group == NULL)
        return false;
    if (replica->pod == NULL)
        return !has_current_template(replica->set);
    return replica->pod->revision != replica->set->group->revision || replica->needs_remount ||
           replica->pod->old_certificates;
}

bool has_begun_to_leave(const struct journal *journal, const struct replica *replica)
{
    return journal_excludes(journal, replica->name) || text_equal(journal->retiring_master, replica->name);
}

bool stays_excluded(const struct journal *journal, const struct replica *replica)
{
    return replica->presence == POD_STOPPING && replica->pod->ephemeral && journal_excludes(journal, replica->name);
}

bool may_replace_members(const struct facts *facts)
{
    return facts->spec->max_unavailable > 0 || is_waived(facts, WAIVE_MAX_UNAVAILABLE);
}

static bool is_requested(const struct spec *spec, const char *pod, const char *uid)
{
    EACH (request, spec->replacements) {
        if (text_equal(request->pod, pod) && text_equal(request->uid, uid))
            return true;
    }
    return false;
}

static const struct claim *claim_to_replace(const struct spec *spec, const struct replica *replica)
{
    bool stranded = spec->lost_node_ms > 0 && replica->pod != NULL && replica->pod->unschedulable;
    EACH (item, replica->claims) {
        const struct claim *claim = *item;
        if (claim->owner != OWNER_OTHER && (is_requested(spec, replica->name, claim->uid) ||
                                            (stranded && claim->node_deleted_ms >= spec->lost_node_ms)))
            return claim;
    }
    return NULL;
}

/* A claim that someone else has deleted would go with the pod's next restart, so that pod is drained and rebuilt too. A
 * replica that is to be scaled down anyway is rebuilt only if it is down, because others may have to leave before it.
 */
static bool is_to_be_replaced(const struct spec *spec, const struct replica *replica)
{
    if (!spec->valid || !replica->within_replicas || is_outside(replica) ||
        (!is_staying(replica) && replica->node != NULL) || replica->set->live->deployment)
        return false;
    return replica->claim_to_replace != NULL || has_terminating_claim(replica) ||
           (replica->set->live->claims.count == 0 && replica->pod != NULL &&
            is_requested(spec, replica->name, replica->pod->uid));
}

/* Members take turns, after any scale-down, since each drain needs the others' room. A pod that is down need not wait.
 */
static void assign_replacements(struct facts *facts)
{
    struct replica *next = NULL;
    bool busy = false;
    EACH (replica, facts->replicas) {
        busy |= is_to_be_scaled_down(replica);
        if (!is_to_be_replaced(facts->spec, replica) || move_only_follows(&facts->journal.move))
            continue;
        bool begun = has_terminating_claim(replica);
        busy |= begun;
        replica->replacement = begun || replica->node == NULL ? REPLACEMENT_DUE : REPLACEMENT_QUEUED;
        if (replica->replacement == REPLACEMENT_QUEUED &&
            (next == NULL || has_begun_to_leave(&facts->journal, replica)))
            next = replica;
    }
    if (next != NULL && !busy && may_replace_members(facts))
        next->replacement = REPLACEMENT_DUE;
}

static enum intent intent_if_staying(const struct replica *replica)
{
    if (replica->replacement != REPLACEMENT_NONE)
        return INTENT_REPLACE;
    if (replica->suspended)
        return INTENT_SUSPEND;
    if (needs_restart(replica))
        return INTENT_RESTART;
    return replica->was_member ? INTENT_KEEP : INTENT_ADD;
}

void intent_assign(struct facts *facts)
{
    EACH (replica, facts->replicas) {
        const struct pod *pod = replica->pod;
        if (!replica->within_replicas || replica->ordinal < replica->set->wanted_first ||
            replica->ordinal >= replica->set->wanted_end)
            replica->intent = INTENT_REMOVE;
        replica->suspended =
            names_have(&facts->spec->suspended, replica->name) && (pod == NULL || text_equal(pod->name, replica->name));
        replica->needs_remount = needs_remount(facts, replica);
        replica->claim_to_replace = claim_to_replace(facts->spec, replica);
    }
    assign_replacements(facts);
    EACH (replica, facts->replicas) {
        if (is_staying(replica))
            replica->intent = intent_if_staying(replica);
        replica->loses_volume =
            replica->claims.count > 0 && (replica->replacement == REPLACEMENT_DUE || has_terminating_claim(replica));
    }
}

#include "budget/facts/intent.h"

#include "budget/facts/claims.h"
#include "budget/facts/migration.h"
#include "budget/facts/presence.h"
#include "budget/facts/surge.h"

/* A driver that can grow a mounted file system has done so by then. */
#define REMOUNT_MS (3 * MINUTE_MS)

/* No pod restarts for a size that the spec has stopped asking for. */
static bool needs_remount(const struct facts *facts, const struct replica *replica)
{
    if (replica->pod == NULL || replica->set == NULL || replica->set->group == NULL)
        return false;
    EACH (item, replica->claims) {
        const struct claim *claim = *item;
        const struct group *group = replica->set->group;
        if (replica->pod->created_ms < claim->remount_since_ms && remount_awaited_ms(facts, claim) >= REMOUNT_MS &&
            (claim->capacity < bytes_required(group, claim->template) || claim->capacity < group->scale.storage_max))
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

static bool is_requested(const struct spec *spec, const char *pod, const char *uid)
{
    EACH (request, spec->replacements) {
        if (text_equal(request->pod, pod) && text_equal(request->uid, uid))
            return true;
    }
    return false;
}

/* Returns the taint that says that a host is going away, unless the pod's group tolerates it. */
static const char *taint_of(const struct facts *facts, const struct replica *replica, uint32_t taints)
{
    const struct group *group = taints != 0 && replica->pod != NULL ? find_group(facts, replica->pod->group) : NULL;
    taints &= group != NULL ? ~group->tolerated_taints : UINT32_MAX;
    return taints != 0 ? facts->spec->vacate_taints.items[__builtin_ctz(taints)] : NULL;
}

/* A pod that was evicted before Drover saw the taint cannot be scheduled again, and then only its claim has a host. The
 * view may show the old pod beside the claim that has been made for the next. */
static const char *taint_of_claim(const struct facts *facts, const struct replica *replica, const struct claim *claim)
{
    if (replica->pod == NULL || claim->locality != VOLUME_LOCAL || claim->owner == OWNER_OTHER ||
        (replica->pod->terminating && !claim->terminating) ||
        claim->created_ms - replica->pod->created_ms > CLAIM_TO_POD_MS)
        return NULL;
    return taint_of(facts, replica, replica->pod->unschedulable ? claim->host_taints : replica->pod->host_taints);
}

static const char *host_taint(const struct facts *facts, const struct replica *replica)
{
    const struct pod *pod = replica->pod;
    const char *taint = pod != NULL && pod->ephemeral && !pod->terminating && roles_keep_state(pod->roles)
                            ? taint_of(facts, replica, pod->host_taints)
                            : NULL;
    EACH (claim, replica->claims)
        taint = text_or(taint, taint_of_claim(facts, replica, *claim));
    return taint;
}

bool may_be_tied_to_tainted_host(const struct replica *replica)
{
    /* A claim that the user has made shows only once Drover has adopted it. */
    if (replica->pod != NULL && replica->pod->host_taints != 0 && replica->within_replicas &&
        replica->claims.count < replica->set->live->claims.count)
        return true;
    EACH (claim, replica->claims) {
        if (replica->pod != NULL && replica->pod->host_taints != 0 && (*claim)->locality == VOLUME_UNKNOWN)
            return true;
    }
    return false;
}

static const struct claim *claim_to_replace(const struct facts *facts, const struct replica *replica)
{
    const struct spec *spec = facts->spec;
    bool stranded = spec->lost_node_ms > 0 && replica->pod != NULL && replica->pod->unschedulable;
    EACH (item, replica->claims) {
        const struct claim *claim = *item;
        if (claim->owner != OWNER_OTHER && (is_requested(spec, replica->name, claim->uid) ||
                                            (stranded && claim->node_deleted_ms >= spec->lost_node_ms) ||
                                            taint_of_claim(facts, replica, claim) != NULL))
            return claim;
    }
    return NULL;
}

/* A claim that someone else has deleted would go with the pod's next restart, so that pod is drained and rebuilt too.
 */
static bool asks_to_be_rebuilt(const struct facts *facts, const struct replica *replica)
{
    if (!facts->spec->valid || !replica->within_replicas || is_outside(replica) || replica->set->live->deployment ||
        move_only_follows(&facts->journal.move))
        return false;
    return replica->claim_to_replace != NULL || has_terminating_claim(replica) || replica->host_taint != NULL ||
           (replica->set->live->claims.count == 0 && replica->pod != NULL &&
            is_requested(facts->spec, replica->name, replica->pod->uid));
}

/* One that has begun goes on. Otherwise the set with the extra pod is first. */
static int rank_of_turn(const struct facts *facts, const struct replica *replica)
{
    bool has_begun = has_begun_to_leave(&facts->journal, replica) || is_steered(&facts->journal, replica);
    return 2 * has_begun + (replica->set == facts->surge_set);
}

static bool may_begin(const struct facts *facts, const struct replica *replica)
{
    const struct replica *extra = surge_replica(facts);
    return may_go_without_surge(facts) || is_out_of_service(facts, replica) ||
           (extra != NULL && extra->set == replica->set &&
            (is_available(extra) || has_begun_to_leave(&facts->journal, replica)));
}

/* Members take turns, after any scale-down, since each drain needs the others' room. A pod that is down need not wait.
 * One that is to be scaled down anyway is rebuilt only if it is down, because others may have to leave before it. */
static void assign_replacements(struct facts *facts)
{
    struct replica *next = NULL;
    bool busy = false;
    EACH (replica, facts->replicas) {
        busy |= is_to_be_scaled_down(replica);
        if (!replica->asks_to_be_rebuilt || (!is_staying(replica) && replica->node != NULL))
            continue;
        bool begun = has_terminating_claim(replica);
        busy |= begun;
        replica->replacement = begun || replica->node == NULL ? REPLACEMENT_DUE : REPLACEMENT_QUEUED;
        if (replica->replacement == REPLACEMENT_QUEUED &&
            (next == NULL || rank_of_turn(facts, replica) > rank_of_turn(facts, next)))
            next = replica;
    }
    if (next != NULL && !busy && may_begin(facts, next))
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
        replica->host_taint = host_taint(facts, replica);
        replica->claim_to_replace = claim_to_replace(facts, replica);
        replica->asks_to_be_rebuilt = asks_to_be_rebuilt(facts, replica);
    }
    surge_assign(facts);
    EACH (replica, facts->replicas) {
        const struct pod *pod = replica->pod;
        if (!replica->within_replicas || replica->ordinal < replica->set->wanted_first ||
            replica->ordinal >= replica->set->wanted_end)
            replica->intent = INTENT_REMOVE;
        replica->suspended =
            names_have(&facts->spec->suspended, replica->name) && (pod == NULL || text_equal(pod->name, replica->name));
        replica->needs_remount = needs_remount(facts, replica);
    }
    assign_replacements(facts);
    EACH (replica, facts->replicas) {
        if (is_staying(replica))
            replica->intent = intent_if_staying(replica);
        replica->loses_volume =
            replica->claims.count > 0 && (replica->replacement == REPLACEMENT_DUE || has_terminating_claim(replica));
    }
}

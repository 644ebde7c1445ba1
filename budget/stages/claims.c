#include "budget/stages/claims.h"

#include "budget/facts/claims.h"

/* A claim waits this long for its pod to join, so that one write gives it both its owner and the UUID. */
#define CLAIM_OWNER_DELAY_MS (15 * SECOND_MS)

static bool owner_is_wrong(const struct planner *p, const struct claim *claim)
{
    return claim->owner == (p->spec->keep_claims ? OWNER_US : OWNER_NONE);
}

/* With this mark, the same manifest brings a restored cluster back after a deletion, and is not refused for its
 * restore. */
static bool lacks_restored_mark(const struct planner *p, const struct claim *claim)
{
    return p->journal->restore.state == RESTORE_DONE && p->journal->restore.snapshot != NULL && claim->restored == NULL;
}

/* Returns the replica whose pod uses the claim, or NULL if there is none or the claim is not Drover's to mark. */
static const struct replica *user_of(struct planner *p, const struct claim *claim)
{
    if (claim->terminating || claim_is_foreign(p->facts, claim))
        return NULL;
    const struct replica *replica = find_replica(p->facts, claim->pod);
    return replica != NULL && replica->within_replicas ? replica : NULL;
}

bool claims_are_marked(struct planner *p)
{
    EACH (item, p->view->claims) {
        if (((*item)->cluster_uuid == NULL || owner_is_wrong(p, *item) || lacks_restored_mark(p, *item)) &&
            user_of(p, *item) != NULL)
            return false;
    }
    return true;
}

/* A claim that has no version yet gets one only in the course of a change, so that an idle cluster stays Ready. */
static bool lacks_version(const struct planner *p, const struct claim *claim, const struct pod *pod)
{
    return version_compare(claim->version, pod->version) < 0 && (claim->version.major != 0 || !p->view->was_ready);
}

void claims_mark(struct planner *p)
{
    EACH (item, p->view->claims) {
        const struct claim *claim = *item;
        const struct replica *replica = user_of(p, claim);
        if (replica == NULL)
            continue;
        bool own = !p->spec->keep_claims && claim->owner == OWNER_NONE &&
                   (claim->cluster_uuid != NULL || p->view->now_ms - claim->created_ms >= CLAIM_OWNER_DELAY_MS);
        bool joined =
            replica->node != NULL && replica->pod != NULL && replica->pod->running && replica->presence != POD_UNKNOWN;
        if (joined && (claim->cluster_uuid == NULL || owner_is_wrong(p, claim) ||
                       lacks_version(p, claim, replica->pod) || lacks_restored_mark(p, claim))) {
            struct step *step = add_step(p, STEP_MARK_CLAIM, claim->name);
            step->text = p->journal->uuid;
            step->version = replica->pod->version;
            step->restored = lacks_restored_mark(p, claim) ? p->journal->restore.snapshot : NULL;
        } else if (own) {
            add_step(p, STEP_MARK_CLAIM, claim->name);
        }
    }
}

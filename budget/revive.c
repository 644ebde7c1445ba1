/* Brings back the StatefulSets of pods that hold data but have no set: after the resource was deleted and applied again
 * over kept claims, or after someone deleted a set. Each comes back under its old name with every pod that it had, and
 * is then matched like any other. */
#include "budget/planner.h"
#include "crd/names.h"

struct remnant {
    const char *name;
    const struct group *group;
    int first, end;
    uint64_t storage_shape; /* or 0 if only pods are left */
    int64_t created_ms;
};
typedef LIST(struct remnant) remnant_list;

static bool has_set(const struct planner *p, const char *name)
{
    EACH (set, p->view->sets) {
        if (text_equal((*set)->name, name))
            return true;
    }
    return false;
}

static bool is_kept(const struct planner *p, const struct claim *claim)
{
    return claim->cluster_uuid != NULL && !claim->terminating && claim->owner != OWNER_OTHER &&
           !text_equal(claim->cluster_uuid, p->journal->abandoned_uuid);
}

/* After a rebootstrap there may be two clusters' claims. The masters' latest has the one that lives. */
static const char *uuid_on_claims(const struct planner *p)
{
    const struct claim *best = NULL;
    bool best_votes = false;
    EACH (item, p->view->claims) {
        const struct claim *claim = *item;
        const struct group *group = find_group(p, claim->group);
        bool votes = group != NULL && is_master(group->roles);
        if (!is_kept(p, claim) || (group == NULL && !has_set(p, claim->set)))
            continue;
        if (best == NULL || (votes != best_votes ? votes : claim->created_ms > best->created_ms)) {
            best = claim;
            best_votes = votes;
        }
    }
    return best != NULL ? best->cluster_uuid : NULL;
}

/* Claims that were kept from an earlier resource of this name, or whose resource lost its status. */
void revive_adopt_claims(struct planner *p)
{
    const char *uuid = p->journal->uuid == NULL && p->spec->valid ? uuid_on_claims(p) : NULL;
    if (uuid == NULL && (p->journal->counter > 0 || !p->spec->valid))
        return;
    if (uuid != NULL)
        identity_record_uuid(p, uuid);
    int used = 0;
    EACH (item, p->view->claims) {
        const struct claim *claim = *item;
        if (!is_kept(p, claim) || (uuid != NULL && is_foreign(p, claim)))
            continue;
        if (uuid != NULL)
            named_set(p->arena, &p->journal->members, claim->pod, "");
        if (find_group(p, claim->group) != NULL || has_set(p, claim->set))
            used++;
        else
            notice(p, STEP_WARNING, "ClaimUnused", "Claim %s may hold data. To use it, put group %s back in the spec",
                   claim->name, claim->group);
    }
    if (uuid != NULL)
        notice(p, STEP_NOTICE, "ClaimsReused",
               "Cluster %s comes back with the data on %d kept %s. For an empty cluster, delete this resource and then "
               "what `drover status` lists as left behind",
               uuid, used, used == 1 ? "claim" : "claims");
}

static void add_pod(struct planner *p, remnant_list *remnants, const char *pod, struct remnant found)
{
    if (found.group == NULL || has_set(p, found.name) || removal_find(p->journal, pod) != NULL)
        return;
    found.first = name_ordinal(pod);
    found.end = found.first + 1;
    EACH (known, *remnants) {
        if (!text_equal(known->name, found.name))
            continue;
        known->first = found.first < known->first ? found.first : known->first;
        known->end = found.end > known->end ? found.end : known->end;
        known->created_ms = found.created_ms < known->created_ms ? found.created_ms : known->created_ms;
        return;
    }
    *LIST_ADD(p->arena, *remnants) = found;
}

/* Not one that a removal left behind beside the group's present set. */
static bool is_missed(struct planner *p, const struct claim *claim)
{
    if (named_find(&p->journal->members, claim->pod) != NULL || find_slot(p, claim->pod) != NULL)
        return true;
    return !group_has_set(p, claim->group) && claim->cluster_uuid != NULL && p->journal->removals.count == 0;
}

static remnant_list find_remnants(struct planner *p)
{
    remnant_list remnants = {0};
    EACH (item, p->view->claims) {
        const struct claim *claim = *item;
        if (!has_set(p, claim->set) && !claim->terminating && !is_foreign(p, claim) && is_missed(p, claim))
            add_pod(p, &remnants, claim->pod,
                    (struct remnant){claim->set, find_group(p, claim->group), .storage_shape = claim->storage_shape,
                                     .created_ms = claim->created_ms});
    }
    EACH (item, p->view->pods) {
        const struct pod *pod = *item;
        if (!pod->terminating && pod->ordinal >= 0 && !has_set(p, pod->set))
            add_pod(p, &remnants, pod->name,
                    (struct remnant){pod->set, find_group(p, pod->group), .created_ms = pod->created_ms});
    }
    return remnants;
}

/* A group's older sets were being drained, and go on with that. */
static bool is_latest(const struct planner *p, const remnant_list *remnants, const struct remnant *remnant)
{
    EACH (other, *remnants) {
        if (other != remnant && other->group == remnant->group && other->created_ms > remnant->created_ms)
            return false;
    }
    EACH (set, p->view->sets) {
        if (text_equal((*set)->group, remnant->group->name) && (*set)->created_ms > remnant->created_ms)
            return false;
    }
    return true;
}

static void revive(struct planner *p, const struct remnant *remnant, uint64_t storage_shape)
{
    int replicas = remnant->end - remnant->first;
    write_template(p, remnant->name, remnant->group, remnant->first, replicas)->storage_shape = storage_shape;
    named_set(p->arena, &p->plan.new_sets, remnant->name, remnant->group->name);
    p->revived_masters += is_master(remnant->group->roles) ? replicas : 0;
    say(p, PHASE_APPLYING, "Growing", "Bringing %s back on its kept volumes", remnant->name);
}

/* A pod that looked for its data elsewhere would seem empty, and its claim be deleted. */
static bool would_hide_data(struct planner *p, const remnant_list *remnants)
{
    EACH (remnant, *remnants) {
        if (remnant->storage_shape == 0 || !roles_keep_state(remnant->group->roles) ||
            layout_of(remnant->storage_shape) == layout_of(remnant->group->storage_shape))
            continue;
        say(p, PHASE_INVALID, "Invalid",
            "spec.nodeSets[%d]: the kept claims of %s were made with other claim names or another data path. Put "
            "those back until the cluster runs, or delete the claims",
            (int)(remnant->group - p->spec->groups.items), remnant->name);
        return true;
    }
    return false;
}

bool revive_sets(struct planner *p)
{
    bool any = false;
    remnant_list remnants = find_remnants(p);
    if (would_hide_data(p, &remnants)) {
        p->halted = true;
        return true;
    }
    for (int older = 0; older <= 1; older++) {
        EACH (remnant, remnants) {
            if (remnant->group->deployment || is_latest(p, &remnants, remnant) == older)
                continue;
            uint64_t shape = remnant->storage_shape;
            revive(p, remnant, older ? layout_of(shape != 0 ? shape : remnant->group->storage_shape) : shape);
            any = true;
        }
    }
    return any;
}

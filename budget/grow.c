/* Creates StatefulSets, writes their templates and adds pods. None of this waits for the cluster's health. */
#include "budget/planner.h"
#include "crd/names.h"

static struct objection object_to_claims(struct planner *p, const char *pod)
{
    EACH (item, p->view->claims) {
        const struct claim *claim = *item;
        if (!text_equal(claim->pod, pod))
            continue;
        if (claim->terminating || claim->owner == OWNER_OTHER)
            return object(p, "WaitingForClaim", "Data: %s is added once its old claim %s has been deleted", pod,
                          claim->name);
        if (claim->cluster_uuid != NULL && !text_equal(claim->cluster_uuid, p->journal->uuid))
            return object(p, "ForeignClaim",
                          "Data: claim %s holds cluster %s, which is not this one. Delete it, or give the group "
                          "another name, so that %s can be added",
                          claim->name, claim->cluster_uuid, pod);
    }
    return NO_OBJECTION;
}

static struct objection object_to_pod(struct planner *p, const struct lane *lane, const char *pod)
{
    const struct release *release = release_find(p->journal, pod);
    if (release != NULL && !release_is_revertible(p, release))
        return object(p, "WaitingForClaim", "Data: %s is added once its old storage has been deleted", pod);
    if (is_master(lane->roles) && p->journal->uuid == NULL && !names_have(&p->journal->initial_masters, pod))
        return object(p, NULL, "added once the cluster has formed");
    bool missed = release == NULL && named_find(&p->journal->members, pod) != NULL; /* its set was deleted */
    if (is_master(lane->roles) && !missed && !zen1_may_add_master(p))
        return object(p, NULL, "added after the one before it");
    return object_to_claims(p, pod);
}

bool is_wanting(const struct lane *lane)
{
    return lane->end < lane->wanted_end || (lane->first > lane->wanted_first && lane->wanted_end > lane->wanted_first);
}

static bool add_pod(struct planner *p, struct lane *lane)
{
    bool upwards = lane->end < lane->wanted_end;
    const char *pod = name_of_pod(p->arena, lane->name, upwards ? lane->end : lane->first - 1);
    struct objection objection = object_to_pod(p, lane, pod);
    if (objection.reason != NULL)
        say(p, text_equal(objection.reason, "ForeignClaim") ? PHASE_STALLED : PHASE_APPLYING, objection.reason, "%s",
            objection.message);
    if (objection.message != NULL)
        return false;
    release_revert(p, pod);
    if (upwards)
        lane->end++;
    else
        lane->first--;
    return true;
}

/* A set that someone deleted comes back with every pod that it had, since those may hold data. */
static void reclaim_pods(struct planner *p, struct lane *lane)
{
    names had = {0};
    EACH (member, p->journal->members)
        names_add(p->arena, &had, member->name);
    EACH (pod, p->view->pods)
        names_add(p->arena, &had, (*pod)->name);
    EACH (pod, had) {
        if (lane_of_pod(p, *pod) != lane || object_to_pod(p, lane, *pod).message != NULL)
            continue;
        int ordinal = name_ordinal(*pod);
        lane->first = ordinal < lane->first ? ordinal : lane->first;
        lane->end = ordinal >= lane->end ? ordinal + 1 : lane->end;
    }
}

/* New masters on a new version could be elected, and then refuse the old nodes. */
static bool may_create(struct planner *p, const struct lane *lane)
{
    EACH (member, p->journal->members) {
        if (lane_of_pod(p, member->name) == lane)
            return true;
    }
    return !is_master(lane->roles) || versions_object(p, lane).reason == NULL;
}

/* One pod to each wanting set in turn, so that none starves while the surge is scarce. */
static void share_surge(struct planner *p, bool *closed)
{
    int room = surge_room(p);
    for (bool added = true; added && room > 0;) {
        added = false;
        EACH (lane, p->lanes) {
            bool *is_closed = &closed[lane - p->lanes.items];
            if (room == 0 || *is_closed || !is_wanting(lane))
                continue;
            *is_closed = !add_pod(p, lane);
            added |= !*is_closed;
            room -= !*is_closed;
        }
    }
}

static bool has_config(const struct planner *p, const struct lane *lane)
{
    EACH (item, p->view->parts) {
        const struct part *part = *item;
        if (part->revision == lane->group->revision && text_equal(part->set, lane->name) && !part->altered)
            return true;
    }
    return false;
}

static bool template_is_due(struct planner *p, const struct lane *lane)
{
    if (lane->set == NULL || lane->group == NULL || lane->set->terminating ||
        lane->set->revision == lane->group->revision)
        return false;
    if (p->journal->initial_masters_frozen && is_master(lane->group->roles) && !is_master(lane->set->roles))
        return false;
    return version_compare(lane->set->version, p->spec->version) >= 0 || versions_object(p, lane).reason == NULL;
}

static void write_lane(struct planner *p, const struct lane *lane, bool due)
{
    const struct set *set = lane->set;
    bool template = due && lane->group != NULL;
    int partition = template ? partition_for_template(p, lane) : ON_DELETE;
    /* An apply cannot take away the partition that a patch has set. */
    if (template && set != NULL && set->partition != ON_DELETE && partition == ON_DELETE) {
        partition_write(p, lane, ON_DELETE);
        return;
    }
    /* Admission looks at pods, so it would object only after the first had been stopped. */
    if (template && p->journal->uuid != NULL)
        *add_step(p, STEP_TRY_TEMPLATE, NULL) =
            (struct step){STEP_TRY_TEMPLATE, lane->name, .group = lane->group, .is_check = true};
    bool current = template || (lane->group != NULL && set != NULL && set->revision == lane->group->revision);
    if (current && !has_config(p, lane))
        add_step(p, STEP_WRITE_CONFIG, lane->name)->group = lane->group;

    int replicas = lane->end - lane->first;
    if (!template && (set == NULL || replicas == set->replicas))
        return;
    struct step *step = add_step(p, template ? STEP_WRITE_SET : STEP_SCALE, lane->name);
    step->group = lane->group;
    step->replicas = replicas;
    step->first_ordinal = lane->first;
    step->partition = partition;
    if (set == NULL)
        named_set(p->arena, &p->plan.new_sets, lane->name, lane->group->name);
    if (set != NULL && template)
        say(p, PHASE_APPLYING, "Restarting", "Updating the template of %s", lane->name);
    else
        say(p, PHASE_APPLYING, "Growing", "Growing %s to %d pods", lane->name, replicas);
}

void grow(struct planner *p)
{
    bool *closed = ARENA_ARRAY(p->arena, bool, p->lanes.count);
    bool *template = ARENA_ARRAY(p->arena, bool, p->lanes.count);
    for (int i = 0; i < p->lanes.count; i++) {
        struct lane *lane = &p->lanes.items[i];
        template[i] = lane->set == NULL ? may_create(p, lane) : template_is_due(p, lane);
        closed[i] = lane->set == NULL ? !template[i] : lane->set->terminating;
        if (lane->set == NULL && template[i])
            reclaim_pods(p, lane);
        /* A pod that is added now would come from the old template. */
        closed[i] |= template[i] && lane->set != NULL && lane->set->partition != ON_DELETE &&
                     partition_for_template(p, lane) == ON_DELETE;
        if (template[i])
            lane->roles = lane->group->roles;
    }
    share_surge(p, closed);
    for (int i = 0; i < p->lanes.count; i++)
        write_lane(p, &p->lanes.items[i], template[i]);
}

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
        if (is_foreign(p, claim))
            return object(p, "ForeignClaim",
                          "Data: claim %s holds cluster %s, which is not this one. Delete it, or give the group "
                          "another name, so that %s can be added",
                          claim->name, claim->cluster_uuid, pod);
    }
    return NO_OBJECTION;
}

static struct objection object_to_pod(struct planner *p, const struct lane *lane, const char *pod)
{
    const struct removal *release = removal_find(p->journal, pod);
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

/* A successor waits for its group's turn in an upgrade. So do new masters, who could be elected and then refuse the old
 * nodes. */
static bool may_create(struct planner *p, const struct lane *lane)
{
    EACH (member, p->journal->members) {
        if (lane_of_pod(p, member->name) == lane)
            return true;
    }
    return (!is_master(lane->roles) && !group_has_set(p, lane->group->name)) || versions_object(p, lane).reason == NULL;
}

/* While every master is leaving, a new one comes first: the last cannot go without it, and so cannot make room for it.
 */
static struct lane *heir_of_masters(struct planner *p, const bool *closed)
{
    EACH (slot, p->slots) {
        if (slot->placed && !slot->leaving && is_electable(slot->roles))
            return NULL;
    }
    EACH (lane, p->lanes) {
        if (!closed[lane - p->lanes.items] && is_wanting(lane) && is_electable(lane->roles))
            return lane;
    }
    return NULL;
}

/* One pod to each wanting set in turn, so that none starves while the surge is scarce. */
static void share_surge(struct planner *p, bool *closed)
{
    int room = surge_room(p);
    struct lane *heir = room > 0 ? heir_of_masters(p, closed) : NULL;
    if (heir != NULL)
        room -= add_pod(p, heir);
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

static void write_config_if_missing(struct planner *p, const char *set, const struct group *group)
{
    EACH (item, p->view->set_objects) {
        const struct set_object *part = *item;
        if (part->revision == group->revision && text_equal(part->set, set) && !part->altered)
            return;
    }
    add_step(p, STEP_WRITE_CONFIG, set)->group = group;
}

struct step *add_scale(struct planner *p, const char *set, int first, int replicas)
{
    struct step *step = add_step(p, STEP_SCALE, set);
    step->first_ordinal = first;
    step->replicas = replicas;
    return step;
}

static bool template_is_due(struct planner *p, const struct lane *lane)
{
    if (lane->set == NULL || lane->group == NULL || lane->set->terminating || is_ecks(lane->set) ||
        lane->set->revision == lane->group->revision)
        return false;
    if (p->journal->initial_masters_frozen && is_master(lane->group->roles) && !is_master(lane->set->roles))
        return false;
    return !versions_hold_back(p, lane->set, lane);
}

/* Before its template is written, because an apply cannot take away the partition that a patch has set. */
static bool must_drop_partition(const struct planner *p, const struct lane *lane)
{
    return lane->set != NULL && lane->set->partition != ON_DELETE && partition_for_template(p, lane) == ON_DELETE;
}

struct step *write_template(struct planner *p, const char *set, const struct group *group, int first, int replicas)
{
    /* Admission looks at pods, so it would object only after the first had been stopped. */
    if (p->journal->uuid != NULL && !p->spec->skips_dry_run)
        *add_step(p, STEP_TRY_TEMPLATE, NULL) = (struct step){STEP_TRY_TEMPLATE, set, .group = group, .is_check = true};
    write_config_if_missing(p, set, group);
    struct step *step = add_step(p, STEP_WRITE_SET, set);
    step->group = group;
    step->first_ordinal = first;
    step->replicas = replicas;
    step->partition = ON_DELETE;
    return step;
}

static void write_lane(struct planner *p, const struct lane *lane, bool due)
{
    const struct set *set = lane->set;
    int replicas = lane->end - lane->first;
    if (due && must_drop_partition(p, lane)) {
        partition_write(p, lane, ON_DELETE);
        return;
    }
    if (due) {
        write_template(p, lane->name, lane->group, lane->first, replicas)->partition = partition_for_template(p, lane);
    } else {
        if (lane->group != NULL && set != NULL && set->revision == lane->group->revision)
            write_config_if_missing(p, lane->name, lane->group);
        if (set == NULL || replicas == set->replicas)
            return;
        add_scale(p, lane->name, lane->first, replicas);
    }
    if (set == NULL)
        named_set(p->arena, &p->plan.new_sets, lane->name, lane->group->name);
    if (set != NULL && due)
        say(p, PHASE_APPLYING, "Restarting", "Updating the template of %s", lane->name);
    else
        say(p, PHASE_APPLYING, "Growing", "Growing %s to %d pods", lane->name, replicas);
    if (p->journal->uuid != NULL && replicas > (set != NULL ? set->replicas : 0))
        notice(p, STEP_NOTICE, "Growing", "Growing %s to %d pods", lane->name, replicas);
}

/* A pod made from the old template would have to move its data, if it cannot be restarted onto the new one. */
bool grows_only_in_turn(const struct planner *p, const struct lane *lane)
{
    const struct set *set = lane->set;
    if (set == NULL)
        return true;
    return lane->group != NULL && set->revision != lane->group->revision && p->journal->uuid != NULL &&
           (p->spec->max_unavailable == 0 || is_ecks(set) || (set->ephemeral && roles_keep_state(set->roles)));
}

void grow(struct planner *p)
{
    bool *closed = ARENA_ARRAY(p->arena, bool, p->lanes.count);
    bool *template = ARENA_ARRAY(p->arena, bool, p->lanes.count);
    for (int i = 0; i < p->lanes.count; i++) {
        struct lane *lane = &p->lanes.items[i];
        template[i] = lane->set == NULL ? may_create(p, lane) : template_is_due(p, lane);
        closed[i] = (lane->set != NULL && lane->set->terminating) || (!template[i] && grows_only_in_turn(p, lane));
        /* A pod that is added now would come from the old template, or shift the others past the partition. */
        closed[i] |= template[i] ? must_drop_partition(p, lane) : partition_is_in_the_way(lane);
        if (template[i])
            lane->roles = lane->group->roles;
    }
    share_surge(p, closed);
    for (int i = 0; i < p->lanes.count; i++)
        write_lane(p, &p->lanes.items[i], template[i]);
}

/* The Quorum rule, counted over all groups from the committed voting configuration. */
#include "budget/planner.h"

/* A bootstrap puts this in the configuration for an initial master that has not joined yet. */
#define PLACEHOLDER_PREFIX "{bootstrap-placeholder}-"

static bool is_stopping(const struct slot *slot)
{
    return slot->chosen || slot->doomed || (slot->pod != NULL && (slot->pod->terminating || !slot->placed));
}

static struct objection object_to_company(struct planner *p, const struct slot *slot)
{
    EACH (other, p->slots) {
        if (other == slot || !is_master(other->roles))
            continue;
        /* A master that we stopped counts until it is back, unless this one is down anyway. */
        bool awaited = slot->node != NULL && !other->available && named_find(&p->journal->wave, other->name) != NULL;
        if (is_stopping(other) || awaited)
            return object(p, "Quorum", "Quorum: one master stops at a time, so %s waits: %s", slot->name,
                          other->chosen ? "another goes first" : why_unavailable(p, other));
    }
    return NO_OBJECTION;
}

static bool votes(const struct planner *p, const struct slot *slot)
{
    if (p->engine->zen1)
        return is_master(slot->roles);
    return node_id_of(p, slot) != NULL && names_have(&p->engine->voters, node_id_of(p, slot));
}

static bool majority_stays(const struct planner *p, const struct slot *slot)
{
    int live = 0;
    bool electable = false;
    EACH (other, p->slots) {
        if (other == slot || !other->available || other->chosen)
            continue;
        live += votes(p, other);
        electable |= is_electable(other->roles);
    }
    if (p->engine->zen1)
        return electable && zen1_minimum_in_effect(p) > 0 && live >= zen1_minimum_in_effect(p);
    return electable && 2 * live > p->engine->voters.count && !p->engine->voters_changing;
}

static struct objection object_to_minority(struct planner *p, const struct slot *slot)
{
    const char *cause = "the voting configuration has yet to settle";
    EACH (other, p->slots) {
        if (other != slot && is_master(other->roles) && !other->available)
            cause = why_unavailable(p, other);
    }
    return object(p, "Quorum", "Quorum: without %s too few masters could vote: %s", slot->name, cause);
}

bool quorum_outlives_any_master(const struct planner *p)
{
    EACH (slot, p->slots) {
        if (is_master(slot->roles) && !majority_stays(p, slot))
            return false;
    }
    return true;
}

/* With one or two masters, or one that can be elected, there is no majority to wait for. */
static bool has_no_spare_master(const struct planner *p, const struct slot *slot)
{
    int masters = 0;
    int electable = 0;
    EACH (other, p->slots) {
        if (!is_master(other->roles))
            continue;
        if (other != slot && !other->available)
            return false;
        masters++;
        electable += is_electable(other->roles);
    }
    return masters <= 2 || (electable == 1 && is_electable(slot->roles));
}

struct objection quorum_objects_to_stop(struct planner *p, const struct slot *slot, bool *downtime)
{
    if (!is_master(slot->roles))
        return NO_OBJECTION;
    if (is_waived(p, WAIVE_QUORUM)) {
        *downtime = slot->node != NULL && !majority_stays(p, slot);
        return NO_OBJECTION;
    }
    struct objection objection = object_to_company(p, slot);
    if (objection.reason != NULL || slot->node == NULL || majority_stays(p, slot))
        return objection;
    if (p->journal->retiring_master != NULL || !has_no_spare_master(p, slot))
        return object_to_minority(p, slot);
    *downtime = true;
    return NO_OBJECTION;
}

/* A voter that is no pod's known ID: a master that joined and left while Drover was not looking. */
static const char *unknown_voter(const struct planner *p)
{
    EACH (voter, p->engine->voters) {
        bool known = text_starts(*voter, PLACEHOLDER_PREFIX);
        EACH (member, p->journal->members)
            known |= text_equal(member->id, *voter);
        EACH (node, p->engine->nodes)
            known |= text_equal(node->id, *voter);
        if (!known)
            return *voter;
    }
    return NULL;
}

/* Before 7.8 the engine refuses an exclusion that matches no member. */
static bool can_exclude_absent_voter(const struct planner *p)
{
    const struct slot *master = p->slot_of_node[p->engine->master];
    return p->journal->distribution != DISTRIBUTION_ELASTICSEARCH || master == NULL || master->pod == NULL ||
           version_at_least(master->pod->version, 7, 8);
}

/* It leaves with no exclusion. One that is starting could join, and be given a vote, on its way out. */
static struct objection object_to_absentee(struct planner *p, const struct slot *slot)
{
    if (!is_stuck(p, slot))
        return object(p, "Quorum", "Quorum: a master leaves once it has joined or failed: %s",
                      why_unavailable(p, slot));
    return !votes(p, slot) || majority_stays(p, slot) ? NO_OBJECTION : object_to_minority(p, slot);
}

static void end_retirement(struct planner *p)
{
    if (p->engine->voting_excluded.count == 0 && p->engine->metadata.voter == NULL) {
        p->journal->retiring_master = NULL;
        return;
    }
    add_step(p, STEP_CLEAR_VOTERS, NULL);
    say(p, PHASE_APPLYING, "CleaningUp", "Clearing the voting exclusion of %s", p->journal->retiring_master);
}

/* A master whose drain was called off must not keep the turn, and on 6.8 no master is added while one retires. */
void quorum_call_back(struct planner *p)
{
    const struct slot *slot = p->journal->retiring_master != NULL ? find_slot(p, p->journal->retiring_master) : NULL;
    if (slot != NULL && slot->placed && !slot->draining)
        end_retirement(p);
}

/* The view shows a pod that has gone, or is going, and its set makes the next one a master. That may have a vote by
 * now, and the engine takes none from a node that is no master. */
static bool may_be_back_as_master(const struct slot *slot)
{
    return !is_master(slot->roles) && is_master(slot->lane->roles) && slot->pod != NULL &&
           (slot->pod->terminating || (slot->node != NULL && !text_equal(slot->node->address, slot->pod->address)));
}

/* Adds the step that takes the vote away, when that is what is missing. */
struct objection quorum_objects_to_removal(struct planner *p, const struct slot *slot)
{
    if (may_be_back_as_master(slot))
        return object(p, "Quorum", "Quorum: %s comes back as a master, and leaves after that", slot->name);
    if (!is_master(slot->roles))
        return NO_OBJECTION;
    const char *retiring = p->journal->retiring_master;
    if (retiring != NULL && !text_equal(retiring, slot->name))
        return object(p, "Quorum", "Quorum: one master leaves at a time, and %s is first", retiring);
    struct objection objection = object_to_company(p, slot);
    if (objection.reason != NULL)
        return objection;
    bool heir = false;
    EACH (other, p->slots)
        heir |= other != slot && other->available && is_electable(other->roles);
    if (!heir)
        return object_to_minority(p, slot);

    if (p->engine->zen1) {
        EACH (other, p->slots) {
            if (slot->joined && is_master(other->roles) && !other->joined)
                return object(p, "Quorum", "Quorum: %s leaves once the new master has joined: %s", slot->name,
                              why_unavailable(p, other));
        }
        p->journal->retiring_master = slot->name;
        return zen1_is_settled(p) && majority_stays(p, slot) ? NO_OBJECTION : object_to_minority(p, slot);
    }
    if (slot->node == NULL && !can_exclude_absent_voter(p))
        return object_to_absentee(p, slot);

    /* Even a master with no vote is excluded, because the engine could give it one at any moment. */
    const char *id = node_id_of(p, slot) != NULL ? node_id_of(p, slot) : unknown_voter(p);
    if (retiring == NULL || !names_have(&p->engine->voting_excluded, text_or(id, slot->name))) {
        p->journal->retiring_master = slot->name;
        add_step(p, STEP_EXCLUDE_VOTER, slot->name)->text = id;
        notice(p, STEP_NOTICE, "Quorum", "Took the vote from master %s", slot->name);
        return object(p, "Quorum", "Taking the vote from master %s, which is to leave", slot->name);
    }
    if ((id != NULL && names_have(&p->engine->voters, id)) || is_elected(p, slot))
        return object(p, "Quorum", "Quorum: waiting for master %s to give up its vote", slot->name);
    return slot->node == NULL || majority_stays(p, slot) ? NO_OBJECTION : object_to_minority(p, slot);
}

/* The engine gives the new node the old one's vote, so only a live voter has to hand its own over first. */
struct objection quorum_objects_to_replacement(struct planner *p, const struct slot *slot)
{
    if (!is_master(slot->roles))
        return NO_OBJECTION;
    int masters = 0;
    EACH (other, p->slots)
        masters += is_master(other->roles);
    if (masters < (p->engine->zen1 ? 3 : 2))
        return object(p, "Quorum", "Quorum: the cluster would not outlive the volume of %s. Add masters first",
                      slot->name);
    if (slot->node != NULL && !p->engine->zen1)
        return quorum_objects_to_removal(p, slot);
    struct objection objection = slot->node != NULL ? object_to_company(p, slot) : NO_OBJECTION;
    if (objection.reason == NULL && (!majority_stays(p, slot) || (p->engine->zen1 && !zen1_is_settled(p))))
        return object_to_minority(p, slot);
    return objection;
}

static bool is_next_to_go(const struct slot *slot)
{
    const struct lane *lane = slot->lane;
    return slot->replacing ||
           (slot->leaving && slot->ordinal == (slot->ordinal >= lane->wanted_end ? lane->end - 1 : lane->first));
}

void quorum_tidy(struct planner *p)
{
    const char *name = p->journal->retiring_master;
    if (name == NULL)
        return;
    const struct slot *slot = find_slot(p, name);
    bool gone = slot == NULL && !is_member(p, name);
    /* While halted it is not going anywhere, and the cluster is safer with its vote. */
    bool staying = slot != NULL && slot->placed && (p->halted || !is_next_to_go(slot));
    if (gone || staying)
        end_retirement(p);
}

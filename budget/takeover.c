/* Takes a running cluster over from ECK. Its objects have been labelled by then, so its pods are merely outdated. */
#include "budget/planner.h"

#include <string.h>

void takeover_begin(struct planner *p)
{
    if (p->journal->counter > 0 || !p->spec->valid || p->spec->handover.uuid == NULL)
        return;
    /* Claims that Drover has marked know better than an annotation that may be from before a rebootstrap. */
    bool ecks = p->journal->uuid == NULL;
    EACH (set, p->view->sets)
        ecks |= is_ecks(*set);
    if (!ecks)
        return;
    p->journal->takeover = TAKEOVER_BEGUN;
    identity_record_uuid(p, text_or(p->journal->uuid, p->spec->handover.uuid));
    /* A pod that is down now may hold the only copy of something. */
    EACH (claim, p->view->claims) {
        if ((*claim)->bound)
            named_set(p->arena, &p->journal->members, (*claim)->pod, "");
    }
    notice(p, STEP_NOTICE, "TakingOver", "Taking cluster %s over from ECK", p->journal->uuid);
}

/* An apply would leave ECK's fields in the template, and new claims would lack Drover's labels. So the set is created
 * again, as for larger claims, once the engine has been seen to accept Drover. */
void takeover_recreate(struct planner *p)
{
    EACH (lane, p->lanes) {
        const struct set *set = lane->set;
        if (!is_ecks(set) || lane->group == NULL || !set->observed || set->terminating ||
            p->journal->takeover == TAKEOVER_BEGUN || versions_hold_back(p, set, lane))
            continue;
        write_template(p, lane->name, lane->group, set->first_ordinal, set->replicas)->kind = STEP_SAVE_SET;
        add_step(p, STEP_ORPHAN_SET, lane->name);
        say(p, PHASE_APPLYING, "TakingOver", "Recreating %s with Drover's template. Its pods stay", lane->name);
        return;
    }
}

/* ECK writes these to the transient layer. Once the journal calls them ours, they go as ours do. */
static void adopt_settings(struct planner *p)
{
    struct journal *journal = p->journal;
    for (char *rest = arena_string(p->arena, p->engine->exclude[LAYER_TRANSIENT]); rest != NULL;) {
        const char *entry = strsep(&rest, ",");
        if (text_equal(entry, "none_excluded") || lane_of_pod(p, entry) != NULL)
            names_add(p->arena, &journal->excluded[LAYER_TRANSIENT], entry);
    }
    if (text_equal(p->engine->enable[LAYER_TRANSIENT], "primaries"))
        journal->hold = (struct hold){.active = true, .layer = LAYER_TRANSIENT};
}

static void clear_leftovers(struct planner *p)
{
    if (p->halted || !p->engine->recovered)
        return;
    if (p->engine->voting_excluded.count > 0) {
        add_step(p, STEP_CLEAR_VOTERS, NULL);
        return;
    }
    const struct slot *master = p->slot_of_node[p->engine->master];
    if (master != NULL && version_at_least(version_of(master), 8, 3))
        add_step(p, STEP_CLEAR_DESIRED_NODES, NULL)->is_check = true;
    adopt_settings(p);
    p->journal->takeover = TAKEOVER_ROLLING;
    notice(p, STEP_NOTICE, "TakingOver", "The cluster answers to Drover, and its pods restart next");
}

/* The preStop hook of ECK's pods files a record and waits for it. A node is not Ready again while it has one. */
static bool awaits_its_record(const struct planner *p, const char *node_id)
{
    EACH (slot, p->slots) {
        if (slot->node != NULL && text_equal(slot->node->id, node_id))
            return slot->pod != NULL && slot->pod->terminating;
    }
    return false;
}

void takeover_tidy(struct planner *p)
{
    if (p->journal->takeover == TAKEOVER_BEGUN) {
        clear_leftovers(p);
        say(p, PHASE_APPLYING, "TakingOver", "Clearing what ECK left in the engine");
        return;
    }
    bool over =
        p->journal->takeover == TAKEOVER_ROLLING && p->engine->shutdowns_known && p->engine->shutdowns.count == 0;
    EACH (id, p->engine->shutdowns) {
        if (!awaits_its_record(p, *id))
            add_step(p, STEP_CLEAR_SHUTDOWN, *id);
    }
    EACH (slot, p->slots)
        over &= slot->pod != NULL ? slot->pod->revision != 0 : !is_ecks(slot->lane->set);
    if (over)
        p->journal->takeover = TAKEOVER_NONE;
}

#include "budget/stages/takeover.h"

#include "budget/stages/ready.h"
#include "budget/stages/sets.h"
#include "budget/stages/wave.h"

#include <string.h>

void takeover_recreate(struct planner *p)
{
    if (wave_holds_allocation(p))
        return;
    EACH (set, p->facts->sets) {
        const struct set *live = set->live;
        if (!is_made_by_eck(live) || set->group == NULL || !live->observed || live->terminating ||
            p->journal->takeover == TAKEOVER_BEGUN || !may_write_template(p, set, set))
            continue;
        write_template(p, set->name, set->group, live->first_ordinal, live->replicas)->kind = STEP_SAVE_SET;
        add_step(p, STEP_ORPHAN_SET, set->name);
        report(p, MESSAGE(STATUS_TAKING_SET_OVER, .name = set->name));
        return;
    }
}

/* ECK writes these to the transient layer. Once the journal calls them ours, they go as ours do. */
static void adopt_settings(struct planner *p)
{
    struct journal *journal = p->journal;
    for (char *rest = arena_string(p->arena, p->engine->exclude[LAYER_TRANSIENT]); rest != NULL;) {
        const char *entry = strsep(&rest, ",");
        if (text_equal(entry, "none_excluded") || set_of_pod(p->facts, entry) != NULL)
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
    const struct replica *master = elected_master(p->facts);
    if (master != NULL && version_at_least(version_of(master), 8, 3))
        add_step(p, STEP_CLEAR_DESIRED_NODES, NULL)->is_check = true;
    adopt_settings(p);
    p->journal->takeover = TAKEOVER_ROLLING;
    add_event(p, STEP_NOTICE, MESSAGE(EVENT_TAKEOVER_ROLLING));
}

/* The preStop hook of ECK's pods files a record and waits for it. A node is not Ready again while it has one. */
static bool awaits_its_record(const struct planner *p, const char *node_id)
{
    EACH (replica, p->facts->replicas) {
        if (replica->node != NULL && text_equal(replica->node->id, node_id))
            return replica->pod != NULL && replica->pod->terminating;
    }
    return false;
}

void takeover_tidy(struct planner *p)
{
    if (p->journal->takeover == TAKEOVER_BEGUN) {
        clear_leftovers(p);
        report(p, MESSAGE(STATUS_CLEARING_ECK));
        return;
    }
    bool over =
        p->journal->takeover == TAKEOVER_ROLLING && p->engine->shutdowns_known && p->engine->shutdowns.count == 0;
    EACH (id, p->engine->shutdowns) {
        if (!awaits_its_record(p, *id))
            add_step(p, STEP_CLEAR_SHUTDOWN, *id);
    }
    EACH (replica, p->facts->replicas)
        over &= replica->pod != NULL ? replica->pod->revision != 0 : !is_made_by_eck(replica->set->live);
    if (over)
        p->journal->takeover = TAKEOVER_NONE;
}

void takeover_announce(struct planner *p)
{
    if (p->facts->takeover_begun)
        add_event(p, STEP_NOTICE, MESSAGE(EVENT_TAKEOVER_BEGUN));
}

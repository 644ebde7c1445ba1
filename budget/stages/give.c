#include "budget/stages/give.h"

#include "budget/facts/move.h"
#include "budget/stages/claims.h"
#include "budget/stages/own_claims.h"
#include "budget/stages/partition.h"
#include "budget/stages/recreate.h"
#include "budget/stages/removals.h"
#include "budget/stages/sets.h"
#include "budget/stages/shrink.h"
#include "budget/stages/startup.h"
#include "budget/stages/sweep.h"

static void keep_objects(struct planner *p)
{
    if (!p->halted && !recreate_sets(p) && !removals_void(p)) {
        EACH (set, p->view->sets) {
            const struct group *group = find_group(p->facts, (*set)->group);
            if (group != NULL && group->revision == (*set)->revision && (*set)->replicas > 0)
                write_config_if_missing(p, (*set)->name, group);
        }
        sweep_sets(p);
        own_claims_adopt(p);
        claims_mark(p);
        if (p->view->sets.count + p->view->pods.count + p->journal->removals.count == 0)
            sweep_set_objects(p);
    }
    if (p->view->sets.count + p->plan.new_sets.count > 0)
        startup_write(p);
}

static void explain(struct planner *p)
{
    const struct move_record *move = &p->journal->move;
    const struct other_side *other = &p->view->other;
    bool is_external = move_is_external(p->spec, p->journal);
    if (move->state == MOVE_RECALLING && is_external && p->facts->trusted && move_is_noted_by_other(p->facts))
        report(p, MESSAGE(BLOCKER_RECALL_EXTERNAL));
    else if (move->state == MOVE_RECALLING)
        report(p, MESSAGE(BLOCKER_RECALL));
    else if (move_other_was_deleted(p->facts) && move->pods > 0)
        report(p, MESSAGE(BLOCKER_OTHER_DELETED));
    else if (!move->is_source && other->exists && other->state == MOVE_NONE && move->pods > 0)
        report(p, MESSAGE(BLOCKER_CONSENT_LOST));
    if (!p->facts->trusted && move->pods > 0)
        report(p, MESSAGE(BLOCKER_NO_MASTER));
    EACH (replica, p->facts->replicas) {
        if (p->facts->trusted && !is_outside(replica) && !is_available(replica))
            report(p, MESSAGE(BLOCKER_POD, .waits_for = replica));
    }
    report(p, MESSAGE(STATUS_GIVING, .have = move->pods));
}

void give(struct planner *p)
{
    /* Which pods the sets want depends on the engine, so it is read first. */
    if (!ask(p, DEPTH_MEMBERS))
        return;
    keep_objects(p);
    if (!is_decided(p))
        partition_keep(p);
    if (!p->halted && !is_decided(p) && (p->facts->trusted || move_has_lost_sight(p->facts)))
        removals_finish(p);
    if (!p->halted && !is_decided(p) && p->facts->trusted)
        shrink_for_move(p);
    explain(p);
}

#include "budget/stages/ready.h"

#include "budget/facts/identity.h"
#include "budget/facts/intent.h"
#include "budget/facts/move.h"
#include "budget/facts/routing.h"
#include "budget/rules/zen1.h"
#include "budget/stages/claims.h"
#include "budget/stages/expand.h"
#include "budget/stages/links.h"
#include "budget/stages/own_claims.h"
#include "budget/stages/sweep.h"

bool has_something_to_undo(const struct journal *journal)
{
    return journal->excluded[LAYER_TRANSIENT].count > 0 || journal->excluded[LAYER_PERSISTENT].count > 0 ||
           journal->retiring_master != NULL ||
           journal->removals.count + journal->replacements.count + journal->reverted.count > 0 ||
           migration_is_recorded(&journal->migration) || journal->hold.active || journal->wave_deadline_ms != 0 ||
           journal->initial_masters.count > 0 || journal->hibernated.count > 0 || journal->takeover != TAKEOVER_NONE ||
           journal->foreign_uuid != NULL || move_is_under_way(&journal->move) ||
           journal->move.excluded[LAYER_TRANSIENT].count + journal->move.excluded[LAYER_PERSISTENT].count > 0;
}

bool looks_done(struct planner *p)
{
    const struct facts *facts = p->facts;
    if (p->journal->uuid == NULL || has_something_to_undo(p->journal) || is_restoring(p->journal) ||
        facts->replicas.count != facts->wanted)
        return false;
    EACH (set, facts->sets) {
        if (!has_current_template(set))
            return false;
    }
    EACH (replica, facts->replicas) {
        const struct pod *pod = replica->pod;
        if (replica->intent != INTENT_KEEP || pod == NULL || !pod->ready || pod->terminating)
            return false;
    }
    return claims_are_marked(p) && own_claims_are_adopted(p) && zen1_is_current(facts, p->granted) &&
           expand_is_done(p) && links_are_current(p);
}

static void declare_ready(struct planner *p)
{
    sweep_set_objects(p);
    EACH (replica, p->facts->replicas) {
        if (may_be_tied_to_tainted_host(replica))
            report(p, MESSAGE(BLOCKER_VOLUME_UNKNOWN, .replica = replica));
    }
    if (p->view->unfinished.reason != NULL)
        report(p,
               MESSAGE(STATUS_UNFINISHED, .name = p->view->unfinished.reason, .detail = p->view->unfinished.message));
    /* Shards that start in a Ready cluster are the user's doing, such as a new index. */
    if (!p->view->was_ready && shards_are_coming_back(p->facts, p->journal->wave_ended_ms)) {
        p->plan.wake = p->engine->health.initializing > 0 ? WAKE_RECOVERED : WAKE_NEVER;
        report(p, MESSAGE(STATUS_RECOVERING));
    }
    if (p->plan.reports.count == 0)
        report(p, MESSAGE(STATUS_READY));
}

bool rest(struct planner *p)
{
    if (!p->view->was_ready || p->engine->asked > DEPTH_HEALTH || !looks_done(p) ||
        p->view->checked_pods != identity_hash_pods(p->view))
        return false;
    if (!ask(p, DEPTH_HEALTH))
        return true;
    bool may_have_outside_node =
        p->engine->health.nodes > p->facts->wanted && move_expects_outside_nodes(p->spec, p->journal);
    if (!p->engine->answered || p->engine->health.nodes < p->facts->wanted || may_have_outside_node)
        return false;
    declare_ready(p);
    return true;
}

void conclude(struct planner *p)
{
    EACH (replica, p->facts->replicas) {
        if (is_available(replica))
            continue;
        report(p, MESSAGE(BLOCKER_POD, .waits_for = replica));
        if (replica->node == NULL && replica->pod != NULL && replica->pod->running && p->plan.wake == WAKE_NEVER) {
            p->plan.wake = WAKE_NODES;
            p->plan.wake_nodes = p->engine->nodes.count + 1;
        }
    }
    if (!is_decided(p) && looks_done(p))
        declare_ready(p);
}

/* The order of the planner's stages. Once one has added steps the rest wait, and the next pass looks again. */
#include "budget/plan.h"

#include "budget/explain/causes.h"
#include "budget/explain/status.h"
#include "budget/facts/identity.h"
#include "budget/facts/move.h"
#include "budget/facts/snapshots.h"
#include "budget/facts/survey.h"
#include "budget/guard/seal.h"
#include "budget/rules/zen1.h"
#include "budget/stages/archived.h"
#include "budget/stages/autoscale.h"
#include "budget/stages/backup.h"
#include "budget/stages/bootstrap.h"
#include "budget/stages/checks.h"
#include "budget/stages/claims.h"
#include "budget/stages/deletion.h"
#include "budget/stages/disks.h"
#include "budget/stages/disruption.h"
#include "budget/stages/expand.h"
#include "budget/stages/give.h"
#include "budget/stages/grow.h"
#include "budget/stages/handover.h"
#include "budget/stages/hibernate.h"
#include "budget/stages/join.h"
#include "budget/stages/links.h"
#include "budget/stages/operations.h"
#include "budget/stages/own_claims.h"
#include "budget/stages/partition.h"
#include "budget/stages/ready.h"
#include "budget/stages/rebalancing.h"
#include "budget/stages/rebootstrap.h"
#include "budget/stages/recreate.h"
#include "budget/stages/removals.h"
#include "budget/stages/repair.h"
#include "budget/stages/replace.h"
#include "budget/stages/restart.h"
#include "budget/stages/restore.h"
#include "budget/stages/retirement.h"
#include "budget/stages/shrink.h"
#include "budget/stages/startup.h"
#include "budget/stages/sweep.h"
#include "budget/stages/take.h"
#include "budget/stages/takeover.h"
#include "budget/stages/upgrade.h"
#include "budget/stages/wave.h"
#include "budget/stages/zen1.h"

enum runs { UNLESS_HALTED, EVEN_IF_PAUSED, ALWAYS };

struct stage {
    void (*run)(struct planner *p);
    enum runs runs;
};

/* These need no engine to answer. */
static const struct stage OBJECT_STAGES[] = {
    {partition_keep, ALWAYS},
    {expand_templates, UNLESS_HALTED},
    {takeover_recreate, UNLESS_HALTED},
    {links_record_credentials, EVEN_IF_PAUSED},
    {links_delete_stale_credentials, EVEN_IF_PAUSED},
    {startup_suspend, EVEN_IF_PAUSED},
    {0},
};

/* These finish or undo what Drover has set in the engine. */
static const struct stage SETTINGS_STAGES[] = {
    {takeover_tidy, ALWAYS},
    {wave_follow, ALWAYS},
    {rebalancing_follow, ALWAYS},
    {retirement_follow, ALWAYS},
    {zen1_keep_minimum, ALWAYS},
    {links_set_remotes, EVEN_IF_PAUSED},
    {0},
};

/* These come before any pod is stopped, so that a snapshot that is due is taken between two waves. */
static const struct stage SNAPSHOT_STAGES[] = {{restore_report, UNLESS_HALTED}, {backup_begin, ALWAYS}, {0}};

/* These propose to stop pods and delete claims. */
static const struct stage POD_STAGES[] = {
    {upgrade_report_deprecations, UNLESS_HALTED},
    {repair_templates, UNLESS_HALTED},
    {repair, UNLESS_HALTED},
    {removals_finish, UNLESS_HALTED},
    {take_end, UNLESS_HALTED},
    {shrink, UNLESS_HALTED},
    {replace, UNLESS_HALTED},
    {restart, UNLESS_HALTED},
    {wave_close_if_empty, UNLESS_HALTED},
    {0},
};

/* These run when there is no engine to ask. BEFORE_BOOTSTRAP_STAGES also need that no master has ever started. */
static const struct stage BEFORE_BOOTSTRAP_STAGES[] = {
    {removals_finish, UNLESS_HALTED}, {shrink_without_engine, UNLESS_HALTED}, {0}};
static const struct stage NO_ENGINE_STAGES[] = {{repair_templates, UNLESS_HALTED}, {repair, UNLESS_HALTED}, {0}};

static void run_stages(struct planner *p, const struct stage *stages)
{
    for (const struct stage *stage = stages; stage->run != NULL && !is_decided(p); stage++) {
        if (stage->runs == ALWAYS || (stage->runs == EVEN_IF_PAUSED ? p->may_write : !p->halted))
            stage->run(p);
    }
}

/* These steps do not depend on each other's effect, so they all go into one plan. */
static void add_objects(struct planner *p)
{
    bootstrap_choose_masters(p);
    zen1_bridge_upgrade(p);
    if (!p->halted && !recreate_sets(p)) {
        /* This comes first, because a refusal here means that the group needs a successor. */
        expand_claims(p);
        disks_grow(p);
        if (!removals_void(p) && !deletion_clear_unbound_claims(p))
            grow(p);
        sweep_sets(p);
        own_claims_adopt(p);
        claims_mark(p);
    } else if (p->spec->paused && p->may_write) {
        claims_mark(p);
    }
    startup_write(p);
}

static void change_with_engine(struct planner *p)
{
    /* A cluster without TLS may ignore the login, so only a node of this resource's shows that it may use the cluster
     * behind its seeds. */
    if (p->engine->through_other_side && !(p->journal->security && p->spec->http_tls) &&
        move_is_external(p->spec, p->journal)) {
        EACH (replica, p->facts->replicas)
            report(p, MESSAGE(is_outside(replica) ? MESSAGE_NONE : BLOCKER_POD, .waits_for = replica));
        report(p, MESSAGE(BLOCKER_NEEDS_OWN_NODE));
        return;
    }
    run_stages(p, SETTINGS_STAGES);
    run_stages(p, SNAPSHOT_STAGES);
    if (p->halted || is_decided(p) || p->journal->takeover == TAKEOVER_BEGUN)
        return;
    run_stages(p, POD_STAGES);
    conclude(p);
}

static void change_without_engine(struct planner *p)
{
    rebootstrap(p);
    if (p->halted || is_decided(p))
        return;
    if (is_before_bootstrap(p->facts))
        run_stages(p, BEFORE_BOOTSTRAP_STAGES);
    run_stages(p, NO_ENGINE_STAGES);
    bootstrap_explain_silence(p);
    if (!is_decided(p) && upgrade_needs_snapshot(p->facts, p->journal))
        add_hint(p, MESSAGE(HINT_UPGRADE_SNAPSHOT));
}

static void change(struct planner *p)
{
    /* Growing never waits for the engine, except while it may be forming, a wave's deadline is running, or only the
     * engine shows the other side of a move. */
    bool engine_first = p->journal->uuid == NULL || p->journal->initial_masters.count > 0 ||
                        p->journal->wave_deadline_ms != 0 ||
                        (p->journal->move.state == MOVE_TAKING && move_is_external(p->spec, p->journal));
    /* A disruption budget is written only after a reading. */
    engine_first |= disruption_holds_evictions(p, CLASS_ANY);
    if (engine_first && p->view->pods.count > 0 && !ask(p, DEPTH_MEMBERS))
        return;

    if (!p->halted && autoscale(p))
        return;
    add_objects(p);
    run_stages(p, OBJECT_STAGES);
    if (is_decided(p) || (!p->halted && !backup_is_due(p) && rest(p)))
        return;

    bool only_reports = p->halted && !has_something_to_undo(p->journal) && !zen1_applies(p->facts) &&
                        !backup_is_due(p) && p->view->checked_pods == identity_hash_pods(p->view) &&
                        (!p->may_write || (claims_are_marked(p) && links_are_current(p)));
    if (!ask(p, only_reports ? DEPTH_HEALTH : DEPTH_MEMBERS))
        return;
    if (p->facts->trusted)
        change_with_engine(p);
    else
        change_without_engine(p);
    if (is_decided(p) || p->halted)
        return;
    rebootstrap_explain(p);
    expand_explain(p);
}

/* Returns false if the status is final, so that no cause is to be added to it. */
static bool decide(struct planner *p)
{
    if (handover_advance(p))
        return false;
    if (p->journal->move.state == MOVE_LEFT) {
        report(p, MESSAGE(STATUS_MOVED));
        return false;
    }
    handover_check(p);
    if (p->journal->move.state == MOVE_ASKING && p->spec->valid)
        return false;
    checks_run(p);
    restore_follow(p);
    if (!move_only_follows(&p->journal->move))
        backup_follow(p);
    p->may_write = !p->halted;
    if (p->spec->paused && (p->spec->hibernate || !looks_done(p)))
        halt(p, MESSAGE(BLOCKER_PAUSED));
    recreate_announce_claims(p);
    takeover_announce(p);
    deletion_disown(p);
    if (is_decided(p) || expand_finish_recreation(p))
        return false;
    if (move_only_follows(&p->journal->move)) {
        give(p);
        return false;
    }
    if (!hibernate(p))
        change(p);
    take_explain(p);
    if (!p->halted)
        replace_explain(p);
    return true;
}

struct plan plan_next(struct arena *arena, const struct view *view)
{
    const struct facts *facts = survey(arena, view);
    struct planner p = {.arena = arena, .facts = facts, .view = view, .spec = facts->spec, .engine = &view->engine};
    p.plan.journal = journal_copy(arena, &facts->journal);
    p.plan.checked_pods = facts->trusted ? identity_hash_pods(view) : view->checked_pods;
    p.journal = &p.plan.journal;
    p.guard = guard_new(arena, facts, &p.plan);
    p.granted = &p.guard.granted;
    /* Nothing is stored for a refused resource, because its first journal would make it an existing cluster. */
    bool refused = deletion_refuses_namespace(&p) || join_refuses(&p);
    if (refused)
        p.plan.journal = journal_copy(arena, &view->journal);

    bool may_have_causes = !refused && decide(&p);
    status_choose(&p.plan);
    if (p.plan.need == DEPTH_NONE && may_have_causes)
        causes_add_hints(arena, facts, p.granted, &p.plan);
    if (p.plan.need == DEPTH_NONE && !refused) {
        startup_end_bootstrap(&p);
        disruption_follow(&p);
        archived_clear(&p);
        rebalancing_report_progress(&p);
        upgrade_warn_of_release_order(&p);
        operations_list(&p);
    }
    if (p.plan.need != DEPTH_NONE)
        return (struct plan){.need = p.plan.need, .question = p.plan.question, .phase = p.plan.phase};
    guard_seal(&p.guard);
    status_write_text(arena, facts, &p.plan);
    return p.plan;
}

/* The order of the planner's stages. A pass takes at most one risky step, and the next pass looks again. */
#include "budget/groups.h"
#include "budget/planner.h"

/* Whether a stage has asked for more of the engine, or has added steps whose effect must be seen first. */
static bool is_decided(const struct planner *p)
{
    return p->plan.need != DEPTH_NONE || p->plan.steps.count > 0;
}

static void halt_if_invalid(struct planner *p)
{
    int errors = 0;
    const struct finding *first = NULL;
    EACH (finding, p->spec->findings) {
        if (finding->severity == SEVERITY_ERROR && errors++ == 0)
            first = finding;
    }
    if (first != NULL) {
        const char *more = errors > 1 ? arena_printf(p->arena, " (and %d more)", errors - 1) : "";
        say(p, PHASE_INVALID, "Invalid", "%s: %s%s", first->path, first->message, more);
    }
    if (p->view->failure != NULL)
        say(p, PHASE_STALLED, p->view->failure_kind == FAILURE_NAME_IN_USE ? "NameInUse" : "WriteFailed", "%s",
            p->view->failure);
    p->halted = !p->spec->valid || p->view->failure != NULL;
}

static bool has_something_to_undo(const struct journal *journal)
{
    return journal->excluded[LAYER_TRANSIENT].count > 0 || journal->excluded[LAYER_PERSISTENT].count > 0 ||
           journal->retiring_master != NULL || journal->removals.count > 0 || journal->hold.active ||
           journal->wave_deadline_ms != 0 || journal->initial_masters.count > 0 || journal->hibernated.count > 0 ||
           journal->takeover != TAKEOVER_NONE;
}

/* Whether Kubernetes alone shows nothing left to do. */
static bool looks_done(struct planner *p)
{
    if (p->journal->uuid == NULL || has_something_to_undo(p->journal) || p->slots.count != p->wanted)
        return false;
    EACH (lane, p->lanes) {
        if (lane->set == NULL || lane->group == NULL || lane->set->revision != lane->group->revision)
            return false;
    }
    EACH (slot, p->slots) {
        const struct pod *pod = slot->pod;
        if (!slot->placed || slot->leaving || !slot->joined || pod == NULL || !pod->ready || pod->terminating ||
            is_outdated(slot) || slot->condemned || pod->old_certificates)
            return false;
    }
    return identity_claims_are_marked(p) && own_claims_are_adopted(p) && zen1_is_settled(p) && expand_is_done(p) &&
           links_are_settled(p);
}

static void declare_ready(struct planner *p)
{
    sweep_parts(p);
    if (p->view->unfinished.reason != NULL)
        say(p, PHASE_APPLYING, p->view->unfinished.reason, "%s", p->view->unfinished.message);
    /* Shards that start in a Ready cluster are the user's doing, such as a new index. */
    if (!p->view->was_ready && shards_are_coming_back(p)) {
        p->recovering = true;
        p->plan.wake = p->engine->health.initializing > 0 ? WAKE_RECOVERED : WAKE_NEVER;
        say(p, PHASE_APPLYING, "Recovering", "Waiting for shards to recover");
    }
    if (p->plan.reason != NULL)
        return;
    p->plan.phase = PHASE_READY;
    p->plan.reason = "Ready";
    p->plan.message = "Every pod runs the current spec";
}

/* An idle cluster costs one health request. Before it turns Ready, the engine's settings and state are read too. */
static bool rest(struct planner *p)
{
    if (!p->view->was_ready || p->engine->asked > DEPTH_HEALTH || !looks_done(p))
        return false;
    if (!ask(p, DEPTH_HEALTH))
        return true;
    if (!p->engine->answered || p->engine->health.nodes < p->wanted)
        return false;
    declare_ready(p);
    return true;
}

static void conclude(struct planner *p)
{
    EACH (slot, p->slots) {
        if (slot->available)
            continue;
        say(p, PHASE_APPLYING, "WaitingForPod", "Waiting: %s", why_unavailable(p, slot));
        if (slot->node == NULL && slot->pod != NULL && slot->pod->running && p->plan.wake == WAKE_NEVER) {
            p->plan.wake = WAKE_NODES;
            p->plan.wake_nodes = p->engine->nodes.count + 1;
        }
    }
    if (!is_decided(p) && looks_done(p))
        declare_ready(p);
}

static void change_with_engine(struct planner *p)
{
    takeover_tidy(p);
    if (!is_decided(p))
        wave_follow(p);
    if (!is_decided(p))
        quorum_tidy(p);
    if (!is_decided(p))
        zen1_keep_minimum(p);
    if (!is_decided(p) && !links_are_settled(p))
        links_set_remotes(p);
    if (p->halted || is_decided(p) || p->journal->takeover == TAKEOVER_BEGUN)
        return;
    repair_templates(p);
    if (!is_decided(p))
        repair(p);
    if (!is_decided(p))
        releases_finish(p);
    if (!is_decided(p))
        shrink(p);
    if (!is_decided(p))
        replace(p);
    if (!is_decided(p))
        restart(p);
    if (!is_decided(p))
        wave_close_if_empty(p);
    conclude(p);
}

static void change_without_engine(struct planner *p)
{
    rebootstrap(p);
    if (p->halted || is_decided(p))
        return;
    if (is_unborn(p)) {
        releases_finish(p);
        if (!is_decided(p))
            shrink_unborn(p);
    }
    if (!is_decided(p))
        repair_templates(p);
    if (!is_decided(p))
        repair(p);
    identity_explain_silence(p);
}

/* All that needs no engine to answer. */
static void change_objects(struct planner *p)
{
    identity_bootstrap(p);
    if (!p->halted && !revive_sets(p)) {
        /* First, because a refusal here means that the group needs a successor. */
        expand_claims(p);
        releases_void(p);
        if (!deletion_clear_unbound_claims(p))
            grow(p);
        sweep_sets(p);
        own_claims_adopt(p);
        identity_mark_claims(p);
    } else if (p->spec->paused && p->may_write) {
        identity_mark_claims(p);
    }
    startup_write(p);
    if (!is_decided(p))
        partition_keep(p);
    if (!is_decided(p) && !p->halted)
        expand_templates(p);
    if (!is_decided(p) && !p->halted)
        takeover_recreate(p);
    if (!is_decided(p) && p->may_write)
        links_record_grants(p);
    if (!is_decided(p) && p->may_write)
        links_delete_stale_grants(p);
    if (!is_decided(p))
        startup_suspend(p);
}

static void change(struct planner *p)
{
    /* Growing never waits for the engine, except while it may be forming or a wave's deadline is running. */
    bool engine_first =
        p->journal->uuid == NULL || p->journal->initial_masters.count > 0 || p->journal->wave_deadline_ms != 0;
    if (engine_first && p->view->pods.count > 0 && !ask(p, DEPTH_MEMBERS))
        return;
    change_objects(p);
    if (is_decided(p) || (!p->halted && rest(p)))
        return;

    bool only_reports = p->halted && !has_something_to_undo(p->journal) && !zen1_applies(p) &&
                        (!p->may_write || (identity_claims_are_marked(p) && links_are_settled(p)));
    if (!ask(p, only_reports ? DEPTH_HEALTH : DEPTH_MEMBERS))
        return;
    if (p->trusted)
        change_with_engine(p);
    else
        change_without_engine(p);
    if (is_decided(p) || p->halted)
        return;
    rebootstrap_explain(p);
    expand_explain(p);
}

static void decide(struct planner *p)
{
    halt_if_invalid(p);
    if (deletion_refuses_namespace(p))
        return;
    identity_learn(p);
    survey(p);
    versions_check(p);
    groups_check(p);
    p->may_write = !p->halted;
    if (p->spec->paused && (p->spec->hibernate || !looks_done(p))) {
        say(p, PHASE_APPLYING, "Paused", "An annotation has paused the changes to this cluster. Remove it to go on");
        p->halted = true;
    }
    deletion_disown(p);
    if (is_decided(p) || expand_finish_recreation(p))
        return;
    if (!hibernate(p))
        change(p);
    if (p->plan.need == DEPTH_NONE)
        explain_causes(p);
}

struct plan plan_next(struct arena *arena, const struct view *view)
{
    struct planner p = {.arena = arena, .view = view, .spec = view->spec, .engine = &view->engine};
    p.plan.journal = journal_copy(arena, &view->journal);
    p.journal = &p.plan.journal;
    decide(&p);
    if (p.plan.need == DEPTH_NONE) {
        disruption_follow(&p);
        operations_list(&p);
    }
    finish_plan(&p);
    return p.plan;
}

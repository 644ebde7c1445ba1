#include "budget/stages/disruption.h"

#include "budget/facts/claims.h"
#include "budget/facts/intent.h"
#include "budget/facts/presence.h"
#include "budget/rules/quorum.h"
#include "budget/rules/shards.h"
#include "crd/names.h"

typedef LIST(struct disruption_budget) budget_list;

static bool drover_is_stopping_pods(const struct planner *p)
{
    EACH (replica, p->facts->replicas) {
        /* Each side of a move has budgets of its own, and together they would allow two evictions. */
        if (is_stopped(p->granted, replica) || is_past_partition(replica) || !replica->within_replicas ||
            is_outside(replica))
            return true;
    }
    return p->journal->wave_deadline_ms != 0 || p->journal->retiring_master != NULL;
}

/* A pod that has never joined protects nothing. */
static bool counts(const struct replica *replica, unsigned classes)
{
    return (replica->was_member || (replica->pod != NULL && (replica->pod->ready || !replica->within_replicas))) &&
           (class_of(replica->roles) & classes) != 0 && !is_outside(replica);
}

static int count_pods(const struct planner *p, unsigned classes, unsigned roles)
{
    int pods = 0;
    EACH (replica, p->facts->replicas)
        pods += counts(replica, classes) && (replica->roles & roles) == roles;
    return pods;
}

/* A Ready status gives the reason where waiting will not open a budget. */
static void explain_closed(struct planner *p, struct message hint)
{
    if (p->plan.phase == PHASE_READY)
        add_hint(p, hint);
}

/* Returns true if an eviction could end the only copy of something, because it is on a volume that goes with its pod.
 */
static bool eviction_ends_sole_copy(struct planner *p, const struct disruption_budget *budget)
{
    EACH (replica, p->facts->replicas) {
        if (!counts(replica, budget->classes) || replica->pod == NULL ||
            !(replica->pod->ephemeral || has_terminating_claim(replica)))
            continue;
        enum message_kind what = MESSAGE_NONE;
        if (is_master(replica->roles) && count_pods(p, budget->classes, ROLE_MASTER) == 1) {
            what = HINT_ONLY_STATE;
        } else if (holds_shards(replica->roles)) {
            if (!ask(p, DEPTH_SHARDS) || !p->facts->trusted || !p->engine->recovered ||
                p->engine->unrouted_index != NULL)
                return true;
            if (may_hold_sole_copy(p->facts, p->granted, replica))
                what = HINT_ONLY_COPY;
        }
        if (what != MESSAGE_NONE) {
            explain_closed(p, MESSAGE(what, .name = budget->name, .replica = replica));
            return true;
        }
    }
    return false;
}

bool disruption_holds_evictions(const struct planner *p, unsigned classes)
{
    EACH (replica, p->facts->replicas) {
        if (counts(replica, classes) && (replica->host_taint != NULL || may_be_tied_to_tainted_host(replica)))
            return true;
    }
    return false;
}

static const struct disruption_budget *find_budget(const struct planner *p, const char *name)
{
    EACH (has, p->view->budgets) {
        if (text_equal(has->name, name))
            return has;
    }
    return NULL;
}

/* A lone master has no better moment to wait for. With two, or one that can be elected, there is no need to ask. */
static bool quorum_allows_eviction(struct planner *p, const struct disruption_budget *budget)
{
    int masters = count_pods(p, budget->classes, ROLE_MASTER);
    if (masters <= 1)
        return true;
    if (masters == 2 || masters - count_pods(p, budget->classes, ROLE_MASTER | ROLE_VOTING_ONLY) == 1) {
        explain_closed(p, MESSAGE(HINT_NO_SPARE_MASTER, .name = budget->name));
        return false;
    }
    /* The voters were read when the budget opened, and the engine changes them only when masters come or go. */
    const struct disruption_budget *has = find_budget(p, budget->name);
    if (p->engine->asked == DEPTH_HEALTH && p->plan.phase == PHASE_READY && has != NULL &&
        has->classes == budget->classes && has->min_available == budget->min_available - 1)
        return true;
    if (!ask(p, DEPTH_MEMBERS) || !p->facts->trusted)
        return false;
    if (!quorum_outlives_any_master(p->facts, p->granted))
        explain_closed(p, MESSAGE(HINT_TOO_FEW_VOTERS, .name = budget->name));
    return quorum_outlives_any_master(p->facts, p->granted);
}

/* A new pod can be Ready before Drover has seen it, and must not make room for an eviction. */
static int count_with_pods_to_come(const struct planner *p, unsigned classes)
{
    int pods = 0;
    EACH (set, p->facts->sets) {
        unsigned roles = set->group != NULL ? set->group->roles : set->roles;
        int has = set->end - set->first;
        int wants = set->wanted_end - set->wanted_first;
        if (set->outside == NULL && (class_of(roles) & classes) != 0)
            pods += has > wants ? has : wants;
    }
    return pods;
}

/* Closes the budget, and opens it for one pod if that is safe. A sole pod has no better health to wait for. */
static void set_limits(struct planner *p, struct disruption_budget *budget)
{
    int pods = count_pods(p, budget->classes, 0);
    bool healthy =
        p->engine->answered && ((budget->classes & CLASS_DATA) == 0 || p->engine->health.color == COLOR_GREEN);
    budget->min_available = pods;
    budget->keeps_unready = disruption_holds_evictions(p, budget->classes) || eviction_ends_sole_copy(p, budget);
    if (budget->keeps_unready && count_with_pods_to_come(p, budget->classes) > pods)
        budget->min_available = count_with_pods_to_come(p, budget->classes);
    if (pods > 0 && !budget->keeps_unready && (healthy || pods == 1) && !drover_is_stopping_pods(p) &&
        quorum_allows_eviction(p, budget))
        budget->min_available--;
}

static budget_list our_budgets(struct planner *p)
{
    unsigned present = 0;
    bool data_votes = false;
    EACH (replica, p->facts->replicas) {
        if (is_outside(replica))
            continue;
        present |= class_of(replica->roles);
        data_votes |= is_master(replica->roles) && holds_shards(replica->roles);
    }
    budget_list budgets = {0};
    for (unsigned class = 1; class < CLASS_END; class <<= 1) {
        /* All masters share one budget, or two could be evicted at once. */
        unsigned classes = class == CLASS_DATA && data_votes ? CLASS_DATA | CLASS_MASTER : class;
        if ((present & class) == 0 || (class == CLASS_MASTER && data_votes))
            continue;
        const char *name =
            name_of(p->arena, p->spec->name, class == CLASS_DATA ? SUFFIX_DEFAULT_BUDGET : class_name(class));
        struct disruption_budget budget = {name, classes, .applied = p->spec->disruption_hash};
        set_limits(p, &budget);
        *LIST_ADD(p->arena, budgets) = budget;
    }
    return budgets;
}

static budget_list wanted_budgets(struct planner *p)
{
    budget_list budgets = {0};
    if (!p->spec->valid) {
        EACH (has, p->view->budgets) {
            *LIST_ADD(p->arena, budgets) = *has;
            if (has->classes != 0)
                set_limits(p, &budgets.items[budgets.count - 1]);
        }
    } else if (p->spec->disruption == DISRUPTION_USERS) {
        /* Ours go first, because an apply may not be able to take away their minAvailable. */
        EACH (has, p->view->budgets) {
            if (has->classes != 0)
                return budgets;
        }
        *LIST_ADD(p->arena, budgets) = (struct disruption_budget){
            name_of(p->arena, p->spec->name, SUFFIX_DEFAULT_BUDGET), .applied = p->spec->disruption_hash};
    } else if (p->spec->disruption == DISRUPTION_OURS) {
        budgets = our_budgets(p);
    }
    return budgets;
}

/* While a new cluster's pods are coming up, each would cost a write. */
static bool is_too_early(const struct planner *p)
{
    if (p->journal->uuid == NULL)
        return true;
    EACH (replica, p->facts->replicas) {
        if (is_stopped(p->granted, replica) || is_outside(replica) || replica->host_taint != NULL ||
            (replica->pod != NULL && existed_ms(p->facts, replica->pod) >= MINUTE_MS * 5))
            return false;
    }
    return p->view->budgets.count == 0 && p->plan.phase != PHASE_READY && p->plan.status.kind != STATUS_RECOVERING;
}

static bool is_as_wanted(const struct planner *p, const struct disruption_budget *wanted)
{
    const struct disruption_budget *has = find_budget(p, wanted->name);
    return has != NULL && has->classes == wanted->classes && has->applied == wanted->applied &&
           (wanted->classes == 0 ||
            (has->min_available == wanted->min_available && has->keeps_unready == wanted->keeps_unready));
}

void disruption_follow(struct planner *p)
{
    bool blocked = p->view->failure != NULL && p->view->failure_kind != FAILURE_WRITE;
    /* A cluster that is paused halfway into hibernation is not read, and its hosts can still go away. */
    bool is_unread = p->engine->asked == DEPTH_NONE && !disruption_holds_evictions(p, CLASS_ANY);
    if (is_unread || blocked || is_too_early(p))
        return;
    budget_list wanted = wanted_budgets(p);
    /* They close before any pod stops, and at once for a host that is going away. */
    int at = drover_is_stopping_pods(p) || disruption_holds_evictions(p, CLASS_ANY)
                 ? p->plan.steps.count > 0 && p->plan.steps.items[0].kind == STEP_WRITE_STARTUP
                 : p->plan.steps.count;
    EACH (budget, wanted) {
        if (!is_as_wanted(p, budget))
            steps_insert(p->arena, &p->plan, at++, STEP_WRITE_BUDGET, budget->name)->budget = *budget;
    }
    EACH (has, p->view->budgets) {
        bool stays = false;
        EACH (budget, wanted)
            stays |= text_equal(budget->name, has->name);
        if (!stays)
            steps_insert(p->arena, &p->plan, at++, STEP_DELETE_BUDGET, has->name);
    }
}

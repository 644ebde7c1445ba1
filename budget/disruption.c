/* PodDisruptionBudgets: one for each class of pod, which lets one pod be evicted when that is safe. */
#include "budget/planner.h"
#include "crd/names.h"

typedef LIST(struct disruption_budget) budget_list;

static bool drover_is_stopping_pods(const struct planner *p)
{
    EACH (slot, p->slots) {
        if (slot->chosen || slot->doomed || !slot->placed)
            return true;
    }
    return p->journal->wave_deadline_ms != 0 || p->journal->retiring_master != NULL;
}

/* A pod that has never joined protects nothing. */
static bool counts(const struct slot *slot, unsigned classes)
{
    return (slot->joined || (slot->pod != NULL && (slot->pod->ready || !slot->placed))) &&
           (class_of(slot->roles) & classes) != 0;
}

static int count_pods(const struct planner *p, unsigned classes, unsigned roles)
{
    int pods = 0;
    EACH (slot, p->slots)
        pods += counts(slot, classes) && (slot->roles & roles) == roles;
    return pods;
}

/* The status has the reason where waiting will not open a budget. */
static void say_closed(struct planner *p, const struct disruption_budget *budget, const char *why)
{
    if (p->plan.phase == PHASE_READY)
        add_sentence(
            p, arena_printf(p->arena, "PodDisruptionBudget %s allows no eviction, because %s", budget->name, why));
}

/* Whether an eviction could end the only copy of something, because it is on a volume that goes with its pod. */
static bool has_ephemeral_sole_copy(struct planner *p, const struct disruption_budget *budget)
{
    EACH (slot, p->slots) {
        if (!counts(slot, budget->classes) || slot->pod == NULL || !slot->pod->ephemeral)
            continue;
        const char *what = NULL;
        if (is_master(slot->roles) && count_pods(p, budget->classes, ROLE_MASTER) == 1) {
            what = "the cluster's state. Give it a persistent volume, or run three masters";
        } else if (holds_shards(slot->roles)) {
            if (!ask(p, DEPTH_SHARDS) || !p->trusted || !p->engine->recovered || p->engine->unrouted_index != NULL)
                return true;
            if (shards_find_sole_copy(p, slot) != NULL)
                what = "a shard. Give every index a replica, or the pod a persistent volume";
        }
        if (what != NULL) {
            say_closed(
                p, budget,
                arena_printf(p->arena, "%s has ephemeral data and may hold the only copy of %s", slot->name, what));
            return true;
        }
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
        say_closed(p, budget, "the cluster cannot spare a master. Run three, at least two of them not voting-only");
        return false;
    }
    /* The voters were read when the budget opened, and the engine changes them only when masters come or go. */
    const struct disruption_budget *has = find_budget(p, budget->name);
    if (p->engine->asked == DEPTH_HEALTH && p->plan.phase == PHASE_READY && has != NULL &&
        has->classes == budget->classes && has->min_available == budget->min_available - 1)
        return true;
    if (!ask(p, DEPTH_MEMBERS) || !p->trusted)
        return false;
    if (!quorum_outlives_any_master(p))
        say_closed(p, budget, "too few masters would have a vote. See GET _cluster/state/metadata for the voters");
    return quorum_outlives_any_master(p);
}

/* Closes the budget, and opens it for one pod if that is safe. A sole pod has no better health to wait for. */
static void set_limits(struct planner *p, struct disruption_budget *budget)
{
    int pods = count_pods(p, budget->classes, 0);
    bool healthy =
        p->engine->answered && ((budget->classes & CLASS_DATA) == 0 || p->engine->health.color == COLOR_GREEN);
    budget->min_available = pods;
    budget->keeps_unready = has_ephemeral_sole_copy(p, budget);
    if (pods > 0 && !budget->keeps_unready && (healthy || pods == 1) && !drover_is_stopping_pods(p) &&
        quorum_allows_eviction(p, budget))
        budget->min_available--;
}

static budget_list our_budgets(struct planner *p)
{
    unsigned present = 0;
    bool data_votes = false;
    EACH (slot, p->slots) {
        present |= class_of(slot->roles);
        data_votes |= is_master(slot->roles) && holds_shards(slot->roles);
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
    EACH (slot, p->slots) {
        if (slot->chosen || (slot->pod != NULL && p->view->now_ms - slot->pod->created_ms >= MINUTE_MS * 5))
            return false;
    }
    return p->view->budgets.count == 0 && p->plan.phase != PHASE_READY && !p->recovering;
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
    if (p->engine->asked == DEPTH_NONE || blocked || is_too_early(p))
        return;
    budget_list wanted = wanted_budgets(p);
    /* They close before any pod stops. */
    int at = drover_is_stopping_pods(p) ? p->plan.steps.count > 0 && p->plan.steps.items[0].kind == STEP_WRITE_STARTUP
                                        : p->plan.steps.count;
    EACH (budget, wanted) {
        if (!is_as_wanted(p, budget))
            insert_step(p, at++, STEP_WRITE_BUDGET, budget->name)->budget = *budget;
    }
    EACH (has, p->view->budgets) {
        bool stays = false;
        EACH (budget, wanted)
            stays |= text_equal(budget->name, has->name);
        if (!stays)
            insert_step(p, at++, STEP_DELETE_BUDGET, has->name);
    }
}

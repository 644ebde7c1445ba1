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

/* A pod that has never joined protects nothing. A sole pod has no better moment to wait for. */
static int min_available(const struct planner *p, unsigned classes)
{
    int pods = 0;
    EACH (slot, p->slots)
        pods += (slot->joined || (slot->pod != NULL && (slot->pod->ready || !slot->placed))) &&
                (class_of(slot->roles) & classes) != 0;
    bool safe = p->engine->answered && ((classes & CLASS_DATA) == 0 || p->engine->health.color == COLOR_GREEN);
    return pods > 0 && (safe || pods == 1) && !drover_is_stopping_pods(p) ? pods - 1 : pods;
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
        *LIST_ADD(p->arena, budgets) =
            (struct disruption_budget){name, classes, min_available(p, classes), p->spec->disruption_hash};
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
                budgets.items[budgets.count - 1].min_available = min_available(p, has->classes);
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
    return p->view->budgets.count == 0 && p->plan.phase != PHASE_READY;
}

static bool is_as_wanted(const struct planner *p, const struct disruption_budget *wanted)
{
    EACH (has, p->view->budgets) {
        if (text_equal(has->name, wanted->name))
            return has->classes == wanted->classes && has->applied == wanted->applied &&
                   (wanted->classes == 0 || has->min_available == wanted->min_available);
    }
    return false;
}

void disruption_follow(struct planner *p)
{
    bool blocked = p->view->obstacle != NULL && p->view->obstacle_kind != OBSTACLE_WRITE;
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

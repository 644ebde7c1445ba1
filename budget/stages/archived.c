#include "budget/stages/archived.h"

static bool writes_settings(enum step_kind kind)
{
    return kind == STEP_SET_EXCLUDE || kind == STEP_SET_EXCLUDE_IDS || kind == STEP_NOTE_MOVE ||
           kind == STEP_SET_AWARENESS || kind == STEP_SET_ALLOCATION || kind == STEP_SET_MINIMUM_MASTERS ||
           kind == STEP_SET_REBALANCING || kind == STEP_SET_REMOTE || kind == STEP_EXCLUDE_VOTER ||
           kind == STEP_CLEAR_VOTERS;
}

void archived_clear(struct planner *p)
{
    int at = 0;
    while (at < p->plan.steps.count && !writes_settings(p->plan.steps.items[at].kind))
        at++;
    if (at == p->plan.steps.count || p->engine->archived.count == 0)
        return;
    /* The Events come first, so that no crash can lose a value without a word. */
    EACH (setting, p->engine->archived)
        steps_insert(p->arena, &p->plan, at++, STEP_WARNING, NULL)->event =
            MESSAGE(EVENT_ARCHIVED_SETTING, .name = setting->name, .detail = setting->value);
    steps_insert(p->arena, &p->plan, at, STEP_CLEAR_ARCHIVED, NULL);
}

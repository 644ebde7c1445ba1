#include "budget/types/plan.h"

#include <assert.h>
#include <string.h>

struct step *steps_add(struct arena *arena, struct plan *plan, enum step_kind kind, const char *name)
{
    assert(!step_is_destructive(kind));
    struct step *step = LIST_ADD(arena, plan->steps);
    *step = (struct step){.kind = kind, .name = name};
    return step;
}

struct step *steps_insert(struct arena *arena, struct plan *plan, int at, enum step_kind kind, const char *name)
{
    struct step step = *steps_add(arena, plan, kind, name);
    struct step *steps = plan->steps.items;
    memmove(steps + at + 1, steps + at, sizeof(*steps) * (size_t)(plan->steps.count - 1 - at));
    steps[at] = step;
    return &steps[at];
}

bool engine_covers(const struct engine *engine, enum depth depth)
{
    return engine->asked >= depth || (engine->asked > DEPTH_NONE && !engine->answered);
}

bool plan_ask(struct plan *plan, const struct engine *engine, enum depth depth)
{
    plan->used = depth > plan->used ? depth : plan->used;
    if (engine_covers(engine, depth))
        return true;
    if (plan->need < depth)
        plan->need = depth;
    return false;
}

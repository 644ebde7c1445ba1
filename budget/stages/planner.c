#include "budget/stages/planner.h"

struct step *add_step(struct planner *p, enum step_kind kind, const char *name)
{
    return steps_add(p->arena, &p->plan, kind, name);
}

void add_event(struct planner *p, enum step_kind kind, struct message event)
{
    add_step(p, kind, NULL)->event = event;
}

void report(struct planner *p, struct message message)
{
    if (message.kind != MESSAGE_NONE)
        *LIST_ADD(p->arena, p->plan.reports) = message;
}

void halt(struct planner *p, struct message message)
{
    report(p, message);
    p->halted = true;
}

void add_hint(struct planner *p, struct message hint)
{
    *LIST_ADD(p->arena, p->plan.hints) = hint;
}

bool ask(struct planner *p, enum depth depth)
{
    return plan_ask(&p->plan, p->engine, depth);
}

bool propose(struct planner *p, struct proposal proposal)
{
    struct verdict verdict = guard_propose(&p->guard, proposal);
    report(p, verdict.blocker);
    guard_emit(&p->guard);
    return verdict.kind == ALLOW;
}

bool is_decided(const struct planner *p)
{
    return p->plan.need != DEPTH_NONE || p->plan.steps.count > 0;
}

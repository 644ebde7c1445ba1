/* Builds the plan: its steps, their place around the journal write, and the words for the status. */
#include "budget/planner.h"

#include <string.h>

struct step *add_step(struct planner *p, enum step_kind kind, const char *name)
{
    struct step *step = LIST_ADD(p->arena, p->plan.steps);
    *step = (struct step){.kind = kind, .name = name};
    return step;
}

struct step *insert_step(struct planner *p, int at, enum step_kind kind, const char *name)
{
    struct step step = *add_step(p, kind, name);
    struct step *steps = p->plan.steps.items;
    memmove(steps + at + 1, steps + at, sizeof(*steps) * (size_t)(p->plan.steps.count - 1 - at));
    steps[at] = step;
    return &steps[at];
}

void notice(struct planner *p, enum step_kind kind, const char *reason, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    add_step(p, kind, reason)->text = arena_vprintf(p->arena, format, args);
    va_end(args);
}

void say(struct planner *p, enum phase phase, const char *reason, const char *format, ...)
{
    if (p->plan.reason != NULL && phase <= p->plan.phase)
        return;
    va_list args;
    va_start(args, format);
    p->plan.phase = phase;
    p->plan.reason = reason;
    p->plan.message = arena_vprintf(p->arena, format, args);
    va_end(args);
}

void announce(struct planner *p, const char *reason, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    p->plan.reason = reason;
    p->plan.message = arena_vprintf(p->arena, format, args);
    va_end(args);
}

void add_sentence(struct planner *p, const char *sentence)
{
    p->plan.message = arena_printf(p->arena, "%s. %s", p->plan.message, sentence);
}

struct objection object(struct planner *p, const char *reason, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    struct objection objection = {reason, arena_vprintf(p->arena, format, args)};
    va_end(args);
    return objection;
}

void say_objection(struct planner *p, struct objection objection)
{
    if (objection.reason != NULL)
        say(p, PHASE_APPLYING, objection.reason, "%s", objection.message);
}

bool ask(struct planner *p, enum depth depth)
{
    p->plan.used = depth > p->plan.used ? depth : p->plan.used;
    /* An engine that is silent about less will not tell more. */
    if (p->engine->asked >= depth || (p->engine->asked > DEPTH_NONE && !p->engine->answered))
        return true;
    if (p->plan.need < depth)
        p->plan.need = depth;
    return false;
}

/* The scheduler's message does not say which claim has no volume, or what it asks for. */
static const char *pending_claim(struct planner *p, const struct slot *slot)
{
    EACH (item, slot->claims) {
        const struct claim *claim = *item;
        if (!claim->bound && is_stuck(p, slot))
            return arena_printf(p->arena, ", and its claim %s is Pending with %s%s", claim->name,
                                text_is_empty(claim->storage_class) ? "no storage class" : "storage class ",
                                text_or(claim->storage_class, ""));
    }
    return "";
}

const char *why_unavailable(struct planner *p, const struct slot *slot)
{
    const struct pod *pod = slot->pod;
    if (pod == NULL)
        return arena_printf(p->arena, "%s has not been created yet", slot->name);
    if (pod->terminating || !slot->placed || slot->doomed)
        return arena_printf(p->arena, "%s is stopping", pod->name);
    if (slot->suspended && !pod->ever_started)
        return arena_printf(p->arena, "%s is suspended", pod->name);
    if (pod->problem != NULL)
        return arena_printf(p->arena, "%s is not running (%s)%s", pod->name, pod->problem, pending_claim(p, slot));
    if (!pod->running)
        return arena_printf(p->arena, "%s is starting%s", pod->name, pending_claim(p, slot));
    if (slot->node == NULL)
        return arena_printf(p->arena, "%s has not joined the cluster", pod->name);
    return arena_printf(p->arena, "%s is not Ready", pod->name);
}

/* Whether a step would do harm if the view were stale. The journal write before it proves that it is not. */
static bool needs_fence(const struct planner *p, const struct step *step)
{
    switch (step->kind) {
    case STEP_NOTICE:
    case STEP_WARNING:
    case STEP_WRITE_CONFIG:
    case STEP_TRY_TEMPLATE:
    case STEP_WRITE_BUDGET:
    case STEP_DISOWN_SECRET:
    case STEP_DELETE_STALE_GRANT:
    case STEP_FLUSH:
        return false;
    case STEP_WRITE_STARTUP:
        return !text_is_empty(step->startup.initial_masters) || text_is_empty(p->view->startup.initial_masters) ||
               p->view->journal.uuid != NULL;
    case STEP_SCALE:
        EACH (set, p->view->sets) {
            if (text_equal((*set)->name, step->name))
                return step->replicas < (*set)->replicas || step->first_ordinal != (*set)->first_ordinal;
        }
        return true;
    default:
        return true;
    }
}

static void insert_record(struct planner *p)
{
    /* The initial masters are withdrawn before the UUID is recorded, so that no crash leaves both in place. */
    const struct step *first = p->plan.steps.items;
    bool withdraws = p->plan.steps.count > 0 && first->kind == STEP_WRITE_STARTUP && !needs_fence(p, first);
    insert_step(p, withdraws ? 1 : 0, STEP_RECORD, NULL);
    p->journal->counter++;
}

static void put_checks_first(struct planner *p)
{
    struct step *steps = p->plan.steps.items;
    for (int at = 0; at < p->plan.steps.count; at++) {
        struct step step = steps[at];
        if (!step.is_check)
            continue;
        memmove(steps + 1, steps, sizeof(*steps) * (size_t)at);
        steps[0] = step;
    }
}

void finish_plan(struct planner *p)
{
    if (p->plan.need != DEPTH_NONE) {
        p->plan = (struct plan){.need = p->plan.need, .question = p->plan.question, .phase = p->plan.phase};
        return;
    }
    bool record = journal_hash(p->journal) != journal_hash(&p->view->journal);
    record |= p->journal->counter == 0 && p->plan.steps.count > 0;
    EACH (step, p->plan.steps)
        record |= needs_fence(p, step);
    if (record)
        insert_record(p);
    put_checks_first(p);
    if (p->plan.reason == NULL)
        say(p, PHASE_APPLYING, "Reconciling", "Bringing the cluster's objects up to date");
}

/* What a stage works with: the facts, the plan so far, and the guard that it must ask before anything dangerous. */
#ifndef BUDGET_STAGES_PLANNER_H
#define BUDGET_STAGES_PLANNER_H

#include "budget/guard/emit.h"

struct planner {
    struct arena *arena;
    const struct facts *facts;
    const struct view *view; /* these three are the facts' */
    const struct spec *spec;
    const struct engine *engine;

    struct plan plan;
    struct journal *journal; /* the plan's */
    struct guard guard;
    const struct granted *granted; /* the guard's */

    bool halted;    /* nothing new may begin */
    bool may_write; /* the first checks have passed, although the user may have paused the planner */
};

struct step *add_step(struct planner *p, enum step_kind kind, const char *name);
/* `kind` is STEP_NOTICE or STEP_WARNING. */
void add_event(struct planner *p, enum step_kind kind, struct message event);
/* Says what is happening or what blocks. A message of no kind is left out. */
void report(struct planner *p, struct message message);
/* Reports it, and lets nothing new begin. */
void halt(struct planner *p, struct message message);
/* Adds a sentence after the status. */
void add_hint(struct planner *p, struct message hint);
/* Returns false if the engine has yet to be read that deeply. The caller then returns, and the plan is void. */
bool ask(struct planner *p, enum depth depth);
/* Returns true if the guard grants it, and has made its steps. Otherwise it reports the blocker. */
bool propose(struct planner *p, struct proposal proposal);
/* Returns true if a stage has asked for more of the engine, or has added steps whose effect must be seen first. */
bool is_decided(const struct planner *p);

#endif

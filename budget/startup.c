/* What engines read as they start, and the suspension of pods, which works through it. */
#include "budget/planner.h"

static const char *suspended_lines(const struct planner *p)
{
    const names *pods = &p->spec->suspended;
    return pods->count > 0 ? arena_printf(p->arena, "%s\n", names_join(p->arena, pods, "\n")) : "";
}

/* After growth is planned, and yet before any of its steps. */
void startup_write(struct planner *p)
{
    const struct startup *has = &p->view->startup;
    struct startup wanted = {names_join(p->arena, &p->journal->initial_masters, ","), zen1_startup_minimum(p),
                             suspended_lines(p)};
    bool withdrawing =
        p->journal->initial_masters.count == 0 && p->journal->uuid != NULL && !text_is_empty(has->initial_masters);
    if (!p->may_write) {
        wanted.minimum_masters = has->minimum_masters;
        wanted.suspended = has->suspended;
    }
    bool differs = !text_equal(wanted.initial_masters, has->initial_masters) ||
                   wanted.minimum_masters != has->minimum_masters ||
                   !text_equal(wanted.suspended, text_or(has->suspended, ""));
    if (differs && (withdrawing || p->may_write))
        insert_step(p, 0, STEP_WRITE_STARTUP, NULL)->startup = wanted;
}

/* The user has named these pods, usually to mend a cluster that is down, so only the Data rule stands in the way. */
void startup_suspend(struct planner *p)
{
    if (!p->may_write || !text_equal(suspended_lines(p), p->view->startup.suspended))
        return;
    EACH (slot, p->slots) {
        if (!slot->suspended || !slot->placed || slot->pod == NULL || slot->pod->terminating ||
            !slot->pod->ever_started)
            continue;
        if (data_objects_to_stop(p, slot).reason != NULL) {
            say(p, PHASE_STALLED, "Data", "Data: %s is not suspended, because its data would not outlive it",
                slot->name);
            continue;
        }
        add_step(p, STEP_DELETE_POD, slot->name);
        notice(p, STEP_WARNING, "Suspending", "Stopping %s, which is to be suspended", slot->name);
        announce(p, "Suspending", "Stopping %s, which is to be suspended", slot->name);
    }
}

#include "budget/stages/startup.h"

#include "budget/rules/zen1.h"

static const char *suspended_lines(const struct planner *p)
{
    const names *pods = &p->spec->suspended;
    return pods->count > 0 ? arena_printf(p->arena, "%s\n", names_join(p->arena, pods, "\n")) : "";
}

void startup_write(struct planner *p)
{
    const struct startup *has = &p->view->startup;
    struct startup wanted = {names_join(p->arena, &p->journal->initial_masters, ","),
                             zen1_startup_minimum(p->facts, p->granted), suspended_lines(p), p->journal->cluster_name,
                             p->journal->origin};
    bool withdrawing =
        p->journal->initial_masters.count == 0 && p->journal->uuid != NULL && !text_is_empty(has->initial_masters);
    if (!p->may_write) {
        wanted.minimum_masters = has->minimum_masters;
        wanted.suspended = has->suspended;
    }
    bool differs = !text_equal(wanted.initial_masters, has->initial_masters) ||
                   wanted.minimum_masters != has->minimum_masters ||
                   !text_equal(wanted.cluster_name, has->cluster_name) ||
                   !text_equal(wanted.suspended, text_or(has->suspended, ""));
    if (differs && (withdrawing || p->may_write))
        steps_insert(p->arena, &p->plan, 0, STEP_WRITE_STARTUP, NULL)->startup = wanted;
}

void startup_suspend(struct planner *p)
{
    if (p->spec->suspended.count == 0 || !text_equal(suspended_lines(p), p->view->startup.suspended))
        return;
    EACH (replica, p->facts->replicas) {
        struct verdict verdict = guard_propose(&p->guard, PROPOSAL(STOP_POD, FOR_SUSPEND, .replica = replica));
        guard_emit(&p->guard);
        report(p, verdict.rule == RULE_DATA && verdict.kind == BLOCK
                      ? MESSAGE(BLOCKER_NOT_SUSPENDED, .replica = replica)
                      : verdict.blocker);
        if (verdict.kind != ALLOW)
            continue;
        add_event(p, STEP_WARNING, MESSAGE(STOPPING_TO_SUSPEND, .replica = replica));
        report(p, MESSAGE(STOPPING_TO_SUSPEND, .replica = replica));
    }
}

void startup_end_bootstrap(struct planner *p)
{
    struct startup startup = p->view->startup;
    if (p->view->journal.uuid != NULL || p->journal->uuid == NULL || startup.initial_masters == NULL)
        return;
    if (text_is_empty(startup.initial_masters)) {
        /* An old view may not show that they are there. This write then fails, before the UUID is recorded. */
        if (p->view->journal.initial_masters.count > 0)
            *add_step(p, STEP_WRITE_STARTUP, NULL) =
                (struct step){STEP_WRITE_STARTUP, .startup = startup, .is_check = true};
        return;
    }
    EACH (step, p->plan.steps) {
        if (step->kind == STEP_WRITE_STARTUP)
            return;
    }
    /* The list is empty, unless kept claims of version 6 need initial masters in order to start on version 7. */
    startup.initial_masters = names_join(p->arena, &p->journal->initial_masters, ",");
    steps_insert(p->arena, &p->plan, 0, STEP_WRITE_STARTUP, NULL)->startup = startup;
}

#include "budget/stages/upgrade.h"

#include "budget/facts/snapshots.h"
#include "budget/rules/deprecations.h"

void upgrade_report_deprecations(struct planner *p)
{
    report(p, deprecations_check(p->facts).blocker);
}

/* Drover has no table of release dates, since it would go stale, and so it can only warn. */
void upgrade_warn_of_release_order(struct planner *p)
{
    struct version from = p->facts->journal.started;
    struct version to = p->spec->version;
    if (!p->spec->valid || p->journal->distribution != DISTRIBUTION_ELASTICSEARCH || !upgrade_is_ahead(p->facts) ||
        (from.major == to.major && from.minor == to.minor))
        return;
    EACH (set, p->view->sets) {
        if (version_compare((*set)->version, to) == 0)
            return;
    }
    bool begins = false;
    EACH (step, p->plan.steps)
        begins |= step->kind == STEP_WRITE_SET || step->kind == STEP_SAVE_SET;
    if (begins)
        add_event(p, STEP_WARNING, MESSAGE(EVENT_RELEASE_ORDER));
}

#include "budget/explain/status.h"

#include "base/encode.h"
#include "budget/explain/text.h"
#include "budget/explain/wording.h"
#include "crd/quantity.h"

#include <string.h>

/* A wave of many pods has a warning for each, and the status needs only the first few. */
enum { HINT_BYTES_ENOUGH = 2000 };

void status_choose(struct plan *plan)
{
    EACH (report, plan->reports) {
        const struct wording *wording = &WORDINGS[report->kind];
        if (plan->status.kind == MESSAGE_NONE || wording->stops_pods || wording->phase > plan->phase)
            plan->status = *report;
        plan->phase = wording->phase > plan->phase ? wording->phase : plan->phase;
    }
}

static void write_notice(struct arena *arena, const struct facts *facts, struct plan *plan, const struct message *limit,
                         struct notice *notice)
{
    if (limit->kind == MESSAGE_NONE)
        return;
    *notice = (struct notice){true, message_reason(limit), message_text(arena, facts, limit)};
    *LIST_ADD(arena, plan->hints) = *limit;
}

static void write_progress(struct arena *arena, struct plan *plan)
{
    const struct migration_progress *progress = &plan->progress;
    const char *end =
        progress->end_ms != 0 ? CONCAT(arena, ", ending at about ", time_format(progress->end_ms).text) : "";
    plan->migration = (struct notice){true, "MigratingData",
                                      CONCAT(arena, quantity_round(arena, progress->moved), " moved, ",
                                             quantity_round(arena, progress->left), " left", end)};
}

void status_write_text(struct arena *arena, const struct facts *facts, struct plan *plan)
{
    if (plan->status.kind == MESSAGE_NONE)
        plan->status = MESSAGE(STATUS_RECONCILING);
    plan->reason = message_reason(&plan->status);
    plan->message = message_text(arena, facts, &plan->status);
    write_notice(arena, facts, plan, &plan->scaling_limit, &plan->scaling);
    write_notice(arena, facts, plan, &plan->disk_limit, &plan->disk_pressure);
    if (plan->has_progress)
        write_progress(arena, plan);
    size_t status_bytes = strlen(plan->message);
    EACH (hint, plan->hints) {
        if (strlen(plan->message) - status_bytes < HINT_BYTES_ENOUGH)
            plan->message = arena_printf(arena, "%s. %s", plan->message, message_text(arena, facts, hint));
    }
    EACH (step, plan->steps) {
        if (step->event.kind == MESSAGE_NONE)
            continue;
        step->name = message_reason(&step->event);
        step->text = message_text(arena, facts, &step->event);
    }
}

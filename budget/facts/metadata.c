#include "budget/facts/metadata.h"

#include "budget/facts/move.h"

#include <string.h>

static void adopt_excludes(struct arena *arena, struct facts *facts, enum layer layer)
{
    for (char *rest = arena_string(arena, facts->engine->metadata.exclude[layer]); rest != NULL;)
        names_add(arena, &facts->journal.excluded[layer], strsep(&rest, ","));
    if (!move_owns_settings(&facts->journal.move))
        return;
    for (char *rest = arena_string(arena, facts->engine->metadata.exclude_ids[layer]); rest != NULL;)
        names_add(arena, &facts->journal.move.excluded[layer], strsep(&rest, ","));
}

/* Allocation is held only while it is open, so the user's value was `all` or none. */
static void adopt_hold(struct facts *facts, enum layer layer)
{
    const char *previous = facts->engine->metadata.enable[layer];
    if (previous != NULL && !facts->journal.hold.active)
        facts->journal.hold = (struct hold){true, layer, strcasecmp(previous, "all") == 0 ? previous : NULL};
}

void metadata_adopt(struct arena *arena, struct facts *facts)
{
    for (enum layer layer = LAYER_TRANSIENT; layer < WRITABLE_LAYERS; layer++) {
        adopt_excludes(arena, facts, layer);
        adopt_hold(facts, layer);
        facts->journal.migration.holds_rebalancing |= facts->engine->metadata.rebalance[layer] != NULL;
    }
    facts->journal.retiring_master = text_or(facts->journal.retiring_master, facts->engine->metadata.voter);
    EACH (sent, facts->journal.sent_exclusions) {
        if (names_have(&facts->engine->voting_excluded, sent->voter) &&
            facts->view->now_ms - sent->sent_ms < LATE_EXCLUSION_MS)
            facts->journal.retiring_master = text_or(facts->journal.retiring_master, sent->pod);
    }
    EACH (alias, facts->engine->metadata.remotes) {
        if (named_find(&facts->journal.remotes, *alias) == NULL)
            named_set(arena, &facts->journal.remotes, *alias, "");
    }
}

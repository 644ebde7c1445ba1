/* The journal goes with a deleted resource, and the engine's settings stay on the kept claims. So whatever Drover has
 * to undo is also noted in the engine, as user-defined cluster metadata: in the same request and layer as a setting,
 * and before a voting exclusion. A journal that lacks something takes it from there, and undoes it as its own. */
#include "budget/planner.h"

#include <string.h>

static void adopt_excludes(struct planner *p, enum layer layer)
{
    for (char *rest = arena_string(p->arena, p->engine->metadata.exclude[layer]); rest != NULL;)
        names_add(p->arena, &p->journal->excluded[layer], strsep(&rest, ","));
}

/* Allocation is held only while it is open, so the user's value was `all` or none. */
static void adopt_hold(struct planner *p, enum layer layer)
{
    const char *previous = p->engine->metadata.enable[layer];
    if (previous != NULL && !p->journal->hold.active)
        p->journal->hold = (struct hold){true, layer, strcasecmp(previous, "all") == 0 ? previous : NULL};
}

void metadata_adopt(struct planner *p)
{
    for (enum layer layer = LAYER_TRANSIENT; layer < WRITABLE_LAYERS; layer++) {
        adopt_excludes(p, layer);
        adopt_hold(p, layer);
    }
    p->journal->retiring_master = text_or(p->journal->retiring_master, p->engine->metadata.voter);
    EACH (alias, p->engine->metadata.remotes) {
        if (named_find(&p->journal->remotes, *alias) == NULL)
            named_set(p->arena, &p->journal->remotes, *alias, "");
    }
}

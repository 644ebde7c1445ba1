#include "budget/stages/excludes.h"

#include "budget/facts/intent.h"
#include "budget/facts/routing.h"
#include <string.h>

/* The entries of a comma list, as written. NULL has none, and "" has one that is empty. */
static names split(struct arena *arena, const char *text)
{
    names entries = {0};
    while (text != NULL) {
        size_t length = strcspn(text, ",");
        *LIST_ADD(arena, entries) = arena_copy(arena, text, length);
        text = text[length] != '\0' ? text + length + 1 : NULL;
    }
    return entries;
}

/* What the user wrote in a layer. */
static names users_entries(const struct planner *p, enum layer layer)
{
    names users = {0};
    names all = split(p->arena, p->engine->exclude[layer]);
    EACH (entry, all) {
        bool ours = false;
        EACH (name, p->journal->excluded[layer])
            ours |= exclude_list_has(*entry, *name);
        if (!ours)
            *LIST_ADD(p->arena, users) = *entry;
    }
    return users;
}

/* Makes our entries in one layer those of `wanted` that the user does not have there already. */
static void write_layer(struct planner *p, enum layer layer, const names *wanted)
{
    names entries = users_entries(p, layer);
    const char *users = names_join(p->arena, &entries, ",");
    const char *current = p->engine->exclude[layer];
    names ours = {0};
    bool differs = false;
    EACH (name, *wanted) {
        if (exclude_list_has(users, *name))
            continue;
        names_add(p->arena, &ours, *name);
        differs |= !exclude_list_has(current, *name);
    }
    EACH (name, ours)
        *LIST_ADD(p->arena, entries) = *name;

    /* An entry leaves the journal only once it is seen to have left the engine, and its metadata. */
    names noted = split(p->arena, p->engine->metadata.exclude[layer]);
    names *recorded = &p->journal->excluded[layer];
    names kept = {0};
    EACH (name, *recorded) {
        if (names_have(&ours, *name) || exclude_list_has(current, *name) || names_have(&noted, *name))
            names_add(p->arena, &kept, *name);
        differs |= !names_have(&ours, *name) && exclude_list_has(current, *name);
    }
    EACH (name, ours)
        names_add(p->arena, &kept, *name);
    *recorded = kept;

    bool is_noted = noted.count == ours.count;
    EACH (name, ours)
        is_noted &= names_have(&noted, *name);
    if (differs || !is_noted) {
        struct step *step = add_step(p, STEP_SET_EXCLUDE, NULL);
        step->layer = layer;
        step->text = entries.count > 0 ? names_join(p->arena, &entries, ",") : NULL;
        step->metadata = ours.count > 0 ? names_join(p->arena, &ours, ",") : NULL;
        step->unchanged = !differs;
    }
}

void excludes_write(struct planner *p)
{
    names wanted = {0};
    const names none = {0};
    EACH (replica, p->facts->replicas) {
        if (is_draining(p->granted, replica) &&
            (needs_exclusion(replica) || journal_excludes(p->journal, replica->name)))
            names_add(p->arena, &wanted, replica->name);
        if (stays_excluded(p->journal, replica))
            names_add(p->arena, &wanted, replica->name);
    }
    EACH (removal, p->journal->removals) {
        if (journal_excludes(p->journal, removal->pod))
            names_add(p->arena, &wanted, removal->pod);
    }

    /* A full restart drops transient values, and a pod that is about to go could then be given shards. So our entries
     * are always in the persistent layer, and in the transient one too where the user's value there would hide them. */
    names lasting = {0};
    EACH (name, wanted)
        names_add(p->arena, &lasting, *name);
    /* Our value would hide the one in the user's config file, so it carries those entries too. */
    if (wanted.count > 0 && users_entries(p, LAYER_PERSISTENT).count == 0) {
        names from_file = split(p->arena, p->engine->exclude[LAYER_FILE]);
        EACH (entry, from_file)
            names_add(p->arena, &lasting, *entry + strspn(*entry, " "));
    }
    write_layer(p, LAYER_PERSISTENT, &lasting);
    write_layer(p, LAYER_TRANSIENT, users_entries(p, LAYER_TRANSIENT).count > 0 ? &wanted : &none);
}

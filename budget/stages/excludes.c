#include "budget/stages/excludes.h"

#include "budget/facts/intent.h"
#include "budget/facts/migration.h"
#include "budget/facts/move.h"
#include "budget/facts/routing.h"

#include <string.h>

/* One of the two settings that exclude nodes from allocation. Each array has an item for each layer. */
struct filter {
    enum step_kind step;
    const char *const *values;
    const char *const *noted; /* Drover's entries, as the engine's metadata has them. */
    names *recorded;          /* The same, as the journal has them. */
};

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
static names users_entries(const struct planner *p, const struct filter *filter, enum layer layer)
{
    names users = {0};
    names all = split(p->arena, filter->values[layer]);
    EACH (entry, all) {
        bool ours = false;
        EACH (name, filter->recorded[layer])
            ours |= exclude_list_has(*entry, *name);
        if (!ours)
            *LIST_ADD(p->arena, users) = *entry;
    }
    return users;
}

/* Makes our entries in one layer those of `wanted` that the user does not have there already. */
static void write_layer(struct planner *p, const struct filter *filter, enum layer layer, const names *wanted)
{
    names entries = users_entries(p, filter, layer);
    const char *users = names_join(p->arena, &entries, ",");
    const char *current = filter->values[layer];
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
    names noted = split(p->arena, filter->noted[layer]);
    names *recorded = &filter->recorded[layer];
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
        struct step *step = add_step(p, filter->step, NULL);
        step->layer = layer;
        step->text = entries.count > 0 ? names_join(p->arena, &entries, ",") : NULL;
        step->metadata = ours.count > 0 ? names_join(p->arena, &ours, ",") : NULL;
        step->unchanged = !differs;
    }
}

static void write_filter(struct planner *p, const struct filter *filter, const names *wanted)
{
    const names none = {0};
    /* A full restart drops transient values, and a pod that is about to go could then be given shards. So our entries
     * are always in the persistent layer, and in the transient one too where the user's value there would hide them. */
    names lasting = {0};
    EACH (name, *wanted)
        names_add(p->arena, &lasting, *name);
    /* Our value would hide the one in the user's config file, so it carries those entries too. */
    if (wanted->count > 0 && users_entries(p, filter, LAYER_PERSISTENT).count == 0) {
        names from_file = split(p->arena, filter->values[LAYER_FILE]);
        EACH (entry, from_file)
            names_add(p->arena, &lasting, *entry + strspn(*entry, " "));
    }
    write_layer(p, filter, LAYER_PERSISTENT, &lasting);
    write_layer(p, filter, LAYER_TRANSIENT, users_entries(p, filter, LAYER_TRANSIENT).count > 0 ? wanted : &none);
}

static names pods_to_exclude(const struct planner *p)
{
    names wanted = {0};
    EACH (replica, p->facts->replicas) {
        if (is_draining(p->granted, replica) && !is_steered(p->journal, replica) &&
            (needs_exclusion(replica) || journal_excludes(p->journal, replica->name)))
            names_add(p->arena, &wanted, replica->name);
        if (stays_excluded(p->journal, replica))
            names_add(p->arena, &wanted, replica->name);
    }
    EACH (removal, p->journal->removals) {
        if (journal_excludes(p->journal, removal->pod))
            names_add(p->arena, &wanted, removal->pod);
    }
    return wanted;
}

/* The other side's Drover reads from this note which of its pods may go. */
static void note_move(struct planner *p, const char *side, const names *released)
{
    const char *list = released->count > 0 ? names_join(p->arena, released, ",") : NULL;
    if (text_equal(p->engine->metadata.move, side) && text_equal(p->engine->metadata.released, list))
        return;
    struct step *step = add_step(p, STEP_NOTE_MOVE, NULL);
    step->text = side;
    step->metadata = list;
}

void excludes_write(struct planner *p)
{
    struct move_record *move = &p->journal->move;
    const struct filter by_name = {STEP_SET_EXCLUDE, p->engine->exclude, p->engine->metadata.exclude,
                                   p->journal->excluded};
    const struct filter by_id = {STEP_SET_EXCLUDE_IDS, p->engine->exclude_ids, p->engine->metadata.exclude_ids,
                                 move->excluded};
    const names none = {0};
    names pods = pods_to_exclude(p);
    if (move->nodes.count == 0) {
        write_filter(p, &by_name, &pods);
        if (!move_owns_settings(move))
            return;
        write_filter(p, &by_id, &none);
        note_move(p, NULL, &none);
        return;
    }

    /* During a move a name may stand for a node on each side. A released node stays excluded to the end. */
    names ids = {0};
    names released = {0};
    EACH (pod, pods) {
        if (*journal_node_id(p->journal, *pod) != '\0' &&
            (named_find(&p->journal->members, *pod) != NULL || journal_outside_node(p->journal, *pod) != NULL))
            names_add(p->arena, &ids, journal_node_id(p->journal, *pod));
    }
    EACH (node, move->nodes) {
        if (node->state != OUTSIDE_SERVING) {
            names_add(p->arena, &ids, node->id);
            names_add(p->arena, &released, node->id);
        }
    }
    note_move(p, move_own_note(p->journal), &released);
    write_filter(p, &by_id, &ids);
    write_filter(p, &by_name, &none);
}

#include "budget/facts/scaling.h"

#include "crd/names.h"

/* A group starts from the pods that it has, or had before its resource was deleted or hibernated, so that it shrinks
 * only once the other nodes have room. */
static int first_count(const struct view *view, const struct group *group)
{
    bool had_pods = view->journal.counter == 0 || view->spec->hibernate || view->journal.hibernated.count > 0;
    int count = group->count;
    EACH (set, view->sets) {
        if (text_equal((*set)->group, group->name) && (*set)->replicas > count)
            count = (*set)->replicas;
    }
    EACH (item, view->claims) {
        const struct claim *claim = *item;
        int pods = name_ordinal(claim->pod) + 1 - group->first_ordinal;
        if (had_pods && text_equal(claim->group, group->name) && claim->cluster_uuid != NULL && !claim->terminating &&
            pods > count && pods <= GROUP_COUNT_MAX)
            count = pods;
    }
    return count;
}

int scaling_count(const struct group *group, const struct journal *journal)
{
    const struct group_number *recorded = group_scales(group) ? group_number_find(&journal->counts, group->name) : NULL;
    if (recorded == NULL)
        return group->count;
    return recorded->number > group->scale.min ? (int)recorded->number : group->scale.min;
}

/* The count may be above the group's maximum, because it falls only once the other nodes have room. */
static void apply_count(struct arena *arena, const struct view *view, struct journal *journal, struct group *group)
{
    bool is_new = group_number_find(&journal->counts, group->name) == NULL;
    group->count = is_new ? first_count(view, group) : scaling_count(group, journal);
    group_number_set(arena, &journal->counts, group->name, group->count);
}

/* A size counts once its volume has it, so that a request that fails spreads to no other claim. */
static int64_t grown_bytes(const struct view *view, const struct group *group, const struct claim_template *template)
{
    int64_t bytes = template->bytes;
    EACH (item, view->claims) {
        const struct claim *claim = *item;
        int64_t reached = claim->requested < claim->capacity ? claim->requested : claim->capacity;
        reached = reached < group->scale.storage_max ? reached : group->scale.storage_max;
        if (text_equal(claim->group, group->name) && text_equal(claim->template, template->name) &&
            claim->owner != OWNER_OTHER && reached > bytes)
            bytes = reached;
    }
    EACH (set, view->sets) {
        EACH (live, (*set)->claims) {
            if (text_equal((*set)->group, group->name) && text_equal(live->name, template->name) && live->bytes > bytes)
                bytes = live->bytes;
        }
    }
    return bytes;
}

/* Removing scale.storage only stops the growth. The size in the manifest counts again once the user changes it. */
static void apply_sizes(struct arena *arena, const struct view *view, struct journal *journal, struct group *group)
{
    const struct group_number *recorded = group_number_find(&view->journal.grown_from, group->name);
    int64_t written = 0;
    EACH (template, group->claims)
        written += template->holds_data ? template->bytes % (INT64_MAX / 64) : 0;
    if (group->scale.storage_max == 0 && (recorded == NULL || recorded->number != written))
        return;
    bool has_grown = false;
    LIST_OWN_ITEMS(arena, group->claims);
    EACH (template, group->claims) {
        template->bytes = template->holds_data ? grown_bytes(view, group, template) : template->bytes;
        has_grown |= template->bytes > template->written_bytes;
    }
    /* A StatefulSet that is being recreated shows no size for a moment. */
    if (has_grown || (recorded != NULL && recorded->number == written))
        group_number_set(arena, &journal->grown_from, group->name, written);
}

const struct spec *scaling_apply(struct arena *arena, const struct view *view, struct journal *journal)
{
    if (!view->spec->valid || (!view->spec->has_scale && journal->grown_from.count == 0))
        return view->spec;
    struct spec *spec = arena_copy(arena, view->spec, sizeof(*spec));
    LIST_OWN_ITEMS(arena, spec->groups);
    journal->grown_from.count = 0;
    EACH (group, spec->groups) {
        if (group_scales(group))
            apply_count(arena, view, journal, group);
        apply_sizes(arena, view, journal, group);
    }
    return spec;
}

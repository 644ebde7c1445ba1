/* The twin's API server: its objects, and what the planner's steps do to them. */
#include "crd/names.h"
#include "operator/forecast/twin.h"

#include <string.h>

#define COPY_ALL(arena, to, from)                                                                                      \
    EACH (item, from)                                                                                                  \
    *LIST_ADD(arena, to) = arena_copy(arena, *item, sizeof(**item))

#define SHOW_ALL(arena, to, from)                                                                                      \
    EACH (item, from)                                                                                                  \
    *LIST_ADD(arena, to) = *item

/* Defines the function that finds an object's place in one of the twin's lists, or gives NULL. */
#define FINDER(function, type, list)                                                                                   \
    static struct type **function(const struct twin *twin, const char *name)                                           \
    {                                                                                                                  \
        EACH (item, twin->list) {                                                                                      \
            if (text_equal((*item)->name, name))                                                                       \
                return item;                                                                                           \
        }                                                                                                              \
        return NULL;                                                                                                   \
    }

FINDER(find_set, set, sets)
FINDER(find_stashed, set, stashed)
FINDER(find_pod, pod, pods)
FINDER(find_claim, claim, claims)
FINDER(find_part, set_object, set_objects)

void twin_copy_objects(struct twin *twin, const struct view *view)
{
    COPY_ALL(twin->arena, twin->sets, view->sets);
    COPY_ALL(twin->arena, twin->pods, view->pods);
    COPY_ALL(twin->arena, twin->claims, view->claims);
    twin->startup = view->startup;
    EACH (pod, view->pods) {
        if ((*pod)->zone != NULL)
            named_set(twin->arena, &twin->zones, (*pod)->name, (*pod)->zone);
    }
}

void twin_show_objects(const struct twin *twin, struct arena *arena, struct view *view)
{
    SHOW_ALL(arena, view->sets, twin->sets);
    SHOW_ALL(arena, view->pods, twin->pods);
    SHOW_ALL(arena, view->claims, twin->claims);
    SHOW_ALL(arena, view->set_objects, twin->set_objects);
    SHOW_ALL(arena, view->budgets, twin->budgets);
    view->startup = twin->startup;
}

static struct set *new_set(struct twin *twin, const struct step *step)
{
    struct set *set = arena_alloc(twin->arena, sizeof(*set));
    const struct group *group = step->group;
    *set = (struct set){
        .name = arena_string(twin->arena, step->name),
        .group = group->name,
        .deployment = group->deployment,
        .created_ms = twin->now_ms,
        .current_revision = group->revision,
        .storage_shape = step->storage_shape != 0 ? step->storage_shape : group->storage_shape,
    };
    EACH (claim, group->claims)
        *LIST_ADD(twin->arena, set->claims) = *claim;
    return set;
}

static void write_range(const struct twin *twin, struct set *set, const struct step *step)
{
    set->replicas = step->replicas;
    set->first_ordinal = step->first_ordinal;
    set->observed = false;
    set->seen_ms = twin->now_ms;
}

static void write_template(const struct twin *twin, struct set *set, const struct step *step)
{
    write_range(twin, set, step);
    set->partition = step->partition;
    set->revision = set->update_revision = step->group->revision;
    set->version = twin->spec->version;
    set->roles = step->group->roles;
    set->ephemeral = step->group->ephemeral;
    /* The controller knows a template that comes back by its old name. */
    EACH (pod, twin->pods) {
        if (text_equal((*pod)->set, set->name) && (*pod)->revision == set->revision)
            set->update_revision = (*pod)->controller_revision;
    }
}

static void add_part(struct twin *twin, const char *name, const char *set, uint64_t revision)
{
    struct set_object part = {name, arena_string(twin->arena, set), .saves_set = revision == 0, .revision = revision};
    *LIST_ADD(twin->arena, twin->set_objects) = arena_copy(twin->arena, &part, sizeof(part));
}

static void write_set(struct twin *twin, const struct step *step)
{
    struct set **found = find_set(twin, step->name);
    twin_note(twin, found != NULL ? CHANGE_TEMPLATE : CHANGE_CREATE_SET, step->name);
    struct set *set = found != NULL ? *found : new_set(twin, step);
    if (found == NULL)
        *LIST_ADD(twin->arena, twin->sets) = set;
    write_template(twin, set, step);
}

static void stash_set(struct twin *twin, const struct step *step)
{
    struct set *set = new_set(twin, step);
    write_template(twin, set, step);
    set->current_revision = set->update_revision;
    *LIST_ADD(twin->arena, twin->stashed) = set;
    add_part(twin, name_of_stash(twin->arena, set->name), set->name, 0);
    twin_note(twin, CHANGE_RECREATE_SET, set->name);
}

static void change_set(struct twin *twin, const struct step *step)
{
    struct set **set = step->kind == STEP_RESTORE_SET ? find_stashed(twin, step->name) : find_set(twin, step->name);
    if (set == NULL)
        return;
    if (step->kind == STEP_SCALE || step->kind == STEP_SCALE_DOWN) {
        write_range(twin, *set, step);
    } else if (step->kind == STEP_SET_PARTITION || step->kind == STEP_LOWER_PARTITION) {
        (*set)->partition = step->partition;
        (*set)->observed = false;
        (*set)->seen_ms = twin->now_ms;
    } else if (step->kind == STEP_RESTORE_SET) {
        *LIST_ADD(twin->arena, twin->sets) = *set;
        LIST_DROP(twin->stashed, set);
    } else {
        if (step->kind == STEP_DELETE_SET)
            twin_note(twin, CHANGE_DELETE_SET, step->name);
        LIST_DROP(twin->sets, set);
    }
}

static void change_claim(struct twin *twin, const struct step *step)
{
    struct claim *claim = *find_claim(twin, step->name);
    if (step->kind == STEP_RESIZE_CLAIM) {
        claim->requested = claim->capacity = step->bytes;
        claim->growth_failure = NULL;
        twin_note(twin, CHANGE_GROW_CLAIM, claim->name);
    } else if (step->kind == STEP_MARK_CLAIM) {
        enum owner owner = twin->spec->keep_claims ? OWNER_NONE : OWNER_US;
        if (claim->cluster_uuid != NULL && owner != claim->owner)
            twin_note(twin, owner == OWNER_US ? CHANGE_TIE_CLAIM : CHANGE_UNTIE_CLAIM, claim->name);
        claim->owner = owner;
        claim->cluster_uuid = arena_string(twin->arena, text_or(step->text, claim->cluster_uuid));
    } else {
        claim->terminating = true;
        twin_note(twin, CHANGE_DELETE_CLAIM, claim->name);
    }
}

static void change_budget(struct twin *twin, const struct step *step)
{
    EACH (budget, twin->budgets) {
        if (text_equal(budget->name, step->name)) {
            LIST_DROP(twin->budgets, budget);
            break;
        }
    }
    if (step->kind == STEP_DELETE_BUDGET)
        return;
    struct disruption_budget *budget = LIST_ADD(twin->arena, twin->budgets);
    *budget = step->budget;
    budget->name = arena_string(twin->arena, step->name);
}

bool twin_write_object(struct twin *twin, const struct step *step)
{
    struct arena *arena = twin->arena;
    struct set_object **part = NULL;
    switch (step->kind) {
    case STEP_WRITE_STARTUP:
        twin->startup = (struct startup){arena_string(arena, step->startup.initial_masters),
                                         step->startup.minimum_masters, arena_string(arena, step->startup.suspended)};
        return true;
    case STEP_WRITE_CONFIG:
        add_part(twin, name_of_config(arena, step->name, step->group->revision), step->name, step->group->revision);
        return true;
    case STEP_DELETE_SECRET:
        part = find_part(twin, step->name);
        LIST_DROP(twin->set_objects, part);
        return true;
    case STEP_WRITE_SET:
        write_set(twin, step);
        return true;
    case STEP_SAVE_SET:
        stash_set(twin, step);
        return true;
    case STEP_ORPHAN_SET:
    case STEP_RESTORE_SET:
    case STEP_SCALE:
    case STEP_SCALE_DOWN:
    case STEP_SET_PARTITION:
    case STEP_LOWER_PARTITION:
    case STEP_DELETE_SET:
        change_set(twin, step);
        return true;
    case STEP_RESIZE_CLAIM:
    case STEP_MARK_CLAIM:
    case STEP_DELETE_CLAIM:
        change_claim(twin, step);
        return true;
    case STEP_ADOPT_CLAIM:
        twin_provide_claims(twin, *find_pod(twin, step->text));
        return true;
    case STEP_WRITE_BUDGET:
    case STEP_DELETE_BUDGET:
        change_budget(twin, step);
        return true;
    case STEP_DELETE_POD:
        (*find_pod(twin, step->name))->terminating = true;
        return true;
    default:
        return false;
    }
}

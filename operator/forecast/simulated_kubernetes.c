/* The simulated API server: its objects, and the writes that the planner's steps make to them. */
#include "crd/names.h"
#include "operator/forecast/simulated_cluster.h"

#include <string.h>

#define COPY_ALL(arena, to, from)                                                                                      \
    EACH (item, from)                                                                                                  \
    *LIST_ADD(arena, to) = arena_copy(arena, *item, sizeof(**item))

#define BORROW_ALL(arena, to, from)                                                                                    \
    EACH (item, from)                                                                                                  \
    *LIST_ADD(arena, to) = *item

/* Defines a function that returns a pointer to the named object's entry in a list, or NULL. */
#define FINDER(function, type, list)                                                                                   \
    static struct type **function(const struct simulated_cluster *cluster, const char *name)                           \
    {                                                                                                                  \
        EACH (item, cluster->list) {                                                                                   \
            if (text_equal((*item)->name, name))                                                                       \
                return item;                                                                                           \
        }                                                                                                              \
        return NULL;                                                                                                   \
    }

FINDER(find_set, set, sets)
FINDER(find_saved_set, set, saved_sets)
FINDER(find_pod, pod, pods)
FINDER(find_claim, claim, claims)
FINDER(find_set_object, set_object, set_objects)

void simulated_copy_objects(struct simulated_cluster *cluster, const struct view *view)
{
    COPY_ALL(cluster->arena, cluster->sets, view->sets);
    COPY_ALL(cluster->arena, cluster->pods, view->pods);
    COPY_ALL(cluster->arena, cluster->claims, view->claims);
    cluster->startup = view->startup;
    EACH (pod, view->pods) {
        if ((*pod)->zone != NULL)
            named_set(cluster->arena, &cluster->zones, (*pod)->name, (*pod)->zone);
    }
}

void simulated_view_objects(const struct simulated_cluster *cluster, struct arena *arena, struct view *view)
{
    BORROW_ALL(arena, view->sets, cluster->sets);
    BORROW_ALL(arena, view->pods, cluster->pods);
    BORROW_ALL(arena, view->claims, cluster->claims);
    BORROW_ALL(arena, view->set_objects, cluster->set_objects);
    BORROW_ALL(arena, view->budgets, cluster->budgets);
    view->startup = cluster->startup;
}

static struct set *new_set(struct simulated_cluster *cluster, const struct step *step)
{
    struct set *set = arena_alloc(cluster->arena, sizeof(*set));
    const struct group *group = step->group;
    *set = (struct set){
        .name = arena_string(cluster->arena, step->name),
        .group = group->name,
        .deployment = group->deployment,
        .created_ms = cluster->now_ms,
        .current_revision = group->revision,
        .storage_shape = step->storage_shape != 0 ? step->storage_shape : group->storage_shape,
    };
    EACH (claim, group->claims)
        *LIST_ADD(cluster->arena, set->claims) = *claim;
    return set;
}

static void write_range(const struct simulated_cluster *cluster, struct set *set, const struct step *step)
{
    set->replicas = step->replicas;
    set->first_ordinal = step->first_ordinal;
    set->observed = false;
    set->seen_ms = cluster->now_ms;
}

static void write_template(const struct simulated_cluster *cluster, struct set *set, const struct step *step)
{
    write_range(cluster, set, step);
    set->partition = step->partition;
    set->revision = set->update_revision = step->group->revision;
    set->version = cluster->spec->version;
    set->roles = step->group->roles;
    set->ephemeral = step->group->ephemeral;
    /* The StatefulSet controller reuses the old revision when a template is reverted. */
    EACH (pod, cluster->pods) {
        if (text_equal((*pod)->set, set->name) && (*pod)->revision == set->revision)
            set->update_revision = (*pod)->controller_revision;
    }
}

static void add_set_object(struct simulated_cluster *cluster, const char *name, const char *set, uint64_t revision)
{
    struct set_object object = {name, arena_string(cluster->arena, set), .saves_set = revision == 0,
                                .revision = revision};
    *LIST_ADD(cluster->arena, cluster->set_objects) = arena_copy(cluster->arena, &object, sizeof(object));
}

void simulated_write_set(struct simulated_cluster *cluster, const struct step *step)
{
    struct set **found = find_set(cluster, step->name);
    simulated_record_change(cluster, found != NULL ? CHANGE_TEMPLATE : CHANGE_CREATE_SET, step->name);
    struct set *set = found != NULL ? *found : new_set(cluster, step);
    if (found == NULL)
        *LIST_ADD(cluster->arena, cluster->sets) = set;
    write_template(cluster, set, step);
}

void simulated_save_set(struct simulated_cluster *cluster, const struct step *step)
{
    struct set *set = new_set(cluster, step);
    write_template(cluster, set, step);
    set->current_revision = set->update_revision;
    *LIST_ADD(cluster->arena, cluster->saved_sets) = set;
    add_set_object(cluster, name_of_saved_set(cluster->arena, set->name), set->name, 0);
    simulated_record_change(cluster, CHANGE_RECREATE_SET, set->name);
}

void simulated_restore_set(struct simulated_cluster *cluster, const struct step *step)
{
    struct set **set = find_saved_set(cluster, step->name);
    if (set == NULL)
        return;
    *LIST_ADD(cluster->arena, cluster->sets) = *set;
    LIST_DROP(cluster->saved_sets, set);
}

void simulated_orphan_set(struct simulated_cluster *cluster, const struct step *step)
{
    struct set **set = find_set(cluster, step->name);
    if (set != NULL)
        LIST_DROP(cluster->sets, set);
}

void simulated_delete_set(struct simulated_cluster *cluster, const struct step *step)
{
    struct set **set = find_set(cluster, step->name);
    if (set == NULL)
        return;
    simulated_record_change(cluster, CHANGE_DELETE_SET, step->name);
    LIST_DROP(cluster->sets, set);
}

void simulated_scale_set(struct simulated_cluster *cluster, const struct step *step)
{
    struct set **set = find_set(cluster, step->name);
    if (set != NULL)
        write_range(cluster, *set, step);
}

void simulated_set_partition(struct simulated_cluster *cluster, const struct step *step)
{
    struct set **set = find_set(cluster, step->name);
    if (set == NULL)
        return;
    (*set)->partition = step->partition;
    (*set)->observed = false;
    (*set)->seen_ms = cluster->now_ms;
}

void simulated_delete_pod(struct simulated_cluster *cluster, const struct step *step)
{
    (*find_pod(cluster, step->name))->terminating = true;
}

void simulated_resize_claim(struct simulated_cluster *cluster, const struct step *step)
{
    struct claim *claim = *find_claim(cluster, step->name);
    claim->requested = claim->capacity = step->bytes;
    claim->growth_failure = NULL;
    simulated_record_change(cluster, CHANGE_GROW_CLAIM, claim->name);
}

void simulated_mark_claim(struct simulated_cluster *cluster, const struct step *step)
{
    struct claim *claim = *find_claim(cluster, step->name);
    enum owner owner = cluster->spec->keep_claims ? OWNER_NONE : OWNER_US;
    if (claim->cluster_uuid != NULL && owner != claim->owner)
        simulated_record_change(cluster, owner == OWNER_US ? CHANGE_TIE_CLAIM : CHANGE_UNTIE_CLAIM, claim->name);
    claim->owner = owner;
    if (step->restored != NULL)
        claim->restored = arena_string(cluster->arena, step->restored);
    claim->cluster_uuid = arena_string(cluster->arena, text_or(step->text, claim->cluster_uuid));
    claim->version = step->text != NULL ? step->version : claim->version;
}

void simulated_adopt_claim(struct simulated_cluster *cluster, const struct step *step)
{
    simulated_create_claims(cluster, *find_pod(cluster, step->text));
}

void simulated_delete_claim(struct simulated_cluster *cluster, const struct step *step)
{
    struct claim *claim = *find_claim(cluster, step->name);
    claim->terminating = true;
    simulated_record_change(cluster, CHANGE_DELETE_CLAIM, claim->name);
}

void simulated_write_startup(struct simulated_cluster *cluster, const struct step *step)
{
    cluster->startup = (struct startup){
        arena_string(cluster->arena, step->startup.initial_masters), step->startup.minimum_masters,
        arena_string(cluster->arena, step->startup.suspended), arena_string(cluster->arena, step->startup.cluster_name),
        arena_string(cluster->arena, step->startup.origin)};
}

void simulated_write_config(struct simulated_cluster *cluster, const struct step *step)
{
    add_set_object(cluster, name_of_config(cluster->arena, step->name, step->group->revision), step->name,
                   step->group->revision);
    cluster->set_objects.items[cluster->set_objects.count - 1]->seeds_hash = cluster->spec->lineage.seeds_hash;
}

void simulated_delete_secret(struct simulated_cluster *cluster, const struct step *step)
{
    struct set_object **secret = find_set_object(cluster, step->name);
    LIST_DROP(cluster->set_objects, secret);
}

void simulated_delete_budget(struct simulated_cluster *cluster, const struct step *step)
{
    EACH (budget, cluster->budgets) {
        if (text_equal(budget->name, step->name)) {
            LIST_DROP(cluster->budgets, budget);
            return;
        }
    }
}

void simulated_write_budget(struct simulated_cluster *cluster, const struct step *step)
{
    simulated_delete_budget(cluster, step);
    struct disruption_budget *budget = LIST_ADD(cluster->arena, cluster->budgets);
    *budget = step->budget;
    budget->name = arena_string(cluster->arena, step->name);
}

#include "budget/stages/sets.h"

void write_config_if_missing(struct planner *p, const char *set, const struct group *group)
{
    EACH (item, p->view->set_objects) {
        const struct set_object *object = *item;
        if (object->revision == group->revision && text_equal(object->set, set) && !object->altered &&
            object->seeds_hash == p->spec->lineage.seeds_hash)
            return;
    }
    add_step(p, STEP_WRITE_CONFIG, set)->group = group;
}

struct step *add_scale(struct planner *p, const char *set, int first, int replicas)
{
    struct step *step = add_step(p, STEP_SCALE, set);
    step->first_ordinal = first;
    step->replicas = replicas;
    return step;
}

void check_range(struct planner *p, const struct set *set)
{
    EACH (step, p->plan.steps) {
        if (step->kind == STEP_SCALE && step->is_check && text_equal(step->name, set->name))
            return;
    }
    add_scale(p, set->name, set->first_ordinal, set->replicas)->is_check = true;
}

struct step *write_template(struct planner *p, const char *set, const struct group *group, int first, int replicas)
{
    /* Admission looks at pods, so without the dry run it would object only after the first had been stopped. */
    if ((p->journal->uuid != NULL || set_exists(p->facts, set)) && !p->spec->skips_dry_run) {
        struct step *trial = add_step(p, STEP_TRY_TEMPLATE, set);
        trial->group = group;
        trial->is_check = true;
    }
    write_config_if_missing(p, set, group);
    struct step *step = add_step(p, STEP_WRITE_SET, set);
    step->group = group;
    step->first_ordinal = first;
    step->replicas = replicas;
    step->partition = ON_DELETE;
    return step;
}

bool may_write_template(struct planner *p, const struct set_state *set, const struct set_state *source)
{
    return guard_propose(&p->guard, PROPOSAL(WRITE_TEMPLATE, FOR_EDIT, .set = set, .source = source)).kind == ALLOW;
}

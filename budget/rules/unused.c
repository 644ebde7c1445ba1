#include "budget/rules/unused.h"

static bool set_is_used(const struct facts *facts, const struct granted *granted, const struct set_state *set)
{
    EACH (replica, facts->replicas) {
        if (replica->set == set)
            return true;
    }
    EACH (removal, granted->journal->removals) {
        if (set_of_pod(facts, removal->pod) == set)
            return true;
    }
    EACH (name, granted->journal->initial_masters) {
        if (set_of_pod(facts, *name) == set)
            return true;
    }
    return set->group != NULL || planned_replicas(granted, set) > 0 || !set->live->observed;
}

/* A pod on an older template may still need it, and so may a change of CA or of passwords that is under way. */
static bool obsolete_object_is_used(const struct facts *facts)
{
    EACH (replica, facts->replicas) {
        if (!is_staying(replica) || is_outdated(replica) || !has_current_template(replica->set))
            return true;
    }
    return facts->view->unfinished.reason != NULL;
}

static bool object_is_used(const struct facts *facts, const struct set_object *object)
{
    if (object->set == NULL)
        return obsolete_object_is_used(facts);
    const struct set_state *set = find_set(facts, object->set);
    const struct set *live = set != NULL ? set->live : NULL;
    if (object->saves_set)
        return live == NULL || live->terminating || !live->observed;
    EACH (pod, facts->view->pods) {
        if (text_equal((*pod)->set, object->set) && (object->revision == 0 || (*pod)->revision == object->revision))
            return true;
    }
    /* Until the controller has seen the set's template, it may create a pod that mounts an older config. */
    return set != NULL &&
           (live == NULL || object->revision == 0 || object->revision == live->revision || !live->observed);
}

struct verdict unused_check_object(RULE_ARGUMENTS)
{
    bool used =
        proposal->object != NULL ? object_is_used(facts, proposal->object) : set_is_used(facts, granted, proposal->set);
    return used ? BLOCKED(MESSAGE_NONE) : ALLOWED;
}

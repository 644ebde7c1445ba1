#include "budget/stages/sweep.h"

void sweep_sets(struct planner *p)
{
    EACH (set, p->facts->sets) {
        if (set->group == NULL && !set->live->terminating && propose(p, PROPOSAL(DELETE_OBJECT, FOR_EDIT, .set = set)))
            report(p, MESSAGE(STATUS_DELETING_SET, .name = set->name));
    }
}

void sweep_set_objects(struct planner *p)
{
    EACH (object, p->view->set_objects)
        propose(p, PROPOSAL(DELETE_OBJECT, FOR_EDIT, .object = *object));
    EACH (member, p->view->journal.members) {
        if (find_replica(p->facts, member->name) == NULL)
            named_remove(&p->journal->members, member->name);
    }
}

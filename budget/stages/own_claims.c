#include "budget/stages/own_claims.h"

static bool lacks_claim(const struct replica *replica, const struct claim_template *template)
{
    EACH (claim, replica->claims) {
        if (text_equal((*claim)->template, template->name))
            return false;
    }
    return replica->pod != NULL && replica->pod->running && !replica->pod->terminating && !replica->pod->lacks_claim;
}

bool own_claims_are_adopted(struct planner *p)
{
    EACH (replica, p->facts->replicas) {
        if (!replica->within_replicas)
            continue;
        EACH (template, replica->set->live->claims) {
            if (lacks_claim(replica, template))
                return false;
        }
    }
    return true;
}

void own_claims_adopt(struct planner *p)
{
    EACH (replica, p->facts->replicas) {
        if (!replica->within_replicas || replica->node == NULL)
            continue;
        EACH (template, replica->set->live->claims) {
            if (lacks_claim(replica, template))
                add_step(p, STEP_ADOPT_CLAIM, arena_printf(p->arena, "%s-%s", template->name, replica->name))->text =
                    replica->name;
        }
    }
}

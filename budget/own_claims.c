/* Adopts the claims that a user made under the names that a StatefulSet gives its own, as a restore or a move does.
 * They lack Drover's labels, so the view does not show them. Only a pod that has joined proves that its claims hold
 * this cluster's data and no other's. */
#include "budget/planner.h"

static bool lacks_claim(const struct slot *slot, const struct claim_template *template)
{
    EACH (claim, slot->claims) {
        if (text_equal((*claim)->template, template->name))
            return false;
    }
    return slot->pod != NULL && slot->pod->running && !slot->pod->terminating && !slot->pod->lacks_claim;
}

bool own_claims_are_adopted(struct planner *p)
{
    EACH (slot, p->slots) {
        if (!slot->placed)
            continue;
        EACH (template, slot->lane->set->claims) {
            if (lacks_claim(slot, template))
                return false;
        }
    }
    return true;
}

void own_claims_adopt(struct planner *p)
{
    EACH (slot, p->slots) {
        if (!slot->placed || slot->node == NULL)
            continue;
        EACH (template, slot->lane->set->claims) {
            if (lacks_claim(slot, template))
                add_step(p, STEP_ADOPT_CLAIM, arena_printf(p->arena, "%s-%s", template->name, slot->name))->text =
                    slot->name;
        }
    }
}

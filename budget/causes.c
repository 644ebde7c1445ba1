/* Adds to the status what lies behind a wait, where that is something only the user can change. */
#include "budget/planner.h"

#include <string.h>

static void add_sentence(struct planner *p, const char *sentence)
{
    p->plan.message = arena_printf(p->arena, "%s. %s", p->plan.message, sentence);
}

static void name_broken_pod(struct planner *p, const struct slot *slot)
{
    if (strstr(p->plan.message, slot->pod->problem) == NULL)
        add_sentence(p, why_unavailable(p, slot));
    if (slot->lane->group == NULL && (slot->joined || !p->trusted))
        add_sentence(p, arena_printf(p->arena, "To mend it, put group %s back in the spec with a working template",
                                     slot->lane->set->group));
    else if (slot->lane->group != NULL && slot->lane->group->revision != slot->lane->set->revision)
        add_sentence(p, "Its group is mended only in its turn in the upgrade, which may need a higher maxUnavailable, "
                        "or failing that the annotation eck.k8s.elastic.co/disable-upgrade-predicates");
}

static void name_locked_out_pod(struct planner *p)
{
    EACH (slot, p->slots) {
        if (!p->trusted || !slot->placed || slot->lane->group != NULL || slot->node != NULL || slot->pod == NULL ||
            !slot->pod->running || version_compare(slot->pod->version, p->journal->started) >= 0)
            continue;
        add_sentence(p,
                     arena_printf(p->arena, "%s may be too old to join. To upgrade it, put group %s back in the spec",
                                  slot->name, slot->lane->set->group));
        return;
    }
}

void explain_causes(struct planner *p)
{
    if (p->plan.reason == NULL || p->plan.steps.count > 0 || p->plan.phase >= PHASE_INVALID)
        return;
    const struct slot *broken = NULL;
    bool in_flux = false;
    EACH (slot, p->slots) {
        bool has_problem = slot->placed && slot->pod != NULL && !slot->pod->terminating && slot->pod->problem != NULL;
        if (has_problem && (broken == NULL || (slot->joined && !broken->joined)))
            broken = slot;
        in_flux |= !slot->available && !has_problem;
    }
    if (broken != NULL)
        name_broken_pod(p, broken);
    name_locked_out_pod(p);

    bool wanting = false;
    EACH (lane, p->lanes)
        wanting |= lane->set != NULL && is_wanting(lane);
    if (wanting && surge_room(p) <= 0 && !in_flux && p->engine->health.relocating == 0 &&
        strstr(p->plan.message, "maxSurge") == NULL)
        add_sentence(p, "No new pod can be added meanwhile, unless maxSurge is raised");
}

/* While a pod is on its way, or Drover holds allocation, the engine's refusal would not last. */
static bool is_worth_asking(const struct planner *p)
{
    EACH (slot, p->slots) {
        if (holds_shards(slot->roles) && !slot->available && (slot->pod == NULL || slot->pod->problem == NULL))
            return false;
    }
    return !p->journal->hold.active && p->plan.question.index == NULL;
}

static struct question question_about(const struct planner *p, const struct slot *slot)
{
    struct question question = {0};
    int node = slot->node != NULL ? (int)(slot->node - p->engine->nodes.items) : NO_NODE;
    EACH (item, slot->shards) {
        for (const struct copy *copy = (*item)->copies; copy < (*item)->copies + (*item)->copy_count; copy++) {
            if ((copy->node == node || copy->target == node) && copy->state != COPY_STARTED)
                return (struct question){0};
            if (copy->node == node && question.index == NULL)
                question = (struct question){(*item)->index, (*item)->number, copy->primary, slot->name};
        }
    }
    return question;
}

void explain_drain(struct planner *p, const struct slot *slot)
{
    const struct explanation *known = &p->engine->explanation;
    struct question question = is_worth_asking(p) ? question_about(p, slot) : (struct question){0};
    if (question.index == NULL || !exclusion_in_effect(p, slot->name))
        return;
    if (known->question.index == NULL) {
        p->plan.question = question;
        p->plan.need = p->engine->asked;
    } else if (known->rules != NULL && text_equal(known->question.node, slot->name)) {
        say(p, PHASE_STALLED, "DrainStalled",
            "Data: %s cannot leave, because shard %d of index %s has nowhere to go. Refused by: %s%s%s", slot->name,
            known->question.shard, known->question.index, known->rules, known->reason != NULL ? ". " : "",
            text_or(known->reason, ""));
        if (slot->lane->group == NULL && strstr(known->rules, "node_version") != NULL)
            add_sentence(p, arena_printf(p->arena, "To finish the upgrade first, put group %s back in the spec",
                                         slot->lane->set->group));
    }
}

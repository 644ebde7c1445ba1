#include "budget/stages/allocation.h"

#include "budget/facts/presence.h"

/* While a pod is on its way, or Drover holds allocation, the engine's refusal would not last. */
static bool is_worth_asking(const struct planner *p)
{
    EACH (replica, p->facts->replicas) {
        if (holds_shards(replica->roles) && !is_available(replica) && !stays_down(p->facts, replica))
            return false;
    }
    return !p->journal->hold.active && p->plan.question.index == NULL;
}

/* There is no question while any of its shards is moving. */
static struct question question_about(const struct planner *p, const struct replica *replica)
{
    struct question question = {0};
    int node = replica->node != NULL ? (int)(replica->node - p->engine->nodes.items) : NO_NODE;
    EACH (item, replica->shards) {
        for (const struct copy *copy = (*item)->copies; copy < (*item)->copies + (*item)->copy_count; copy++) {
            if ((copy->node == node || copy->target == node) && copy->state != COPY_STARTED)
                return (struct question){0};
            if (copy->node == node && question.index == NULL)
                question = (struct question){(*item)->index, (*item)->number, copy->primary, replica->name};
        }
    }
    return question;
}

static void ask_question(struct planner *p, struct question question)
{
    p->plan.question = question;
    p->plan.need = p->plan.need > p->engine->asked ? p->plan.need : p->engine->asked;
}

void report_drain(struct planner *p, const struct replica *replica, const struct verdict *verdict)
{
    report(p, verdict->blocker);
    if (verdict->rule == RULE_DATA && p->engine->health.relocating > 0)
        p->plan.wake = WAKE_RELOCATED;
    if (verdict->blocker.kind != BLOCKER_HAS_SHARDS || !is_worth_asking(p))
        return;
    const struct explanation *known = &p->engine->explanation;
    struct question question = question_about(p, replica);
    if (question.index != NULL && known->question.index == NULL)
        ask_question(p, question);
    else if (question.index != NULL && known->rules != NULL && text_equal(known->question.node, replica->name))
        report(p, MESSAGE(BLOCKER_DRAIN_STALLED, .replica = replica));
}

bool replica_is_held_back(struct planner *p, const struct replica *replica, const struct shard *shard)
{
    const struct explanation *known = &p->engine->explanation;
    if (known->question.index == NULL || known->question.node != NULL) {
        ask_question(p, (struct question){shard->index, shard->number, .primary = false});
        return true;
    }
    if (known->placeable) {
        report(p, MESSAGE(BLOCKER_REPLICA_DUE, .replica = replica, .shard = shard));
        return true;
    }
    if (!known->failed && known->rules == NULL)
        return false;
    report(p, MESSAGE(known->failed ? BLOCKER_REPLICA_UNEXPLAINED : BLOCKER_REPLICA_REFUSED, .replica = replica));
    return true;
}

#include "budget/stages/take.h"

#include "budget/facts/move.h"
#include "crd/names.h"

/* A node that is only restarting is back by then, and must still be excluded. */
#define GONE_MS (2 * MINUTE_MS)

enum { NAMED_MAX = 20 };

static int count_in(const struct move_record *move, enum outside_state state)
{
    int count = 0;
    EACH (node, move->nodes)
        count += node->state == state;
    return count;
}

/* A resource that Drover can see says when its last pod has gone. */
static bool other_side_is_empty(struct planner *p)
{
    const struct other_side *other = &p->view->other;
    struct move_record *move = &p->journal->move;
    if (count_in(move, OUTSIDE_GONE) < move->nodes.count || p->facts->has_unclear_node) {
        move->gone_ms = 0;
        return false;
    }
    if (move_is_agreed(other))
        return other->round >= move->round &&
               (other->state == MOVE_LEFT || (other->state == MOVE_GIVING && other->pods == 0));
    if (p->engine->health.color == COLOR_RED) {
        report(p, MESSAGE(BLOCKER_MOVE_RED));
        return false;
    }
    if (move->nodes.count > 0 && move->gone_ms == 0)
        move->gone_ms = p->view->now_ms / SECOND_MS * SECOND_MS;
    return move->nodes.count == 0 || p->view->now_ms - move->gone_ms >= GONE_MS;
}

void take_end(struct planner *p)
{
    struct move_record *move = &p->journal->move;
    /* Only the routing table shows that a released node has been given a shard again. */
    if (move->state != MOVE_TAKING || (count_in(move, OUTSIDE_RELEASED) > 0 && !ask(p, DEPTH_SHARDS)) ||
        !other_side_is_empty(p))
        return;
    move->nodes.count = 0;
    if (move->excluded[LAYER_TRANSIENT].count + move->excluded[LAYER_PERSISTENT].count > 0 ||
        p->engine->metadata.move != NULL || p->engine->metadata.lifted_awareness)
        return;
    bool is_external = text_equal(move->other, MOVE_EXTERNAL);
    *move = (struct move_record){move->is_source && !is_external ? MOVE_NONE : MOVE_ARRIVED, move->is_source,
                                 move->other, move->round, .gone_ms = p->view->now_ms / SECOND_MS * SECOND_MS};
    if (move->state == MOVE_NONE)
        add_step(p, STEP_STOP_FORWARDING, NULL)->is_check = true;
    add_event(p, STEP_NOTICE, MESSAGE(EVENT_ARRIVED));
}

static const char *list_released(const struct planner *p)
{
    names released = {0};
    EACH (node, p->journal->move.nodes) {
        if (node->state == OUTSIDE_RELEASED && released.count < NAMED_MAX)
            *LIST_ADD(p->arena, released) = node->name;
    }
    int more = count_in(&p->journal->move, OUTSIDE_RELEASED) - released.count;
    return CONCAT(p->arena, names_join(p->arena, &released, ", "),
                  more > 0 ? arena_printf(p->arena, " and %d more", more) : "");
}

void take_explain(struct planner *p)
{
    const struct move_record *move = &p->journal->move;
    if (move->state == MOVE_NONE && p->spec->move_to != NULL)
        add_hint(p, MESSAGE(HINT_AWAITS_TARGET, .name = p->spec->move_to));
    if (move->state != MOVE_TAKING)
        return;
    if (move_other_was_deleted(p->facts) &&
        (count_in(move, OUTSIDE_SERVING) > 0 || !p->facts->trusted || p->engine->health.color == COLOR_RED))
        add_hint(p, MESSAGE(HINT_SOURCE_DELETED));
    if (!p->facts->trusted)
        return;
    bool serves = count_in(move, OUTSIDE_SERVING) > 0;
    /* The user is told only what the journal has already. */
    bool is_recorded = count_in(move, OUTSIDE_RELEASED) == count_in(&p->view->journal.move, OUTSIDE_RELEASED);
    if (move_is_agreed(&p->view->other))
        report(p, MESSAGE(p->view->other.pods > 0 ? STATUS_AWAITING_REMOVAL : STATUS_MOVE_SETTINGS));
    else if (count_in(move, OUTSIDE_RELEASED) == 0)
        report(p, MESSAGE(serves ? MESSAGE_NONE : STATUS_MOVE_ENDING));
    else if (serves && is_recorded && p->plan.reports.count > 0)
        add_hint(p, MESSAGE(HINT_MAY_SHUT_DOWN, .name = list_released(p)));
    else if (is_recorded)
        report(p, MESSAGE(serves ? STATUS_SOME_RELEASED : STATUS_ALL_RELEASED, .name = list_released(p)));
}

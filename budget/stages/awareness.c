#include "budget/stages/awareness.h"

#include "budget/facts/move.h"

static bool has_node_without_host(const struct planner *p)
{
    EACH (info, p->engine->node_infos) {
        if (info->host == NULL && journal_outside_node(p->journal, info->id) != NULL)
            return true;
    }
    return false;
}

/* OpenSearch's security index has a copy on every data node, and no host may have more than its even share of them. So
 * a copy cannot move to a new pod that shares a host with another old one. */
static bool security_index_may_be_stuck(const struct planner *p)
{
    if (p->spec->distribution != DISTRIBUTION_OPENSEARCH || !p->journal->security)
        return false;
    EACH (old, p->engine->node_infos) {
        if (old->host == NULL || !holds_shards(old->roles) || journal_outside_node(p->journal, old->id) == NULL)
            continue;
        EACH (other, p->engine->node_infos) {
            if (other != old && holds_shards(other->roles) && text_equal(other->host, old->host))
                return true;
        }
    }
    return false;
}

void awareness_write(struct planner *p)
{
    const struct engine *engine = p->engine;
    const struct move_record *move = &p->journal->move;
    /* A value of the user's takes the place of the masters' own, and stays as it is. */
    bool lifts = engine->awareness == NULL && (has_node_without_host(p) || security_index_may_be_stuck(p));
    bool restores = engine->metadata.lifted_awareness && move->nodes.count == 0;
    if (!move_owns_settings(move) || !(lifts || restores))
        return;
    struct step *step = add_step(p, STEP_SET_AWARENESS, NULL);
    step->layer = LAYER_PERSISTENT;
    step->text = lifts ? "" : NULL;
    step->metadata = lifts ? "unset" : NULL;
    step->unchanged = !text_is_empty(engine->awareness);
}

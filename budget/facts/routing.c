#include "budget/facts/routing.h"

#include "budget/facts/presence.h"

#include <string.h>

/* How long the master may take from the end of one recovery to the start of the next. */
#define REROUTE_MS (5 * SECOND_MS)
/* Twice the default of index.unassigned.node_left.delayed_timeout. A longer delay is not waited for. */
#define DELAYED_MS (2 * MINUTE_MS)

bool exclude_list_has(const char *list, const char *name)
{
    for (const char *entry = list; entry != NULL; entry = strchr(entry, ',')) {
        entry += strspn(entry, ", ");
        if (text_starts(entry, name) && strspn(entry + strlen(name), " ") == strcspn(entry + strlen(name), ","))
            return true;
    }
    return false;
}

bool exclusion_in_effect(const struct facts *facts, const char *pod)
{
    const char *const *values = facts->engine->exclude;
    const char *ids =
        text_or(facts->engine->exclude_ids[LAYER_TRANSIENT], facts->engine->exclude_ids[LAYER_PERSISTENT]);
    const char *id = ids != NULL && facts->journal.move.round != 0 ? journal_node_id(&facts->journal, pod) : "";
    return exclude_list_has(text_or(values[LAYER_TRANSIENT], values[LAYER_PERSISTENT]), pod) ||
           (*id != '\0' && exclude_list_has(ids, id));
}

const struct replica *holder_of(const struct facts *facts, const struct copy *copy)
{
    return copy_is_active(copy) && copy->node != NO_NODE ? facts->replica_of_node[copy->node] : NULL;
}

const struct copy *primary_of(const struct shard *shard)
{
    int at = 0;
    while (at + 1 < shard->copy_count && !shard->copies[at].primary)
        at++;
    return &shard->copies[at];
}

bool shards_are_recovering(const struct facts *facts)
{
    const struct health *health = &facts->engine->health;
    if (health->initializing > 0 || (health->unassigned > 0 && health->fetches + health->pending_tasks > 0))
        return true;
    EACH (shard, facts->engine->shards) {
        for (int i = 0; i < shard->copy_count; i++) {
            if (shard->copies[i].state == COPY_INITIALIZING)
                return true;
        }
    }
    return false;
}

bool shards_are_coming_back(const struct facts *facts, int64_t wave_ended_ms)
{
    const struct health *health = &facts->engine->health;
    /* Health is red with no shard until the state is recovered. It is read first, so the settings that were read after
     * it may have been empty for that reason, even if the state has been recovered since. */
    bool unrecovered = health->color == COLOR_RED && health->active + health->unassigned == 0;
    if (unrecovered || !facts->engine->recovered || shards_are_recovering(facts))
        return true;
    bool calm = facts->view->now_ms - wave_ended_ms >= CALM_MS;
    EACH (pod, facts->view->pods)
        calm &= !holds_shards((*pod)->roles) || readiness_kept_ms(facts, *pod) >= CALM_MS;
    int64_t steady_ms = facts->view->now_ms - facts->view->unassigned_since_ms;
    return health->unassigned > 0 && (!calm || steady_ms < (health->delayed > 0 ? DELAYED_MS : REROUTE_MS));
}

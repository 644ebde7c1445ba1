#include "budget/machines/wave.h"

static bool is_same_pod(const struct replica *replica, const struct named *entry)
{
    return replica->pod != NULL && text_equal(replica->pod->uid, entry->id);
}

bool wave_has_stopped(const struct facts *facts, const struct named *entry)
{
    const struct replica *replica = find_replica(facts, entry->name);
    return replica == NULL || !is_same_pod(replica, entry) || replica->presence == POD_STOPPING;
}

/* A node joins a little before it is Ready. Its address tells it from the old node, which may still be listed. */
static bool is_back(const struct facts *facts, const struct named *entry)
{
    const struct replica *replica = find_replica(facts, entry->name);
    if (replica == NULL || !replica->within_replicas)
        return true;
    return replica->pod != NULL && !is_same_pod(replica, entry) && replica->node != NULL &&
           (is_available(replica) || text_equal(replica->node->address, replica->pod->address));
}

enum wave_state wave_state(const struct facts *facts, const struct journal *journal)
{
    if (journal->wave_deadline_ms == 0)
        return journal->hold.active ? WAVE_RESTORING : WAVE_IDLE;
    int stopped = 0;
    int back = 0;
    EACH (entry, journal->wave) {
        stopped += wave_has_stopped(facts, entry);
        back += wave_has_stopped(facts, entry) && is_back(facts, entry);
    }
    if (facts->view->now_ms >= journal->wave_deadline_ms || (stopped > 0 && back == stopped))
        return WAVE_RESTORING;
    if (stopped == 0)
        return WAVE_HOLDING;
    return back == 0 ? WAVE_STOPPING : WAVE_REJOINING;
}

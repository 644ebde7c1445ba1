/* A wave is the pods that restart together. Replica allocation is held until they are back, so that the engine
 * reuses their volumes instead of copying their shards elsewhere. */
#include "budget/planner.h"

#define WAVE_MS (5 * MINUTE_MS)
#define HELD "primaries"

static struct step *set_allocation(struct planner *p, const char *value)
{
    struct step *step = add_step(p, STEP_SET_ALLOCATION, NULL);
    step->layer = p->journal->hold.layer;
    step->text = value;
    return step;
}

static void end_wave(struct planner *p)
{
    struct journal *journal = p->journal;
    /* A value that is no longer ours was set by the user meanwhile, and stays. */
    if (journal->hold.active && text_equal(p->engine->enable[journal->hold.layer], HELD)) {
        set_allocation(p, journal->hold.previous);
        say(p, PHASE_APPLYING, "Recovering", "Restoring shard allocation after a restart");
        journal->wave_ended_ms = p->view->now_ms;
    } else if (journal->hold.active && p->engine->metadata.enable[journal->hold.layer] != NULL) {
        set_allocation(p, p->engine->enable[journal->hold.layer])->unchanged = true;
    } else {
        journal->hold = (struct hold){0};
    }
    if (journal->wave_deadline_ms != 0)
        journal->wave_ended_ms = p->view->now_ms;
    journal->wave.count = 0;
    journal->wave_deadline_ms = 0;
}

static bool is_same_pod(const struct slot *slot, const struct named *entry)
{
    return slot->pod != NULL && text_equal(slot->pod->uid, entry->id);
}

/* Joining comes a little before readiness. The address tells the new node from the old one that is still listed. */
static bool is_back(const struct slot *slot, const struct named *entry)
{
    if (slot == NULL || !slot->placed)
        return true;
    return slot->pod != NULL && !is_same_pod(slot, entry) && slot->node != NULL &&
           (slot->available || text_equal(slot->node->address, slot->pod->address));
}

void wave_follow(struct planner *p)
{
    struct journal *journal = p->journal;
    if (journal->wave_deadline_ms == 0) {
        end_wave(p);
        return;
    }
    bool awaited = false;
    named_list stopped = {0};
    EACH (entry, journal->wave) {
        const struct slot *slot = find_slot(p, entry->name);
        /* Recorded, but never deleted: the rules decide about it afresh. */
        if (slot != NULL && is_same_pod(slot, entry) && !slot->pod->terminating && !slot->doomed)
            continue;
        *LIST_ADD(p->arena, stopped) = *entry;
        awaited |= !is_back(slot, entry);
    }
    journal->wave = stopped;
    if (p->view->now_ms >= journal->wave_deadline_ms || (!awaited && (stopped.count > 0 || p->halted)))
        end_wave(p);
}

/* Once a pod is back, adding others would keep its replicas waiting. */
bool wave_is_open(struct planner *p)
{
    EACH (entry, p->journal->wave) {
        if (is_back(find_slot(p, entry->name), entry))
            return false;
    }
    return true;
}

bool wave_prepare(struct planner *p, bool moves_shards)
{
    struct journal *journal = p->journal;
    if (journal->wave_deadline_ms == 0)
        journal->unassigned_before_wave = p->engine->health.unassigned;
    if (journal->wave.count == 0)
        journal->wave_deadline_ms =
            p->view->now_ms + (p->spec->allocation_delay_ms > 0 ? p->spec->allocation_delay_ms : WAVE_MS);
    if (!moves_shards || !allocation_is_open(p->engine))
        return true;
    enum layer layer = p->engine->enable[LAYER_TRANSIENT] != NULL ? LAYER_TRANSIENT : LAYER_PERSISTENT;
    /* If the user has overridden our hold, theirs is the last word. */
    if (journal->hold.active && (journal->hold.layer != layer || journal->wave.count > 0))
        return true;
    journal->hold = (struct hold){true, layer, p->engine->enable[layer]};
    set_allocation(p, HELD)->metadata = text_or(journal->hold.previous, "unset");
    add_step(p, STEP_FLUSH, NULL);
    return false;
}

void wave_close_if_empty(struct planner *p)
{
    if (p->journal->wave_deadline_ms != 0 && p->journal->wave.count == 0)
        end_wave(p);
}

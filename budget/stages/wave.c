#include "budget/stages/wave.h"

#include "budget/machines/wave.h"
#include "budget/stages/sets.h"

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
        report(p, MESSAGE(STATUS_RESTORING_ALLOCATION));
        journal->wave_ended_ms = p->view->now_ms;
    } else if (journal->hold.active && p->engine->metadata.enable[journal->hold.layer] != NULL) {
        set_allocation(p, p->engine->enable[journal->hold.layer])->unchanged = true;
    } else {
        journal->hold = (struct hold){0};
    }
    if (journal->wave_deadline_ms != 0)
        journal->wave_ended_ms = p->view->now_ms;
    journal->wave.count = 0;
    journal->wave_by_partition = false;
    journal->wave_deadline_ms = 0;
}

/* The request to stop this pod may still land, and must not do so after another pod has been stopped in its place. */
static void call_off_stop(struct planner *p, const struct replica *replica)
{
    if (is_outdated(replica) && replica->set->live->partition != ON_DELETE)
        check_range(p, replica->set->live);
    else
        add_step(p, STEP_FENCE_POD, replica->pod->name)->is_check = true;
}

void wave_follow(struct planner *p)
{
    /* The guard decides afresh about a pod that was recorded and never deleted. */
    named_list stopped = {0};
    EACH (entry, p->journal->wave) {
        if (wave_has_stopped(p->facts, entry))
            *LIST_ADD(p->arena, stopped) = *entry;
        else if (p->view->failure == NULL)
            call_off_stop(p, find_replica(p->facts, entry->name));
    }
    p->journal->wave = stopped;
    switch (wave_state(p->facts, p->journal)) {
    case WAVE_IDLE:
    case WAVE_RESTORING:
        end_wave(p);
        break;
    case WAVE_HOLDING:
        if (p->halted)
            end_wave(p);
        break;
    case WAVE_STOPPING:
    case WAVE_REJOINING:
        break;
    }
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

bool wave_holds_allocation(const struct planner *p)
{
    return p->journal->hold.active && p->journal->wave_deadline_ms != 0 && p->facts->trusted;
}

void wave_close_if_empty(struct planner *p)
{
    if (p->journal->wave_deadline_ms != 0 && p->journal->wave.count == 0)
        end_wave(p);
}

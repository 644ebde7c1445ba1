#include "operator/reconcile/state/schedule.h"

#include "base/mem.h"

#include <assert.h>

#define TO(name) (1U << ACTIVITY_##name)

static const unsigned successors[] = {
    [ACTIVITY_IDLE] = TO(DECIDING),
    [ACTIVITY_DECIDING] = TO(IDLE) | TO(READING) | TO(PREPARING) | TO(WRITING),
    [ACTIVITY_READING] = TO(IDLE) | TO(DECIDING),
    [ACTIVITY_PREPARING] = TO(IDLE),
    [ACTIVITY_WRITING] = TO(IDLE),
};

void schedule_init(struct schedule *schedule, struct io *io, void (*on_due)(void *context), void *context)
{
    *schedule = (struct schedule){.io = io, .timer = io_timer_new(io, on_due, context)};
}

void schedule_free(struct schedule *schedule)
{
    io_timer_free(schedule->timer);
}

void schedule_wake(struct schedule *schedule, int64_t delay_ms)
{
    if (schedule->activity != ACTIVITY_IDLE) {
        schedule->dirty = true;
        return;
    }
    int64_t due_ms = io_now_ms(schedule->io) + delay_ms;
    if (schedule->due_ms != 0 && schedule->due_ms <= due_ms)
        return;
    schedule->due_ms = due_ms;
    io_timer_set(schedule->timer, delay_ms);
}

void schedule_begin_pass(struct schedule *schedule)
{
    assert(schedule->activity == ACTIVITY_IDLE);
    schedule->due_ms = 0;
    schedule->dirty = false;
    schedule_enter(schedule, ACTIVITY_DECIDING);
}

void schedule_enter(struct schedule *schedule, enum activity activity)
{
    assert((successors[schedule->activity] >> activity & 1) != 0);
    assert(schedule->due_ms == 0);
    schedule->activity = activity;
    if (activity == ACTIVITY_IDLE && schedule->dirty)
        schedule_wake(schedule, 0);
}

bool schedule_repeats_writes(struct schedule *schedule, uint64_t digest)
{
    bool repeats = false;
    for (size_t i = 0; i < COUNT_OF(schedule->writes); i++)
        repeats |= schedule->writes[i] == digest;
    memmove(schedule->writes + 1, schedule->writes, sizeof(schedule->writes) - sizeof(digest));
    schedule->writes[0] = digest;
    return repeats;
}

/* How far a wave has come. A wave is the pods that restart together. Replica allocation is held until they are back, so
 * that the engine reuses their volumes instead of copying their shards elsewhere. */
#ifndef BUDGET_MACHINES_WAVE_H
#define BUDGET_MACHINES_WAVE_H

#include "budget/facts/facts.h"

enum wave_state {
    WAVE_IDLE,
    WAVE_HOLDING,   /* it has begun, and no pod has been stopped yet */
    WAVE_STOPPING,  /* no pod is back yet, so more may join it */
    WAVE_REJOINING, /* some pod is back, and adding others would keep its replicas waiting */
    WAVE_RESTORING, /* every pod is back, or the deadline has passed */
};

enum wave_state wave_state(const struct facts *facts, const struct journal *journal);
/* False for an entry that was recorded, and whose pod was never deleted. */
bool wave_has_stopped(const struct facts *facts, const struct named *entry);

#endif

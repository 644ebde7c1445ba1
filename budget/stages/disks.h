/* Grows the data claim of a pod whose disk is filling, for scale.storage.max. */
#ifndef BUDGET_STAGES_DISKS_H
#define BUDGET_STAGES_DISKS_H

#include "budget/stages/planner.h"

void disks_grow(struct planner *p);

#endif

/* The counts and claim sizes that groups have come to by themselves. */
#ifndef BUDGET_FACTS_SCALING_H
#define BUDGET_FACTS_SCALING_H

#include "budget/types/view.h"

/* Returns the view's spec as if the user had written those counts and sizes into it. `journal` is a copy of the view's,
 * and gets an entry for each group that has just begun to scale. */
const struct spec *scaling_apply(struct arena *arena, const struct view *view, struct journal *journal);

/* Returns the count that the group has by this journal. */
int scaling_count(const struct group *group, const struct journal *journal);

#endif

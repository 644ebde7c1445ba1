/* Tells the code that renders objects and makes Secrets what a move has given the cluster. */
#ifndef BUDGET_TASKS_LINEAGE_H
#define BUDGET_TASKS_LINEAGE_H

#include "budget/types/view.h"

/* Returns a hash of all that lineage_apply() reads from the journal. */
uint64_t lineage_inputs(const struct journal *journal);
/* Sets spec->lineage and spec->keep_claims. The strings are copied into the spec's arena. */
void lineage_apply(struct spec *spec, const struct journal *journal);

#endif

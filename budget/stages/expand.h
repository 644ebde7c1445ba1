/* Grows claims in place, at any health. A StatefulSet's claim templates cannot change, so once its claims have grown it
 * is put into a Secret, deleted without its pods, and created again from that Secret, whatever the spec says by then.
 */
#ifndef BUDGET_STAGES_EXPAND_H
#define BUDGET_STAGES_EXPAND_H

#include "budget/stages/planner.h"

bool expand_is_done(struct planner *p);
void expand_claims(struct planner *p);
/* Recreates a set once its claims have grown. Until then the template's size is one that every claim is known to have,
 * so that a revert moves no data. */
void expand_templates(struct planner *p);
/* Returns true while a StatefulSet is being recreated, when nothing else may be decided. */
bool expand_finish_recreation(struct planner *p);
void expand_explain(struct planner *p);

#endif

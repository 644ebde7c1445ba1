/* What is known about a move as a whole, and which pods a side that gives up may remove. */
#ifndef BUDGET_FACTS_MOVE_H
#define BUDGET_FACTS_MOVE_H

#include "budget/facts/facts.h"

/* Returns the other side of the move that is under way or asked for: NAMESPACE/NAME, MOVE_EXTERNAL or NULL. */
const char *move_other(const struct spec *spec, const struct journal *journal);
bool move_is_external(const struct spec *spec, const struct journal *journal);
/* Returns true if the engine may have nodes that are no pods of this resource, and its master may be one of them. */
bool move_expects_outside_nodes(const struct spec *spec, const struct journal *journal);
/* Returns true if the other side has shown its consent to this resource by recording the move too. */
bool move_is_agreed(const struct other_side *other);
/* Returns true if the target still has pods, and waits for its source to take the cluster back from them. */
bool move_is_being_given_back(const struct other_side *target);
/* Returns true if the other resource is gone, or has come back without the cluster. */
bool move_other_was_deleted(const struct facts *facts);
/* Returns the value of METADATA_MOVE with which this side says that it is taking over. */
const char *move_own_note(const struct journal *journal);
/* Returns true if the engine's metadata says that the other side is taking over. */
bool move_is_noted_by_other(const struct facts *facts);
/* Returns true if Drover's entries in SETTING_EXCLUDE_IDS, and its notes of a move, are this resource's to keep. */
bool move_owns_settings(const struct move_record *move);
bool move_gives_up(const struct facts *facts);

/* During a move, a name may stand for a node on each side, so nodes are excluded by ID alone. Returns true for a pod
 * that has no known ID, and is not about to join and get one. */
bool move_cannot_exclude(const struct facts *facts, const struct replica *replica);
/* Returns true if a StatefulSet of this resource's name has made the claim, whose pod may have joined unseen. */
bool move_may_have_used(const struct claim *claim);
/* Returns true if a new resource has found claims that may hold shards or votes of the cluster. */
bool move_may_have_begun(const struct facts *facts);
/* Returns true if a side that gives up has no pod left, and no other way to reach the engine. */
bool move_has_lost_sight(const struct facts *facts);
/* For a side that gives up: makes each set want the pods that it has, less those at its top that may go. */
void move_narrow_sets(struct facts *facts);

#endif

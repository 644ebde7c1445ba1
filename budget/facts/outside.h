/* The nodes on the other side of a move. Each that still serves becomes a replica that is to leave, so that every rule
 * counts both sides. */
#ifndef BUDGET_FACTS_OUTSIDE_H
#define BUDGET_FACTS_OUTSIDE_H

#include "budget/facts/facts.h"

/* Brings the journal's list of outside nodes up to date, and adds a set for each that has not been released. */
void outside_learn(struct arena *arena, struct facts *facts);
/* Returns the replica of such a set. It has a pod while the node is a member. */
struct replica outside_replica(struct arena *arena, const struct facts *facts, const struct set_state *set);
/* A StatefulSet gives up its highest ordinal first. Returns the outside replica that has to leave before this one can,
 * or NULL. */
const struct replica *outside_ahead_of(const struct facts *facts, const struct replica *replica);
/* Returns true if the names of two outside nodes show that they are pods of one StatefulSet. */
bool outside_share_set(const struct set_state *a, const struct set_state *b);
/* Returns true if a released node is at the top of its StatefulSet, so that the other side can remove it now. */
bool outside_may_shrink(const struct facts *facts);
/* Returns true if an outside node that has not gone has this ordinal in a group of this name. */
bool outside_has_ordinal(const struct facts *facts, const char *group, int ordinal);
const struct node_info *find_node_info(const struct engine *engine, const char *id);

#endif

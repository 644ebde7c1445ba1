/* Watches the resource on the other side of a move, and the Secrets of its that this side inherits. */
#ifndef OPERATOR_RECONCILE_STATE_MOVE_WATCH_H
#define OPERATOR_RECONCILE_STATE_MOVE_WATCH_H

#include "operator/reconcile/state/resource.h"

/* Returns false while the other resource has yet to be read. */
bool move_watch_follow(struct arena *arena, struct resource_state *resource);
/* Adds the source's Secrets to the list of named watches, if it has agreed to the move. */
void move_watch_keep_secrets(struct arena *arena, struct resource_state *resource, struct named_watch **wanted);
/* The result borrows from the watch. It is zeroed if there is none. */
struct other_side move_watch_side(const struct resource_state *resource);

#endif

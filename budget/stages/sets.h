/* The steps that write a StatefulSet or Deployment without stopping any of its pods. */
#ifndef BUDGET_STAGES_SETS_H
#define BUDGET_STAGES_SETS_H

#include "budget/stages/planner.h"

void write_config_if_missing(struct planner *p, const char *set, const struct group *group);
struct step *add_scale(struct planner *p, const char *set, int first, int replicas);
/* Writes the set's replicas as they seem to be, before the journal. That proves that no other write has landed unseen,
 * and keeps one from landing later. */
void check_range(struct planner *p, const struct set *set);
/* Adds the steps that write a set's template: a dry run of a pod, the config Secret if it is missing, and then the set.
 * Returns the last, for the caller to adjust. */
struct step *write_template(struct planner *p, const char *set, const struct group *group, int first, int replicas);
/* Returns whether the guard lets `set` have the template of the group that `source` serves. */
bool may_write_template(struct planner *p, const struct set_state *set, const struct set_state *source);

#endif

/* Chooses the next request of a restore, and compares a snapshot with the indices that the cluster has. */
#ifndef BUDGET_TASKS_RESTORE_H
#define BUDGET_TASKS_RESTORE_H

#include "budget/types/view.h"

/* They are in the order in which they are needed. */
enum restore_action {
    RESTORE_IDLE,
    RESTORE_FINISH, /* There is no request, because the work of the journal's state is done. */
    RESTORE_READ_REPOSITORY,
    RESTORE_REGISTER,
    RESTORE_UNREGISTER,
    RESTORE_LIST,
    RESTORE_DESCRIBE,
    RESTORE_START_GLOBAL_STATE,
    RESTORE_RESET_SETTINGS,
    RESTORE_LOOK,
    RESTORE_START_INDICES,
    RESTORE_MEASURE,
    RESTORE_LOOK_LATER,
};

enum restore_action restore_next(const struct spec *spec, const struct journal *journal,
                                 const struct restore_facts *facts);
/* Returns the snapshot to restore. If there is none, it returns NULL and says why in `problem`. */
const char *restore_choose(struct arena *arena, const struct restore_spec *restore, const snapshot_list *snapshots,
                           const char **problem);
/* These sort their arguments' lists, and borrow from them. The first lists the snapshot's indices that the cluster has.
 */
named_list restore_list_existing(struct arena *arena, const struct snapshot_content *content,
                                 struct live_indices *live);
struct restore_progress restore_compare(struct arena *arena, struct snapshot_content *content,
                                        struct live_indices *live, const struct restore_record *record);

#endif

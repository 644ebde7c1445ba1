/* Writes status.backup and status.restore. */
#ifndef OPERATOR_RECONCILE_STATE_BACKUP_STATUS_H
#define OPERATOR_RECONCILE_STATE_BACKUP_STATUS_H

#include "base/json.h"
#include "budget/types/view.h"

/* Adds them to `details`. `last_list` is the stored status.backup.snapshots as text, or NULL. It stays for as long as
 * this process has no list of its own. */
void backup_status_add(json_t *details, const struct view *view, const struct journal *journal, const char *last_list);

#endif

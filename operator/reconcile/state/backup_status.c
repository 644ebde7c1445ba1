#include "operator/reconcile/state/backup_status.h"

#include "base/encode.h"
#include "budget/facts/snapshots.h"

enum { LISTED_MAX = 100 };

/* Those that are running are left out, so that they cost no write of their own. */
static json_t *list_of(const struct view *view, const struct journal *journal)
{
    json_t *list = json_array();
    EACH (snapshot, view->backup->snapshots) {
        if (snapshot->state != SNAPSHOT_RUNNING && json_array_size(list) < LISTED_MAX)
            json_array_append_new(list,
                                  json_pack("{so ss ss sb}", "name", json_sprintf("%.255s", snapshot->name), "state",
                                            snapshot->state_text, "time", time_format(snapshot->start_ms).text, "own",
                                            snapshot_is_ours(view->spec, journal, snapshot->name)));
    }
    return list;
}

void backup_status_add(json_t *details, const struct view *view, const struct journal *journal, const char *last_list)
{
    const struct backup_record *record = &journal->backup;
    if (journal->restore.snapshot != NULL)
        json_put(details, "restore",
                 json_pack("{ss sb}", "snapshot", journal->restore.snapshot, "done", !is_restoring(journal)));
    if (record->repository == 0)
        return;
    if (record->last_success.name != NULL)
        json_put(details, "backup.lastSuccess",
                 json_pack("{ss ss}", "name", record->last_success.name, "time",
                           time_format(record->last_success.time_ms).text));
    if (record->failure.count > 0)
        json_put(details, "backup.lastFailure",
                 json_pack("{ss ss so ss*}", "name", record->failure.name, "time",
                           time_format(record->failure.time_ms).text, "message", json_of_text(record->failure.reason),
                           "request", record->failure.request));
    json_put(details, "backup.running", json_string(record->pending.name));
    json_put(details, "backup.lastRequest", json_string(record->request));

    const struct backup_facts *facts = view->backup;
    json_t *list = facts != NULL && facts->listed ? list_of(view, journal) : json_reparse(last_list);
    if (json_array_size(list) > 0)
        json_put(details, "backup.snapshots", list);
    else
        json_decref(list);
}

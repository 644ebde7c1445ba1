/* The simulated cluster's backups and restore. Scheduled snapshots are left out, since no edit causes them. */
#include "operator/forecast/simulated_cluster.h"

void simulated_view_snapshots(const struct simulated_cluster *cluster, struct arena *arena, struct view *view)
{
    const struct journal *journal = &cluster->journal;
    const struct restore_spec *restore = cluster->spec->restore;
    struct backup_facts *backup = arena_alloc(arena, sizeof(*backup));
    *backup =
        (struct backup_facts){.repository = journal->backup.repository, .verified = journal->backup.repository != 0};
    backup->registration = cluster->spec->backup != NULL ? REGISTRATION_WRITABLE : REGISTRATION_NONE;
    backup->listed = journal->backup.pending.name != NULL;
    if (backup->listed)
        *LIST_ADD(arena, backup->snapshots) = (struct snapshot){journal->backup.pending.name, SNAPSHOT_SUCCESS,
                                                                .start_ms = cluster->now_ms, .end_ms = cluster->now_ms};
    view->backup = backup;

    const struct restore_facts restored = {
        journal->restore.state, .done = true,
        .chosen = restore != NULL ? text_or(restore->snapshot, "the newest good snapshot") : NULL};
    view->restore = arena_copy(arena, &restored, sizeof(restored));
}

void simulated_record_snapshots(struct simulated_cluster *cluster, const struct journal *next)
{
    const struct journal *last = &cluster->journal;
    if (next->backup.pending.name != NULL && !text_equal(next->backup.pending.name, last->backup.pending.name))
        simulated_record_change(cluster, CHANGE_SNAPSHOT, BACKUP_REPOSITORY);
    if (next->restore.state == RESTORE_INDICES && last->restore.state != RESTORE_INDICES &&
        cluster->spec->restore != NULL)
        simulated_record_change(cluster, CHANGE_RESTORE, next->restore.snapshot);
}

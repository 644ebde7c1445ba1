#include "budget/facts/migration.h"

#define YEAR_MS (MINUTE_MS * 60 * 24 * 365)

bool is_to_be_emptied(const struct replica *replica)
{
    return replica->node != NULL && holds_shards(replica->roles) &&
           (is_to_be_scaled_down(replica) || replica->replacement != REPLACEMENT_NONE);
}

const struct steered_pod *steered_record(const struct journal *journal, const struct replica *replica)
{
    EACH (record, journal->migration.steered) {
        if (text_equal(record->pod, replica->name))
            return record;
    }
    return NULL;
}

bool is_steered(const struct journal *journal, const struct replica *replica)
{
    return steered_record(journal, replica) != NULL;
}

bool is_being_emptied(const struct journal *journal, const struct replica *replica)
{
    return is_steered(journal, replica) || journal_excludes(journal, replica->name);
}

int64_t migration_bytes_left(const struct facts *facts)
{
    int64_t bytes = 0;
    bool has_outside_node = false;
    EACH (replica, facts->replicas) {
        if (!is_to_be_emptied(replica))
            continue;
        has_outside_node |= is_outside(replica);
        const struct disk_use *disk = is_outside(replica)    ? &facts->view->outside_disks
                                      : replica->pod != NULL ? &replica->pod->disk
                                                             : NULL;
        if (disk == NULL || disk->total == 0)
            return -1;
        bytes += is_outside(replica) ? 0 : disk->shard_bytes;
    }
    return bytes + (has_outside_node ? facts->view->outside_disks.shard_bytes : 0);
}

struct migration_progress migration_progress(const struct migration_record *record, int64_t left, int64_t now_ms)
{
    struct migration_progress progress = {.moved = record->bytes > left ? record->bytes - left : 0, .left = left};
    double rest_ms =
        progress.moved > 0 ? (double)(now_ms - record->began_ms) * (double)left / (double)progress.moved : 0;
    if (rest_ms > 0 && rest_ms < (double)YEAR_MS)
        progress.end_ms = (now_ms + (int64_t)rest_ms + MINUTE_MS - 1) / MINUTE_MS * MINUTE_MS;
    return progress;
}

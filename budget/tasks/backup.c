#include "budget/tasks/backup.h"

#include "base/encode.h"
#include "budget/facts/snapshots.h"
#include "crd/names.h"

#define HOUR_MS (60 * MINUTE_MS)
/* A snapshot is overdue this long after its time, or after the longer one if it is running. */
#define OVERDUE_MS HOUR_MS
#define OVERDUE_RUNNING_MS (24 * HOUR_MS)
/* Another cluster's snapshot shows only once it has ended, and its operator may be down for a while. */
#define WRITER_GRACE_MS (36 * HOUR_MS)

/* Returns the newest snapshot that any Drover took, unless that was of this cluster or by a resource that this one has
 * replaced under the same name. */
static const struct snapshot *other_writers_snapshot(const struct backup_inputs *inputs)
{
    EACH (snapshot, inputs->facts->snapshots) {
        const struct snapshot_writer *writer = &snapshot->writer;
        if (writer->cluster_uuid == NULL)
            continue;
        bool is_replaced = writer->kubernetes == inputs->kubernetes && text_equal(writer->name, inputs->spec->name) &&
                           text_equal(writer->namespace, inputs->spec->namespace);
        return is_replaced || text_equal(writer->cluster_uuid, inputs->journal->uuid) ? NULL : snapshot;
    }
    return NULL;
}

/* A writer that Kubernetes does not show counts as gone once its next snapshot is long overdue. */
static int64_t presumed_gone_ms(const struct snapshot *snapshot)
{
    int64_t length_ms = snapshot->end_ms > snapshot->start_ms ? snapshot->end_ms - snapshot->start_ms : 0;
    return (snapshot->writer.next_ms > snapshot->end_ms ? snapshot->writer.next_ms : snapshot->end_ms) + length_ms +
           WRITER_GRACE_MS;
}

/* Ages count from the newest good snapshot and not from now, so no good one expires while backups fail. A failed one
 * goes once there is a later one. */
static const struct snapshot *oldest_expired(const struct backup_inputs *inputs)
{
    const struct backup_spec *backup = inputs->spec->backup;
    const struct snapshot *newest_good = NULL;
    const struct snapshot *expired = NULL;
    int good = 0;
    int ended = 0;
    EACH (snapshot, inputs->facts->snapshots) {
        if (snapshot->state == SNAPSHOT_RUNNING || !snapshot_is_ours(inputs->spec, inputs->journal, snapshot->name))
            continue;
        bool is_kept = ++ended == 1;
        if (snapshot->state == SNAPSHOT_SUCCESS) {
            newest_good = newest_good != NULL ? newest_good : snapshot;
            is_kept = ++good <= backup->keep || newest_good->start_ms - snapshot->start_ms < backup->max_age_ms ||
                      snapshot == newest_good || text_equal(snapshot->name, inputs->journal->backup.last_success.name);
        }
        expired = is_kept ? expired : snapshot;
    }
    return backup->keep > 0 || backup->max_age_ms > 0 ? expired : NULL;
}

static struct backup_request just(enum backup_action action)
{
    return (struct backup_request){.action = action};
}

static bool has_written_there(const struct backup_facts *facts, const char *uuid)
{
    EACH (snapshot, facts->snapshots) {
        if (text_equal(snapshot->writer.cluster_uuid, uuid))
            return true;
    }
    return false;
}

/* The annotation no longer counts once the other cluster has written after this one, since that shows that it lives. */
static bool is_taken_over(const struct backup_inputs *inputs, const struct snapshot *other)
{
    return text_equal(inputs->spec->backup->takes_over, other->writer.cluster_uuid) &&
           !has_written_there(inputs->facts, inputs->journal->uuid);
}

/* Returns BACKUP_IDLE once the repository is registered, verified, and has no other writer. */
static struct backup_request next_check(const struct backup_inputs *inputs)
{
    const struct backup_facts *facts = inputs->facts;
    if (facts->registration == REGISTRATION_UNKNOWN)
        return just(BACKUP_READ_REPOSITORY);
    if (facts->registration == REGISTRATION_NONE || facts->registration == REGISTRATION_OTHER)
        return just(BACKUP_REGISTER);
    if (!facts->listed)
        return just(BACKUP_LIST);
    const struct snapshot *other = other_writers_snapshot(inputs);
    if (other != NULL && other->writer.kubernetes == inputs->kubernetes && facts->last_writer == WRITER_UNASKED)
        return (struct backup_request){BACKUP_FIND_WRITER, other};
    bool may_live = other != NULL && inputs->now_ms < presumed_gone_ms(other) && !is_taken_over(inputs, other);
    bool yields =
        other != NULL && (facts->last_writer == WRITER_LIVES || (facts->last_writer != WRITER_GONE && may_live));
    if (yields)
        return (struct backup_request){
            facts->registration == REGISTRATION_WRITABLE ? BACKUP_REGISTER_READ_ONLY : BACKUP_YIELD, other};
    if (facts->registration == REGISTRATION_READ_ONLY)
        return just(BACKUP_REGISTER);
    return just(facts->verified ? BACKUP_IDLE : BACKUP_VERIFY);
}

struct backup_request backup_next(const struct backup_inputs *inputs)
{
    const struct backup_facts *facts = inputs->facts;
    const struct backup_record *record = &inputs->journal->backup;
    if (!inputs->spec->backup_is_valid || record->repository == 0 || is_restoring(inputs->journal))
        return just(BACKUP_IDLE);
    if (inputs->spec->backup == NULL)
        return just(facts->registration == REGISTRATION_NONE ? BACKUP_IDLE : BACKUP_UNREGISTER);
    if (record->repository != inputs->spec->backup->repository.hash)
        return just(BACKUP_IDLE);
    struct backup_request check = next_check(inputs);
    if (check.action != BACKUP_IDLE)
        return check;
    if (record->pending.name == NULL) {
        const struct snapshot *expired = facts->deletions_wait ? NULL : oldest_expired(inputs);
        return (struct backup_request){expired != NULL ? BACKUP_DELETE : BACKUP_IDLE, expired};
    }
    if (facts->pending_state == SNAPSHOT_MISSING)
        return just(snapshot_may_start(facts, inputs->journal) ? BACKUP_START : BACKUP_IDLE);
    const struct snapshot *listed = snapshot_find(&facts->snapshots, record->pending.name);
    return just(listed != NULL && listed->state != SNAPSHOT_RUNNING ? BACKUP_IDLE : BACKUP_FOLLOW);
}

bool backup_may_write_to(const struct spec *spec, uint64_t place)
{
    return !spec->backup_is_valid || (spec->backup != NULL && spec->backup->repository.place == place);
}

const char *backup_describe_writer(struct arena *arena, const struct backup_facts *facts, const char *own_uuid,
                                   const struct snapshot *snapshot)
{
    const struct snapshot_writer *writer = &snapshot->writer;
    const char *way_out =
        "A repository has one writer, so give this cluster a path of its own in spec.backup.repository";
    if (facts->last_writer == WRITER_LIVES)
        return arena_printf(arena, "Elasticsearch %s/%s backs up to the same place. %s", writer->namespace,
                            writer->name, way_out);
    if (has_written_there(facts, own_uuid))
        return arena_printf(arena,
                            "Elasticsearch %s/%s, which this Drover cannot see, has backed up to the same place since "
                            "this cluster did. %s",
                            writer->namespace, writer->name, way_out);
    return arena_printf(arena,
                        "Elasticsearch %s/%s, which this Drover cannot see, backs up to the same place. %s. If that "
                        "cluster is gone, set the annotation " ANNOTATION_TAKE_OVER_BACKUPS "=%s, or wait until %s",
                        writer->namespace, writer->name, way_out, writer->cluster_uuid,
                        time_format(presumed_gone_ms(snapshot)).text);
}

static struct backup_health unhealthy(const char *reason, const char *message, bool overdue)
{
    return (struct backup_health){true, reason, message, .overdue = overdue};
}

struct backup_health backup_health(struct arena *arena, const struct view *view, const struct journal *journal)
{
    const struct backup_record *record = &journal->backup;
    const struct backup_facts *facts = view->backup;
    if (!view->spec->backup_is_valid && record->repository != 0)
        return unhealthy("Invalid", "No snapshot is taken until the spec has been corrected", false);
    if (view->spec->backup == NULL || record->repository == 0 || is_restoring(journal))
        return (struct backup_health){0};
    if (facts == NULL || facts->repository != record->repository)
        return (struct backup_health){.exists = true};

    bool is_current = record->scheduled_after_ms == view->journal.backup.scheduled_after_ms;
    bool overdue = facts->due_ms != 0 && is_current && journal->hibernated.count == 0 &&
                   view->now_ms - facts->due_ms > (record->pending.name != NULL ? OVERDUE_RUNNING_MS : OVERDUE_MS);
    if (facts->problem != NULL)
        return unhealthy(facts->problem_is_other_writer ? "OtherWriter" : "RepositoryFailed", facts->problem, overdue);
    if (record->failure.count > 0)
        return unhealthy("SnapshotFailed", snapshot_describe_failure(arena, &record->failure), overdue);
    if (overdue)
        return unhealthy(
            "Overdue",
            arena_printf(arena, "The snapshot that was due at %s has not been taken", time_format(facts->due_ms).text),
            true);
    if (facts->deletion_problem != NULL)
        return unhealthy("RetentionFailed", facts->deletion_problem, false);
    if (!facts->has_result)
        return (struct backup_health){.exists = true};
    const char *last = record->last_success.name;
    return (struct backup_health){true, "Healthy",
                                  last != NULL ? CONCAT(arena, "The newest snapshot is ", last)
                                               : "The repository works, and has no snapshot of this cluster yet",
                                  .healthy = true};
}

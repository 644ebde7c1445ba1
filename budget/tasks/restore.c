#include "budget/tasks/restore.h"

#include "base/sorted.h"
#include "budget/facts/snapshots.h"

#include <stdlib.h>
#include <string.h>

/* An index of the snapshot is restored under `name`, which is its own, its data stream's or its feature's. */
struct part {
    const char *name, *index;
    bool is_feature;
};

/* A backing index is named .ds-STREAM-DATE-NUMBER, and had no date before Elasticsearch 7.11. */
static const char *data_stream_of(struct arena *arena, const struct snapshot_content *content, const char *index)
{
    if (!text_starts(index, ".ds-") && !text_starts(index, ".fs-"))
        return NULL;
    char *name = arena_string(arena, index + strlen(".ds-"));
    for (int cuts = 0; cuts < 2 && strrchr(name, '-') != NULL; cuts++) {
        *strrchr(name, '-') = '\0';
        if (FIND(content->data_streams, name) != NULL)
            return name;
    }
    return NULL;
}

/* The engine restores a system data stream only with its feature, but a snapshot does not say which those are. */
static const char *feature_of_data_stream(const char *stream)
{
    if (text_starts(stream, ".fleet-"))
        return "fleet";
    return text_starts(stream, ".workflows-") ? "kibana" : NULL;
}

static struct part part_of(struct arena *arena, const struct snapshot_content *content, const char *index)
{
    EACH (feature, content->features) {
        if (FIND(feature->indices, index) != NULL)
            return (struct part){feature->name, index, true};
    }
    const char *stream = data_stream_of(arena, content, index);
    const char *owner = feature_of_data_stream(stream);
    EACH (feature, content->features) {
        if (text_equal(feature->name, owner))
            return (struct part){feature->name, index, true};
    }
    return (struct part){text_or(stream, index), index, false};
}

static int by_part(const void *left, const void *right)
{
    int features = ((const struct part *)left)->is_feature - ((const struct part *)right)->is_feature;
    return features != 0 ? features : compare_by_name(left, right);
}

named_list restore_list_existing(struct arena *arena, const struct snapshot_content *content, struct live_indices *live)
{
    named_list existing = {0};
    SORT(live->indices);
    EACH (name, content->indices) {
        const struct live_index *index = FIND(live->indices, *name);
        if (index != NULL)
            *LIST_ADD(arena, existing) = (struct named){index->name, index->created};
    }
    return existing;
}

struct comparison {
    struct arena *arena;
    const struct snapshot_content *content;
    const struct live_indices *live;
    struct restore_record record; /* Its lists are sorted. */
    struct restore_progress progress;
};

/* A client's index is newer than the snapshot, or else was there before the restore began. */
static bool is_from_snapshot(const struct comparison *comparison, const struct live_index *index)
{
    const struct named *existing = FIND(comparison->record.existing, index->name);
    return strtoll(index->created, NULL, 10) <= comparison->content->end_ms &&
           (existing == NULL || !text_equal(existing->id, index->created));
}

static void compare_parts(struct comparison *comparison, const struct part *parts, int count)
{
    struct arena *arena = comparison->arena;
    struct restore_progress *progress = &comparison->progress;
    const struct live_indices *live = comparison->live;
    const char *name = parts->name;
    bool exists = FIND(live->indices, name) != NULL || FIND(live->data_streams, name) != NULL;
    struct live_index restored = {0};
    int present = 0;
    for (const struct part *part = parts; part < parts + count; part++) {
        const struct live_index *index = FIND(live->indices, part->index);
        exists |= index != NULL;
        if (index == NULL || !is_from_snapshot(comparison, index))
            continue;
        present++;
        restored.primaries += index->primaries;
        restored.started += index->started;
        restored.unassigned += index->unassigned;
    }
    progress->primaries += restored.primaries;
    progress->started += restored.started;

    bool was_outstanding = FIND(comparison->record.outstanding, name) != NULL;
    bool is_owed = was_outstanding || !comparison->record.accepted;
    bool is_outstanding = was_outstanding;
    if (present > 0) {
        /* The user may have deleted only the failed index of a data stream or a feature, which is then still not whole.
         */
        bool is_partial = was_outstanding && present < count;
        if (!live->restoring && is_partial && parts->is_feature)
            *LIST_ADD(arena, progress->missing_features) = name;
        else if (!live->restoring && (is_partial || restored.unassigned > 0))
            *LIST_ADD(arena, progress->failed) = name;
        is_outstanding =
            is_partial || restored.unassigned > 0 || (was_outstanding && restored.started < restored.primaries);
    } else if (is_owed && parts->is_feature) {
        /* The engine replaces a feature's system indices, so none of those is ever in the way. */
        *LIST_ADD(arena, progress->missing_features) = name;
    } else if (is_owed && !exists) {
        *LIST_ADD(arena, progress->missing) = name;
    } else if (is_owed && !index_is_engines_own(name)) {
        *LIST_ADD(arena, progress->in_the_way) = name;
        is_outstanding = true;
    }
    if (is_outstanding)
        *LIST_ADD(arena, progress->outstanding) = name;
}

struct restore_progress restore_compare(struct arena *arena, struct snapshot_content *content,
                                        struct live_indices *live, const struct restore_record *record)
{
    struct journal copy = journal_copy(arena, &(struct journal){.restore = *record});
    struct comparison comparison = {arena, content, live, copy.restore, {.running = live->restoring}};
    SORT(comparison.record.existing);
    SORT(comparison.record.outstanding);
    SORT(live->indices);
    SORT(live->data_streams);
    SORT(content->data_streams);
    EACH (feature, content->features)
        SORT(feature->indices);

    int count = content->indices.count;
    struct part *parts = ARENA_ARRAY(arena, struct part, count);
    for (int i = 0; i < count; i++)
        parts[i] = part_of(arena, content, content->indices.items[i]);
    qsort(parts, (size_t)count, sizeof(*parts), by_part);
    for (int first = 0, end = 1; end <= count; end++) {
        if (end < count && by_part(&parts[first], &parts[end]) == 0)
            continue;
        compare_parts(&comparison, parts + first, end - first);
        first = end;
    }
    return comparison.progress;
}

/* Drover's own come first, because another may have only some of the indices. */
static const char *newest_good(const snapshot_list *snapshots)
{
    const char *newest = NULL;
    EACH (snapshot, *snapshots) {
        if (snapshot->state == SNAPSHOT_SUCCESS && snapshot->writer.cluster_uuid != NULL)
            return snapshot->name;
        newest = newest == NULL && snapshot->state == SNAPSHOT_SUCCESS ? snapshot->name : newest;
    }
    return newest;
}

const char *restore_choose(struct arena *arena, const struct restore_spec *restore, const snapshot_list *snapshots,
                           const char **problem)
{
    const struct snapshot *named = snapshot_find(snapshots, restore->snapshot);
    const char *newest = newest_good(snapshots);
    if (newest == NULL)
        *problem = "the repository has no good snapshot. Check its settings in spec.restore.repository";
    else if (restore->snapshot == NULL)
        return newest;
    else if (named == NULL)
        *problem = arena_printf(arena, "the repository has no snapshot %s. Its newest good one is %s",
                                restore->snapshot, newest);
    else if (named->state != SNAPSHOT_SUCCESS)
        *problem = arena_printf(arena, "snapshot %s is %s, and so not whole. The newest good one is %s", named->name,
                                named->state_text, newest);
    else
        return named->name;
    return NULL;
}

/* OpenSearch's security plugin refuses the global state to anyone who logs in with a password. */
static bool can_restore_global_state(const struct journal *journal)
{
    return journal->distribution != DISTRIBUTION_OPENSEARCH || !journal->security;
}

/* The global state brings the source's allocation settings, under which a primary could fail for good. So it comes by
 * itself, and those are reset before any index follows. */
static enum restore_action next_for_global_state(const struct spec *spec, const struct journal *journal,
                                                 const struct restore_facts *facts)
{
    bool applies = can_restore_global_state(journal) && (spec->restore == NULL || facts->content->has_global_state);
    if (applies && spec->restore != NULL && !facts->has_global_state)
        return RESTORE_START_GLOBAL_STATE;
    if (applies && !facts->has_own_settings)
        return RESTORE_RESET_SETTINGS;
    return facts->looked || spec->restore == NULL ? RESTORE_FINISH : RESTORE_LOOK;
}

static bool are_equal(const names *a, const names *b)
{
    for (int i = 0; i < a->count && i < b->count; i++) {
        if (!text_equal(a->items[i], b->items[i]))
            return false;
    }
    return a->count == b->count;
}

static enum restore_action next_for_indices(const struct journal *journal, const struct restore_facts *facts)
{
    const struct restore_progress *progress = &facts->progress;
    if (!facts->looked)
        return RESTORE_LOOK;
    if (progress->running)
        return facts->measured ? RESTORE_LOOK_LATER : RESTORE_MEASURE;
    /* What a request leaves out must be in the journal first, or a crash would forget it. */
    if (!are_equal(&progress->outstanding, &journal->restore.outstanding))
        return RESTORE_IDLE;
    if (progress->missing.count + progress->missing_features.count > 0)
        return RESTORE_START_INDICES;
    bool is_whole =
        progress->in_the_way.count + progress->failed.count == 0 && progress->started == progress->primaries;
    return is_whole ? RESTORE_FINISH : RESTORE_LOOK_LATER;
}

/* The engine goes on with a restore that the user has given up, and keeps the repository until that has ended. */
static enum restore_action next_for_cleaning_up(const struct journal *journal, const struct restore_facts *facts)
{
    if (facts->registration == REGISTRATION_NONE)
        return RESTORE_FINISH;
    if (journal->restore.snapshot == NULL && !facts->looked)
        return RESTORE_LOOK;
    return facts->progress.running ? RESTORE_LOOK_LATER : RESTORE_UNREGISTER;
}

enum restore_action restore_next(const struct spec *spec, const struct journal *journal,
                                 const struct restore_facts *facts)
{
    enum restore_state state = journal->restore.state;
    if (state < RESTORE_CHOOSING || state > RESTORE_CLEANING_UP || !spec->valid || spec->paused || facts->done)
        return RESTORE_IDLE;
    if (state == RESTORE_CLEANING_UP)
        return next_for_cleaning_up(journal, facts);
    if (spec->restore == NULL)
        return state == RESTORE_GLOBAL_STATE ? next_for_global_state(spec, journal, facts) : RESTORE_IDLE;
    if (facts->registration != REGISTRATION_READ_ONLY)
        return facts->registration == REGISTRATION_UNKNOWN ? RESTORE_READ_REPOSITORY : RESTORE_REGISTER;
    if (state == RESTORE_CHOOSING)
        return facts->chosen == NULL ? RESTORE_LIST : RESTORE_IDLE;
    if (facts->content == NULL)
        return RESTORE_DESCRIBE;
    return state == RESTORE_GLOBAL_STATE ? next_for_global_state(spec, journal, facts)
                                         : next_for_indices(journal, facts);
}

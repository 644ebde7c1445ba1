#include "budget/types/journal.h"

struct journal journal_copy(struct arena *arena, const struct journal *journal)
{
    struct journal copy = *journal;
    LIST_OWN_ITEMS(arena, copy.initial_masters);
    LIST_OWN_ITEMS(arena, copy.members);
    for (int layer = 0; layer < WRITABLE_LAYERS; layer++)
        LIST_OWN_ITEMS(arena, copy.excluded[layer]);
    LIST_OWN_ITEMS(arena, copy.sent_exclusions);
    LIST_OWN_ITEMS(arena, copy.removals);
    LIST_OWN_ITEMS(arena, copy.replacements);
    LIST_OWN_ITEMS(arena, copy.reverted);
    LIST_OWN_ITEMS(arena, copy.wave);
    LIST_OWN_ITEMS(arena, copy.migration.steered);
    LIST_OWN_ITEMS(arena, copy.hibernated);
    LIST_OWN_ITEMS(arena, copy.counts);
    LIST_OWN_ITEMS(arena, copy.grown_from);
    LIST_OWN_ITEMS(arena, copy.remotes);
    LIST_OWN_ITEMS(arena, copy.credentials);
    LIST_OWN_ITEMS(arena, copy.restore.existing);
    LIST_OWN_ITEMS(arena, copy.restore.outstanding);
    LIST_OWN_ITEMS(arena, copy.move.nodes);
    for (int layer = 0; layer < WRITABLE_LAYERS; layer++)
        LIST_OWN_ITEMS(arena, copy.move.excluded[layer]);
    return copy;
}

static uint64_t hash_names(uint64_t hash, const names *list)
{
    EACH (name, *list)
        hash = hash_text(hash, *name);
    return hash_text(hash, NULL);
}

static uint64_t hash_named(uint64_t hash, const named_list *list)
{
    EACH (item, *list)
        hash = hash_text(hash_text(hash, item->name), item->id);
    return hash_text(hash, NULL);
}

static uint64_t hash_removals(uint64_t hash, const removal_list *list)
{
    EACH (removal, *list) {
        hash = hash_text(hash_text(hash, removal->pod), removal->node_id);
        hash = hash_named(hash_number(hash, removal->recheck), &removal->claims);
    }
    return hash_text(hash, NULL);
}

static uint64_t hash_backup(uint64_t hash, const struct backup_record *backup)
{
    const int64_t numbers[] = {(int64_t)backup->repository, (int64_t)backup->schedule,   backup->scheduled_after_ms,
                               backup->upgrade_saved,       backup->pending.for_upgrade, backup->last_success.time_ms,
                               backup->failure.count,       backup->failure.time_ms};
    const char *const texts[] = {backup->request,           backup->pending.name, backup->pending.request,
                                 backup->last_success.name, backup->failure.name, backup->failure.request,
                                 backup->failure.reason};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        hash = hash_text(hash, texts[i]);
    return hash_bytes(hash, numbers, sizeof(numbers));
}

static uint64_t hash_restore(uint64_t hash, const struct restore_record *restore)
{
    hash = hash_text(hash_number(hash_number(hash, restore->state), restore->accepted), restore->snapshot);
    return hash_names(hash_named(hash, &restore->existing), &restore->outstanding);
}

static uint64_t hash_move(uint64_t hash, const struct move_record *move)
{
    const int64_t numbers[] = {move->state,       move->is_source, move->round,  move->pods,
                               move->has_counted, move->is_alone,  move->gone_ms};
    hash = hash_text(hash_bytes(hash, numbers, sizeof(numbers)), move->other);
    EACH (node, move->nodes) {
        const int64_t fields[] = {node->roles, node->has_roles, node->state, node->was_released};
        hash = hash_bytes(hash_text(hash_text(hash, node->id), node->name), fields, sizeof(fields));
    }
    for (int layer = 0; layer < WRITABLE_LAYERS; layer++)
        hash = hash_names(hash, &move->excluded[layer]);
    return hash;
}

static uint64_t hash_migration(uint64_t hash, const struct migration_record *record)
{
    const int64_t numbers[] = {record->holds_rebalancing, record->pods,  record->copies,
                               record->deadline_ms,       record->bytes, record->began_ms};
    EACH (pod, record->steered) {
        hash = hash_text(hash_text(hash, pod->pod), pod->index);
        hash = hash_number(hash_number(hash, (uint64_t)pod->shard), (uint64_t)pod->refusals);
    }
    return hash_bytes(hash, numbers, sizeof(numbers));
}

uint64_t journal_hash(const struct journal *journal)
{
    const int64_t numbers[] = {
        journal->distribution,           journal->security,         journal->initial_masters_created,
        journal->initial_masters_frozen, journal->started.major,    journal->started.minor,
        journal->started.patch,          journal->hold.active,      journal->hold.layer,
        journal->wave_ended_ms,          journal->wave_deadline_ms, journal->wave_by_partition,
        journal->unassigned_before_wave, journal->minimum_masters,  journal->takeover,
    };
    uint64_t hash = hash_bytes(HASH_START, numbers, sizeof(numbers));
    hash = hash_text(hash_text(hash_text(hash, journal->uuid), journal->retiring_master), journal->hold.previous);
    hash = hash_text(hash_text(hash, journal->restart_trigger), journal->abandoned_uuid);
    EACH (sent, journal->sent_exclusions)
        hash = hash_number(hash_text(hash_text(hash, sent->pod), sent->voter), (uint64_t)sent->sent_ms);
    hash = hash_named(hash_named(hash, &journal->remotes), &journal->credentials);
    EACH (set, journal->hibernated)
        hash = hash_number(hash_text(hash, set->set), (uint64_t)set->replicas);
    hash = hash_named(hash_named(hash_names(hash, &journal->initial_masters), &journal->members), &journal->wave);
    for (int layer = 0; layer < WRITABLE_LAYERS; layer++)
        hash = hash_names(hash, &journal->excluded[layer]);
    /* The order of these is not stored. */
    EACH (count, journal->counts)
        hash += hash_stir(hash_number(hash_text(HASH_START, count->group), (uint64_t)count->number));
    EACH (size, journal->grown_from)
        hash += hash_stir(hash_text(hash_number(HASH_START, (uint64_t)size->number), size->group));
    if (migration_is_recorded(&journal->migration))
        hash = hash_migration(hash, &journal->migration);
    if (journal->backup.repository != 0)
        hash = hash_backup(hash, &journal->backup);
    if (journal->restore.state != RESTORE_NONE)
        hash = hash_restore(hash, &journal->restore);
    if (journal->move.round != 0 ||
        journal->move.excluded[LAYER_TRANSIENT].count + journal->move.excluded[LAYER_PERSISTENT].count > 0)
        hash = hash_move(hash, &journal->move);
    if (journal->cluster_name != NULL || journal->offered_name != NULL)
        hash = hash_text(hash_text(hash_text(hash, journal->cluster_name), journal->origin), journal->offered_name);
    hash = hash_removals(hash_text(hash, journal->foreign_uuid), &journal->removals);
    return hash_removals(hash_removals(hash, &journal->replacements), &journal->reverted);
}

const struct named *named_find(const named_list *list, const char *name)
{
    EACH (item, *list) {
        if (text_equal(item->name, name))
            return item;
    }
    return NULL;
}

void named_set(struct arena *arena, named_list *list, const char *name, const char *id)
{
    EACH (item, *list) {
        if (text_equal(item->name, name)) {
            item->id = id;
            return;
        }
    }
    *LIST_ADD(arena, *list) = (struct named){name, id};
}

void named_remove(named_list *list, const char *name)
{
    int kept = 0;
    EACH (item, *list) {
        if (!text_equal(item->name, name))
            list->items[kept++] = *item;
    }
    list->count = kept;
}

const struct group_number *group_number_find(const group_number_list *list, const char *group)
{
    EACH (item, *list) {
        if (text_equal(item->group, group))
            return item;
    }
    return NULL;
}

void group_number_set(struct arena *arena, group_number_list *list, const char *group, int64_t number)
{
    group_number_remove(list, group);
    *LIST_ADD(arena, *list) = (struct group_number){group, number};
}

void group_number_remove(group_number_list *list, const char *group)
{
    const struct group_number *found = group_number_find(list, group);
    if (found != NULL)
        list->items[found - list->items] = list->items[--list->count];
}

const struct removal *removal_find(const removal_list *list, const char *pod)
{
    EACH (removal, *list) {
        if (text_equal(removal->pod, pod))
            return removal;
    }
    return NULL;
}

void removal_erase(removal_list *list, const char *pod)
{
    int kept = 0;
    EACH (removal, *list) {
        if (!text_equal(removal->pod, pod))
            list->items[kept++] = *removal;
    }
    list->count = kept;
}

void journal_record_uuid(struct journal *journal, const char *uuid)
{
    journal->uuid = uuid;
    journal->initial_masters.count = 0;
    journal->initial_masters_created = journal->initial_masters_frozen = false;
}

void journal_record_exclusion(struct arena *arena, struct journal *journal, struct sent_exclusion sent)
{
    int kept = 0;
    EACH (earlier, journal->sent_exclusions) {
        if (!text_equal(earlier->voter, sent.voter) && sent.sent_ms - earlier->sent_ms < LATE_EXCLUSION_MS)
            journal->sent_exclusions.items[kept++] = *earlier;
    }
    journal->sent_exclusions.count = kept;
    *LIST_ADD(arena, journal->sent_exclusions) = sent;
}

const char *journal_node_id(const struct journal *journal, const char *pod)
{
    const struct named *member = named_find(&journal->members, pod);
    return member != NULL ? member->id : pod;
}

struct outside_node *journal_outside_node(const struct journal *journal, const char *id)
{
    EACH (node, journal->move.nodes) {
        if (text_equal(node->id, id))
            return node;
    }
    return NULL;
}

bool journal_excludes(const struct journal *journal, const char *pod)
{
    for (int layer = 0; layer < WRITABLE_LAYERS; layer++) {
        const names *ids = &journal->move.excluded[layer];
        if (names_have(&journal->excluded[layer], pod) ||
            (ids->count > 0 && names_have(ids, journal_node_id(journal, pod))))
            return true;
    }
    return false;
}

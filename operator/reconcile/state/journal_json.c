#include "operator/reconcile/state/journal_json.h"

#include "base/encode.h"
#include "budget/plan.h"

enum { JOURNAL_FORMAT = 1 };

static const char *const layer_names[WRITABLE_LAYERS] = {"transient", "persistent"};
static const char *const restore_states[RESTORE_STATES] = {NULL,          "Unchecked", "Waiting",    "Choosing",
                                                           "GlobalState", "Indices",   "CleaningUp", "Done"};

static const char *const move_states[MOVE_STATES] = {NULL,        "Asking",  "Taking", "Giving",
                                                     "Recalling", "Arrived", "Left"};
static const char *const outside_states[OUTSIDE_STATES] = {NULL, "Released", "Gone"};

/* These functions return NULL for an empty value, which json_put() then leaves out. */
static json_t *write_names(const names *list)
{
    return list->count > 0 ? json_of_names(list) : NULL;
}

static json_t *write_named(const named_list *list)
{
    json_t *object = list->count > 0 ? json_object() : NULL;
    EACH (item, *list)
        json_object_set_new(object, item->name, json_string(item->id));
    return object;
}

static json_t *write_group_numbers(const group_number_list *list)
{
    json_t *object = list->count > 0 ? json_object() : NULL;
    EACH (item, *list)
        json_object_set_new(object, item->group, json_integer(item->number));
    return object;
}

static json_t *write_number(int number)
{
    return number != 0 ? json_integer(number) : NULL;
}

static json_t *write_time(int64_t ms)
{
    return ms != 0 ? json_string(time_format(ms).text) : NULL;
}

static json_t *write_removals(const removal_list *list)
{
    json_t *object = list->count > 0 ? json_object() : NULL;
    EACH (removal, *list) {
        json_object_set_new(object, removal->pod,
                            json_pack("{s:s*,s:o*,s:b}", "nodeID", removal->node_id, "claims",
                                      write_named(&removal->claims), "recheck", removal->recheck));
    }
    return object;
}

static json_t *write_hash(uint64_t hash)
{
    return hash != 0 ? json_string(hash_format(hash).text) : NULL;
}

static json_t *write_flag(bool flag)
{
    return flag ? json_true() : NULL;
}

static void write_backup(json_t *json, const struct backup_record *backup)
{
    json_put(json, "backup.repository", write_hash(backup->repository));
    json_put(json, "backup.schedule", write_hash(backup->schedule));
    json_put(json, "backup.scheduledAfter", write_time(backup->scheduled_after_ms));
    json_put(json, "backup.request", json_string(backup->request));
    json_put(json, "backup.upgradeSaved", write_flag(backup->upgrade_saved));
    json_put(json, "backup.pending.name", json_string(backup->pending.name));
    json_put(json, "backup.pending.request", json_string(backup->pending.request));
    json_put(json, "backup.pending.forUpgrade", write_flag(backup->pending.for_upgrade));
    json_put(json, "backup.lastSuccess.name", json_string(backup->last_success.name));
    json_put(json, "backup.lastSuccess.time", write_time(backup->last_success.time_ms));
    json_put(json, "backup.failure.count", write_number(backup->failure.count));
    json_put(json, "backup.failure.name", json_string(backup->failure.name));
    json_put(json, "backup.failure.request", json_string(backup->failure.request));
    json_put(json, "backup.failure.reason", json_of_text(backup->failure.reason));
    json_put(json, "backup.failure.time", write_time(backup->failure.time_ms));
}

static void write_restore(json_t *json, const struct restore_record *restore)
{
    json_put(json, "restore.state", json_string(restore_states[restore->state]));
    json_put(json, "restore.snapshot", json_string(restore->snapshot));
    json_put(json, "restore.existing", write_named(&restore->existing));
    json_put(json, "restore.accepted", write_flag(restore->accepted));
    json_put(json, "restore.outstanding", write_names(&restore->outstanding));
}

static json_t *write_roles(unsigned roles)
{
    json_t *array = json_array();
    for (unsigned role = 1; role < 1U << ROLE_COUNT; role <<= 1) {
        if ((roles & role) != 0)
            json_array_append_new(array, json_string(role_name(role)));
    }
    return array;
}

static void write_move(json_t *json, const struct move_record *move)
{
    json_put(json, "move.state", json_string(move_states[move->state]));
    json_put(json, "move.source", write_flag(move->is_source));
    json_put(json, "move.other", json_string(move->other));
    json_put(json, "move.round", write_number(move->round));
    json_put(json, "move.pods", write_number(move->pods));
    json_put(json, "move.counted", write_flag(move->has_counted));
    json_put(json, "move.alone", write_flag(move->is_alone));
    json_put(json, "move.goneSince", write_time(move->gone_ms));
    json_put(json, "move.excluded.transient", write_names(&move->excluded[LAYER_TRANSIENT]));
    json_put(json, "move.excluded.persistent", write_names(&move->excluded[LAYER_PERSISTENT]));
    json_t *nodes = move->nodes.count > 0 ? json_array() : NULL;
    EACH (node, move->nodes)
        json_array_append_new(
            nodes, json_pack("{so so so* ss* so*}", "id", json_of_text(node->id), "name", json_of_text(node->name),
                             "roles", node->has_roles ? write_roles(node->roles) : NULL, "state",
                             outside_states[node->state], "wasReleased", write_flag(node->was_released)));
    json_put(json, "move.nodes", nodes);
}

static void write_migration(json_t *json, const struct migration_record *record)
{
    json_put(json, "migration.holdsRebalancing", write_flag(record->holds_rebalancing));
    json_put(json, "migration.pods", write_number(record->pods));
    json_put(json, "migration.copies", write_number(record->copies));
    json_put(json, "migration.deadline", write_time(record->deadline_ms));
    json_put(json, "migration.bytes", record->bytes != 0 ? json_integer(record->bytes) : NULL);
    json_put(json, "migration.began", write_time(record->began_ms));
    json_t *steered = record->steered.count > 0 ? json_array() : NULL;
    EACH (pod, record->steered)
        json_array_append_new(steered,
                              json_pack("{so so* si si}", "pod", json_of_text(pod->pod), "index",
                                        json_of_text(pod->index), "shard", pod->shard, "refusals", pod->refusals));
    json_put(json, "migration.steered", steered);
}

json_t *journal_write(const struct journal *journal)
{
    const char *distribution = journal->distribution == DISTRIBUTION_OPENSEARCH ? "opensearch" : "elasticsearch";
    json_t *json = json_pack("{s:i,s:I,s:s,s:b}", "format", JOURNAL_FORMAT, "counter", (json_int_t)journal->counter,
                             "distribution", distribution, "security", journal->security);
    json_put(json, "clusterUUID", json_string(journal->uuid));
    json_put(json, "abandonedUUID", json_string(journal->abandoned_uuid));
    json_put(json, "foreignUUID", json_string(journal->foreign_uuid));
    json_put(json, "initialMasters", write_names(&journal->initial_masters));
    json_put(json, "initialMastersCreated", write_flag(journal->initial_masters_created));
    json_put(json, "initialMastersFrozen", write_flag(journal->initial_masters_frozen));
    if (journal->started.major != 0)
        json_put(json, "startedVersion", json_string(version_format(journal->started).text));
    json_put(json, "members", write_named(&journal->members));
    json_put(json, "excluded.transient", write_names(&journal->excluded[LAYER_TRANSIENT]));
    json_put(json, "excluded.persistent", write_names(&journal->excluded[LAYER_PERSISTENT]));
    json_put(json, "retiringMaster", json_string(journal->retiring_master));
    EACH (sent, journal->sent_exclusions)
        json_object_set_new(json_make_path(json, "sentExclusions"), sent->voter,
                            json_pack("{s:s,s:o*}", "pod", sent->pod, "sent", write_time(sent->sent_ms)));
    json_put(json, "releases", write_removals(&journal->removals));
    json_put(json, "replacements", write_removals(&journal->replacements));
    json_put(json, "reverted", write_removals(&journal->reverted));
    if (journal->hold.active) {
        json_put(
            json, "hold",
            json_pack("{s:s,s:s*}", "layer", layer_names[journal->hold.layer], "previous", journal->hold.previous));
    }
    json_put(json, "wave.pods", write_named(&journal->wave));
    json_put(json, "wave.byPartition", write_flag(journal->wave_by_partition));
    json_put(json, "wave.deadline", write_time(journal->wave_deadline_ms));
    json_put(json, "wave.lastEnded", write_time(journal->wave_ended_ms));
    json_put(json, "wave.unassignedBefore", write_number(journal->unassigned_before_wave));
    json_put(json, "minimumMasters", write_number(journal->minimum_masters));
    EACH (set, journal->hibernated)
        json_object_set_new(json_make_path(json, "hibernated"), set->set, json_integer(set->replicas));
    json_put(json, "takeover", write_number((int)journal->takeover));
    json_put(json, "remoteClusters", write_named(&journal->remotes));
    json_put(json, "grants", write_named(&journal->credentials));
    json_put(json, "restartTrigger", json_string(journal->restart_trigger));
    json_put(json, "counts", write_group_numbers(&journal->counts));
    json_put(json, "grownFrom", write_group_numbers(&journal->grown_from));
    write_migration(json, &journal->migration);
    write_backup(json, &journal->backup);
    write_restore(json, &journal->restore);
    write_move(json, &journal->move);
    json_put(json, "clusterName", json_of_text(journal->cluster_name));
    json_put(json, "offeredName", json_of_text(journal->offered_name));
    json_put(json, "origin", json_string(journal->origin));
    return json;
}

struct reader {
    struct arena *arena;
    const char *bad; /* It names the first field that has a wrong type. */
};

static json_t *field(struct reader *reader, const json_t *json, const char *path, json_type type)
{
    json_t *value = json_at(json, path);
    if (value == NULL || json_typeof(value) == type)
        return value;
    reader->bad = text_or(reader->bad, path);
    return NULL;
}

static const char *read_text(struct reader *reader, const json_t *json, const char *path)
{
    return arena_string(reader->arena, json_string_value(field(reader, json, path, JSON_STRING)));
}

static int read_number(struct reader *reader, const json_t *json, const char *path)
{
    return (int)(json_integer_value(field(reader, json, path, JSON_INTEGER)) % INT32_MAX);
}

static names read_names(struct reader *reader, const json_t *json, const char *path)
{
    names list = {0};
    const json_t *array = field(reader, json, path, JSON_ARRAY);
    size_t index;
    json_t *item;
    json_array_foreach (array, index, item) {
        if (json_is_string(item))
            *LIST_ADD(reader->arena, list) = arena_string(reader->arena, json_string_value(item));
        else
            reader->bad = path;
    }
    return list;
}

static named_list read_named(struct reader *reader, const json_t *json, const char *path)
{
    named_list list = {0};
    json_t *object = field(reader, json, path, JSON_OBJECT);
    const char *key;
    json_t *item;
    json_object_foreach (object, key, item) {
        if (json_is_string(item))
            *LIST_ADD(reader->arena, list) =
                (struct named){arena_string(reader->arena, key), arena_string(reader->arena, json_string_value(item))};
        else
            reader->bad = path;
    }
    return list;
}

static void require(struct reader *reader, const char *path, bool sound)
{
    if (!sound)
        reader->bad = text_or(reader->bad, path);
}

static group_number_list read_group_numbers(struct reader *reader, const json_t *json, const char *path, int64_t most)
{
    group_number_list list = {0};
    json_t *object = field(reader, json, path, JSON_OBJECT);
    const char *group;
    json_t *item;
    json_object_foreach (object, group, item) {
        json_int_t number = json_integer_value(item);
        require(reader, path, json_is_integer(item) && number >= 0 && number <= most);
        *LIST_ADD(reader->arena, list) = (struct group_number){arena_string(reader->arena, group), number};
    }
    return list;
}

static bool read_flag(struct reader *reader, const json_t *json, const char *path)
{
    const json_t *value = json_at(json, path);
    require(reader, path, value == NULL || json_is_boolean(value));
    return json_is_true(value);
}

static int64_t read_time(struct reader *reader, const json_t *json, const char *path)
{
    int64_t ms = time_parse(json_text_at(json, path));
    require(reader, path, (ms != 0 && time_parse(time_format(ms).text) != 0) || json_at(json, path) == NULL);
    return ms;
}

static removal_list read_removals(struct reader *reader, const json_t *json, const char *path)
{
    removal_list list = {0};
    json_t *removals = field(reader, json, path, JSON_OBJECT);
    const char *pod;
    json_t *item;
    json_object_foreach (removals, pod, item) {
        require(reader, path, json_is_object(item));
        struct removal removal = {
            .pod = arena_string(reader->arena, pod),
            .node_id = read_text(reader, item, "nodeID"),
            .claims = read_named(reader, item, "claims"),
            .recheck = read_flag(reader, item, "recheck"),
        };
        *LIST_ADD(reader->arena, list) = removal;
    }
    return list;
}

static void read_hibernated(struct reader *reader, const json_t *json, struct journal *journal)
{
    json_t *sets = field(reader, json, "hibernated", JSON_OBJECT);
    const char *set;
    json_t *item;
    json_object_foreach (sets, set, item) {
        json_int_t replicas = json_integer_value(item);
        require(reader, "hibernated", replicas > 0 && replicas <= REPLICAS_MAX);
        *LIST_ADD(reader->arena, journal->hibernated) =
            (struct hibernated_set){arena_string(reader->arena, set), (int)(replicas % (REPLICAS_MAX + 1))};
    }
}

static void read_sent_exclusions(struct reader *reader, const json_t *json, struct journal *journal)
{
    json_t *voters = field(reader, json, "sentExclusions", JSON_OBJECT);
    const char *voter;
    json_t *item;
    json_object_foreach (voters, voter, item) {
        struct sent_exclusion sent = {read_text(reader, item, "pod"), arena_string(reader->arena, voter),
                                      read_time(reader, item, "sent")};
        require(reader, "sentExclusions", sent.pod != NULL);
        *LIST_ADD(reader->arena, journal->sent_exclusions) = sent;
    }
}

static void read_backup(struct reader *reader, const json_t *json, struct backup_record *backup)
{
    if (field(reader, json, "backup", JSON_OBJECT) == NULL)
        return;
    *backup = (struct backup_record){
        .repository = hash_parse(read_text(reader, json, "backup.repository")),
        .schedule = hash_parse(read_text(reader, json, "backup.schedule")),
        .scheduled_after_ms = read_time(reader, json, "backup.scheduledAfter"),
        .request = read_text(reader, json, "backup.request"),
        .upgrade_saved = read_flag(reader, json, "backup.upgradeSaved"),
        .pending = {read_text(reader, json, "backup.pending.name"), read_text(reader, json, "backup.pending.request"),
                    read_flag(reader, json, "backup.pending.forUpgrade")},
        .last_success = {read_text(reader, json, "backup.lastSuccess.name"),
                         read_time(reader, json, "backup.lastSuccess.time")},
        .failure = {read_number(reader, json, "backup.failure.count"), read_text(reader, json, "backup.failure.name"),
                    read_text(reader, json, "backup.failure.request"), read_text(reader, json, "backup.failure.reason"),
                    read_time(reader, json, "backup.failure.time")},
    };
    require(reader, "backup.failure",
            backup->failure.count == 0 || (backup->failure.name != NULL && backup->failure.reason != NULL));
}

static void read_restore(struct reader *reader, const json_t *json, struct restore_record *restore)
{
    if (field(reader, json, "restore", JSON_OBJECT) == NULL)
        return;
    *restore = (struct restore_record){
        .snapshot = read_text(reader, json, "restore.snapshot"),
        .existing = read_named(reader, json, "restore.existing"),
        .accepted = read_flag(reader, json, "restore.accepted"),
        .outstanding = read_names(reader, json, "restore.outstanding"),
    };
    for (enum restore_state state = RESTORE_NONE; state < RESTORE_STATES; state++)
        restore->state =
            text_equal(json_text_at(json, "restore.state"), restore_states[state]) ? state : restore->state;
    require(reader, "restore.state", restore->state != RESTORE_NONE);
    require(reader, "restore.snapshot",
            restore->snapshot != NULL || (restore->state != RESTORE_GLOBAL_STATE && restore->state != RESTORE_INDICES));
}

/* Returns the index of the field's text among `choices`, whose first stands for no text. */
static int read_choice(struct reader *reader, const json_t *json, const char *path, const char *const *choices,
                       int count)
{
    const char *text = json_string_value(field(reader, json, path, JSON_STRING));
    for (int i = 0; i < count; i++) {
        if (text_equal(text, choices[i]))
            return i;
    }
    require(reader, path, false);
    return 0;
}

static void read_move(struct reader *reader, const json_t *json, struct move_record *move)
{
    if (field(reader, json, "move", JSON_OBJECT) == NULL)
        return;
    *move = (struct move_record){
        .state = (enum move_state)read_choice(reader, json, "move.state", move_states, MOVE_STATES),
        .is_source = read_flag(reader, json, "move.source"),
        .other = read_text(reader, json, "move.other"),
        .round = read_number(reader, json, "move.round") % (INT32_MAX / 2),
        .pods = read_number(reader, json, "move.pods") % REPLICAS_MAX,
        .has_counted = read_flag(reader, json, "move.counted"),
        .is_alone = read_flag(reader, json, "move.alone"),
        .gone_ms = read_time(reader, json, "move.goneSince"),
        .excluded = {read_names(reader, json, "move.excluded.transient"),
                     read_names(reader, json, "move.excluded.persistent")},
    };
    require(reader, "move.other", move->state == MOVE_NONE || move->other != NULL);
    const json_t *nodes = field(reader, json, "move.nodes", JSON_ARRAY);
    size_t index;
    json_t *item;
    json_array_foreach (nodes, index, item) {
        struct outside_node node = {
            read_text(reader, item, "id"), read_text(reader, item, "name"),
            .has_roles = json_object_get(item, "roles") != NULL, .was_released = read_flag(reader, item, "wasReleased"),
            .state = (enum outside_state)read_choice(reader, item, "state", outside_states, OUTSIDE_STATES)};
        names roles = read_names(reader, item, "roles");
        EACH (role, roles)
            node.roles |= role_parse(*role);
        require(reader, "move.nodes", node.id != NULL && node.name != NULL);
        *LIST_ADD(reader->arena, move->nodes) = node;
    }
}

static void read_migration(struct reader *reader, const json_t *json, struct migration_record *record)
{
    if (field(reader, json, "migration", JSON_OBJECT) == NULL)
        return;
    *record = (struct migration_record){
        .holds_rebalancing = read_flag(reader, json, "migration.holdsRebalancing"),
        .pods = read_number(reader, json, "migration.pods"),
        .copies = read_number(reader, json, "migration.copies"),
        .deadline_ms = read_time(reader, json, "migration.deadline"),
        .bytes = json_integer_value(field(reader, json, "migration.bytes", JSON_INTEGER)),
        .began_ms = read_time(reader, json, "migration.began"),
    };
    require(reader, "migration.bytes", record->bytes >= 0);
    const json_t *steered = field(reader, json, "migration.steered", JSON_ARRAY);
    size_t index;
    json_t *item;
    json_array_foreach (steered, index, item) {
        struct steered_pod pod = {read_text(reader, item, "pod"), read_text(reader, item, "index"),
                                  read_number(reader, item, "shard"), read_number(reader, item, "refusals")};
        require(reader, "migration.steered", pod.pod != NULL && pod.shard >= 0 && pod.refusals >= 0);
        *LIST_ADD(reader->arena, record->steered) = pod;
    }
}

int journal_read(struct arena *arena, const json_t *json, struct journal *journal, struct error *err)
{
    int64_t format = json_int_at(json, "format", 0);
    if (format != JOURNAL_FORMAT)
        return error_set(err, "status.journal has format %lld, and this release reads format %d", (long long)format,
                         JOURNAL_FORMAT);
    struct reader reader = {.arena = arena};
    *journal = (struct journal){
        .counter = json_int_at(json, "counter", 0) & INT64_MAX / 2,
        .distribution = text_equal(json_text_at(json, "distribution"), "opensearch") ? DISTRIBUTION_OPENSEARCH
                                                                                     : DISTRIBUTION_ELASTICSEARCH,
        .security = read_flag(&reader, json, "security"),
        .uuid = read_text(&reader, json, "clusterUUID"),
        .abandoned_uuid = read_text(&reader, json, "abandonedUUID"),
        .foreign_uuid = read_text(&reader, json, "foreignUUID"),
        .removals = read_removals(&reader, json, "releases"),
        .replacements = read_removals(&reader, json, "replacements"),
        .reverted = read_removals(&reader, json, "reverted"),
        .initial_masters = read_names(&reader, json, "initialMasters"),
        .initial_masters_created = read_flag(&reader, json, "initialMastersCreated"),
        .initial_masters_frozen = read_flag(&reader, json, "initialMastersFrozen"),
        .members = read_named(&reader, json, "members"),
        .excluded = {read_names(&reader, json, "excluded.transient"), read_names(&reader, json, "excluded.persistent")},
        .retiring_master = read_text(&reader, json, "retiringMaster"),
        .hold.active = field(&reader, json, "hold", JSON_OBJECT) != NULL,
        .unassigned_before_wave = read_number(&reader, json, "wave.unassignedBefore"),
        .minimum_masters = read_number(&reader, json, "minimumMasters"),
        .takeover = (enum takeover)read_number(&reader, json, "takeover"),
        .remotes = read_named(&reader, json, "remoteClusters"),
        .credentials = read_named(&reader, json, "grants"),
        .restart_trigger = read_text(&reader, json, "restartTrigger"),
        .counts = read_group_numbers(&reader, json, "counts", GROUP_COUNT_MAX),
        .grown_from = read_group_numbers(&reader, json, "grownFrom", INT64_MAX),
        .cluster_name = read_text(&reader, json, "clusterName"),
        .offered_name = read_text(&reader, json, "offeredName"),
        .origin = read_text(&reader, json, "origin"),
        .hold.previous = read_text(&reader, json, "hold.previous"),
        .wave = read_named(&reader, json, "wave.pods"),
        .wave_by_partition = read_flag(&reader, json, "wave.byPartition"),
        .wave_deadline_ms = read_time(&reader, json, "wave.deadline"),
        .wave_ended_ms = read_time(&reader, json, "wave.lastEnded"),
    };
    if (text_equal(json_text_at(json, "hold.layer"), layer_names[LAYER_PERSISTENT]))
        journal->hold.layer = LAYER_PERSISTENT;
    else if (journal->hold.active)
        require(&reader, "hold.layer", text_equal(json_text_at(json, "hold.layer"), layer_names[LAYER_TRANSIENT]));
    if (journal->distribution != DISTRIBUTION_OPENSEARCH)
        require(&reader, "distribution", text_equal(json_text_at(json, "distribution"), "elasticsearch"));
    if (json_at(json, "startedVersion") != NULL)
        require(&reader, "startedVersion", version_parse(json_text_at(json, "startedVersion"), &journal->started));
    require(&reader, "takeover", (unsigned)journal->takeover <= TAKEOVER_ROLLING);
    field(&reader, json, "excluded", JSON_OBJECT);
    field(&reader, json, "wave", JSON_OBJECT);
    read_hibernated(&reader, json, journal);
    read_sent_exclusions(&reader, json, journal);
    read_migration(&reader, json, &journal->migration);
    read_backup(&reader, json, &journal->backup);
    read_restore(&reader, json, &journal->restore);
    read_move(&reader, json, &journal->move);
    if (journal->counter == 0 || json_int_at(json, "counter", 0) < 0)
        reader.bad = "counter";
    return reader.bad != NULL ? error_set(err, "status.journal is damaged at %s", reader.bad) : 0;
}

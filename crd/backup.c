/* spec.backup and spec.restore, and how long a change waits for a snapshot. */
#include "base/time_zone.h"
#include "base/yaml_scalar.h"
#include "crd/names.h"
#include "crd/parts.h"
#include "crd/quantity.h"

#include <string.h>

#define DEFAULT_SNAPSHOT_WAIT "6h"

enum { LABEL_MAX = 100, SNAPSHOT_NAME_MAX = 255 };

static const struct shape_rule backup_rules[] = {
    {"schedule", SHAPE_TEXT},          {"timeZone", SHAPE_TEXT},         {"retention", SHAPE_OBJECT},
    {"retention.keep", SHAPE_INTEGER}, {"retention.maxAge", SHAPE_TEXT}, {"beforeUpgrade", SHAPE_BOOLEAN},
};

/* The engine reads every setting as text. */
static json_t *read_settings(struct reader *reader, struct field field)
{
    static const char *const secrets[] = {"access_key", "secret_key", "session_token", "sas_token", "key"};
    json_t *settings = config_flatten(reader, field);
    const char *key;
    json_t *value;
    json_object_foreach (settings, key, value) {
        if (json_is_boolean(value))
            json_object_set_new(settings, key, json_string(json_is_true(value) ? "true" : "false"));
        else if (json_is_number(value))
            json_object_set_new(settings, key, json_string(yaml_scalar_number(value).text));
        else if (!json_is_string(value))
            field_error(reader, field_key(reader, field, key), "must be a string, a number, true or false");
    }
    for (size_t i = 0; i < COUNT_OF(secrets); i++) {
        if (json_object_get(settings, secrets[i]) != NULL)
            field_error(reader, field_key(reader, field, secrets[i]),
                        "is a credential. Put it into a Secret, and name that in spec.secureSettings");
    }
    return settings;
}

static void check_required_setting(struct reader *reader, struct field field, const char *type, const json_t *settings)
{
    static const char *const required[][2] = {{"fs", "location"}, {"s3", "bucket"}, {"gcs", "bucket"}};
    for (size_t i = 0; i < COUNT_OF(required); i++) {
        if (text_equal(type, required[i][0]) && text_is_empty(json_text_of(settings, required[i][1])))
            field_error(reader, field_key(reader, field, required[i][1]), "is required for the type %s", type);
    }
}

/* It is only a warning, because the setting can also come from envFrom or from the image. */
static void check_path_repo(struct reader *reader, struct field repository)
{
    const struct spec *spec = reader->spec;
    EACH (group, spec->groups) {
        if (roles_keep_state(group->roles) && group->settings[GROUP_PATH_REPO] == NULL)
            field_warn(reader, repository, "needs a shared volume, and path.repo in the config of group %s",
                       group->name);
    }
}

static struct repository read_repository(struct reader *reader, struct field field, bool writes)
{
    static const char *const places[] = {"location", "bucket", "container", "base_path", "path", "uri", "url"};
    struct arena *arena = &reader->spec->arena;
    struct field type = field_key(reader, field, "type");
    struct field given = field_key(reader, field, "settings");
    if (field.value == NULL)
        field_error(reader, field, "is required");
    if (!field_expect(reader, field, SHAPE_OBJECT) || !field_expect(reader, type, SHAPE_NAME))
        return (struct repository){0};

    struct repository repository = {.type = arena_string(arena, json_string_value(type.value))};
    json_t *settings = read_settings(reader, given);
    check_required_setting(reader, given, repository.type, settings);
    if (writes && text_equal(json_text_of(settings, "readonly"), "true"))
        field_error(reader, field_key(reader, given, "readonly"), "cannot be true for a repository that takes backups");
    if (text_equal(repository.type, "fs"))
        check_path_repo(reader, field);
    json_object_del(settings, "readonly");
    repository.settings = json_print(arena, settings);
    repository.place = hash_text(HASH_START, repository.type);
    repository.hash = json_hash(repository.place, settings);
    for (size_t i = 0; i < COUNT_OF(places); i++)
        repository.place =
            hash_text(repository.place, path_clean(&reader->scratch, text_or(json_text_of(settings, places[i]), "")));
    json_decref(settings);
    return repository;
}

static void read_schedule(struct reader *reader, struct field field, struct backup_spec *backup)
{
    struct field schedule = field_key(reader, field, "schedule");
    struct field zone = field_key(reader, field, "timeZone");
    struct error err;
    if (json_string_length(zone.value) > 0 && !text_equal(json_string_value(zone.value), "UTC"))
        backup->time_zone = arena_string(&reader->spec->arena, json_string_value(zone.value));
    if (backup->time_zone != NULL && !time_zone_exists(backup->time_zone))
        field_error(reader, zone, "must be the name of a time zone, such as Europe/Berlin");
    if (json_string_length(schedule.value) == 0) {
        field_warn_if_set(reader, zone, "has no effect without a schedule");
        return;
    }
    if (cron_parse(json_string_value(schedule.value), &backup->schedule, &err) != 0)
        field_error(reader, schedule, "%s", err.message);
    backup->schedule_hash =
        hash_bytes(hash_text(hash_number(HASH_START, backup->schedule.either_day), backup->time_zone),
                   backup->schedule.fields, sizeof(backup->schedule.fields));
}

static void read_retention(struct reader *reader, struct field field, struct backup_spec *backup)
{
    struct field keep = field_key(reader, field, "keep");
    struct field age = field_key(reader, field, "maxAge");
    backup->keep = (int)json_integer_value(keep.value);
    if (keep.value != NULL && backup->keep < 1)
        field_error(reader, keep, "must be 1 or more. Leave retention out to keep every snapshot");
    if (age.value != NULL &&
        (!duration_parse(json_string_value(age.value), &backup->max_age_ms) || backup->max_age_ms == 0))
        field_error(reader, age, "must be a duration above 0, such as 36h or 30d");
}

static const struct backup_spec *read_backup(struct reader *reader, struct field field, struct field annotations)
{
    struct field request = field_key(reader, annotations, ANNOTATION_BACKUP);
    if (!field_expect(reader, field, SHAPE_OBJECT)) {
        field_warn_if_set(reader, request, "has no effect without spec.backup");
        return NULL;
    }
    struct backup_spec *backup = arena_alloc(&reader->spec->arena, sizeof(*backup));
    field_expect_all(reader, field, backup_rules, COUNT_OF(backup_rules));
    backup->repository = read_repository(reader, field_key(reader, field, "repository"), true);
    read_schedule(reader, field, backup);
    read_retention(reader, field_key(reader, field, "retention"), backup);
    backup->before_upgrade = !json_is_false(json_object_get(field.value, "beforeUpgrade"));
    backup->takes_over =
        arena_string(&reader->spec->arena, json_text_of(annotations.value, ANNOTATION_TAKE_OVER_BACKUPS));
    if (json_string_length(request.value) > LABEL_MAX)
        field_error(reader, request, "must have %d characters at most", LABEL_MAX);
    else if (json_string_length(request.value) > 0)
        backup->request = arena_string(&reader->spec->arena, json_string_value(request.value));
    return backup;
}

static const struct restore_spec *read_restore(struct reader *reader, struct field field)
{
    struct arena *arena = &reader->spec->arena;
    if (!field_expect(reader, field, SHAPE_OBJECT))
        return NULL;
    struct restore_spec *restore = arena_alloc(arena, sizeof(*restore));
    restore->repository = read_repository(reader, field_key(reader, field, "repository"), false);
    struct field snapshot = field_key(reader, field, "snapshot");
    if (field_expect(reader, snapshot, SHAPE_TEXT) && field_is_set(snapshot.value))
        restore->snapshot = arena_string(arena, json_string_value(snapshot.value));
    if (restore->snapshot != NULL && (strpbrk(restore->snapshot, "*,# \t\r\n") != NULL || *restore->snapshot == '_' ||
                                      strlen(restore->snapshot) > SNAPSHOT_NAME_MAX))
        field_error(reader, snapshot, "must be the name of one snapshot. Leave it out for the newest good one");
    struct field ignored = field_key(reader, field, "ignoreIndexSettings");
    size_t index;
    json_t *setting;
    json_array_foreach (field_expect(reader, ignored, SHAPE_TEXT_LIST) ? ignored.value : NULL, index, setting)
        *LIST_ADD(arena, restore->ignored_settings) = arena_string(arena, json_string_value(setting));
    return restore;
}

void backup_read(struct reader *reader, struct field resource)
{
    struct spec *spec = reader->spec;
    struct field annotations = field_at(reader, resource, "metadata.annotations");
    bool rest_is_valid = spec->valid;
    spec->valid = true;
    const struct backup_spec *backup = read_backup(reader, field_at(reader, resource, "spec.backup"), annotations);
    spec->backup_is_valid = spec->valid;
    spec->backup = spec->valid ? backup : NULL;
    spec->valid &= rest_is_valid;

    spec->restore = read_restore(reader, field_at(reader, resource, "spec.restore"));
    struct field wait = field_at(reader, resource, "spec.updateStrategy.maxSnapshotWait");
    if (!duration_parse(wait.value != NULL ? json_string_value(wait.value) : DEFAULT_SNAPSHOT_WAIT,
                        &spec->max_snapshot_wait_ms))
        field_error(reader, wait, "must be a duration, such as 0s, 30m or 12h");
}

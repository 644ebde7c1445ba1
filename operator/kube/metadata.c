#include "operator/kube/metadata.h"

#include "base/json.h"
#include "crd/names.h"
#include "crd/roles.h"

#include <stdlib.h>
#include <string.h>

static json_t *parse(struct span value, bool *sound)
{
    struct error ignored;
    json_t *parsed = value.at != NULL ? json_parse(value.at, value.bytes, &ignored) : NULL;
    *sound &= value.at == NULL || parsed != NULL;
    return parsed;
}

/* A value that is absent counts as sound. */
static bool is_sound(struct span value)
{
    bool sound = true;
    json_decref(parse(value, &sound));
    return sound;
}

static const char *read_text(struct arena *arena, struct span value, bool *sound)
{
    const char *text = span_text(arena, value);
    *sound &= text != NULL || is_sound(value);
    return text;
}

static int64_t read_number(struct span value, bool *sound)
{
    int64_t number = span_count(value);
    if (number >= 0)
        return number;
    json_t *parsed = parse(value, sound);
    number = json_integer_value(parsed);
    json_decref(parsed);
    return number;
}

bool metadata_read(struct arena *arena, struct span text, struct object_metadata *out)
{
    enum { NAME, NAMESPACE, UID, VERSION, GENERATION, CREATED, DELETED, GRACE, LABELS, ANNOTATIONS, OWNERS, FIELDS };
    struct span at[FIELDS] = {0};
    struct scan scan = scan_open(text);
    SCAN_PICK(&scan, at, "name", "namespace", "uid", "resourceVersion", "generation", "creationTimestamp",
              "deletionTimestamp", "deletionGracePeriodSeconds", "labels", "annotations", "ownerReferences");
    bool sound = text.at == NULL || !scan.broken;
    struct span digits = span_inside(at[VERSION]);
    *out = (struct object_metadata){
        .version = digits.bytes > 0 ? strtoull(digits.at, NULL, 10) : 0,
        .labels_text = at[LABELS],
        .annotations_text = at[ANNOTATIONS],
        .owners_text = at[OWNERS],
    };
    out->name = read_text(arena, at[NAME], &sound);
    out->namespace = read_text(arena, at[NAMESPACE], &sound);
    out->uid = read_text(arena, at[UID], &sound);
    out->created = read_text(arena, at[CREATED], &sound);
    out->deleted = read_text(arena, at[DELETED], &sound);
    out->generation = read_number(at[GENERATION], &sound);
    out->grace_s = read_number(at[GRACE], &sound);
    return sound;
}

static bool read_entries(struct arena *arena, struct span text, metadata_entries *entries)
{
    if (text.at == NULL || *text.at != '{')
        return is_sound(text);
    bool sound = true;
    struct scan scan = scan_open(text);
    for (struct span key, value; scan_next(&scan, &key, &value);) {
        if (!span_is_plain(key)) {
            const char *decoded = span_key_text(arena, key);
            /* A zero byte would cut the key short, and so make it pass for another. */
            if (decoded == NULL || memmem(key.at, key.bytes, "\\u0000", strlen("\\u0000")) != NULL)
                return false;
            key = (struct span){decoded, strlen(decoded)};
        }
        const char *decoded_value = read_text(arena, value, &sound);
        *LIST_ADD(arena, *entries) = (struct metadata_entry){key, decoded_value};
    }
    return sound && !scan.broken;
}

bool metadata_read_entries(struct arena *arena, struct object_metadata *metadata)
{
    return read_entries(arena, metadata->labels_text, &metadata->labels) &&
           read_entries(arena, metadata->annotations_text, &metadata->annotations);
}

static const char *find(const metadata_entries *entries, const char *key)
{
    size_t bytes = strlen(key);
    EACH (entry, *entries) {
        if (entry->key.bytes == bytes && memcmp(entry->key.at, key, bytes) == 0)
            return entry->value;
    }
    return NULL;
}

const char *label(const struct object_metadata *metadata, const char *key)
{
    return find(&metadata->labels, key);
}

const char *annotation(const struct object_metadata *metadata, const char *key)
{
    return find(&metadata->annotations, key);
}

unsigned metadata_roles(const struct object_metadata *metadata)
{
    const size_t prefix_bytes = strlen(LABEL_ROLE_PREFIX);
    struct arena scratch = {0};
    unsigned roles = 0;
    EACH (entry, metadata->labels) {
        struct span key = entry->key;
        if (text_equal(entry->value, "true") && key.bytes > prefix_bytes && text_starts(key.at, LABEL_ROLE_PREFIX))
            roles |= role_parse(arena_copy(&scratch, key.at + prefix_bytes, key.bytes - prefix_bytes));
    }
    arena_free(&scratch);
    return roles;
}

bool metadata_read_controller(struct arena *arena, const struct object_metadata *metadata, const char **uid)
{
    struct span text = metadata->owners_text;
    *uid = NULL;
    if (text.at == NULL || *text.at != '[')
        return is_sound(text);
    bool sound = true;
    struct scan owners = scan_open(text);
    for (struct span key, owner; scan_next(&owners, &key, &owner);) {
        struct span at[2] = {0};
        struct scan members = scan_open(owner);
        SCAN_PICK(&members, at, "controller", "uid");
        if (span_is(at[0], "true"))
            *uid = read_text(arena, at[1], &sound);
        else
            sound &= is_sound(at[0]);
        sound &= !members.broken;
    }
    return sound && !owners.broken;
}

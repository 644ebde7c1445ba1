#include "operator/pki/realm_sources.h"

#include "base/yaml.h"
#include "operator/pki/limits.h"
#include "operator/pki/passwords.h"
#include "operator/pki/realm_logins.h"
#include "operator/pki/realm_size.h"
#include "operator/pki/saved_text.h"

#include <string.h>

enum { PASSWORD_LENGTH_MIN = 6, PASSWORD_LENGTH_MAX = 511 };

#define USERS_FIELD "auth.fileRealm"
#define ROLES_FIELD "auth.roles"
/* This entry of the realm's sources holds what a realm had before it had any record of its sources. */
#define EARLIER "earlier"

/* This is the state of reading all of spec.auth. */
struct reading {
    struct realm *realm;
    const struct realm *old;
    struct yaml_size left; /* This much may still be parsed. */
    size_t bytes; /* The Secrets take this much of the realm Secret. One that is yet to be read counts as before. */
    /* A Secret of that field was past a limit, and it is not known what it last held. */
    bool lacks_users, lacks_roles;
};

/* One Secret of spec.auth, as it is being read. */
struct source {
    struct reading *reading;
    const char *field, *secret;
    const json_t *data;
    const json_t *last_good; /* its entry in the old realm's sources, or NULL */
    struct realm content;
    struct error mistake; /* its message is empty if there is none, and never quotes the Secret */
    bool usable;          /* in spite of the mistake, the content is better than nothing */
    bool too_large;       /* The mistake is that it is past a limit. */
    const char *keys;     /* It has the keys that were read, each between spaces. */
};

static bool is_opensearch(const struct maker *maker)
{
    return maker->in->spec->distribution == DISTRIBUTION_OPENSEARCH;
}

/* Sets *text to NULL if the key is missing. */
static int read_text(struct maker *maker, struct source *source, const char *key, const char **text)
{
    *text = saved_text(&maker->arena, source->data, key);
    if (*text == NULL && json_object_get(source->data, key) != NULL)
        return error_set(&source->mistake, "%s is not text: save it as UTF-8", key);
    return 0;
}

/* Takes what is about to be parsed from what is left for all of spec.auth. */
static int spend(struct source *source, struct yaml_size size)
{
    struct yaml_size *left = &source->reading->left;
    source->too_large = size.values > left->values || size.bytes > left->bytes;
    if (source->too_large)
        return error_set(&source->mistake,
                         "spec.auth may have %d users, role members and YAML values in all, and 1 MiB of roles. An "
                         "alias counts as a copy, and a mapping or list as 3 values",
                         AUTH_VALUES_MAX);
    *left = (struct yaml_size){left->values - size.values, left->bytes - size.bytes};
    return 0;
}

static void read_user_files(struct maker *maker, struct source *source)
{
    const char *users_text;
    const char *members_text;
    if (read_text(maker, source, KEY_USERS, &users_text) != 0 ||
        read_text(maker, source, KEY_USERS_ROLES, &members_text) != 0 ||
        spend(source, (struct yaml_size){.values = realm_count_items(users_text) + realm_count_items(members_text)}) !=
            0)
        return;
    struct realm_mistakes users = realm_read_users(maker, &source->content, users_text);
    struct realm_mistakes members = realm_read_members(maker, &source->content, members_text);
    if (text_is_empty(users_text) && text_is_empty(members_text) &&
        (text_or(users_text, members_text) == NULL || json_object_get(source->data, "username") != NULL))
        error_set(&source->mistake,
                  "it needs users and users_roles, or a username and a password of %d to %d characters",
                  PASSWORD_LENGTH_MIN, PASSWORD_LENGTH_MAX);
    else if (users.malformed != 0)
        error_set(&source->mistake, KEY_USERS ", line %d: expected NAME:HASH, in ASCII", users.malformed);
    else if (users.other_hash != 0 && is_opensearch(maker))
        error_set(&source->mistake, KEY_USERS ", line %d: OpenSearch needs a bcrypt hash", users.other_hash);
    else if (members.malformed != 0)
        error_set(&source->mistake, KEY_USERS_ROLES ", line %d: expected ROLE:USER,USER, in ASCII", members.malformed);
    else if (members.skipped != 0)
        error_set(&source->mistake, KEY_USERS_ROLES ", line %d: a user's name is ASCII, with no colon",
                  members.skipped);
    else
        return;
    source->usable = users.malformed + members.malformed == 0 && members.skipped != 0 && !is_opensearch(maker);
}

/* Returns false unless the Secret has a usable `username` and `password`. */
static bool read_login(struct maker *maker, const struct source *source, struct user *user, const char **old_hash)
{
    const char *name = text_or(saved_line(&maker->arena, source->data, "username"), "");
    *old_hash = text_or(json_text_of(json_object_get(source->last_good, "hashes"), name),
                        json_text_of(source->reading->old->hashes, name));
    *user = (struct user){name, password_read(maker, source->data, "password", *old_hash), false};
    size_t length = strlen(text_or(user->password, ""));
    return realm_is_field(name, ":,") && length >= PASSWORD_LENGTH_MIN && length <= PASSWORD_LENGTH_MAX;
}

static int read_users(struct maker *maker, struct source *source)
{
    struct user user;
    const char *old_hash;
    if (!read_login(maker, source, &user, &old_hash)) {
        source->keys = " " KEY_USERS " " KEY_USERS_ROLES " ";
        read_user_files(maker, source);
        return 0;
    }
    source->keys = " username password roles ";
    const char *roles = saved_line(&maker->arena, source->data, "roles");
    if (spend(source, (struct yaml_size){.values = 1 + realm_count_items(roles)}) != 0)
        return 0;
    const char *hash = password_hash(maker, old_hash, &user);
    json_object_set_new(source->content.hashes, user.name, json_string(hash));
    if (!realm_add_roles(maker, &source->content, user.name, roles))
        maker_warn(maker, "spec.%s: Secret %s has a role that is skipped. A role's name is ASCII, with no colon",
                   source->field, source->secret);
    return hash != NULL ? 0 : -1;
}

/* The fields that an engine knows, each between spaces. It drops a role that has any other. */
struct role_format {
    const char *engine, *role_fields, *indices, *index_fields;
};

static const struct role_format elasticsearch_format = {
    "Elasticsearch",
    " cluster indices index applications global run_as metadata transient_metadata description remote_indices"
    " remote_cluster restriction name type ",
    "indices", " names privileges field_security fields query allow_restricted_indices transient_metadata "};

static const struct role_format opensearch_format = {
    "OpenSearch", " cluster_permissions index_permissions tenant_permissions description reserved hidden static ",
    "index_permissions", " index_patterns allowed_actions dls fls masked_fields "};

static const char *unknown_field(struct arena *arena, const json_t *mapping, const char *known)
{
    const char *field;
    json_t *value;
    json_object_foreach ((json_t *)mapping, field, value) {
        if (strchr(field, ' ') != NULL || strstr(known, arena_printf(arena, " %s ", field)) == NULL)
            return field;
    }
    return NULL;
}

/* The path of the first thing in a role that the engine would refuse, or NULL. */
static const char *role_mistake(struct arena *arena, const struct role_format *format, const char *name,
                                const json_t *role)
{
    if (!json_is_object(role))
        return name;
    const char *field = unknown_field(arena, role, format->role_fields);
    const json_t *indices = json_object_get(role, format->indices);
    if (field == NULL && indices != NULL && !json_is_array(indices))
        field = format->indices;
    if (field != NULL)
        return arena_printf(arena, "%s.%s", name, field);
    size_t index;
    json_t *entry;
    json_array_foreach (indices, index, entry) {
        field = json_is_object(entry) ? unknown_field(arena, entry, format->index_fields) : "";
        if (field != NULL)
            return arena_printf(arena, "%s.%s[%zu].%s", name, format->indices, index, field);
    }
    return NULL;
}

static void check_roles(struct maker *maker, struct source *source, const json_t *place)
{
    const struct role_format *format = is_opensearch(maker) ? &opensearch_format : &elasticsearch_format;
    const char *name;
    json_t *role;
    json_object_foreach (source->content.roles, name, role) {
        const char *path = role_mistake(&maker->arena, format, name, role);
        if (path == NULL)
            continue;
        error_set(&source->mistake, KEY_ROLES ", line %d: not part of a role in %s's format", yaml_line(place, path),
                  format->engine);
        source->usable = !is_opensearch(maker);
        return;
    }
}

static int read_roles(struct maker *maker, struct source *source)
{
    const char *text;
    source->keys = " " KEY_ROLES " ";
    if (read_text(maker, source, KEY_ROLES, &text) != 0 ||
        spend(source, realm_measure_yaml(text_or(text, ""), source->reading->left)) != 0)
        return 0;
    json_t *places = NULL;
    json_t *documents = text != NULL ? yaml_read_placed(text, strlen(text), &places, &source->mistake) : NULL;
    json_t *first = json_array_get(documents, 0);
    if (text != NULL && documents == NULL) {
        error_wrap(&source->mistake, KEY_ROLES);
    } else if (text == NULL || json_array_size(documents) > 1 || (first != NULL && !json_is_object(first))) {
        error_set(&source->mistake, "it needs " KEY_ROLES ", one YAML mapping of roles");
    } else {
        json_object_update(source->content.roles, first);
        if (is_opensearch(maker))
            json_object_del(source->content.roles, "_meta");
        check_roles(maker, source, json_array_get(places, 0));
    }
    json_decref(documents);
    json_decref(places);
    return 0;
}

/* A Secret that has not grown always fits, so none is pushed out by another. */
static bool take_room(struct source *source, const json_t *entry)
{
    struct reading *reading = source->reading;
    size_t before = realm_entry_bytes(source->last_good);
    size_t after = realm_entry_bytes(entry);
    source->too_large = after > before && reading->bytes - before + after > AUTH_BYTES_MAX;
    if (source->too_large)
        error_set(&source->mistake, "the users and roles of spec.auth may take %d KiB in all, to fit into one Secret",
                  AUTH_BYTES_MAX >> 10);
    else
        reading->bytes = reading->bytes - before + after;
    return !source->too_large;
}

static json_t *entry_of(const struct realm *content)
{
    return json_pack("{sO sO sO}", "hashes", content->hashes, "members", content->members, "roles", content->roles);
}

/* The content that counts, or NULL. The caller releases it. */
static json_t *content_in_effect(struct maker *maker, struct source *source)
{
    bool usable = source->mistake.message[0] == '\0' || (source->last_good == NULL && source->usable);
    json_t *entry = entry_of(&source->content);
    if (!usable || !take_room(source, entry)) {
        json_decref(entry);
        entry = json_incref((json_t *)source->last_good);
    }
    if (source->mistake.message[0] != '\0')
        maker_warn(maker, "spec.%s: Secret %s %s%s: %s", source->field, source->secret,
                   source->too_large ? "is past a limit, so "
                   : entry != NULL   ? "has a mistake, so "
                                     : "",
                   entry != NULL       ? "what was last read from it stays in effect"
                   : source->too_large ? "it is not applied"
                                       : "is skipped",
                   source->mistake.message);
    return entry;
}

static void merge(struct realm *realm, const json_t *entry)
{
    json_object_update(realm->hashes, json_object_get(entry, "hashes"));
    json_object_update(realm->roles, json_object_get(entry, "roles"));
    json_t *members = json_deep_copy(json_object_get(entry, "members"));
    json_object_update_recursive(realm->members, members);
    json_decref(members);
}

/* Returns the Secrets of a field as {"FIELD/SECRET": SECRET}. One that is listed twice has the later place. */
static json_t *listed_secrets(struct maker *maker, const char *field)
{
    json_t *secrets = json_object();
    size_t index;
    json_t *item;
    json_array_foreach (json_at(maker->user, field), index, item) {
        const char *secret = json_text_of(item, "secretName");
        if (text_is_empty(secret))
            continue;
        const char *key = CONCAT(&maker->arena, field, "/", secret);
        json_object_del(secrets, key);
        json_object_set_new(secrets, key, json_string(secret));
    }
    return secrets;
}

/* One Secret may serve both fields. `read` collects the keys that were read from each Secret that has no mistake. */
static void note_keys(struct maker *maker, const struct source *source, json_t *read)
{
    const char *before = text_or(json_text_of(read, source->secret), "");
    if (source->mistake.message[0] != '\0' || json_is_null(json_object_get(read, source->secret)))
        json_object_set_new(read, source->secret, json_null());
    else
        json_object_set_new(read, source->secret, json_string(CONCAT(&maker->arena, before, source->keys)));
}

static int add_secrets(struct maker *maker, struct reading *reading, const json_t *secrets, json_t *keys_read)
{
    int result = 0;
    const char *key;
    json_t *secret;
    json_object_foreach ((json_t *)secrets, key, secret) {
        bool users = text_starts(key, USERS_FIELD);
        struct source source = {.reading = reading,
                                .field = users ? USERS_FIELD : ROLES_FIELD,
                                .secret = json_string_value(secret),
                                .last_good = json_object_get(reading->old->sources, key),
                                .content = realm_new()};
        source.data = maker_require(maker, source.field, source.secret);
        json_t *entry = NULL;
        if (source.data != NULL) {
            result |= users ? read_users(maker, &source) : read_roles(maker, &source);
            entry = content_in_effect(maker, &source);
            note_keys(maker, &source, keys_read);
        } else if (maker_is_unread(maker, source.secret)) {
            source.too_large = true;
            entry = json_incref((json_t *)source.last_good);
        }
        *(users ? &reading->lacks_users : &reading->lacks_roles) |= source.too_large && entry == NULL;
        merge(reading->realm, entry);
        json_object_set_new(reading->realm->sources, key, entry);
        realm_free(&source.content);
    }
    return result;
}

static bool is_made_by_operator(struct maker *maker, const char *name)
{
    return text_starts(name, OPERATOR_USER) || text_starts(name, "elastic_internal") || text_starts(name, "eck_") ||
           (text_equal(name, ELASTIC_USER) && maker_read(maker, maker_name(maker, SUFFIX_ELASTIC_USER), name) != NULL);
}

/* The login of a cluster that sends its metrics and logs here lasts only as long as its credential is in effect. */
static bool is_guest(const struct realm *old, const char *name)
{
    return text_ends(name, ".monitoring") &&
           json_object_get(json_object_get(old->members, "eck_stack_mon_user_role"), name) != NULL;
}

/* ECK's realm does not say which Secret each user and role came from, and nor does that of release 0.1. If a Secret is
 * past a limit then, all that no other source accounts for stays until every Secret has been read. */
static void keep_earlier(struct maker *maker, const struct reading *reading)
{
    const struct realm *old = reading->old;
    const json_t *kept = json_object_get(old->sources, EARLIER);
    if (kept == NULL && (json_object_size(old->sources) > 0))
        return;
    json_t *whole = entry_of(old);
    const json_t *from = kept != NULL ? kept : whole;
    struct realm earlier = realm_new();
    const char *name;
    json_t *value;
    json_object_foreach (reading->lacks_users ? json_object_get(from, "hashes") : NULL, name, value) {
        if (json_object_get(reading->realm->hashes, name) == NULL && !is_made_by_operator(maker, name) &&
            !is_guest(old, name))
            json_object_set(earlier.hashes, name, value);
    }
    json_object_foreach (reading->lacks_roles ? json_object_get(from, "roles") : NULL, name, value) {
        if (json_object_get(reading->realm->roles, name) == NULL && !is_made_by_operator(maker, name))
            json_object_set(earlier.roles, name, value);
    }
    json_object_foreach (reading->lacks_users ? json_object_get(from, "members") : NULL, name, value) {
        const char *user;
        json_t *ignored;
        json_object_foreach (value, user, ignored) {
            bool exists =
                json_object_get(earlier.hashes, user) != NULL || json_object_get(reading->realm->hashes, user) != NULL;
            if (exists && json_object_get(json_object_get(reading->realm->members, name), user) == NULL)
                realm_add_member(&earlier, name, user);
        }
    }
    json_t *entry = entry_of(&earlier);
    merge(reading->realm, entry);
    if (json_object_size(earlier.hashes) + json_object_size(earlier.members) + json_object_size(earlier.roles) > 0)
        json_object_set(reading->realm->sources, EARLIER, entry);
    json_decref(entry);
    json_decref(whole);
    realm_free(&earlier);
}

int realm_add_sources(struct maker *maker, struct realm *realm, const struct realm *old)
{
    struct reading reading = {.realm = realm, .old = old, .left = {AUTH_VALUES_MAX, SECRET_BYTES_MAX}};
    json_t *secrets = listed_secrets(maker, USERS_FIELD);
    json_t *keys_read = json_object();
    json_object_update_new(secrets, listed_secrets(maker, ROLES_FIELD));
    const char *key;
    json_t *value;
    json_object_foreach (secrets, key, value)
        reading.bytes += realm_entry_bytes(json_object_get(old->sources, key));

    realm_add_logins(maker, realm, old);
    int result = add_secrets(maker, &reading, secrets, keys_read);
    if (reading.lacks_users || reading.lacks_roles)
        keep_earlier(maker, &reading);
    json_object_foreach (keys_read, key, value) {
        if (json_is_string(value))
            maker_warn_of_other_keys(maker, "auth", key, json_string_value(value));
    }
    json_decref(keys_read);
    json_decref(secrets);
    return result;
}

bool realm_hash_ahead(struct maker *maker, const struct realm *old)
{
    struct reading reading = {.old = old};
    json_t *secrets = listed_secrets(maker, USERS_FIELD);
    bool done = true;
    const char *key;
    json_t *secret;
    json_object_foreach (secrets, key, secret) {
        const struct source source = {.reading = &reading,
                                      .data = maker_named(maker, NULL, json_string_value(secret)),
                                      .last_good = json_object_get(old->sources, key)};
        struct user user;
        const char *old_hash;
        done = !password_has_had_its_turn(maker);
        if (!done)
            break;
        if (read_login(maker, &source, &user, &old_hash))
            password_hash(maker, old_hash, &user);
    }
    json_decref(secrets);
    return done;
}

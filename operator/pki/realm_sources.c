#include "operator/pki/realm_sources.h"

#include "base/yaml.h"
#include "operator/pki/passwords.h"
#include "operator/pki/saved_text.h"

#include <string.h>

enum { PASSWORD_LENGTH_MIN = 6, PASSWORD_LENGTH_MAX = 511 };

/* One Secret of spec.auth, as it is being read. */
struct source {
    const char *field, *secret;
    const json_t *data;
    const json_t *last_good; /* its entry in the old realm's sources, or NULL */
    struct realm content;
    struct error mistake; /* its message is empty if there is none, and never quotes the Secret */
    bool usable;          /* in spite of the mistake, the content is better than nothing */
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

static void read_user_files(struct maker *maker, struct source *source)
{
    const char *users_text;
    const char *members_text;
    if (read_text(maker, source, KEY_USERS, &users_text) != 0 ||
        read_text(maker, source, KEY_USERS_ROLES, &members_text) != 0)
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

static int read_users(struct maker *maker, struct source *source, const struct realm *old)
{
    struct arena *arena = &maker->arena;
    const char *name = text_or(saved_line(arena, source->data, "username"), "");
    const char *old_hash =
        text_or(json_text_of(json_object_get(source->last_good, "hashes"), name), json_text_of(old->hashes, name));
    const struct user user = {name, password_read(maker, source->data, "password", old_hash), false};
    size_t length = strlen(text_or(user.password, ""));
    if (!realm_is_field(user.name, ":,") || length < PASSWORD_LENGTH_MIN || length > PASSWORD_LENGTH_MAX) {
        read_user_files(maker, source);
        return 0;
    }
    const char *hash = password_hash(maker, old_hash, &user);
    json_object_set_new(source->content.hashes, user.name, json_string(hash));
    realm_add_roles(maker, &source->content, user.name, saved_line(arena, source->data, "roles"));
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

static int read_roles(struct maker *maker, struct source *source, const struct realm *old)
{
    (void)old;
    const char *text;
    if (read_text(maker, source, KEY_ROLES, &text) != 0)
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

/* The content that counts, or NULL. The caller releases it. */
static json_t *content_in_effect(struct maker *maker, const struct source *source)
{
    const struct realm *content = &source->content;
    bool good = source->mistake.message[0] == '\0';
    json_t *entry = json_deep_copy(source->last_good);
    if (good || (entry == NULL && source->usable)) {
        json_decref(entry);
        entry =
            json_pack("{sO sO sO}", "hashes", content->hashes, "members", content->members, "roles", content->roles);
    }
    if (!good)
        maker_warn(maker, "spec.%s: Secret %s %s: %s", source->field, source->secret,
                   entry != NULL ? "has a mistake, so what was last read from it stays in effect" : "is skipped",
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

static int add_secrets(struct maker *maker, struct realm *realm, const struct realm *old, const char *field,
                       int (*read)(struct maker *maker, struct source *source, const struct realm *old))
{
    int result = 0;
    size_t index;
    json_t *item;
    json_array_foreach (json_at(maker->user, field), index, item) {
        const char *secret = json_text_of(item, "secretName");
        const json_t *data = maker_require(maker, field, secret);
        if (data == NULL)
            continue;
        const char *key = arena_printf(&maker->arena, "%s/%s", field, secret);
        struct source source = {.field = field,
                                .secret = secret,
                                .data = data,
                                .last_good = json_object_get(old->sources, key),
                                .content = realm_new()};
        result |= read(maker, &source, old);
        json_t *entry = content_in_effect(maker, &source);
        merge(realm, entry);
        json_object_set_new(realm->sources, key, entry);
        realm_free(&source.content);
    }
    return result;
}

static void add_credentials(struct maker *maker, struct realm *realm)
{
    const char *secret;
    json_t *data;
    json_object_foreach ((json_t *)maker->in->credentials, secret, data) {
        const char *name = saved_line(&maker->arena, data, "name");
        const char *hash = saved_line(&maker->arena, data, "passwordHash");
        const char *token = saved_line(&maker->arena, data, "hash");
        if (json_object_get(data, KEY_TRUSTED) != NULL && name == NULL)
            continue;
        if (is_opensearch(maker) && !realm_is_bcrypt(hash)) {
            maker_warn(maker, "Secret %s is skipped. OpenSearch needs a passwordHash made with bcrypt", secret);
        } else if (realm_is_field(name, ":,") && realm_is_field(hash, "")) {
            json_object_set_new(realm->hashes, name, json_string(hash));
            realm_add_roles(maker, realm, name, saved_line(&maker->arena, data, "userRoles"));
        } else if (realm_is_field(name, ":") && realm_is_field(token, "")) {
            json_object_set_new(realm->tokens, name, json_string(token));
        } else {
            maker_warn(maker, "Secret %s is skipped. It needs a name, and a passwordHash or a hash", secret);
        }
    }
}

int realm_add_sources(struct maker *maker, struct realm *realm, const struct realm *old)
{
    add_credentials(maker, realm);
    if (add_secrets(maker, realm, old, "auth.fileRealm", read_users) != 0)
        return -1;
    return add_secrets(maker, realm, old, "auth.roles", read_roles);
}

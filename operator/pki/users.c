/* The file realm: the built-in users, those of spec.auth.fileRealm, and those that applications have been granted. */
#include "base/buf.h"
#include "operator/pki/maker.h"
#include "operator/render/opensearch.h"

#include <string.h>

enum { PASSWORD_LENGTH_MIN = 6, PASSWORD_LENGTH_MAX = 511 };

struct realm {
    json_t *hashes;  /* {USER: HASH} */
    json_t *members; /* {ROLE: {USER: true}} */
    json_t *tokens;  /* {NAME: HASH} */
};

static struct realm realm_new(void)
{
    return (struct realm){json_object(), json_object(), json_object()};
}

static void realm_free(struct realm *realm)
{
    json_decref(realm->hashes);
    json_decref(realm->members);
    json_decref(realm->tokens);
}

static char *trimmed(char *text)
{
    text += strspn(text, " \t\r\n");
    for (size_t end = strlen(text); end > 0 && strchr(" \t\r\n", text[end - 1]) != NULL; end--)
        text[end - 1] = '\0';
    return text;
}

/* Whether it stays one field of one line. */
static bool is_field(const char *text, const char *separators)
{
    for (const char *c = text_or(text, ""); *c != '\0'; c++) {
        if (*c < ' ' || *c > '~' || strchr(separators, *c) != NULL)
            return false;
    }
    return !text_is_empty(text) && *text != '#';
}

static void add_member(struct realm *realm, const char *role, const char *user)
{
    if (!is_field(role, ":,") || !is_field(user, ":,"))
        return;
    if (json_object_get(realm->members, role) == NULL)
        json_object_set_new(realm->members, role, json_object());
    json_object_set_new(json_object_get(realm->members, role), user, json_true());
}

static void add_roles(struct maker *maker, struct realm *realm, const char *user, const char *list)
{
    for (char *rest = arena_string(&maker->arena, list); rest != NULL;)
        add_member(realm, trimmed(strsep(&rest, ",")), user);
}

/* The lines of `users` or, with `of_roles`, of `users_roles`. False if one is malformed. */
static bool read_lines(struct maker *maker, struct realm *realm, const char *text, bool of_roles)
{
    bool sound = true;
    for (char *rest = arena_string(&maker->arena, text); rest != NULL;) {
        char *value = trimmed(strsep(&rest, "\n"));
        if (*value == '\0' || *value == '#')
            continue;
        const char *name = trimmed(strsep(&value, ":"));
        sound &= value != NULL && is_field(name, ",") && (of_roles || is_field(trimmed(value), ""));
        if (sound && !of_roles)
            json_object_set_new(realm->hashes, name, json_string(trimmed(value)));
        while (sound && of_roles && value != NULL)
            add_member(realm, name, trimmed(strsep(&value, ",")));
    }
    return sound;
}

static void merge(struct realm *realm, const struct realm *more)
{
    json_object_update(realm->hashes, more->hashes);
    json_object_update_recursive(realm->members, more->members);
}

static int add_user(struct maker *maker, struct realm *realm, const struct realm *old, const struct user *user,
                    const char *roles)
{
    const char *hash = password_hash(maker, json_text_of(old->hashes, user->name), user);
    json_object_set_new(realm->hashes, user->name, json_string(hash));
    add_roles(maker, realm, user->name, roles);
    return hash != NULL ? 0 : -1;
}

static int add_users_secret(struct maker *maker, struct realm *realm, const struct realm *old, const char *secret)
{
    const json_t *data = maker_require(maker, "auth.fileRealm", secret);
    const struct user user = {maker_decode(maker, data, "username"), maker_decode(maker, data, "password"), false};
    const char *lines = maker_decode(maker, data, KEY_USERS);
    const char *role_lines = maker_decode(maker, data, KEY_USERS_ROLES);
    size_t length = strlen(text_or(user.password, ""));
    if (is_field(user.name, ":,") && length >= PASSWORD_LENGTH_MIN && length <= PASSWORD_LENGTH_MAX)
        return add_user(maker, realm, old, &user, maker_decode(maker, data, "roles"));

    struct realm listed = realm_new();
    if (text_or(lines, role_lines) != NULL && read_lines(maker, &listed, lines, false) &&
        read_lines(maker, &listed, role_lines, true))
        merge(realm, &listed);
    else if (data != NULL)
        maker_warn(
            maker,
            "spec.auth.fileRealm: Secret %s is skipped. It needs users and users_roles with a colon in each line, "
            "or a username and a password of %d characters or more",
            secret, PASSWORD_LENGTH_MIN);
    realm_free(&listed);
    return 0;
}

static void add_grants(struct maker *maker, struct realm *realm)
{
    const char *secret;
    json_t *data;
    json_object_foreach ((json_t *)maker->in->grants, secret, data) {
        const char *name = maker_decode(maker, data, "name");
        const char *hash = maker_decode(maker, data, "passwordHash");
        const char *token = maker_decode(maker, data, "hash");
        if (is_field(name, ":,") && is_field(hash, "")) {
            json_object_set_new(realm->hashes, name, json_string(hash));
            add_roles(maker, realm, name, maker_decode(maker, data, "userRoles"));
        } else if (is_field(name, ":") && is_field(token, "")) {
            json_object_set_new(realm->tokens, name, json_string(token));
        } else if (json_object_get(data, KEY_TRUSTED) == NULL) {
            maker_warn(maker, "Secret %s is skipped. It needs a name, and a passwordHash or a hash", secret);
        }
    }
}

/* ECK's pods log in as users that Drover's do not need, and so does ECK if the cluster is handed back. */
static void keep_ecks_users(struct realm *realm, const struct realm *old, const json_t *internal)
{
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)internal, name, value) {
        if (json_object_get(realm->hashes, name) != NULL || json_object_get(old->hashes, name) == NULL)
            continue;
        json_object_set(realm->hashes, name, json_object_get(old->hashes, name));
        const char *role;
        json_t *users;
        json_object_foreach (old->members, role, users) {
            if (json_object_get(users, name) != NULL)
                add_member(realm, role, name);
        }
    }
}

static void write_lines(json_t *data, const char *key, const json_t *entries)
{
    struct buf text = {0};
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)entries, name, value) {
        buf_printf(&text, "%s:%s", name, text_or(json_string_value(value), ""));
        const char *member;
        const char *separator = "";
        json_t *ignored;
        json_object_foreach (value, member, ignored) {
            buf_printf(&text, "%s%s", separator, member);
            separator = ",";
        }
        buf_add_text(&text, "\n");
    }
    object_set_encoded(data, key, buf_text(&text));
    buf_free(&text);
}

static int add_builtin(struct maker *maker, struct realm *realm, const struct realm *old, const char *suffix,
                       json_t *data, const char *name, const char *role)
{
    struct user user = {.name = name};
    if (json_object_get(realm->hashes, name) != NULL)
        maker_warn(maker, "The user %s is Drover's own, so another of that name is skipped", name);
    return password_settle(maker, maker_name(maker, suffix), data, &user) != 0
               ? -1
               : add_user(maker, realm, old, &user, role);
}

static int gather_users(struct maker *maker, struct realm *realm, const struct realm *old)
{
    int result = 0;
    size_t index;
    json_t *source;
    add_grants(maker, realm);
    json_array_foreach (json_at(maker->user, "auth.fileRealm"), index, source)
        result |= add_users_secret(maker, realm, old, json_text_of(source, "secretName"));

    if (json_object_get(realm->hashes, ELASTIC_USER) != NULL || json_true_at(maker->user, "auth.disableElasticUser")) {
        maker_retire(maker, SUFFIX_ELASTIC_USER);
    } else {
        json_t *data = maker_add(maker, maker_name(maker, SUFFIX_ELASTIC_USER), NULL);
        result |= add_builtin(maker, realm, old, SUFFIX_ELASTIC_USER, data, ELASTIC_USER, "superuser");
    }
    json_t *internal = maker_add(maker, maker_name(maker, SUFFIX_INTERNAL_USERS), NULL);
    maker_keep(maker, maker_name(maker, SUFFIX_INTERNAL_USERS), internal);
    result |= add_builtin(maker, realm, old, SUFFIX_INTERNAL_USERS, internal, OPERATOR_USER, "superuser");
    result |= add_builtin(maker, realm, old, SUFFIX_INTERNAL_USERS, internal, PROBE_USER, PROBE_ROLE);
    if (link_is_set(&maker->in->spec->monitors[MONITOR_METRICS]))
        result |= add_builtin(maker, realm, old, SUFFIX_INTERNAL_USERS, internal, COLLECTOR_USER,
                              "remote_monitoring_collector");
    keep_ecks_users(realm, old, internal);
    return result;
}

static int make_file_realm(struct maker *maker)
{
    const char *secret = maker_name(maker, SUFFIX_FILE_REALM);
    struct realm realm = realm_new();
    struct realm old = realm_new();
    read_lines(maker, &old, maker_read(maker, secret, KEY_USERS), false);
    read_lines(maker, &old, maker_read(maker, secret, KEY_USERS_ROLES), true);
    int result = gather_users(maker, &realm, &old);

    json_t *data = maker_add(maker, secret, NULL);
    write_lines(data, KEY_USERS, realm.hashes);
    write_lines(data, KEY_USERS_ROLES, realm.members);
    object_set_encoded(data, KEY_ROLES, roles_make(maker, realm.members));
    write_lines(data, KEY_TOKENS, realm.tokens);
    realm_free(&realm);
    realm_free(&old);
    return result;
}

static int make_opensearch_realm(struct maker *maker)
{
    struct user users[] = {{.name = ELASTIC_USER}, {.name = OPERATOR_USER}, {.name = PROBE_USER}};
    const char *elastic = maker_name(maker, SUFFIX_ELASTIC_USER);
    const char *internal = maker_name(maker, SUFFIX_INTERNAL_USERS);
    const char *realm = maker_name(maker, SUFFIX_FILE_REALM);
    json_t *elastic_data = maker_add(maker, elastic, NULL);
    json_t *internal_data = maker_add(maker, internal, NULL);
    json_t *data = maker_add(maker, realm, NULL);
    maker_keep(maker, internal, internal_data);
    opensearch_add_security_files(data);
    for (size_t i = 0; i < COUNT_OF(users); i++) {
        if (password_settle(maker, i == 0 ? elastic : internal, i == 0 ? elastic_data : internal_data, &users[i]) != 0)
            return -1;
        const char *key = arena_printf(&maker->arena, "%s" HASH_KEY_SUFFIX, users[i].name);
        const char *hash = password_hash(maker, maker_read(maker, realm, key), &users[i]);
        if (hash == NULL)
            return -1;
        object_set_encoded(data, key, hash);
    }
    return 0;
}

int users_make(struct maker *maker)
{
    return maker->in->spec->distribution == DISTRIBUTION_OPENSEARCH ? make_opensearch_realm(maker)
                                                                    : make_file_realm(maker);
}

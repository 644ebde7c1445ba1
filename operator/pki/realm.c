#include "operator/pki/realm.h"

#include "base/buf.h"
#include "operator/pki/limits.h"

#include <string.h>

enum { BCRYPT_LENGTH = 60 };

struct realm realm_new(void)
{
    return (struct realm){json_object(), json_object(), json_object(), json_object(), json_object()};
}

void realm_free(struct realm *realm)
{
    json_decref(realm->hashes);
    json_decref(realm->members);
    json_decref(realm->roles);
    json_decref(realm->tokens);
    json_decref(realm->sources);
}

static char *trimmed(char *text)
{
    text += strspn(text, " \t\r\n");
    for (size_t end = strlen(text); end > 0 && strchr(" \t\r\n", text[end - 1]) != NULL; end--)
        text[end - 1] = '\0';
    return text;
}

bool realm_is_field(const char *text, const char *separators)
{
    for (const char *c = text_or(text, ""); *c != '\0'; c++) {
        if (*c < ' ' || *c > '~' || strchr(separators, *c) != NULL)
            return false;
    }
    return !text_is_empty(text) && *text != '#';
}

bool realm_is_bcrypt(const char *hash)
{
    return text_starts(hash, "$2") && strlen(hash) == BCRYPT_LENGTH &&
           hash[strspn(hash, "$./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz")] == '\0';
}

bool realm_add_member(struct realm *realm, const char *role, const char *user)
{
    if (!realm_is_field(role, ":,") || !realm_is_field(user, ":,"))
        return false;
    if (json_object_get(realm->members, role) == NULL)
        json_object_set_new(realm->members, role, json_object());
    json_object_set_new(json_object_get(realm->members, role), user, json_true());
    return true;
}

bool realm_add_roles(struct maker *maker, struct realm *realm, const char *user, const char *roles)
{
    bool all = true;
    for (char *rest = arena_string(&maker->arena, roles); rest != NULL;) {
        const char *role = trimmed(strsep(&rest, ",\n"));
        all &= *role == '\0' || realm_add_member(realm, role, user);
    }
    return all;
}

void realm_remove_user(struct realm *realm, const char *user)
{
    const char *role;
    json_t *users;
    void *next;
    json_object_del(realm->hashes, user);
    json_object_foreach_safe (realm->members, next, role, users) {
        json_object_del(users, user);
        if (json_object_size(users) == 0)
            json_object_del(realm->members, role);
    }
}

struct line {
    char *rest;
    int number;
    char *name, *value; /* the value is NULL if the line is not NAME:VALUE */
};

/* Goes past blank lines and comments. False at the end of the text. */
static bool next_line(struct line *line)
{
    while (line->rest != NULL) {
        line->number++;
        char *text = trimmed(strsep(&line->rest, "\n"));
        if (*text == '\0' || *text == '#')
            continue;
        line->name = trimmed(strsep(&text, ":"));
        line->value = text != NULL && realm_is_field(line->name, ",") ? trimmed(text) : NULL;
        return true;
    }
    return false;
}

struct realm_mistakes realm_read_users(struct maker *maker, struct realm *realm, const char *text)
{
    struct realm_mistakes mistakes = {0};
    for (struct line line = {.rest = arena_string(&maker->arena, text)}; next_line(&line);) {
        if (!realm_is_field(line.value, "")) {
            mistakes.malformed = line.number;
            break;
        }
        if (mistakes.other_hash == 0 && !realm_is_bcrypt(line.value))
            mistakes.other_hash = line.number;
        json_object_set_new(realm->hashes, line.name, json_string(line.value));
    }
    return mistakes;
}

struct realm_mistakes realm_read_members(struct maker *maker, struct realm *realm, const char *text)
{
    struct realm_mistakes mistakes = {0};
    for (struct line line = {.rest = arena_string(&maker->arena, text)}; next_line(&line);) {
        if (line.value == NULL) {
            mistakes.malformed = line.number;
            break;
        }
        while (line.value != NULL) {
            const char *user = trimmed(strsep(&line.value, ","));
            if (*user != '\0' && !realm_add_member(realm, line.name, user) && mistakes.skipped == 0)
                mistakes.skipped = line.number;
        }
    }
    return mistakes;
}

void realm_write_lines(json_t *data, const char *key, const json_t *entries)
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
    render_object_set_encoded(data, key, buf_text(&text));
    buf_free(&text);
}

/* A Secret holds only 1 MiB, so KEY_SOURCES has `true` in place of a value that the realm itself has. */
static void abbreviate(json_t *entries, const json_t *in_effect)
{
    const char *name;
    json_t *value;
    json_object_foreach (entries, name, value) {
        if (json_equal(value, json_object_get(in_effect, name)))
            json_object_set_new(entries, name, json_true());
    }
}

static void expand(json_t *entries, const json_t *in_effect)
{
    const char *name;
    json_t *value;
    void *next;
    json_object_foreach_safe (entries, next, name, value) {
        if (json_is_true(value) && json_object_set(entries, name, json_object_get(in_effect, name)) != 0)
            json_object_del(entries, name);
    }
}

void realm_read_sources(struct maker *maker, struct realm *realm)
{
    json_object_update_new(realm->sources,
                           json_reparse(maker_read(maker, maker_name(maker, SUFFIX_FILE_REALM), KEY_SOURCES)));
    const char *name;
    json_t *source;
    json_object_foreach (realm->sources, name, source) {
        expand(json_object_get(source, "hashes"), realm->hashes);
        expand(json_object_get(source, "roles"), realm->roles);
    }
}

void realm_write_sources(struct maker *maker, const struct realm *realm, json_t *data)
{
    json_t *sources = json_object();
    const char *name;
    json_t *source;
    json_object_foreach (realm->sources, name, source) {
        json_t *hashes = json_copy(json_object_get(source, "hashes"));
        json_t *roles = json_copy(json_object_get(source, "roles"));
        abbreviate(hashes, realm->hashes);
        abbreviate(roles, realm->roles);
        json_object_set_new(sources, name,
                            json_pack("{so* sO* so*}", "hashes", hashes, "members", json_object_get(source, "members"),
                                      "roles", roles));
    }
    /* Only a realm that was nearly full before Drover kept this record has no room for it. */
    const char *text = json_print(&maker->arena, sources);
    if (json_object_size(sources) > 0 && maker_data_bytes(data) + strlen(text) <= SECRET_BYTES_MAX)
        render_object_set_encoded(data, KEY_SOURCES, text);
    json_decref(sources);
}

bool realm_role_had_source(const struct realm *realm, const char *role)
{
    const char *name;
    json_t *source;
    json_object_foreach (realm->sources, name, source) {
        if (json_object_get(json_object_get(source, "roles"), role) != NULL)
            return true;
    }
    return false;
}

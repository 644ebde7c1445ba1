#include "operator/pki/opensearch_users.h"

#include "base/encode.h"
#include "crd/names.h"
#include "operator/render/object.h"
#include "operator/render/opensearch.h"

#include <string.h>

#define USER_MARK "attributes.managed_by_drover"
#define ROLE_MARK "Managed by Drover: " /* a role has no attributes, so its description ends with this and the mark */

struct security_json opensearch_users_open(struct arena *arena, const char *realm)
{
    json_t *data = json_reparse(realm);
    return (struct security_json){.realm = data,
                                  .managed = json_reparse(base64_decode(arena, json_text_of(data, KEY_MANAGED), NULL))};
}

void opensearch_users_close(struct security_json *json)
{
    json_decref(json->realm);
    json_decref(json->managed);
    json_decref(json->users);
    json_decref(json->roles);
    *json = (struct security_json){0};
}

static struct wanted_user builtin(struct arena *arena, const struct security_json *json, const char *name,
                                  const char *role)
{
    const char *key = arena_printf(arena, "%s" HASH_KEY_SUFFIX, name);
    struct wanted_user user = {.name = name, .hash = base64_decode(arena, json_text_of(json->realm, key), NULL)};
    names_add(arena, &user.roles, role);
    return user;
}

/* Returns {USER: [ROLE, ...]}. The caller releases it. */
static json_t *roles_by_user(const struct security_json *json)
{
    json_t *roles = json_object();
    const char *role;
    json_t *members;
    json_object_foreach (json_object_get(json->managed, "members"), role, members) {
        const char *user;
        json_t *ignored;
        json_object_foreach (members, user, ignored) {
            if (json_object_get(roles, user) == NULL)
                json_object_set_new(roles, user, json_array());
            json_array_append_new(json_object_get(roles, user), json_string(role));
        }
    }
    return roles;
}

static names roles_of(struct arena *arena, const json_t *by_user, const char *user)
{
    names roles = {0};
    size_t index;
    json_t *role;
    json_array_foreach (json_object_get(by_user, user), index, role)
        *LIST_ADD(arena, roles) = arena_string(arena, json_string_value(role));
    return roles;
}

static const char *role_mark(const json_t *role)
{
    const char *last = NULL;
    for (const char *at = text_or(json_text_of(role, "description"), ""); (at = strstr(at, ROLE_MARK)) != NULL;) {
        at += strlen(ROLE_MARK);
        last = at;
    }
    return last;
}

struct security_facts opensearch_users_facts(struct arena *arena, const struct security_json *json)
{
    struct security_facts facts = {0};
    struct wanted_user elastic = builtin(arena, json, ELASTIC_USER, ROLE_ALL_ACCESS);
    elastic.disabled = json_true_at(json->managed, "disableElasticUser");
    *LIST_ADD(arena, facts.builtins) = builtin(arena, json, OPERATOR_USER, ROLE_ALL_ACCESS);
    *LIST_ADD(arena, facts.builtins) = builtin(arena, json, PROBE_USER, ROLE_OPENSEARCH_PROBE);
    *LIST_ADD(arena, facts.builtins) = elastic;

    const char *name;
    json_t *value;
    json_t *by_user = roles_by_user(json);
    json_object_foreach (json_object_get(json->managed, "hashes"), name, value)
        *LIST_ADD(arena, facts.users) = (struct wanted_user){.name = arena_string(arena, name),
                                                             .hash = arena_string(arena, json_string_value(value)),
                                                             .roles = roles_of(arena, by_user, name)};
    json_decref(by_user);
    json_object_foreach (json_object_get(json->managed, "roles"), name, value)
        *LIST_ADD(arena, facts.roles) = (struct wanted_role){arena_string(arena, name), json_hash(HASH_START, value)};
    json_object_foreach (json->users, name, value)
        *LIST_ADD(arena, facts.live_users) =
            (struct index_entry){arena_string(arena, name), arena_string(arena, json_text_at(value, USER_MARK))};
    json_object_foreach (json->roles, name, value)
        *LIST_ADD(arena, facts.live_roles) =
            (struct index_entry){arena_string(arena, name), arena_string(arena, role_mark(value))};
    return facts;
}

/* A write replaces the whole user, so what people have added to it is sent again. */
static json_t *user_body(const struct security_json *json, const struct security_write *write)
{
    const json_t *live = json_object_get(json->users, write->name);
    json_t *user =
        json_pack("{ss? so so* so* so*}", "hash", write->hash, "opendistro_security_roles",
                  json_of_names(&write->roles), "backend_roles", json_deep_copy(json_object_get(live, "backend_roles")),
                  "description", json_deep_copy(json_object_get(live, "description")), "attributes",
                  json_deep_copy(json_object_get(live, "attributes")));
    json_put(user, USER_MARK, json_string(write->mark));
    return user;
}

static json_t *role_body(const struct security_json *json, const struct security_write *write)
{
    const json_t *wanted = json_object_get(json_object_get(json->managed, "roles"), write->name);
    json_t *role = json_deep_copy(wanted);
    /* The plugin's own files have these, but its API refuses them. */
    json_object_del(role, "reserved");
    json_object_del(role, "hidden");
    json_object_del(role, "static");
    const char *description = json_text_of(wanted, "description");
    json_object_set_new(
        role, "description",
        json_sprintf("%s%s" ROLE_MARK "%s", text_or(description, ""), description != NULL ? " | " : "", write->mark));
    return role;
}

const char *opensearch_users_body(struct arena *arena, const struct security_json *json,
                                  const struct security_write *write)
{
    if (write->mark == NULL)
        return NULL;
    json_t *body = write->is_role ? role_body(json, write) : user_body(json, write);
    const char *text = json_print(arena, body);
    json_decref(body);
    return text;
}

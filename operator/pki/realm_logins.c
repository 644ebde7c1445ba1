#include "operator/pki/realm_logins.h"

#include "operator/pki/limits.h"
#include "operator/pki/realm_size.h"
#include "operator/pki/saved_text.h"

struct granted {
    const char *secret, *name, *hash, *token, *roles;
    size_t bytes; /* It is no less than what the login adds to the realm Secret. */
    bool in_effect;
};

static struct granted read_granted(struct maker *maker, const struct realm *old, const char *secret, const json_t *data)
{
    struct arena *arena = &maker->arena;
    struct granted login = {secret, saved_line(arena, data, "name"), saved_line(arena, data, "passwordHash"),
                            saved_line(arena, data, "hash"), .roles = saved_line(arena, data, "userRoles")};
    const char *name = text_or(login.name, "");
    /* The name is written once for the login and once for each role, each time with some punctuation. */
    login.bytes = (strlen(name) + 16) * (1 + realm_count_items(login.roles)) + strlen(text_or(login.roles, "")) +
                  strlen(text_or(login.hash, text_or(login.token, "")));
    login.in_effect = json_object_get(old->hashes, name) != NULL || json_object_get(old->tokens, name) != NULL;
    return login;
}

static void add_login(struct maker *maker, struct realm *realm, const struct granted *login)
{
    if (maker->in->spec->distribution == DISTRIBUTION_OPENSEARCH && !realm_is_bcrypt(login->hash)) {
        maker_warn(maker, "Secret %s is skipped. OpenSearch needs a passwordHash made with bcrypt", login->secret);
    } else if (realm_is_field(login->name, ":,") && realm_is_field(login->hash, "")) {
        json_object_set_new(realm->hashes, login->name, json_string(login->hash));
        realm_add_roles(maker, realm, login->name, login->roles);
    } else if (realm_is_field(login->name, ":") && realm_is_field(login->token, "")) {
        json_object_set_new(realm->tokens, login->name, json_string(login->token));
    } else {
        maker_warn(maker, "Secret %s is skipped. It needs a name, and a passwordHash or a hash", login->secret);
    }
}

void realm_add_logins(struct maker *maker, struct realm *realm, const struct realm *old)
{
    LIST(struct granted) logins = {0};
    size_t bytes = 0;
    const char *secret;
    json_t *data;
    json_object_foreach ((json_t *)maker->in->credentials, secret, data) {
        const struct granted login = read_granted(maker, old, secret, data);
        if (json_object_get(data, KEY_TRUSTED) != NULL && login.name == NULL)
            continue;
        if (login.bytes > LOGIN_BYTES_MAX) {
            maker_warn(maker, "Secret %s lets nobody in, because it is too large", secret);
            continue;
        }
        bytes += login.in_effect ? login.bytes : 0;
        *LIST_ADD(&maker->arena, logins) = login;
    }
    EACH (login, logins) {
        if (!login->in_effect && bytes + login->bytes > LOGINS_BYTES_MAX) {
            maker_warn(maker,
                       "Secret %s lets nobody in, because the logins of applications and other clusters may take "
                       "%d KiB in all",
                       login->secret, LOGINS_BYTES_MAX >> 10);
            continue;
        }
        bytes += login->in_effect ? 0 : login->bytes;
        add_login(maker, realm, login);
    }
}

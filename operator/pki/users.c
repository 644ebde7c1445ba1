#include "operator/pki/users.h"

#include "base/buf.h"
#include "operator/render/opensearch.h"

#include <crypt.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <stdlib.h>
#include <string.h>

#define ALPHANUMERICS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
#define PROBE_ROLE "elastic_internal_probe_user"
#define BCRYPT_PREFIX "$2a$" /* the one that every engine knows */

enum {
    PASSWORD_LENGTH = 24,
    SALT_BYTES = 16,
    COST_GENERATED = 4, /* 142 random bits need no work factor */
    COST_CHOSEN = 10,
    COST_MAX = 14, /* the engine's own limit. Checking a dearer hash could take hours */
};

struct user {
    const char *name, *password;
    bool generated;
};

static int derive(struct maker *maker, const char *label, unsigned char out[SHA256_DIGEST_LENGTH])
{
    if (HMAC(EVP_sha256(), maker->in->seed, sizeof(maker->in->seed), (const unsigned char *)label, strlen(label), out,
             NULL) == NULL)
        return error_set(maker->err, "OpenSSL has no HMAC-SHA256");
    return 0;
}

static int generate_password(struct maker *maker, struct user *user)
{
    const unsigned letters = sizeof(ALPHANUMERICS) - 1;
    char *password = arena_alloc(&maker->arena, PASSWORD_LENGTH + 1);
    for (int length = 0, round = 0; length < PASSWORD_LENGTH; round++) {
        unsigned char random[SHA256_DIGEST_LENGTH];
        if (derive(maker, arena_printf(&maker->arena, "password %s %d", user->name, round), random) != 0)
            return -1;
        for (size_t i = 0; i < sizeof(random) && length < PASSWORD_LENGTH; i++) {
            if (random[i] < 256 / letters * letters) /* the rest would favour the first letters */
                password[length++] = ALPHANUMERICS[random[i] % letters];
        }
    }
    user->password = password;
    user->generated = true;
    return 0;
}

static int settle_password(struct maker *maker, const char *secret, json_t *data, struct user *user)
{
    user->password = maker_read(maker, secret, user->name);
    if (user->password == NULL && generate_password(maker, user) != 0)
        return -1;
    if (strlen(user->password) >= CRYPT_MAX_PASSPHRASE_SIZE)
        return error_set(maker->err, "Secret %s: the password of %s is longer than %d bytes", secret, user->name,
                         CRYPT_MAX_PASSPHRASE_SIZE - 1);
    object_set_encoded(data, user->name, user->password);
    return 0;
}

static const char *bcrypt(struct arena *arena, const char *password, const char *setting)
{
    struct crypt_data *work = mem_alloc(sizeof(*work));
    const char *hash = arena_string(arena, crypt_rn(password, setting, work, sizeof(*work)));
    free(work);
    return hash;
}

static bool is_hash_of(struct arena *arena, const char *hash, const char *password)
{
    return hash != NULL && text_starts(hash, BCRYPT_PREFIX) &&
           strtol(hash + strlen(BCRYPT_PREFIX), NULL, 10) <= COST_MAX &&
           text_equal(bcrypt(arena, password, hash), hash);
}

/* The old hash if it fits the password, else a new one. NULL on failure. */
static const char *settle_hash(struct maker *maker, const char *old_hash, const struct user *user)
{
    if (!user->generated && is_hash_of(&maker->arena, old_hash, user->password))
        return old_hash;
    unsigned char salt[SHA256_DIGEST_LENGTH];
    char setting[CRYPT_GENSALT_OUTPUT_SIZE];
    if (derive(maker, arena_printf(&maker->arena, "salt %s", user->name), salt) != 0)
        return NULL;
    const char *hash = NULL;
    if (crypt_gensalt_rn(BCRYPT_PREFIX, user->generated ? COST_GENERATED : COST_CHOSEN, (const char *)salt, SALT_BYTES,
                         setting, sizeof(setting)) != NULL)
        hash = bcrypt(&maker->arena, user->password, setting);
    if (hash == NULL)
        error_set(maker->err, "cannot hash the password of %s: libcrypt has no bcrypt", user->name);
    return hash;
}

/* The user's hash in a `users` file, or NULL. */
static const char *find_hash(struct arena *arena, const char *file, const struct user *user)
{
    const char *start = arena_printf(arena, "\n%s:", user->name);
    const char *line = strstr(arena_printf(arena, "\n%s", text_or(file, "")), start);
    if (line == NULL)
        return NULL;
    const char *hash = line + strlen(start);
    return arena_copy(arena, hash, strcspn(hash, "\n"));
}

static int add_user_line(struct maker *maker, const char *old_file, const struct user *user, struct buf *file)
{
    const char *hash = settle_hash(maker, find_hash(&maker->arena, old_file, user), user);
    if (hash == NULL)
        return -1;
    buf_printf(file, "%s:%s\n", user->name, hash);
    return 0;
}

static int add_opensearch_realm(struct maker *maker, const struct user *users, size_t count)
{
    const char *secret = maker_name(maker, SUFFIX_FILE_REALM);
    json_t *data = maker_add(maker, secret, NULL);
    opensearch_add_security_files(data);
    for (size_t i = 0; i < count; i++) {
        const char *key = arena_printf(&maker->arena, "%s" HASH_KEY_SUFFIX, users[i].name);
        const char *hash = settle_hash(maker, maker_read(maker, secret, key), &users[i]);
        if (hash == NULL)
            return -1;
        object_set_encoded(data, key, hash);
    }
    return 0;
}

static int add_file_realm(struct maker *maker, const struct user *users, size_t count)
{
    const char *secret = maker_name(maker, SUFFIX_FILE_REALM);
    const char *old_file = maker_read(maker, secret, KEY_USERS);
    struct buf file = {0};
    int result = 0;
    for (size_t i = 0; i < count && result == 0; i++)
        result = add_user_line(maker, old_file, &users[i], &file);

    json_t *data = maker_add(maker, secret, NULL);
    object_set_encoded(data, KEY_USERS, buf_text(&file));
    object_set_encoded(data, KEY_USERS_ROLES,
                       PROBE_ROLE ":" PROBE_USER "\nsuperuser:" ELASTIC_USER "," OPERATOR_USER "\n");
    object_set_encoded(data, KEY_ROLES, PROBE_ROLE ":\n  cluster:\n  - monitor\n");
    object_set_encoded(data, KEY_TOKENS, "");
    buf_free(&file);
    return result;
}

int users_make(struct maker *maker)
{
    struct user users[] = {{.name = ELASTIC_USER}, {.name = OPERATOR_USER}, {.name = PROBE_USER}};
    const char *elastic = maker_name(maker, SUFFIX_ELASTIC_USER);
    const char *internal = maker_name(maker, SUFFIX_INTERNAL_USERS);
    json_t *elastic_data = maker_add(maker, elastic, NULL);
    json_t *internal_data = maker_add(maker, internal, NULL);
    maker_keep(maker, internal, internal_data);

    if (settle_password(maker, elastic, elastic_data, &users[0]) != 0 ||
        settle_password(maker, internal, internal_data, &users[1]) != 0 ||
        settle_password(maker, internal, internal_data, &users[2]) != 0)
        return -1;
    if (maker->in->spec->distribution == DISTRIBUTION_OPENSEARCH)
        return add_opensearch_realm(maker, users, COUNT_OF(users));
    return add_file_realm(maker, users, COUNT_OF(users));
}

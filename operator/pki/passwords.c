#include "operator/pki/passwords.h"

#include "operator/pki/saved_text.h"

#include <crypt.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <stdlib.h>
#include <string.h>

#define ALPHANUMERICS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
#define BCRYPT_PREFIX "$2a$" /* the one that every engine knows */

enum {
    PASSWORD_LENGTH = 24,
    SALT_BYTES = 16,
    COST_GENERATED = 4, /* 142 random bits need no work factor */
    COST_CHOSEN = 10,
    COST_MAX = 14, /* the engine's own limit. Checking a dearer hash could take hours */
};

static int derive(struct maker *maker, const char *label, unsigned char out[SHA256_DIGEST_LENGTH])
{
    if (HMAC(EVP_sha256(), maker->in->seed, sizeof(maker->in->seed), (const unsigned char *)label, strlen(label), out,
             NULL) == NULL)
        return error_set(maker->err, "OpenSSL has no HMAC-SHA256");
    return 0;
}

int password_generate(struct maker *maker, struct user *user)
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

const char *password_read(struct maker *maker, const json_t *data, const char *key, const char *old_hash)
{
    const char *stored = maker_decode(maker, data, key);
    const char *line = saved_line(&maker->arena, data, key);
    return stored != NULL && !text_equal(stored, line) && password_matches(maker, old_hash, stored) ? stored : line;
}

int password_settle(struct maker *maker, const char *secret, json_t *data, const char *old_hash, struct user *user)
{
    user->password = password_read(maker, json_object_get(maker->in->existing, secret), user->name, old_hash);
    if (user->password == NULL && password_generate(maker, user) != 0)
        return -1;
    if (strlen(user->password) >= CRYPT_MAX_PASSPHRASE_SIZE)
        return error_set(maker->err, "Secret %s: the password of %s is longer than %d bytes", secret, user->name,
                         CRYPT_MAX_PASSPHRASE_SIZE - 1);
    render_object_set_encoded(data, user->name, user->password);
    return 0;
}

static const char *bcrypt(struct arena *arena, const char *password, const char *setting)
{
    struct crypt_data *work = mem_alloc(sizeof(*work));
    const char *hash = arena_string(arena, crypt_rn(password, setting, work, sizeof(*work)));
    free(work);
    return hash;
}

bool password_matches(struct maker *maker, const char *hash, const char *password)
{
    return hash != NULL && text_starts(hash, BCRYPT_PREFIX) &&
           strtol(hash + strlen(BCRYPT_PREFIX), NULL, 10) <= COST_MAX &&
           text_equal(bcrypt(&maker->arena, password, hash), hash);
}

const char *password_hash(struct maker *maker, const char *old_hash, const struct user *user)
{
    if (!user->generated && password_matches(maker, old_hash, user->password))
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

#include "operator/pki/passwords.h"

#include "base/encode.h"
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
    COST_MAX = COST_CHOSEN, /* Neither Drover nor ECK makes a dearer hash, and checking one could take hours. */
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

static long cost_of(const char *hash)
{
    return strtol(hash + strlen(BCRYPT_PREFIX), NULL, 10);
}

static const char *bcrypt(struct maker *maker, const char *password, const char *setting)
{
    struct crypt_data *work = mem_alloc(sizeof(*work));
    const char *hash = arena_string(&maker->arena, crypt_rn(password, setting, work, sizeof(*work)));
    free(work);
    maker->hash_rounds += hash != NULL ? 1 << cost_of(hash) : 0;
    return hash;
}

/* The known hashes have two kinds of entry: whether a hash fits a password, and the hash that was made for a user's
 * password. They stay in this process's memory, and a run passes on only those that it has used. */
static const char *known_key(struct maker *maker, const char *kind, const char *subject, const char *password)
{
    unsigned char digest[SHA256_DIGEST_LENGTH] = {0};
    const char *text = CONCAT(&maker->arena, kind, "\n", subject, "\n", password);
    SHA256((const unsigned char *)text, strlen(text), digest);
    return base64_encode(&maker->arena, digest, sizeof(digest));
}

static const json_t *recall(struct maker *maker, const char *key)
{
    if (json_object_get(maker->out.known_hashes, key) == NULL)
        json_object_set_new(maker->out.known_hashes, key,
                            json_deep_copy(json_object_get(maker->in->known_hashes, key)));
    return json_object_get(maker->out.known_hashes, key);
}

bool password_matches(struct maker *maker, const char *hash, const char *password)
{
    if (hash == NULL || !text_starts(hash, BCRYPT_PREFIX) || cost_of(hash) > COST_MAX)
        return false;
    const char *key = known_key(maker, "fits", hash, password);
    const json_t *known = recall(maker, key);
    bool fits = known != NULL ? json_is_true(known) : text_equal(bcrypt(maker, password, hash), hash);
    json_object_set_new(maker->out.known_hashes, key, json_boolean(fits));
    return fits;
}

static const char *new_hash(struct maker *maker, const struct user *user)
{
    unsigned char salt[SHA256_DIGEST_LENGTH];
    char setting[CRYPT_GENSALT_OUTPUT_SIZE];
    if (derive(maker, arena_printf(&maker->arena, "salt %s", user->name), salt) != 0)
        return NULL;
    const char *hash = NULL;
    if (crypt_gensalt_rn(BCRYPT_PREFIX, user->generated ? COST_GENERATED : COST_CHOSEN, (const char *)salt, SALT_BYTES,
                         setting, sizeof(setting)) != NULL)
        hash = bcrypt(maker, user->password, setting);
    if (hash == NULL)
        error_set(maker->err, "cannot hash the password of %s: libcrypt has no bcrypt", user->name);
    return hash;
}

const char *password_hash(struct maker *maker, const char *old_hash, const struct user *user)
{
    if (!user->generated && password_matches(maker, old_hash, user->password))
        return old_hash;
    const char *key = known_key(maker, "made", user->name, user->password);
    const char *hash = arena_string(&maker->arena, json_string_value(recall(maker, key)));
    hash = hash != NULL ? hash : new_hash(maker, user);
    if (hash == NULL)
        return NULL;
    json_object_set_new(maker->out.known_hashes, key, json_string(hash));
    json_object_set_new(maker->out.known_hashes, known_key(maker, "fits", hash, user->password), json_true());
    return hash;
}

bool password_has_had_its_turn(const struct maker *maker)
{
    return maker->hash_rounds >= 2 << COST_CHOSEN;
}

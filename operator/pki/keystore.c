/* spec.secureSettings, gathered into the one Secret from which each pod fills its keystore. */
#include "operator/pki/keystore.h"

#include "base/buf.h"
#include "base/encode.h"
#include "operator/pki/limits.h"
#include "operator/pki/maker.h"

#include <fnmatch.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <string.h>

/* The pods' script passes over a name that starts with a dot, so this entry reaches no keystore. */
#define KEY_REVISION ".revision-key"
/* This entry lists the Secrets that are empty without having taken a setting with them, each between spaces. */
#define KEY_EMPTY ".empty-secrets"

enum { FIRST_DIGEST = 1, KEY_BYTES = SHA256_DIGEST_LENGTH, OFFSET_BYTES = 4, KEY_OVERHEAD_BYTES = 16 };

/* A stored format. The digest of some settings is their keyed hash XOR the offset. The offset is chosen when the key is
 * made, so that the digest which revisions already have stays valid under the new key. */
struct revision_key {
    unsigned char key[KEY_BYTES];
    unsigned char offset[OFFSET_BYTES];
};

/* What the engine reads again when it is asked to. Any other setting needs a restart. */
static const struct {
    const char *pattern;
    struct version since; /* in Elasticsearch. Zero means any version, of either engine */
} reloadable[] = {
    {"s3.client.*", {0}},
    {"gcs.client.*", {0}},
    {"azure.client.*", {0}},
    {"discovery.ec2.*", {0}},
    {"xpack.notification.*", {0}},
    {"xpack.monitoring.exporters.*.auth.secure_password", {7, 7, 0}},
    {"cluster.remote.*.credentials", {8, 13, 0}},
};

static bool is_reloadable(const struct spec *spec, const char *key)
{
    for (size_t i = 0; i < COUNT_OF(reloadable); i++) {
        if (fnmatch(reloadable[i].pattern, key, 0) == 0)
            return version_compare(spec->version, reloadable[i].since) >= 0;
    }
    return false;
}

static const json_t *stored_settings(struct maker *maker)
{
    return json_object_get(maker->in->existing, maker_name(maker, SUFFIX_KEYSTORE));
}

static bool is_setting(const char *name)
{
    return !text_equal(name, KEY_REVISION) && !text_equal(name, KEY_EMPTY);
}

struct gathering {
    json_t *settings; /* Its values are shared with the input, since one may be listed any number of times. */
    json_t *empty;    /* Its keys are the Secrets that have no key. */
    const char *largest;
    size_t largest_bytes;
    bool missing, unread;
};

static void take_all_keys(struct maker *maker, struct gathering *all, const char *secret, const json_t *data)
{
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)data, key, value) {
        json_object_set(all->settings, key, value);
        if (*key == '.')
            maker_warn(maker, "spec.secureSettings: the key %s of Secret %s is ignored, because it starts with a dot",
                       key, secret);
    }
    if (json_object_size(data) == 0)
        json_object_set_new(all->empty, secret, json_true());
}

static void take_source(struct maker *maker, struct gathering *all, const json_t *source)
{
    const char *secret = json_text_of(source, "secretName");
    const json_t *data = maker_require(maker, "secureSettings", secret);
    const json_t *entries = json_object_get(source, "entries");
    all->missing |= data == NULL;
    all->unread |= maker_is_unread(maker, secret);
    if (data == NULL)
        return;
    if (entries == NULL)
        take_all_keys(maker, all, secret, data);
    size_t bytes = entries == NULL ? maker_data_bytes(data) : 0;
    size_t index;
    json_t *entry;
    json_array_foreach (entries, index, entry) {
        const char *key = json_text_of(entry, "key");
        const char *path = json_text_of(entry, "path");
        json_t *value = json_object_get(data, key);
        bytes += json_string_length(value) / 4 * 3;
        if (json_object_set(all->settings, text_is_empty(path) ? key : path, value) == 0)
            continue;
        maker_warn(maker, "spec.secureSettings: Secret %s has no key %s", secret, key);
        all->missing = true;
    }
    if (bytes >= all->largest_bytes) {
        all->largest = secret;
        all->largest_bytes = bytes;
    }
}

/* A Secret that is listed whole several times is taken only at its last place, which gives the same settings. */
static void take_sources(struct maker *maker, struct gathering *all)
{
    const json_t *sources = json_object_get(maker->user, "secureSettings");
    json_t *last = json_object();
    size_t index;
    json_t *source;
    json_array_foreach (sources, index, source) {
        if (json_object_get(source, "entries") == NULL)
            json_object_set(last, json_text_of(source, "secretName"), source);
    }
    json_array_foreach (sources, index, source) {
        if (json_object_get(source, "entries") != NULL ||
            json_object_get(last, text_or(json_text_of(source, "secretName"), "")) == source)
            take_source(maker, all, source);
    }
    json_decref(last);
}

static bool drops_a_setting(struct maker *maker, const json_t *settings)
{
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)stored_settings(maker), name, value) {
        if (is_setting(name) && json_object_get(settings, name) == NULL)
            return true;
    }
    return false;
}

/* A Secret that has been emptied counts as missing. One that was empty all along must not hold on to the settings of
 * the others, so those are recorded. Returns that record. */
static const char *judge_empty_secrets(struct maker *maker, struct gathering *all)
{
    const char *known = text_or(maker_decode(maker, stored_settings(maker), KEY_EMPTY), "");
    bool drops = drops_a_setting(maker, all->settings);
    struct buf harmless = {0};
    const char *secret;
    json_t *ignored;
    json_object_foreach (all->empty, secret, ignored) {
        const char *word = CONCAT(&maker->arena, " ", secret, " ");
        if (!drops || strstr(known, word) != NULL) {
            buf_add_text(&harmless, word);
            continue;
        }
        all->missing = true;
        maker_warn(maker,
                   "spec.secureSettings: Secret %s is empty, so no setting is dropped. To drop its settings, remove it "
                   "from the list",
                   secret);
    }
    return buf_move_to(&harmless, &maker->arena);
}

/* Keys count as well, because the API server stores each twice, and limits the size of the whole object too. */
static bool fits_a_secret(const json_t *settings)
{
    size_t bytes = maker_data_bytes(settings) + sizeof(struct revision_key);
    size_t key_bytes = 0;
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)settings, name, value)
        key_bytes += 2 * strlen(name) + KEY_OVERHEAD_BYTES;
    return bytes <= SECRET_BYTES_MAX && bytes + key_bytes <= SECRET_BYTES_MAX + SECRET_BYTES_MAX / 4;
}

/* While a source is missing no setting is dropped, so that a deleted Secret does not restart nodes without it. While
 * the sources are past a limit, no setting changes at all. */
static void gather(struct maker *maker, json_t *settings)
{
    struct gathering all = {.settings = json_object(), .empty = json_object()};
    take_sources(maker, &all);
    const char *empty = judge_empty_secrets(maker, &all);
    if (all.missing)
        json_object_update_missing(all.settings, (json_t *)stored_settings(maker));
    json_object_del(all.settings, KEY_REVISION);
    json_object_del(all.settings, KEY_EMPTY);
    if (!text_is_empty(empty))
        render_object_set_encoded(all.settings, KEY_EMPTY, empty);
    bool fits = fits_a_secret(all.settings);
    if (!fits)
        maker_warn(maker,
                   "spec.secureSettings: the settings stay as they were, because together they have more than the 1 "
                   "MiB that one Secret holds. The largest part is from Secret %s",
                   text_or(all.largest, maker_name(maker, SUFFIX_KEYSTORE)));
    if (!fits || (all.unread && stored_settings(maker) != NULL))
        maker_keep(maker, maker_name(maker, SUFFIX_KEYSTORE), settings);
    else
        json_object_update_new(settings, json_deep_copy(all.settings));
    json_object_del(settings, KEY_REVISION);
    json_decref(all.settings);
    json_decref(all.empty);
}

static uint32_t number_of(const unsigned char *bytes)
{
    return (uint32_t)bytes[0] << 24 | (uint32_t)bytes[1] << 16 | (uint32_t)bytes[2] << 8 | bytes[3];
}

/* A stored format, through the revision. It covers the settings that need a restart, and is 0 if there are none. With
 * no key it is the hash of release 0.1, against which anyone who can read a pod can test guesses. */
static uint32_t hash_of(struct maker *maker, const json_t *settings, const struct revision_key *key)
{
    const struct spec *spec = maker->in->spec;
    uint32_t sum = 0;
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)settings, name, value) {
        if (is_reloadable(spec, name) || !is_setting(name))
            continue;
        unsigned char hash[SHA256_DIGEST_LENGTH] = {0};
        const char *text = arena_printf(&maker->arena, "%s/%s %s %s", spec->namespace, spec->name, name,
                                        text_or(json_string_value(value), ""));
        if (key != NULL)
            HMAC(EVP_sha256(), key->key, KEY_BYTES, (const unsigned char *)text, strlen(text), hash, NULL);
        else
            SHA256((const unsigned char *)text, strlen(text), hash);
        sum += number_of(hash);
    }
    return sum;
}

static bool read_key(struct maker *maker, struct revision_key *key)
{
    size_t bytes = 0;
    const char *stored = base64_decode(&maker->arena, json_text_of(stored_settings(maker), KEY_REVISION), &bytes);
    if (stored == NULL || bytes != sizeof(*key))
        return false;
    memcpy(key, stored, sizeof(*key));
    return true;
}

/* The digest in use stands for the settings that the pods were given. Those are the stored ones, or if the whole Secret
 * was lost, presumably the present ones. */
static void make_key(struct maker *maker, const json_t *settings, struct revision_key *key)
{
    static const unsigned char label[] = "revision key";
    const struct secrets_input *in = maker->in;
    HMAC(EVP_sha256(), in->seed, sizeof(in->seed), label, sizeof(label), key->key, NULL);
    uint32_t stored = hash_of(maker, stored_settings(maker), key);
    uint32_t digest = in->spec->secrets_digest != 0 ? in->spec->secrets_digest : FIRST_DIGEST;
    uint32_t offset = digest ^ (stored != 0 ? stored : hash_of(maker, settings, key));
    for (int i = 0; i < OFFSET_BYTES; i++)
        key->offset[i] = (unsigned char)(offset >> 8 * (OFFSET_BYTES - 1 - i));
}

void keystore_make(struct maker *maker)
{
    json_t *data = maker_add(maker, maker_name(maker, SUFFIX_KEYSTORE), NULL);
    gather(maker, data);
    struct revision_key key = {0};
    if (!read_key(maker, &key))
        make_key(maker, data, &key);
    json_object_set_new(data, KEY_REVISION, json_string(base64_encode(&maker->arena, &key, sizeof(key))));
}

/* A stored format. The low half is the digest itself, so that it can be read back after the key was lost. */
static uint64_t keyed_revision(const struct group *group, uint32_t digest)
{
    return hash_number(group->written_revision, digest) >> 32 << 32 | digest;
}

/* The digest for a cluster that has no key. If its pods have several, a change was under way and it is not known which
 * is the latest, so the result is none of them. */
static uint32_t digest_in_use(const struct spec *spec, const revision_list *in_use)
{
    uint32_t lowest = UINT32_MAX;
    uint32_t highest = 0;
    EACH (group, spec->groups) {
        EACH (revision, *in_use) {
            uint32_t digest = (uint32_t)*revision;
            if (*revision != keyed_revision(group, digest))
                continue;
            lowest = digest < lowest ? digest : lowest;
            highest = digest > highest ? digest : highest;
        }
    }
    if (highest == 0)
        return FIRST_DIGEST;
    return lowest == highest ? highest : highest + 1;
}

static bool is_in_use(const revision_list *in_use, uint64_t wanted)
{
    EACH (revision, *in_use) {
        if (*revision == wanted)
            return true;
    }
    return false;
}

struct digests {
    uint32_t unkeyed, keyed;
    bool has_key;
};

static struct digests digests_of(const struct secrets_input *in)
{
    json_t *user = json_reparse(in->spec->json);
    json_t *settings = json_object();
    struct maker maker = {.in = in, .user = user};
    struct revision_key key;
    gather(&maker, settings);
    struct digests digests = {.unkeyed = hash_of(&maker, settings, NULL), .has_key = read_key(&maker, &key)};
    if (digests.has_key)
        digests.keyed = hash_of(&maker, settings, &key) ^ number_of(key.offset);
    json_decref(settings);
    json_decref(user);
    secrets_free(&maker.out);
    arena_free(&maker.arena);
    return digests;
}

void keystore_mix(struct spec *spec, const struct secrets_input *in, const revision_list *in_use)
{
    struct digests digests = digests_of(in);
    spec->secrets_digest = digests.has_key ? digests.keyed : digest_in_use(spec, in_use);
    spec_mix_secrets(spec, digests.unkeyed);
    /* A revision of release 0.1 stays for as long as it is right, so that upgrading Drover restarts nothing. */
    EACH (group, spec->groups) {
        if (digests.unkeyed != 0 && !is_in_use(in_use, group->revision))
            group->revision = keyed_revision(group, spec->secrets_digest);
    }
}

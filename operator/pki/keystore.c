/* spec.secureSettings, gathered into the one Secret from which each pod fills its keystore. */
#include "operator/pki/maker.h"

#include <fnmatch.h>
#include <openssl/sha.h>
#include <string.h>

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

/* False if something that the source names is missing. */
static bool take_source(struct maker *maker, const json_t *source, json_t *settings)
{
    const char *secret = json_text_of(source, "secretName");
    const json_t *data = maker_require(maker, "secureSettings", secret);
    const json_t *entries = json_object_get(source, "entries");
    bool whole = data != NULL;
    if (entries == NULL)
        json_object_update_new(settings, json_deep_copy(data));
    size_t index;
    json_t *entry;
    json_array_foreach (entries, index, entry) {
        const char *key = json_text_of(entry, "key");
        const char *path = json_text_of(entry, "path");
        if (json_object_set_new(settings, text_is_empty(path) ? key : path, json_copy(json_object_get(data, key))) == 0)
            continue;
        if (data != NULL)
            maker_warn(maker, "spec.secureSettings: Secret %s has no key %s", secret, key);
        whole = false;
    }
    return whole;
}

/* While a source is missing no setting is dropped, so that a deleted Secret does not restart nodes without it. */
static void gather(struct maker *maker, json_t *settings)
{
    bool whole = true;
    size_t index;
    json_t *source;
    json_array_foreach (json_object_get(maker->user, "secureSettings"), index, source)
        whole &= take_source(maker, source, settings);
    json_t *kept = json_object();
    if (!whole)
        maker_keep(maker, maker_name(maker, SUFFIX_KEYSTORE), kept);
    json_object_update_missing(settings, kept);
    json_decref(kept);
}

void keystore_make(struct maker *maker)
{
    gather(maker, maker_add(maker, maker_name(maker, SUFFIX_KEYSTORE), NULL));
}

/* A stored format, through the revision. Pods show that, so it keeps only 32 bits of a salted hash. */
uint64_t secrets_startup_digest(const struct secrets_input *in)
{
    json_t *user = json_reparse(in->spec->json);
    json_t *settings = json_object();
    struct maker maker = {.in = in, .user = user};
    gather(&maker, settings);
    uint32_t sum = 0;
    const char *key;
    json_t *value;
    json_object_foreach (settings, key, value) {
        unsigned char hash[SHA256_DIGEST_LENGTH];
        const char *text = arena_printf(&maker.arena, "%s/%s %s %s", in->spec->namespace, in->spec->name, key,
                                        text_or(json_string_value(value), ""));
        SHA256((const unsigned char *)text, strlen(text), hash);
        if (!is_reloadable(in->spec, key))
            sum += (uint32_t)hash[0] << 24 | (uint32_t)hash[1] << 16 | (uint32_t)hash[2] << 8 | hash[3];
    }
    json_decref(settings);
    json_decref(user);
    secrets_free(&maker.out);
    arena_free(&maker.arena);
    return sum;
}

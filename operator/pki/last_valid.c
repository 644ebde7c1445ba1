#include "operator/pki/last_valid.h"

#include "base/encode.h"
#include "crd/read.h"
#include "operator/pki/limits.h"
#include "operator/pki/maker.h"

#define KEY_LAST_VALID "last-valid-spec.json"

/* The fields that are left out are in the journal, or have no effect on a Secret. */
static json_t *record_of(const struct spec *spec)
{
    static const char *const left_out[] = {"image",    "hibernate",           "updateStrategy",
                                           "recovery", "podDisruptionBudget", "revisionHistoryLimit",
                                           "security", "distribution"};
    json_t *fields = json_reparse(spec->json);
    for (size_t i = 0; i < COUNT_OF(left_out); i++)
        json_object_del(fields, left_out[i]);
    return json_pack("{so* ss*}", "spec", fields, "inherited", spec->propagated);
}

void last_valid_record(const struct spec *spec, struct secrets_output *out)
{
    struct arena arena = {0};
    json_t *record = record_of(spec);
    const char *text = json_print(&arena, record);
    size_t index;
    json_t *secret;
    json_array_foreach (out->secrets, index, secret) {
        json_t *data = json_object_get(secret, "data");
        if (text_equal(json_text_at(secret, "metadata.name"), name_of(&arena, spec->name, SUFFIX_HTTP_CERTS)) &&
            maker_data_bytes(data) + strlen(text) <= SECRET_BYTES_MAX)
            render_object_set_encoded(data, KEY_LAST_VALID, text);
    }
    json_decref(record);
    arena_free(&arena);
}

struct spec *last_valid_read(const json_t *manifest, const struct site *site)
{
    /* A reference that the flag forbids gets no consent, and must not take the rest of the spec with it. */
    struct site lenient = *site;
    lenient.same_namespace_links = false;
    struct spec *spec = spec_read_at(manifest, &lenient, NULL);
    spec->site = *site;
    if (json_text_of(manifest, "inherited") != NULL)
        spec->propagated = arena_string(&spec->arena, json_text_of(manifest, "inherited"));
    return spec;
}

static bool is_valid(const json_t *manifest, const struct site *site)
{
    struct spec *spec = last_valid_read(manifest, site);
    bool valid = spec->valid;
    spec_free(spec);
    return valid;
}

/* Takes the record over. Returns NULL if no valid manifest can be made from it. */
static json_t *manifest_of(json_t *record, const struct spec *invalid, const struct journal *journal)
{
    json_t *fields = json_object_get(record, "spec");
    if (!json_is_object(fields)) {
        json_decref(record);
        return NULL;
    }
    json_put(record, "metadata",
             json_pack("{ss ss ss*}", "name", invalid->name, "namespace", invalid->namespace, "uid", invalid->uid));
    json_put(fields, "nodeSets", json_pack("[{ss si}]", "name", "a", "count", 1));
    json_put(fields, "security", json_pack("{sb}", "enabled", journal->security));
    json_put(fields, "distribution",
             json_string(journal->distribution == DISTRIBUTION_OPENSEARCH ? "opensearch" : "elasticsearch"));
    if (is_valid(record, &invalid->site))
        return record;
    json_decref(record);
    return NULL;
}

json_t *last_valid_manifest(const struct spec *invalid, const json_t *existing, const struct journal *journal)
{
    struct arena arena = {0};
    const json_t *data = json_object_get(existing, name_of(&arena, invalid->name, SUFFIX_HTTP_CERTS));
    const char *text = base64_decode(&arena, json_text_of(data, KEY_LAST_VALID), NULL);
    json_t *manifest = manifest_of(json_loads(text_or(text, ""), 0, NULL), invalid, journal);
    /* Without a record the invalid spec has to do, provided that its mistakes are in fields that do not matter. */
    if (manifest == NULL) {
        json_t *record = record_of(invalid);
        if (json_object_get(record, "spec") != NULL && journal->started.major != 0)
            json_put(record, "spec.version", json_string(version_format(journal->started).text));
        manifest = manifest_of(record, invalid, journal);
    }
    arena_free(&arena);
    return manifest;
}

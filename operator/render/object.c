#include "operator/render/object.h"

#include "base/encode.h"

#include <string.h>

json_t *render_object_selector(const struct spec *spec, const char *set)
{
    return json_pack("{ss ss ss*}", LABEL_TYPE, "elasticsearch", LABEL_CLUSTER, spec->name, LABEL_SET, set);
}

void render_object_label(json_t *object, const struct spec *spec, const struct set_name *set)
{
    json_t *labels = json_make_path(object, "metadata.labels");
    json_object_update_new(labels, render_object_selector(spec, set != NULL ? set->set : NULL));
    json_object_set_new(labels, LABEL_BUCKET,
                        json_string(decimal_format(name_bucket(spec->namespace, spec->name)).text));
    if (set != NULL)
        json_object_set_new(labels, LABEL_GROUP, json_string(set->group));
}

json_t *render_object_owners(const struct spec *spec)
{
    if (spec->uid == NULL)
        return NULL;
    return json_pack("[{ss ss ss ss sb sb}]", "apiVersion", API_VERSION, "kind", "Elasticsearch", "name", spec->name,
                     "uid", spec->uid, "controller", true, "blockOwnerDeletion", true);
}

json_t *render_object_new(const struct spec *spec, const char *kind, const char *name, const struct set_name *set)
{
    bool workload = text_equal(kind, "StatefulSet") || text_equal(kind, "Deployment");
    json_t *object = json_pack("{ss ss s{ss ss}}", "apiVersion", workload ? "apps/v1" : "v1", "kind", kind, "metadata",
                               "name", name, "namespace", spec->namespace);
    json_t *inherited = json_reparse(spec->propagated);
    json_object_update(json_object_get(object, "metadata"), inherited);
    json_decref(inherited);
    render_object_label(object, spec, set);
    if (!workload)
        json_object_set_new(json_at(object, "metadata.labels"), "eck.k8s.elastic.co/watched", json_string("true"));
    if (!spec->keep_claims || !text_equal(kind, "Secret") || !name_outlives_resource(spec->name, name))
        json_put(object, "metadata.ownerReferences", render_object_owners(spec));
    return object;
}

void render_object_take_metadata(json_t *object, const json_t *template)
{
    json_t *annotations = json_at(template, "metadata.annotations");
    json_object_update_missing(json_at(object, "metadata.labels"), json_at(template, "metadata.labels"));
    if (json_object_size(annotations) > 0)
        json_object_update(json_make_path(object, "metadata.annotations"), annotations);
}

void render_object_annotate_hash(json_t *object, const char *annotation, uint64_t hash)
{
    struct hash_hex hex = hash_format(hash);
    json_object_set_new(json_make_path(object, "metadata.annotations"), annotation, json_string(hex.text));
}

void render_object_set_encoded(json_t *data, const char *key, const char *text)
{
    struct arena arena = {0};
    json_object_set_new(data, key, json_string_nocheck(base64_encode(&arena, text, strlen(text))));
    arena_free(&arena);
}

const char *render_object_scheme(const struct spec *spec)
{
    return spec->security && spec->http_tls ? "https" : "http";
}

#include "crd/kubernetes_fields.h"

#include "crd/field.h"
#include "crd/spelling.h"

/* tools/kubernetes-fields writes this file. */
__asm__(".pushsection .rodata\n"
        "kubernetes_fields_text:\n"
        ".incbin \"crd/kubernetes_fields.json\"\n"
        ".byte 0\n"
        ".popsection\n");
extern const char kubernetes_fields_text[] __attribute__((visibility("hidden")));

static const struct {
    const char *path, *type;
} embedded[] = {
    {"spec.nodeSets[].podTemplate", "PodTemplateSpec"},
    {"spec.nodeSets[].volumeClaimTemplates", "PersistentVolumeClaim"},
    {"spec.nodeSets[].resources", "ResourceRequirements"},
    {"spec.nodes[].podTemplate", "PodTemplateSpec"},
    {"spec.nodes[].volumeClaimTemplates", "PersistentVolumeClaim"},
    {"spec.http.service", "Service"},
    {"spec.transport.service", "Service"},
    {"spec.remoteClusterServer.service", "Service"},
    {"spec.podDisruptionBudget", "PodDisruptionBudget"},
};

struct place {
    const json_t *types;
    const char *type;
};

static void report_unknown(struct reader *reader, struct field field, const char *key, json_t *fields)
{
    names known = {0};
    for (void *at = json_object_iter(fields); at != NULL; at = json_object_iter_next(fields, at))
        *LIST_ADD(&reader->scratch, known) = json_object_iter_key(at);
    const char *nearest = spelling_nearest(key, &known, strlen(key) > 5 ? 2 : 1);
    if (nearest != NULL)
        field_error(reader, field, "unknown field; did you mean %s?", nearest);
    else
        field_warn(reader, field, "is no field of this object in Kubernetes 1.34. Check its spelling and indentation");
}

/* Other resources have a domain in their names, or are sizes of huge pages. */
static void check_resource_names(struct reader *reader, struct field amounts)
{
    const names known = {(const char *[]){"cpu", "memory", "storage", "ephemeral-storage"}, 4, 0};
    const char *key;
    json_t *value;
    json_object_foreach (amounts.value, key, value) {
        const char *nearest = strchr(key, '/') == NULL ? spelling_nearest(key, &known, 2) : NULL;
        if (nearest != NULL && !text_equal(nearest, key))
            field_error(reader, field_key(reader, amounts, key), "unknown resource; did you mean %s?", nearest);
    }
}

static void check_value(struct reader *reader, struct field field, const void *context)
{
    const struct place *place = context;
    json_t *fields = json_object_get(place->types, place->type);
    if (fields == NULL)
        return;
    for (size_t i = 0; i < json_array_size(field.value); i++) {
        if (json_is_object(json_array_get(field.value, i)))
            check_value(reader, field_item(reader, field, i), place);
    }
    const char *key;
    json_t *value;
    json_object_foreach (field.value, key, value) {
        const char *type = json_text_of(fields, key);
        if (type == NULL && reader->spec->findings.count < FINDINGS_MAX)
            report_unknown(reader, field_key(reader, field, key), key, fields);
        else if (text_equal(key, "limits") || text_equal(key, "requests"))
            check_resource_names(reader, field_key(reader, field, key));
        else if (!text_is_empty(type))
            check_value(reader, field_key(reader, field, key), &(struct place){place->types, type});
    }
}

void kubernetes_fields_check(const json_t *resource, struct spec *spec)
{
    struct reader reader = {.spec = spec};
    json_t *types = json_reparse(kubernetes_fields_text);
    for (size_t i = 0; i < COUNT_OF(embedded); i++)
        field_each(&reader, (struct field){(json_t *)resource, ""}, embedded[i].path, check_value,
                   &(struct place){types, embedded[i].type});
    json_decref(types);
    arena_free(&reader.scratch);
}

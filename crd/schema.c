#include "crd/schema.h"

#include "base/yaml.h"
#include "crd/field.h"
#include "crd/spelling.h"

#include <assert.h>
#include <string.h>

__asm__(".pushsection .rodata\n"
        "schema_crd_text:\n"
        ".incbin \"deploy/crd.yaml\"\n"
        ".byte 0\n"
        ".popsection\n");
extern const char schema_crd_text[] __attribute__((visibility("hidden")));

/* A CRD may not describe metadata, so the API server supplies these. */
static const char *const metadata_fields[] = {
    "name",
    "namespace",
    "labels",
    "annotations",
    "generateName",
    "uid",
    "resourceVersion",
    "generation",
    "creationTimestamp",
    "deletionTimestamp",
    "deletionGracePeriodSeconds",
    "ownerReferences",
    "finalizers",
    "managedFields",
    "selfLink",
};

json_t *schema_load(void)
{
    struct error err;
    json_t *documents = yaml_read(schema_crd_text, strlen(schema_crd_text), &err);
    json_t *crd = json_incref(json_array_get(documents, 0));
    assert(crd != NULL);
    json_decref(documents);
    return crd;
}

static void report_unknown(struct reader *reader, struct field field, const char *key, const names *known)
{
    bool means_count = text_equal(key, "replicas") && names_have(known, "count");
    const char *nearest = means_count ? "count" : spelling_nearest(key, known, strnlen(key, 40) / 3 + 1);
    if (nearest != NULL)
        field_error(reader, field, "unknown field; did you mean %s?", nearest);
    else
        field_error(reader, field, "unknown field; the fields here are: %s", names_join(&reader->scratch, known, ", "));
}

static void check_keys(struct reader *reader, struct field object, const names *known)
{
    const char *key;
    json_t *item;
    int reported = 0;
    json_object_foreach (object.value, key, item) {
        if (!names_have(known, key) && reported++ < FINDINGS_MAX)
            report_unknown(reader, field_key(reader, object, key), key, known);
    }
}

static bool check_type(struct reader *reader, struct field field, const json_t *schema)
{
    static const struct {
        const char *type;
        enum shape shape;
    } types[] = {
        {"object", SHAPE_OBJECT},   {"array", SHAPE_LIST},      {"string", SHAPE_TEXT},
        {"boolean", SHAPE_BOOLEAN}, {"integer", SHAPE_INTEGER},
    };
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (text_equal(json_text_of(schema, "type"), types[i].type))
            return field_expect(reader, field, types[i].shape);
    }
    if (json_true_at(schema, "x-kubernetes-int-or-string") && !json_is_integer(field.value))
        return field_expect(reader, field, SHAPE_TEXT);
    return true;
}

static void check_choice(struct reader *reader, struct field field, const json_t *choices)
{
    size_t index;
    json_t *choice;
    names words = {0};
    json_array_foreach (choices, index, choice)
        names_add(&reader->scratch, &words, json_string_value(choice));
    if (words.count > 0 && !names_have(&words, json_string_value(field.value)))
        field_error(reader, field, "must be %s", names_join(&reader->scratch, &words, " or "));
}

static size_t characters_in(const char *text)
{
    size_t count = 0;
    for (; *text != '\0'; text++)
        count += ((unsigned char)*text & 0xc0) != 0x80;
    return count;
}

static void check_range(struct reader *reader, struct field field, const json_t *schema)
{
    const char *text = json_string_value(field.value);
    const struct {
        const char *lowest, *highest, *verb, *unit;
        int64_t amount;
    } ranges[] = {
        {"minimum", "maximum", "be", "", json_integer_value(field.value)},
        {"minLength", "maxLength", "have", " characters", text != NULL ? (int64_t)characters_in(text) : 0},
        {"minItems", "maxItems", "have", " items", (int64_t)json_array_size(field.value)},
    };
    for (size_t i = 0; i < COUNT_OF(ranges); i++) {
        int64_t lowest = json_int_at(schema, ranges[i].lowest, INT64_MIN);
        int64_t highest = json_int_at(schema, ranges[i].highest, INT64_MAX);
        bool low = ranges[i].amount < lowest;
        if (low || ranges[i].amount > highest)
            field_error(reader, field, "must %s %s%s at %s", ranges[i].verb,
                        decimal_format(low ? lowest : highest).text, ranges[i].unit, low ? "least" : "most");
    }
}

static void check_required(struct reader *reader, struct field object, const json_t *keys)
{
    size_t index;
    json_t *key;
    json_array_foreach (keys, index, key) {
        const json_t *value = json_object_get(object.value, json_string_value(key));
        if (value == NULL || json_is_null(value))
            field_error(reader, field_key(reader, object, json_string_value(key)), "is required");
    }
}

static void check_value(struct reader *reader, struct field field, const json_t *schema)
{
    if (field.value == NULL || json_is_null(field.value) || !check_type(reader, field, schema))
        return;
    check_choice(reader, field, json_object_get(schema, "enum"));
    check_range(reader, field, schema);
    check_required(reader, field, json_object_get(schema, "required"));
    for (size_t i = 0; i < json_array_size(field.value); i++)
        check_value(reader, field_item(reader, field, i), json_object_get(schema, "items"));

    const char *key;
    json_t *child;
    names known = {0};
    json_object_foreach (json_object_get(schema, "properties"), key, child) {
        names_add(&reader->scratch, &known, key);
        if (json_object_get(field.value, key) != NULL && (*field.path != '\0' || !text_equal(key, "status")))
            check_value(reader, field_key(reader, field, key), child);
    }
    if (known.count > 0)
        check_keys(reader, field, &known);
}

void schema_check(const json_t *crd, const json_t *resource, struct spec *spec)
{
    struct reader reader = {.spec = spec};
    struct field root = {(json_t *)resource, ""};
    /* Whichever version a manifest names, the API server keeps only what the stored one knows. */
    check_value(&reader, root,
                json_at(json_find(json_at(crd, "spec.versions"), "name", "v1"), "schema.openAPIV3Schema"));

    names known = {0};
    for (size_t i = 0; i < COUNT_OF(metadata_fields); i++)
        names_add(&reader.scratch, &known, metadata_fields[i]);
    check_keys(&reader, field_key(&reader, root, "metadata"), &known);
    arena_free(&reader.scratch);
}

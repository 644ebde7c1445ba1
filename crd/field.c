#include "crd/field.h"

#include "base/yaml_scalar.h"
#include "crd/quantity.h"

#include <string.h>

static const char *join(struct reader *reader, const char *parent, const char *child)
{
    enum { CHILD_BYTES_MAX = 300 };
    if (strlen(child) > CHILD_BYTES_MAX)
        child = arena_copy(&reader->scratch, child, CHILD_BYTES_MAX);
    return CONCAT(&reader->scratch, parent, *parent != '\0' ? "." : "", child);
}

struct field field_at(struct reader *reader, struct field parent, const char *path)
{
    return (struct field){json_at(parent.value, path), join(reader, parent.path, path)};
}

struct field field_key(struct reader *reader, struct field parent, const char *key)
{
    return (struct field){json_object_get(parent.value, key), join(reader, parent.path, key)};
}

struct field field_item(struct reader *reader, struct field list, size_t index)
{
    return (struct field){json_array_get(list.value, index),
                          CONCAT(&reader->scratch, list.path, "[", decimal_format((int64_t)index).text, "]")};
}

/* Findings end up in a status and on terminals. */
static char *printable(char *text)
{
    text_make_utf8(text);
    for (char *c = text; *c != '\0'; c++) {
        if ((unsigned char)*c < ' ' || *c == '\x7f')
            *c = '?';
    }
    return text;
}

__attribute__((format(printf, 4, 0))) static void add_finding(struct spec *spec, enum severity severity,
                                                              const char *path, const char *format, va_list args)
{
    int alike = 0;
    EACH (finding, spec->findings) {
        if (finding->severity == severity && (++alike == FINDINGS_MAX || text_equal(finding->path, path)))
            return;
    }
    struct finding finding = {severity, printable(arena_string(&spec->arena, path)),
                              printable(arena_vprintf(&spec->arena, format, args))};
    *LIST_ADD(&spec->arena, spec->findings) = finding;
}

void field_error(struct reader *reader, struct field field, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    reader->spec->valid = false;
    add_finding(reader->spec, SEVERITY_ERROR, field.path, format, args);
    va_end(args);
}

void field_warn(struct reader *reader, struct field field, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    add_finding(reader->spec, SEVERITY_WARNING, field.path, format, args);
    va_end(args);
}

void field_warn_if_set(struct reader *reader, struct field field, const char *message)
{
    if (field_is_set(field.value))
        field_warn(reader, field, "%s", message);
}

void field_needs_elasticsearch(struct reader *reader, struct field field, int major, int minor)
{
    const struct spec *spec = reader->spec;
    if (field_is_set(field.value) && spec->distribution == DISTRIBUTION_OPENSEARCH)
        field_error(reader, field, "is not supported on OpenSearch");
    else if (field_is_set(field.value) && spec->version.major != 0 && !version_at_least(spec->version, major, minor))
        field_error(reader, field, "needs Elasticsearch %d.%d or later", major, minor);
}

bool field_is_set(const json_t *value)
{
    const char *key;
    json_t *item;
    json_object_foreach ((json_t *)value, key, item) {
        if (field_is_set(item))
            return true;
    }
    return json_is_true(value) || json_number_value(value) != 0 || json_string_length(value) > 0 ||
           json_array_size(value) > 0;
}

static bool is_label(const char *text, size_t length)
{
    return length > 0 && length <= 63 && strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789-") >= length &&
           text[0] != '-' && text[length - 1] != '-';
}

bool field_is_dns_label(const char *text)
{
    return text != NULL && is_label(text, strlen(text));
}

void field_check_dns_label(struct reader *reader, struct field field, const char *text)
{
    if (!field_is_dns_label(text))
        field_error(reader, field, "must be up to 63 lower-case letters, digits and inner dashes");
}

bool field_is_dns_name(const char *text)
{
    if (text == NULL || strlen(text) > 253)
        return false;
    for (const char *dot; (dot = strchr(text, '.')) != NULL; text = dot + 1) {
        if (!is_label(text, (size_t)(dot - text)))
            return false;
    }
    return field_is_dns_label(text);
}

bool field_quantity(const json_t *value, int64_t *out)
{
    if (json_is_number(value))
        return quantity_parse(yaml_scalar_number(value).text, out);
    return quantity_parse(json_string_value(value), out);
}

static const char *type_name(const json_t *value)
{
    switch (json_typeof(value)) {
    case JSON_OBJECT:
        return "an object";
    case JSON_ARRAY:
        return "a list";
    case JSON_STRING:
        return "a string";
    case JSON_INTEGER:
        return "a number";
    case JSON_REAL:
        return "a decimal number";
    case JSON_NULL:
        return "empty";
    default:
        return "a boolean";
    }
}

static bool expect_type(struct reader *reader, struct field field, bool fits, const char *wanted)
{
    bool needs_quotes = text_equal(wanted, "a string") && (json_is_number(field.value) || json_is_boolean(field.value));
    if (!fits)
        field_error(reader, field, "must be %s, but is %s%s", wanted, type_name(field.value),
                    needs_quotes ? "; put it in quotes" : "");
    return fits;
}

static bool expect_integer(struct reader *reader, struct field field, int lowest, int highest)
{
    if (!expect_type(reader, field, json_is_integer(field.value), "a whole number"))
        return false;
    json_int_t number = json_integer_value(field.value);
    if (number < 0 && lowest == 0)
        field_error(reader, field, "must not be negative");
    else if (number < lowest || number > highest)
        field_error(reader, field, "must be from %d to %d", lowest, highest);
    return number >= lowest && number <= highest;
}

static bool expect_name(struct reader *reader, struct field field)
{
    if (!expect_type(reader, field, json_is_string(field.value), "a string"))
        return false;
    if (json_string_length(field.value) == 0)
        field_error(reader, field, "must not be empty");
    return json_string_length(field.value) > 0;
}

static bool expect_quantity(struct reader *reader, struct field field)
{
    int64_t amount;
    if (field_quantity(field.value, &amount))
        return true;
    field_error(reader, field, "must be a quantity that is not negative, such as 500m, 2 or 10Gi");
    return false;
}

static bool expect_text_map(struct reader *reader, struct field field)
{
    const char *key;
    json_t *item;
    bool fits = field_expect(reader, field, SHAPE_OBJECT);
    json_object_foreach (field.value, key, item)
        fits &= field_expect(reader, field_key(reader, field, key), SHAPE_TEXT);
    return fits;
}

static bool expect_named_item(struct reader *reader, struct field item, json_t *seen)
{
    struct field name = field_key(reader, item, "name");
    if (!field_expect(reader, item, SHAPE_OBJECT) || !field_expect(reader, name, SHAPE_NAME))
        return false;
    const char *text = json_string_value(name.value);
    if (json_object_get(seen, text) != NULL) {
        field_error(reader, name, "\"%.63s\" is in this list twice", text);
        return false;
    }
    if (seen != NULL)
        json_object_set_new(seen, text, json_true());
    return true;
}

static bool expect_items(struct reader *reader, struct field list, enum shape shape)
{
    bool fits = field_expect(reader, list, SHAPE_LIST);
    json_t *seen = shape == SHAPE_KEYED_LIST ? json_object() : NULL;
    for (size_t i = 0; i < json_array_size(list.value); i++) {
        struct field item = field_item(reader, list, i);
        if (shape == SHAPE_TEXT_LIST || shape == SHAPE_OBJECT_LIST)
            fits &= field_expect(reader, item, shape == SHAPE_TEXT_LIST ? SHAPE_TEXT : SHAPE_OBJECT);
        else
            fits &= expect_named_item(reader, item, seen);
    }
    json_decref(seen);
    return fits;
}

bool field_expect(struct reader *reader, struct field field, enum shape shape)
{
    if (field.value == NULL) {
        if (shape == SHAPE_NAME || shape == SHAPE_PORT)
            field_error(reader, field, "is required");
        return false;
    }
    switch (shape) {
    case SHAPE_OBJECT:
        return expect_type(reader, field, json_is_object(field.value), "an object");
    case SHAPE_LIST:
        return expect_type(reader, field, json_is_array(field.value), "a list");
    case SHAPE_TEXT:
        return expect_type(reader, field, json_is_string(field.value), "a string");
    case SHAPE_BOOLEAN:
        return expect_type(reader, field, json_is_boolean(field.value), "true or false");
    case SHAPE_INTEGER:
        return expect_integer(reader, field, INT32_MIN, INT32_MAX);
    case SHAPE_COUNT:
        return expect_integer(reader, field, 0, INT32_MAX);
    case SHAPE_PORT:
        return expect_integer(reader, field, 1, UINT16_MAX);
    case SHAPE_QUANTITY:
        return expect_quantity(reader, field);
    case SHAPE_NAME:
        return expect_name(reader, field);
    case SHAPE_TEXT_MAP:
        return expect_text_map(reader, field);
    default:
        return expect_items(reader, field, shape);
    }
}

void field_each(struct reader *reader, struct field root, const char *path, field_visitor *visit, const void *context)
{
    path += *path == '.';
    if (*path == '\0') {
        visit(reader, root, context);
    } else if (text_starts(path, "[]")) {
        for (size_t i = 0; i < json_array_size(root.value); i++)
            field_each(reader, field_item(reader, root, i), path + 2, visit, context);
    } else if (*path == '*') {
        const char *key;
        json_t *item;
        json_object_foreach (root.value, key, item)
            field_each(reader, field_key(reader, root, key), path + 1, visit, context);
    } else if (json_is_object(root.value)) {
        size_t length = strcspn(path, ".[");
        if (path[length] != '\0' && json_object_getn(root.value, path, length) == NULL)
            return;
        const char *key = arena_copy(&reader->scratch, path, length);
        field_each(reader, field_key(reader, root, key), path + length, visit, context);
    }
}

static void expect_rule(struct reader *reader, struct field field, const void *context)
{
    const struct shape_rule *rule = context;
    field_expect(reader, field, rule->shape);
}

void field_expect_all(struct reader *reader, struct field root, const struct shape_rule *rules, size_t count)
{
    for (size_t i = 0; i < count; i++)
        field_each(reader, root, rules[i].path, expect_rule, &rules[i]);
}

bool field_is_label_key(const char *text)
{
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._";
    size_t first = strspn(text, allowed);
    const char *name = text[first] == '/' ? text + first + 1 : text;
    size_t length = strspn(name, allowed);
    return first > 0 && first <= 253 && length > 0 && length <= 63 && name[length] == '\0';
}

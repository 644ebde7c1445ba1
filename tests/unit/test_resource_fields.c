/* The CRD, the validator and docs/resource.md describe the same fields. */
#include "base/buf.h"
#include "base/yaml.h"
#include "crd/read.h"
#include "crd/schema.h"
#include "tests/unit/check.h"

#include <glob.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>

#define GROUP "spec.nodeSets[]."

/* A field of the CRD. Its path has [] after each list. */
struct described {
    const char *path;
    const json_t *schema;
    bool required, leaf;
};

struct documented {
    const char *path, *fallback, *row;
};

static struct arena arena;
static json_t *crd;
static LIST(struct described) fields;
static LIST(struct documented) rows;
static int mismatches;

PRINTF_LIKE(2) static void mismatch(const char *path, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    print_error("%s: %s\n", path, arena_vprintf(&arena, format, args));
    va_end(args);
    mismatches++;
}

static char *read_file(const char *path)
{
    char chunk[4096];
    struct buf text = {0};
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    for (size_t bytes; (bytes = fread(chunk, 1, sizeof(chunk), file)) > 0;)
        buf_add(&text, chunk, bytes);
    fclose(file);
    return buf_move_to(&text, &arena);
}

static json_t *parse(const char *yaml)
{
    struct error err;
    json_t *documents = yaml_read(yaml, strlen(yaml), &err);
    json_t *value = json_incref(json_array_get(documents, 0));
    json_decref(documents);
    return value;
}

static bool lists(const json_t *array, const char *text)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        if (text_equal(json_string_value(json_array_get(array, i)), text))
            return true;
    }
    return false;
}

/* The docs have only the first level of the status, and `nodes` has the fields of `nodeSets`. */
static void collect_fields(const char *parent, const json_t *object)
{
    const char *key;
    json_t *schema;
    json_object_foreach (json_object_get(object, "properties"), key, schema) {
        const json_t *items = json_object_get(schema, "items");
        const json_t *inner = items != NULL ? items : schema;
        const char *path = CONCAT(&arena, parent, ".", key, items != NULL ? "[]" : "");
        bool leaf = json_object_get(inner, "properties") == NULL || text_equal(parent, "status") ||
                    text_equal(path, "spec.nodes[]");
        *LIST_ADD(&arena, fields) =
            (struct described){path, schema, lists(json_object_get(object, "required"), key), leaf};
        if (!leaf)
            collect_fields(path, inner);
    }
}

/* A name such as a.{b,c} stands for a.b and a.c. */
static void add_row(const char *name, const char *fallback, const char *row)
{
    const char *open = strchr(name, '{');
    if (open == NULL) {
        *LIST_ADD(&arena, rows) = (struct documented){name, fallback, row};
        return;
    }
    const char *close = strchr(open, '}');
    char *choices = arena_copy(&arena, open + 1, (size_t)(close - open - 1));
    for (const char *choice; (choice = strsep(&choices, ",")) != NULL;)
        add_row(arena_printf(&arena, "%.*s%s%s", (int)(open - name), name, choice, close + 1), fallback, row);
}

static char *cell(char **line)
{
    char *text = strsep(line, "|");
    text += *text == ' ';
    if (text_ends(text, " "))
        text[strlen(text) - 1] = '\0';
    return text;
}

static void collect_rows(char *page)
{
    const char *prefix = NULL;
    for (char *line; (line = strsep(&page, "\n")) != NULL;) {
        if (*line == '#')
            prefix = text_equal(line, "## spec")     ? "spec."
                     : text_equal(line, "## Groups") ? GROUP
                     : text_equal(line, "## status") ? "status."
                                                     : NULL;
        if (prefix == NULL || !text_starts(line, "| `"))
            continue;
        const char *row = arena_string(&arena, line++);
        char *paths = cell(&line);
        const char *fallback = text_equal(prefix, "status.") ? "" : cell(&line);
        char *type = strstr(paths, ", type ");
        if (type != NULL)
            *type = '\0';
        while (strsep(&paths, "`") != NULL && paths != NULL)
            add_row(CONCAT(&arena, prefix, strsep(&paths, "`")), fallback, row);
    }
}

static int set_up(void **state)
{
    (void)state;
    crd = schema_load();
    const json_t *root = json_at(json_array_get(json_at(crd, "spec.versions"), 0), "schema.openAPIV3Schema.properties");
    collect_fields("spec", json_object_get(root, "spec"));
    collect_fields("status", json_object_get(root, "status"));
    collect_rows(read_file("docs/resource.md"));
    mismatches = 0;
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    json_decref(crd);
    arena_free(&arena);
    memset(&fields, 0, sizeof(fields));
    memset(&rows, 0, sizeof(rows));
    return 0;
}

static bool covers(const struct documented *row, const char *path)
{
    return text_equal(row->path, path) ||
           (text_ends(row->path, ".*") && strncmp(row->path, path, strlen(row->path) - 1) == 0);
}

static const struct documented *row_of(const char *path)
{
    EACH (row, rows) {
        if (covers(row, path))
            return row;
    }
    return NULL;
}

static void the_docs_and_the_crd_have_the_same_fields(void **state)
{
    (void)state;
    assert_true(fields.count > 100);
    EACH (field, fields) {
        if (field->leaf && row_of(field->path) == NULL)
            mismatch(field->path, "is not in the docs");
    }
    EACH (row, rows) {
        bool found = false;
        EACH (field, fields)
            found |= covers(row, field->path);
        if (!found)
            mismatch(row->path, "is not in the CRD");
    }
    assert_int_equal(mismatches, 0);
}

/* Returns the default that a row gives as one value, or NULL if it gives none or describes it in words. */
static const char *default_in(const struct documented *row)
{
    const char *text = row->fallback;
    size_t digits = strspn(text, "0123456789");
    if (*text == '`' && strchr(text + 1, '`') == text + strlen(text) - 1)
        return arena_copy(&arena, text + 1, strlen(text) - 2);
    return digits > 0 ? arena_copy(&arena, text, digits) : NULL;
}

static bool says_default(const char *description, const char *value)
{
    return strcasestr(description, CONCAT(&arena, value, " by default")) != NULL ||
           strcasestr(description, CONCAT(&arena, value, ", the default")) != NULL ||
           strcasestr(description, CONCAT(&arena, "by default, and with ", value)) != NULL;
}

static const struct bound {
    const char *key;
    int step; /* It leads out of the range. */
} bounds[] = {{"minimum", -1}, {"maximum", 1}, {"minLength", -1}, {"maxLength", 1}, {"minItems", -1}, {"maxItems", 1}};

static void compare_row(const struct described *field, const struct documented *row)
{
    const json_t *choices = json_object_get(field->schema, "enum");
    for (size_t i = 0; i < json_array_size(choices); i++) {
        const char *choice = json_string_value(json_array_get(choices, i));
        if (strstr(row->row, CONCAT(&arena, "`", choice, "`")) == NULL)
            mismatch(field->path, "the docs leave out %s", choice);
    }
    const char *fallback = default_in(row);
    const char *description = json_text_of(field->schema, "description");
    if (fallback != NULL && strcasestr(description, "default") != NULL && !says_default(description, fallback))
        mismatch(field->path, "the default is %s in the docs, but the CRD says: %s", fallback, description);
    /* The CRD has a rule in place of `required` for the two names of the groups. */
    if (text_equal(row->fallback, "required") && !field->required && !text_equal(field->path, "spec.nodeSets[]"))
        mismatch(field->path, "is required only in the docs");
    if (field->required && fallback != NULL)
        mismatch(field->path, "is required, but has a default in the docs");
    for (size_t i = 0; i < COUNT_OF(bounds) && !text_equal(field->path, "spec.nodes[]"); i++) {
        int limit = (int)json_int_at(field->schema, bounds[i].key, 0);
        const char *number = limit != 0 ? arena_printf(&arena, " %d", limit) : NULL;
        char *plain = arena_string(&arena, row->row);
        for (char *comma; (comma = strchr(plain, ',')) != NULL;)
            memmove(comma, comma + 1, strlen(comma));
        /* That a name is not empty goes without saying. */
        if (number != NULL && strstr(plain, number) == NULL && !text_equal(bounds[i].key, "minLength"))
            mismatch(field->path, "the docs leave out the %s of %d", bounds[i].key, limit);
    }
}

static void the_docs_have_the_crds_choices_defaults_and_bounds(void **state)
{
    (void)state;
    EACH (field, fields) {
        const struct documented *row = row_of(field->path);
        if (row != NULL && text_starts(field->path, "spec."))
            compare_row(field, row);
    }
    assert_int_equal(mismatches, 0);
}

/* Reads a small resource that has this value, which it takes over, at the path. NULL leaves the field out. */
static struct spec *read_with(const char *path, json_t *value, bool with_schema)
{
    json_t *resource = parse("{metadata: {name: c}, spec: {version: 8.17.0, backup: {repository: {type: azure}}, "
                             "nodeSets: [{name: a, count: 1, config: {node.roles: []}}, {name: m, count: 1}]}}");
    if (text_starts(path, "spec.nodes["))
        json_object_del(json_object_get(resource, "spec"), "nodeSets");
    if (text_equal(path, GROUP "nodeCount"))
        json_object_del(json_array_get(json_at(resource, "spec.nodeSets"), 0), "count");
    json_t *parent = resource;
    char *rest = arena_string(&arena, path);
    for (char *key; (key = strsep(&rest, ".")) != NULL;) {
        bool is_list = text_ends(key, "[]");
        key[strcspn(key, "[")] = '\0';
        if (rest == NULL) {
            json_object_del(parent, key);
            json_put(parent, key, value);
        } else if (is_list) {
            if (json_object_get(parent, key) == NULL)
                json_put(parent, key, json_pack("[{}]"));
            parent = json_array_get(json_object_get(parent, key), 0);
        } else {
            parent = json_make_path(parent, key);
        }
    }
    struct spec *spec = spec_read(resource);
    if (with_schema)
        schema_check(crd, resource, spec);
    json_decref(resource);
    return spec;
}

static const char *error_for(const char *path, json_t *value, bool with_schema)
{
    struct buf wanted = {0};
    for (const char *c = path; *c != '\0' && !text_equal(c, "[]"); c++)
        buf_add_text(&wanted, *c == '[' ? "[0" : (char[]){*c, '\0'});
    const char *message = NULL;
    struct spec *spec = read_with(path, value, with_schema);
    EACH (finding, spec->findings) {
        if (finding->severity == SEVERITY_ERROR && text_equal(finding->path, buf_text(&wanted)))
            message = arena_string(&arena, finding->message);
    }
    spec_free(spec);
    buf_free(&wanted);
    return message;
}

static json_t *sized(const struct described *field, int64_t size)
{
    const char *type = json_text_of(field->schema, "type");
    if (text_equal(type, "integer"))
        return json_integer(size);
    if (text_equal(type, "array")) {
        json_t *list = json_array();
        for (int i = 0; i < size; i++)
            json_array_append_new(list, json_pack("{so}", "name", json_sprintf("n%d", i)));
        return list;
    }
    /* The text has to be of the field's own form. */
    char *text = arena_printf(&arena, "%.*d", (int)size, 0);
    if (text_ends(field->path, ".version"))
        return json_sprintf("8.17.0-%s", text + strlen("8.17.0-"));
    if (text_ends(field->path, ".schedule"))
        return json_sprintf("%-*s", (int)size, "1 1 * * 1");
    return json_string(text);
}

static void compare_bounds(const struct described *field)
{
    for (size_t i = 0; i < COUNT_OF(bounds); i++) {
        if (json_object_get(field->schema, bounds[i].key) == NULL)
            continue;
        int64_t limit = json_int_at(field->schema, bounds[i].key, 0);
        const char *error = error_for(field->path, sized(field, limit), true);
        /* No duration is as long as the CRD's limit, which is there to bound the cost of its rule. */
        if (error != NULL && !text_ends(field->path, ".maxAge") && strstr(error, "master role") == NULL)
            mismatch(field->path, "the validator refuses the CRD's %s: %s", bounds[i].key, error);
        if (error_for(field->path, sized(field, limit + bounds[i].step), true) == NULL)
            mismatch(field->path, "the validator lets more than the CRD's %s pass", bounds[i].key);
    }
}

static void the_validator_has_the_crds_types_choices_and_bounds(void **state)
{
    (void)state;
    EACH (field, fields) {
        if (!text_starts(field->path, "spec."))
            continue;
        if (error_for(field->path, json_real(0.5), true) == NULL)
            mismatch(field->path, "the validator takes a value of another type");
        if (field->required && error_for(field->path, NULL, true) == NULL)
            mismatch(field->path, "the validator does not require it");
        const json_t *choices = json_object_get(field->schema, "enum");
        for (size_t i = 0; i < json_array_size(choices); i++) {
            if (error_for(field->path, json_incref(json_array_get(choices, i)), false) != NULL)
                mismatch(field->path, "the operator refuses one of the CRD's choices");
        }
        if (choices != NULL && error_for(field->path, json_string("other"), false) == NULL)
            mismatch(field->path, "the operator takes more than the CRD's choices");
        compare_bounds(field);
    }
    assert_int_equal(mismatches, 0);
}

static const char *meaning_of(struct spec *spec)
{
    const struct group *group = &spec->groups.items[0];
    const char *text =
        arena_printf(&arena, "%d %d %d %d %d %d %d %d %d %d %d %d %s %s %s", spec->valid, spec->keep_claims,
                     spec->partition, spec->max_unavailable, spec->max_surge, spec->max_drains, spec->hibernate,
                     spec->backup->before_upgrade, (int)spec->max_snapshot_wait_ms, (int)spec->lost_node_ms,
                     group->count, group->first_ordinal, text_or(spec->backup->time_zone, "UTC"),
                     hash_format(group->revision).text, hash_format(group->storage_shape).text);
    spec_free(spec);
    return text;
}

static void writing_a_documented_default_changes_nothing(void **state)
{
    (void)state;
    int compared = 0;
    EACH (row, rows) {
        const char *fallback = default_in(row);
        if (fallback == NULL)
            continue;
        compared++;
        if (!text_equal(meaning_of(read_with(row->path, parse(fallback), true)),
                        meaning_of(read_with(row->path, NULL, true))))
            mismatch(row->path, "%s is not the operator's default", fallback);
    }
    assert_true(compared > 10);
    assert_int_equal(mismatches, 0);
}

static const char *type_of_shape(const char *shape)
{
    if (text_ends(shape, "LIST"))
        return "array";
    if (text_equal(shape, "OBJECT") || text_equal(shape, "TEXT_MAP"))
        return "object";
    if (text_equal(shape, "TEXT") || text_equal(shape, "NAME"))
        return "string";
    return text_equal(shape, "BOOLEAN") ? "boolean" : "integer";
}

/* A rule's path starts somewhere inside the spec, and may lead into a part that the CRD leaves free. */
static bool crd_has(const char *rule, const char *type)
{
    const char *end = CONCAT(&arena, ".", rule, text_equal(type, "array") ? "[]" : "");
    EACH (field, fields) {
        if (text_ends(field->path, end) && text_equal(json_text_of(field->schema, "type"), type))
            return true;
        if (json_true_at(field->schema, "x-kubernetes-preserve-unknown-fields") &&
            text_starts(end, CONCAT(&arena, strrchr(field->path, '.'), ".")))
            return true;
    }
    return false;
}

static int compare_rules(const char *source)
{
    regex_t table;
    regex_t rule;
    regmatch_t found[3];
    int compared = 0;
    assert_int_equal(regcomp(&table, "shape_rule (spec_|group_|backup_)?rules\\[\\] = [^;]*", REG_EXTENDED), 0);
    assert_int_equal(regcomp(&rule, "\"([^\"*]+)\", SHAPE_([A-Z_]+)", REG_EXTENDED), 0);
    const char *rules = regexec(&table, source, 1, found, 0) == 0
                            ? arena_copy(&arena, source + found[0].rm_so, (size_t)(found[0].rm_eo - found[0].rm_so))
                            : "";
    for (; regexec(&rule, rules, 3, found, 0) == 0; rules += found[0].rm_eo, compared++) {
        const char *path = arena_copy(&arena, rules + found[1].rm_so, (size_t)(found[1].rm_eo - found[1].rm_so));
        const char *shape = arena_copy(&arena, rules + found[2].rm_so, (size_t)(found[2].rm_eo - found[2].rm_so));
        if (!crd_has(path, type_of_shape(shape)))
            mismatch(path, "the CRD has no such field of type %s", type_of_shape(shape));
    }
    regfree(&rule);
    regfree(&table);
    return compared;
}

static void the_crd_has_each_field_that_the_operator_reads(void **state)
{
    (void)state;
    glob_t sources;
    int compared = 0;
    assert_int_equal(glob("crd/*.c", 0, NULL, &sources), 0);
    for (size_t i = 0; i < sources.gl_pathc; i++)
        compared += compare_rules(read_file(sources.gl_pathv[i]));
    globfree(&sources);
    assert_true(compared > 50);
    assert_int_equal(mismatches, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_docs_and_the_crd_have_the_same_fields),
        TEST(the_docs_have_the_crds_choices_defaults_and_bounds),
        TEST(the_validator_has_the_crds_types_choices_and_bounds),
        TEST(writing_a_documented_default_changes_nothing),
        TEST(the_crd_has_each_field_that_the_operator_reads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

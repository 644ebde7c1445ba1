/* What a resource can say that Drover does not act on. A feature that lands deletes its row here, and the matching
 * row in docs/eck.md. */
#include "crd/parts.h"

#include <string.h>

enum scope {
    IN_SPEC,
    IN_ANNOTATIONS, /* a name that ends in * is a prefix */
};

enum trigger {
    WHEN_SET,     /* to anything but false, 0 or emptiness */
    WHEN_PRESENT, /* even if empty */
    WHEN_NOT,     /* set, to anything but `value` */
};

struct row {
    enum scope scope;
    const char *path;
    enum trigger trigger;
    const char *value;
    enum severity severity;
    const char *message;
};

#define ECK "eck.k8s.elastic.co/"
#define IGNORED(why) SEVERITY_WARNING, "has no effect: " why

static const struct row rows[] = {
    {IN_ANNOTATIONS, ECK "file-based-secure-settings", WHEN_NOT, "false",
     IGNORED("secure settings go into the keystore, and those that can be reloaded restart nothing")},
    {IN_ANNOTATIONS, "elasticsearch.alpha.elastic.co/autoscaling-spec", WHEN_PRESENT, NULL, SEVERITY_ERROR,
     "is not supported, by ECK either: remove it, and give each group a count"},
    {IN_ANNOTATIONS, ECK "license", WHEN_SET, NULL, IGNORED("Drover does not manage licences")},
    {IN_ANNOTATIONS, ECK "es-*", WHEN_SET, NULL, IGNORED("Drover sets its own timeouts and intervals")},
    {IN_SPEC, "serviceAccountName", WHEN_SET, NULL,
     IGNORED("the pods' account is podTemplate.spec.serviceAccountName")},
    {IN_SPEC, "setVmMaxMapCount", WHEN_SET, NULL, IGNORED("set vm.max_map_count on the hosts or in an init container")},
    {IN_SPEC, "featureFlags", WHEN_SET, NULL, IGNORED("it ended with v1alpha1")},
    {IN_SPEC, "updateStrategy.groups", WHEN_SET, NULL, IGNORED("it ended with v1alpha1")},
};

static bool is_triggered(const struct row *row, const json_t *value)
{
    switch (row->trigger) {
    case WHEN_PRESENT:
        return value != NULL;
    case WHEN_NOT:
        return field_is_set(value) && !text_equal(json_string_value(value), row->value);
    default:
        return field_is_set(value);
    }
}

static void check_field(struct reader *reader, struct field field, const void *context)
{
    const struct row *row = context;
    if (!is_triggered(row, field.value))
        return;
    if (row->severity == SEVERITY_ERROR)
        field_error(reader, field, "%s", row->message);
    else
        field_warn(reader, field, "%s", row->message);
}

static void check_annotations(struct reader *reader, struct field annotations, const struct row *row)
{
    const char *key;
    json_t *value;
    json_object_foreach (annotations.value, key, value) {
        bool matches = text_ends(row->path, "*") ? strncmp(key, row->path, strlen(row->path) - 1) == 0
                                                 : text_equal(key, row->path);
        if (matches)
            check_field(reader, field_key(reader, annotations, key), row);
    }
}

void unsupported_check(struct reader *reader, struct field resource)
{
    struct field spec = field_key(reader, resource, "spec");
    struct field annotations = field_at(reader, resource, "metadata.annotations");
    for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++) {
        if (row->scope == IN_SPEC)
            field_each(reader, spec, row->path, check_field, row);
        else
            check_annotations(reader, annotations, row);
    }
}

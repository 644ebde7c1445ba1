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

static bool every_group_disables_the_plugin(struct reader *reader)
{
    const struct spec *spec = reader->spec;
    EACH (group, spec->groups) {
        if (group->settings[GROUP_SECURITY_DISABLED] == NULL)
            return false;
    }
    return true;
}

/* Older OpenSearch images ignore variables that Drover sets. An image of the user's may not have these faults. */
static void check_opensearch_image(struct reader *reader, struct field root)
{
    const struct spec *spec = reader->spec;
    struct version version = spec->version;
    if (spec->distribution != DISTRIBUTION_OPENSEARCH || version.major == 0)
        return;
    if (!spec->security && !version_at_least(version, 1, 3) && !every_group_disables_the_plugin(reader)) {
        static const char why[] = "cannot be false on the official images before 1.3, which turn the security plugin "
                                  "off by editing a file that is read-only here";
        struct field enabled = field_at(reader, root, "security.enabled");
        if (field_is_set(json_object_get(root.value, "image")))
            field_warn(reader, enabled, "%s", why);
        else
            field_error(reader, enabled, "%s", why);
    }
    if (version_compare(version, (struct version){1, 3, 7}) < 0 || (version.major == 2 && version.minor < 5))
        field_warn(reader, field_key(reader, root, "version"),
                   "the official image of %s always runs the performance analyzer, a second JVM within the memory "
                   "limit, and the node stops if that ends. Use 1.3.7 or a later 1.x, or 2.5 or later",
                   spec->version_text);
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
    check_opensearch_image(reader, spec);
}

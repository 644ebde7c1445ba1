#include "crd/read.h"

#include "crd/names.h"
#include "crd/parts.h"
#include "crd/quantity.h"

#include <ctype.h>
#include <string.h>

enum {
    CLUSTER_NAME_MAX = 36,
    VERSION_TEXT_MAX = 63, /* it is a label's value */
    SPEC_DEPTH_MAX = 64,
    SPEC_VALUES_MAX = 60000, /* More would be too dear even to copy. */
};

static const struct shape_rule spec_rules[] = {
    {"image", SHAPE_TEXT},
    {"distribution", SHAPE_TEXT},
    {"security", SHAPE_OBJECT},
    {"security.enabled", SHAPE_BOOLEAN},
    {"hibernate", SHAPE_BOOLEAN},
    {"recovery", SHAPE_OBJECT},
    {"recovery.lostNodeTimeout", SHAPE_TEXT},
    {"updateStrategy", SHAPE_OBJECT},
    {"updateStrategy.type", SHAPE_TEXT},
    {"updateStrategy.maxConcurrentDrains", SHAPE_COUNT},
    {"updateStrategy.changeBudget", SHAPE_OBJECT},
    {"updateStrategy.changeBudget.maxSurge", SHAPE_INTEGER},
    {"updateStrategy.changeBudget.maxUnavailable", SHAPE_INTEGER},
    {"podDisruptionBudget", SHAPE_OBJECT},
    {"podDisruptionBudget.metadata", SHAPE_OBJECT},
    {"podDisruptionBudget.metadata.labels", SHAPE_TEXT_MAP},
    {"podDisruptionBudget.metadata.annotations", SHAPE_TEXT_MAP},
    {"podDisruptionBudget.spec", SHAPE_OBJECT},
    {"volumeClaimDeletePolicy", SHAPE_TEXT},
    {"serviceAccountName", SHAPE_TEXT},
    {"revisionHistoryLimit", SHAPE_COUNT},
};

/* One step of the way down to a value. Its path is made only for an error, since most values have none. */
struct place {
    const struct place *parent;
    const char *key; /* It is NULL for an item of a list. */
    size_t index;
};

/* Deep paths are cut, to keep the message short. */
static struct field field_of(struct reader *reader, const struct place *place)
{
    if (place == NULL)
        return (struct field){.path = ""};
    struct field parent = field_of(reader, place->parent);
    if (strlen(parent.path) >= 200)
        return parent;
    return place->key != NULL ? field_key(reader, parent, place->key) : field_item(reader, parent, place->index);
}

/* Returns true if the rest can walk the value freely, and treat its strings as C strings. */
static bool check_bounds(struct reader *reader, json_t *value, const struct place *place, int depth, int *values)
{
    const char *key;
    size_t index;
    json_t *item;
    if (depth > SPEC_DEPTH_MAX) {
        field_error(reader, field_of(reader, place), "is nested more than %d deep", SPEC_DEPTH_MAX);
        return false;
    }
    ++*values;
    if (json_is_string(value) && strlen(json_string_value(value)) != json_string_length(value)) {
        field_error(reader, field_of(reader, place), "must not contain a zero byte");
        return false;
    }
    json_array_foreach (value, index, item) {
        if (!check_bounds(reader, item, &(struct place){place, NULL, index}, depth + 1, values))
            return false;
    }
    json_object_foreach (value, key, item) {
        if (!check_bounds(reader, item, &(struct place){place, key, 0}, depth + 1, values))
            return false;
    }
    return true;
}

/* To Kubernetes a null field is an absent one, and whether it arrives depends on how the resource was applied. */
static void drop_nulls(json_t *value)
{
    const char *key;
    size_t index;
    void *next;
    json_t *item;
    json_array_foreach (value, index, item)
        drop_nulls(item);
    json_object_foreach_safe (value, next, key, item) {
        if (json_is_null(item))
            json_object_del(value, key);
        else
            drop_nulls(item);
    }
}

static void read_identity(struct spec *spec, const json_t *resource)
{
    const char *namespace = json_text_at(resource, "metadata.namespace");
    spec->namespace = arena_string(&spec->arena, text_is_empty(namespace) ? "default" : namespace);
    spec->name = arena_string(&spec->arena, text_or(json_text_at(resource, "metadata.name"), ""));
    spec->uid = arena_string(&spec->arena, json_text_at(resource, "metadata.uid"));
}

static void check_metadata(struct reader *reader, struct field resource)
{
    const struct spec *spec = reader->spec;
    struct field name = field_at(reader, resource, "metadata.name");
    struct field namespace = field_at(reader, resource, "metadata.namespace");
    field_expect(reader, field_at(reader, resource, "metadata.labels"), SHAPE_TEXT_MAP);
    field_expect(reader, field_at(reader, resource, "metadata.annotations"), SHAPE_TEXT_MAP);
    if (field_expect(reader, namespace, SHAPE_TEXT))
        field_check_dns_label(reader, namespace, spec->namespace);
    if (!field_expect(reader, name, SHAPE_NAME))
        return;
    if (strlen(spec->name) > CLUSTER_NAME_MAX)
        field_error(reader, name, "has %zu characters; the limit is %d", strlen(spec->name), CLUSTER_NAME_MAX);
    if (!field_is_dns_label(spec->name) || !islower((unsigned char)spec->name[0]))
        field_error(reader, name,
                    "must be lower-case letters, digits and inner dashes, and start with a letter, because it "
                    "starts the names of Services");
}

/* False for the first of two words, which is the default, and true for the second. */
static bool read_choice(struct reader *reader, struct field field, const char *first, const char *second)
{
    const char *text = json_string_value(field.value);
    if (!text_is_empty(text) && !text_equal(text, first) && !text_equal(text, second))
        field_error(reader, field, "must be %s or %s", first, second);
    return text_equal(text, second);
}

static void read_version(struct reader *reader, struct field field)
{
    struct spec *spec = reader->spec;
    struct version version;
    spec->version_text = arena_string(&spec->arena, text_or(json_string_value(field.value), ""));
    if (json_is_number(field.value))
        field_error(reader, field, "must be a version with three parts, such as 8.17.0, but is a number");
    if (!field_expect(reader, field, SHAPE_NAME))
        return;
    size_t length = strlen(spec->version_text);
    if (!version_parse(spec->version_text, &version)) {
        field_error(reader, field, "must be a version with three parts, such as 8.17.0");
    } else if (length > VERSION_TEXT_MAX || strchr(spec->version_text, '+') != NULL ||
               !isalnum((unsigned char)spec->version_text[length - 1])) {
        field_error(reader, field, "must be usable as a label's value: no +, and %d characters at most",
                    VERSION_TEXT_MAX);
    } else if (spec->distribution == DISTRIBUTION_OPENSEARCH && (version.major < 1 || version.major > 3)) {
        field_error(reader, field, "OpenSearch %s is not supported: use 1.x to 3.x", spec->version_text);
    } else if (spec->distribution == DISTRIBUTION_ELASTICSEARCH &&
               (!version_at_least(version, 6, 8) || version.major > 9)) {
        field_error(reader, field, "Elasticsearch %s is not supported: use 6.8 to 9.x", spec->version_text);
    } else {
        spec->version = version;
    }
}

static void read_image(struct reader *reader, struct field field)
{
    struct spec *spec = reader->spec;
    const char *image = json_string_value(field.value);
    if (!text_is_empty(image)) {
        if (strpbrk(image, " \t\r\n") != NULL)
            field_error(reader, field, "must not contain white space");
        spec->image = arena_string(&spec->arena, image);
        return;
    }
    spec->image =
        spec->distribution == DISTRIBUTION_OPENSEARCH
            ? site_image(&spec->arena, &spec->site, "docker.io", "opensearchproject", "opensearch", spec->version_text)
            : site_image(&spec->arena, &spec->site, ELASTIC_REGISTRY, "elasticsearch", "elasticsearch",
                         spec->version_text);
}

static int read_limit(const json_t *spec, const char *path, int fallback)
{
    int64_t limit = json_int_at(spec, path, fallback);
    return limit < 0 || limit > UNLIMITED ? UNLIMITED : (int)limit;
}

static void read_policies(struct reader *reader, struct field root)
{
    struct spec *spec = reader->spec;
    spec->keep_claims = !read_choice(reader, field_at(reader, root, "volumeClaimDeletePolicy"), "DeleteOnScaledownOnly",
                                     "DeleteOnScaledownAndClusterDeletion");
    spec->partition = read_choice(reader, field_at(reader, root, "updateStrategy.type"), "OnDelete", "Partition");
    spec->max_drains = read_limit(root.value, "updateStrategy.maxConcurrentDrains", UNLIMITED);
    if (spec->max_drains == 0)
        field_error(reader, field_at(reader, root, "updateStrategy.maxConcurrentDrains"), "must be 1 or more");
    spec->max_surge = read_limit(root.value, "updateStrategy.changeBudget.maxSurge", UNLIMITED);
    spec->max_unavailable = read_limit(root.value, "updateStrategy.changeBudget.maxUnavailable", 1);
    spec->revision_history_limit = (int)json_int_at(root.value, "revisionHistoryLimit", -1);
    spec->hibernate = json_true_at(root.value, "hibernate");
    struct field timeout = field_at(reader, root, "recovery.lostNodeTimeout");
    if (field_is_set(timeout.value) &&
        (!duration_parse(json_string_value(timeout.value), &spec->lost_node_ms) || spec->lost_node_ms == 0))
        field_error(reader, timeout, "must be a duration above 0, such as 90s, 30m or 1h30m");
    scale_read_taints(reader, field_at(reader, root, "recovery.vacateOnTaints"));
}

static void read_disruption(struct reader *reader, struct field budget)
{
    struct spec *spec = reader->spec;
    struct field body = field_key(reader, budget, "spec");
    spec->disruption_hash = budget.value != NULL ? json_hash(HASH_START, budget.value) : HASH_START;
    if (json_object_size(body.value) > 0)
        spec->disruption = DISRUPTION_USERS;
    else if (budget.value != NULL && !field_is_set(budget.value))
        spec->disruption = DISRUPTION_NONE;
    if (json_at(body.value, "minAvailable") != NULL && json_at(body.value, "maxUnavailable") != NULL)
        field_error(reader, body, "takes minAvailable or maxUnavailable, not both");
    if (spec->disruption == DISRUPTION_USERS && json_at(body.value, "selector") == NULL)
        field_warn(reader, field_key(reader, body, "selector"), "is missing, so the budget protects no pod");
}

static const char *print_without_groups(struct spec *spec, json_t *root)
{
    json_object_del(root, "nodeSets");
    json_object_del(root, "nodes");
    json_object_del(root, "setVmMaxMapCount");
    json_object_del(root, "featureFlags");
    json_object_del(json_object_get(root, "updateStrategy"), "groups");
    return json_print(&spec->arena, root);
}

static void read_resource(struct reader *reader, struct field resource)
{
    struct spec *spec = reader->spec;
    struct field root = field_key(reader, resource, "spec");
    check_metadata(reader, resource);
    annotations_read(reader, resource);
    if (root.value == NULL)
        field_error(reader, root, "is required");
    if (!field_expect(reader, root, SHAPE_OBJECT))
        return;

    field_expect_all(reader, root, spec_rules, COUNT_OF(spec_rules));
    scale_warn_of_dropped_fields(reader, resource);

    if (read_choice(reader, field_key(reader, root, "distribution"), "elasticsearch", "opensearch"))
        spec->distribution = DISTRIBUTION_OPENSEARCH;
    read_version(reader, field_key(reader, root, "version"));
    read_image(reader, field_key(reader, root, "image"));
    network_read(reader, root);
    access_read(reader, root);
    links_read(reader, root);
    read_policies(reader, root);
    read_disruption(reader, field_key(reader, root, "podDisruptionBudget"));
    if (cost_check(reader, resource))
        groups_read(reader, root);
    target_ports_fill(reader, root);
    EACH (group, spec->groups) {
        if (spec->hibernate && group->ephemeral && group->count > 0 && roles_keep_state(group->roles))
            field_error(reader, field_key(reader, root, "hibernate"),
                        "would lose the data of group %s, which is on no persistent volume", group->name);
    }
    backup_read(reader, resource);
    join_read(reader, root);
    unsupported_check(reader, resource);
    groups_set_revisions(spec, root.value);
    spec->json = print_without_groups(spec, root.value);
}

/* Reads the annotations, and finds the part to blame in the spec, which it neither copies nor changes. */
static void refuse_as_too_large(struct reader *reader, const json_t *selected)
{
    struct field resource = {json_pack("{so*}", "metadata", json_deep_copy(json_object_get(selected, "metadata"))), ""};
    drop_nulls(resource.value);
    annotations_read(reader, resource);
    json_object_set(resource.value, "spec", json_object_get(selected, "spec"));
    if (cost_check(reader, resource))
        field_error(reader, field_key(reader, resource, "spec"), "has more than %d values", SPEC_VALUES_MAX);
    json_decref(resource.value);
}

/* Only what is read, since status and managedFields can be large. */
static json_t *select_fields(const json_t *resource)
{
    static const char *const paths[] = {"metadata.name", "metadata.namespace", "metadata.labels",
                                        "metadata.annotations", "spec"};
    json_t *selected = json_object();
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        json_put(selected, paths[i], json_incref(json_at(resource, paths[i])));
    return selected;
}

struct spec *spec_read(const json_t *resource)
{
    return spec_read_at(resource, &(struct site){.unknown = true}, NULL);
}

struct spec *spec_read_at(const json_t *resource, const struct site *site, const char *last_trigger)
{
    struct arena arena = {.tight = true};
    struct spec *spec = arena_alloc(&arena, sizeof(*spec));
    *spec = (struct spec){.arena = arena, .valid = true, .keep_claims = true, .site = *site};
    spec->restart_trigger = arena_string(&spec->arena, last_trigger);
    struct reader reader = {.spec = spec};
    read_identity(spec, resource);

    int values = 0;
    json_t *selected = select_fields(resource);
    bool walkable = check_bounds(&reader, selected, NULL, 0, &values);
    if (walkable && values > SPEC_VALUES_MAX) {
        refuse_as_too_large(&reader, selected);
    } else if (walkable) {
        json_t *copy = json_deep_copy(selected);
        drop_nulls(copy);
        read_resource(&reader, (struct field){copy, ""});
        json_decref(copy);
    }
    json_decref(selected);
    arena_free(&reader.scratch);
    return spec;
}

void spec_free(struct spec *spec)
{
    if (spec == NULL)
        return;
    struct arena arena = spec->arena;
    arena_free(&arena);
}

/* A group's pod template. The shapes checked here are those that rendering relies on; the API server checks the rest.
 */
#include "crd/names.h"
#include "crd/parts.h"

static const struct shape_rule template_rules[] = {
    {"", SHAPE_OBJECT},
    {"metadata", SHAPE_OBJECT},
    {"metadata.labels", SHAPE_TEXT_MAP},
    {"metadata.annotations", SHAPE_TEXT_MAP},
    {"spec", SHAPE_OBJECT},
    {"spec.containers", SHAPE_KEYED_LIST},
    {"spec.initContainers", SHAPE_KEYED_LIST},
    {"spec.volumes", SHAPE_KEYED_LIST},
    {"spec.hostNetwork", SHAPE_BOOLEAN},
    {"spec.dnsPolicy", SHAPE_TEXT},
    {"spec.affinity", SHAPE_OBJECT},
    {"spec.securityContext", SHAPE_OBJECT},
    {"spec.nodeSelector", SHAPE_TEXT_MAP},
    {"spec.tolerations", SHAPE_OBJECT_LIST},
    {"spec.topologySpreadConstraints", SHAPE_OBJECT_LIST},
    {"spec.imagePullSecrets", SHAPE_OBJECT_LIST},
    {"spec.serviceAccountName", SHAPE_TEXT},
    {"spec.automountServiceAccountToken", SHAPE_BOOLEAN},
    {"spec.terminationGracePeriodSeconds", SHAPE_COUNT},
};

static const struct shape_rule container_rules[] = {
    {"image", SHAPE_TEXT},
    {"command", SHAPE_TEXT_LIST},
    {"args", SHAPE_TEXT_LIST},
    {"env", SHAPE_NAMED_LIST},
    {"env[].value", SHAPE_TEXT},
    {"env[].valueFrom", SHAPE_OBJECT},
    {"envFrom", SHAPE_OBJECT_LIST},
    {"ports", SHAPE_OBJECT_LIST},
    {"ports[].name", SHAPE_TEXT},
    {"ports[].containerPort", SHAPE_PORT},
    {"volumeMounts", SHAPE_NAMED_LIST},
    {"volumeMounts[].mountPath", SHAPE_NAME},
    {"volumeMounts[].subPath", SHAPE_TEXT},
    {"securityContext", SHAPE_OBJECT},
    {"lifecycle", SHAPE_OBJECT},
    {"readinessProbe", SHAPE_OBJECT},
    {"livenessProbe", SHAPE_OBJECT},
    {"startupProbe", SHAPE_OBJECT},
};

/* For a container and for a group. */
static const struct shape_rule resource_rules[] = {
    {"resources", SHAPE_OBJECT},
    {"resources.requests", SHAPE_OBJECT},
    {"resources.requests.*", SHAPE_QUANTITY},
    {"resources.limits", SHAPE_OBJECT},
    {"resources.limits.*", SHAPE_QUANTITY},
};

static void check_variable(struct reader *reader, struct field name, const void *context)
{
    (void)context;
    const char *why = config_refuse_variable(json_string_value(name.value));
    if (why != NULL)
        field_error(reader, name, "%s %s", json_string_value(name.value), why);
}

static void check_object_name(struct reader *reader, struct field name, const void *context)
{
    (void)context;
    if (json_is_string(name.value))
        field_check_dns_label(reader, name, json_string_value(name.value));
}

static void check_container(struct reader *outer, struct field container, const void *context)
{
    /* The paths of one container's fields are dropped before the next, since there may be thousands of containers. */
    struct reader own = {.spec = outer->spec};
    struct reader *reader = &own;
    field_expect_all(reader, container, container_rules, COUNT_OF(container_rules));
    field_expect_all(reader, container, resource_rules, COUNT_OF(resource_rules));
    check_object_name(reader, field_key(reader, container, "name"), context);
    if (text_equal(json_text_of(container.value, "name"), ENGINE_CONTAINER))
        field_each(reader, container, "env[].name", check_variable, NULL);
    arena_free(&own.scratch);
}

/* Init containers inherit the engine's image, and Drover knows those of its own sidecars. */
static void check_sidecar(struct reader *reader, struct field container, const void *context)
{
    (void)context;
    const char *name = json_text_of(container.value, "name");
    const struct spec *spec = reader->spec;
    bool ours = text_equal(name, ENGINE_CONTAINER) || (text_equal(name, RELOAD_CONTAINER) && spec->secure_settings) ||
                (text_equal(name, METRICS_CONTAINER) && link_is_set(&spec->monitors[MONITOR_METRICS])) ||
                (text_equal(name, LOGS_CONTAINER) && link_is_set(&spec->monitors[MONITOR_LOGS]));
    if (name != NULL && !ours && text_is_empty(json_text_of(container.value, "image")))
        field_error(reader, field_key(reader, container, "image"),
                    "is required, unless the container is the engine's, named " ENGINE_CONTAINER);
}

static void check_dns_policy(struct reader *reader, struct field template)
{
    struct field field = field_at(reader, template, "spec.dnsPolicy");
    const char *policy = json_string_value(field.value);
    if (text_equal(policy, "Default") ||
        (text_equal(policy, "ClusterFirst") && json_true_at(template.value, "spec.hostNetwork")))
        field_warn(reader, field,
                   "gives the pods their host's resolver, but nodes find their masters by the name of a Service. Leave "
                   "it out, unless that resolver knows the cluster's Services");
}

static json_t *make_engine_container(json_t *template)
{
    json_t *container = json_find(json_at(template, "spec.containers"), "name", ENGINE_CONTAINER);
    if (container != NULL)
        return container;
    if (!json_is_array(json_at(template, "spec.containers")))
        json_put(template, "spec.containers", json_array());
    container = json_pack("{ss}", "name", ENGINE_CONTAINER);
    json_array_append_new(json_at(template, "spec.containers"), container);
    return container;
}

static void fold_resources(struct reader *reader, struct field node_set, json_t *template, const char *path)
{
    const char *key;
    json_t *amount;
    struct field amounts = field_at(reader, node_set, path);
    if (json_object_size(amounts.value) == 0)
        return;
    json_t *target = json_make_path(make_engine_container(template), path);
    json_object_foreach (amounts.value, key, amount) {
        if (json_object_get(target, key) != NULL)
            field_warn(reader, field_key(reader, amounts, key), "is set in podTemplate too; this value wins");
        json_object_set(target, key, amount);
    }
}

static void drop_if_empty(json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    if (json_object_size(value) == 0 && json_array_size(value) == 0)
        json_object_del(object, key);
}

json_t *pod_read(struct reader *reader, struct field node_set)
{
    struct field field = field_key(reader, node_set, "podTemplate");
    field_expect_all(reader, field, template_rules, COUNT_OF(template_rules));
    field_each(reader, field, "spec.containers[]", check_container, NULL);
    field_each(reader, field, "spec.containers[]", check_sidecar, NULL);
    field_each(reader, field, "spec.initContainers[]", check_container, NULL);
    field_each(reader, field, "spec.volumes[].name", check_object_name, NULL);
    check_dns_policy(reader, field);
    field_expect_all(reader, node_set, resource_rules, COUNT_OF(resource_rules));

    json_t *template = json_make_path(node_set.value, "podTemplate");
    fold_resources(reader, node_set, template, "resources.requests");
    fold_resources(reader, node_set, template, "resources.limits");

    /* Go clients write these empty when they update a resource. That must restart nothing. */
    size_t index;
    json_t *container;
    json_array_foreach (json_at(template, "spec.containers"), index, container)
        drop_if_empty(container, "resources");
    json_array_foreach (json_at(template, "spec.initContainers"), index, container)
        drop_if_empty(container, "resources");
    drop_if_empty(json_object_get(template, "spec"), "containers");
    drop_if_empty(template, "spec");
    drop_if_empty(template, "metadata");
    return template;
}

bool group_mounts_file(const struct group *group, const char *directory, const char *file)
{
    size_t index;
    json_t *mount;
    bool found = false;
    struct arena arena = {0};
    const char *whole = CONCAT(&arena, directory, "/", file);
    json_t *template = json_reparse(group->pod_template);
    const json_t *engine = json_find(json_at(template, "spec.containers"), "name", ENGINE_CONTAINER);
    json_array_foreach (json_object_get(engine, "volumeMounts"), index, mount) {
        const char *path = path_clean(&arena, text_or(json_text_of(mount, "mountPath"), ""));
        found |= text_equal(path, directory) || text_equal(path, whole);
    }
    json_decref(template);
    arena_free(&arena);
    return found;
}

#include "crd/canonical.h"

#include "base/yaml_scalar.h"
#include "crd/env.h"
#include "crd/names.h"
#include "crd/quantity.h"

#include <stdlib.h>
#include <string.h>

#define IS_ONE_OF(text, list) is_one_of(text, list, COUNT_OF(list))

/* The values that a field has when it is left out. The parent is the key of the object or list that holds the field,
 * and NULL stands for any. The values of `securityContext` that could override the pod's are not here. */
static const struct {
    const char *key, *parent, *value;
} defaults[] = {
    {"automountServiceAccountToken", "spec", "false"}, /* Drover's */
    {"terminationGracePeriodSeconds", "spec", "180"},  /* Drover's */
    {"enableServiceLinks", "spec", "true"},
    {"hostIPC", "spec", "false"},
    {"hostNetwork", "spec", "false"},
    {"hostPID", "spec", "false"},
    {"hostUsers", "spec", "true"},
    {"restartPolicy", "spec", "Always"},
    {"schedulerName", "spec", "default-scheduler"},
    {"serviceAccountName", "spec", "default"},
    {"setHostnameAsFQDN", "spec", "false"},
    {"shareProcessNamespace", "spec", "false"},
    {"volumeMode", "spec", "Filesystem"},
    {"stdin", NULL, "false"},
    {"stdinOnce", NULL, "false"},
    {"tty", NULL, "false"},
    {"terminationMessagePath", NULL, "/dev/termination-log"},
    {"terminationMessagePolicy", NULL, "File"},
    {"protocol", "ports", "TCP"},
    {"hostPort", "ports", "0"},
    {"restartPolicy", "resizePolicy", "NotRequired"},
    {"initialDelaySeconds", NULL, "0"},
    {"timeoutSeconds", NULL, "1"},
    {"periodSeconds", NULL, "10"},
    {"successThreshold", NULL, "1"},
    {"failureThreshold", NULL, "3"},
    {"scheme", "httpGet", "HTTP"},
    {"path", "httpGet", "/"},
    {"apiVersion", "fieldRef", "v1"},
    {"divisor", "resourceFieldRef", "0"},
    {"divisor", "resourceFieldRef", "1"},
    {"optional", NULL, "false"},
    {"readOnly", NULL, "false"},
    {"defaultMode", NULL, "420"},
    {"mountPropagation", "volumeMounts", "None"},
    {"recursiveReadOnly", "volumeMounts", "Disabled"},
    {"expirationSeconds", "serviceAccountToken", "3600"},
    {"operator", "tolerations", "Equal"},
    {"nodeAffinityPolicy", "topologySpreadConstraints", "Honor"},
    {"nodeTaintsPolicy", "topologySpreadConstraints", "Ignore"},
    {"privileged", "securityContext", "false"},
    {"readOnlyRootFilesystem", "securityContext", "false"},
    {"procMount", "securityContext", "Default"},
    {"fsGroupChangePolicy", "securityContext", "Always"},
};

/* In these the keys are the user's, and an empty value is still a value. */
static const char *const free_form[] = {"labels",  "annotations", "nodeSelector",    "matchLabels",
                                        "options", "parameters",  "volumeAttributes"};

/* Other empty objects can mean something: a `labelSelector` then matches everything, and an `affinity` or a
 * `securityContext` turns Drover's default off. */
static const char *const void_if_empty[] = {
    "metadata",     "spec",      "labels",       "annotations",      "nodeSelector", "matchLabels",
    "lifecycle",    "dnsConfig", "nodeAffinity", "podAffinity",      "overhead",     "podAntiAffinity",
    "capabilities", "resources", "options",      "volumeAttributes",
};

static const char *const unordered[] = {
    "volumes",
    "volumeMounts",
    "volumeDevices",
    "ports",
    "tolerations",
    "imagePullSecrets",
    "topologySpreadConstraints",
    "requiredDuringSchedulingIgnoredDuringExecution",
    "preferredDuringSchedulingIgnoredDuringExecution",
    "nodeSelectorTerms",
    "matchExpressions",
    "matchFields",
    "matchLabelKeys",
    "mismatchLabelKeys",
    "values",
    "namespaces",
    "add",
    "drop",
    "supplementalGroups",
    "sysctls",
    "readinessGates",
    "schedulingGates",
    "resourceClaims",
    "claims",
    "resizePolicy",
    "items",
    "accessModes",
};

static bool is_one_of(const char *text, const char *const *list, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (text_equal(text, list[i]))
            return true;
    }
    return false;
}

static bool is_spelt(const json_t *value, const char *text)
{
    if (json_is_integer(value))
        return text_equal(decimal_format(json_integer_value(value)).text, text);
    if (json_is_boolean(value))
        return text_equal(json_is_true(value) ? "true" : "false", text);
    return text_equal(json_string_value(value), text);
}

static bool changes_nothing(const char *parent, const char *key, const json_t *value)
{
    if (json_is_array(value))
        return json_array_size(value) == 0;
    if (json_is_object(value))
        return json_object_size(value) == 0 && IS_ONE_OF(key, void_if_empty);
    if (is_spelt(value, ""))
        return !text_ends(key, "ClassName") || text_equal(key, "priorityClassName");
    for (size_t i = 0; i < COUNT_OF(defaults); i++) {
        if (text_equal(key, defaults[i].key) && text_equal(parent, text_or(defaults[i].parent, parent)) &&
            is_spelt(value, defaults[i].value))
            return true;
    }
    return false;
}

static bool is_quantity(const char *parent, const char *key)
{
    return text_equal(parent, "requests") || text_equal(parent, "limits") || text_equal(parent, "overhead") ||
           text_equal(key, "sizeLimit") || text_equal(key, "divisor");
}

/* Returns NULL for what is no quantity. Kubernetes keeps thousandths at the finest. */
static json_t *respell_quantity(const json_t *value)
{
    int64_t millis = 0;
    if (!quantity_parse_millis(json_is_number(value) ? yaml_scalar_number(value).text : json_string_value(value),
                               &millis))
        return NULL;
    if (millis % 1000 != 0)
        return json_sprintf("%sm", decimal_format(millis).text);
    struct arena arena = {.tight = true};
    json_t *text = json_string(quantity_format(&arena, millis / 1000));
    arena_free(&arena);
    return text;
}

static void sort_items(json_t *list)
{
    size_t count = json_array_size(list);
    if (count < 2)
        return;
    struct json_sort_key *keys = mem_alloc(count * sizeof(*keys));
    for (size_t i = 0; i < count; i++) {
        json_t *item = json_array_get(list, i);
        const char *name = text_or(json_text_of(item, "name"), text_or(json_string_value(item), ""));
        keys[i] = (struct json_sort_key){.name = name, .tiebreak = json_hash(HASH_START, item), .item = item};
    }
    json_sort(list, keys);
    free(keys);
}

static void simplify(const char *parent, json_t *value)
{
    const char *key;
    size_t index;
    void *next;
    json_t *item;
    if (IS_ONE_OF(parent, free_form))
        return;
    json_array_foreach (value, index, item) {
        simplify(parent, item);
        /* A volume that names no source is an emptyDir. */
        if (text_equal(parent, "volumes") && json_object_size(item) == 1)
            json_object_set_new(item, "emptyDir", json_object());
    }
    if (json_is_array(value) && IS_ONE_OF(parent, unordered))
        sort_items(value);
    else if (text_equal(parent, "env"))
        env_sort(value);
    json_object_foreach_safe (value, next, key, item) {
        json_t *quantity = is_quantity(parent, key) ? respell_quantity(item) : NULL;
        if (quantity != NULL) {
            json_object_set_new(value, key, quantity);
            item = quantity;
        }
        if (json_is_object(item) || json_is_array(item))
            simplify(key, item);
        if (changes_nothing(parent, key, item))
            json_object_del(value, key);
    }
}

/* Kubernetes requests what a container's limit says. `has_defaults` means that Drover fills the resources in, which an
 * empty `requests` or `limits` turns off. */
static void simplify_resources(json_t *container, bool has_defaults)
{
    const char *key;
    json_t *limit;
    json_t *resources = json_object_get(container, "resources");
    json_t *requests = json_object_get(resources, "requests");
    json_t *limits = json_object_get(resources, "limits");
    if (requests == NULL && limits == NULL)
        return;
    json_object_foreach (limits, key, limit) {
        if (json_equal(json_object_get(requests, key), limit))
            json_object_del(requests, key);
    }
    if (json_object_size(limits) == 0)
        json_object_del(resources, "limits");
    if (json_object_size(requests) == 0)
        json_object_del(resources, "requests");
    if (has_defaults && json_object_get(resources, "limits") == NULL && json_object_get(resources, "requests") == NULL)
        json_object_set_new(resources, "limits", json_object());
    if (json_object_size(resources) == 0)
        json_object_del(container, "resources");
}

static const char *usual_pull_policy(const char *image)
{
    const char *name = text_or(strrchr(image, '/'), image);
    const char *tag = name + strcspn(name, ":@");
    return *tag == '\0' || text_equal(tag, ":latest") || text_starts(tag, ":latest@") ? "Always" : "IfNotPresent";
}

static void drop_if(json_t *object, const char *key, const char *text)
{
    if (text_equal(json_text_of(object, key), text))
        json_object_del(object, key);
}

static bool is_drovers(const char *name)
{
    return text_equal(name, ENGINE_CONTAINER) || text_equal(name, RELOAD_CONTAINER) ||
           text_equal(name, METRICS_CONTAINER) || text_equal(name, LOGS_CONTAINER);
}

/* A container with no image may inherit the engine's, and its pull policy. */
static void simplify_containers(json_t *containers, bool init, const char *engine_policy)
{
    size_t index;
    json_t *container;
    json_array_foreach (containers, index, container) {
        const char *name = json_text_of(container, "name");
        const char *image = json_text_of(container, "image");
        simplify_resources(container, init || is_drovers(name));
        if (image != NULL && !text_equal(name, RELOAD_CONTAINER))
            drop_if(container, "imagePullPolicy", usual_pull_policy(image));
        else if (image == NULL && text_equal(engine_policy, "IfNotPresent"))
            drop_if(container, "imagePullPolicy", engine_policy);
    }
}

/* The kubelet starts containers in order, but waits for one only if it has a postStart hook. */
static void order_containers(json_t *pod)
{
    size_t index;
    json_t *container;
    json_t *containers = json_object_get(pod, "containers");
    json_array_foreach (containers, index, container) {
        if (json_at(container, "lifecycle.postStart") != NULL)
            return;
    }
    sort_items(containers);
    json_array_foreach (containers, index, container) {
        if (json_object_size(container) == 1 && text_equal(json_text_of(container, "name"), ENGINE_CONTAINER)) {
            json_array_remove(containers, index);
            break;
        }
    }
    if (json_array_size(containers) == 0)
        json_object_del(pod, "containers");
}

/* `serviceAccount` is the old name, which counts only while the new one is empty. */
static void rename_service_account(json_t *pod)
{
    json_t *old = json_object_get(pod, "serviceAccount");
    if (old != NULL && text_is_empty(json_text_of(pod, "serviceAccountName")))
        json_object_set(pod, "serviceAccountName", old);
    json_object_del(pod, "serviceAccount");
}

void canonical_template(json_t *template, const char *image)
{
    rename_service_account(json_object_get(template, "spec"));
    simplify("", template);
    json_t *pod = json_object_get(template, "spec");
    if (!json_true_at(pod, "hostNetwork"))
        drop_if(pod, "dnsPolicy", "ClusterFirst");

    json_t *engine = json_find(json_object_get(pod, "containers"), "name", ENGINE_CONTAINER);
    const char *usual = usual_pull_policy(text_or(json_text_of(engine, "image"), image));
    drop_if(engine, "imagePullPolicy", usual);
    const char *policy = text_or(json_text_of(engine, "imagePullPolicy"), usual);
    /* A policy that differs from the usual one must stay on the engine, and on whatever could inherit it. */
    policy = policy == usual ? usual : NULL;
    simplify_containers(json_object_get(pod, "initContainers"), true, policy);
    simplify_containers(json_object_get(pod, "containers"), false, policy);
    order_containers(pod);
    if (json_object_size(pod) == 0)
        json_object_del(template, "spec");
}

void canonical_config(json_t *config)
{
    const char *key;
    json_t *value;
    json_object_foreach (config, key, value) {
        const char *text = json_string_value(value);
        if (text == NULL)
            continue;
        json_int_t number = strtoll(text, NULL, 10);
        if (text_equal(text, "true") || text_equal(text, "false"))
            json_object_set_new(config, key, json_boolean(*text == 't'));
        else if (text_equal(text, decimal_format(number).text))
            json_object_set_new(config, key, json_integer(number));
    }
}

/* Kubernetes sends a Service's port to the same number on the pod unless `targetPort` says otherwise. Where nothing
 * would listen there, the port is aimed at the engine. */
#include "crd/names.h"
#include "crd/parts.h"

#include <stdlib.h>

static const struct {
    const char *path;
    int port;
    const char *names[2];
} services[] = {
    {"http.service.spec", 9200, {"https", "http"}},
    {"transport.service.spec", 9300, {"tls-transport", "transport"}},
    {"remoteClusterServer.service.spec", 9443, {"rcs", "remote-cluster"}},
};

struct pods {
    json_t *ports;  /* Its keys are the numbers that the engine or a container is known to listen on. */
    json_t *labels; /* Its keys are those of the templates' labels. */
    bool has_sidecar;
};

static void add_port(struct pods *pods, int64_t number)
{
    json_object_set_new(pods->ports, decimal_format(number).text, json_true());
}

static void add_containers(struct pods *pods, const json_t *containers, bool init)
{
    size_t index;
    json_t *container;
    json_array_foreach (containers, index, container) {
        size_t at;
        json_t *port;
        json_array_foreach (json_object_get(container, "ports"), at, port)
            add_port(pods, json_int_at(port, "containerPort", 0));
        pods->has_sidecar |= init ? json_object_get(container, "restartPolicy") != NULL
                                  : !text_equal(json_text_of(container, "name"), ENGINE_CONTAINER);
    }
}

/* A selector of the user's may pick other pods, such as those of a proxy. */
static bool selects_engines(const struct pods *pods, json_t *selector)
{
    const char *key;
    json_t *value;
    json_object_foreach (selector, key, value) {
        if (text_starts(key, API_GROUP "/") || text_starts(key, "drover.operator/") || text_equal(key, LABEL_TYPE) ||
            text_starts(key, "statefulset.kubernetes.io/") || json_object_get(pods->labels, key) != NULL)
            return true;
    }
    return json_object_size(selector) == 0;
}

static bool reaches_engine(const json_t *port, size_t service)
{
    const json_t *target = json_object_get(port, "targetPort");
    const char *name = json_string_value(target);
    int64_t number = field_is_set(target) ? json_integer_value(target) : json_int_at(port, "port", 0);
    return number == services[service].port || text_equal(name, services[service].names[0]) ||
           text_equal(name, services[service].names[1]);
}

/* A sidecar, or an agent in the engine's JVM, may listen on a port that it does not declare. If that is a proxy which
 * checks logins, aiming the port at the engine would let clients past it. */
static void aim_ports(struct reader *reader, const struct pods *pods, struct field ports, size_t service)
{
    size_t index;
    json_t *port;
    bool may_be_another = pods->has_sidecar;
    json_array_foreach (ports.value, index, port)
        may_be_another |= reaches_engine(port, service);
    json_array_foreach (ports.value, index, port) {
        if (field_is_set(json_object_get(port, "targetPort")) ||
            json_object_get(pods->ports, decimal_format(json_int_at(port, "port", 0)).text) != NULL)
            continue;
        if (may_be_another)
            field_warn(
                reader, field_item(reader, ports, index),
                "has no targetPort, and no container declares its port. To reach the engine, set targetPort to %d",
                services[service].port);
        else
            json_object_set_new(port, "targetPort", json_integer(services[service].port));
    }
}

static void add_configured_ports(const struct spec *spec, struct pods *pods)
{
    static const enum group_setting ports[] = {GROUP_READINESS_PORT, GROUP_TRANSPORT_PORT, GROUP_TRANSPORT_TCP_PORT,
                                               GROUP_DEFAULT_PROFILE_PORT, GROUP_REMOTE_CLUSTER_PORT};
    EACH (group, spec->groups) {
        for (size_t i = 0; i < COUNT_OF(ports); i++)
            add_port(pods, strtol(text_or(group->settings[ports[i]], "0"), NULL, 10));
    }
}

void target_ports_fill(struct reader *reader, struct field root)
{
    json_t *spec = root.value;
    struct pods pods = {json_object(), json_object(), false};
    size_t index;
    json_t *group;
    json_array_foreach (json_object_get(spec, json_at(spec, "nodeSets") != NULL ? "nodeSets" : "nodes"), index, group) {
        add_containers(&pods, json_at(group, "podTemplate.spec.containers"), false);
        add_containers(&pods, json_at(group, "podTemplate.spec.initContainers"), true);
        json_object_update(pods.labels, json_at(group, "podTemplate.metadata.labels"));
    }
    for (size_t i = 0; i < COUNT_OF(services); i++)
        add_port(&pods, services[i].port);
    add_configured_ports(reader->spec, &pods);
    for (size_t i = 0; i < COUNT_OF(services); i++) {
        struct field service = field_at(reader, root, services[i].path);
        if (json_object_get(service.value, "ports") == NULL ||
            !selects_engines(&pods, json_object_get(service.value, "selector")))
            continue;
        aim_ports(reader, &pods, field_key(reader, service, "ports"), i);
    }
    json_decref(pods.ports);
    json_decref(pods.labels);
}

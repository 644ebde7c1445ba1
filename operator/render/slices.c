#include "operator/render/slices.h"

#include "crd/names.h"
#include "operator/render/object.h"

#include <string.h>

/* This is the most that Kubernetes allows in one slice. */
enum { ENDPOINTS_MAX = 1000 };

static const char *const suffixes[FORWARDED_COUNT] = {SUFFIX_HTTP_SERVICE, SUFFIX_TRANSPORT_SERVICE,
                                                      SUFFIX_DISCOVERY_SERVICE};

const char *slices_name(struct arena *arena, const char *source, enum forwarded which)
{
    return CONCAT(arena, name_of(arena, source, suffixes[which]), MOVED_SLICE_SUFFIX);
}

const char *slices_path(struct arena *arena, const char *namespace, const char *name)
{
    return CONCAT(arena, "/apis/discovery.k8s.io/v1/namespaces/", namespace, "/endpointslices/", name);
}

/* Returns the pod template of each group, by the group's name. */
static json_t *templates_of(const struct spec *spec)
{
    json_t *templates = json_object();
    EACH (group, spec->groups)
        json_object_set_new(templates, group->name, json_reparse(group->pod_template));
    return templates;
}

/* Returns 0 if no container has a port of this name. */
static int64_t named_port(json_t *templates, const char *name)
{
    static const char *const lists[] = {"spec.containers", "spec.initContainers"};
    const char *group;
    json_t *template;
    json_object_foreach (templates, group, template) {
        for (size_t list = 0; list < COUNT_OF(lists); list++) {
            size_t index;
            json_t *container;
            json_array_foreach (json_at(template, lists[list]), index, container) {
                const json_t *port = json_find(json_object_get(container, "ports"), "name", name);
                if (port != NULL)
                    return json_int_at(port, "containerPort", 0);
            }
        }
    }
    if (text_equal(name, "https") || text_equal(name, "http"))
        return PORT_HTTP;
    return text_equal(name, "transport") ? PORT_TRANSPORT : 0;
}

/* Kubernetes matches a slice's ports to a Service's by name. */
static json_t *ports_of(const json_t *service, json_t *templates)
{
    json_t *ports = json_array();
    size_t index;
    json_t *port;
    json_array_foreach (json_at(service, "spec.ports"), index, port) {
        const char *name = json_text_of(port, "targetPort");
        int64_t number =
            name != NULL ? named_port(templates, name) : json_int_at(port, "targetPort", json_int_at(port, "port", 0));
        if (number != 0)
            json_array_append_new(ports, json_pack("{ss sI ss}", "name", text_or(json_text_of(port, "name"), ""),
                                                   "port", (json_int_t)number, "protocol",
                                                   text_or(json_text_of(port, "protocol"), "TCP")));
    }
    return ports;
}

static bool has_label(const json_t *template, const char *key, const json_t *value)
{
    return json_equal(json_object_get(json_at(template, "metadata.labels"), key), value);
}

static bool any_has_label(json_t *templates, const char *key, const json_t *value)
{
    const char *group;
    json_t *template;
    json_object_foreach (templates, group, template) {
        if (has_label(template, key, value))
            return true;
    }
    return false;
}

/* Labels that name the old resource or its sets are left out of the comparison, and so are those of its templates
 * that the target has dropped. Any other label is for pods of the user's, such as a proxy, which must not be bypassed.
 */
static bool is_selected(const struct endpoint *pod, json_t *selector, json_t *old_templates, json_t *new_templates)
{
    bool matches = true;
    const char *key;
    json_t *value;
    json_object_foreach (selector, key, value) {
        unsigned role = text_starts(key, LABEL_ROLE_PREFIX) ? role_parse(key + strlen(LABEL_ROLE_PREFIX)) : 0;
        if (role != 0)
            matches &= text_equal(json_string_value(value), (pod->roles & role) != 0 ? "true" : "false");
        else if (!text_starts(key, API_GROUP "/") && !text_starts(key, "drover.operator/") &&
                 !text_starts(key, "statefulset.kubernetes.io/") && !text_equal(key, LABEL_TYPE))
            matches &= any_has_label(old_templates, key, value) &&
                       (!any_has_label(new_templates, key, value) ||
                        has_label(json_object_get(new_templates, text_or(pod->group, "")), key, value));
    }
    return matches;
}

json_t *slices_render(const struct spec *source, const char *uid, enum forwarded which, const struct spec *target,
                      const endpoint_list *pods)
{
    struct arena arena = {0};
    const char *name = name_of(&arena, source->name, suffixes[which]);
    json_t *services = render_services(source, &(set_names){0});
    json_t *old_templates = templates_of(source);
    json_t *new_templates = source->groups.count > 0 ? templates_of(target) : NULL;
    json_t *service = NULL;
    for (size_t i = 0; !text_equal(json_text_at(service, "metadata.name"), name) && i < json_array_size(services); i++)
        service = json_array_get(services, i);
    json_t *ports = ports_of(service, old_templates);
    json_t *endpoints = json_array();
    EACH (pod, *pods) {
        if (json_array_size(endpoints) < ENDPOINTS_MAX &&
            is_selected(pod, json_at(service, "spec.selector"), old_templates, new_templates))
            json_array_append_new(endpoints, json_pack("{s[s] ss* s{sb}}", "addresses", pod->address, "nodeName",
                                                       pod->host, "conditions", "ready", true));
    }
    json_decref(old_templates);
    json_decref(new_templates);
    json_t *slice = json_pack(
        "{ss ss s{ss ss s{ss ss} s[{ss ss ss ss}]} ss so so}", "apiVersion", "discovery.k8s.io/v1", "kind",
        "EndpointSlice", "metadata", "name", slices_name(&arena, source->name, which), "namespace", source->namespace,
        "labels", "kubernetes.io/service-name", name, "endpointslice.kubernetes.io/managed-by", "drover.operator",
        "ownerReferences", "apiVersion", API_VERSION, "kind", "Elasticsearch", "name", source->name, "uid", uid,
        "addressType", source->site.ipv6 ? "IPv6" : "IPv4", "ports", ports, "endpoints", endpoints);
    json_decref(services);
    arena_free(&arena);
    return slice;
}

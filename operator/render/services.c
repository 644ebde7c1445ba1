#include "operator/render/merge.h"
#include "operator/render/object.h"

static json_t *one_port(const char *name, int number)
{
    return json_pack("[{ss si si}]", "name", name, "port", number, "targetPort", number);
}

/* Takes over the reference to ports. `template` is the user's, or NULL. */
static json_t *service_new(const struct spec *spec, const char *name, const struct set_name *set,
                           const json_t *template, json_t *ports)
{
    json_t *service = render_object_new(spec, "Service", name, set);
    render_object_take_metadata(service, template);

    json_put(service, "spec", json_deep_copy(json_at(template, "spec")));
    json_t *body = json_make_path(service, "spec");
    if (json_object_size(json_object_get(body, "selector")) == 0)
        json_put(body, "selector", render_object_selector(spec, set != NULL ? set->set : NULL));
    if (json_array_size(json_object_get(body, "ports")) == 0)
        json_object_set(body, "ports", ports);
    merge_port_protocols(json_object_get(body, "ports"));
    json_decref(ports);
    return service;
}

/* Nodes must reach each other before any of them can be ready. */
static json_t *for_peers(json_t *service)
{
    json_t *body = json_object_get(service, "spec");
    if (json_object_get(body, "type") == NULL && json_object_get(body, "clusterIP") == NULL)
        json_put(body, "clusterIP", json_string("None"));
    merge_default(body, "publishNotReadyAddresses", json_true());
    return service;
}

static json_t *http_service(const struct spec *spec, const char *name, const struct set_name *set,
                            const json_t *template)
{
    return service_new(spec, name, set, template, one_port(render_object_scheme(spec), PORT_HTTP));
}

static json_t *transport_service(const struct spec *spec, const char *name, const json_t *template)
{
    return for_peers(service_new(spec, name, NULL, template, one_port("tls-transport", PORT_TRANSPORT)));
}

static json_t *discovery_service(const struct spec *spec, const char *name)
{
    json_t *service = transport_service(spec, name, NULL);
    json_object_set_new(json_at(service, "spec.selector"), LABEL_ROLE_PREFIX "master", json_string("true"));
    return service;
}

json_t *render_services(const struct spec *spec, const set_names *sets)
{
    struct arena arena = {0};
    json_t *user = json_reparse(spec->json);
    json_t *services = json_pack(
        "[oooo]",
        http_service(spec, name_of(&arena, spec->name, SUFFIX_HTTP_SERVICE), NULL, json_at(user, "http.service")),
        http_service(spec, name_of(&arena, spec->name, SUFFIX_INTERNAL_HTTP_SERVICE), NULL, NULL),
        transport_service(spec, name_of(&arena, spec->name, SUFFIX_TRANSPORT_SERVICE),
                          json_at(user, "transport.service")),
        discovery_service(spec, name_of(&arena, spec->name, SUFFIX_DISCOVERY_SERVICE)));
    if (spec->remote_server)
        json_array_append_new(services, for_peers(service_new(spec, name_of(&arena, spec->name, SUFFIX_REMOTE_SERVICE),
                                                              NULL, json_at(user, "remoteClusterServer.service"),
                                                              one_port("rcs", PORT_REMOTE))));
    EACH (set, *sets)
        json_array_append_new(services, for_peers(http_service(spec, set->set, set, NULL)));
    json_decref(user);
    arena_free(&arena);
    return services;
}

/* spec.remoteClusters and spec.monitoring: the other clusters that this one talks to. */
#include "crd/names.h"
#include "crd/parts.h"

#include <string.h>

static const struct shape_rule rules[] = {
    {"remoteClusters", SHAPE_KEYED_LIST},
    {"remoteClusters[].elasticsearchRef", SHAPE_OBJECT},
    {"monitoring", SHAPE_OBJECT},
    {"monitoring.*", SHAPE_OBJECT},
    {"monitoring.*.elasticsearchRefs", SHAPE_OBJECT_LIST},
};

static const char *read_label(struct reader *reader, struct field field, const char *fallback)
{
    if (!field_expect(reader, field, SHAPE_TEXT) || !field_is_set(field.value))
        return fallback;
    field_check_dns_label(reader, field, json_string_value(field.value));
    return arena_string(&reader->spec->arena, json_string_value(field.value));
}

/* `service` is the suffix of the other cluster's usual Service for this purpose. */
static struct link read_link(struct reader *reader, struct field field, const char *service)
{
    struct spec *spec = reader->spec;
    struct arena *arena = &spec->arena;
    struct field namespace = field_key(reader, field, "namespace");
    struct link link = {.name = read_label(reader, field_key(reader, field, "name"), NULL)};
    if (link.name == NULL)
        return link;
    link.namespace = read_label(reader, namespace, spec->namespace);
    if (spec->site.same_namespace_links && !text_equal(link.namespace, spec->namespace))
        field_error(reader, namespace, "must be this resource's own, because Drover runs with --same-namespace-refs");
    const char *host = read_label(reader, field_key(reader, field, "serviceName"), name_of(arena, link.name, service));
    link.host = arena_printf(arena, "%s.%s.svc", host, link.namespace);
    link.credential = name_of_credential(arena, link.name, service, spec->namespace, spec->name);
    reference_add(reader, field, (struct reference){link.namespace, link.credential, .host = link.name});
    reference_add(
        reader, field,
        (struct reference){link.namespace, name_of(arena, link.name, SUFFIX_TRANSPORT_PUBLIC), .host = link.name});
    return link;
}

static void read_remote(struct reader *reader, struct field field, const void *context)
{
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_";
    (void)context;
    struct spec *spec = reader->spec;
    struct field name = field_key(reader, field, "name");
    struct field target = field_key(reader, field, "elasticsearchRef");
    const char *alias = text_or(json_string_value(name.value), "");
    if (alias[strspn(alias, allowed)] != '\0')
        field_error(reader, name, "must be letters, digits, dashes and underscores");
    /* Mutual trust would grant more than the key was meant to. */
    if (json_object_get(field.value, "apiKey") != NULL) {
        spec->remote_api_keys = true;
        field_warn(reader, field_key(reader, field, "apiKey"),
                   "is not supported, so this remote cluster is left as it is. Create the key yourself, and give it "
                   "to this cluster through secureSettings");
        return;
    }
    struct link link = read_link(reader, target, SUFFIX_TRANSPORT_SERVICE);
    if (link.name == NULL) {
        field_warn(reader, field, "has no effect without elasticsearchRef.name");
        return;
    }
    if (spec->distribution == DISTRIBUTION_OPENSEARCH && spec->security)
        field_warn(reader, field,
                   "connects only once each cluster lists the other's nodes in plugins.security.nodes_dn");
    *LIST_ADD(&spec->arena, spec->remotes) =
        (struct remote){arena_string(&spec->arena, alias), arena_printf(&spec->arena, "%s:9300", link.host), link};
}

static struct link read_monitor(struct reader *reader, struct field list)
{
    struct spec *spec = reader->spec;
    if (json_array_size(list.value) == 0)
        return (struct link){0};
    field_needs_elasticsearch(reader, list, 7, 14);
    if (json_array_size(list.value) > 1)
        field_error(reader, list, "may name one cluster at most");
    struct field field = field_item(reader, list, 0);
    struct link link = read_link(reader, field, SUFFIX_HTTP_SERVICE);
    link.secret = reference_read(reader, field_key(reader, field, "secretName"), false);
    if ((link.name != NULL) == (link.secret != NULL))
        field_error(reader, field, "needs either name or secretName");
    else if (link.name != NULL)
        reference_add(reader, field,
                      (struct reference){link.namespace, name_of(&spec->arena, link.name, SUFFIX_HTTP_PUBLIC),
                                         .host = link.name});
    return link;
}

void links_read(struct reader *reader, struct field root)
{
    struct link *monitors = reader->spec->monitors;
    field_expect_all(reader, root, rules, COUNT_OF(rules));
    field_each(reader, root, "remoteClusters[]", read_remote, NULL);
    monitors[MONITOR_METRICS] = read_monitor(reader, field_at(reader, root, "monitoring.metrics.elasticsearchRefs"));
    monitors[MONITOR_LOGS] = read_monitor(reader, field_at(reader, root, "monitoring.logs.elasticsearchRefs"));
}

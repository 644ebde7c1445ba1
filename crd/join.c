/* spec.join and the annotation move-to: the two sides of a move. */
#include "crd/names.h"
#include "crd/parts.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { SEEDS_MAX = 16 };

static const struct shape_rule rules[] = {
    {"join", SHAPE_OBJECT},
    {"join.clusterRef", SHAPE_OBJECT},
    {"join.clusterRef.name", SHAPE_NAME},
    {"join.clusterRef.namespace", SHAPE_TEXT},
    {"join.seeds", SHAPE_TEXT_LIST},
    {"join.keepOrdinals", SHAPE_BOOLEAN},
};

static const char *other_resource(struct reader *reader, struct field field, const char *namespace, const char *name)
{
    struct spec *spec = reader->spec;
    if (text_equal(namespace, spec->namespace) && text_equal(name, spec->name))
        field_error(reader, field, "names this resource itself");
    if (spec->site.same_namespace_links && !text_equal(namespace, spec->namespace))
        field_error(reader, field,
                    "must name this resource's namespace, because Drover runs with --same-namespace-refs");
    return CONCAT(&spec->arena, namespace, "/", name);
}

static char *trimmed(struct arena *arena, const char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    return arena_copy(arena, text, length);
}

void join_read_consent(struct reader *reader, struct field annotation)
{
    char *name = trimmed(&reader->scratch, text_or(json_string_value(annotation.value), ""));
    if (*name == '\0')
        return;
    const char *namespace = strsep(&name, "/");
    if (name == NULL && text_equal(namespace, MOVE_EXTERNAL))
        reader->spec->move_to = MOVE_EXTERNAL;
    else if (name != NULL && field_is_dns_label(namespace) && field_is_dns_label(name))
        reader->spec->move_to = other_resource(reader, annotation, namespace, name);
    else
        field_error(reader, annotation, "must be NAMESPACE/NAME of the resource that takes over, or " MOVE_EXTERNAL);
}

const char *seed_host(struct arena *arena, const char *seed)
{
    bool bracketed = *seed == '[';
    size_t length = strcspn(seed + bracketed, bracketed ? "]" : ":");
    char *host = arena_copy(arena, seed + bracketed, length);
    const char *rest = seed + bracketed + length;
    if (bracketed && (*rest++ != ']' || inet_pton(AF_INET6, host, &(struct in6_addr){0}) != 1))
        return NULL;
    for (char *c = host; *c != '\0'; c++)
        *c = (char)tolower((unsigned char)*c);
    const char *name = arena_copy(arena, host, length - text_ends(host, "."));
    char *end = NULL;
    long port = *rest == ':' && isdigit((unsigned char)rest[1]) ? strtol(rest + 1, &end, 10) : 0;
    bool has_sound_port = *rest == '\0' || (port > 0 && port <= UINT16_MAX && *end == '\0');
    return has_sound_port && (bracketed || field_is_dns_name(name)) ? host : NULL;
}

static void read_seeds(struct reader *reader, struct field list, struct join_spec *join)
{
    struct arena *arena = &reader->spec->arena;
    if (json_array_size(list.value) > SEEDS_MAX)
        field_error(reader, list, "may have %d entries at most", SEEDS_MAX);
    for (size_t i = 0; i < json_array_size(list.value) && i < SEEDS_MAX; i++) {
        struct field item = field_item(reader, list, i);
        const char *seed = trimmed(arena, text_or(json_string_value(item.value), ""));
        if (seed_host(&reader->scratch, seed) == NULL)
            field_error(reader, item,
                        "must be HOST or HOST:PORT of the nodes' transport port, such as "
                        "elasticsearch-master-headless.search.svc. An IPv6 address goes in brackets");
        names_add(arena, &join->seeds, seed);
    }
}

static void read_source(struct reader *reader, struct field reference, struct join_spec *join)
{
    struct field name = field_key(reader, reference, "name");
    struct field namespace = field_key(reader, reference, "namespace");
    if (!json_is_string(name.value))
        return;
    field_check_dns_label(reader, name, json_string_value(name.value));
    bool has_namespace = json_string_length(namespace.value) > 0;
    if (has_namespace)
        field_check_dns_label(reader, namespace, json_string_value(namespace.value));
    join->source = other_resource(
        reader, reference, has_namespace ? json_string_value(namespace.value) : text_or(reader->spec->namespace, ""),
        json_string_value(name.value));
}

static void read_join(struct reader *reader, struct field root, struct field field)
{
    struct spec *spec = reader->spec;
    struct join_spec *join = arena_alloc(&spec->arena, sizeof(*join));
    struct field reference = field_key(reader, field, "clusterRef");
    struct field secret = field_key(reader, field, "secretName");
    struct field ordinals = field_key(reader, field, "keepOrdinals");
    read_source(reader, reference, join);
    read_seeds(reader, field_key(reader, field, "seeds"), join);
    join->secret = reference_read(reader, secret, false);
    join->keeps_ordinals = json_is_true(ordinals.value);
    join->has_own_image = field_is_set(json_object_get(root.value, "image"));
    spec->join = join;

    if ((reference.value != NULL) == (join->seeds.count > 0))
        field_error(reader, field, "needs either clusterRef or seeds");
    if (join->seeds.count > 0 && spec->security && join->secret == NULL)
        field_error(reader, secret,
                    "is required with seeds, unless security is off. It names a Secret with the "
                    "cluster's password and ca.crt");
    if (join->secret != NULL && (join->source != NULL || !spec->security))
        field_warn(reader, secret, "has no effect with clusterRef, or with security off");
    if (spec->restore != NULL)
        field_error(reader, field, "cannot be combined with spec.restore, which fills a new cluster");
    if (spec->distribution == DISTRIBUTION_ELASTICSEARCH && spec->version.major != 0 &&
        !version_at_least(spec->version, 7, 8))
        field_error(reader, field,
                    "needs Elasticsearch 7.8 or later, or OpenSearch. Upgrade the cluster where it is first");
    if (join->keeps_ordinals && spec->max_unavailable == 0)
        field_error(reader, ordinals,
                    "needs a maxUnavailable of 1 or more, because each old pod goes before its successor comes");
    if (join->keeps_ordinals)
        spec->max_surge = 0;
    if (join->seeds.count > 0 && json_at(root.value, "updateStrategy.maxConcurrentDrains") == NULL)
        spec->max_drains = 1;
}

void join_read(struct reader *reader, struct field root)
{
    struct spec *spec = reader->spec;
    struct field field = field_key(reader, root, "join");
    field_expect_all(reader, root, rules, COUNT_OF(rules));
    if (json_is_object(field.value))
        read_join(reader, root, field);
    spec->has_own_http_certificate = field_is_set(json_at(root.value, "http.tls.certificate.secretName"));
    spec->has_own_transport_ca = field_is_set(json_at(root.value, "transport.tls.certificate.secretName"));
    spec->has_auth =
        json_array_size(json_at(root.value, "auth.fileRealm")) + json_array_size(json_at(root.value, "auth.roles")) > 0;
    spec->has_secure_settings = json_array_size(json_at(root.value, "secureSettings")) > 0;
    spec->asks_to_delete_claims = !spec->keep_claims;
}

/* The cluster's ports: their Services and their TLS. */
#include "crd/parts.h"

#include <arpa/inet.h>
#include <ctype.h>

static const struct shape_rule rules[] = {
    {"http", SHAPE_OBJECT},
    {"http.tls", SHAPE_OBJECT},
    {"http.tls.certificate", SHAPE_OBJECT},
    {"http.tls.certificate.secretName", SHAPE_TEXT},
    {"http.tls.client", SHAPE_OBJECT},
    {"http.tls.client.authentication", SHAPE_BOOLEAN},
    {"http.tls.selfSignedCertificate", SHAPE_OBJECT},
    {"http.tls.selfSignedCertificate.disabled", SHAPE_BOOLEAN},
    {"http.tls.selfSignedCertificate.subjectAltNames", SHAPE_OBJECT_LIST},
    {"transport", SHAPE_OBJECT},
    {"transport.tls", SHAPE_OBJECT},
    {"remoteClusterServer", SHAPE_OBJECT},
    {"remoteClusterServer.enabled", SHAPE_BOOLEAN},
    {"transport.tls.certificate", SHAPE_OBJECT},
    {"transport.tls.certificateAuthorities", SHAPE_OBJECT},
    {"transport.tls.otherNameSuffix", SHAPE_TEXT},
    {"transport.tls.subjectAltNames", SHAPE_OBJECT_LIST},
};

static const struct shape_rule service_rules[] = {
    {"", SHAPE_OBJECT},
    {"metadata", SHAPE_OBJECT},
    {"metadata.labels", SHAPE_TEXT_MAP},
    {"metadata.annotations", SHAPE_TEXT_MAP},
    {"spec", SHAPE_OBJECT},
    {"spec.type", SHAPE_TEXT},
    {"spec.clusterIP", SHAPE_TEXT},
    {"spec.loadBalancerIP", SHAPE_TEXT},
    {"spec.externalIPs", SHAPE_TEXT_LIST},
    {"spec.selector", SHAPE_TEXT_MAP},
    {"spec.ports", SHAPE_OBJECT_LIST},
    {"spec.ports[].name", SHAPE_TEXT},
    {"spec.ports[].port", SHAPE_PORT},
    {"spec.ports[].nodePort", SHAPE_COUNT},
};

static bool is_host_pattern(struct reader *reader, const char *text)
{
    char *host = arena_string(&reader->scratch, text_starts(text, "*.") ? text + 2 : text);
    for (char *c = host; *c != '\0'; c++)
        *c = (char)(*c == '_' ? 'x' : tolower((unsigned char)*c));
    return field_is_dns_name(host);
}

static void check_alt_name(struct reader *reader, struct field entry, const void *context)
{
    (void)context;
    struct in6_addr address;
    struct field ip = field_key(reader, entry, "ip");
    struct field dns = field_key(reader, entry, "dns");
    if (field_expect(reader, ip, SHAPE_TEXT) && field_is_set(ip.value) &&
        inet_pton(AF_INET, json_string_value(ip.value), &address) != 1 &&
        inet_pton(AF_INET6, json_string_value(ip.value), &address) != 1)
        field_error(reader, ip, "must be an IPv4 or IPv6 address");
    if (field_expect(reader, dns, SHAPE_TEXT) && field_is_set(dns.value) &&
        !is_host_pattern(reader, json_string_value(dns.value)))
        field_error(reader, dns, "must be a host name, such as search.example.com or *.example.com");
}

static void check_service(struct reader *reader, struct field service)
{
    field_expect_all(reader, service, service_rules, COUNT_OF(service_rules));
    struct field type = field_at(reader, service, "spec.type");
    const char *text = json_string_value(type.value);
    if (!text_is_empty(text) && !text_equal(text, "ClusterIP") && !text_equal(text, "NodePort") &&
        !text_equal(text, "LoadBalancer"))
        field_error(reader, type, "must be ClusterIP, NodePort or LoadBalancer");
    struct field address = field_at(reader, service, "spec.clusterIP");
    if (text_equal(json_string_value(address.value), "None") && !text_is_empty(text) && !text_equal(text, "ClusterIP"))
        field_error(reader, address, "cannot be None with the type %.20s", text);
}

static void read_tls(struct reader *reader, struct field root)
{
    static const char *const needs_security[] = {"http.tls.certificate",
                                                 "http.tls.selfSignedCertificate.subjectAltNames", "transport.tls"};
    struct spec *spec = reader->spec;
    field_each(reader, root, "http.tls.selfSignedCertificate.subjectAltNames[]", check_alt_name, NULL);
    field_each(reader, root, "transport.tls.subjectAltNames[]", check_alt_name, NULL);
    struct field suffix = field_at(reader, root, "transport.tls.otherNameSuffix");
    if (field_is_set(suffix.value) && !field_is_dns_name(json_string_value(suffix.value)))
        field_error(reader, suffix, "must be a domain, such as node.search.example.com");
    if (!spec->security) {
        for (size_t i = 0; i < COUNT_OF(needs_security); i++)
            field_warn_if_set(reader, field_at(reader, root, needs_security[i]), NO_SECURITY);
        return;
    }
    reference_read(reader, field_at(reader, root, "http.tls.certificate.secretName"), false);
    reference_read(reader, field_at(reader, root, "transport.tls.certificate.secretName"), false);
    reference_read(reader, field_at(reader, root, "transport.tls.certificateAuthorities.configMapName"), true);
    field_warn_if_set(reader, field_at(reader, root, "transport.tls.selfSignedCertificates.disabled"),
                      "Drover's certificates are still issued, and unused where the group's config names yours");
}

void network_read(struct reader *reader, struct field root)
{
    struct spec *spec = reader->spec;
    field_expect_all(reader, root, rules, COUNT_OF(rules));
    spec->security = !json_is_false(json_at(root.value, "security.enabled"));
    spec->http_tls = spec->security && (!json_true_at(root.value, "http.tls.selfSignedCertificate.disabled") ||
                                        field_is_set(json_at(root.value, "http.tls.certificate.secretName")));
    read_tls(reader, root);

    struct field clients = field_at(reader, root, "http.tls.client.authentication");
    spec->client_certificates = json_is_true(clients.value);
    if (spec->client_certificates && !spec->http_tls)
        field_error(reader, clients, "needs TLS on HTTP");
    field_needs_elasticsearch(reader, clients, 6, 8);

    struct field server = field_at(reader, root, "remoteClusterServer.enabled");
    spec->remote_server = json_is_true(server.value);
    if (spec->remote_server && !spec->security)
        field_error(reader, server, "needs spec.security.enabled");
    field_needs_elasticsearch(reader, server, 8, 10);

    check_service(reader, field_at(reader, root, "http.service"));
    check_service(reader, field_at(reader, root, "transport.service"));
    check_service(reader, field_at(reader, root, "remoteClusterServer.service"));
}

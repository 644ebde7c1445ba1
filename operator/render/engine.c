#include "operator/render/engine.h"

#define ELASTICSEARCH_HOME "/usr/share/elasticsearch"
#define HTTP_CERTS ELASTICSEARCH_HOME "/config/" DIRECTORY_HTTP_CERTS
#define TRANSPORT_CERTS ELASTICSEARCH_HOME "/config/" DIRECTORY_TRANSPORT_CERTS

struct engine_layout engine_layout_of(const struct spec *spec)
{
    return (struct engine_layout){
        .home = ELASTICSEARCH_HOME,
        .settings_file = "elasticsearch.yml",
        .jvm_property_prefix = "es",
        .seed_hosts_setting = "discovery.seed_hosts",
        .initial_masters_setting = "cluster.initial_master_nodes",
        .readiness_port = version_at_least(spec->version, 8, 2),
        .starts_unrooted = version_at_least(spec->version, 8, 0),
        .has_numeric_user = version_at_least(spec->version, 8, 8),
    };
}

static void set(json_t *settings, const char *key, json_t *value)
{
    json_object_set_new(settings, key, value);
}

void engine_add_security_settings(const struct spec *spec, json_t *settings)
{
    set(settings, "xpack.security.enabled", json_boolean(spec->security));
    if (!spec->security)
        return;
    set(settings, "xpack.security.authc.reserved_realm.enabled", json_false());
    set(settings, "xpack.security.authc.realms.file.file1.order", json_integer(-100));
    set(settings, "xpack.security.authc.realms.native.native1.order", json_integer(-99));

    set(settings, "xpack.security.transport.ssl.enabled", json_true());
    set(settings, "xpack.security.transport.ssl.verification_mode", json_string("certificate"));
    set(settings, "xpack.security.transport.ssl.key", json_string(TRANSPORT_CERTS "/tls.key"));
    set(settings, "xpack.security.transport.ssl.certificate", json_string(TRANSPORT_CERTS "/tls.crt"));
    set(settings, "xpack.security.transport.ssl.certificate_authorities", json_pack("[s]", TRANSPORT_CERTS "/ca.crt"));

    set(settings, "xpack.security.http.ssl.enabled", json_boolean(spec->http_tls));
    if (!spec->http_tls)
        return;
    set(settings, "xpack.security.http.ssl.key", json_string(HTTP_CERTS "/tls.key"));
    set(settings, "xpack.security.http.ssl.certificate", json_string(HTTP_CERTS "/tls.crt"));
    set(settings, "xpack.security.http.ssl.certificate_authorities", json_pack("[s]", HTTP_CERTS "/ca.crt"));
}

#include "operator/render/engine.h"

#include "crd/names.h"
#include "operator/render/opensearch.h"

#define OPENSEARCH_HOME "/usr/share/opensearch"
#define ELASTICSEARCH_HOME "/usr/share/elasticsearch"
#define HTTP_CERTS ELASTICSEARCH_HOME "/config/" DIRECTORY_HTTP_CERTS
#define TRANSPORT_CERTS ELASTICSEARCH_HOME "/config/" DIRECTORY_TRANSPORT_CERTS

static struct startup_setting initial_masters(const char *name)
{
    return (struct startup_setting){name, "INITIAL_MASTER_NODES", STARTUP_INITIAL_MASTERS};
}

/* Up to 8.6 the port is on the loopback address only. In later releases it can stay closed on a healthy node, after a
 * quick join or a restore of the global state. */
static bool has_sound_readiness_port(struct version version)
{
    return version.major == 8 ? version_compare(version, (struct version){8, 19, 21}) >= 0
                              : version_at_least(version, 9, 3);
}

static struct engine_layout elasticsearch_layout(struct version version)
{
    struct engine_layout layout = {
        .home = ELASTICSEARCH_HOME,
        .settings_file = "elasticsearch.yml",
        .users_directory = MOUNTS "/xpack-file-realm",
        .jvm_property_prefix = "es",
        .keystore_tool = "elasticsearch-keystore",
        .seed_hosts_setting = "discovery.seed_hosts",
        .election = initial_masters("cluster.initial_master_nodes"),
        .readiness_port = version_at_least(version, 8, 2),
        .probes_port = has_sound_readiness_port(version),
        .starts_unrooted = version_at_least(version, 8, 0),
        .has_numeric_user = version_at_least(version, 8, 8),
    };
    if (version_is_zen1(DISTRIBUTION_ELASTICSEARCH, version)) {
        layout.seed_hosts_setting = "discovery.zen.ping.unicast.hosts";
        layout.election = (struct startup_setting){"discovery.zen.minimum_master_nodes", "MINIMUM_MASTER_NODES",
                                                   STARTUP_MINIMUM_MASTERS};
    }
    return layout;
}

static struct engine_layout opensearch_layout(struct version version)
{
    bool first = version.major == 1;
    return (struct engine_layout){
        .home = OPENSEARCH_HOME,
        .settings_file = "opensearch.yml",
        .users_directory = first ? OPENSEARCH_HOME "/plugins/opensearch-security/securityconfig"
                                 : OPENSEARCH_HOME "/config/opensearch-security",
        .jvm_property_prefix = "opensearch",
        .keystore_tool = "opensearch-keystore",
        .seed_hosts_setting = "discovery.seed_hosts",
        .election = initial_masters(first ? "cluster.initial_master_nodes" : "cluster.initial_cluster_manager_nodes"),
        .starts_unrooted = true,
        .has_numeric_user = true,
        .refuses_root = true,
    };
}

struct engine_layout engine_layout_of(const struct spec *spec)
{
    return spec->distribution == DISTRIBUTION_OPENSEARCH ? opensearch_layout(spec->version)
                                                         : elasticsearch_layout(spec->version);
}

static void set(json_t *settings, const char *key, json_t *value)
{
    json_object_set_new(settings, key, value);
}

static void add_realms(json_t *settings, bool zen1)
{
    set(settings, "xpack.security.authc.reserved_realm.enabled", json_false());
    if (zen1) {
        set(settings, "xpack.security.authc.realms.file1.type", json_string("file"));
        set(settings, "xpack.security.authc.realms.file1.order", json_integer(-100));
        set(settings, "xpack.security.authc.realms.native1.type", json_string("native"));
        set(settings, "xpack.security.authc.realms.native1.order", json_integer(-99));
    } else {
        set(settings, "xpack.security.authc.realms.file.file1.order", json_integer(-100));
        set(settings, "xpack.security.authc.realms.native.native1.order", json_integer(-99));
    }
}

static void add_xpack_settings(const struct spec *spec, json_t *settings)
{
    /* 6.8 has security off unless asked, and a build without the module refuses even `false`. */
    bool zen1 = version_is_zen1(spec->distribution, spec->version);
    if (spec->security || !zen1)
        set(settings, "xpack.security.enabled", json_boolean(spec->security));
    if (!spec->security)
        return;
    add_realms(settings, zen1);

    set(settings, "xpack.security.transport.ssl.enabled", json_true());
    set(settings, "xpack.security.transport.ssl.verification_mode", json_string("certificate"));
    set(settings, "xpack.security.transport.ssl.key", json_string(TRANSPORT_CERTS "/tls.key"));
    set(settings, "xpack.security.transport.ssl.certificate", json_string(TRANSPORT_CERTS "/tls.crt"));
    set(settings, "xpack.security.transport.ssl.certificate_authorities", json_pack("[s]", TRANSPORT_CERTS "/ca.crt"));

    if (spec->remote_server) {
        set(settings, "remote_cluster_server.enabled", json_true());
        set(settings, "remote_cluster.host", json_string("0"));
        set(settings, "xpack.security.remote_cluster_server.ssl.key", json_string(TRANSPORT_CERTS "/tls.key"));
        set(settings, "xpack.security.remote_cluster_server.ssl.certificate", json_string(TRANSPORT_CERTS "/tls.crt"));
    }
    set(settings, "xpack.security.http.ssl.enabled", json_boolean(spec->http_tls));
    if (!spec->http_tls)
        return;
    set(settings, "xpack.security.http.ssl.key", json_string(HTTP_CERTS "/tls.key"));
    set(settings, "xpack.security.http.ssl.certificate", json_string(HTTP_CERTS "/tls.crt"));
    set(settings, "xpack.security.http.ssl.certificate_authorities",
        json_pack("[ss*]", HTTP_CERTS "/ca.crt", spec->client_certificates ? TRANSPORT_CERTS "/ca.crt" : NULL));
    /* Drover and the pod's own scripts show a transport certificate. */
    if (spec->client_certificates)
        set(settings, "xpack.security.http.ssl.client_authentication", json_string("required"));
}

void engine_add_security_settings(const struct spec *spec, json_t *settings)
{
    if (spec->distribution == DISTRIBUTION_OPENSEARCH)
        opensearch_add_security_settings(spec, settings);
    else
        add_xpack_settings(spec, settings);
}
